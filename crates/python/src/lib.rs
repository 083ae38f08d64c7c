//! `lexloom._native`: the Rust crates, on Python's objects.

mod convert;
mod corpus;
mod lark;
mod lexer;
mod lexicon;
mod parser;
mod runtime;
mod tokenizer;
mod vectorize;

use lexloom::unstable::core::memory::AllocatorWithReserve;
use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: AllocatorWithReserve = AllocatorWithReserve;

#[pymodule]
mod _native {
    use super::*;

    #[pymodule_export]
    use {lexer::Lexer, lexer::machine::Machine, lexer::stream::Stream};
    #[pymodule_export]
    use {
        lexer::token::Token, lexer::tokens::Tokens, lexicon::Lexicon, lexicon::cursor::CursorState,
        lexicon::sorting::merge_ranges, lexicon::sorting::sort,
    };

    #[pymodule_export]
    use convert::arrow::{Column, IdColumn};
    #[pymodule_export]
    use corpus::{Corpus, CorpusReader};
    #[pymodule_export]
    use vectorize::{
        Analyzer, Counter, Vocabulary, document_frequencies, merge_terms, take_batch, weigh,
    };

    #[pymodule_export]
    use tokenizer::{DecodeStream, Encoding, Tokenizer, basic_tokenize, stack};
    #[pymodule_export]
    use {
        lark::LarkEngine, lark::LarkGrammar, lark::LarkTokens, lark::PackedField, lark::TreeWalker,
        lark::token_equality, parser::Node, parser::Parser,
    };

    #[pymodule_export]
    use runtime::fork::{after_fork_in_child, after_fork_in_parent, before_fork};

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        convert::errors::import_classes(module.py())?;
        // A child that is forked during a first import would wait for that import for ever.
        module.py().import("lexloom._chars")?;
        runtime::signals::find_main_thread();
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }

    /// Lets any one call use at most `n` threads. Zero lifts the cap.
    #[pyfunction]
    fn set_threads(n: i64) -> PyResult<()> {
        let cap = n
            .try_into()
            .map_err(|_| convert::errors::value_error("the number of threads is negative"))?;
        lexloom::set_threads(cap);
        Ok(())
    }

    /// The number of threads that a large call uses.
    #[pyfunction]
    fn get_threads() -> usize {
        lexloom::threads()
    }

    /// Imports NumPy, in a way that a fork on another thread can wait for.
    #[pyfunction]
    fn load_numpy(py: Python) -> PyResult<()> {
        convert::arrays::load_numpy(py)
    }

    /// The rule file of a preset.
    #[pyfunction]
    fn preset(name: &str) -> PyResult<&'static [u8]> {
        lexloom::preset_rules(name).map(str::as_bytes).map_err(convert::errors::raised)
    }

    /// Puts `data` at `path`, whole or not at all.
    #[pyfunction]
    fn write_file(path: std::path::PathBuf, data: &[u8]) -> PyResult<()> {
        lexloom::unstable::core::files::write_atomically(&path, |out| Ok(out.write_all(data)?))
            .map_err(convert::errors::raised)
    }

    #[pyfunction]
    fn run_command(py: Python, arguments: Vec<std::ffi::OsString>) -> u8 {
        py.detach(|| lexloom_cli::run(arguments))
    }
}
