//! The pretrained encoders. Their weights never change, but `tail` can train copies of a transformer's last blocks.
//!
//! A [`Transformer`] reads sequences and a [`ResNet`] images. Both are made of the same few layers, such as
//! [`Dense`] and [`Norm`], which take a checkpoint's weights as plain numbers. Each layer has a path in Burn's
//! own operations, for any backend, and on the `cpu` backend a fused one in `cpu/` that the tests compare with it.
//!
//! A batch of sequences is one matrix with a row for each token, beside a list of lengths, so nothing is padded.
//! Images are `[batch, height, width, channels]`.

mod attention;
mod convolution;
mod cpu;
mod dense;
mod norm;
mod resnet;
mod tail;
mod transformer;

pub use attention::Attention;
pub use convolution::{Convolution, Window};
pub use dense::{Activation, Dense, Precision};
pub use norm::Norm;
pub use resnet::{ResNet, Residual};
pub use transformer::{Block, FeedForward, Transformer};

#[cfg(test)]
mod tests;
