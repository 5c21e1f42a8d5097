//! From images to the patches that a convolution multiplies, and back.

use faer::{Accum, MatRef};

use super::kernels::{add, multiply, view, view_mut};
use crate::layer::Geometry;

/// A line of a first layer's patch is no longer than this: 5 pixels of up to 3 channels.
const SHORT_RUN: usize = 16;

/// Buffers that the blocks of a part reuse.
pub(super) struct Scratch<'a> {
    frame: &'a Frame,
    patches: Vec<f32>,
    /// One image with its border of zeros.
    padded: Vec<f32>,
}

impl<'a> Scratch<'a> {
    pub fn new(frame: &'a Frame) -> Self {
        Self { frame, patches: Vec::new(), padded: Vec::new() }
    }
}

/// A row for each output position of `images`, holding the inputs that it sees.
pub(super) fn patches<'a>(layer: &Geometry, images: &'a [f32], scratch: &'a mut Scratch) -> MatRef<'a, f32> {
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

/// Carries `gradient` back through the weight to the patches, and adds those up into `images`.
pub(super) fn spread(
    layer: &Geometry,
    gradient: &[f32],
    weight: MatRef<f32>,
    images: &mut [f32],
    scratch: &mut Scratch,
    skips: bool,
) {
    let Scratch { frame, patches, padded } = scratch;
    let gradient = view(gradient, layer.outputs);
    patches.resize(gradient.nrows() * layer.patch(), 0.0);
    padded.resize(frame.values, 0.0);
    multiply(view_mut(patches, layer.patch()), Accum::Replace, gradient, weight.transpose(), skips);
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
pub(super) struct Frame {
    values: usize,
    line: usize,
    first_pixel: usize,
    /// The length of a run.
    run: usize,
    /// Where each run of each patch starts, in the order of the patches.
    runs: Vec<usize>,
}

impl Frame {
    pub fn of(layer: &Geometry) -> Self {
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
