//! The terminal matcher, driven by sets of terminals and without any LR table.

use lexloom_parser::unstable::{MatchOptions, Stop, TerminalMatcher, TerminalSet};
use lexloom_parser::{Files, Grammar, Parser, Source};

fn grammar() -> Grammar {
    let text =
        "start: (IF | NAME | LETTER)+\nIF: \"if\"\nNAME: /[a-z]+/\nLETTER: /[a-z]/\n%ignore \" \"";
    let source = Source { name: String::new(), text: text.into() };
    Parser::builder().read(source, &mut Files::default()).unwrap()
}

#[test]
fn each_set_finds_its_own_token_at_one_position() {
    let grammar = grammar();
    let sets: [&[&str]; 5] = [&["IF"], &["NAME"], &["LETTER"], &["NAME", "IF"], &[]];
    let sets = sets.map(|names| {
        TerminalSet::new(&grammar, names.iter().map(|name| grammar.terminal_named(name).unwrap()))
    });
    let (matcher, ids) = TerminalMatcher::new(&grammar, sets, &MatchOptions::default()).unwrap();
    let tokens_at = |text: &str, position| {
        let token_in = |&set| match matcher.next(&mut matcher.begin(position), text.into(), set) {
            Ok(token) => format!("{} {}", grammar.terminals[token.terminal].name, token.end),
            Err(Stop::NoMatch(at)) => format!("none at {at}"),
            Err(other) => panic!("{other:?}"),
        };
        ids.iter().map(token_in).collect::<Vec<_>>()
    };
    // The longer text is speculated on, and the shorter is not.
    for text in ["if iffy".to_owned(), "if iffy".to_owned() + &" a".repeat(100)] {
        assert_eq!(tokens_at(&text, 0), ["IF 2", "NAME 2", "LETTER 1", "IF 2", "none at 0"]);
        assert_eq!(tokens_at(&text, 2), ["IF 5", "NAME 7", "LETTER 4", "NAME 7", "none at 3"]);
    }
}
