//! A convolution's two passes: patches, one matrix product, bias and ReLU, a block of images at a time
//! so that everything stays in cache.

use faer::Accum;
use rayon::prelude::*;

use super::kernels::{
    LayerGradients, MAX_PARTS, Saved, activate, add, add_positions, deactivate, multiply, view, view_mut,
    zeros,
};
use super::patches::{Frame, Scratch, patches, spread};
use super::skipping;
use crate::layer::Geometry;

/// The patches of one block take about this many values: 256 KiB.
const BLOCK_VALUES: usize = 1 << 16;
/// With fewer rows in its product, a part would spend its time reading the weights.
const MIN_PRODUCT_ROWS: usize = 64;
const MIN_PART_IMAGES: usize = 32;

pub(super) fn forward(
    layer: &Geometry,
    input: &[f32],
    weight: &[f32],
    bias: &[f32],
    skips: bool,
) -> Vec<f32> {
    let (inputs, outputs) = (layer.input_values(), layer.output_values());
    let rows = input.len() / inputs;
    let ((part, block), frame) = (cuts(layer, rows), Frame::of(layer));
    let mut output = zeros(rows * outputs);
    output.par_chunks_mut(part * outputs).zip(input.par_chunks(part * inputs)).for_each(|(output, input)| {
        let mut scratch = Scratch::new(&frame);
        for (output, input) in output.chunks_mut(block * outputs).zip(input.chunks(block * inputs)) {
            multiply(
                view_mut(output, layer.outputs),
                Accum::Replace,
                patches(layer, input, &mut scratch),
                view(weight, layer.outputs),
                skips,
            );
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
    let skips = skipping::pays(saved.input, layer.outputs);
    summed_parts(layer, layer, saved, output_gradient, wants_input, |block, scratch| {
        multiply(
            view_mut(block.weight_gradient, layer.outputs),
            Accum::Add,
            patches(layer, block.input, scratch).transpose(),
            view(block.gradient, layer.outputs),
            skips,
        );
        if wants_input {
            let (weight, skips) =
                (view(saved.weight, layer.outputs), skipping::pays(block.gradient, layer.patch()));
            spread(layer, block.gradient, weight, block.input_gradient, scratch, skips);
        }
    })
}

/// Some images in a backward pass.
pub(super) struct Block<'a> {
    pub input: &'a [f32],
    /// Before any ReLU.
    pub gradient: &'a [f32],
    /// To be added to.
    pub weight_gradient: &'a mut [f32],
    /// To be written, if they are wanted.
    pub input_gradient: &'a mut [f32],
}

/// A backward pass that does `work` on every block, with room for the patches of `patched`.
pub(super) fn summed_parts(
    layer: &Geometry,
    patched: &Geometry,
    saved: &Saved,
    output_gradient: &[f32],
    wants_input: bool,
    work: impl Fn(Block, &mut Scratch) + Sync,
) -> LayerGradients {
    let (inputs, outputs) = (layer.input_values(), layer.output_values());
    let rows = saved.input.len() / inputs;
    let ((part, block), frame) = (cuts(patched, rows), Frame::of(patched));
    let mut input_gradient = zeros(if wants_input { saved.input.len() } else { 0 });
    let mut targets: Vec<&mut [f32]> = input_gradient.chunks_mut(part * inputs).collect();
    targets.resize_with(rows.div_ceil(part), Default::default);

    let part_gradient = |(index, target): (usize, &mut [f32])| {
        let (mut weight, mut bias) = (vec![0.0; saved.weight.len()], vec![0.0; layer.outputs]);
        let (mut scratch, mut gradient) = (Scratch::new(&frame), Vec::new());
        let (first, end, mut targets) =
            (index * part, rows.min((index + 1) * part), target.chunks_mut(block * inputs));
        for start in (first..end).step_by(block) {
            let stop = end.min(start + block);
            let span = start * outputs..stop * outputs;
            gradient.clear();
            gradient
                .extend(output_gradient[span.clone()].iter().zip(&saved.output[span]).map(deactivate(layer)));
            add_positions(&mut bias, &gradient);
            let (input, input_gradient) =
                (&saved.input[start * inputs..stop * inputs], targets.next().unwrap_or_default());
            work(
                Block { input, gradient: &gradient, weight_gradient: &mut weight, input_gradient },
                &mut scratch,
            );
        }
        (weight, bias)
    };
    let mut parts = targets.into_par_iter().enumerate().map(part_gradient).collect::<Vec<_>>().into_iter();
    let (mut weight, mut bias) =
        parts.next().unwrap_or_else(|| (vec![0.0; saved.weight.len()], vec![0.0; layer.outputs]));
    for (more_weight, more_bias) in parts {
        add(&mut weight, &more_weight);
        add(&mut bias, &more_bias);
    }
    LayerGradients { input: input_gradient, weight, bias }
}

/// The images in a part, which one thread takes, and in a block of that part.
pub(super) fn cuts(layer: &Geometry, rows: usize) -> (usize, usize) {
    let least = MIN_PRODUCT_ROWS.div_ceil(layer.positions());
    let part = rows.div_ceil(MAX_PARTS).max(least).max(MIN_PART_IMAGES);
    let block = (BLOCK_VALUES / (layer.positions() * layer.patch())).max(least);
    (part, part.div_ceil(part.div_ceil(block)))
}
