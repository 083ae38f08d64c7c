//! What the property tests do not cover: failed lookups, errors and cancellation.

use lexloom_core::{Control, ErrorKind};
use lexloom_scan::*;
use std::io;

fn failing_lookup(_: CharQuery) -> Result<Option<CharSet>> {
    Err(Error::interrupted().with_source(io::Error::other("no tables")))
}

fn explain(error: PatternError) -> Error {
    Error::new(ErrorKind::Rule, error.message)
}

#[test]
fn a_failed_lookup_comes_back_with_its_source() {
    let (re, module) = (
        PythonChars::new(Some(failing_lookup)),
        PythonChars::of_regex_module(Some(failing_lookup)),
    );
    let cases =
        [(r"\w", &re), (r"a\b", &re), ("(?i)a", &re), (r"\N{COMMA}", &re), (r"\pL", &module)];
    for (source, chars) in cases {
        let flags = Flags::default();
        let errors = [
            Pattern::for_terminal(source, flags, chars, false, explain).unwrap_err(),
            Pattern::for_findall(source, flags, chars, explain).unwrap_err(),
            Alternation::from_python(source, flags, chars, |refused| explain(refused.error))
                .unwrap_err(),
        ];
        for error in errors {
            let cause = std::error::Error::source(&error).map(ToString::to_string);
            assert_eq!(cause.as_deref(), Some("no tables"), "{source}");
        }
    }
    let refused = Pattern::for_terminal("(a", Flags::default(), &re, false, explain).unwrap_err();
    assert_eq!(refused.kind(), ErrorKind::Rule);
}

#[test]
fn widths_need_no_tables() {
    assert_eq!(Pattern::width_in_re(r"(?u:\w){2,3}\N{COMMA}"), Some((3, 4)));
    assert_eq!(Pattern::width_in_re(r"[a-\N{LATIN SMALL LETTER Z}]"), Some((1, 1)));
    assert_eq!(Pattern::width_in_re("[z-a]"), None);
}

#[test]
fn a_fault_becomes_an_error_at_its_place() {
    let text = Text::from("ab\ncd!");
    let automaton = Automaton::from_static_pattern(r"\w+|\s");
    let failure = automaton.scan_whole(text, &mut Spans::default()).unwrap_err();
    let error = failure.into_error(text, Place::START, |_| unreachable!("no pattern is to blame"));
    assert_eq!(error.kind(), ErrorKind::Lex);
    assert_eq!(error.place().map(|place| (place.line, place.column)), Some((2, 3)));

    let error = Fault::TooMuchBacktracking(7).into_error(|tag| format!("rule {tag}"));
    assert_eq!((error.kind(), error.message()), (ErrorKind::Lex, "rule 7 backtracks too much"));
}

#[test]
fn a_cancelled_parallel_scan_keeps_a_correct_prefix() {
    let pattern = Pattern::parse(r"\w+|\s", Flags::default(), &Definitions::default(), 0).unwrap();
    let tuning = Tuning { chunk: 4096, threads: Some(3), ..Tuning::default() };
    let automaton = Automaton::with_tuning(Rules::of_one(pattern), tuning).unwrap();
    let text = "abc ".repeat(1 << 20);
    let mut tokens = Spans::default();
    let scan = || automaton.scan_whole(text.as_str().into(), &mut tokens);
    let failure = Control::new().cancel_when(&|| true).run(scan).unwrap_err();
    assert!(matches!(failure.fault, Fault::Interrupted));
    assert_eq!(tokens.ends().last(), Some(&failure.span.start));
    let expected = (0..).flat_map(|word| [4 * word + 3, 4 * word + 4]);
    assert!(tokens.ends().iter().copied().eq(expected.take(tokens.ends().len())));
}
