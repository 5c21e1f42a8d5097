//! Where a convolution's patches lie in a block of images. Nothing is copied, and the zeros around an image are never
//! multiplied: positions are sorted by which part of the kernel falls inside it.

use std::ops::Range;

use super::product::{LANES, Left, Right, Store, multiply, steps, transposed};
use crate::layer::Geometry;

pub(super) struct Patches {
    layer: Geometry,
    regions: Vec<Region>,
    images: usize,
}

/// Positions that see the image through the same part of the kernel. Their lists go image by image.
struct Region {
    /// The lines of that part, and the values of each.
    lines: Range<usize>,
    run: Range<usize>,
    /// Where each position's patch starts in the inputs, and where its outputs do.
    corners: Vec<usize>,
    outputs: Vec<usize>,
    /// Where each value of a patch is from its start, and which row of the weight is its own.
    taps: Vec<usize>,
    weights: Vec<usize>,
}

/// Along one axis: the stretches of positions that keep the same taps, and those taps.
fn stretches(side: usize, Geometry { kernel, stride, .. }: Geometry) -> Vec<[Range<usize>; 2]> {
    let mut found: Vec<[Range<usize>; 2]> = Vec::new();
    for position in 0..side.div_ceil(stride) {
        let taps =
            (kernel / 2).saturating_sub(position * stride)..kernel.min(side + kernel / 2 - position * stride);
        match found.last_mut() {
            Some([positions, same]) if *same == taps => positions.end += 1,
            _ => found.push([position..position + 1, taps]),
        }
    }
    found
}

/// Each sum of one offset from each range times its step, with the last changing fastest.
fn sums(axes: [(Range<usize>, usize); 3], first: usize) -> Vec<usize> {
    let [(outer, a), (middle, b), (inner, c)] = axes;
    let mut found = Vec::with_capacity(outer.len() * middle.len() * inner.len());
    for start in outer.flat_map(|i| middle.clone().map(move |j| first + i * a + j * b)) {
        found.extend(inner.clone().map(|k| start + k * c));
    }
    found
}

impl Patches {
    /// For blocks of so many `images` at most.
    pub fn of(layer: &Geometry, images: usize) -> Self {
        let Geometry { height, width, channels, kernel, stride, outputs, .. } = *layer;
        let (line, across) = (width * channels, layer.output_sides()[1]);
        let region = |[ys, lines]: [Range<usize>; 2], [xs, columns]: [Range<usize>; 2]| {
            let inside = |positions: &Range<usize>, taps: &Range<usize>| {
                positions.start * stride + taps.start - kernel / 2
            };
            let (first, run) = (
                inside(&ys, &lines) * line + inside(&xs, &columns) * channels,
                columns.start * channels..columns.end * channels,
            );
            Region {
                corners: sums(
                    [
                        (0..images, layer.input_values()),
                        (0..ys.len(), stride * line),
                        (0..xs.len(), stride * channels),
                    ],
                    first,
                ),
                outputs: sums([(0..images, layer.output_values()), (ys, across * outputs), (xs, outputs)], 0),
                taps: sums([(0..1, 0), (0..lines.len(), line), (0..run.len(), 1)], 0),
                weights: sums(
                    [(0..1, 0), (lines.clone(), kernel * channels * outputs), (run.clone(), outputs)],
                    0,
                ),
                lines,
                run,
            }
        };
        let (down, along) = (stretches(height, *layer), stretches(width, *layer));
        let regions =
            down.iter().flat_map(|ys| along.iter().map(|xs| region(ys.clone(), xs.clone()))).collect();
        Self { layer: *layer, regions, images }
    }

    /// Each region, and the number of its positions in a block with so many input `values`.
    fn regions(&self, values: usize) -> impl Iterator<Item = (&Region, usize)> {
        let images = values / self.layer.input_values();
        self.regions.iter().map(move |region| (region, region.corners.len() / self.images * images))
    }

    /// The patches of `images` times the `weight`, which must have slack.
    pub fn times(&self, images: &[f32], weight: &[f32], store: Store, outputs: &mut [f32]) {
        for (region, count) in self.regions(images.len()) {
            let patches = Left { values: images, rows: &region.corners[..count], inner: &region.taps };
            let weight = Right { values: weight, lines: &region.weights, columns: self.layer.outputs };
            multiply(outputs, &region.outputs, store, patches, weight);
        }
    }

    /// Adds their transpose times `outputs`, which must have slack, to `weight`.
    pub fn add_transposed_times(&self, images: &[f32], outputs: &[f32], weight: &mut [f32]) {
        for (region, count) in self.regions(images.len()) {
            let patches = Left { values: images, rows: &region.taps, inner: &region.corners[..count] };
            let outputs =
                Right { values: outputs, lines: &region.outputs[..count], columns: self.layer.outputs };
            multiply(weight, &region.weights, Store::Add, patches, outputs);
        }
    }

    /// The way back through `weight`. With channels last, a line of a patch is one run of an image.
    pub fn spreading(&self, weight: &[f32]) -> Spreading {
        let Geometry { kernel, channels, outputs, .. } = self.layer;
        let mut lines = Vec::new();
        for (run, line) in
            self.regions.iter().flat_map(|region| region.lines.clone().map(|line| (region.run.clone(), line)))
        {
            if lines.iter().all(|(known, _)| *known != (run.clone(), line)) {
                let part = &weight[(line * kernel * channels + run.start) * outputs..][..run.len() * outputs];
                lines.push((
                    (run.clone(), line),
                    transposed(part, outputs, run.len().next_multiple_of(LANES)),
                ));
            }
        }
        Spreading(lines)
    }

    /// Writes to `images` what each of their values gave to `outputs`.
    pub fn spread(&self, Spreading(lines): &Spreading, outputs: &[f32], images: &mut [f32]) {
        let inner = steps(self.layer.outputs, 1);
        images.fill(0.0);
        for (region, count) in self.regions(images.len()) {
            let left = Left { values: outputs, rows: &region.outputs[..count], inner: &inner };
            let starts = steps(inner.len(), region.run.len().next_multiple_of(LANES));
            for ((_, line), values) in
                lines.iter().filter(|((run, line), _)| *run == region.run && region.lines.contains(line))
            {
                let into =
                    &mut images[(line - region.lines.start) * self.layer.width * self.layer.channels..];
                multiply(
                    into,
                    &region.corners,
                    Store::AddPadded,
                    left,
                    Right { values, lines: &starts, columns: region.run.len() },
                );
            }
        }
    }
}

/// A run and a line of the kernel, and their weights transposed and filled up with zeros to whole vectors.
pub(super) struct Spreading(Vec<(Line, Vec<f32>)>);
type Line = (Range<usize>, usize);
