//! A residual network, with its batch norms folded into its convolutions.

use burn::prelude::*;

use super::convolution::{Convolution, Window};

const POOL: Window = Window { kernel: 3, stride: 2, padding: 1 };

/// From images to the features at each position of its last stage.
#[derive(Debug)]
pub struct ResNet {
    /// Before the max pooling. It ends in a ReLU.
    pub stem: Convolution,
    /// Those of all stages, in order.
    pub blocks: Vec<Residual>,
}

/// Some convolutions, added to their input.
#[derive(Debug)]
pub struct Residual {
    /// All but the last.
    pub inner: Vec<Convolution>,
    /// Its activation comes after the sum.
    pub last: Convolution,
    /// Brings the input to the shape of the output, where they differ.
    pub shortcut: Option<Convolution>,
}

impl ResNet {
    /// Keeps the layout, `[batch, height, width, channels]`.
    pub fn forward(&self, images: Tensor<4>) -> Tensor<4> {
        self.blocks.iter().fold(POOL.max_pool(self.stem.forward(images, None)), |input, block| {
            let inner = block.inner.iter().fold(input.clone(), |values, layer| layer.forward(values, None));
            let shortcut = match &block.shortcut {
                Some(layer) => layer.forward(input, None),
                None => input,
            };
            block.last.forward(inner, Some(shortcut))
        })
    }
}
