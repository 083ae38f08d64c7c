//! The tables against canonical LR(1), merged; and the tree against one built plainly from events.

use lexloom_parser::Precedence;
use lexloom_parser::{
    Action, Associativity, Event, Grammar, Parser, Piece, ProductionId, RuleId, Spelling, StateId,
    Symbol, Tables, Terminal, TerminalId,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::{BTreeMap, BTreeSet};

const TERMINALS: u32 = 3;

fn letter(grammar: &mut Grammar, text: &str, precedence: Option<(u32, Associativity)>) -> Symbol {
    let precedence = precedence.map(|(level, associativity)| Precedence { level, associativity });
    let spelling = Some(Spelling::string(text));
    grammar.add_terminal(Terminal {
        name: text.into(),
        spelling,
        precedence,
        ..Terminal::default()
    })
}

/// Four rules, each of which derives some input.
fn grammars() -> impl Strategy<Value = Grammar> {
    let part = (0..7u32, prop::bool::weighted(0.3), prop::bool::weighted(0.2));
    let productions = prop::collection::vec((0..4u32, prop::collection::vec(part, 0..5)), 2..8);
    (productions, any::<[(bool, bool); 4]>()).prop_map(|(productions, shapes)| {
        let mut grammar = Grammar { starts: vec![RuleId(0)], ..Grammar::default() };
        let letters = ["a", "b", "c"].map(|text| letter(&mut grammar, text, None));
        for (index, (is_inlined, collapses)) in shapes.into_iter().enumerate() {
            let rule = grammar.add_rule(format!("r{index}"));
            (grammar.rules[index].is_inlined, grammar.rules[index].collapses) =
                (is_inlined && index > 0, collapses);
            grammar.add_production(rule, &[letters[index % 3]]);
        }
        for (rule, parts) in productions {
            let symbol = |code: u32| {
                code.checked_sub(TERMINALS).map_or(Symbol::Terminal(TerminalId(code + 1)), |rule| {
                    Symbol::Rule(RuleId(rule))
                })
            };
            let production = grammar.add_production(
                RuleId(rule),
                &Vec::from_iter(parts.iter().map(|part| symbol(part.0))),
            );
            for (part, (code, is_dropped, has_hole)) in production.parts.iter_mut().zip(parts) {
                (part.is_dropped, part.placeholders_before) =
                    (is_dropped && code < TERMINALS, has_hole.into());
            }
        }
        grammar
    })
}

/// A production, the parts read, and a lookahead.
type Items = BTreeSet<(usize, usize, TerminalId)>;

/// The terminals that `symbols`, followed by `next`, can start with.
fn firsts(
    of_rules: &[BTreeSet<Option<TerminalId>>],
    symbols: &[Symbol],
    next: Option<TerminalId>,
) -> BTreeSet<Option<TerminalId>> {
    match symbols {
        [] => [next].into(),
        [Symbol::Terminal(terminal), ..] => [Some(*terminal)].into(),
        [Symbol::Rule(rule), rest @ ..] => {
            let expand = |first: &Option<TerminalId>| {
                first.map_or_else(|| firsts(of_rules, rest, next), |_| [*first].into())
            };
            of_rules[*rule].iter().flat_map(expand).collect()
        }
    }
}

/// For each of our states and each terminal, the productions that some LR(1) state there reduces.
fn canonical_reductions(
    grammar: &Grammar,
    tables: &Tables,
) -> BTreeMap<(StateId, TerminalId), BTreeSet<ProductionId>> {
    let mut sides: Vec<Vec<Symbol>> =
        grammar.productions.iter().map(|production| production.symbols().collect()).collect();
    let mut of_rules = vec![BTreeSet::new(); grammar.rules.len()];
    for (production, side) in grammar.productions.iter().zip(&sides).cycle().take(20 * sides.len())
    {
        let more = firsts(&of_rules, side, None);
        of_rules[production.rule].extend(more);
    }
    sides.push(vec![Symbol::Rule(RuleId(0))]);
    let (mut pending, mut seen) =
        (vec![(StateId(0), Items::from([(sides.len() - 1, 0, Grammar::END)]))], BTreeSet::new());
    let mut reductions: BTreeMap<_, BTreeSet<ProductionId>> = BTreeMap::new();
    while let Some((state, kernel)) = pending.pop() {
        if !seen.insert(kernel.clone()) {
            continue;
        }
        let (mut items, mut closed) = (Vec::from_iter(kernel), Items::new());
        let mut moves: BTreeMap<Symbol, Items> = BTreeMap::new();
        while let Some(item @ (production, dot, next)) = items.pop() {
            match sides[production].get(dot) {
                _ if !closed.insert(item) => {}
                None if production == sides.len() - 1 => {}
                None => {
                    _ = reductions
                        .entry((state, next))
                        .or_default()
                        .insert(ProductionId::from_index(production))
                }
                Some(&symbol) => {
                    moves.entry(symbol).or_default().insert((production, dot + 1, next));
                    let productions = (0..grammar.productions.len())
                        .filter(|&at| Symbol::Rule(grammar.productions[at].rule) == symbol);
                    let after = firsts(&of_rules, &sides[production][dot + 1..], Some(next));
                    items.extend(
                        productions
                            .flat_map(|at| after.iter().map(move |next| (at, 0, next.unwrap()))),
                    );
                }
            }
        }
        for (symbol, kernel) in moves {
            let target = match symbol {
                Symbol::Rule(rule) => {
                    tables.gotos(state).iter().find(|goto| goto.0 == rule).map(|goto| goto.1)
                }
                Symbol::Terminal(terminal) => {
                    tables.actions(state).find_map(|(on, action)| match action {
                        Action::Shift(target) if on == terminal => Some(target),
                        _ => None,
                    })
                }
            };
            pending.push((target.unwrap(), kernel));
        }
    }
    reductions
}

/// The tree in the form that [`lexloom_parser::Node`] is displayed in.
fn plain_tree(parser: &Parser, text: &str) -> Option<String> {
    let (grammar, mut stack) = (parser.grammar(), Vec::<Vec<String>>::new());
    let hear = |event| match event {
        Event::Discard => unreachable!("these grammars have no error rules"),
        Event::Shift(token) => stack.push(vec![format!("{:?}", &text[token.start..token.end])]),
        Event::Reduce(index) => {
            let production = &grammar.productions[index];
            let (rule, mut children) = (&grammar.rules[production.rule], Vec::new());
            for (part, values) in
                production.parts.iter().zip(stack.split_off(stack.len() - production.parts.len()))
            {
                children.extend((0..part.placeholders_before).map(|_| "_".to_owned()));
                children.extend(values.into_iter().filter(|_| !part.is_dropped));
            }
            let is_node = !(rule.is_inlined || rule.collapses && children.len() == 1);
            stack.push(if is_node { vec![node(&rule.name, children)] } else { children });
        }
    };
    parser.events(text, hear).ok()?;
    stack.pop()?.pop()
}

fn node(name: &str, children: impl IntoIterator<Item = String>) -> String {
    format!(
        "({name}{})",
        children.into_iter().map(|child| " ".to_owned() + &child).collect::<String>()
    )
}

fn sentence(grammar: &Grammar, choices: &[prop::sample::Index]) -> String {
    let (by_rule, mut choices) = (grammar.productions_by_rule(), choices.iter());
    let (mut text, mut pending) = (String::new(), vec![Symbol::Rule(RuleId(0))]);
    while let Some(symbol) = pending.pop() {
        let Symbol::Rule(rule) = symbol else {
            text += grammar.name(symbol);
            continue;
        };
        let productions = &by_rule[rule];
        let chosen = choices.next().map_or(productions[0], |choice| *choice.get(productions));
        pending.extend(grammar.productions[chosen].symbols().rev());
    }
    text
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn lookaheads_are_those_of_merged_lr1_states(grammar in grammars()) {
        let tables = Tables::new(&grammar).unwrap();
        let mut ours = BTreeMap::new();
        for state in tables.state_ids() {
            for (terminal, action) in tables.actions(state) {
                if let Action::Reduce(production) = action {
                    ours.insert((state, terminal), BTreeSet::from([production]));
                }
            }
        }
        for conflict in tables.conflicts() {
            ours.insert((conflict.state, conflict.terminal), conflict.productions.iter().copied().collect());
        }
        prop_assert_eq!(ours, canonical_reductions(&grammar, &tables));
    }

    #[test]
    fn trees_and_values_are_those_of_the_events(grammar in grammars(), choices in prop::collection::vec(any::<prop::sample::Index>(), 400)) {
        let Ok(parser) = Parser::builder().build_grammar(grammar) else { return Ok(()) };
        for choices in choices.chunks(40) {
            let text = sentence(parser.grammar(), choices);
            let expected = plain_tree(&parser, &text);
            prop_assert_eq!(&parser.parse(&text).ok().map(|tree| tree.root().to_string()), &expected);
            let value = parser.evaluate(&text, |piece| match piece {
                Piece::Token(_, text) => format!("{text:?}"),
                Piece::Node(name, children) => node(name, children),
                Piece::Placeholder => "_".into(),
            });
            prop_assert_eq!(value.ok(), expected);
        }
    }
}

#[test]
fn precedence_and_associativity_settle_conflicts() {
    use Associativity::{Left, Neither, Right};
    let mut grammar = Grammar::default();
    let (rule, number) = (grammar.add_rule("e"), letter(&mut grammar, "1", None));
    (grammar.starts, grammar.rules[0].collapses) = (vec![rule], true);
    grammar.add_production(rule, &[number]);
    for (level, (text, side)) in (0..).zip([("<", Neither), ("-", Left), ("*", Left), ("^", Right)])
    {
        let sign = letter(&mut grammar, text, Some((level, side)));
        grammar.add_production(rule, &[Symbol::Rule(rule), sign, Symbol::Rule(rule)]);
        if text == "-" {
            grammar.add_production(rule, &[sign, Symbol::Rule(rule)]).precedence = Some(9);
        }
    }
    let parser = Parser::builder().build_grammar(grammar).unwrap();
    assert_eq!(parser.tables().conflicts(), []);
    let shown =
        |text| parser.parse(text).map(|tree| tree.root().to_string().replace(['"', 'e', ' '], ""));
    assert_eq!(shown("1-1-1*1").unwrap(), "((1-1)-(1*1))");
    assert_eq!(shown("-1^1^1<1").unwrap(), "(((-1)^(1^1))<1)");
    assert_eq!(shown("1<1<1").unwrap_err().place().unwrap().offset, 3);
}

#[test]
fn a_grammar_with_a_wrong_index_is_refused() {
    let mut grammar = Grammar::default();
    let rule = grammar.add_rule("a");
    grammar.starts.push(rule);
    grammar.add_production(rule, &[Symbol::Terminal(TerminalId(7))]);
    assert!(Tables::new(&grammar).is_err());
}
