//! A convolution with far fewer outputs than channels, such as a decoder's last, whose outputs would not fill a vector.
//!
//! With a stride of 1 it is the transpose of its mirror: the convolution from its outputs to its channels, with the kernel
//! reversed. So each pass here is the other pass of that mirror.

use super::convolution::{in_blocks, patches, summed_parts};
use super::kernels::{LayerGradients, Saved, activate};
use super::product::{Store, with_slack};
use crate::layer::Geometry;

pub(super) fn suits(layer: &Geometry) -> bool {
    layer.stride == 1 && 2 * layer.outputs <= layer.channels && layer.outputs < 8
}

pub(super) fn forward(layer: &Geometry, input: &[f32], weight: &[f32], bias: &[f32]) -> Vec<f32> {
    let patches = patches(layer, &mirror(layer), input);
    let spreading = patches.spreading(&mirrored(layer, weight));
    in_blocks(
        layer,
        input,
        || (),
        |input, output, ()| {
            patches.spread(&spreading, input, output);
            activate(layer, output, bias);
        },
    )
}

pub(super) fn backward(
    layer: &Geometry,
    saved: &Saved,
    output_gradient: &[f32],
    wants_input: bool,
) -> LayerGradients {
    let (mirror, weight) = (mirror(layer), mirrored(layer, saved.weight));
    let (patches, weight) = (patches(layer, &mirror, saved.input), with_slack(&weight, layer.channels));
    let found = summed_parts(
        layer,
        saved,
        output_gradient,
        wants_input,
        || (),
        |block, ()| {
            patches.add_transposed_times(
                block.gradient,
                &with_slack(block.input, layer.channels),
                block.weight_gradient,
            );
            if wants_input {
                patches.times(block.gradient, &weight, Store::Replace, block.input_gradient);
            }
        },
    );
    LayerGradients { weight: mirrored(&mirror, &found.weight), ..found }
}

fn mirror(layer: &Geometry) -> Geometry {
    Geometry { channels: layer.outputs, outputs: layer.channels, ..*layer }
}

/// The weight of the mirror of `layer`.
fn mirrored(layer: &Geometry, weight: &[f32]) -> Vec<f32> {
    let taps = weight.chunks_exact(layer.channels * layer.outputs).rev();
    taps.flat_map(|tap| {
        (0..layer.outputs).flat_map(|output| tap[output..].iter().step_by(layer.outputs).copied())
    })
    .collect()
}
