//! `lexloom parse`.

use crate::commands::lex::LexerOptions;
use crate::destination::Sources;
use crate::escape;
use crate::options::grammar::GrammarArguments;
use crate::options::table::EncodingOption;
use crate::output::{flush, flush_if_full};
use lexloom::corpus::{Input, check_utf8};
use lexloom::unstable::core::memory::reserve;
use lexloom::unstable::emit::dot::DEFAULT_NODES;
use lexloom::{Error, ErrorKind, Indentation, Language, Node, ParserBuilder, Place, Result, Step};
use std::io::{Read, Write};
use std::path::PathBuf;

/// Deeper lines of an outline give their depth as a number, or its size would grow as the square.
const DEEPEST_INDENT: usize = 100;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// One node a line, indented
    Outline,
    /// One line for each file
    Json,
    /// A picture for Graphviz
    Dot,
    /// Nothing: only say whether the files parse
    None,
}

/// Parse text, and print its tree
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lexloom parse json.lark data.json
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
    /// Take tokens from this rule file or preset, as yacc and yecc grammars must
    #[arg(short, long, value_name = "RULES")]
    lexer: Option<PathBuf>,
    /// A dictionary or a table of keywords for that lexer, whose values are their kinds
    #[arg(short, long, value_name = "FILE", requires = "lexer")]
    keywords: Option<PathBuf>,
    /// How to print
    #[arg(short, long, value_enum, default_value_t = Format::Outline)]
    format: Format,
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
    /// Keep punctuation in the tree
    #[arg(long)]
    keep_all_tokens: bool,
}

impl Parse {
    pub fn run(self) -> Result<()> {
        Sources::of_arguments(&self.files).prepare_standard_output()?;
        let builder = self
            .grammar
            .builder()
            .contextual(!self.basic_lexer)
            .keep_all_tokens(self.keep_all_tokens);
        let lexer =
            self.lexer.map(|rules| LexerOptions::of(rules, self.keywords).build()).transpose()?;
        let has_lexer = lexer.is_some();
        let builder = lexer.into_iter().fold(builder, ParserBuilder::lexer);
        let indentation =
            self.indent.map(|newline| Indentation { newline, ..Indentation::default() });
        let parser = indentation
            .into_iter()
            .fold(builder, ParserBuilder::indentation)
            .build_file(&self.grammar.path);
        let parser = parser.map_err(|error| error.in_file(self.grammar.path.display()))?;
        if !has_lexer && parser.grammar().conventions.language != Language::Lark {
            let error = Error::new(ErrorKind::Invalid, "this grammar does not spell its tokens");
            return Err(error.with_help("pass --lexer").in_file(self.grammar.path.display()));
        }
        let has_odd_names = parser.names().iter().any(|name| name.contains(char::is_control));
        // Errors that a grammar recovers from are all shown. The last is shown by the caller.
        let mut last_error = None;
        let (inputs, mut bytes, mut out) =
            (Input::all(&self.files, self.encoding.encoding), Vec::new(), Vec::new());
        for input in &inputs {
            bytes.clear();
            reserve(&mut bytes, input.size().min(u32::MAX as usize));
            input.open()?.read_to_end(&mut bytes).map_err(|error| input.blame(error))?;
            let tree = check_utf8(&bytes, Place::START).and_then(|text| parser.parse(text));
            let mut show = |error| {
                last_error
                    .replace(input.blame(error))
                    .iter()
                    .for_each(|earlier| _ = crate::report(earlier))
            };
            let Ok(tree) = tree.map_err(&mut show) else { break };
            tree.errors().for_each(show);
            match if self.json { Format::Json } else { self.format } {
                Format::Outline => outline(
                    tree.root(),
                    (inputs.len() > 1).then(|| input.name()),
                    has_odd_names,
                    &mut out,
                )?,
                Format::Json => json(tree.root(), &mut out)?,
                Format::Dot => out.extend(tree.root().to_dot(self.max_nodes).bytes()),
                Format::None => {}
            }
            flush(&mut out)?;
        }
        last_error.map_or(Ok(()), Err)
    }
}

fn outline(
    root: Node,
    heading: Option<String>,
    has_odd_names: bool,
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
        match node.name().as_bytes() {
            _ if node.is_placeholder() => out.push(b'-'),
            // A yecc atom may hold anything.
            name if has_odd_names => escape::plain(name, out),
            name => out.extend_from_slice(name),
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

fn json(root: Node, out: &mut Vec<u8>) -> Result<()> {
    let (mut follows_one, mut digits) = (false, itoa::Buffer::new());
    for step in root.walk() {
        if follows_one && matches!(step, Step::Enter(_)) {
            out.push(b',');
        }
        follows_one = matches!(step, Step::Leave(_));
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
