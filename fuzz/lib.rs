//! What the targets share. An input is a file, and perhaps after a NUL a text to use it on.

use lexloom::parser::{Import, Report, Source, TerminalId, Token};
use lexloom::{Error, ErrorKind, Language, Lexer, Parser, Result};

const TEXT: &str = "a = (1 + b) * \"é東\"; // x\n  if 😀 0.5";

pub fn file_and_text(input: &[u8]) -> Option<(&str, &str)> {
    let input = str::from_utf8(input).ok()?;
    Some(input.split_once('\0').unwrap_or((input, TEXT)))
}

/// Printing an error is part of the test.
pub fn shown<T>(result: Result<T>) -> Option<T> {
    result.map_err(|error| error.to_string()).ok()
}

pub fn use_lexer(lexer: Result<Lexer>, text: &str) -> Option<()> {
    let lexer = shown(lexer)?;
    shown(lexer.scan(text))?.iter().for_each(|token| _ = (token.line(), shown(token.value())));
    Some(())
}

pub fn use_grammar(language: Language, input: &[u8]) -> Option<()> {
    let ((grammar, text), builder) = (file_and_text(input)?, Parser::builder().language(language));
    let source = |text: &str| Source { name: String::new(), text: text.into() };
    let mut import = |import: Import| match import.from {
        0 => Ok(source(include_str!("../crates/grammar/src/lark/common.lark"))),
        _ => Err(Error::new(ErrorKind::Invalid, "no such grammar")),
    };
    let grammar = shown(builder.read(source(grammar), &mut import))?;
    shown(Report::new(&grammar));
    shown(lexloom::parser::to_rust(&grammar));
    let parser = shown(builder.build_grammar(grammar))?;
    parser.to_dot(5);
    let terminals = parser.grammar().terminals.len() as u32;
    let token = |(start, c): (usize, char)| Token {
        terminal: TerminalId(u32::from(c) % terminals),
        start,
        end: start + c.len_utf8(),
    };
    let tokens: Vec<_> = text.char_indices().map(token).collect();
    for tree in [parser.parse(text), parser.parse_tokens(text, &tokens)].into_iter().flat_map(shown)
    {
        tree.root().to_string();
    }
    Some(())
}
