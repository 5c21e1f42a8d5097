//! The transformer encoder of BERT, ViT and their kin.

use burn::prelude::*;
use rayon::prelude::*;

use super::attention::Attention;
use super::cpu::Kernel;
use super::dense::{Dense, Precision};
use super::norm::Norm;

/// A stack of blocks, from tokens to tokens of the same width.
#[derive(Debug)]
pub struct Transformer {
    /// How the tokens of a sequence meet, in every block.
    pub attention: Attention,
    /// In order.
    pub blocks: Vec<Block>,
    /// Whether each half of a block is normalised before it, as in ViT, or after it, as in BERT. The
    /// stack's own `norm` stands at the other end.
    pub norms_first: bool,
    /// Of the output if `norms_first`, else of the input.
    pub norm: Norm,
}

/// Attention, then a small network on each token. Each adds to its own input.
#[derive(Debug)]
pub struct Block {
    /// Of the attention.
    pub norm: Norm,
    /// To the queries, keys and values, side by side.
    pub projection: Dense,
    /// From the mixed values.
    pub output: Dense,
    /// The second half.
    pub feed_forward: FeedForward,
}

/// Two layers on each token.
#[derive(Debug)]
pub struct FeedForward {
    /// Before or after them.
    pub norm: Norm,
    /// With the activation.
    pub expand: Dense,
    /// Back to the width of a token.
    pub contract: Dense,
}

impl Transformer {
    /// `tokens` is `[tokens, width]`: sequences of these `lengths`, none of them 0, one after another.
    pub fn forward(&self, tokens: Tensor<2>, lengths: &[usize]) -> Tensor<2> {
        let tokens = self.before_tail(tokens, lengths, 0);
        if self.norms_first { self.norm.forward(tokens) } else { tokens }
    }

    /// That of a token.
    pub fn width(&self) -> usize {
        self.blocks.first().map_or(0, |block| block.output.outputs)
    }

    /// On the `cpu` backend, has its blocks go from `f32` to this `precision`. Attention takes bf16 with either.
    pub fn narrow(&mut self, precision: Precision) {
        if precision == Precision::F32 {
            return;
        }
        self.attention.is_narrow = true;
        let kernel = Kernel::of(precision);
        self.blocks.par_iter_mut().for_each(|Block { projection, output, feed_forward, .. }| {
            for layer in [projection, output, &mut feed_forward.expand, &mut feed_forward.contract] {
                layer.narrow(precision, kernel);
            }
        });
    }

    pub(super) fn through(&self, block: &Block, tokens: Tensor<2>, lengths: &[usize]) -> Tensor<2> {
        let attended = add_to(tokens, &block.norm, self.norms_first, &block.output, |input| {
            self.attention.forward(block.projection.forward(input, None), lengths)
        });
        block.feed_forward.forward(attended, self.norms_first)
    }
}

impl FeedForward {
    /// `tokens` plus what the layers make of them.
    pub fn forward(&self, tokens: Tensor<2>, norms_first: bool) -> Tensor<2> {
        add_to(tokens, &self.norm, norms_first, &self.contract, |input| self.expand.forward(input, None))
    }
}

/// `tokens + last(inner(tokens))`, with `norm` before or after.
fn add_to(
    tokens: Tensor<2>,
    norm: &Norm,
    norms_first: bool,
    last: &Dense,
    inner: impl FnOnce(Tensor<2>) -> Tensor<2>,
) -> Tensor<2> {
    match norms_first {
        true => last.forward(inner(norm.forward(tokens.clone())), Some(tokens)),
        false => norm.forward(last.forward(inner(tokens.clone()), Some(tokens))),
    }
}
