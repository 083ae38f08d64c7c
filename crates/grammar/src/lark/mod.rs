//! Reads Lark's grammar language into the very rules and terminals that Lark makes of it.

mod definitions;
mod ebnf;
mod expr;
mod imports;
mod literals;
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

/// What changes the meaning of a grammar in Lark's language.
#[derive(Clone)]
pub struct LarkOptions {
    /// The rules that a parse may start from.
    pub starts: Vec<String>,
    /// Whether trees keep punctuation too.
    pub keeps_all_tokens: bool,
    /// Terminals that stay although no rule uses them.
    pub always_accept: Vec<String>,
    /// What patterns mean.
    pub syntax: Syntax,
}

impl Default for LarkOptions {
    fn default() -> Self {
        let (keeps_all_tokens, always_accept, syntax) = Default::default();
        Self { starts: vec!["start".into()], keeps_all_tokens, always_accept, syntax }
    }
}

impl Grammar {
    /// Reads a grammar in Lark's language.
    pub fn from_lark(
        source: Source,
        options: &LarkOptions,
        importer: &mut dyn Importer,
    ) -> Result<Self> {
        memory::catch_out_of_memory(|| {
            let mut loader = Loader::new(importer, options.keeps_all_tokens);
            let definitions = loader.load_root(source)?;
            let mut terminals = terminals::spell(&loader, &definitions, options.syntax)?;
            let rules = templates::instantiate(&mut loader, &definitions, &mut terminals)?;
            productions::assemble(loader, terminals, rules, options)
        })?
    }

    /// Lark's `priority="invert"`. It negates a rule's priority once for each of the productions
    /// that share it, which are those without placeholders.
    pub fn invert_priorities(&mut self) {
        let mut is_odd = vec![false; self.rules.len()];
        for production in self.productions.iter().filter(|production| !production.has_holes()) {
            is_odd[production.rule] ^= true;
        }
        for production in &mut self.productions {
            if production.has_holes() || is_odd[production.rule] {
                production.priority = production.priority.map(i64::saturating_neg);
            }
        }
        self.terminals.iter_mut().for_each(|own| own.priority = own.priority.saturating_neg());
    }

    /// Lark's `priority=None`.
    pub fn clear_priorities(&mut self) {
        self.productions.iter_mut().for_each(|production| production.priority = None);
        self.terminals.iter_mut().for_each(|terminal| terminal.priority = 0);
    }
}
