//! Calls of groups in the `regex` module's syntax: `(?&name)`, `(?P>name)`, `(?-1)` and `(?+1)`.
//!
//! A call may come before its group or lie inside it, so a pattern with calls is read more than once.

use super::Node;
use super::parser::{Group, Parsed, Parser};
use hashbrown::HashMap;
use std::ops::Range;

/// How many calls deep the least width of a group is followed.
const MOST_READINGS: usize = 16;

#[derive(Default)]
pub struct Calls {
    /// The groups of the last reading of the pattern. There are none during the first.
    known: Option<Vec<Group>>,
    /// The index of each called group, and the place of the call.
    made: Vec<(usize, Range<usize>)>,
}

impl Parser<'_> {
    /// Reads the whole pattern, and resolves its calls.
    pub fn whole_with_calls(&mut self) -> Parsed<Node> {
        let flags = self.flags;
        let mut node = self.whole()?;
        for _ in 0..MOST_READINGS {
            let is_settled = (self.calls.known.as_ref())
                .is_some_and(|known| may_be_empty(known).eq(may_be_empty(&self.groups)));
            if self.calls.made.is_empty() || is_settled {
                break;
            }
            let known = std::mem::take(&mut self.groups);
            *self = Parser::new(self.source, self.dialect, flags);
            self.calls.known = Some(known);
            node = self.whole()?;
        }
        for (group, span) in std::mem::take(&mut self.calls.made) {
            if self.groups[group].is_backward {
                self.at = span.end;
                return self.fail(span.start, "a group in a lookbehind cannot be called");
            }
            self.groups[group].is_called = true;
        }
        self.check_shared_names()?;
        Ok(node)
    }

    /// A reference to a name that several groups share would mean whichever of them matched last.
    fn check_shared_names(&mut self) -> Parsed<()> {
        let mut is_used = HashMap::new();
        for group in &self.groups {
            let Some(name) = &group.name else { continue };
            let is_this_used = group.is_referred_to || group.is_called;
            let earlier = is_used.insert(name, is_this_used);
            if earlier.is_some_and(|was_used| was_used || is_this_used) {
                self.at = group.span.end;
                let message = format!("two groups are named {name}, and the name is referred to");
                return self.fail(group.span.start, message);
            }
        }
        Ok(())
    }

    /// Whether the rest of a call follows its `(?`.
    pub fn is_at_call(&self) -> bool {
        matches!(
            self.rest().as_bytes(),
            [b'&' | b'1'..=b'9', ..] | [b'P', b'>' | b'&', ..] | [b'+' | b'-', b'1'..=b'9', ..]
        )
    }

    /// Reads the rest of the call that starts at `start`.
    pub fn call(&mut self, start: usize) -> Parsed<Node> {
        let is_named = self.eat("&") || self.eat("P>") || self.eat("P&");
        let target = self.take_until(start, ')')?;
        if !is_named && !target.starts_with(['+', '-']) {
            let message = "a group that is called needs a name: (?P<name>…), then (?&name)";
            return self.fail(start, message);
        }
        let Some(known) = &self.calls.known else {
            self.calls.made.push((0, start..self.at));
            return Ok(Node::Call { group: 0, min_width: 0 });
        };
        let index = if is_named {
            known.iter().position(|group| group.name.as_deref() == Some(target))
        } else {
            // -1 is the group that was opened last, and +1 the next.
            let steps = target.parse::<isize>().ok().map(|steps| steps - isize::from(steps > 0));
            steps.and_then(|steps| self.groups.len().checked_add_signed(steps))
        };
        let Some(index) = index.filter(|&index| index < known.len()) else {
            return self.fail(start, format!("this pattern has no group {target}"));
        };
        let min_width = known[index].width.map_or(0, |width| width.min);
        self.calls.made.push((index, start..self.at));
        Ok(Node::Call { group: index as u32, min_width })
    }
}

fn may_be_empty(groups: &[Group]) -> impl Iterator<Item = bool> {
    groups.iter().map(|group| group.width.is_none_or(|width| width.min == 0))
}
