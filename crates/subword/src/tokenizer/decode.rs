//! The ways to decode.

use super::{Tokenizer, no_number_token};
use crate::decode::DecodeRequest;
use crate::invalid;
use lexloom_core::threads::{in_order, threads};
use lexloom_core::{Result, memory};
use lexloom_tables::Batch;

/// About how many ids a thread decodes at a time.
const IDS_PER_JOB: usize = 1 << 15;

impl Tokenizer {
    /// The text of `ids`. An id that has no token is skipped, as in `tokenizers`. For a
    /// SentencePiece or tiktoken model it is an error.
    pub fn decode(&self, ids: &[u32], skip_special_tokens: bool) -> Result<String> {
        let mut text = Vec::new();
        self.decode_into(ids, None, skip_special_tokens, &mut text)?;
        Ok(String::from_utf8(text).expect("decoders give UTF-8"))
    }

    /// Appends the text of `ids` to `out`, as UTF-8.
    ///
    /// `values` has a value for each id, as [`Encoding::values`](crate::Encoding::values) does. The
    /// token for numbers is then decoded as its value, unless that is NaN.
    #[inline]
    pub fn decode_into(
        &self,
        ids: &[u32],
        values: Option<&[f64]>,
        skip_special_tokens: bool,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let state = &*self.0;
        if let Some(values) = values {
            if state.number_id.is_none() {
                return Err(no_number_token());
            }
            if values.len() != ids.len() {
                let (ids, values) = (ids.len(), values.len());
                return Err(invalid(format!("there are {ids} ids, and {values} values")));
            }
        }
        let request = DecodeRequest {
            lookup: state.lookup(),
            ids,
            values,
            skip_special_tokens,
            space_before_numbers: state.space_before_numbers,
        };
        memory::catch_out_of_memory(|| {
            state.engine.detokenizer.decode(&request, &state.decode_table, out)
        })?
    }

    /// Decodes many sequences on all threads. Sequence `i` is `ids[bounds[i]..bounds[i + 1]]`, as
    /// in [`Arrays`](crate::Arrays). The texts are UTF-8, and come in order, several to a batch.
    pub fn decode_arrays(
        &self,
        ids: &[u32],
        bounds: &[usize],
        skip_special_tokens: bool,
    ) -> Result<Vec<Batch>> {
        if !bounds.is_sorted() || bounds.last() > Some(&ids.len()) {
            return Err(invalid("the bounds must rise, up to the number of ids at most"));
        }
        // Job `j` decodes the sequences from `job_starts[j]` up to `job_starts[j + 1]`.
        let mut job_starts: Vec<usize> = Vec::new();
        for (index, &bound) in bounds.iter().enumerate() {
            let is_full = job_starts.last().is_none_or(|&at| bound - bounds[at] >= IDS_PER_JOB);
            if is_full || index + 1 == bounds.len() {
                job_starts.push(index);
            }
        }
        let jobs = job_starts.len().saturating_sub(1);
        let decode = |(): &mut (), job: usize, batch: &mut Batch| {
            for pair in bounds[job_starts[job]..=job_starts[job + 1]].windows(2) {
                let ids = &ids[pair[0]..pair[1]];
                batch.push_with(|out| self.decode_into(ids, None, skip_special_tokens, out))?;
            }
            Ok(())
        };
        let mut texts = Vec::with_capacity(jobs);
        in_order(jobs, &mut vec![(); threads().min(jobs)], decode, |batch| {
            texts.push(std::mem::take(batch));
            Ok(())
        })?;
        Ok(texts)
    }
}
