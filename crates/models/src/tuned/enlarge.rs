//! A sub-pixel layer's rearrangement, as copies of runs: half of an output pixel is two pixels of one line.

use std::ops::Range;

use rayon::prelude::*;

use crate::layer::Geometry;

/// The number of values in an image enlarged to `sides`.
pub(super) fn values(layer: &Geometry, [height, width]: [usize; 2]) -> usize {
    height * width * layer.outputs / 4
}

/// Where each run is before and after.
fn runs(layer: &Geometry, [height, width]: [usize; 2]) -> Vec<[Range<usize>; 2]> {
    let (channels, half) = (layer.outputs / 4, layer.outputs / 2);
    let run = move |y: usize, x: usize| {
        let (before, after) =
            ((y / 2 * layer.width + x / 2) * layer.outputs + y % 2 * half, (y * width + x) * channels);
        let length = half.min((width - x) * channels);
        [before..before + length, after..after + length]
    };
    (0..height).flat_map(|y| (0..width).step_by(2).map(move |x| run(y, x))).collect()
}

/// Moves images from the side `from` of the rearrangement, 0 or 1, to the other. What was cut off is 0.
pub(super) fn rearranged(layer: &Geometry, sides: [usize; 2], images: &[f32], from: usize) -> Vec<f32> {
    let (sizes, runs, to) = ([layer.output_values(), values(layer, sides)], runs(layer, sides), 1 - from);
    let mut moved = vec![0.0; images.len() / sizes[from] * sizes[to]];
    moved.par_chunks_mut(sizes[to]).zip(images.par_chunks(sizes[from])).for_each(|(target, image)| {
        runs.iter().for_each(|run| target[run[to].clone()].copy_from_slice(&image[run[from].clone()]));
    });
    moved
}
