//! The shortcuts must change nothing, and must keep the forest small. Python's tests compare the
//! results with Lark's.

use super::{Child, Earley, Forest, Goal};
use crate::unstable::Internals;
use crate::{Algorithm, Parser};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::HashMap;

fn build(grammar: &str) -> Option<Parser> {
    Parser::builder().algorithm(Algorithm::Earley).build(grammar).ok()
}

fn earley(parser: &Parser) -> &Earley {
    Internals(parser).earley().unwrap()
}

fn forest(parser: &Parser, text: &str) -> Option<Forest> {
    earley(parser).parse_text(text.into(), Goal { start: 0, needs_spans: true }).ok()
}

/// Every family that the root leads to, in order, with the nodes numbered as they are reached.
fn described(earley: &Earley, forest: &Forest) -> Vec<String> {
    let mut nodes = vec![forest.root];
    let mut numbers = HashMap::from([(forest.root, 0)]);
    let mut lines = Vec::new();
    let mut index = 0;
    while let Some(&node) = nodes.get(index) {
        for id in forest.families(node) {
            let family = forest.family(earley, id);
            let children = [family.left.map(Child::Node), family.right].map(|child| match child? {
                Child::Token(token) => Some(format!("{:?}", forest.tokens[token])),
                Child::Node(child) => {
                    let number = numbers.entry(child).or_insert_with(|| {
                        nodes.push(child);
                        nodes.len() - 1
                    });
                    Some(number.to_string())
                }
            });
            let (span, production) = (forest.span(node), family.production);
            lines.push(format!("{index} {span:?} {production:?} {} {children:?}", family.symbols));
        }
        index += 1;
    }
    lines
}

fn grammars() -> impl Strategy<Value = String> {
    let symbol = prop::sample::select(&["start", "x", "y", "\"a\"", "\"a\"", "\"b\"", "/ab?/"][..]);
    let production = prop::collection::vec(symbol, 0..4).prop_map(|symbols| symbols.join(" "));
    let rule = prop::collection::btree_set(production, 2..4)
        .prop_map(|ways| Vec::from_iter(ways).join(" | "));
    let ignored = prop::sample::select(&["", "%ignore \" \"", "%ignore \"b\""][..]);
    ([rule.clone(), rule.clone(), rule], ignored)
        .prop_map(|([start, x, y], ignored)| format!("start: {start}\nx: {x}\n?y: {y}\n{ignored}"))
}

fn texts() -> impl Strategy<Value = Vec<String>> {
    prop::collection::vec("(a|a|a|b|b| ){0,7}", 24)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn skipping_chains_gives_the_same_forest(grammar in grammars(), texts in texts()) {
        let Some(parser) = build(&grammar) else { return Ok(()) };
        for text in &texts {
            let [with, without] = [true, false].map(|skips| {
                earley(&parser).pool.get().chart.chains.forced = Some(skips);
                forest(&parser, text).map(|forest| described(earley(&parser), &forest))
            });
            prop_assert_eq!(with, without, "on {:?}", text);
        }
    }

    #[test]
    fn the_deterministic_parser_finds_the_only_derivation(grammar in grammars(), texts in texts()) {
        let Some(parser) = build(&grammar) else { return Ok(()) };
        let only = |text: &str| earley(&parser).only_derivation_of_text(text.into(), Goal::new(0));
        // This much input makes it build that parser.
        only(&"?".repeat(1000)).unwrap();
        for text in &texts {
            if let Some(mut derivation) = only(text).unwrap() {
                // An LR parser skips only some of the steps that shape nothing.
                let is_identity = &earley(&parser).is_identity;
                derivation.steps.retain(|step| is_identity.get(step.index()) != Some(&true));
                let forest = forest(&parser, text).unwrap();
                prop_assert!(!forest.has_second_root, "on {:?}", text);
                prop_assert_eq!(derivation, earley(&parser).choose(&forest).unwrap(), "on {:?}", text);
            }
        }
    }
}

#[test]
fn the_deterministic_parser_gives_up_only_at_a_choice() {
    let parser = build("start: item+\nitem: \"a\" | \"b\" | \"b\" \"b\"").unwrap();
    let is_taken = |text: &str| {
        earley(&parser).only_derivation_of_text(text.into(), Goal::new(0)).unwrap().is_some()
    };
    assert!(is_taken(&"ab".repeat(1000)));
    assert!(!is_taken("abba"));
}

#[test]
fn the_forest_of_a_deterministic_grammar_grows_linearly() {
    let grammars = [
        "start: \"a\" start | \"a\"",
        "start: start \"a\" | \"a\"",
        // One token of lookahead does not tell where these lists end.
        "start: list \"a\" \"a\"\nlist: \"a\" list |",
        "start: x \"a\"\nx: \"a\" y | \"a\"\ny: \"a\" x | \"a\"",
        "start: list \"a\"\nlist: \"a\" rest\nrest: list |",
    ];
    for grammar in grammars {
        let parser = build(grammar).unwrap();
        let size = |len| forest(&parser, &"a".repeat(len)).unwrap().size();
        assert!(size(4000) < 11 * size(400), "{grammar}");
    }
}
