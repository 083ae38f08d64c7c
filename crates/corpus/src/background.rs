//! A producer on a thread of its own, which runs one item ahead of its consumer.
//!
//! Items are large buffers, so they are recycled: the consumer sends each back when it asks for the
//! next. With two items in circulation, one is filled while the other is used.

use lexloom_core::memory;
use lexloom_core::threads::threads;
use lexloom_core::{Error, Result};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel, sync_channel};
use std::thread::JoinHandle;
use std::time::Duration;

/// The consumer's end.
///
/// Dropping it does not join the thread, which may be blocked on input. The producer's next
/// [`Handover::pass`] fails instead.
pub struct BackgroundStage<T> {
    filled: Receiver<T>,
    recycled: Sender<T>,
    /// The item that the consumer is using.
    current: Option<T>,
    /// An item that [`Self::wait`] has received, and that [`Self::next`] has not yet returned.
    received: Option<T>,
    thread: Option<JoinHandle<Result<()>>>,
}

/// The producer's end.
pub struct Handover<T> {
    /// The item to fill. It is new, or else as the consumer left it.
    pub item: T,
    filled: Sender<T>,
    recycled: Receiver<T>,
    /// An item that [`Self::is_consumer_waiting`] has received.
    spare: Option<T>,
}

impl<T: Default> Handover<T> {
    /// Sends the item to the consumer, and waits for another to fill. This fails if the consumer
    /// is gone.
    pub fn pass(&mut self) -> Result<()> {
        self.filled.send(std::mem::take(&mut self.item)).map_err(|_| Error::interrupted())?;
        self.item = match self.spare.take() {
            Some(item) => item,
            None => self.recycled.recv().map_err(|_| Error::interrupted())?,
        };
        Ok(())
    }

    /// Whether the consumer has nothing to do until the item is passed to it.
    pub fn is_consumer_waiting(&mut self) -> bool {
        if self.spare.is_none() {
            self.spare = self.recycled.try_recv().ok();
        }
        self.spare.is_some()
    }
}

impl<T: Default + Send + 'static> BackgroundStage<T> {
    /// Runs `produce` on a new thread.
    pub fn new(
        produce: impl FnOnce(&mut Handover<T>) -> Result<()> + Send + 'static,
    ) -> Result<Self> {
        let (filled_sender, filled) = channel();
        let (recycled, recycled_receiver) = channel();
        // If only one thread may work at a time, there is only one item, so the two take turns.
        if threads() > 1 {
            _ = recycled.send(T::default());
        }
        let mut handover = Handover {
            item: T::default(),
            filled: filled_sender,
            recycled: recycled_receiver,
            spare: None,
        };
        let (ready, is_ready) = channel();
        let thread = std::thread::Builder::new().spawn(move || {
            prepare_to_block();
            _ = ready.send(());
            memory::catch_out_of_memory(|| produce(&mut handover))?
        })?;
        prepare_to_block();
        _ = is_ready.recv();
        Ok(Self { filled, recycled, current: None, received: None, thread: Some(thread) })
    }

    /// Waits for the next item. After the last comes `None`, or the error that ended the producer.
    #[expect(clippy::should_implement_trait, reason = "each item is borrowed from the stage")]
    pub fn next(&mut self) -> Result<Option<&mut T>> {
        self.recycle_current();
        self.current = self.received.take().or_else(|| self.filled.recv().ok());
        if self.current.is_none()
            && let Some(thread) = self.thread.take()
        {
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        }
        Ok(self.current.as_mut())
    }

    /// Waits for at most `timeout`. Returns whether [`Self::next`] would then return at once.
    pub fn wait(&mut self, timeout: Duration) -> bool {
        self.recycle_current();
        if self.received.is_none() {
            match self.filled.recv_timeout(timeout) {
                Ok(item) => self.received = Some(item),
                Err(RecvTimeoutError::Disconnected) => {}
                Err(RecvTimeoutError::Timeout) => return false,
            }
        }
        true
    }

    /// The item that [`Self::next`] last returned.
    pub fn current(&mut self) -> Option<&mut T> {
        self.current.as_mut()
    }

    fn recycle_current(&mut self) {
        if let Some(item) = self.current.take() {
            _ = self.recycled.send(item);
        }
    }
}

/// Sets up the thread-local storage that a thread needs in order to block on a channel.
///
/// That would otherwise happen when it first blocks, and glibc aborts the process if the memory has
/// run out by then. A channel without capacity takes the blocking path even for a timeout of zero.
fn prepare_to_block() {
    let (_sender, receiver) = sync_channel::<()>(0);
    _ = receiver.recv_timeout(Duration::ZERO);
}
