//! The native half of `lexloom.Parser`.

mod node;
mod supplied;

pub use node::Node;

use crate::convert::errors::{raised, unless_pending, value_error};
use crate::convert::keys;
use crate::convert::strings::Held;
use crate::lexer::Lexer;
use crate::lexer::tokens::Tokens;
use crate::runtime::calls::allocating;
use crate::runtime::calls::{abandonable, attached, interruptible, reading};
use crate::runtime::interpreter::syntax;
use lexloom::parser::{Failure, Files, Import, Importer, Source, Supplied, Token};
use lexloom::unstable::core::memory;
use lexloom::{Error, ErrorKind, Indentation, Language, ParserBuilder};
use node::Tree;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};
use std::path::PathBuf;

/// The fields of `lexloom.Indentation`.
#[derive(FromPyObject)]
pub struct IndentationFields(String, String, String, Vec<String>, Vec<String>, usize);

impl From<IndentationFields> for Indentation {
    fn from(fields: IndentationFields) -> Self {
        let IndentationFields(newline, indent, dedent, opening, closing, tab_width) = fields;
        Self { newline, indent, dedent, opening, closing, tab_width }
    }
}

/// The start rules; whether the lexer is contextual; whether to keep all tokens, to leave
/// placeholders and to follow the `regex` module; and the indentation.
#[derive(FromPyObject)]
struct Options(Option<Vec<String>>, bool, bool, bool, bool, Option<IndentationFields>);

#[pyclass(module = "lexloom._native", frozen, subclass)]
pub struct Parser {
    inner: lexloom::Parser,
    names: Vec<Py<PyString>>,
    lexer: Option<Py<Lexer>>,
}

#[pymethods]
impl Parser {
    /// `sources` holds the grammar, and perhaps all that it imports, in the order of reading.
    #[new]
    fn new(
        py: Python,
        sources: Vec<(String, String)>,
        search_paths: Vec<PathBuf>,
        library: Option<PathBuf>,
        options: Options,
        language: Option<&str>,
        lexer: Option<Py<Lexer>>,
    ) -> PyResult<Self> {
        let Options(starts, is_contextual, keeps_all, has_placeholders, is_regex, indentation) =
            options;
        let builder = ParserBuilder::default().contextual(is_contextual).syntax(syntax(is_regex));
        let builder = starts.into_iter().fold(builder, ParserBuilder::starts);
        let language = language.map(str::parse).transpose().map_err(value_error)?;
        let builder = language.into_iter().fold(builder, ParserBuilder::language);
        let builder =
            lexer.iter().map(|own| own.get().inner.clone()).fold(builder, ParserBuilder::lexer);
        let builder = builder.keep_all_tokens(keeps_all).placeholders(has_placeholders);
        let builder =
            indentation.into_iter().map(Into::into).fold(builder, ParserBuilder::indentation);
        let mut sources = sources.into_iter().map(|(name, text)| Source { name, text });
        let (root, mut files) =
            (sources.next().unwrap_or_default(), Files { search_paths, library });
        let mut importer = |import: Import| sources.next().map_or_else(|| files.load(import), Ok);
        let grammar = builder.read(root, &mut importer);
        let inner = attached(|| builder.build_grammar(grammar?))?;
        let inner = unless_pending(py, inner)?;
        let names = inner.names().iter().map(|name| PyString::new(py, name).unbind()).collect();
        Ok(Self { inner, names, lexer })
    }

    /// The text of a grammar's file.
    #[staticmethod]
    fn _read(py: Python, path: PathBuf, language: Option<&str>) -> PyResult<(String, String)> {
        let language = language.map_or(Ok(Language::of_file(&path)), str::parse);
        let language = language.map_err(value_error)?;
        let source = reading(py, path, move |path| Source::read(path, language))?;
        Ok((source.name, source.text))
    }

    fn _sources(&self) -> Vec<(&str, &str)> {
        self.inner.grammar().sources.iter().map(|source| (&*source.name, &*source.text)).collect()
    }

    /// Its states and conflicts, in Graphviz's language.
    #[pyo3(signature = (max_nodes=200))]
    fn to_dot(this: Py<Self>, py: Python, max_nodes: usize) -> PyResult<String> {
        abandonable(py, usize::MAX, move || this.get().inner.to_dot(max_nodes))
    }

    /// The root of the tree of `text`, from `start` or else from the first start rule.
    #[pyo3(signature = (text, start = None))]
    fn parse(
        this: &Bound<Self>,
        text: &Bound<PyAny>,
        start: Option<&str>,
    ) -> PyResult<Option<Node>> {
        let (parser, start) = (this.get(), this.get().start(start)?);
        let Some(lexer) = &parser.lexer else { return Self::_node(this, text, start, None, None) };
        let source = Held::new(text)?;
        let (tokens, fault) = parser.lex(lexer.bind(this.py()), source.object().bind(this.py()))?;
        Node::new(this.py(), Self::tree(this, source, start, Some(tokens), fault)?, None)
    }

    /// The root of the tree of a lexer's `Tokens`, or of any names, pairs of a name and a text, or
    /// `Token`s. The text of such a tree is that of its tokens, with spaces between them.
    #[pyo3(signature = (tokens, start = None))]
    fn parse_tokens(
        this: &Bound<Self>,
        tokens: &Bound<PyAny>,
        start: Option<&str>,
    ) -> PyResult<Option<Node>> {
        let (py, parser) = (this.py(), this.get());
        let (text, tokens) = match tokens.cast::<Tokens>().map(Bound::get) {
            Ok(scanned) => (scanned.text.object().bind(py).clone(), parser.translate(py, scanned)?),
            Err(_) => {
                let (text, tokens) = allocating(|| parser.lay_out(tokens))?;
                (keys::string(py, text.as_bytes())?, tokens)
            }
        };
        Node::new(
            this.py(),
            Self::tree(this, Held::new(&text)?, parser.start(start)?, Some(tokens), None)?,
            None,
        )
    }

    /// A node of the tree of `text`, by default its root.
    #[pyo3(signature = (text, start, index, tokens = None))]
    fn _node(
        this: &Bound<Self>,
        text: &Bound<PyAny>,
        start: u32,
        index: Option<usize>,
        tokens: Option<Bound<PyAny>>,
    ) -> PyResult<Option<Node>> {
        let (parser, source) = (&this.get().inner, Held::new(text)?);
        let token = |pickled: PyResult<Bound<PyAny>>| {
            let (name, start, end): supplied::Pickled = pickled?.extract()?;
            Ok(Token { terminal: parser.terminal(&name), start, end })
        };
        let restore =
            |all: Bound<PyAny>| allocating(|| memory::try_collect(all.try_iter()?.map(token)));
        let tokens = tokens.map(restore).transpose()?;
        if let Some(tokens) = &tokens {
            let len = source.text(this.py())?.len();
            parser
                .check_tokens(tokens, |token| token.start <= token.end && token.end <= len)
                .map_err(raised)?;
        }
        Node::new(this.py(), Self::tree(this, source, start, tokens, None)?, index)
    }

    /// The source of the same parser as Rust code that needs no crate.
    fn to_rust(&self, py: Python) -> PyResult<String> {
        interruptible(py, usize::MAX, || lexloom::parser::to_rust(self.inner.grammar()))?
            .map_err(raised)
    }

    fn __traverse__(&self, visit: pyo3::PyVisit) -> Result<(), pyo3::PyTraverseError> {
        visit.call(&self.lexer)
    }
}

impl Parser {
    fn start(&self, name: Option<&str>) -> PyResult<u32> {
        name.map_or(Ok(0), |name| self.inner.start_named(name)).map_err(raised)
    }

    /// A lexer's `fault` comes after its `tokens`, so it is raised only if the parse gets that far.
    fn tree(
        this: &Bound<Self>,
        source: Held,
        start: u32,
        tokens: Option<Vec<Token>>,
        fault: Option<PyErr>,
    ) -> PyResult<Tree> {
        let (py, parser, mut mistakes) = (this.py(), this.get(), Vec::new());
        let (text, stand_in) =
            (source.text(py)?, fault.as_ref().map(|_| Error::new(ErrorKind::Lex, "")));
        let supplied =
            tokens.as_deref().map(|tokens| Supplied { tokens, fault: stand_in.as_ref() });
        let nodes = interruptible(py, text.len(), || {
            parser.inner.parse_input((text, supplied), start, &mut mistakes)
        })?;
        let nodes = nodes.map_err(|failure| {
            fault
                .filter(|_| failure.error.kind() == ErrorKind::Lex)
                .unwrap_or_else(|| parser.raised(py, failure))
        })?;
        let (parser, lines) = (this.clone().unbind(), Default::default());
        Ok(Tree { parser, source, start, tokens, nodes, mistakes, lines })
    }

    fn raised(&self, py: Python, Failure { error, expected }: Failure) -> PyErr {
        let (is_syntax, error) = (error.kind() == ErrorKind::Syntax, raised(error));
        let names = PyTuple::new(py, expected.iter().map(|&terminal| &self.names[terminal]));
        let noted = if is_syntax {
            names.and_then(|names| error.value(py).setattr("expected", names))
        } else {
            Ok(())
        };
        noted.err().unwrap_or(error)
    }
}
