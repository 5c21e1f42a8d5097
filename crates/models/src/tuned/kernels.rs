//! A layer's two passes on plain slices: patches, one matrix product, bias and ReLU, a block of
//! rows at a time so that everything stays in cache. faer picks vector instructions at run time.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use rayon::prelude::*;

use crate::layer::Geometry;

/// The patches of one block take about this many values: 256 KiB.
const BLOCK_VALUES: usize = 1 << 16;
/// A batch is cut into at most this many parts, whatever the number of threads. Their gradients are
/// added in order, so the result does not depend on the machine's cores.
const MAX_PARTS: usize = 8;
/// With fewer rows in its product, a part would spend its time reading the weights.
const MIN_PRODUCT_ROWS: usize = 64;
const MIN_PART_IMAGES: usize = 32;

pub(super) struct Saved<'a> {
    pub input: &'a [f32],
    pub weight: &'a [f32],
    pub output: &'a [f32],
}

pub(super) struct Slopes {
    /// Empty unless it was asked for.
    pub input: Vec<f32>,
    pub weight: Vec<f32>,
    pub bias: Vec<f32>,
}

pub(super) fn forward(layer: &Geometry, input: &[f32], weight: &[f32], bias: &[f32]) -> Vec<f32> {
    let (inputs, outputs) = (layer.input_values(), layer.output_values());
    let rows = input.len() / inputs;
    let (part, block) = cuts(layer, rows);
    let floor = if layer.relu { 0.0 } else { f32::NEG_INFINITY };
    let mut output = vec![0.0; rows * outputs];
    output.par_chunks_mut(part * outputs).zip(input.par_chunks(part * inputs)).for_each(|(output, input)| {
        let mut scratch = Vec::new();
        for (output, input) in output.chunks_mut(block * outputs).zip(input.chunks(block * inputs)) {
            multiply(output, Accum::Replace, patches(layer, input, &mut scratch), view(weight, layer.outputs));
            for position in output.chunks_exact_mut(layer.outputs) {
                for (value, bias) in position.iter_mut().zip(bias) {
                    // Not `max`, which would hide a NaN.
                    *value = if *value + bias < floor { floor } else { *value + bias };
                }
            }
        }
    });
    output
}

pub(super) fn backward(layer: &Geometry, saved: &Saved, output_slopes: &[f32], wants_input: bool) -> Slopes {
    let (inputs, outputs) = (layer.input_values(), layer.output_values());
    let rows = saved.input.len() / inputs;
    let (part, block) = cuts(layer, rows);
    let mut input_slopes = vec![0.0; if wants_input { saved.input.len() } else { 0 }];
    let mut targets: Vec<&mut [f32]> = input_slopes.chunks_mut(part * inputs).collect();
    targets.resize_with(rows.div_ceil(part), Default::default);

    let part_slopes = |(index, target): (usize, &mut [f32])| {
        let (mut weight, mut bias) = (vec![0.0; saved.weight.len()], vec![0.0; layer.outputs]);
        let (mut scratch, mut slopes) = (Vec::new(), Vec::new());
        let (first, end) = (index * part, rows.min((index + 1) * part));
        for start in (first..end).step_by(block) {
            let stop = end.min(start + block);
            let span = start * outputs..stop * outputs;
            let pairs = output_slopes[span.clone()].iter().zip(&saved.output[span]);
            let floor = if layer.relu { 0.0 } else { f32::NEG_INFINITY };
            slopes.clear();
            slopes.extend(pairs.map(|(&slope, &output)| if output > floor { slope } else { 0.0 }));
            slopes.chunks_exact(layer.outputs).for_each(|position| add(&mut bias, position));

            let slopes = view(&slopes, layer.outputs);
            let patches = patches(layer, &saved.input[start * inputs..stop * inputs], &mut scratch);
            multiply(&mut weight, Accum::Add, patches.transpose(), slopes);
            if wants_input {
                let target = &mut target[(start - first) * inputs..(stop - first) * inputs];
                spread(layer, slopes, view(saved.weight, layer.outputs), target, &mut scratch);
            }
        }
        (weight, bias)
    };
    let mut parts = targets.into_par_iter().enumerate().map(part_slopes).collect::<Vec<_>>().into_iter();
    let (mut weight, mut bias) = parts.next().unwrap_or_else(|| (vec![0.0; saved.weight.len()], vec![0.0; layer.outputs]));
    for (more_weight, more_bias) in parts {
        add(&mut weight, &more_weight);
        add(&mut bias, &more_bias);
    }
    Slopes { input: input_slopes, weight, bias }
}

/// The images in a part, which one thread takes, and in a block of that part.
fn cuts(layer: &Geometry, rows: usize) -> (usize, usize) {
    let least = MIN_PRODUCT_ROWS.div_ceil(layer.positions());
    let part = rows.div_ceil(MAX_PARTS).max(least).max(MIN_PART_IMAGES);
    let block = (BLOCK_VALUES / (layer.positions() * layer.patch())).max(least);
    (part, part.div_ceil(part.div_ceil(block)))
}

/// A row for each output position of `images`, holding the inputs that it sees.
fn patches<'a>(layer: &Geometry, images: &'a [f32], scratch: &'a mut Vec<f32>) -> MatRef<'a, f32> {
    if layer.is_dense() {
        return view(images, layer.patch());
    }
    let size = layer.positions() * layer.patch();
    scratch.clear();
    scratch.resize(images.len() / layer.input_values() * size, 0.0);
    for (patches, image) in scratch.chunks_exact_mut(size).zip(images.chunks_exact(layer.input_values())) {
        for_each_run(layer, |patch, pixel, count| patches[patch..][..count].copy_from_slice(&image[pixel..][..count]));
    }
    view(scratch, layer.patch())
}

/// Carries `slopes` back through the weight to the patches, and adds those into `images`.
fn spread(layer: &Geometry, slopes: MatRef<f32>, weight: MatRef<f32>, images: &mut [f32], scratch: &mut Vec<f32>) {
    if layer.is_dense() {
        return multiply(images, Accum::Replace, slopes, weight.transpose());
    }
    scratch.resize(slopes.nrows() * layer.patch(), 0.0);
    multiply(scratch, Accum::Replace, slopes, weight.transpose());
    for (patches, image) in scratch.chunks_exact(layer.positions() * layer.patch()).zip(images.chunks_exact_mut(layer.input_values())) {
        for_each_run(layer, |patch, pixel, count| add(&mut image[pixel..][..count], &patches[patch..][..count]));
    }
}

/// Calls `visit(offset in the patches, offset in the image, length)` for each line of each patch,
/// less the padding. With channels last, such a line is contiguous in both.
fn for_each_run(layer: &Geometry, mut visit: impl FnMut(usize, usize, usize)) {
    let Geometry { height, width, channels, kernel, stride, .. } = *layer;
    let padding = kernel / 2;
    // The taps of the kernel that fall inside a side of the image.
    let taps = |position: usize, side: usize| padding.saturating_sub(position * stride)..kernel.min(side + padding - position * stride);
    let [lines, columns] = layer.output_sides();
    for line in 0..lines {
        for column in 0..columns {
            let across = taps(column, width);
            for down in taps(line, height) {
                let patch = ((line * columns + column) * kernel + down) * kernel + across.start;
                let pixel = (line * stride + down - padding) * width + column * stride + across.start - padding;
                visit(patch * channels, pixel * channels, across.len() * channels);
            }
        }
    }
}

fn view(values: &[f32], columns: usize) -> MatRef<'_, f32> {
    MatRef::from_row_major_slice(values, values.len() / columns, columns)
}

fn multiply(into: &mut [f32], accumulate: Accum, left: MatRef<f32>, right: MatRef<f32>) {
    matmul(MatMut::from_row_major_slice_mut(into, left.nrows(), right.ncols()), accumulate, left, right, 1.0, Par::Seq);
}

fn add(sums: &mut [f32], values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
}
