//! How the commands that take a grammar name it.

use lexloom::parser::Syntax;
use lexloom::{Language, Parser, ParserBuilder};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct GrammarArguments {
    /// A grammar: of yacc or Bison (.y, .yy), of yecc (.yrl), or else in Lark's language
    #[arg(value_name = "GRAMMAR")]
    pub path: PathBuf,
    #[command(flatten)]
    options: GrammarOptions,
}

#[derive(clap::Args, Default, PartialEq)]
pub struct GrammarOptions {
    /// The grammar's language, whatever its ending: lark, yacc or yecc
    #[arg(long)]
    language: Option<Language>,
    /// The rule to start from [default: the grammar's own]
    #[arg(short, long, value_name = "RULE")]
    start: Option<String>,
    /// A folder in which %import looks
    #[arg(short = 'I', long, value_name = "FOLDER")]
    import_path: Vec<PathBuf>,
    /// Read patterns as Python's regex module does, which knows \p{…}
    #[arg(long)]
    regex: bool,
}

impl GrammarArguments {
    pub fn builder(&self) -> ParserBuilder {
        self.options.builder()
    }
}

impl GrammarOptions {
    pub fn builder(&self) -> ParserBuilder {
        let builder = Parser::builder().syntax(Syntax::built_in(self.regex));
        let builder = self.start.iter().fold(builder, |builder, start| builder.starts([start]));
        let builder = self.language.into_iter().fold(builder, ParserBuilder::language);
        self.import_path.iter().fold(builder, ParserBuilder::import_path)
    }
}
