//! The matrix product in bf16 and in int8, on processors that have instructions for them.
//!
//! Those multiply a 32-bit word of two or four values by another, and add the products to one lane. So both factors are packed
//! into such words along the inner axis, and the tile is then that of `product`.

use std::sync::OnceLock;

use super::pointwise::{activate, range};
use super::product::{Line, PANEL, Packed, Rows, TILE, affine};
use super::square::LANES;
use super::tiles::{self, Tile, Words};
use crate::frozen::dense::{Activation, Precision};
use crate::tuned::{prefetch, vectorised};

/// The most words of the left factor that are used at once, so that they stay in the second-level cache.
const MOST_BAND: usize = 1 << 16;

/// One that this processor can run.
#[derive(Debug, Clone, Copy)]
pub struct Kernel {
    precision: Precision,
    tile: Tile,
}

impl Kernel {
    /// The fastest for `precision` that agrees with its plain twin, if there is any.
    pub fn of(precision: Precision) -> Option<Self> {
        static SOUND: OnceLock<Vec<Kernel>> = OnceLock::new();
        let sound = SOUND.get_or_init(|| {
            Self::supported()
                .into_iter()
                .filter(|own| [37, 128].iter().all(|&inner| own.error(7, inner, 70) < 1e-4))
                .collect()
        });
        sound.iter().copied().find(|kernel| kernel.precision == precision)
    }

    /// The fastest first.
    fn supported() -> Vec<Self> {
        tiles::all()
            .into_iter()
            .filter(|(has, ..)| *has)
            .map(|(_, precision, tile)| Self { precision, tile })
            .collect()
    }

    /// The largest difference from the product in `f32` of the rounded factors, as a share of its largest value.
    fn error(self, rows: usize, inner: usize, columns: usize) -> f32 {
        let waves = |count: usize, rate: f32| {
            Vec::from_iter((0..count).map(|place| (place as f32 * rate).sin() + 0.3))
        };
        let (mut left, mut weight, bias) =
            (waves(rows * inner, 0.7), waves(columns * inner, 1.3), waves(columns, 2.1));
        let [mut found, mut expected] = [(); 2].map(|()| waves(rows * columns, 0.1));
        let right = Narrow::of_layer(self, &weight, &bias);
        right.affine(left.chunks_exact(inner), Activation::Gelu, &mut found);
        round_inputs(self.precision, &mut left, inner);
        round_weights(self.precision, &mut weight, inner);
        let starts = Vec::from_iter((0..rows).map(|row| row * inner));
        let left = Rows { values: &left, starts: &starts, runs: &[0], run: inner };
        affine(&left, &Packed::of_layer(&weight, &bias), Activation::Gelu, &mut expected);
        let gaps = found.iter().zip(&expected).map(|(found, expected)| (found - expected).abs());
        gaps.fold(0.0, |most, gap| if gap <= most { most } else { gap }) / range(&expected)[1]
    }

    /// The sums of whole tiles of `rows` against so many columns of one panel, a line for each row.
    pub(super) fn multiply(self, rows: &[u32], panel: &[Words], columns: usize, sums: &mut [Words]) {
        for (tile, sums) in rows.chunks_exact(TILE * panel.len()).zip(sums.as_chunks_mut().0) {
            // SAFETY: a kernel is made only for a processor that has its instructions.
            unsafe { (self.tile)(tile, panel, columns, sums) };
        }
    }

    /// How many values a word has.
    fn depth(self) -> usize {
        if self.precision == Precision::Bf16 { 2 } else { 4 }
    }
}

/// The bits of the nearest bf16, in the upper half. A NaN stays one.
#[inline(always)]
fn bf16(value: f32) -> u32 {
    let bits = value.to_bits();
    if value.is_nan() {
        f32::NAN.to_bits()
    } else {
        bits.wrapping_add(0x7fff + (bits >> 16 & 1)) & 0xffff_0000
    }
}

#[inline(always)]
pub(super) fn bf16_pair(first: f32, second: f32) -> u32 {
    bf16(first) >> 16 | bf16(second)
}

/// A row of inputs in int8: each is `low + step × byte`. It is the row's own, so that other rows have no bearing on it.
#[derive(Clone, Copy)]
struct Levels {
    low: f32,
    step: f32,
}

impl Levels {
    #[inline(always)]
    fn of(row: &[f32]) -> Self {
        let [low, high] = range(row);
        Self { low, step: ((high - low) / 255.0).max(f32::MIN_POSITIVE) }
    }

    /// Adding 2²³ leaves the nearest whole number in the last bits, where a cast would not be vectorised.
    #[inline(always)]
    fn byte(self, value: f32) -> u8 {
        ((value - self.low) * self.step.recip() + 8_388_608.0).to_bits() as u8
    }
}

/// Each weight of an output is this times a whole number from −127 to 127.
#[inline(always)]
fn step_of(weights: &[f32]) -> f32 {
    let [low, high] = range(weights);
    (high.max(-low) / 127.0).max(f32::MIN_POSITIVE)
}

/// Rounds rows of so many `inner` inputs as a kernel would, for the product in `f32` that stands in for one.
pub fn round_inputs(precision: Precision, values: &mut [f32], inner: usize) {
    for row in values.chunks_exact_mut(inner) {
        let levels = Levels::of(row);
        row.iter_mut().for_each(|value| match precision {
            Precision::F32 => {}
            Precision::Bf16 => *value = f32::from_bits(bf16(*value)),
            Precision::Int8 => *value = levels.low + levels.step * f32::from(levels.byte(*value)),
        });
    }
}

/// The same for each output's weights.
pub fn round_weights(precision: Precision, values: &mut [f32], inner: usize) {
    if precision != Precision::Int8 {
        return round_inputs(precision, values, inner);
    }
    for row in values.chunks_exact_mut(inner) {
        let step = step_of(row);
        row.iter_mut().for_each(|value| *value = (*value / step).round_ties_even() * step);
    }
}

/// A right factor and its bias, as panels of words.
#[derive(Debug)]
pub struct Narrow {
    kernel: Kernel,
    /// Each panel's lines in turn.
    lines: Vec<Words>,
    /// For each panel: the bias and, in int8, each column's step and the sum of its weights.
    terms: Vec<[Line; 3]>,
    /// The lines of a panel.
    words: usize,
    columns: usize,
}

impl Narrow {
    /// `weight` has a row of inputs for each entry of `bias`.
    pub fn of_layer(kernel: Kernel, weight: &[f32], bias: &[f32]) -> Self {
        let (inner, panels) = (weight.len() / bias.len(), bias.len().div_ceil(PANEL));
        let words = inner.div_ceil(kernel.depth());
        let (lines, terms) = (vec![Words([0; PANEL]); panels * words], vec![[Line([0.0; PANEL]); 3]; panels]);
        let mut narrow = Self { kernel, lines, terms, words, columns: bias.len() };
        narrow.set_columns(weight.chunks_exact(inner));
        bias.iter()
            .enumerate()
            .for_each(|(place, &bias)| narrow.terms[place / PANEL][0].0[place % PANEL] = bias);
        narrow
    }

    fn set_columns<'a>(&mut self, columns: impl Iterator<Item = &'a [f32]>) {
        let mut words = vec![0; self.words];
        vectorised(
            #[inline(always)]
            || {
                for (place, column) in columns.enumerate() {
                    if self.kernel.precision == Precision::Bf16 {
                        pack_bf16(column, &mut words);
                    } else {
                        let ([_, steps, sums], step) = (&mut self.terms[place / PANEL], step_of(column));
                        let (bytes, mut sum) = (bytemuck::cast_slice_mut::<u32, i8>(&mut words), 0);
                        for (byte, value) in bytes.iter_mut().zip(column) {
                            *byte = (value / step).round_ties_even() as i8;
                            sum += i32::from(*byte);
                        }
                        (steps.0[place % PANEL], sums.0[place % PANEL]) = (step, sum as f32 * step);
                    }
                    for (line, &word) in self.lines[place / PANEL * self.words..].iter_mut().zip(&words) {
                        line.0[place % PANEL] = word;
                    }
                }
            },
        );
    }

    /// `output = activation(output + left · self + bias)`, for a row-major `output`.
    pub fn affine<'a>(
        &self,
        mut left: impl ExactSizeIterator<Item = &'a [f32]>,
        activation: Activation,
        output: &mut [f32],
    ) {
        let (count, is_bf16) = (left.len(), self.kernel.precision == Precision::Bf16);
        let band = count.div_ceil((count * self.words).div_ceil(MOST_BAND).max(1)).next_multiple_of(TILE);
        let (mut levels, mut sums) = (Vec::new(), [Words([0; PANEL]); TILE]);
        let (mut words, stride) = (vec![0; band * self.words], self.columns);
        vectorised(
            #[inline(always)]
            || {
                for first in (0..count).step_by(band.max(1)) {
                    levels.clear();
                    for (packed, row) in words.chunks_exact_mut(self.words).zip(&mut left) {
                        if is_bf16 { pack_bf16(row, packed) } else { levels.push(pack_int8(row, packed)) }
                    }
                    let rows = band.min(count - first);
                    let ahead = (self.words * PANEL).div_ceil(rows);
                    for (panel, (lines, terms)) in
                        self.lines.chunks_exact(self.words).zip(&self.terms).enumerate()
                    {
                        let width = PANEL.min(self.columns - panel * PANEL);
                        let tiles = words.chunks_exact(TILE * self.words);
                        for (top, tile) in (0..rows).step_by(TILE).zip(tiles) {
                            // While the tile computes, its outputs and its share of the next panel come from memory.
                            for row in top..top + TILE {
                                prefetch(
                                    output.as_ptr().wrapping_add((first + row) * stride + panel * PANEL),
                                    PANEL,
                                );
                            }
                            prefetch(
                                lines.as_ptr_range().end.cast::<u32>().wrapping_add(top * ahead),
                                TILE * ahead,
                            );
                            self.kernel.multiply(tile, lines, width, &mut sums);
                            for (row, sums) in (top..rows).zip(&sums) {
                                let totals = totals(sums, levels.get(row), terms);
                                let target = &mut output[(first + row) * stride + panel * PANEL..][..width];
                                activate::<true>(target, &totals, &terms[0].0, activation);
                            }
                        }
                    }
                }
            },
        );
    }
}

/// A row's `sums` as numbers. It has `levels` if they are of int8.
#[inline(always)]
fn totals(sums: &Words, levels: Option<&Levels>, [_, steps, weights]: &[Line; 3]) -> [f32; PANEL] {
    let mut totals: [f32; PANEL] = bytemuck::cast(sums.0);
    if let Some(&Levels { low, step }) = levels {
        for (j, total) in totals.iter_mut().enumerate() {
            *total = sums.0[j].cast_signed() as f32 * step * steps.0[j] + low * weights.0[j];
        }
    }
    totals
}

#[inline(always)]
pub(super) fn pack_bf16(row: &[f32], words: &mut [u32]) {
    let (pairs, odd) = row.as_chunks();
    // A vector at a time, or the compiler would leave a short row to its scalar loop.
    let (vectors, rest) = pairs.as_chunks::<LANES>();
    for (words, &pairs) in words.as_chunks_mut::<LANES>().0.iter_mut().zip(vectors) {
        for (word, [first, second]) in words.iter_mut().zip(pairs) {
            *word = bf16_pair(first, second);
        }
    }
    for (word, &[first, second]) in words[vectors.len() * LANES..].iter_mut().zip(rest) {
        *word = bf16_pair(first, second);
    }
    if let [last] = *odd {
        words[pairs.len()] = bf16_pair(last, 0.0);
    }
}

/// The bytes past the row's end meet weights of zero.
#[inline(always)]
fn pack_int8(row: &[f32], words: &mut [u32]) -> Levels {
    let levels = Levels::of(row);
    for (byte, &value) in bytemuck::cast_slice_mut::<u32, u8>(words).iter_mut().zip(row) {
        *byte = levels.byte(value);
    }
    levels
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kernel_of_this_processor_gives_the_product_of_the_rounded_factors() {
        for kernel in Kernel::supported() {
            // The last has several bands.
            for [rows, inner, columns] in
                [[1, 1, 1], [5, 2, 64], [7, 37, 70], [13, 130, 129], [9, 192, 65], [400, 1537, 3]]
            {
                let error = kernel.error(rows, inner, columns);
                assert!(error < 1e-4, "{kernel:?} {rows} {inner} {columns}: {error}");
            }
        }
    }

    #[test]
    fn rounding_gives_the_nearest_value_of_the_format() {
        // Near 1, bf16 has steps of 1/128, and a tie goes to the even one.
        let mut values = [1.0 + 1.0 / 256.0, 1.0 + 3.0 / 256.0, -1.006, f32::NAN];
        round_inputs(Precision::Bf16, &mut values, 4);
        assert!(values[..3] == [1.0, 1.0 + 2.0 / 128.0, -1.0 - 1.0 / 128.0] && values[3].is_nan());
        let [mut inputs, mut weights] = [[-5.0, 0.4, 7.6, 250.0], [-254.0, 0.9, 3.2, 100.0]];
        round_inputs(Precision::Int8, &mut inputs, 4);
        round_weights(Precision::Int8, &mut weights, 4);
        assert_eq!([inputs, weights], [[-5.0, 0.0, 8.0, 250.0], [-254.0, 0.0, 4.0, 100.0]]);
    }
}
