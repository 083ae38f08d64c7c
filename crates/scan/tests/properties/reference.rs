//! A slow lexer that is plainly right. It shares no code with the engine, not even the tree of patterns.

use lexloom_scan::{Effect, Policy, Switch, UNMATCHED, Unmatched};
use std::fmt;

#[derive(Clone)]
pub enum Re {
    /// These characters, or all others.
    Class(Vec<char>, bool),
    Seq(Vec<Re>),
    Alt(Vec<Re>),
    Repeat {
        body: Box<Re>,
        min: usize,
        max: Option<usize>,
        lazy: bool,
    },
    Ahead(Box<Re>, bool),
    /// A row of classes.
    Behind(Vec<Re>, bool),
    /// `^`, `$`, `\A`, `\z`, `\b` or `\B`, in multi-line mode.
    Anchor(&'static str),
}

impl fmt::Debug for Re {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let join = |items: &[Re], gap| {
            items.iter().map(|re| format!("{re:?}")).collect::<Vec<_>>().join(gap)
        };
        let sign = |negated: &bool| if *negated { '!' } else { '=' };
        match self {
            Self::Class(chars, negated) => {
                let chars: String =
                    chars.iter().map(|&c| format!(r"\u{{{:x}}}", u32::from(c))).collect();
                write!(f, "[{}{chars}]", if *negated { "^" } else { "" })
            }
            Self::Seq(items) => write!(f, "(?:{})", join(items, "")),
            Self::Alt(items) => write!(f, "({})", join(items, "|")),
            Self::Repeat { body, min, max, lazy } => {
                let max = max.map_or(String::new(), |max| max.to_string());
                write!(f, "(?:{body:?}){{{min},{max}}}{}", if *lazy { "?" } else { "" })
            }
            Self::Ahead(body, negated) => write!(f, "(?{}{body:?})", sign(negated)),
            Self::Behind(row, negated) => write!(f, "(?<{}{})", sign(negated), join(row, "")),
            Self::Anchor(anchor) => write!(f, "(?m:{anchor})"),
        }
    }
}

impl Re {
    /// Where the matches that start at `at` end, the preferred first.
    fn ends(&self, text: &[char], at: usize) -> Vec<usize> {
        let only_if = |holds: bool| if holds { vec![at] } else { vec![] };
        let (before, after) = (at.checked_sub(1).map(|at| text[at]), text.get(at).copied());
        let is_word = |c: Option<char>| c.is_some_and(char::is_alphanumeric);
        let mut ends = match self {
            Self::Class(chars, negated) => after
                .filter(|c| chars.contains(c) != *negated)
                .map(|_| at + 1)
                .into_iter()
                .collect(),
            Self::Seq(items) => items.iter().fold(vec![at], |starts, item| {
                starts.iter().flat_map(|&start| item.ends(text, start)).collect()
            }),
            Self::Alt(items) => items.iter().flat_map(|item| item.ends(text, at)).collect(),
            Self::Repeat { .. } => {
                let mut ends = Vec::new();
                self.repeat_ends(text, at, 0, &mut Vec::new(), &mut ends);
                ends
            }
            Self::Ahead(body, negated) => only_if(body.ends(text, at).is_empty() == *negated),
            Self::Behind(row, negated) => {
                let matches = |start| !Self::Seq(row.clone()).ends(text, start).is_empty();
                only_if(at.checked_sub(row.len()).is_some_and(matches) != *negated)
            }
            Self::Anchor(anchor) => only_if(match *anchor {
                "^" => before.is_none_or(|c| c == '\n'),
                "$" => after.is_none_or(|c| c == '\n'),
                r"\A" => before.is_none(),
                r"\z" => after.is_none(),
                boundary => (is_word(before) != is_word(after)) == (boundary == r"\b"),
            }),
        };
        let mut seen = std::collections::HashSet::new();
        ends.retain(|&end| seen.insert(end));
        ends
    }

    /// Adds the ends of a repeat that has reached `at` after `done` iterations.
    fn repeat_ends(
        &self,
        text: &[char],
        at: usize,
        done: usize,
        seen: &mut Vec<(usize, usize)>,
        ends: &mut Vec<usize>,
    ) {
        let Self::Repeat { body, min, max, lazy } = self else { unreachable!() };
        let state = (at, if max.is_some() { done } else { done.min(*min) });
        if seen.contains(&state) {
            return;
        }
        seen.push(state);
        let may_stop = done >= *min;
        if may_stop && *lazy {
            ends.push(at);
        }
        if Some(done) != *max {
            for end in body.ends(text, at) {
                // An iteration that consumes nothing is the last.
                if end == at && may_stop {
                    ends.push(at);
                } else {
                    self.repeat_ends(text, end, done + 1, seen, ends);
                }
            }
        }
        if may_stop && !*lazy {
            ends.push(at);
        }
    }

    /// Whether the documented rule gives this pattern its preferred match, and not its longest.
    fn is_ordered(&self) -> bool {
        match self {
            Self::Class(..) | Self::Anchor(_) => false,
            Self::Seq(items) | Self::Alt(items) => items.iter().any(Self::is_ordered),
            Self::Repeat { body, lazy, .. } => *lazy || body.is_ordered(),
            Self::Ahead(body, _) => !matches!(**body, Self::Class(..)),
            Self::Behind(row, _) => row.len() > 1,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub pattern: Re,
    pub mode: u32,
    pub effect: Effect,
}

/// The tag, start and end of each token, and where the scan failed if it did.
pub type Outcome = (Vec<(u32, usize, usize)>, Option<usize>);

pub fn scan(rules: &[Rule], policy: Policy, unmatched: Unmatched, text: &[char]) -> Outcome {
    let (mut tokens, mut at, mut mode, mut stack) = (Vec::new(), 0, 0, Vec::new());
    while at < text.len() {
        let mut matches =
            (0..).zip(rules).filter(|(_, rule)| rule.mode == mode).filter_map(|(tag, rule)| {
                let ends = rule.pattern.ends(text, at).into_iter();
                let is_ordered = policy == Policy::First || rule.pattern.is_ordered();
                Some((tag, ends.take(if is_ordered { 1 } else { usize::MAX }).max()?, rule.effect))
            });
        let best = match policy {
            Policy::First => matches.next(),
            Policy::Longest => matches.min_by_key(|&(_, end, _)| std::cmp::Reverse(end)),
            other => unimplemented!("the reference lacks the policy {other:?}"),
        };
        let Some((tag, end, effect)) = best else {
            match (unmatched, tokens.last_mut()) {
                (Unmatched::Raise, _) => return (tokens, Some(at)),
                (Unmatched::Token, Some((UNMATCHED, _, end))) if *end == at => *end += 1,
                (Unmatched::Token, _) => tokens.push((UNMATCHED, at, at + 1)),
                (Unmatched::Skip, _) => {}
            }
            at += 1;
            continue;
        };
        match effect.switch {
            Some(Switch::Push(next)) => stack.push(std::mem::replace(&mut mode, next)),
            Some(Switch::Goto(next)) => mode = next,
            Some(Switch::Pop) if stack.is_empty() && unmatched == Unmatched::Raise => {
                return (tokens, Some(at));
            }
            Some(Switch::Pop) => mode = stack.pop().unwrap_or(mode),
            None => {}
        }
        if !effect.skip {
            tokens.push((tag, at, end));
        }
        at = end;
    }
    (tokens, None)
}
