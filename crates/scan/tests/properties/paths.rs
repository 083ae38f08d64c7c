//! Runs rules down each of the engine's paths, for the property tests and the fuzzer.

use crate::reference::{Outcome, Rule};
use lexloom_scan::*;

/// Characters of one, two, three and four bytes in UTF-8. In that encoding, [`check`] replaces U+FFFD
/// with an invalid byte.
pub const CHARS: &[char] =
    &['a', 'a', 'a', 'b', 'b', 'c', '"', ' ', '\n', 'é', '東', '😀', '\u{FFFD}'];

#[derive(Clone, Debug)]
pub struct Case {
    pub rules: Vec<Rule>,
    pub policy: Policy,
    pub unmatched: Unmatched,
}

pub fn compile(case: &Case, tuning: Tuning) -> Automaton {
    let parse = |(tag, rule): (u32, &Rule)| {
        Pattern::parse(
            &format!("{:?}", rule.pattern),
            Flags::default(),
            &Definitions::default(),
            tag,
        )
        .unwrap()
    };
    let members =
        |mode| (0..case.rules.len()).filter(|&index| case.rules[index].mode == mode).collect();
    let rules = Rules {
        patterns: (0..).zip(&case.rules).map(parse).collect(),
        modes: (0..2).map(members).collect(),
        effects: case.rules.iter().map(|rule| rule.effect).collect(),
        policy: case.policy,
        unmatched: case.unmatched,
    };
    Automaton::with_tuning(rules, tuning).unwrap()
}

pub fn without_tables() -> Tuning {
    Tuning { table_price: 1 << 30, threads: Some(1), ..Tuning::default() }
}

/// Tunings for each vector level with each kind of table, and then with each limit made small enough
/// to be reached.
pub fn tunings(chunk: usize) -> Vec<Tuning> {
    let tables = Tuning { table_price: 0, threads: Some(1), ..Tuning::default() };
    let by_level =
        |(_, level)| [Tuning { level, ..tables }, Tuning { level, pair_entries: 0, ..tables }];
    let mut tunings: Vec<_> =
        lexloom_core::simd::vector_levels().into_iter().flat_map(by_level).collect();
    tunings.extend([
        Tuning { free_overrun: 0, cache_bytes: 0, ..without_tables() },
        Tuning { free_overrun: 0, table_entries: 40, ..tables },
        Tuning { free_overrun: 2, chunk, threads: Some(3), ..tables },
    ]);
    tunings
}

/// Scans `text` as it arrives, `step` units at a time. Counting the tokens must agree with listing them.
pub fn scan(automaton: &Automaton, text: Text, step: usize) -> Outcome {
    let mut tokens = Vec::new();
    let mut state = ScanState::default();
    let mut spans = Spans::default();
    let mut len = 0usize;
    loop {
        len = len.saturating_add(step).min(text.len());
        let input = Input {
            text: text.slice(0..len),
            offset: 0,
            is_complete: len == text.len(),
            overlay: None,
        };
        let mut counts = Counts::default();
        let counted = automaton.scan(input, &mut state.clone(), &mut counts, &mut ());
        let result = automaton.scan(input, &mut state, &mut spans, &mut ());
        assert_eq!(format!("{counted:?}"), format!("{result:?}"));
        let count = |tag| spans.tags().iter().filter(|&&other| other == tag).count() as u64;
        assert!(counts.iter().all(|(tag, n)| count(tag) == n));
        assert_eq!(counts.iter().map(|(_, n)| n).sum::<u64>(), spans.tags().len() as u64);

        tokens.extend(
            (0..spans.tags().len()).map(|i| (spans.tags()[i], spans.starts()[i], spans.ends()[i])),
        );
        if result.is_err() || input.is_complete {
            return (tokens, result.err().map(|error| error.span.start));
        }
    }
}

/// Checks the scan of `chars` in every encoding that can hold them.
pub fn check(automaton: &Automaton, chars: &[char], step: usize, expected: &Outcome) {
    let ucs4: Vec<u32> = chars.iter().map(|&c| c.into()).collect();
    assert_eq!(&scan(automaton, Text::Ucs4(&ucs4), step), expected, "UCS-4");
    if let Ok(ucs2) = chars.iter().map(|&c| u16::try_from(c)).collect::<Result<Vec<_>, _>>() {
        assert_eq!(&scan(automaton, Text::Ucs2(&ucs2), step), expected, "UCS-2");
    }
    if let Ok(latin1) = chars.iter().map(|&c| u8::try_from(c)).collect::<Result<Vec<_>, _>>() {
        assert_eq!(&scan(automaton, Text::Latin1(&latin1), step), expected, "Latin-1");
    }
    let (mut bytes, mut offsets) = (Vec::new(), vec![0]);
    for c in chars {
        match c {
            '\u{FFFD}' => bytes.push(0x80),
            _ => bytes.extend(c.to_string().bytes()),
        }
        offsets.push(bytes.len());
    }
    let tokens = expected.0.iter().map(|&(tag, start, end)| (tag, offsets[start], offsets[end]));
    let expected = (tokens.collect(), expected.1.map(|at| offsets[at]));
    assert_eq!(scan(automaton, Text::Utf8(&bytes), step), expected, "UTF-8");
}
