//! A convolution with far fewer outputs than channels, such as a decoder's last.
//!
//! With a stride of 1 it is the transpose of its mirror: the convolution from its outputs to its channels,
//! with the kernel reversed. The mirror's patches are smaller, so both passes use those.

use faer::Accum;
use rayon::prelude::*;

use super::convolution::{cuts, summed_parts};
use super::kernels::{LayerGradients, Saved, activate, multiply, view, view_mut, zeros};
use super::patches::{Frame, Scratch, patches, spread};
use crate::layer::Geometry;

pub(super) fn suits(layer: &Geometry) -> bool {
    layer.stride == 1 && 2 * layer.outputs <= layer.channels
}

pub(super) fn forward(
    layer: &Geometry,
    input: &[f32],
    weight: &[f32],
    bias: &[f32],
    _skips: bool,
) -> Vec<f32> {
    let (mirror, weight) = (mirror(layer), mirrored(layer, weight));
    let (inputs, outputs) = (layer.input_values(), layer.output_values());
    let rows = input.len() / inputs;
    let ((part, block), frame) = (cuts(&mirror, rows), Frame::of(&mirror));
    let mut output = zeros(rows * outputs);
    output.par_chunks_mut(part * outputs).zip(input.par_chunks(part * inputs)).for_each(|(output, input)| {
        let mut scratch = Scratch::new(&frame);
        for (output, input) in output.chunks_mut(block * outputs).zip(input.chunks(block * inputs)) {
            spread(&mirror, input, view(&weight, layer.channels), output, &mut scratch, false);
            activate(layer, output, bias);
        }
    });
    output
}

pub(super) fn backward(
    layer: &Geometry,
    saved: &Saved,
    output_gradient: &[f32],
    wants_input: bool,
) -> LayerGradients {
    let (mirror, weight) = (mirror(layer), mirrored(layer, saved.weight));
    let found = summed_parts(layer, &mirror, saved, output_gradient, wants_input, |block, scratch| {
        let patches = patches(&mirror, block.gradient, scratch);
        let inputs = view(block.input, layer.channels);
        multiply(
            view_mut(block.weight_gradient, layer.channels),
            Accum::Add,
            patches.transpose(),
            inputs,
            false,
        );
        if wants_input {
            let target = view_mut(block.input_gradient, layer.channels);
            multiply(target, Accum::Replace, patches, view(&weight, layer.channels), false);
        }
    });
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
