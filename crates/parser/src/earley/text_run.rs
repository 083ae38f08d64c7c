//! Parses a text, and matches at each column the terminals that its items wait for.
//!
//! There is a column wherever a token or an ignored text ends. The items that wait for a terminal
//! are carried over ignored text, and so are the complete items of the start rule.

use super::chart::{Arrival, Chart};
use super::forest::{Forest, Link};
use super::items::Next;
use super::lookahead::Lookahead;
use super::terminals::{DynamicTerminals, Scanner};
use super::{Earley, Goal, Halt, Rejection, Scratch};
use crate::tokens::Stop;
use crate::{Grammar, TerminalId, Token};
use lexloom_core::cancel::Throttle;
use lexloom_core::{Result, Text, memory};
use std::collections::VecDeque;
use std::ops::Range;

/// The arrivals of the columns that have not been filled yet, sorted by position.
#[derive(Default)]
struct Pending {
    columns: VecDeque<(usize, Vec<Arrival>)>,
    spare: Vec<Vec<Arrival>>,
}

impl Pending {
    #[inline]
    fn at(&mut self, position: usize) -> &mut Vec<Arrival> {
        let index = self.columns.partition_point(|&(earlier, _)| earlier < position);
        if self.columns.get(index).is_none_or(|&(found, _)| found != position) {
            self.columns.insert(index, (position, self.spare.pop().unwrap_or_default()));
        }
        &mut self.columns[index].1
    }
}

/// A position, and all that can be reached from it over ignored text. The next token of its column
/// can start at any of them.
#[derive(Default)]
struct Gap {
    /// The positions, sorted. Each has a range of `ends`.
    positions: Vec<(usize, Range<usize>)>,
    /// The ends of the ignored terminals that match at each position.
    ends: Vec<usize>,
    /// The terminals that may start at any of the positions.
    lookahead: Lookahead,
}

/// The buffers of a [`TextRun`], which are kept between parses.
#[derive(Default)]
pub struct TextBuffers {
    pending: Pending,
    gap: Gap,
    /// For each class of the scanner, its set of the chart's lookaheads, or else [`Lookahead::ANY`].
    lookaheads: Vec<Lookahead>,
    /// For each terminal, the last position at which it was tried, and the tokens that it gave.
    tried: Vec<(usize, Range<usize>)>,
}

struct TextRun<'a> {
    earley: &'a Earley,
    terminals: &'a DynamicTerminals,
    text: Text<'a>,
    chart: &'a mut Chart,
    scanner: &'a mut Scanner,
    buffers: &'a mut TextBuffers,
}

impl Earley {
    fn dynamic_terminals(&self) -> &DynamicTerminals {
        self.terminals.as_ref().expect("the parser matches its own terminals")
    }

    /// All derivations of `text`.
    ///
    /// # Panics
    ///
    /// Panics unless the parser [is dynamic](Self::is_dynamic).
    pub fn parse_text(&self, text: Text, goal: Goal) -> Result<Forest, Halt> {
        let mut scratch = self.scratch_for(goal);
        let Scratch { chart, scanner, text_buffers } = &mut *scratch;
        let mut run = TextRun {
            earley: self,
            terminals: self.dynamic_terminals(),
            text,
            chart,
            scanner,
            buffers: text_buffers,
        };
        let result = run.parse(goal);
        chart.release();
        result
    }

    /// Where Lark reports an error whose last column is at `position`.
    ///
    /// Lark tries the ignored terminals at every character, even inside a token. It reports an error
    /// only at the last character of any such match that reaches further.
    pub fn larks_error_position(&self, text: Text, position: usize) -> Result<usize> {
        let terminals = self.dynamic_terminals();
        let scanner = &mut self.pool.get().scanner;
        scanner.reset();
        let mut throttle = Throttle::default();
        let mut furthest = 0;
        let mut at = 0;
        loop {
            let class = terminals.class_at(scanner, text, at);
            for index in 0..scanner.candidates(class).ignored.len() {
                let terminal = scanner.candidates(class).ignored[index];
                let end = terminals.match_candidate(scanner, text, terminal, at)?;
                furthest = furthest.max(end.unwrap_or(0));
                throttle.add(end.map_or(0, |end| (end - at) / 16))?;
            }
            let next = at + text.char_at(at).1;
            if at >= position && furthest <= next {
                return Ok(at);
            }
            at = next;
            throttle.step()?;
        }
    }

    /// The longest token at `at`, whether or not the grammar allows it there.
    pub(crate) fn any_token_at(&self, text: Text, at: usize) -> Result<Option<Token>> {
        let scanner = &mut self.pool.get().scanner;
        scanner.reset();
        let found = self.dynamic_terminals().any_match(scanner, text, at)?;
        Ok(found.map(|(terminal, end)| Token { terminal, start: at, end }))
    }
}

impl TextRun<'_> {
    fn parse(&mut self, goal: Goal) -> Result<Forest, Halt> {
        let end = self.text.len();
        let last = self.fill_chart(usize::MAX)?;
        if let Some(root) = self.chart.root().filter(|_| last == end) {
            return Ok(self.chart.finish(root)?);
        }
        // The error lists all that could have come next, which lookahead has left out.
        self.chart.reset(&self.earley.items, self.earley.start_rule(goal), false);
        let last = self.fill_chart(last)?;
        let stop = if last == end {
            Stop::Unexpected(Token { terminal: Grammar::END, start: end, end })
        } else {
            Stop::NoMatch(last)
        };
        Err(Halt::Rejected(Rejection::new(stop, self.chart, &self.earley.items)))
    }

    /// Adds columns for as long as there are items, and returns the position of the last. A column
    /// whose next token may start at `keep_all_from` or later keeps even the items that are not viable.
    fn fill_chart(&mut self, keep_all_from: usize) -> Result<usize> {
        let items = &self.earley.items;
        let is_start_recursive = items.is_used[self.chart.start];
        self.scanner.reset();
        self.buffers.pending.columns.clear();
        self.buffers.gap.positions.clear();
        self.buffers.tried.clear();
        self.buffers.tried.resize(items.terminal_count, (usize::MAX, 0..0));

        let mut position = 0;
        let mut arrivals = self.buffers.pending.spare.pop().unwrap_or_default();
        loop {
            let class = self.terminals.class_at(self.scanner, self.text, position);
            let mut lookahead = self.lookahead_of(class);
            let mut horizon = position;
            let mut ignored_ends = 0..0;
            if !self.scanner.candidates(class).ignored.is_empty() {
                ignored_ends = self.enter_gap(position)?;
                let gap = &self.buffers.gap;
                lookahead = gap.lookahead;
                horizon = gap.positions[gap.positions.len() - 1].0;
            }
            if horizon >= keep_all_from {
                lookahead = Lookahead::ANY;
            }
            let needs_all_starts = is_start_recursive && !ignored_ends.is_empty();
            self.chart.add_column(items, position, &arrivals, lookahead, needs_all_starts)?;
            arrivals.clear();
            self.buffers.pending.spare.push(arrivals);

            if position < self.text.len() {
                self.scan(position, class)?;
                self.carry(ignored_ends);
            }
            match self.buffers.pending.columns.pop_front() {
                Some(next) => (position, arrivals) = next,
                None => return Ok(position),
            }
        }
    }

    #[inline]
    fn lookahead_of(&mut self, class: u32) -> Lookahead {
        let known = &mut self.buffers.lookaheads;
        if known.len() <= class as usize {
            known.resize(class as usize + 1, Lookahead::ANY);
        }
        let lookahead = &mut known[class as usize];
        if *lookahead == Lookahead::ANY {
            let terminals = self.scanner.candidates(class).all.clone();
            *lookahead = self.chart.predictions.lookaheads.intern(terminals);
        }
        *lookahead
    }

    /// Makes the gap one that holds `position`, and returns that position's range of its ends.
    ///
    /// The later positions of a gap share its lookahead, which may be more than they need. That
    /// keeps a long run of spaces from being explored again at each of them.
    fn enter_gap(&mut self, position: usize) -> Result<Range<usize>> {
        let positions = &self.buffers.gap.positions;
        if let Ok(index) = positions.binary_search_by_key(&position, |&(at, _)| at) {
            return Ok(positions[index].1.clone());
        }
        self.buffers.gap.positions.clear();
        self.buffers.gap.positions.push((position, 0..0));
        self.buffers.gap.ends.clear();
        let mut index = 0;
        while let Some(&(at, _)) = self.buffers.gap.positions.get(index) {
            let class = self.terminals.class_at(self.scanner, self.text, at);
            let here = self.lookahead_of(class);
            let gap = &mut self.buffers.gap;
            let lookaheads = &mut self.chart.predictions.lookaheads;
            gap.lookahead = if index == 0 { here } else { lookaheads.union(gap.lookahead, here) };

            let first_end = gap.ends.len();
            for candidate in 0..self.scanner.candidates(class).ignored.len() {
                let terminal = self.scanner.candidates(class).ignored[candidate];
                let found =
                    self.terminals.match_candidate(self.scanner, self.text, terminal, at)?;
                let Some(end) = found else { continue };
                memory::push(&mut gap.ends, end);
                if let Err(place) = gap.positions.binary_search_by_key(&end, |&(at, _)| at) {
                    memory::reserve(&mut gap.positions, 1);
                    gap.positions.insert(place, (end, 0..0));
                }
            }
            gap.positions[index].1 = first_end..gap.ends.len();
            index += 1;
        }
        Ok(self.buffers.gap.positions[0].1.clone())
    }

    /// Sends each item whose terminal matches at `position` to the column where the match ends.
    #[inline]
    fn scan(&mut self, position: usize, class: u32) -> Result<()> {
        for index in 0..self.chart.to_scan.len() {
            let item = self.chart.to_scan[index];
            let Next::Terminal(terminal) = self.earley.items.next[item.dot] else {
                unreachable!("an item in `to_scan` waits for a terminal");
            };
            if self.buffers.tried[terminal].0 != position {
                let first = self.chart.forest.tokens.len();
                self.add_tokens(terminal, position, class)?;
                self.buffers.tried[terminal] = (position, first..self.chart.forest.tokens.len());
            }
            for token in self.buffers.tried[terminal].1.clone() {
                let arrivals = self.buffers.pending.at(self.chart.forest.tokens[token].end);
                memory::push(arrivals, Arrival { item, token: Link::token(token) });
            }
        }
        Ok(())
    }

    /// Adds the tokens of `terminal` that start at `start` to the forest.
    #[inline]
    fn add_tokens(&mut self, terminal: TerminalId, start: usize, class: u32) -> Result<()> {
        if self.scanner.candidates(class).all.binary_search(&terminal).is_err() {
            return Ok(());
        }
        let Some(end) = self.terminals.match_candidate(self.scanner, self.text, terminal, start)?
        else {
            return Ok(());
        };
        let forest = &mut self.chart.forest;
        memory::push(&mut forest.tokens, Token { terminal, start, end });
        if self.terminals.tries_prefixes {
            let ends =
                self.terminals.shorter_ends(self.scanner, self.text, terminal, (start, end))?;
            memory::extend(
                &mut forest.tokens,
                ends.into_iter().map(|end| Token { terminal, start, end }),
            );
        }
        forest.check_size(forest.tokens.len())
    }

    /// Sends the items that can outlast ignored text to the columns at these ends of the gap.
    #[inline]
    fn carry(&mut self, ends: Range<usize>) {
        let Chart { to_scan, complete_starts, .. } = &*self.chart;
        if to_scan.is_empty() && complete_starts.is_empty() {
            return;
        }
        for &end in &self.buffers.gap.ends[ends] {
            let arrivals = self.buffers.pending.at(end);
            for &item in to_scan.iter().chain(complete_starts) {
                memory::push(arrivals, Arrival { item, token: Link::NONE });
            }
        }
    }
}
