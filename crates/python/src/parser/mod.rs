//! The native half of `lexloom.Parser`.

mod node;
mod supplied;
mod tree;

pub use node::Node;

use crate::convert::errors::{raised, value_error};
use crate::convert::strings::{PyText, new_str};
use crate::lexer::Lexer;
use crate::lexer::tokens::Tokens;
use crate::runtime::calls::{abandonable, attached, interruptible, reading};
use crate::runtime::interpreter::syntax;
use crate::runtime::memory::allocating;
use lexloom::parser::{Files, Import, Importer, ParseError, Source, StateId};
use lexloom::unstable::parser::Internals;
use lexloom::{Error, Indentation, Language};
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};
use std::path::PathBuf;
use supplied::SuppliedTokens;
use tree::Tree;

/// The fields of a `lexloom.Indentation`, which is a named tuple.
#[derive(FromPyObject)]
pub struct IndentationFields(String, String, String, Vec<String>, Vec<String>, usize);

impl From<IndentationFields> for Indentation {
    fn from(fields: IndentationFields) -> Self {
        let IndentationFields(newline, indent, dedent, opening, closing, tab_width) = fields;
        Self { newline, indent, dedent, opening, closing, tab_width }
    }
}

/// The options of `lexloom.Parser`, after Python has checked them.
#[derive(FromPyObject)]
#[pyo3(crate = "crate::runtime::once::fork_safe")]
#[pyo3(from_item_all)]
struct Options {
    starts: Option<Vec<String>>,
    language: Option<String>,
    lexer: Option<Py<Lexer>>,
    algorithm: String,
    is_contextual: bool,
    tries_shorter_matches: bool,
    indentation: Option<IndentationFields>,
    keep_all_tokens: bool,
    maybe_placeholders: bool,
    regex: bool,
}

#[pyclass(module = "lexloom._native", frozen, subclass)]
pub struct Parser {
    inner: lexloom::Parser,
    /// The names of `inner`, as objects that all its nodes share.
    names: Vec<Py<PyString>>,
    lexer: Option<Py<Lexer>>,
}

#[pymethods]
impl Parser {
    // `sources` holds the name and the text of the grammar. After a pickle, it also holds those of
    // everything that the grammar imports, in the order of reading.
    #[new]
    fn new(
        py: Python,
        sources: Vec<(String, String)>,
        search_paths: Vec<PathBuf>,
        library: Option<PathBuf>,
        options: Options,
    ) -> PyResult<Self> {
        let mut builder = lexloom::Parser::builder()
            .algorithm(options.algorithm.parse().map_err(value_error)?)
            .contextual(options.is_contextual)
            .shorter_matches(options.tries_shorter_matches)
            .keep_all_tokens(options.keep_all_tokens)
            .placeholders(options.maybe_placeholders)
            .syntax(syntax(options.regex));
        if let Some(starts) = options.starts {
            builder = builder.starts(starts);
        }
        if let Some(language) = options.language {
            builder = builder.language(language.parse().map_err(value_error)?);
        }
        if let Some(lexer) = &options.lexer {
            builder = builder.lexer(lexer.get().inner.clone());
        }
        if let Some(indentation) = options.indentation {
            builder = builder.indentation(indentation.into());
        }

        let mut sources = sources.into_iter().map(|(name, text)| Source { name, text });
        let root = sources.next().unwrap_or_default();
        let mut files = Files { search_paths, library };
        let mut importer = |import: Import| match sources.next() {
            Some(source) => Ok(source),
            None => files.load(import),
        };
        let grammar = builder.read(root, &mut importer).map_err(raised)?;
        let inner = attached(|| builder.build_grammar(grammar))?.map_err(raised)?;
        let names = inner.names().iter().map(|name| PyString::new(py, name).unbind()).collect();
        Ok(Self { inner, names, lexer: options.lexer })
    }

    /// Returns the name and the text of a grammar's file.
    #[staticmethod]
    fn _read(py: Python, path: PathBuf, language: Option<&str>) -> PyResult<(String, String)> {
        let language = match language {
            Some(name) => name.parse().map_err(value_error)?,
            None => Language::of_file(&path),
        };
        let source = reading(py, path, move |path| Source::read(path, language))?;
        Ok((source.name, source.text))
    }

    /// Returns the names and the texts of the grammar and of all that it imports.
    fn _sources(&self) -> Vec<(&str, &str)> {
        self.inner.grammar().sources.iter().map(|source| (&*source.name, &*source.text)).collect()
    }

    /// Draws up to `max_nodes` of the parser's states in Graphviz's language, with conflicts marked.
    #[pyo3(signature = (max_nodes=200))]
    fn to_dot(this: Py<Self>, py: Python, max_nodes: usize) -> PyResult<String> {
        abandonable(py, usize::MAX, move || this.get().inner.to_dot(max_nodes))
    }

    /// Parses `text`, a `str` or UTF-8 `bytes`, and returns the root `Node` of its tree.
    ///
    /// `start` names one of the parser's start rules, and is by default the first. A text that is not
    /// in the language raises `ParseError`.
    #[pyo3(signature = (text, start = None))]
    fn parse(
        this: &Bound<Self>,
        text: &Bound<PyAny>,
        start: Option<&str>,
    ) -> PyResult<Option<Node>> {
        let (py, parser) = (this.py(), this.get());
        let start = parser.start_state(start)?;
        let source = PyText::new(text)?;
        let tokens = match &parser.lexer {
            Some(lexer) => Some(parser.lex(lexer.bind(py), source.object().bind(py))?),
            None => None,
        };
        Node::root(py, Tree::parse(this, source, start, tokens)?)
    }

    /// Parses `tokens` that are found already, and returns the root `Node` of their tree.
    ///
    /// `tokens` is the result of `Lexer.scan`, or else any iterable of terminals' names, of pairs of a
    /// name and a text, or of `Token`s. For an iterable, the tree's text is those texts with spaces
    /// between them. `start` is as for `parse`.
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
                let (text, tokens) = allocating(|| parser.join_tokens(tokens))?;
                (new_str(py, text.as_bytes())?, tokens)
            }
        };
        let tokens = SuppliedTokens { tokens, lex_error: None };
        let start = parser.start_state(start)?;
        Node::root(py, Tree::parse(this, PyText::new(&text)?, start, Some(tokens))?)
    }

    /// Parses a pickled tree again, and returns its node at `index`, or else its root. Pickles of
    /// version 1 call this by name.
    #[pyo3(signature = (text, start, index, tokens = None))]
    fn _node(
        this: &Bound<Self>,
        text: &Bound<PyAny>,
        start: u32,
        index: Option<usize>,
        tokens: Option<Bound<PyAny>>,
    ) -> PyResult<Option<Node>> {
        let py = this.py();
        let source = PyText::new(text)?;
        let tokens = match tokens {
            Some(tokens) => Some(this.get().unpickle_tokens(&tokens, source.text(py)?.len())?),
            None => None,
        };
        let tree = Tree::parse(this, source, StateId(start), tokens)?;
        let index = index.unwrap_or(tree.nodes.root());
        Node::new(Py::new(py, tree)?, index)
    }

    /// Returns the source of the same parser as Rust code that needs no crate.
    fn to_rust(&self, py: Python) -> PyResult<String> {
        interruptible(py, usize::MAX, || lexloom::parser::to_rust(self.inner.grammar()))?
            .map_err(raised)
    }

    fn __traverse__(&self, visit: pyo3::PyVisit) -> Result<(), pyo3::PyTraverseError> {
        visit.call(&self.lexer)
    }
}

impl Parser {
    fn internals(&self) -> Internals<'_> {
        Internals(&self.inner)
    }

    fn start_state(&self, name: Option<&str>) -> PyResult<StateId> {
        match name {
            Some(name) => self.internals().start_named(name).map_err(raised),
            None => Ok(StateId(0)),
        }
    }

    /// The exception for a failed parse. A `ParseError` gets the details of the syntax error.
    fn exception(&self, py: Python, error: Error) -> PyErr {
        let details = ParseError::of(&error).cloned();
        let exception = raised(error);
        if let Some(details) = details
            && let Err(failure) = self.set_details(exception.value(py), &details)
        {
            return failure;
        }
        exception
    }

    fn set_details(&self, exception: &Bound<PyAny>, details: &ParseError) -> PyResult<()> {
        let expected = details.expected().iter().map(|&terminal| &self.names[terminal]);
        exception.setattr("expected", PyTuple::new(exception.py(), expected)?)?;
        exception.setattr("found", details.found().map(|terminal| &self.names[terminal]))?;
        exception.setattr("end", details.span().end)
    }
}
