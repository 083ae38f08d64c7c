//! A grammar's names → Rust's. Only ASCII letters, digits and `_` ever reach an identifier.

use crate::RuleId;
use crate::{Grammar, Production, Symbol};
use hashbrown::HashMap;

/// Rust's keywords, and the methods that every `Actions` has.
const RESERVED: &str = "abstract as async await become box break const continue crate do dyn else \
    enum extern false final fn for gen if impl in let loop macro match mod move mut override priv \
    pub ref return self Self static struct super trait true try type typeof unsafe unsized use \
    virtual where while yield shift reduce reducing discard error syntax_error";

const PUNCTUATION: &str = "\ttab \nnewline \rreturn !bang \"quote #hash $dollar %percent &amp \
    'apostrophe (lparen )rparen *star +plus ,comma -minus .dot /slash :colon ;semicolon <less \
    =equal >greater ?question @at [lbracket \\backslash ]rbracket ^caret _underscore `backtick \
    {lbrace |bar }rbrace ~tilde";

/// The lower-case words of a name. Punctuation is spelt out if there is nothing else.
fn words(name: &str) -> Vec<String> {
    let has_letters = name.contains(char::is_alphanumeric);
    let (mut words, mut last) = (Vec::<String>::new(), ' ');
    for c in name.chars() {
        if c.is_ascii_alphanumeric() {
            let goes_on =
                last.is_ascii_alphanumeric() && !(last.is_lowercase() && c.is_uppercase());
            words.extend((!goes_on).then(String::new));
            words.last_mut().expect("a word has begun").push(c.to_ascii_lowercase());
        } else if !has_letters || !c.is_ascii() {
            let known = PUNCTUATION.split(' ').find_map(|entry| entry.strip_prefix(c));
            words.push(known.map_or_else(|| format!("u{:x}", u32::from(c)), String::from));
        }
        last = c;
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

/// Hands out identifiers, each once.
struct Scope(HashMap<String, usize>);

impl Scope {
    fn new() -> Self {
        Self(RESERVED.split(' ').map(|word| (word.into(), 1)).collect())
    }

    fn claim(&mut self, mut wish: String, filler: &str, joint: &str) -> String {
        if !wish.starts_with(|c: char| c.is_ascii_alphabetic()) {
            wish.insert_str(0, filler);
        }
        let mut name = wish.clone();
        while self.0.contains_key(&name) {
            let count = self.0.get_mut(&wish).expect("the wish was taken");
            *count += 1;
            name = format!("{wish}{joint}{count}");
        }
        self.0.insert(name.clone(), 1);
        name
    }

    fn snake(&mut self, words: &[String]) -> String {
        self.claim(words.join("_"), "n", "_")
    }
}

/// The variant of each terminal.
pub fn variants(grammar: &Grammar) -> Vec<String> {
    let mut scope = Scope::new();
    let variant = |terminal| {
        let mut words = symbol_words(grammar, Symbol::Terminal(terminal));
        words.iter_mut().for_each(|word| word[..1].make_ascii_uppercase());
        // The grammar's own END or UNDEFINED has the first claim to its name.
        let name = match grammar.name(Symbol::Terminal(terminal)) {
            "$END" if terminal == Grammar::END => "EndOfInput".into(),
            Grammar::UNDEFINED => "UndefinedToken".into(),
            _ if Some(terminal) == grammar.conventions.error => "ErrorToken".into(),
            _ => words.concat(),
        };
        scope.claim(name, "T", "")
    };
    grammar.terminal_ids().map(variant).collect()
}

/// The method of each production: its alias, or else its rule and, if that has others, its symbols.
pub fn methods(grammar: &Grammar) -> Vec<String> {
    let (mut scope, mut aliases, by_rule) =
        (Scope::new(), HashMap::new(), grammar.productions_by_rule());
    for alias in grammar.productions.iter().filter_map(|production| production.alias.as_ref()) {
        aliases.entry(alias).or_insert_with(|| scope.snake(&words(alias)));
    }
    let method = |production: &Production| {
        if let Some(alias) = &production.alias {
            return aliases[alias].clone();
        }
        let mut words = symbol_words(grammar, Symbol::Rule(production.rule));
        if by_rule[production.rule].len() > 1 {
            words.extend(production.symbols().flat_map(|symbol| symbol_words(grammar, symbol)));
            words.extend(production.parts.is_empty().then(|| "empty".into()));
        }
        scope.snake(&words)
    };
    grammar.productions.iter().map(method).collect()
}

/// The function that parses from each start rule.
pub fn entries(grammar: &Grammar) -> Vec<String> {
    let mut scope = Scope::new();
    let entry = |(rank, &rule): (usize, &RuleId)| match rank {
        0 => scope.snake(&words("parse")),
        _ => scope.snake(&words(&format!("parse_{}", grammar.name(Symbol::Rule(rule))))),
    };
    grammar.starts.iter().enumerate().map(entry).collect()
}

/// Text for inside backticks on one line of a comment.
pub fn commented(text: &str) -> String {
    let plain = |c: char| match c {
        ' '..='~' if c != '`' => c.to_string(),
        _ => c.escape_unicode().to_string(),
    };
    text.chars().map(plain).collect()
}
