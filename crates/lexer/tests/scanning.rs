//! Tokens, keywords, streams and machines.

use lexloom_lexer::{
    Action, Classes, ERROR_KIND, ErrorKind, Keywords, Lexer, Machine, OnError, Rule, Text, Value,
};
use std::io::{self, Read};

fn words() -> Lexer {
    Lexer::new([Rule::new("word", "[a-z]+"), Rule::new("space", r"\s+").skip()]).unwrap()
}

#[test]
fn keywords_and_error_tokens_have_no_rule() {
    let builder = Lexer::builder([Rule::new("word", "[a-z]+").kind(5), Rule::new("dot", r"\.")]);
    let lexer = builder.unwrap().on_error(OnError::Token).build().unwrap();
    lexer.keywords().write().insert("if", 5).unwrap();
    lexer.keywords().write().insert("do", 6).unwrap();

    let text = "if.do??a";
    let tokens = lexer.scan(text).unwrap();
    let found: Vec<_> = tokens.iter().map(|token| (token.rule(), token.name())).collect();
    let expected =
        [(None, "word"), (Some(1), "dot"), (None, "keyword"), (None, "error"), (Some(0), "word")];
    assert_eq!(found, expected);
    assert_eq!(tokens.kinds(), [5, 1, 6, ERROR_KIND, 5]);
    assert_eq!(lexer.count(text).unwrap(), [("word", 2), ("dot", 1), ("keyword", 1), ("error", 1)]);
}

#[test]
fn a_keyword_that_an_action_adds_holds_from_the_next_token() {
    let keywords = Keywords::default();
    let shared = keywords.clone();
    let declare = Action::new(move |text| {
        shared.write().insert(text, 9).map_err(|error| error.to_string())?;
        Ok(Value::Integer(0))
    });
    let rules = [Rule::new("name", "[a-z]+").action(declare), Rule::new("space", " ").skip()];
    let lexer = Lexer::builder(rules).unwrap().keywords(keywords).build().unwrap();
    assert_eq!(lexer.scan("a b a").unwrap().kinds(), [0, 0, 9]);
}

#[test]
fn tokens_iterate_from_both_ends() {
    let lexer = words();
    let tokens = lexer.scan("a b c").unwrap();
    let mut iter = tokens.iter();
    assert_eq!(iter.next_back().map(|token| token.text()), Some("c"));
    assert_eq!(iter.len(), 2);
    assert_eq!(format!("{iter:?}"), "[word@0..1, word@2..3]");
    assert!(tokens.get(3).is_none());
}

#[test]
fn a_stream_gives_the_tokens_before_an_error_and_then_ends() {
    let lexer = words();
    let text = "ab\n".repeat(100_000) + "c ?d";
    let mut stream = lexer.stream(text.as_bytes());
    let mut count = 0;
    let error = loop {
        match stream.next_batch() {
            Ok(batch) => count += batch.expect("the error comes before the end").len(),
            Err(error) => break error,
        }
    };
    assert_eq!(count, 100_001);
    assert_eq!(error.place().map(|place| (place.line, place.column)), Some((100_001, 3)));
    assert!(stream.next_batch().unwrap().is_none());
}

#[test]
fn a_stream_holds_only_a_window() {
    let lexer = words();
    let text = "abcdefg ".repeat(500_000);
    let mut stream = lexer.stream(text.as_bytes());
    let mut count = 0;
    while let Some(batch) = stream.next_batch().unwrap() {
        assert!(batch.text().len() < 1 << 20);
        count += batch.len();
    }
    assert_eq!(count, 500_000);
}

/// Fails once, and then is at its end.
struct FailsOnce(bool);

impl Read for FailsOnce {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        if std::mem::replace(&mut self.0, true) {
            return Ok(0);
        }
        Err(io::ErrorKind::TimedOut.into())
    }
}

#[test]
fn a_stream_goes_on_after_a_failed_read() {
    let lexer = words();
    let start = "a ".repeat(100) + "b";
    let mut stream = lexer.stream(start.as_bytes().chain(FailsOnce(false)).chain(&b"c"[..]));
    assert_eq!(stream.next_batch().unwrap().unwrap().len(), 100);
    assert_eq!(stream.next_batch().unwrap_err().kind(), ErrorKind::Io(io::ErrorKind::TimedOut));
    assert_eq!(stream.count().unwrap(), [("word", 1)]);
}

#[test]
fn a_machine_may_cut_bytes_anywhere_and_a_str_only_between_characters() {
    let table = [vec![(1, 1)], vec![(1, 2)]];
    let machine = Machine::new(&table, &Classes::Bytes(vec![0; 256]), None).unwrap();
    assert_eq!(machine.scan("aé".as_bytes()).unwrap().ends(), [1, 2, 3]);
    let error = machine.scan("aé").unwrap_err();
    assert_eq!((error.kind(), error.place().map(|place| place.offset)), (ErrorKind::Lex, Some(1)));
    assert_eq!(machine.trace(Text::Latin1(b"a\xE9")).len(), 3);
}
