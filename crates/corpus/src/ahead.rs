//! A stage that runs on a thread of its own, a little ahead of the one that takes its results.

use lexloom_core::{Error, Result, threads::threads};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

/// The taker's end. A stage that waits for input is not waited for when this is dropped.
pub struct Ahead<T> {
    full: Receiver<T>,
    spent: Sender<T>,
    item: Option<T>,
    stage: Option<JoinHandle<Result<()>>>,
}

/// The stage's end.
pub struct Handover<T> {
    /// What is being filled: a new one, or one that the taker has done with.
    pub item: T,
    full: Sender<T>,
    spent: Receiver<T>,
}

impl<T: Default> Handover<T> {
    /// Passes the item on, and waits for another to fill.
    pub fn pass(&mut self) -> Result<()> {
        self.full.send(std::mem::take(&mut self.item)).map_err(|_| Error::interrupted())?;
        self.item = self.spent.recv().map_err(|_| Error::interrupted())?;
        Ok(())
    }
}

impl<T: Default + Send + 'static> Ahead<T> {
    pub fn new(
        stage: impl FnOnce(&mut Handover<T>) -> Result<()> + Send + 'static,
    ) -> Result<Self> {
        let ((pass, full), (spent, take_back)) = (channel(), channel());
        // With only one item between them, the two take turns.
        if threads() > 1 {
            _ = spent.send(T::default());
        }
        let mut handover = Handover { item: T::default(), full: pass, spent: take_back };
        let stage = std::thread::Builder::new().spawn(move || stage(&mut handover))?;
        Ok(Self { full, spent, item: None, stage: Some(stage) })
    }

    #[expect(clippy::should_implement_trait, reason = "each item is borrowed from the stage")]
    pub fn next(&mut self) -> Result<Option<&mut T>> {
        self.item.take().into_iter().for_each(|item| _ = self.spent.send(item));
        self.item = self.full.recv().ok();
        if let Some(stage) = self.stage.take_if(|_| self.item.is_none()) {
            stage.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        }
        Ok(self.item.as_mut())
    }

    /// What [`Self::next`] last gave.
    pub fn current(&mut self) -> Option<&mut T> {
        self.item.as_mut()
    }
}
