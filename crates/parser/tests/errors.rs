//! The details of syntax errors.

use lexloom_parser::{Error, Grammar, Language, ParseError, Parser, Token};
use std::ops::Range;

fn details<'a>(parser: &'a Parser, error: &Error) -> (Option<&'a str>, Range<usize>) {
    let details = ParseError::of(error).unwrap();
    assert_eq!(error.span(), Some(details.span()));
    (details.found().map(|found| &*parser.grammar().terminals[found].name), details.span())
}

#[test]
fn an_error_has_the_token_that_was_found() {
    let parser = Parser::new("start: WORD INT\n%import common (WORD, INT)\n%ignore \" \"").unwrap();
    let failure = |text| details(&parser, &parser.parse(text).unwrap_err());
    assert_eq!(failure("ab cde 1"), (Some("WORD"), 3..6));
    assert_eq!(failure("ab é"), (None, 3..5));
    assert_eq!(failure("ab "), (Some("$END"), 3..3));
    assert_eq!(ParseError::of(&parser.parse_from("other", "").unwrap_err()), None);
}

#[test]
fn so_has_one_that_was_recovered_from() {
    let grammar = "%%\nall: %empty | all 'a' ';' | all error ';';";
    let parser = Parser::builder().language(Language::Yacc).build(grammar).unwrap();
    let text = "aa;".to_owned() + &"a;".repeat(200) + "?;";
    let token =
        |start| Token { terminal: parser.terminal(&text[start..=start]), start, end: start + 1 };
    let tokens: Vec<_> = (0..text.len()).map(token).collect();
    let tree = parser.parse_tokens(&text, &tokens).unwrap();
    let errors: Vec<_> = tree.errors().map(|error| details(&parser, &error)).collect();
    assert_eq!(errors, [(Some("'a'"), 1..2), (None, 403..404)]);

    let mut errors = Vec::new();
    assert!(!parser.token_events(&tokens[..1], &mut errors, |_| {}).unwrap());
    assert_eq!(errors[0].found(), Some(Grammar::END));
    assert_eq!(errors[0].expected(), [parser.terminal(";")]);
}
