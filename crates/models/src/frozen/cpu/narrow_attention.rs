//! Attention in bf16, with a query in each lane. A softmax then runs down the lanes, and its shares come out packed as the
//! next product reads them.

use std::f32::consts::LOG2_E;

use super::attention::biases_of;
use super::narrow::{Kernel, bf16_pair, pack_bf16};
use super::product::{PANEL, TILE};
use super::rough;
use super::square::{LANES, load, store, transposed};
use super::tiles::Words;
use crate::tuned::vectorised;

const ZEROS: Words = Words([0; PANEL]);

/// One head of one sequence. Its buffers serve them all in turn.
#[derive(Default)]
struct Head {
    length: usize,
    size: usize,
    /// A row of words for each key.
    keys: Vec<u32>,
    /// A row for each feature of a value, with two tokens in a word.
    values: Vec<u32>,
    /// A line for every two features.
    queries: Vec<Words>,
    /// A line for each key, in powers of 2.
    scores: Vec<Words>,
    /// A line for every two keys.
    shares: Vec<Words>,
    /// A line for each feature of a value.
    mixed: Vec<Words>,
}

/// As [`super::attend`], with a `kernel` of bf16.
pub fn attend_narrowly(
    projected: &[f32],
    lengths: &[usize],
    (heads, biases): (usize, &[Vec<f32>]),
    kernel: Kernel,
    output: &mut [f32],
) {
    let width = output.len() / lengths.iter().sum::<usize>();
    let size = width / heads;
    let (mut own, mut start) = (Head::default(), 0);
    vectorised(
        #[inline(always)]
        || {
            for &length in lengths {
                own.resize(length, size);
                for head in 0..heads {
                    let part = |which: usize, token: usize| {
                        &projected[((start + token) * 3 + which) * width + head * size..][..size]
                    };
                    own.set_keys_and_values(|token| part(1, token), |token| part(2, token));
                    for first in (0..length).step_by(PANEL) {
                        let count = PANEL.min(length - first);
                        own.set_queries(count, |query| part(0, first + query));
                        kernel.multiply(&own.keys, &own.queries, count, &mut own.scores);
                        let totals = own.share(count, biases.get(head).map(|head| (&head[..], first)));
                        kernel.multiply(&own.values, &own.shares, count, &mut own.mixed);
                        own.write(
                            &totals[..count],
                            &mut output[(start + first) * width + head * size..],
                            width,
                        );
                    }
                }
                start += length;
            }
        },
    );
}

impl Head {
    fn resize(&mut self, length: usize, size: usize) {
        (self.length, self.size) = (length, size);
        let ([keys, features], [key_pairs, feature_pairs]) = (
            [length, size].map(|count| count.next_multiple_of(TILE)),
            [length, size].map(|count| count.div_ceil(2)),
        );
        self.keys.resize(keys * feature_pairs, 0);
        self.values.resize(features * key_pairs, 0);
        self.queries.resize(feature_pairs, ZEROS);
        self.scores.resize(keys, ZEROS);
        self.shares.resize(key_pairs, ZEROS);
        self.mixed.resize(features, ZEROS);
    }

    #[inline(always)]
    fn set_keys_and_values<'a>(
        &mut self,
        key: impl Fn(usize) -> &'a [f32],
        value: impl Fn(usize) -> &'a [f32],
    ) {
        for (token, words) in self.keys.chunks_exact_mut(self.queries.len()).enumerate().take(self.length) {
            pack_bf16(key(token), words);
        }
        let pairs = self.shares.len();
        // The last pairs go first, since a whole vector of them reaches into the rows below.
        for first in (0..pairs).step_by(LANES).rev() {
            for feature in (0..self.size).step_by(LANES) {
                let mut square = [[0; LANES]; LANES];
                for (pair, words) in (first..pairs).zip(&mut square) {
                    let second = if 2 * pair + 1 < self.length {
                        load(&value(2 * pair + 1)[feature..])
                    } else {
                        [0.0; LANES]
                    };
                    *words = paired(load(&value(2 * pair)[feature..]), second);
                }
                for (feature, words) in (feature..self.size).zip(&transposed(square)) {
                    store(*words, &mut self.values[feature * pairs + first..]);
                }
            }
        }
    }

    #[inline(always)]
    fn set_queries<'a>(&mut self, count: usize, query: impl Fn(usize) -> &'a [f32]) {
        for first in (0..count).step_by(LANES) {
            for (feature, lines) in (0..).step_by(LANES).zip(self.queries.chunks_mut(LANES / 2)) {
                let mut square = [[0.0; LANES]; LANES];
                for (lane, values) in (first..count).zip(&mut square) {
                    *values = load(&query(lane)[feature..]);
                }
                for (line, &[upper, lower]) in lines.iter_mut().zip(transposed(square).as_chunks().0) {
                    store(paired(upper, lower), &mut line.0[first..]);
                }
            }
        }
    }

    /// From the scores of so many queries to their shares, and gives what each one's shares sum to. Any `biases` come with the
    /// place of the first query.
    #[inline(always)]
    fn share(&mut self, count: usize, biases: Option<(&[f32], usize)>) -> [f32; PANEL] {
        let root = (self.size as f32).sqrt();
        let scores: &mut [[f32; PANEL]] = bytemuck::cast_slice_mut(&mut self.scores);
        if let Some((head, first)) = biases {
            for lane in 0..count {
                for (line, bias) in scores.iter_mut().zip(biases_of(head, first + lane, self.length)) {
                    line[lane] += bias * root;
                }
            }
        }
        let scores = &mut scores[..2 * self.shares.len()];
        scores[self.length..].fill([f32::MIN; PANEL]);
        let (vectors, scale) = (count.div_ceil(LANES), LOG2_E / root);
        let [mut largest, mut totals] = [f32::MIN, 0.0].map(|start| [[start; LANES]; PANEL / LANES]);
        for line in &*scores {
            for (largest, scores) in largest[..vectors].iter_mut().zip(line.as_chunks::<LANES>().0) {
                *largest =
                    std::array::from_fn(|i| if scores[i] > largest[i] { scores[i] } else { largest[i] });
            }
        }
        for ([upper, lower], shares) in scores.as_chunks().0.iter().zip(&mut self.shares) {
            let [upper, lower] = [upper, lower].map(|line| line.as_chunks::<LANES>().0);
            for (vector, shares) in shares.0.as_chunks_mut::<LANES>().0[..vectors].iter_mut().enumerate() {
                let (upper, lower, largest, mut sums) =
                    (upper[vector], lower[vector], largest[vector], totals[vector]);
                for lane in 0..LANES {
                    let first = rough::exp2((upper[lane] - largest[lane]) * scale);
                    let second = rough::exp2((lower[lane] - largest[lane]) * scale);
                    sums[lane] += first + second;
                    shares[lane] = rough::bf16_pair(first, second);
                }
                totals[vector] = sums;
            }
        }
        bytemuck::cast(totals)
    }

    /// A row of `output` for each query, `stride` apart.
    #[inline(always)]
    fn write(&self, totals: &[f32], output: &mut [f32], stride: usize) {
        for (first, totals) in (0..).step_by(LANES).zip(totals.chunks(LANES)) {
            for (feature, lines) in (0..).step_by(LANES).zip(self.mixed[..self.size].chunks(LANES)) {
                let mut square = [[0.0; LANES]; LANES];
                for (values, line) in square.iter_mut().zip(lines) {
                    *values = load(bytemuck::cast_slice(&line.0[first..]));
                }
                for ((lane, total), values) in (first..).zip(totals).zip(&transposed(square)) {
                    let (mut values, share) = (*values, total.recip());
                    values.iter_mut().for_each(|value| *value *= share);
                    store(values, &mut output[lane * stride + feature..][..lines.len()]);
                }
            }
        }
    }
}

#[inline(always)]
fn paired(first: [f32; LANES], second: [f32; LANES]) -> [u32; LANES] {
    let mut words = [0; LANES];
    for lane in 0..LANES {
        words[lane] = bf16_pair(first[lane], second[lane]);
    }
    words
}
