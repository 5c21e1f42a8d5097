//! Attention for a few queries at a time, so that their scores never leave the cache.

use super::pointwise::softmax;
use super::product::{Packed, Rows, affine_into};
use crate::frozen::dense::Activation;

const QUERIES: usize = 24;

/// What one `head` adds to the scores of a `query` against the keys of a sequence of `length`.
pub fn biases_of(head: &[f32], query: usize, length: usize) -> &[f32] {
    &head[head.len() / 2 - query..][..length]
}

/// `projected` has each token's query, key and value side by side, and `output` starts as zeros.
pub fn attend(
    projected: &[f32],
    lengths: &[usize],
    (heads, biases): (usize, &[Vec<f32>]),
    output: &mut [f32],
) {
    let width = output.len() / lengths.iter().sum::<usize>();
    let size = width / heads;
    let [mut keys, mut values] = [(); 2].map(|()| Packed::default());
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
            keys.set_columns(size, length, part(width));
            values.set_rows(size, length, part(2 * width));
            for (first, starts) in (0..).step_by(QUERIES).zip(query_starts.chunks(QUERIES)) {
                scores.clear();
                scores.resize(starts.len() * length, 0.0);
                let queries = Rows { values: tokens, starts, runs: &[head * size], run: size };
                affine_into(&queries, &keys, Activation::None, &mut scores, length);
                let bias = |row: usize| {
                    biases.get(head).map_or(&[][..], |head| biases_of(head, first + row, length))
                };
                softmax(&mut scores, length, (size as f32).sqrt().recip(), bias);
                let shares =
                    Rows { values: &scores, starts: &score_starts[..starts.len()], runs: &[0], run: length };
                affine_into(
                    &shares,
                    &values,
                    Activation::None,
                    &mut output[(start + first) * width + head * size..],
                    width,
                );
            }
        }
        start += length;
    }
}
