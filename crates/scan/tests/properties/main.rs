//! Every fast path against the reference, over random rules and texts.

mod paths;
mod reference;

use lexloom_scan::*;
use paths::{CHARS, Case, check, compile, scan, tunings, without_tables};
use proptest::prelude::*;
use proptest::{collection::vec, sample::select, test_runner::RngSeed};
use reference::{Re, Rule};

fn class() -> impl Strategy<Value = Re> + Clone {
    let named = select(&CHARS[..CHARS.len() - 1]);
    (vec(named, 1..4), prop::bool::weighted(0.25))
        .prop_map(|(chars, negated)| Re::Class(chars, negated))
}

fn pattern() -> impl Strategy<Value = Re> {
    let long_look = prop_oneof![
        (vec(class(), 2), any::<bool>()).prop_map(|(row, no)| Re::Ahead(Re::Seq(row).into(), no)),
        (vec(class(), 2), any::<bool>()).prop_map(|(row, no)| Re::Behind(row, no)),
    ];
    let leaf = prop_oneof![
        60 => class(),
        3 => (class(), any::<bool>()).prop_map(|(class, no)| Re::Ahead(class.into(), no)),
        3 => (class(), any::<bool>()).prop_map(|(class, no)| Re::Behind(vec![class], no)),
        4 => select(&["^", "$", r"\A", r"\z", r"\b", r"\B"][..]).prop_map(Re::Anchor),
        2 => long_look,
    ];
    let inner = leaf.prop_recursive(3, 10, 3, |inner| {
        let bounds =
            select(&[(0, None), (0, None), (1, None), (0, Some(1)), (1, Some(3)), (2, None)][..]);
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Re::Seq),
            vec(inner.clone(), 2..4).prop_map(Re::Alt),
            (inner, bounds, prop::bool::weighted(0.2)).prop_map(|(body, (min, max), lazy)| {
                Re::Repeat { body: body.into(), min, max, lazy }
            }),
        ]
    });
    // One class somewhere keeps the pattern from matching the empty string.
    (vec(inner, 0..3), class(), 0..3usize).prop_map(|(mut items, class, at)| {
        items.insert(at.min(items.len()), class);
        Re::Seq(items)
    })
}

fn case() -> impl Strategy<Value = Case> {
    let switch = select(
        &[Switch::Push(0), Switch::Push(1), Switch::Pop, Switch::Goto(0), Switch::Goto(1)][..],
    );
    let rule = (pattern(), 0..2u32, prop::bool::weighted(0.2), prop::option::weighted(0.3, switch))
        .prop_map(|(pattern, mode, skip, switch)| Rule {
            pattern,
            mode,
            effect: Effect { skip, switch, acts: false },
        });
    let policy = select(&[Policy::Longest, Policy::First][..]);
    let unmatched = select(&[Unmatched::Raise, Unmatched::Token, Unmatched::Skip][..]);
    (vec(rule, 1..6), policy, unmatched, prop::bool::weighted(0.3), any::<bool>()).prop_map(
        |(mut rules, policy, unmatched, has_modes, takes_all)| {
            if !has_modes {
                for rule in &mut rules {
                    rule.mode = 0;
                    rule.effect.switch = None;
                }
            }
            if takes_all {
                for mode in 0..2 {
                    rules.push(Rule {
                        pattern: Re::Class(vec!['#'], true),
                        mode,
                        effect: Effect::default(),
                    });
                }
            }
            Case { rules, policy, unmatched }
        },
    )
}

/// Runs of short phrases, so that long tokens and long overruns occur.
fn text(phrases: usize, repeats: usize) -> impl Strategy<Value = Vec<char>> {
    let phrase = (vec(select(CHARS), 1..4), prop_oneof![3 => Just(1), 1 => 1..repeats]);
    vec(phrase, 0..phrases)
        .prop_map(|phrases| phrases.iter().flat_map(|(chars, n)| chars.repeat(*n)).collect())
}

fn config(cases: u32) -> ProptestConfig {
    let scale = std::env::var("LEXLOOM_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap());
    let rng_seed = RngSeed::Fixed(2);
    ProptestConfig {
        cases: cases * scale,
        rng_seed,
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Replaces the characters above `last`, so that a narrower encoding can hold the text.
fn narrowed(mut chars: Vec<char>, last: char) -> Vec<char> {
    for c in chars.iter_mut().filter(|c| **c > last) {
        *c = 'a';
    }
    chars
}

fn widest() -> impl Strategy<Value = char> {
    select(&['z', 'é', '東', char::MAX, char::MAX][..])
}

proptest! {
    #![proptest_config(config(1500))]

    #[test]
    fn every_path_equals_the_reference(case in case(), text in text(50, 14), last in widest(), step in 1..40usize) {
        let text = narrowed(text, last);
        let expected = reference::scan(&case.rules, case.policy, case.unmatched, &text);
        for tuning in tunings(64) {
            check(&compile(&case, tuning), &text, usize::MAX, &expected);
        }
        for tuning in [without_tables(), tunings(64)[0]] {
            check(&compile(&case, tuning), &text, step, &expected);
        }
    }
}

proptest! {
    #![proptest_config(config(60))]

    /// The reference is too slow for texts of several blocks; the test above vouches for the
    /// lazy DFA, which stands in for it.
    #[test]
    fn large_blocks_and_threads_equal_the_lazy_dfa(case in case(), text in text(400, 60), last in widest()) {
        let text = narrowed(text, last).repeat(12);
        let ucs4: Vec<u32> = text.iter().map(|&c| c.into()).collect();
        let expected = scan(&compile(&case, without_tables()), Text::Ucs4(&ucs4), usize::MAX);
        for tuning in tunings(2048) {
            check(&compile(&case, tuning), &text, usize::MAX, &expected);
        }
    }
}

/// With a rule for any character, no error ever tells a segment that it started inside a string.
#[test]
fn segments_that_never_resynchronize() {
    let run = |chars: &str, negated| Re::Repeat {
        body: Re::Class(chars.chars().collect(), negated).into(),
        min: 0,
        max: None,
        lazy: false,
    };
    let quote = Re::Class(vec!['"'], false);
    let after_e = Re::Seq(vec![
        Re::Behind(vec![Re::Class(vec!['é'], false)], false),
        Re::Class(vec![','], false),
    ]);
    let patterns =
        [Re::Seq(vec![quote.clone(), run("\"", true), quote]), after_e, Re::Class(vec!['#'], true)];
    let rules =
        patterns.map(|pattern| Rule { pattern, mode: 0, effect: Effect::default() }).to_vec();
    let case = Case { rules, policy: Policy::Longest, unmatched: Unmatched::Raise };
    let text: Vec<char> = (0..6000)
        .flat_map(|i| format!("\"{}\"é,", "a東b".repeat(i % 11)).chars().collect::<Vec<_>>())
        .collect();
    let expected = reference::scan(&case.rules, case.policy, case.unmatched, &text);
    for tuning in tunings(8192) {
        check(&compile(&case, tuning), &text, usize::MAX, &expected);
    }
}

#[test]
fn more_rules_and_classes_than_a_byte_can_number() {
    let letters: Vec<char> = ('一'..).take(400).collect();
    let rule = |&c: &char| {
        let pattern =
            Re::Repeat { body: Re::Class(vec![c], false).into(), min: 1, max: None, lazy: false };
        Rule {
            pattern,
            mode: 0,
            effect: Effect { skip: u32::from(c) % 7 == 0, ..Effect::default() },
        }
    };
    let case = Case {
        rules: letters[..390].iter().map(rule).collect(),
        policy: Policy::Longest,
        unmatched: Unmatched::Token,
    };
    let text: Vec<char> = (0..3000usize).map(|i| letters[(i / 2).pow(2) % 401 % 400]).collect();
    let expected = reference::scan(&case.rules, case.policy, case.unmatched, &text);
    assert!(expected.0.iter().any(|token| (300..390).contains(&token.0)));
    for tuning in tunings(256) {
        check(&compile(&case, tuning), &text, usize::MAX, &expected);
    }
}
