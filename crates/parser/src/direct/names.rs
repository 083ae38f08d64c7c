//! Turns a grammar's names into Rust identifiers. Only ASCII letters, digits and `_` reach one.

use crate::{Grammar, Production, Symbol};
use hashbrown::HashMap;

/// Rust's keywords, and the methods that every `Actions` has.
const RESERVED: &str = "abstract as async await become box break const continue crate do dyn else \
    enum extern false final fn for gen if impl in let loop macro match mod move mut override priv \
    pub ref return self Self static struct super trait true try type typeof unsafe unsized use \
    virtual where while yield shift reduce reducing discard error syntax_error";

/// Each entry is a character followed by its word.
const PUNCTUATION: &str = "\ttab \nnewline \rreturn !bang \"quote #hash $dollar %percent &amp \
    'apostrophe (lparen )rparen *star +plus ,comma -minus .dot /slash :colon ;semicolon <less \
    =equal >greater ?question @at [lbracket \\backslash ]rbracket ^caret _underscore `backtick \
    {lbrace |bar }rbrace ~tilde";

/// Splits a name into lower-case words, at punctuation and where lower case turns to upper. If the
/// name is all punctuation, each character becomes a word. So does any character outside ASCII.
fn words(name: &str) -> Vec<String> {
    let has_letters = name.contains(char::is_alphanumeric);
    let mut words: Vec<String> = Vec::new();
    let mut previous = ' ';
    for c in name.chars() {
        if c.is_ascii_alphanumeric() {
            if !previous.is_ascii_alphanumeric() || (previous.is_lowercase() && c.is_uppercase()) {
                words.push(String::new());
            }
            words.last_mut().expect("a word has begun").push(c.to_ascii_lowercase());
        } else if !has_letters || !c.is_ascii() {
            let known = PUNCTUATION.split(' ').find_map(|entry| entry.strip_prefix(c));
            words.push(known.map_or_else(|| format!("u{:x}", u32::from(c)), String::from));
        }
        previous = c;
    }
    words
}

fn symbol_words(grammar: &Grammar, symbol: Symbol) -> Vec<String> {
    let name = grammar.name(symbol);
    match symbol {
        Symbol::Terminal(terminal)
            if name.starts_with(['\'', '"']) || name.starts_with("__ANON") =>
        {
            words(grammar.terminals[terminal].fixed_text().unwrap_or(name))
        }
        Symbol::Rule(_) if name.starts_with("$@") => words(&name.replace("$@", "action_")),
        _ => words(name),
    }
}

/// Hands out identifiers that differ from each other and from the reserved words.
struct Scope {
    /// Each identifier that is taken, with the last number that was appended to it.
    taken: HashMap<String, usize>,
}

impl Scope {
    fn new() -> Self {
        Self { taken: RESERVED.split(' ').map(|word| (word.into(), 1)).collect() }
    }

    /// Returns `base`, with `prefix` before it if it does not start with a letter, and with
    /// `separator` and a number after it if it is taken.
    fn unique(&mut self, mut base: String, prefix: &str, separator: &str) -> String {
        if !base.starts_with(|c: char| c.is_ascii_alphabetic()) {
            base.insert_str(0, prefix);
        }
        let mut name = base.clone();
        while self.taken.contains_key(&name) {
            let number = self.taken.get_mut(&base).expect("the first candidate was taken");
            *number += 1;
            name = format!("{base}{separator}{number}");
        }
        self.taken.insert(name.clone(), 1);
        name
    }

    fn snake_case(&mut self, words: &[String]) -> String {
        self.unique(words.join("_"), "n", "_")
    }
}

/// For each terminal, its variant of `enum Terminal`.
pub fn variants(grammar: &Grammar) -> Vec<String> {
    let mut scope = Scope::new();
    let mut variants = Vec::new();
    for terminal in grammar.terminal_ids() {
        // The built-in terminals get long names, which leaves `End` and `Error` to the grammar.
        let name = match grammar.terminals[terminal].name.as_str() {
            "$END" if terminal == Grammar::END => "EndOfInput".into(),
            Grammar::UNDEFINED => "UndefinedToken".into(),
            _ if Some(terminal) == grammar.conventions.error => "ErrorToken".into(),
            _ => {
                let mut words = symbol_words(grammar, Symbol::Terminal(terminal));
                for word in &mut words {
                    word[..1].make_ascii_uppercase();
                }
                words.concat()
            }
        };
        variants.push(scope.unique(name, "T", ""));
    }
    variants
}

/// For each production, its method of `Actions`. That is its alias if it has one. Otherwise it is
/// its rule, followed by its symbols if the rule has several productions.
pub fn methods(grammar: &Grammar) -> Vec<String> {
    let mut scope = Scope::new();
    // Aliases go first, so that they keep their names.
    let mut aliases = HashMap::new();
    for alias in grammar.productions.iter().filter_map(|production| production.alias.as_ref()) {
        aliases.entry(alias).or_insert_with(|| scope.snake_case(&words(alias)));
    }
    let by_rule = grammar.productions_by_rule();
    let method = |production: &Production| {
        if let Some(alias) = &production.alias {
            return aliases[alias].clone();
        }
        let mut words = symbol_words(grammar, Symbol::Rule(production.rule));
        if by_rule[production.rule].len() > 1 {
            words.extend(production.symbols().flat_map(|symbol| symbol_words(grammar, symbol)));
            if production.parts.is_empty() {
                words.push("empty".into());
            }
        }
        scope.snake_case(&words)
    };
    grammar.productions.iter().map(method).collect()
}

/// For each start rule, the function that parses from it.
pub fn entry_points(grammar: &Grammar) -> Vec<String> {
    let mut scope = Scope::new();
    let mut functions = vec![scope.snake_case(&words("parse"))];
    for &rule in &grammar.starts[1..] {
        functions.push(scope.snake_case(&words(&format!("parse_{}", grammar.rules[rule].name))));
    }
    functions
}

/// Escapes a text, so that it is safe between backticks on one line of a comment.
pub fn commented(text: &str) -> String {
    let escape = |c: char| match c {
        ' '..='~' if c != '`' => c.to_string(),
        _ => c.escape_unicode().to_string(),
    };
    text.chars().map(escape).collect()
}
