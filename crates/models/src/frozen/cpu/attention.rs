//! Attention for a few queries at a time, so that their scores never leave the cache.

use super::narrow::{Kernel, Narrow};
use super::pointwise::softmax;
use super::product::{Packed, Rows, affine_into};
use crate::frozen::dense::Activation;

const QUERIES: usize = 24;

/// What one `head` adds to the scores of a `query` against the keys of a sequence of `length`.
pub fn biases_of(head: &[f32], query: usize, length: usize) -> &[f32] {
    &head[head.len() / 2 - query..][..length]
}

/// The keys or the values of one head.
enum Factor {
    Exact(Packed),
    /// With scratch.
    Narrow(Narrow, Vec<u32>),
}

impl Factor {
    /// Adds the product of `left`, whose rows are one run each, to rows of `output` that start `stride` apart.
    fn multiply(&mut self, left: &Rows, output: &mut [f32], stride: usize) {
        match self {
            Self::Exact(packed) => affine_into(left, packed, Activation::None, output, stride),
            Self::Narrow(narrow, words) => {
                let rows = left.starts.iter().map(|start| &left.values[start + left.runs[0]..][..left.run]);
                narrow.affine(rows, words, Activation::None, output, stride);
            }
        }
    }
}

/// `projected` has each token's query, key and value side by side, and `output` starts as zeros. Any `kernel` is of bf16.
pub fn attend(
    projected: &[f32],
    lengths: &[usize],
    (heads, biases): (usize, &[Vec<f32>]),
    kernel: Option<Kernel>,
    output: &mut [f32],
) {
    let width = output.len() / lengths.iter().sum::<usize>();
    let size = width / heads;
    let factor = |()| {
        kernel.map_or(Factor::Exact(Packed::default()), |own| Factor::Narrow(Narrow::empty(own), Vec::new()))
    };
    let [mut keys, mut values] = [(); 2].map(factor);
    let mut scores = Vec::new();
    let mut start = 0;
    for &length in lengths {
        let tokens = &projected[start * 3 * width..][..length * 3 * width];
        let query_starts = Vec::from_iter((0..length).map(|token| token * 3 * width));
        let score_starts = Vec::from_iter((0..QUERIES).map(|query| query * length));
        for head in 0..heads {
            let part = |offset: usize| {
                tokens.chunks_exact(3 * width).map(move |token| &token[offset + head * size..][..size])
            };
            match &mut keys {
                Factor::Exact(keys) => keys.set_columns(size, length, part(width)),
                Factor::Narrow(keys, _) => keys.set_columns(size, length, part(width)),
            }
            match &mut values {
                Factor::Exact(values) => values.set_rows(size, length, part(2 * width)),
                Factor::Narrow(values, _) => values.set_rows(size, length, part(2 * width)),
            }
            for (first, starts) in (0..).step_by(QUERIES).zip(query_starts.chunks(QUERIES)) {
                scores.clear();
                scores.resize(starts.len() * length, 0.0);
                keys.multiply(
                    &Rows { values: tokens, starts, runs: &[head * size], run: size },
                    &mut scores,
                    length,
                );
                let bias = |row: usize| {
                    biases.get(head).map_or(&[][..], |head| biases_of(head, first + row, length))
                };
                softmax(&mut scores, length, (size as f32).sqrt().recip(), bias);
                let shares =
                    Rows { values: &scores, starts: &score_starts[..starts.len()], runs: &[0], run: length };
                values.multiply(&shares, &mut output[(start + first) * width + head * size..], width);
            }
        }
        start += length;
    }
}
