//! Checks a spec's rules against each other, and compiles their patterns.

use super::file_map::FileMap;
use super::patterns::Patterns;
use crate::action::Action;
use crate::labels::Labels;
use crate::lexer::Lexer;
use crate::modes::{ModeId, Modes};
use crate::spec::{ModeSwitch, Rule, Spec};
use lexloom_core::{Error, ErrorKind, Result};
use lexloom_scan::{Automaton, CharSet, Effect, Pattern, Rules, Switch};

pub fn compile(spec: Spec, patterns: Patterns, file_map: Option<&FileMap>) -> Result<Lexer> {
    if let Some(error) = patterns.ambiguity
        && !spec.allow_ambiguous_patterns
    {
        return Err(error);
    }
    let (modes, patterns_by_mode) = group_by_mode(&spec, patterns.parsed.len());
    if patterns_by_mode[ModeId::MAIN.index()].is_empty() && spec.keywords.read().is_empty() {
        return Err(no_main_rule_error(file_map));
    }

    let rule_error = |index: usize, reason: String| {
        let message = format!("rule {:?}: {reason}", spec.rules[index].name);
        match file_map {
            Some(map) => map.file.error(message, map.rule_spans[index].clone()),
            None => Error::new(ErrorKind::Rule, message),
        }
    };
    let mut effects = Vec::with_capacity(spec.rules.len());
    for (index, rule) in spec.rules.iter().enumerate() {
        effects.push(effect_of(rule, &modes).map_err(|reason| rule_error(index, reason))?);
    }
    let automaton = Automaton::new(Rules {
        patterns: patterns.parsed,
        modes: patterns_by_mode,
        effects,
        policy: spec.policy,
        unmatched: spec.on_error,
    })
    .map_err(|too_large| rule_error(too_large.tag as usize, too_large.to_string()))?;

    Ok(Lexer { labels: Labels::new(&spec.rules), spec, automaton, modes })
}

/// Makes a lexer that matches nothing, and has a rule for each state of a machine, named by its
/// number. The bindings need it because their tokens always refer to a lexer.
pub fn state_names_lexer(state_count: usize) -> Result<Lexer> {
    let spec = Spec::new((0..state_count.max(1)).map(|state| (state.to_string(), "")));
    let patterns = Patterns { parsed: vec![Pattern::one_of(CharSet::of([]))], ambiguity: None };
    compile(spec, patterns, None)
}

/// Numbers the modes, and lists the indices of each one's patterns.
fn group_by_mode(spec: &Spec, pattern_count: usize) -> (Modes, Vec<Vec<usize>>) {
    let mut modes = Modes::new();
    if spec.alternation.is_some() {
        return (modes, vec![(0..pattern_count).collect()]);
    }
    let mut patterns_by_mode = vec![Vec::new()];
    for (index, rule) in spec.rules[..pattern_count].iter().enumerate() {
        if rule.modes.is_empty() {
            patterns_by_mode[ModeId::MAIN.index()].push(index);
        }
        for name in &rule.modes {
            let mode = modes.add(name);
            patterns_by_mode.resize(modes.names().len(), Vec::new());
            patterns_by_mode[mode.index()].push(index);
        }
    }
    (modes, patterns_by_mode)
}

/// Tells the scan engine what to do after a match of `rule`, or says what is wrong with the rule.
fn effect_of(rule: &Rule, modes: &Modes) -> Result<Effect, String> {
    if rule.kind.is_some_and(|kind| kind < 0) {
        return Err("a kind must not be negative".into());
    }
    let target = |name: &str| {
        modes.find(name).ok_or_else(|| format!("it enters the mode {name:?}, which has no rules"))
    };
    let switch = match &rule.switches[..] {
        [] => None,
        [ModeSwitch::Push(name)] => Some(Switch::Push(target(name)?.0)),
        [ModeSwitch::Goto(name)] => Some(Switch::Goto(target(name)?.0)),
        [ModeSwitch::Pop] => Some(Switch::Pop),
        _ => return Err("it may have only one of push, pop and goto".into()),
    };
    let acts = !rule.skip && rule.action.as_ref().is_some_and(Action::runs_during_scan);
    Ok(Effect { skip: rule.skip, switch, acts })
}

fn no_main_rule_error(file_map: Option<&FileMap>) -> Error {
    let error =
        Error::new(ErrorKind::Rule, "there is no rule in the mode \"main\", where scans start");
    match file_map {
        Some(map) => error.in_file(&map.file.name),
        None => error,
    }
}
