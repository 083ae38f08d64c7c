#![no_main]

use lexloom::{Algorithm, Parser};
use lexloom_fuzz::shown;

// The first byte chooses the lexer. Each of the next spells one piece of a grammar, so that most
// inputs are valid grammars, and after a NUL the bytes spell a text.
const PIECES: [&str; 20] = [
    " start",
    " x",
    " _y",
    " z",
    " \"a\"",
    " \"b\"",
    " \"ab\"",
    " A",
    " /a+/",
    " /[ab]é?/",
    " |",
    " |",
    " x?",
    " _y*",
    " z+",
    " [x]",
    " [A]",
    " (x | A)",
    " \" \"",
    " /(?<!b)a/",
];
const HEADS: [&str; 4] = ["\nx.1:", "\n_y:", "\n?z:", "\nA.2: /ba?/\n%ignore / +|éé/\nunused:"];
const LETTERS: [char; 5] = ['a', 'b', 'a', ' ', 'é'];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&lexer, rest)) = input.split_first() else { return };
    let mut halves = rest.splitn(2, |&byte| byte == 0);
    let mut heads = HEADS.into_iter();
    let mut grammar = String::from("start:");
    for &byte in halves.next().unwrap_or_default().iter().take(40) {
        grammar +=
            PIECES.get(usize::from(byte) % 24).copied().or_else(|| heads.next()).unwrap_or("");
    }
    // Each of these may double the number of productions.
    if grammar.matches(['?', '*', '[', '(']).count() > 8 {
        return;
    }
    grammar.extend(heads);
    let letter = |&byte: &u8| LETTERS[usize::from(byte) % LETTERS.len()];
    let text: String = halves.next().unwrap_or_default().iter().take(60).map(letter).collect();

    let builder = Parser::builder().algorithm(Algorithm::Earley);
    let builder = builder.contextual(lexer % 3 > 0).shorter_matches(lexer % 3 == 2);
    let Some(parser) = shown(builder.build(&grammar)) else { return };
    let tree = |text: &str| {
        parser.parse(text).map(|tree| tree.root().to_string()).map_err(|error| error.to_string())
    };
    let first = tree(&text);
    shown(parser.ambiguities(&text));
    shown(parser.events(&text, |_| {}));
    // After this much input, the deterministic parser gets the first try.
    _ = tree(&"?".repeat(4000));
    assert_eq!(first, tree(&text), "{grammar}\n{text:?}");
});
