//! Reads Lark's grammar language into exactly the rules and terminals that Lark makes of it.
//!
//! Generated names and their order matter, because Lark sorts terminals by name and users' code
//! sees the names. So the passes follow Lark's:
//!
//! 1. `tokens` and `syntax` parse each file into statements, whose bodies are the trees of `expr`.
//! 2. `definitions` applies imports, overrides and extensions.
//! 3. `terminals` turns the body of each terminal into one string or pattern.
//! 4. `templates` names the literals in rules and instantiates templates, and `ebnf` turns repeats
//!    into rules.
//! 5. `productions` multiplies out the remaining groups, and drops what is unused.

mod budget;
mod definitions;
mod ebnf;
mod expr;
mod imports;
mod literals;
mod names;
mod productions;
mod syntax;
mod templates;
mod terminals;
mod tokens;

pub use imports::{Files, Import, Importer};

use crate::{Grammar, Source, Syntax};
use definitions::Loader;
use lexloom_core::Result;
use lexloom_core::memory;

/// The options that change the meaning of a grammar in Lark's language.
///
/// ```
/// use lexloom_grammar::{Files, Grammar, LarkOptions, Source};
///
/// let options = LarkOptions { starts: vec!["word".into()], ..LarkOptions::default() };
/// let grammar = Grammar::from_lark(Source::new("word: /a+/"), &options, &mut Files::default())?;
/// assert_eq!(grammar.rules[grammar.starts[0]].name, "word");
/// # Ok::<(), lexloom_grammar::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct LarkOptions {
    /// The rules that a parse may start from.
    pub starts: Vec<String>,
    /// Whether trees keep punctuation too.
    pub keeps_all_tokens: bool,
    /// The terminals to keep even if no rule uses them, because a post-lexer does.
    pub always_accept: Vec<String>,
    /// The character tables for patterns.
    pub syntax: Syntax,
}

impl Default for LarkOptions {
    fn default() -> Self {
        Self {
            starts: vec!["start".into()],
            keeps_all_tokens: false,
            always_accept: Vec::new(),
            syntax: Syntax::default(),
        }
    }
}

impl Grammar {
    /// Reads a grammar in Lark's language. The `importer` supplies the grammars that it imports.
    pub fn from_lark(
        source: Source,
        options: &LarkOptions,
        importer: &mut dyn Importer,
    ) -> Result<Self> {
        memory::catch_out_of_memory(|| {
            let mut loader = Loader::new(importer, options.keeps_all_tokens);
            let definitions = loader.load_root(source)?;
            let mut terminals = terminals::compile(&loader, &definitions)?;
            let rules = templates::instantiate(&mut loader, &definitions, &mut terminals)?;
            productions::assemble(loader, terminals, rules, options)
        })?
    }

    /// Applies Lark's `priority="invert"`.
    pub fn invert_priorities(&mut self) {
        // In Lark, the productions of a rule that have no placeholders share one options object,
        // which is negated once for each of them. An even number of them leaves it unchanged.
        let mut is_negated = vec![false; self.rules.len()];
        for production in &self.productions {
            if !production.has_placeholders() {
                is_negated[production.rule] = !is_negated[production.rule];
            }
        }
        for production in &mut self.productions {
            if production.has_placeholders() || is_negated[production.rule] {
                production.priority = production.priority.map(i64::saturating_neg);
            }
        }
        for terminal in &mut self.terminals {
            terminal.priority = terminal.priority.saturating_neg();
        }
    }

    /// Applies Lark's `priority=None`.
    pub fn clear_priorities(&mut self) {
        for production in &mut self.productions {
            production.priority = None;
        }
        for terminal in &mut self.terminals {
            terminal.priority = 0;
        }
    }
}
