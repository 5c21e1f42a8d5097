//! The matrix product, with a bias and an activation applied while each tile is still in cache.

use std::array;
use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};

use super::pointwise::activate;
use crate::frozen::dense::Activation;

/// The columns of the right factor that are stored together: four vectors of AVX-512.
const PANEL: usize = 64;
/// The rows of a tile. With four vectors across, its sums fill 24 of 32 registers; with two, 12 of 16.
const TILE: usize = 6;
/// The most lines of a panel that are used at once, so that they stay in the second-level cache.
const MOST_DEPTH: usize = 768;
/// The most values of the left factor and the output that are used at once, for the same reason.
const MOST_BAND: usize = 1 << 17;

/// A vector that straddles two cache lines takes twice as long to load.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
struct Line([f32; PANEL]);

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
    Arch::new().dispatch(Product { left, right, activation, output, stride });
}

struct Product<'a> {
    left: &'a Rows<'a>,
    right: &'a Packed,
    activation: Activation,
    output: &'a mut [f32],
    stride: usize,
}

/// Part of a run, and the lines of a panel that multiply it.
struct Span {
    offset: usize,
    lines: Range<usize>,
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        if S::REGISTER_COUNT >= 32 { self.run::<S, 4>(simd) } else { self.run::<S, 2>(simd) }
    }
}

impl Product<'_> {
    #[inline(always)]
    fn run<S: Simd, const VECTORS: usize>(self, simd: S) {
        let Self { left, right, activation, output, stride } = self;
        let depth = left.run.div_ceil(left.run.div_ceil(MOST_DEPTH));
        let mut spans = Vec::new();
        for (place, &offset) in left.runs.iter().enumerate() {
            for first in (0..left.run).step_by(depth) {
                let line = place * left.run + first;
                spans.push(Span { offset: offset + first, lines: line..line + depth.min(left.run - first) });
            }
        }
        let band = (MOST_BAND / left.run.min(MOST_DEPTH) / TILE).max(1) * TILE;
        let mut sums = [Line([0.0; PANEL]); TILE];
        for (band_index, starts) in left.starts.chunks(band).enumerate() {
            for (panel, lines) in right.lines.chunks_exact(right.inner).enumerate() {
                let width = PANEL.min(right.columns - panel * PANEL);
                for pass in spans.chunks(MOST_DEPTH / depth) {
                    let is_last = pass.last().is_some_and(|span| span.lines.end == right.inner);
                    for (tile, starts) in starts.chunks(TILE).enumerate() {
                        for first in (0..width).step_by(VECTORS * S::F32_LANES) {
                            let part = Part { values: left.values, starts, pass, lines, first };
                            match starts.len() {
                                ..=2 => part.multiply::<S, 2, VECTORS>(simd, &mut sums),
                                3..=4 => part.multiply::<S, 4, VECTORS>(simd, &mut sums),
                                _ => part.multiply::<S, TILE, VECTORS>(simd, &mut sums),
                            }
                        }
                        for (row, sums) in (band_index * band + tile * TILE..).zip(&sums[..starts.len()]) {
                            let target = &mut output[row * stride + panel * PANEL..][..width];
                            let (bias, activation) = match is_last {
                                true => (&right.bias[panel].0, activation),
                                false => (&[0.0; PANEL], Activation::None),
                            };
                            // With a length known at compile time, the loop has no remainder to handle.
                            match <&mut [f32; PANEL]>::try_from(&mut *target) {
                                Ok(whole) => activate(whole, &sums.0, bias, activation),
                                Err(_) => activate(target, &sums.0, bias, activation),
                            }
                        }
                    }
                }
            }
        }
    }
}

/// The rows of one tile, against the columns of a panel from `first` on.
struct Part<'a> {
    values: &'a [f32],
    starts: &'a [usize],
    pass: &'a [Span],
    lines: &'a [Line],
    first: usize,
}

impl Part<'_> {
    /// A short tile repeats its last row.
    #[inline(always)]
    fn multiply<S: Simd, const ROWS: usize, const VECTORS: usize>(&self, simd: S, into: &mut [Line; TILE]) {
        let width = VECTORS * S::F32_LANES;
        let first = self.first.min(PANEL - width);
        let mut sums = [[simd.splat_f32s(0.0); VECTORS]; ROWS];
        for span in self.pass {
            let lines = &self.lines[span.lines.clone()];
            let rows: [&[f32]; ROWS] = array::from_fn(|row| {
                &self.values[self.starts[row.min(self.starts.len() - 1)] + span.offset..][..lines.len()]
            });
            for inner in 0..lines.len() {
                let weights = S::as_simd_f32s(&lines[inner].0[first..first + width]).0;
                for row in 0..ROWS {
                    let factor = simd.splat_f32s(rows[row][inner]);
                    for vector in 0..VECTORS {
                        sums[row][vector] = simd.mul_add_e_f32s(factor, weights[vector], sums[row][vector]);
                    }
                }
            }
        }
        for (line, sums) in into.iter_mut().zip(sums) {
            S::as_mut_simd_f32s(&mut line.0[first..first + width]).0.copy_from_slice(&sums);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A processor runs only one of the two, so each is run here on the narrowest vectors.
    #[test]
    fn tiles_of_either_width_give_the_sums_of_plain_loops() {
        let [rows, inner, columns] = [7, 5, 70];
        let left = Vec::from_iter((0..rows * inner).map(|place| (place % 11) as f32));
        let weight = Vec::from_iter((0..columns * inner).map(|place| (place % 13) as f32));
        let sum = |place: usize| {
            (0..inner)
                .map(|k| left[place / columns * inner + k] * weight[place % columns * inner + k])
                .sum::<f32>()
                + 1.0
        };
        let starts = Vec::from_iter((0..rows).map(|row| row * inner));
        let left = &Rows { values: &left, starts: &starts, runs: &[0], run: inner };
        let right = &Packed::of_layer(&weight, &vec![1.0; columns]);
        for is_wide in [false, true] {
            let mut output = vec![0.0; rows * columns];
            let product =
                Product { left, right, activation: Activation::None, output: &mut output, stride: columns };
            if is_wide {
                product.run::<_, 4>(pulp::Scalar::new())
            } else {
                product.run::<_, 2>(pulp::Scalar::new())
            }
            assert_eq!(output, Vec::from_iter((0..rows * columns).map(sum)));
        }
    }
}
