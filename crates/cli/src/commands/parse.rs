//! `lexloom parse`.

use crate::ambiguities;
use crate::destination::InputFiles;
use crate::escape;
use crate::options::encoding::EncodingOption;
use crate::options::grammar::GrammarArguments;
use crate::options::lexer::LexerOptions;
use crate::output::{flush, flush_if_full, print_error};
use lexloom::unstable::core::memory::reserve;
use lexloom::unstable::corpus::{self, InputExt, check_utf8};
use lexloom::unstable::emit::dot::DEFAULT_NODES;
use lexloom::{
    Algorithm, Error, ErrorKind, Indentation, Language, Node, Parser, Place, Result, Step,
};
use std::io::{Read, Write};
use std::path::PathBuf;

/// Deeper lines of an outline give their depth as a number. If they were indented further, the size
/// of the outline would be quadratic in the depth of the tree.
const DEEPEST_INDENT: usize = 100;

#[derive(Clone, Copy, clap::ValueEnum)]
enum TreeFormat {
    /// One node a line, indented
    Outline,
    /// One line for each file
    Json,
    /// A picture for Graphviz
    Dot,
    /// Each place where another tree was possible; needs --algorithm earley
    Ambiguities,
    /// Nothing: only say whether the files parse
    None,
}

/// Parse text, and print its tree
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lexloom parse json.lark data.json
  lexloom parse english.lark --algorithm earley --format ambiguities sentence.txt
  lexloom parse calc.y --lexer calc.lex sums.txt
  lexloom parse python.lark --start file_input --indent --format json program.py")]
pub struct Parse {
    #[command(flatten)]
    grammar: GrammarArguments,
    /// Files to read; - or none at all for standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    encoding: EncodingOption,
    /// lalr is the fastest, and earley takes any grammar
    #[arg(short, long, default_value = "lalr")]
    algorithm: Algorithm,
    /// Take tokens from this rule file or preset, as yacc and yecc grammars must
    #[arg(short, long, value_name = "RULES")]
    lexer: Option<PathBuf>,
    /// A dictionary or a table of keywords for that lexer, whose values are their kinds
    #[arg(short, long, value_name = "FILE", requires = "lexer")]
    keywords: Option<PathBuf>,
    /// How to print
    #[arg(short, long, value_enum, default_value_t = TreeFormat::Outline)]
    format: TreeFormat,
    /// Short for --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Cut a picture at this many nodes
    #[arg(long, value_name = "N", default_value_t = DEFAULT_NODES)]
    max_nodes: usize,
    /// Turn the indentation at the end of this terminal into _INDENT and _DEDENT
    #[arg(long, value_name = "TERMINAL", num_args = 0..=1, require_equals = true, default_missing_value = "_NEWLINE")]
    indent: Option<String>,
    /// Try every terminal everywhere, and not only those that can come next
    #[arg(long)]
    basic_lexer: bool,
    /// Also try each shorter match of a terminal, as Lark's dynamic_complete does
    #[arg(long)]
    shorter_matches: bool,
    /// Keep punctuation in the tree
    #[arg(long)]
    keep_all_tokens: bool,
}

impl Parse {
    pub fn run(self) -> Result<()> {
        InputFiles::of_arguments(&self.files).prepare_standard_output()?;
        let format = if self.json { TreeFormat::Json } else { self.format };
        if matches!(format, TreeFormat::Ambiguities) && self.algorithm != Algorithm::Earley {
            let error = Error::new(ErrorKind::Invalid, "only Earley's algorithm finds ambiguities");
            return Err(error.with_help("pass --algorithm earley"));
        }
        let parser = self.build_parser()?;
        // A yecc atom may hold any character.
        let escapes_names = parser.names().iter().any(|name| name.contains(char::is_control));
        let inputs = corpus::inputs(&self.files, self.encoding.encoding);
        let mut errors = ErrorLog::default();
        let mut bytes = Vec::new();
        let mut out = Vec::new();
        for input in &inputs {
            bytes.clear();
            reserve(&mut bytes, InputExt::size(input).min(u32::MAX as usize));
            input.open()?.read_to_end(&mut bytes).map_err(|error| input.blame(error))?;
            let parsed =
                check_utf8(&bytes, Place::START).and_then(|text| Ok((text, parser.parse(text)?)));
            let (text, tree) = match parsed {
                Ok(parsed) => parsed,
                Err(error) => {
                    errors.add(input.blame(error));
                    break;
                }
            };
            // These are the errors that the grammar recovered from.
            for error in tree.errors() {
                errors.add(input.blame(error));
            }
            match format {
                TreeFormat::Outline => {
                    let heading = (inputs.len() > 1).then(|| input.name());
                    print_outline(tree.root(), heading, escapes_names, &mut out)?;
                }
                TreeFormat::Json => print_json(tree.root(), &mut out)?,
                TreeFormat::Dot => out.extend(tree.root().to_dot(self.max_nodes).bytes()),
                TreeFormat::Ambiguities => {
                    ambiguities::print(&parser, &input.name(), text, &mut out)?
                }
                TreeFormat::None => {}
            }
            flush(&mut out)?;
        }
        errors.finish()
    }

    fn build_parser(&self) -> Result<Parser> {
        let mut builder =
            self.grammar.builder().algorithm(self.algorithm).shorter_matches(self.shorter_matches);
        builder = builder.contextual(!self.basic_lexer).keep_all_tokens(self.keep_all_tokens);
        if let Some(rules) = &self.lexer {
            let lexer = LexerOptions::of(rules.clone(), self.keywords.clone()).build()?;
            builder = builder.lexer(lexer);
        }
        if let Some(newline) = &self.indent {
            let indentation = Indentation { newline: newline.clone(), ..Indentation::default() };
            builder = builder.indentation(indentation);
        }
        let parser =
            builder.build_file(&self.grammar.path).map_err(|error| self.grammar.locate(error))?;
        if self.lexer.is_none() && parser.grammar().conventions.language != Language::Lark {
            let error = Error::new(ErrorKind::Invalid, "this grammar does not spell its tokens");
            return Err(self.grammar.locate(error.with_help("pass --lexer")));
        }
        Ok(parser)
    }
}

/// Prints every error but the last, which becomes the command's result and is printed as such.
#[derive(Default)]
struct ErrorLog {
    last: Option<Error>,
}

impl ErrorLog {
    fn add(&mut self, error: Error) {
        if let Some(earlier) = self.last.replace(error) {
            print_error(&earlier);
        }
    }

    fn finish(self) -> Result<()> {
        match self.last {
            Some(error) => Err(error),
            None => Ok(()),
        }
    }
}

fn print_outline(
    root: Node,
    heading: Option<String>,
    escapes_names: bool,
    out: &mut Vec<u8>,
) -> Result<()> {
    let mut depth = usize::from(heading.is_some());
    if let Some(heading) = heading {
        escape::plain(heading.as_bytes(), out);
        out.extend_from_slice(b":\n");
    }
    for step in root.walk() {
        let Step::Enter(node) = step else {
            depth -= 1;
            continue;
        };
        out.resize(out.len() + 2 * depth.min(DEEPEST_INDENT), b' ');
        if depth > DEEPEST_INDENT {
            write!(out, "[{depth}] ")?;
        }
        if node.is_placeholder() {
            out.push(b'-');
        } else if escapes_names {
            escape::plain(node.name().as_bytes(), out);
        } else {
            out.extend_from_slice(node.name().as_bytes());
        }
        if node.is_token() {
            out.push(b' ');
            escape::json(node.text().as_bytes(), out);
        }
        out.push(b'\n');
        depth += 1;
        flush_if_full(out)?;
    }
    Ok(())
}

fn print_json(root: Node, out: &mut Vec<u8>) -> Result<()> {
    let mut digits = itoa::Buffer::new();
    let mut follows_sibling = false;
    for step in root.walk() {
        if follows_sibling && matches!(step, Step::Enter(_)) {
            out.push(b',');
        }
        follows_sibling = matches!(step, Step::Leave(_));
        match step {
            Step::Enter(node) if node.is_placeholder() => out.extend_from_slice(b"null"),
            Step::Enter(node) => {
                out.extend_from_slice(br#"{"name":"#);
                escape::json(node.name().as_bytes(), out);
                out.extend_from_slice(br#","start":"#);
                out.extend_from_slice(digits.format(node.span().start).as_bytes());
                out.extend_from_slice(br#","end":"#);
                out.extend_from_slice(digits.format(node.span().end).as_bytes());
                if node.is_token() {
                    out.extend_from_slice(br#","text":"#);
                    escape::json(node.text().as_bytes(), out);
                } else {
                    out.extend_from_slice(br#","children":["#);
                }
            }
            Step::Leave(node) if node.is_placeholder() => {}
            Step::Leave(node) => out.extend_from_slice(if node.is_token() { b"}" } else { b"]}" }),
        }
        flush_if_full(out)?;
    }
    out.push(b'\n');
    Ok(())
}
