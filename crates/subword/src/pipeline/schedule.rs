//! Divides a batch of texts into blocks, and shares the blocks among threads.

use super::block::{LARGE_TEXT, WORDS_PER_SLICE, Worker};
use super::{Pipeline, Request};
use crate::pieces::Pieces;
use crate::tokens::{Tokens, likely_tokens};
use lexloom_core::threads::{in_order, threads};
use lexloom_core::{Result, Text};
use std::ops::Range;

/// About how much work a thread takes at a time. A block's buffers stay in the processor's cache.
const BLOCK: usize = 1 << 16;

/// The work that a text is counted as: its length, and a little more, since even an empty text
/// takes some time.
pub fn work_of(text: Text) -> usize {
    text.len() + 8
}

fn total_work(texts: &[Text]) -> usize {
    texts.iter().map(|text| work_of(*text)).sum()
}

/// Groups neighbouring texts into blocks. A large text is a block by itself.
fn divide_into_blocks(texts: &[Text]) -> Vec<Range<usize>> {
    let mut blocks: Vec<Range<usize>> = Vec::new();
    let mut work = 0;
    for (index, text) in texts.iter().enumerate() {
        match blocks.last_mut() {
            Some(block) if work < BLOCK && text.len() < LARGE_TEXT => block.end = index + 1,
            _ => {
                blocks.push(index..index + 1);
                work = 0;
            }
        }
        work += work_of(*text);
    }
    blocks
}

impl Pipeline {
    /// The tokens of all `texts`.
    pub fn encode(&self, request: Request, texts: &[Text]) -> Result<Tokens> {
        let work = total_work(texts);
        let mut all = Tokens::default();
        all.reserve(likely_tokens(work), request.with_details);
        if work <= BLOCK {
            self.encode_block(request, texts, 0..texts.len(), &mut self.workers.get(), &mut all)?;
        } else {
            self.encode_in_parts(request, texts, |part| {
                all.append(part);
                Ok(())
            })?;
        }
        Ok(all)
    }

    /// Calls `take` with the tokens of `texts`, in order and a few whole texts at a time.
    pub fn encode_in_parts(
        &self,
        request: Request,
        texts: &[Text],
        mut take: impl FnMut(&Tokens) -> Result<()> + Send,
    ) -> Result<()> {
        let blocks = divide_into_blocks(texts);
        let work = total_work(texts);
        let thread_count = threads().min(work.div_ceil(BLOCK));
        let mut borrowed: Vec<_> = (0..thread_count).map(|_| self.workers.get()).collect();
        let mut workers: Vec<&mut Worker> = borrowed.iter_mut().map(|it| &mut **it).collect();

        // A text that is much of one thread's share would keep the other threads waiting. Its words
        // are shared among them, unless details are wanted, which are worked out in order.
        let limit = LARGE_TEXT.max(work / thread_count.max(1) / 2);
        let is_shared =
            |block: &Range<usize>| texts[block.start].len() >= limit && !request.with_details;
        for run in blocks.chunk_by(|a, b| !is_shared(a) && !is_shared(b)) {
            if is_shared(&run[0]) {
                take(&self.encode_large_text(request, texts, run[0].start, &mut workers)?)?;
                continue;
            }
            let encode = |worker: &mut &mut Worker, job: usize, out: &mut Tokens| {
                out.clear();
                self.encode_block(request, texts, run[job].clone(), worker, out)
            };
            in_order(run.len(), &mut workers, encode, |part| take(part))?;
        }
        Ok(())
    }

    /// Splits the text at `index` into words on this thread, and looks those up on all threads.
    fn encode_large_text(
        &self,
        request: Request,
        texts: &[Text],
        index: usize,
        workers: &mut [&mut Worker],
    ) -> Result<Tokens> {
        let mut pieces = Pieces::default();
        self.find_words(request, texts, index..index + 1, &mut pieces)?;
        let encode = |worker: &mut &mut Worker, slice: usize, out: &mut Tokens| {
            out.clear();
            self.encode_slice(&pieces, slice, None, &mut worker.word_encoder, out)
        };
        let mut all = Tokens::default();
        all.reserve(likely_tokens(texts[index].len()), false);
        in_order(pieces.spans.len() / WORDS_PER_SLICE + 1, workers, encode, |part| {
            all.append(part);
            Ok(())
        })?;
        Ok(all)
    }
}
