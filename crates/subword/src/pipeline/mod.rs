//! Texts → tokens, on all threads.

use crate::added::AddedTokens;
use crate::cache::Cache;
use crate::invalid;
use crate::models::{self, Model, Output, Words};
use crate::numbers::extract_numbers;
use crate::pieces::{Event, Mark, NO_WIDTH, Pieces};
use crate::stages::{Stage, Step};
use crate::tokens::{Tokens, likely_tokens};
use crate::vocabulary::Vocabulary;
use lexloom_core::cancel;
use lexloom_core::memory;
use lexloom_core::threads::{cores, in_order, threads};
use lexloom_core::{Error, Result, Text};
use lexloom_tables::words::{PADDING, Span};
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, MutexGuard, TryLockError};

/// The units of text that a thread takes at a time.
const BLOCK: usize = 1 << 16;
/// The words of a text with more units than this are shared among threads.
const LARGE: usize = 1 << 20;
/// The words that are looked up at a time.
const SLICE: usize = 1 << 13;

/// What never changes in a tokenizer.
pub struct Pipeline {
    pub vocabulary: Vocabulary,
    pub normalizer: Vec<Stage>,
    /// The stages before the cache, and those that only words new to it go through.
    front: Vec<Stage>,
    tail: Vec<Stage>,
    model: Model,
    /// Whether ids depend on where characters came from.
    needs_origins: bool,
    pub layout: WordLayout,
    /// Whether the details of an encoding were asked for since the last was made.
    pub expects_details: AtomicBool,
    workers: Box<[Mutex<Option<Box<Worker>>>]>,
}

/// How the pieces of the last stage stand to words and to the text.
#[derive(Clone, Copy, Default)]
pub struct WordLayout {
    /// Whether pieces that touch are parts of one word, cut only so that the cache can help.
    pub has_parts: bool,
    /// Whether a token ends where the next character starts, as in SentencePiece.
    pub tiles: bool,
}

/// What one call asks for.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub added: &'a AddedTokens,
    pub keeps_specials: bool,
    pub number: Option<u32>,
    pub has_details: bool,
}

/// A thread's scratch space and caches.
#[derive(Default)]
struct Worker {
    pieces: Pieces,
    learner: Learner,
}

#[derive(Default)]
struct Learner {
    /// For ids alone, and for details.
    caches: [Cache; 2],
    fresh: Pieces,
    model: models::Scratch,
}

/// A worker that no other call is using: one of the pipeline's own, or else a new one.
enum Lent<'a> {
    Kept(MutexGuard<'a, Option<Box<Worker>>>),
    Spare(Option<Box<Worker>>),
}

impl Lent<'_> {
    #[inline]
    fn get(&mut self) -> &mut Worker {
        match self {
            Self::Kept(worker) => worker.get_or_insert_default(),
            Self::Spare(worker) => worker.get_or_insert_default(),
        }
    }
}

impl Pipeline {
    pub fn new(
        vocabulary: Vocabulary,
        normalizer: Vec<Stage>,
        mut front: Vec<Stage>,
        model: Model,
        layout: WordLayout,
    ) -> Self {
        let tail = front.split_off(
            front.iter().rposition(|stage| !stage.is_one_to_one()).map_or(0, |last| last + 1),
        );
        let needs_origins = normalizer
            .iter()
            .chain(&front)
            .skip(1)
            .any(|stage| matches!(stage, Stage::Prefix { only_first: true, .. }));
        let workers = (0..cores()).map(|_| Mutex::default()).collect();
        let expects_details = AtomicBool::new(false);
        Self {
            vocabulary,
            normalizer,
            front,
            tail,
            model,
            needs_origins,
            layout,
            expects_details,
            workers,
        }
    }

    /// Never waits for a lock: after a `fork`, whoever held it no longer exists.
    #[inline]
    fn lend(&self) -> Lent<'_> {
        for slot in &self.workers {
            match slot.try_lock() {
                Ok(worker) => return Lent::Kept(worker),
                Err(TryLockError::WouldBlock) => {}
                // Its last call ran out of memory, perhaps in the middle of a change to its cache.
                Err(TryLockError::Poisoned(poisoned)) => {
                    let mut worker = poisoned.into_inner();
                    *worker = None;
                    slot.clear_poison();
                    return Lent::Kept(worker);
                }
            }
        }
        Lent::Spare(None)
    }

    /// The normal form of `text`.
    pub fn normalize(&self, text: &str) -> Result<String> {
        let mut pieces = Pieces::default();
        pieces.reset(false);
        pieces.push_document(text.into())?;
        // Callers hold the lock of a shared tokenizer.
        cancel::ignore(|| self.normalizer.iter().try_for_each(|stage| stage.apply(&mut pieces)))?;
        Ok(pieces.spans.iter().map(|&span| pieces.text.str(span)).collect())
    }

    /// The tokens of all `texts`.
    pub fn encode(&self, request: Request, texts: &[Text]) -> Result<Tokens> {
        let (mut all, size) =
            (Tokens::default(), texts.iter().map(|text| weight(*text)).sum::<usize>());
        all.reserve(likely_tokens(size), request.has_details);
        if size <= BLOCK {
            self.encode_block(request, texts, 0..texts.len(), self.lend().get(), &mut all)?;
            return Ok(all);
        }
        self.encode_in_parts(request, texts, |part| {
            all.append(part);
            Ok(())
        })?;
        Ok(all)
    }

    /// Hands over the tokens of `texts`, in order and a few whole texts at a time.
    pub fn encode_in_parts(
        &self,
        request: Request,
        texts: &[Text],
        mut take: impl FnMut(&Tokens) -> Result<()> + Send,
    ) -> Result<()> {
        let (mut blocks, mut size, mut total) = (Vec::<Range<usize>>::new(), BLOCK, 0);
        for (index, text) in texts.iter().enumerate() {
            match blocks.last_mut().filter(|_| size < BLOCK && text.len() < LARGE) {
                Some(block) => (block.end, size) = (index + 1, size + weight(*text)),
                None => size = (blocks.push(index..index + 1), weight(*text)).1,
            }
            total += weight(*text);
        }
        let mut workers: Vec<_> =
            (0..threads().min(total.div_ceil(BLOCK))).map(|_| self.lend()).collect();
        let mut workers: Vec<_> = workers.iter_mut().map(Lent::get).collect();
        // A text that is more than its share of the work would keep the other threads waiting.
        let share = LARGE.max(total / workers.len().max(1) / 2);
        let is_large =
            |block: &Range<usize>| texts[block.start].len() >= share && !request.has_details;
        for run in blocks.chunk_by(|a, b| !is_large(a) && !is_large(b)) {
            if is_large(&run[0]) {
                take(&self.encode_large(request, texts, run[0].start, &mut workers)?)?;
                continue;
            }
            let work = |worker: &mut &mut Worker, job: usize, out: &mut Tokens| {
                out.clear();
                self.encode_block(request, texts, run[job].clone(), worker, out)
            };
            in_order(run.len(), &mut workers, work, |part| take(part))?;
        }
        Ok(())
    }

    fn encode_large(
        &self,
        request: Request,
        texts: &[Text],
        index: usize,
        workers: &mut [&mut Worker],
    ) -> Result<Tokens> {
        let (mut pieces, mut all) = (Pieces::default(), Tokens::default());
        self.find_words(request, texts, index..index + 1, &mut pieces)?;
        let work = |worker: &mut &mut Worker, job: usize, out: &mut Tokens| {
            out.clear();
            self.look_up(&pieces, job, None, &mut worker.learner, out)
        };
        all.reserve(likely_tokens(texts[index].len()), false);
        in_order(pieces.spans.len() / SLICE + 1, workers, work, |part| {
            all.append(part);
            Ok(())
        })?;
        Ok(all)
    }

    fn encode_block(
        &self,
        request: Request,
        texts: &[Text],
        block: Range<usize>,
        worker: &mut Worker,
        out: &mut Tokens,
    ) -> Result<()> {
        let Worker { pieces, learner } = worker;
        let mut details = request.has_details.then_some(Details {
            texts: &texts[block.clone()],
            words: 0,
            last_end: None,
        });
        let outcome = self.find_words(request, texts, block, pieces).and_then(|()| {
            (0..=pieces.spans.len() / SLICE).try_for_each(|slice| {
                if slice % 16 == 15 {
                    cancel::check()?;
                }
                self.look_up(pieces, slice, details.as_mut(), learner, out)
            })
        });
        if pieces.capacity() > LARGE {
            *pieces = Pieces::default();
        }
        outcome
    }

    #[inline]
    fn find_words(
        &self,
        request: Request,
        texts: &[Text],
        block: Range<usize>,
        pieces: &mut Pieces,
    ) -> Result<()> {
        pieces.reset(request.has_details || self.needs_origins);
        for index in block {
            let blame = |error: Error| {
                if texts.len() > 1 { error.in_file(format_args!("text {index}")) } else { error }
            };
            pieces.push_document(texts[index]).map_err(blame)?;
        }
        request.added.extract(pieces, false, request.keeps_specials)?;
        self.normalizer.iter().try_for_each(|stage| stage.apply(pieces))?;
        request.added.extract(pieces, true, request.keeps_specials)?;
        request.number.into_iter().try_for_each(|id| extract_numbers(pieces, id))?;
        self.front.iter().try_for_each(|stage| stage.apply(pieces))?;
        memory::extend_from_slice(&mut pieces.text.bytes, &[0; PADDING]);
        Ok(())
    }

    /// Appends the tokens of one slice of the words, and of the marks before each.
    #[inline]
    fn look_up(
        &self,
        pieces: &Pieces,
        slice: usize,
        mut details: Option<&mut Details>,
        learner: &mut Learner,
        out: &mut Tokens,
    ) -> Result<()> {
        let first = slice * SLICE;
        let spans = &pieces.spans[first..pieces.spans.len().min(first + SLICE)];
        let Learner { caches, fresh, model } = learner;
        let cache = &mut caches[usize::from(details.is_some())];
        cache.look_up(
            Words { text: &pieces.text.bytes, spans },
            details.is_some(),
            |words, out, spellings| {
                let learnt = self.learn(words, fresh, model, out, spellings);
                if words.spans[words.spans.len() - 1].1 - words.spans[0].0 > LARGE as u32 / 4 {
                    (*fresh, *model) = Default::default();
                }
                learnt
            },
        )?;
        let marks = &pieces.marks[pieces.marks.partition_point(|mark| mark.before < first)..];
        let (mut marks, mut done) =
            (marks.iter().take_while(|mark| mark.before < first + SLICE), 0);
        loop {
            let mark = marks.next();
            let words = done..mark.map_or(spans.len(), |mark| mark.before - first);
            done = words.end;
            match &mut details {
                None => cache.push_ids(words, &mut out.ids),
                Some(details) => details.push_words(
                    self.layout,
                    pieces,
                    &spans[words.clone()],
                    words,
                    cache,
                    out,
                ),
            }
            let Some(mark) = mark else { break };
            details.iter_mut().for_each(|details| details.push_mark(self.layout, mark, out));
            match mark.event {
                Event::Token { id, .. } => memory::push(&mut out.ids, id),
                Event::DocumentEnd => memory::push(&mut out.ends, out.ids.len()),
            }
        }
        cache.keep_small();
        Ok(())
    }

    /// Takes words that are new to the cache through the last stages and the model.
    fn learn(
        &self,
        words: Words,
        fresh: &mut Pieces,
        scratch: &mut models::Scratch,
        out: &mut Output,
        spellings: &mut Vec<(usize, Box<str>)>,
    ) -> Result<()> {
        if let (Model::Bpe(model), [stage], None) = (&self.model, &self.tail[..], &out.spans)
            && stage.is_only(&Step::Bytes)
            && model.takes_bytes()
        {
            return model.encode_bytes(&self.vocabulary, words, scratch, out);
        }
        let mut last = words;
        if !self.tail.is_empty() {
            fresh.reset(out.spans.is_some());
            words.spans.iter().for_each(|&span| fresh.push_word(words.text, span));
            self.tail.iter().try_for_each(|stage| stage.apply(fresh))?;
            last = Words { text: &fresh.text.bytes, spans: &fresh.spans };
        }
        let (mut index, first_word) = (out.ids.len(), out.ends.len());
        self.model.encode(&self.vocabulary, last, scratch, out)?;
        let Some(spans) = &mut out.spans else { return Ok(()) };
        for (&(start, word_end), &end) in last.spans.iter().zip(&out.ends[first_word..]) {
            for (index, span) in (index..).zip(&mut spans[index..end as usize]) {
                let (from, to) = (start + span.0, start + span.1);
                if to > word_end {
                    return Err(invalid(
                        "no offsets can be given where byte fallback meets a prefix or a suffix",
                    ));
                }
                if Some(out.ids[index]) == self.model.spelt_out() {
                    memory::push(
                        spellings,
                        (
                            index,
                            String::from_utf8_lossy(&last.text[from as usize..to as usize]).into(),
                        ),
                    );
                }
                if !self.tail.is_empty() {
                    *span = (fresh.text.origin(from), fresh.text.origin(to - 1) + 1);
                }
            }
            index = end as usize;
        }
        Ok(())
    }
}

/// A text's share of the work. Even an empty one is some.
pub fn weight(text: Text) -> usize {
    text.len() + 8
}

/// Where a block stands while its tokens get their offsets and words.
struct Details<'a> {
    /// The text in hand, and those after it.
    texts: &'a [Text<'a>],
    /// The words of it so far, and where the last piece ended.
    words: u32,
    last_end: Option<u32>,
}

impl Details<'_> {
    #[inline(always)]
    fn after(&self, origin: u32) -> u32 {
        match self.texts[0] {
            _ if origin & NO_WIDTH != 0 => origin & !NO_WIDTH,
            Text::Utf8(bytes) => origin + bytes[origin as usize].leading_ones().max(1),
            _ => origin + 1,
        }
    }

    fn push_words(
        &mut self,
        layout: WordLayout,
        pieces: &Pieces,
        spans: &[Span],
        words: Range<usize>,
        cache: &Cache,
        out: &mut Tokens,
    ) {
        let (known, mut base) = (&cache.known, out.ids.len());
        cache.push_ids(words.clone(), &mut out.ids);
        for (&(start, end), found) in spans.iter().zip(&cache.found[words]) {
            let (origins, tokens) =
                (&pieces.text.origins[start as usize..], found.0 as usize..found.1 as usize);
            self.words += u32::from(!layout.has_parts || self.last_end.replace(end) != Some(start));
            for &(from, to) in &known.spans[tokens.clone()] {
                let end = if layout.tiles {
                    origins[to as usize]
                } else {
                    self.after(origins[to as usize - 1])
                };
                memory::push(&mut out.offsets, [origins[from as usize] & !NO_WIDTH, end]);
                memory::push(&mut out.words, self.words - 1);
            }
            if !known.spellings.is_empty()
                && known.ids[tokens.clone()].contains(&known.ids[known.spellings[0].0])
            {
                let own = &known.spellings
                    [known.spellings.partition_point(|&(index, _)| index < tokens.start)..];
                let own = own.iter().take_while(|(index, _)| *index < tokens.end);
                memory::extend(
                    &mut out.spellings,
                    own.map(|(index, text)| (base + index - tokens.start, text.clone())),
                );
            }
            base += tokens.len();
        }
    }

    fn push_mark(&mut self, layout: WordLayout, mark: &Mark, out: &mut Tokens) {
        match &mark.event {
            &Event::Token { origins: [first, last, next], ref spelling, .. } => {
                let end = if layout.tiles { next } else { self.after(last) };
                memory::push(&mut out.offsets, [first & !NO_WIDTH, end]);
                memory::push(&mut out.words, self.words);
                memory::extend(
                    &mut out.spellings,
                    spelling.clone().map(|text| (out.ids.len(), text)),
                );
                self.words += 1;
            }
            Event::DocumentEnd => (self.texts, self.words) = (&self.texts[1..], 0),
        }
    }
}
