//! A convolution's two passes: patches, one matrix product, bias and ReLU, a block of images at a time
//! so that everything stays in cache.

use faer::{Accum, MatRef};
use rayon::prelude::*;

use super::kernels::{
    MAX_PARTS, Saved, Slopes, activate, add, add_positions, deactivate, multiply, view, view_mut, zeros,
};
use super::skipping;
use crate::layer::Geometry;

/// The patches of one block take about this many values: 256 KiB.
const BLOCK_VALUES: usize = 1 << 16;
/// With fewer rows in its product, a part would spend its time reading the weights.
const MIN_PRODUCT_ROWS: usize = 64;
const MIN_PART_IMAGES: usize = 32;
/// A line of a first layer's patch is no longer than this: 5 pixels of up to 3 channels.
const SHORT_RUN: usize = 16;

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

pub(super) fn backward(layer: &Geometry, saved: &Saved, output_slopes: &[f32], wants_input: bool) -> Slopes {
    let (inputs, outputs) = (layer.input_values(), layer.output_values());
    let rows = saved.input.len() / inputs;
    let ((part, block), frame) = (cuts(layer, rows), Frame::of(layer));
    let mut input_slopes = zeros(if wants_input { saved.input.len() } else { 0 });
    let mut targets: Vec<&mut [f32]> = input_slopes.chunks_mut(part * inputs).collect();
    targets.resize_with(rows.div_ceil(part), Default::default);

    let skips = skipping::pays(saved.input, layer.outputs);
    let part_slopes = |(index, target): (usize, &mut [f32])| {
        let (mut weight, mut bias) = (vec![0.0; saved.weight.len()], vec![0.0; layer.outputs]);
        let (mut scratch, mut slopes) = (Scratch::new(&frame), Vec::new());
        let (first, end) = (index * part, rows.min((index + 1) * part));
        for start in (first..end).step_by(block) {
            let stop = end.min(start + block);
            let span = start * outputs..stop * outputs;
            slopes.clear();
            slopes.extend(output_slopes[span.clone()].iter().zip(&saved.output[span]).map(deactivate(layer)));
            add_positions(&mut bias, &slopes);

            let patches = patches(layer, &saved.input[start * inputs..stop * inputs], &mut scratch);
            multiply(
                view_mut(&mut weight, layer.outputs),
                Accum::Add,
                patches.transpose(),
                view(&slopes, layer.outputs),
                skips,
            );
            if wants_input {
                let target = &mut target[(start - first) * inputs..(stop - first) * inputs];
                spread(layer, &slopes, view(saved.weight, layer.outputs), target, &mut scratch);
            }
        }
        (weight, bias)
    };
    let mut parts = targets.into_par_iter().enumerate().map(part_slopes).collect::<Vec<_>>().into_iter();
    let (mut weight, mut bias) =
        parts.next().unwrap_or_else(|| (vec![0.0; saved.weight.len()], vec![0.0; layer.outputs]));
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

/// Buffers that the blocks of a part reuse.
struct Scratch<'a> {
    frame: &'a Frame,
    patches: Vec<f32>,
    /// One image with its border of zeros.
    padded: Vec<f32>,
}

impl<'a> Scratch<'a> {
    fn new(frame: &'a Frame) -> Self {
        Self { frame, patches: Vec::new(), padded: Vec::new() }
    }
}

/// A row for each output position of `images`, holding the inputs that it sees.
fn patches<'a>(layer: &Geometry, images: &'a [f32], scratch: &'a mut Scratch) -> MatRef<'a, f32> {
    let Scratch { frame, patches, padded } = scratch;
    let size = layer.positions() * layer.patch();
    let used = images.len() / layer.input_values() * size;
    patches.resize(used + SHORT_RUN, 0.0);
    padded.clear();
    padded.resize(frame.values + SHORT_RUN, 0.0);
    for (index, image) in images.chunks_exact(layer.input_values()).enumerate() {
        for (line, at) in image.chunks_exact(layer.width * layer.channels).zip(frame.lines()) {
            padded[at..][..line.len()].copy_from_slice(line);
        }
        for (run, &from) in frame.runs.iter().enumerate() {
            let to = index * size + run * frame.run;
            if frame.run <= SHORT_RUN {
                // A copy of fixed size needs no call. What it spills, the next run overwrites.
                patches[to..][..SHORT_RUN].copy_from_slice(&padded[from..][..SHORT_RUN]);
            } else {
                patches[to..][..frame.run].copy_from_slice(&padded[from..][..frame.run]);
            }
        }
    }
    view(&patches[..used], layer.patch())
}

/// Carries `slopes` back through the weight to the patches, and adds those up into `images`.
/// `scratch` must be as [`patches`] left it for the same block.
fn spread(layer: &Geometry, slopes: &[f32], weight: MatRef<f32>, images: &mut [f32], scratch: &mut Scratch) {
    let Scratch { frame, patches, padded } = scratch;
    let (skips, slopes) = (skipping::pays(slopes, layer.patch()), view(slopes, layer.outputs));
    let patches = &mut patches[..slopes.nrows() * layer.patch()];
    multiply(view_mut(patches, layer.patch()), Accum::Replace, slopes, weight.transpose(), skips);
    for (patches, image) in patches
        .chunks_exact(layer.positions() * layer.patch())
        .zip(images.chunks_exact_mut(layer.input_values()))
    {
        padded.fill(0.0);
        for (run, &at) in patches.chunks_exact(frame.run).zip(&frame.runs) {
            add(&mut padded[at..][..frame.run], run);
        }
        for (line, at) in image.chunks_exact_mut(layer.width * layer.channels).zip(frame.lines()) {
            line.copy_from_slice(&padded[at..][..line.len()]);
        }
    }
}

/// Offsets into a padded image. With channels last, each line of a patch is one contiguous run there.
struct Frame {
    values: usize,
    line: usize,
    first_pixel: usize,
    /// The length of a run.
    run: usize,
    /// Where each run of each patch starts, in the order of the patches.
    runs: Vec<usize>,
}

impl Frame {
    fn of(layer: &Geometry) -> Self {
        let Geometry { height, width, channels, kernel, stride, .. } = *layer;
        let (line, [lines, columns]) = ((width + kernel - 1) * channels, layer.output_sides());
        let corners = (0..lines).flat_map(|y| (0..columns).map(move |x| (y * line + x * channels) * stride));
        Self {
            values: (height + kernel - 1) * line,
            line,
            first_pixel: kernel / 2 * (line + channels),
            run: kernel * channels,
            runs: corners.flat_map(|corner| (0..kernel).map(move |down| corner + down * line)).collect(),
        }
    }

    /// Where each line of the image itself starts.
    fn lines(&self) -> impl Iterator<Item = usize> {
        (self.first_pixel..).step_by(self.line)
    }
}
