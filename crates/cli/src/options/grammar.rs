//! The options that name a grammar and say how to read it.

use lexloom::parser::Syntax;
use lexloom::{Error, Language, Parser, ParserBuilder};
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

    /// Names the grammar's file in `error`, unless that is in an imported file.
    pub fn locate(&self, error: Error) -> Error {
        error.in_file(self.path.display())
    }
}

impl GrammarOptions {
    pub fn builder(&self) -> ParserBuilder {
        let mut builder = Parser::builder().syntax(Syntax::built_in(self.regex));
        if let Some(start) = &self.start {
            builder = builder.starts([start]);
        }
        if let Some(language) = self.language {
            builder = builder.language(language);
        }
        for folder in &self.import_path {
            builder = builder.import_path(folder);
        }
        builder
    }
}
