//! Multi-head self-attention within each sequence of a batch.

use burn::prelude::*;
use burn::tensor::activation::softmax;

use super::cpu;
use super::dense::Precision;
use crate::tuned::serves;

/// Scores held at once: half of the largest buffer that every graphics adapter can bind.
const MOST_SCORES: usize = 1 << 24;

/// The part of attention that has no matrices: each token's mix of the values of its own sequence.
#[derive(Debug, Clone)]
pub struct Attention {
    /// How many heads share the width.
    pub heads: usize,
    /// Empty, or for each head what is added to a score, by the key's place less the query's. Each list runs
    /// from −n to n, where n is at least the length of any sequence.
    pub biases: Vec<Vec<f32>>,
    /// Whether its products may be in bf16, where the processor has that.
    pub is_narrow: bool,
}

impl Attention {
    /// From each token's query, key and value, `[tokens, 3 × width]`, to `[tokens, width]`.
    pub fn forward(&self, projected: Tensor<2>, lengths: &[usize]) -> Tensor<2> {
        if !serves(&projected) {
            return self.plain(projected, lengths);
        }
        let [tokens, columns] = projected.dims();
        cpu::map(projected, None, [tokens, columns / 3], |values, output| {
            let heads = (self.heads, &self.biases[..]);
            match cpu::Kernel::of(Precision::Bf16).filter(|_| self.is_narrow) {
                Some(kernel) => cpu::attend_narrowly(values, lengths, heads, kernel, output),
                None => cpu::attend(values, lengths, heads, output),
            }
        })
    }

    /// Neighbours of one length go through together.
    pub(super) fn plain(&self, projected: Tensor<2>, lengths: &[usize]) -> Tensor<2> {
        let width = projected.dims()[1] / 3;
        let size = width / self.heads;
        let mut parts = Vec::new();
        let mut start = 0;
        for run in lengths.chunk_by(|a, b| a == b) {
            let count = run.len();
            let length = run[0];
            let tokens = projected.clone().narrow(0, start, count * length);
            start += count * length;
            let [queries, keys, values] = [0, 1, 2].map(|part| {
                let columns = tokens.clone().narrow(1, part * width, width);
                columns.reshape([count, length, self.heads, size]).swap_dims(1, 2) // [count, heads, length, size]
            });
            let step = (MOST_SCORES / (count * self.heads * length)).max(1);
            let mixed = (0..length).step_by(step).map(|first| {
                let taken = step.min(length - first);
                let queries = queries.clone().narrow(2, first, taken) / (size as f32).sqrt();
                let mut scores = queries.matmul(keys.clone().swap_dims(2, 3));
                if !self.biases.is_empty() {
                    let lines = self.biases.iter().flat_map(|head| {
                        (first..first + taken).flat_map(move |query| cpu::biases_of(head, query, length))
                    });
                    let biases = TensorData::new(lines.copied().collect(), [1, self.heads, taken, length]);
                    scores = scores + Tensor::from_data(biases, &projected.device());
                }
                softmax(scores, 3).matmul(values.clone())
            });
            parts.push(Tensor::cat(mixed.collect(), 2).swap_dims(1, 2).reshape([count * length, width]));
        }
        Tensor::cat(parts, 0)
    }
}
