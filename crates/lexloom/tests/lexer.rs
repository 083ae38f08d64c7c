//! What the Rust interface has beyond Python's: closures, reused columns and readers.

use lexloom::{Action, Columns, ErrorKind, Lexer, Place, Rule, Value};
use std::io::{self, Read};

/// Gives one byte at a time, and is interrupted before each.
struct Trickle<'a>(&'a [u8], bool);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1 = !self.1;
        if self.1 { Err(io::ErrorKind::Interrupted.into()) } else { self.0.read(&mut buffer[..1]) }
    }
}

#[test]
fn a_trickling_stream_equals_a_scan() {
    let lexer = Lexer::preset("words").unwrap();
    let text = format!("é😀 a\n{}\n", "東 1.".repeat(90)).repeat(3);
    let facts =
        |t: lexloom::Token<[u8]>| (t.kind(), t.start(), t.text().to_vec(), t.line(), t.column());
    let (mut stream, mut streamed) = (lexer.stream(Trickle(text.as_bytes(), false)), Vec::new());
    while let Some(tokens) = stream.next_batch().unwrap() {
        streamed.extend(tokens.iter().map(facts));
    }
    assert_eq!(
        streamed,
        lexer.scan(text.as_bytes()).unwrap().iter().map(facts).collect::<Vec<_>>()
    );
    assert_eq!(lexer.stream(text.as_bytes()).count().unwrap(), lexer.count(&text).unwrap());
}

#[test]
fn a_stream_keeps_what_a_long_lookbehind_needs() {
    let lexer = Lexer::new([("after", "(?<=東{100})x"), ("other", ".")]).unwrap();
    let text = "東".repeat(300) + "x";
    let counts = lexer.stream(Trickle(text.as_bytes(), false)).count().unwrap();
    assert_eq!(counts, [("after", 1), ("other", 300)]);
}

#[test]
fn columns_serve_again_for_another_lexer_and_text() {
    let mut columns = Columns::default();
    let first = Lexer::new([Rule::new("a", "a").kind(5), Rule::new("break", "\n").skip()]).unwrap();
    let tokens = first.scan_into("\n\na", &mut columns).unwrap();
    assert_eq!((tokens.kinds(), tokens.get(0).unwrap().line()), (&[5][..], 3));
    let second = Lexer::new([Rule::new("b", "b").kind(6)]).unwrap();
    let tokens = second.scan_into("bb", &mut columns).unwrap();
    assert_eq!(
        (tokens.kinds(), tokens.starts(), tokens.get(1).unwrap().line()),
        (&[6, 6][..], &[0, 1][..], 1)
    );
}

#[test]
fn a_closures_error_is_given_its_place() {
    let byte = Action::new(|text| {
        text.parse::<u8>().map(|n| Value::Other(std::sync::Arc::new(n))).map_err(|e| e.to_string())
    });
    let lexer =
        Lexer::new([Rule::new("byte", r"\d+").action(byte), Rule::new("dot", r"\.").skip()])
            .unwrap();
    let tokens = lexer.scan("10.30").unwrap();
    let Ok(Value::Other(first)) = tokens.get(0).unwrap().value() else { panic!("{tokens:?}") };
    assert_eq!(first.downcast_ref(), Some(&10u8));
    let error = lexer.scan("10.300").unwrap_err();
    assert_eq!(
        (error.kind(), error.place()),
        (ErrorKind::Lex, Some(Place { offset: 3, line: 1, column: 4 }))
    );
}
