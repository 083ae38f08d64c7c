//! A text engine that takes its rules at run time.
//!
//! ```
//! use lexloom::{Lexer, Rule};
//!
//! let lexer = Lexer::new([Rule::new("space", r"\s+").skip(), Rule::new("word", r"\w+")])?;
//! let tokens = lexer.scan("one two")?;
//! assert_eq!(tokens.starts(), [0, 4]);
//! # Ok::<(), lexloom::Error>(())
//! ```

#[cfg(any(doc, doctest))]
pub mod manual;
#[doc(hidden)]
pub mod unstable;

/// Grammars, and the readers of Lark's, yacc's and yecc's languages.
pub use lexloom_grammar as grammar;
/// Rules, lexers, tokens, streams and hand-written state tables.
pub use lexloom_lexer as lexer;
/// The ordered dictionary and its queries.
pub use lexloom_lexicon as lexicon;
/// Parsers, their tables, events and trees.
pub use lexloom_parser as parser;
/// WordPiece, BPE and Unigram tokenizers.
pub use lexloom_subword as subword;
/// Documents to count matrices.
pub use lexloom_vectorize as vectorize;

pub use lexloom_core::memory::catch_out_of_memory;
pub use lexloom_core::threads::{set_threads, threads};
pub use lexloom_core::{Control, Error, ErrorKind, Place, Result, Text};
/// Reads documents from files, as the command line does.
#[cfg(feature = "corpus")]
pub use lexloom_corpus as corpus;
pub use lexloom_lexer::{
    Action, Builder as LexerBuilder, Classes, Columns, ERROR_KIND, Flags, Keywords, KeywordsMut,
    Kind, Lexer, Machine, MachineAction, MachineStep, OnError, Policy, Rule, Scannable,
    Spec as LexerSpec, Stream, Token, Tokens, Value, Verilog, preset_rules,
};
pub use lexloom_lexicon::{AsKey, Entries, Found, Fuzzy, Key, KeyType, Lexicon, PrefixCursor};
pub use lexloom_parser::{
    Algorithm, Builder as ParserBuilder, Grammar, Indentation, Language, Node, ParseError, Parser,
    Piece, Step, TerminalId, Tree, generate,
};
pub use lexloom_subword::{
    AddedToken, Arrays, DecodeStream, Direction, EncodeOptions, Encoding, Format, Input,
    LoadOptions, NO_WORD, Padding, Preprocessor, Strategy, Tokenizer, TokenizerSpec, Truncation,
    basic_tokenize,
};
pub use lexloom_tables::Batch;
pub use lexloom_tables::sort::{merge_ranges, sort};
pub use lexloom_vectorize::{
    Accents, Analysis, Analyzer, Counter, Folding, Matrix, Norm, Number, Rows, Target, Unit,
    Vocabulary, Weighting,
};

/// The README's Rust examples run as tests.
#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;
