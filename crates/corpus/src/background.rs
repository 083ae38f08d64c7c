//! A stage that runs on a thread of its own, a little ahead of the one that takes its results.

use lexloom_core::memory;
use lexloom_core::{Error, Result, threads::threads};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

/// The taker's end. A stage that waits for input is not waited for when this is dropped.
pub struct Ahead<T> {
    full: Receiver<T>,
    spent: Sender<T>,
    item: Option<T>,
    /// An item that has been waited for, and not yet given out.
    arrived: Option<T>,
    stage: Option<JoinHandle<Result<()>>>,
}

/// The stage's end.
pub struct Handover<T> {
    /// What is being filled: a new one, or one that the taker has done with.
    pub item: T,
    full: Sender<T>,
    spent: Receiver<T>,
    /// An item that has come back early.
    returned: Option<T>,
}

impl<T: Default> Handover<T> {
    /// Passes the item on, and waits for another to fill.
    pub fn pass(&mut self) -> Result<()> {
        self.full.send(std::mem::take(&mut self.item)).map_err(|_| Error::interrupted())?;
        self.item = match self.returned.take() {
            Some(item) => item,
            None => self.spent.recv().map_err(|_| Error::interrupted())?,
        };
        Ok(())
    }

    /// Whether the taker has nothing to do until the item is passed on.
    pub fn is_awaited(&mut self) -> bool {
        if self.returned.is_none() {
            self.returned = self.spent.try_recv().ok();
        }
        self.returned.is_some()
    }
}

impl<T: Default + Send + 'static> Ahead<T> {
    /// Starts `stage` on a new thread.
    pub fn new(
        stage: impl FnOnce(&mut Handover<T>) -> Result<()> + Send + 'static,
    ) -> Result<Self> {
        let ((pass, full), (spent, take_back)) = (channel(), channel());
        // With only one item between them, the two take turns.
        if threads() > 1 {
            _ = spent.send(T::default());
        }
        let mut handover =
            Handover { item: T::default(), full: pass, spent: take_back, returned: None };
        let run = move || memory::catch_out_of_memory(|| stage(&mut handover))?;
        let stage = std::thread::Builder::new().spawn(run)?;
        Ok(Self { full, spent, item: None, arrived: None, stage: Some(stage) })
    }

    /// Waits for the next item. After the last comes `None`, or the error that ended the stage.
    #[expect(clippy::should_implement_trait, reason = "each item is borrowed from the stage")]
    pub fn next(&mut self) -> Result<Option<&mut T>> {
        self.give_back();
        self.item = self.arrived.take().or_else(|| self.full.recv().ok());
        if let Some(stage) = self.stage.take_if(|_| self.item.is_none()) {
            stage.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        }
        Ok(self.item.as_mut())
    }

    /// Waits for at most `timeout`. Returns whether [`Self::next`] would then return at once.
    pub fn wait(&mut self, timeout: Duration) -> bool {
        self.give_back();
        if self.arrived.is_none() {
            match self.full.recv_timeout(timeout) {
                Err(RecvTimeoutError::Timeout) => return false,
                outcome => self.arrived = outcome.ok(),
            }
        }
        true
    }

    fn give_back(&mut self) {
        if let Some(item) = self.item.take() {
            _ = self.spent.send(item);
        }
    }

    /// What [`Self::next`] last gave.
    pub fn current(&mut self) -> Option<&mut T> {
        self.item.as_mut()
    }
}
