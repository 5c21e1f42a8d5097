//! A frozen layer's product: its packed weights, and a bias and an activation applied while the sums are still in cache.

use bytemuck::{Pod, Zeroable};

use super::pointwise::activate;
use crate::frozen::dense::Activation;
use crate::tuned::product::{Left, Right, multiply_at_once, steps};
use crate::tuned::vectorised;

/// The columns of the right factor that are stored together: four vectors of AVX-512.
pub(super) const PANEL: usize = 64;
/// The rows of a tile. With four vectors across, its sums fill 24 of 32 registers; with two, 12 of 16.
pub(super) const TILE: usize = 6;
/// The rows whose sums are held at once.
const BLOCK: usize = 16 * TILE;
/// The most lines of a panel that are used at once, so that they stay in the second-level cache.
const MOST_DEPTH: usize = 768;
/// The most values of the left factor and the output that are used at once, for the same reason.
const MOST_BAND: usize = 1 << 17;

/// A vector that straddles two cache lines takes twice as long to load.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Line(pub [f32; PANEL]);

/// A right factor and its bias, as panels of [`PANEL`] columns. The last is filled up with zeros.
#[derive(Debug, Default)]
pub struct Packed {
    /// Each panel's lines in turn.
    lines: Vec<Line>,
    /// One for each panel.
    bias: Vec<Line>,
    inner: usize,
    columns: usize,
}

impl Packed {
    /// `weight` has a row of inputs for each entry of `bias`.
    pub fn of_layer(weight: &[f32], bias: &[f32]) -> Self {
        let mut packed = Self::default();
        packed.set_columns(
            weight.len() / bias.len(),
            bias.len(),
            weight.chunks_exact(weight.len() / bias.len()),
        );
        for (line, values) in packed.bias.iter_mut().zip(bias.chunks(PANEL)) {
            line.0[..values.len()].copy_from_slice(values);
        }
        packed
    }

    /// What [`Self::of_layer`] was given.
    pub fn layer(&self) -> [Vec<f32>; 2] {
        let weights = |column: usize| {
            self.lines[column / PANEL * self.inner..][..self.inner]
                .iter()
                .map(move |line| line.0[column % PANEL])
        };
        let bias = self.bias.iter().flat_map(|line| line.0).take(self.columns);
        [(0..self.columns).flat_map(weights).collect(), bias.collect()]
    }

    fn clear(&mut self, inner: usize, columns: usize) {
        self.inner = inner;
        self.columns = columns;
        for (lines, count) in [(&mut self.lines, inner), (&mut self.bias, 1)] {
            lines.clear();
            lines.resize(count * columns.div_ceil(PANEL), Line([0.0; PANEL]));
        }
    }

    /// Becomes the matrix with these `count` columns, of length `inner`, and no bias.
    pub(super) fn set_columns<'a>(
        &mut self,
        inner: usize,
        count: usize,
        columns: impl Iterator<Item = &'a [f32]>,
    ) {
        self.clear(inner, count);
        for (place, column) in columns.enumerate() {
            for (line, &value) in self.lines[place / PANEL * inner..].iter_mut().zip(column) {
                line.0[place % PANEL] = value;
            }
        }
    }

    /// Becomes the matrix with these `count` rows, of length `columns`, and no bias.
    pub(super) fn set_rows<'a>(
        &mut self,
        columns: usize,
        count: usize,
        rows: impl Iterator<Item = &'a [f32]>,
    ) {
        self.clear(count, columns);
        for (place, row) in rows.enumerate() {
            for (panel, values) in row.chunks(PANEL).enumerate() {
                self.lines[panel * count + place].0[..values.len()].copy_from_slice(values);
            }
        }
    }
}

/// A left factor, read where it lies. A row is some runs of values: one for a plain matrix, and one for each line
/// of a patch of an image.
pub struct Rows<'a> {
    pub values: &'a [f32],
    /// Where each row starts.
    pub starts: &'a [usize],
    /// Where each of its runs starts, from there.
    pub runs: &'a [usize],
    /// The length of a run.
    pub run: usize,
}

/// `output = activation(output + left · right + bias)`, for a row-major `output`.
pub fn affine(left: &Rows, right: &Packed, activation: Activation, output: &mut [f32]) {
    affine_into(left, right, activation, output, right.columns);
}

/// As [`affine`], where the rows of `output` start `stride` apart.
pub(super) fn affine_into(
    left: &Rows,
    right: &Packed,
    activation: Activation,
    output: &mut [f32],
    stride: usize,
) {
    // The places of a row's values, in passes that never hold a part of one run beside another.
    let depth = left.run.div_ceil(left.run.div_ceil(MOST_DEPTH));
    let parts = Vec::from_iter(left.runs.iter().flat_map(|&offset| {
        (0..left.run).step_by(depth).map(move |first| offset + first..offset + left.run.min(first + depth))
    }));
    let passes: Vec<Vec<usize>> =
        parts.chunks(MOST_DEPTH / depth).map(|pass| pass.iter().cloned().flatten().collect()).collect();
    let band = (MOST_BAND / left.run.min(MOST_DEPTH) / TILE).max(1) * TILE;
    let (places, mut sums) = (
        steps(right.inner.clamp(BLOCK, MOST_DEPTH), PANEL),
        vec![Line::zeroed(); BLOCK.min(left.starts.len())],
    );
    for (top, starts) in (0..).step_by(band).zip(left.starts.chunks(band)) {
        for (panel, mut lines) in right.lines.chunks_exact(right.inner).enumerate() {
            let columns = PANEL.min(right.columns - panel * PANEL);
            for inner in &passes {
                let values = bytemuck::cast_slice(lines.split_off(..inner.len()).unwrap_or_default());
                let (bias, activation) = match lines.is_empty() {
                    true => (&right.bias[panel].0, activation),
                    false => (&[0.0; PANEL], Activation::None),
                };
                for (top, rows) in (top..).step_by(BLOCK).zip(starts.chunks(BLOCK)) {
                    let (left, right) = (
                        Left { values: left.values, rows, inner },
                        Right { values, lines: &places[..inner.len()], columns },
                    );
                    multiply_at_once(bytemuck::cast_slice_mut(&mut sums), &places, left, right);
                    vectorised(
                        #[inline(always)]
                        || {
                            for (row, sums) in (top..).zip(&sums[..rows.len()]) {
                                activate::<false>(
                                    &mut output[row * stride + panel * PANEL..][..columns],
                                    &sums.0,
                                    bias,
                                    activation,
                                );
                            }
                        },
                    );
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_rows_and_several_passes_give_the_sums_of_plain_loops() {
        let [rows, inner, columns] = [2 * BLOCK + 1, MOST_DEPTH + 5, 70];
        let left = Vec::from_iter((0..rows * inner).map(|place| (place % 11) as f32));
        let weight = Vec::from_iter((0..columns * inner).map(|place| (place % 13) as f32));
        let sum = |place: usize| {
            (0..inner)
                .map(|k| left[place / columns * inner + k] * weight[place % columns * inner + k])
                .sum::<f32>()
                + 1.0
        };
        let left = &Rows { values: &left, starts: &steps(rows, inner), runs: &[0], run: inner };
        let mut output = vec![0.0; rows * columns];
        affine(left, &Packed::of_layer(&weight, &vec![1.0; columns]), Activation::None, &mut output);
        assert_eq!(output, Vec::from_iter((0..rows * columns).map(sum)));
    }
}
