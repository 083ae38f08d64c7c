//! Describes a lexer to the Verilog generator, which knows none of this crate's types.

use crate::labels::{Tag, keyword_kind};
use crate::lexer::Lexer;
use crate::modes::ModeId;
use lexloom_core::{Error, ErrorKind, Result};
use lexloom_emit::verilog::{self, Keyword, Match, Verilog};
use lexloom_scan::{CharSet, Edge, Switch, Unmatched as OnError};
use std::collections::BTreeSet;

impl Lexer {
    /// Writes a synthesizable core that gives this lexer's tokens, with its present keywords.
    ///
    /// It fails if a rule needs backtracking, or if the tables would be too large for any core.
    ///
    /// ```
    /// let verilog = lexloom_lexer::Lexer::preset("json")?.to_verilog()?;
    /// assert!(verilog.core.contains("module lexloom_core"));
    /// assert!(verilog.image.lines().all(|line| line.len() == 24));
    /// # Ok::<(), lexloom_lexer::Error>(())
    /// ```
    pub fn to_verilog(&self) -> Result<Verilog> {
        check_rules(self)?;
        let automaton = describe(self);
        let lexicon = self.keywords().snapshot();
        let keywords = lexicon.iter().filter_map(|entry| match entry {
            Ok((key, value)) => {
                // The core takes only UTF-8, so no other key could ever match.
                let text = str::from_utf8(key).ok()?;
                Some(describe_keyword(text, value))
            }
            Err(error) => Some(Err(error)),
        });
        verilog::generate(&automaton, keywords)
    }
}

/// Refuses, by name, the rules that a DFA with one character of lookahead cannot run.
fn check_rules(lexer: &Lexer) -> Result<()> {
    let mut refusals = BTreeSet::new();
    let mut refuse = |tag: Tag, reason: &str| {
        refusals.insert(format!("the rule {:?}: {reason}", lexer.labels.name(tag)));
    };
    for tag in lexer.automaton.backtracking_tags() {
        refuse(Tag(tag), "it needs backtracking");
    }
    if let Some(tag) = lexer.automaton.final_newline_tag() {
        refuse(Tag(tag), r"its $ looks two characters ahead; write \Z");
    }
    if refusals.is_empty() {
        return Ok(());
    }
    let refusals = Vec::from_iter(refusals).join("\nnor ");
    Err(Error::new(ErrorKind::Rule, format!("the core cannot run {refusals}")))
}

fn describe(lexer: &Lexer) -> verilog::Automaton {
    let dfa = lexer.automaton.dfa(verilog::MAX_STATES, true);
    let describe_state = |edges: Vec<Edge>| edges.into_iter().map(describe_edge).collect();
    let word_chars = if lexer.spec.whole_words { CharSet::known(r"\w") } else { CharSet::of([]) };
    verilog::Automaton {
        classes: dfa.classes.iter().map(|class| class.ranges().to_vec()).collect(),
        starts: dfa.starts,
        states: dfa.states.into_iter().map(describe_state).collect(),
        rules: (0..lexer.labels.rule_count()).map(|index| describe_rule(lexer, index)).collect(),
        on_error: match lexer.spec.on_error {
            OnError::Raise => verilog::OnError::Raise,
            OnError::Token => verilog::OnError::Token,
            OnError::Skip => verilog::OnError::Skip,
        },
        word_chars: word_chars.ranges().to_vec(),
    }
}

fn describe_edge(edge: Edge) -> verilog::Edge {
    let accepts = edge.tag.map(|tag| Tag(tag).rule().map_or(Match::Unmatched, Match::Rule));
    verilog::Edge { accepts, next: edge.next }
}

fn describe_rule(lexer: &Lexer, index: usize) -> verilog::Rule {
    let tag = Tag::of_rule(index);
    let effect = lexer.automaton.effect(tag.0);
    verilog::Rule {
        name: lexer.labels.name(tag).into(),
        kind: lexer.labels.kind(tag),
        skip: effect.skip,
        switch: effect.switch.map(|switch| match switch {
            Switch::Push(mode) => verilog::Switch::Push(ModeId(mode).index()),
            Switch::Goto(mode) => verilog::Switch::Goto(ModeId(mode).index()),
            Switch::Pop => verilog::Switch::Pop,
        }),
    }
}

fn describe_keyword(text: &str, value: i64) -> Result<Keyword> {
    let Some(kind) = keyword_kind(value) else {
        let message = format!("the value of the keyword {text:?}, {value}, is no kind");
        return Err(Error::new(ErrorKind::Rule, message));
    };
    Ok(Keyword { text: text.into(), kind })
}
