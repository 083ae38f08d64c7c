//! Builds a list of stages, and fuses neighbours that can run in one pass.

use super::table::CharTable;
use super::{CharStep, Split, Splitter, Stage};
use lexloom_core::Result;

/// Neighbouring character steps become one table, and neighbouring splits one automaton. At most
/// one of the two pending fields is in use at a time.
#[derive(Default)]
pub struct StagesBuilder {
    stages: Vec<Stage>,
    pending_steps: Vec<CharStep>,
    pending_split: Option<Split>,
}

impl StagesBuilder {
    pub fn step(&mut self, step: CharStep) -> Result<()> {
        // A table can track the context of only one step.
        let has_conflict =
            step.has_context() && self.pending_steps.iter().any(CharStep::has_context);
        if self.pending_split.is_some() || has_conflict {
            self.flush()?;
        }
        self.pending_steps.push(step);
        Ok(())
    }

    pub fn split(&mut self, split: Split) -> Result<()> {
        let fused = self.pending_split.as_ref().and_then(|earlier| earlier.fused_with(&split));
        if fused.is_none() {
            self.flush()?;
        }
        self.pending_split = Some(fused.unwrap_or(split));
        Ok(())
    }

    /// Adds a split as a stage of its own. Its parts then touch only where this split cut them.
    pub fn split_unfused(&mut self, split: Split) -> Result<()> {
        self.push(Stage::Split(Splitter::new(split)?.into()))
    }

    /// Whether any stage so far splits text into words.
    pub fn has_split(&self) -> bool {
        let splits = |stage: &Stage| {
            matches!(stage, Stage::Split(_) | Stage::Search(_) | Stage::FixedLength(_))
        };
        self.pending_split.is_some() || self.stages.iter().any(splits)
    }

    pub fn push(&mut self, stage: Stage) -> Result<()> {
        self.flush()?;
        self.stages.push(stage);
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<Stage>> {
        self.flush()?;
        Ok(self.stages)
    }

    fn flush(&mut self) -> Result<()> {
        if !self.pending_steps.is_empty() {
            let table = CharTable::new(std::mem::take(&mut self.pending_steps));
            self.stages.push(Stage::Chars(table.into()));
        }
        if let Some(split) = self.pending_split.take() {
            self.stages.push(Stage::Split(Splitter::new(split)?.into()));
        }
        Ok(())
    }
}
