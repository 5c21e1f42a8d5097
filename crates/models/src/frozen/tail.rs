//! The last blocks of a transformer, with their dense layers open to training.

use burn::prelude::*;

use super::dense::{Activation, Dense};
use super::norm::Norm;
use super::transformer::{Block, Transformer};
use crate::{Architecture, Network};

/// A block's dense layers: the projection, the attention's output, and the two that feed forward.
const LAYERS: usize = 4;

impl Block {
    fn layers(&self) -> [&Dense; LAYERS] {
        [&self.projection, &self.output, &self.feed_forward.expand, &self.feed_forward.contract]
    }

    /// The inputs and outputs of each.
    fn sizes(&self) -> [[usize; 2]; LAYERS] {
        let [joined, width, inner, _] = self.layers().map(|layer| layer.outputs);
        [[width, joined], [width, width], [width, inner], [inner, width]]
    }
}

impl Transformer {
    /// The blocks before the last `count`, and those.
    fn split(&self, count: usize) -> (&[Block], &[Block]) {
        self.blocks.split_at(self.blocks.len().saturating_sub(count))
    }

    /// What reaches the last `count` blocks.
    pub fn before_tail(&self, tokens: Tensor<2>, lengths: &[usize], count: usize) -> Tensor<2> {
        let tokens = if self.norms_first { tokens } else { self.norm.forward(tokens) };
        self.split(count).0.iter().fold(tokens, |tokens, block| self.through(block, tokens, lengths))
    }

    /// The shape of each dense layer of the last `count` blocks, in order.
    pub fn tail_shapes(&self, count: usize) -> Vec<Architecture> {
        let sizes = self.split(count).1.iter().flat_map(Block::sizes);
        sizes.map(|[inputs, outputs]| Architecture::new([1, 1, inputs], &[], &[], outputs)).collect()
    }

    /// Copies of those layers, without their activations.
    pub fn tail_layers(&self, count: usize, device: &Device) -> Vec<Network> {
        let copy = |(layer, [inputs, outputs]): (&Dense, [usize; 2])| {
            // Packed weights are read back through the layer itself.
            let bias = layer.apply(Tensor::zeros([1, inputs], device), None, Activation::None);
            let weight = layer.apply(Tensor::eye(inputs, device), None, Activation::None) - bias.clone();
            Network::affine(weight, bias.reshape([outputs]))
        };
        self.split(count)
            .1
            .iter()
            .flat_map(|block| block.layers().into_iter().zip(block.sizes()))
            .map(copy)
            .collect()
    }

    /// From [`Self::before_tail`] to the output, through `layers` in place of its own. Gradients pass through it.
    pub fn tail(&self, mut tokens: Tensor<2>, lengths: &[usize], layers: &[Network]) -> Tensor<2> {
        let half =
            |tokens: Tensor<2>, norm: &Norm, inner: &dyn Fn(Tensor<2>) -> Tensor<2>| match self.norms_first {
                true => inner(norm.plain(tokens.clone())) + tokens,
                false => norm.plain(inner(tokens.clone()) + tokens),
            };
        let (layers, _) = layers.as_chunks::<LAYERS>();
        for (block, [projection, output, expand, contract]) in self.split(layers.len()).1.iter().zip(layers) {
            let attend = |input| output.forward(self.attention.plain(projection.forward(input), lengths));
            let feed =
                |input| contract.forward(block.feed_forward.expand.activation.plain(expand.forward(input)));
            tokens = half(half(tokens, &block.norm, &attend), &block.feed_forward.norm, &feed);
        }
        if self.norms_first { self.norm.plain(tokens) } else { tokens }
    }

    /// Takes `layers`, which have the [`Self::tail_shapes`], for its own.
    pub fn replace_tail(&mut self, layers: &[Network], device: &Device) {
        let first = self.blocks.len().saturating_sub(layers.len() / LAYERS);
        let own =
            self.blocks[first..].iter_mut().flat_map(|Block { projection, output, feed_forward, .. }| {
                [projection, output, &mut feed_forward.expand, &mut feed_forward.contract]
            });
        for (own, (geometry, [weight, bias])) in own.zip(layers.iter().flat_map(Network::layers)) {
            let weight: Vec<f32> = weight.iter().collect();
            let by_output =
                (0..geometry.outputs).flat_map(|output| weight[output..].iter().step_by(geometry.outputs));
            *own = Dense::new(by_output.copied().collect(), bias.iter().collect(), own.activation, device);
        }
    }
}
