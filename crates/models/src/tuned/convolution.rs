//! A convolution's two passes, a block of images at a time so that everything stays in cache.

use rayon::prelude::*;

use super::kernels::{LayerGradients, MAX_PARTS, Saved, add, add_positions, deactivate, floor, written};
use super::patches::Patches;
use super::product::{Store, with_slack};
use crate::layer::Geometry;

/// A block's inputs and outputs take about this many values: 256 KiB.
const BLOCK_VALUES: usize = 1 << 16;
/// With fewer rows in its product, a block would spend its time reading the weights.
const MIN_PRODUCT_ROWS: usize = 96;
const MIN_PART_IMAGES: usize = 32;

pub(super) fn forward(layer: &Geometry, input: &[f32], weight: &[f32], bias: &[f32]) -> Vec<f32> {
    let (patches, weight) = (patches(layer, layer, input), with_slack(weight, layer.outputs));
    in_blocks(
        layer,
        input,
        || (),
        |input, output, ()| patches.times(input, &weight, Store::Activate(bias, floor(layer)), output),
    )
}

pub(super) fn backward(
    layer: &Geometry,
    saved: &Saved,
    output_gradient: &[f32],
    wants_input: bool,
) -> LayerGradients {
    let patches = patches(layer, layer, saved.input);
    let spreading = wants_input.then(|| patches.spreading(saved.weight));
    summed_parts(
        layer,
        saved,
        output_gradient,
        wants_input,
        || (),
        |block, ()| {
            patches.add_transposed_times(
                block.input,
                &with_slack(block.gradient, layer.outputs),
                block.weight_gradient,
            );
            if let Some(spreading) = &spreading {
                patches.spread(spreading, block.gradient, block.input_gradient);
            }
        },
    )
}

/// Those of `patched`, for the blocks that `layer` cuts its `input` into.
pub(super) fn patches(layer: &Geometry, patched: &Geometry, input: &[f32]) -> Patches {
    Patches::of(patched, cuts(layer, input.len() / layer.input_values()).1)
}

/// A forward pass that has `work` write the output of every block. Each part has a `scratch` of its own.
pub(super) fn in_blocks<T>(
    layer: &Geometry,
    input: &[f32],
    scratch: impl Fn() -> T + Sync,
    work: impl Fn(&[f32], &mut [f32], &mut T) + Sync,
) -> Vec<f32> {
    let (inputs, outputs) = (layer.input_values(), layer.output_values());
    let (part, block) = cuts(layer, input.len() / inputs);
    written(input.len() / inputs * outputs, part * outputs, |index, output| {
        let mut scratch = scratch();
        for (output, input) in
            output.chunks_mut(block * outputs).zip(input[index * part * inputs..].chunks(block * inputs))
        {
            work(&input[..output.len() / outputs * inputs], output, &mut scratch);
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
    /// To be written; empty unless they are wanted.
    pub input_gradient: &'a mut [f32],
}

/// A backward pass that does `work` on every block. Each part has a `scratch` of its own, and a gradient the size of the
/// saved weight.
pub(super) fn summed_parts<T>(
    layer: &Geometry,
    saved: &Saved,
    output_gradient: &[f32],
    wants_input: bool,
    scratch: impl Fn() -> T + Sync,
    work: impl Fn(Block, &mut T) + Sync,
) -> LayerGradients {
    let (inputs, outputs) = (layer.input_values(), layer.output_values());
    let rows = saved.input.len() / inputs;
    let (part, block) = cuts(layer, rows);
    let sums: Vec<_> = (0..rows.div_ceil(part)).map(|_| std::sync::OnceLock::new()).collect();
    let of_part = |index: usize, target: &mut [f32]| {
        let (mut weight, mut bias) = (vec![0.0; saved.weight.len()], vec![0.0; layer.outputs]);
        let (mut scratch, mut gradient, mut targets) =
            (scratch(), Vec::new(), target.chunks_mut(block * inputs));
        let end = rows.min((index + 1) * part);
        for start in (index * part..end).step_by(block) {
            let stop = end.min(start + block);
            let span = start * outputs..stop * outputs;
            deactivate(layer, &output_gradient[span.clone()], &saved.output[span], &mut gradient);
            add_positions(&mut bias, &gradient);
            let (input, input_gradient) =
                (&saved.input[start * inputs..stop * inputs], targets.next().unwrap_or_default());
            work(
                Block { input, gradient: &gradient, weight_gradient: &mut weight, input_gradient },
                &mut scratch,
            );
        }
        sums[index].get_or_init(|| (weight, bias));
    };
    let input = match wants_input {
        true => written(saved.input.len(), part * inputs, of_part),
        false => {
            (0..sums.len()).into_par_iter().for_each(|index| of_part(index, &mut []));
            Vec::new()
        }
    };
    let mut parts = sums.into_iter().filter_map(std::sync::OnceLock::into_inner);
    let (mut weight, mut bias) =
        parts.next().unwrap_or_else(|| (vec![0.0; saved.weight.len()], vec![0.0; layer.outputs]));
    for (more_weight, more_bias) in parts {
        add(&mut weight, &more_weight);
        add(&mut bias, &more_bias);
    }
    LayerGradients { input, weight, bias }
}

/// The images in a part, which one thread takes, and in a block of that part.
fn cuts(layer: &Geometry, rows: usize) -> (usize, usize) {
    let least = MIN_PRODUCT_ROWS.div_ceil(layer.positions());
    let least = if super::winograd::suits(layer) { super::winograd::least_images(layer) } else { least };
    let part = rows.div_ceil(MAX_PARTS).max(least).max(MIN_PART_IMAGES);
    let block = (BLOCK_VALUES / (layer.input_values() + layer.output_values())).max(least);
    (part, part.div_ceil(part.div_ceil(block)))
}
