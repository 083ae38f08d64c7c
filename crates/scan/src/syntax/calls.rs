//! Calls of groups in the `regex` module's syntax: `(?&name)`, `(?P>name)`, `(?-1)` and `(?+1)`.
//!
//! A call may come before its group or lie inside it, so a pattern with calls is parsed in several
//! passes. The first finds the groups. Each later one takes their least widths from the pass before,
//! until it is settled which of them can match the empty string.

use super::error::Parsed;
use super::parser::{Call, Group, Parser};
use super::{Node, PatternError};
use hashbrown::HashMap;

/// Each pass follows the least width of a group one call deeper.
const MAX_PASSES: usize = 16;

impl Parser<'_> {
    /// Reads the whole pattern, and resolves its calls.
    pub fn whole_with_calls(&mut self) -> Parsed<Node> {
        let flags = self.flags;
        let mut node = self.whole()?;
        for _ in 0..MAX_PASSES {
            let is_settled = (self.groups_of_last_pass.as_ref())
                .is_some_and(|last| may_be_empty(last).eq(may_be_empty(&self.groups)));
            if self.calls.is_empty() || is_settled {
                break;
            }
            let groups = std::mem::take(&mut self.groups);
            *self = Parser::new(self.cursor.text(), self.dialect, flags);
            self.groups_of_last_pass = Some(groups);
            node = self.whole()?;
        }
        for Call { group, span } in std::mem::take(&mut self.calls) {
            if self.groups[group].is_backward {
                let message = "a group in a lookbehind cannot be called";
                return Err(PatternError::new(message, span).into());
            }
            self.groups[group].is_called = true;
        }
        check_shared_names(&self.groups)?;
        Ok(node)
    }

    /// Whether the rest of a call follows its `(?`.
    pub fn is_at_call(&self) -> bool {
        matches!(
            self.cursor.rest().as_bytes(),
            [b'&' | b'1'..=b'9', ..] | [b'P', b'>' | b'&', ..] | [b'+' | b'-', b'1'..=b'9', ..]
        )
    }

    /// Reads the rest of the call that starts at `start`.
    pub fn call(&mut self, start: usize) -> Parsed<Node> {
        let is_named = self.cursor.eat("&") || self.cursor.eat("P>") || self.cursor.eat("P&");
        let target = self.cursor.take_enclosed(start, ")")?;
        if !is_named && !target.starts_with(['+', '-']) {
            let message = "a group that is called needs a name: (?P<name>…), then (?&name)";
            return self.cursor.refuse(start, message);
        }
        let span = start..self.cursor.position();
        let Some(all_groups) = &self.groups_of_last_pass else {
            // The first pass only notes that there are calls.
            self.calls.push(Call { group: 0, span });
            return Ok(Node::Call { group: 0, min_width: 0 });
        };
        let index = if is_named {
            all_groups.iter().position(|group| group.name.as_deref() == Some(target))
        } else {
            // -1 is the group that was opened last, and +1 is the next one.
            let steps = target.parse::<isize>().ok().map(|steps| steps - isize::from(steps > 0));
            steps.and_then(|steps| self.groups.len().checked_add_signed(steps))
        };
        let Some(index) = index.filter(|&index| index < all_groups.len()) else {
            return self.cursor.refuse(start, format!("this pattern has no group {target}"));
        };
        let min_width = all_groups[index].width.map_or(0, |width| width.min);
        self.calls.push(Call { group: index, span });
        Ok(Node::Call { group: index as u32, min_width })
    }
}

fn may_be_empty(groups: &[Group]) -> impl Iterator<Item = bool> {
    groups.iter().map(|group| group.width.is_none_or(|width| width.min == 0))
}

/// Refuses a reference to a name that several groups share. It would mean whichever of them matched
/// last, which the backtracker does not track.
fn check_shared_names(groups: &[Group]) -> Result<(), PatternError> {
    let mut is_name_used = HashMap::new();
    for group in groups {
        let Some(name) = &group.name else { continue };
        let is_used = group.is_referred_to || group.is_called;
        if let Some(was_used) = is_name_used.insert(name, is_used)
            && (was_used || is_used)
        {
            let message = format!("two groups are named {name}, and the name is referred to");
            return Err(PatternError::new(message, group.span.clone()));
        }
    }
    Ok(())
}
