//! A matrix product that skips the zeros of its left factor: what a ReLU cut off, or a black background.
//!
//! Each entry is summed in the order of the inner index, so the result depends neither on how the
//! product is cut nor on the width of the vectors.

use faer::{Accum, MatMut, MatRef};
use pulp::{Arch, Simd, WithSimd};

use super::kernels::prefetch;
use super::panels::{Aligned, copy, spans};

/// The inner indices taken at once: the bits of a mask.
const DEPTH: usize = 64;
/// The vectors of sums held in registers: enough to keep two multipliers busy.
const VECTORS: usize = 8;
/// With fewer columns, finding the zeros costs more than skipping them saves.
const LEAST_COLUMNS: usize = 64;
/// The rows taken at once, so that their runs and sums stay in cache.
const ROWS: usize = 256;
const SAMPLE: usize = 256;
/// With a larger share of entries that are not zero, a dense product is as fast.
const MOST_FILLED: f64 = 0.7;

/// Whether skipping is the faster way to multiply `left` by a matrix of so many `columns`.
pub(super) fn pays(left: &[f32], columns: usize) -> bool {
    // A large odd stride meets every row and column, whatever the shape.
    let stride = 1_000_003 % left.len().max(1);
    let next = |&place: &usize| Some((place + stride).checked_sub(left.len()).unwrap_or(place + stride));
    let sample = std::iter::successors(Some(0), next).take(SAMPLE).filter_map(|place| left.get(place));
    columns >= panel_width().max(LEAST_COLUMNS)
        && !matches!(Arch::new(), Arch::Scalar)
        && (sample.filter(|&&value| value != 0.0).count() as f64) < MOST_FILLED * SAMPLE as f64
}

/// The columns of the right factor taken at once on this processor. Fewer take just as long.
pub(super) fn panel_width() -> usize {
    struct Width;
    impl WithSimd for Width {
        type Output = usize;

        fn with_simd<S: Simd>(self, _: S) -> usize {
            VECTORS * S::F32_LANES
        }
    }
    Arch::new().dispatch(Width)
}

/// Writes or adds `left · right` to `into`, which is row-major. The factors may be row-major or column-major.
pub(super) fn multiply(into: MatMut<f32>, accumulate: Accum, left: MatRef<f32>, right: MatRef<f32>) {
    Arch::new().dispatch(Product { into, adds: accumulate == Accum::Add, left, right });
}

struct Product<'a, 'b> {
    into: MatMut<'a, f32>,
    adds: bool,
    left: MatRef<'b, f32>,
    right: MatRef<'b, f32>,
}

impl WithSimd for Product<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let ((rows, columns), inner, width) = (self.into.shape(), self.left.ncols(), VECTORS * S::F32_LANES);
        let zeros = [simd.splat_f32s(0.0); VECTORS];
        let (mut runs, mut masks) = (vec![[0.0; DEPTH]; ROWS.min(rows)], [0; ROWS]);
        let Aligned(panel) = &mut Aligned([zeros; DEPTH]);
        for (top, height) in spans(rows, ROWS) {
            for (start, depth) in spans(inner, DEPTH) {
                let is_fresh = start == 0 && !self.adds;
                copy(self.left.submatrix(top, start, height, depth), runs.as_flattened_mut(), DEPTH);
                for (mask, run) in masks.iter_mut().zip(&runs) {
                    *mask = filled(run) & u64::MAX >> (DEPTH - depth);
                }
                for (first, count) in spans(columns, width) {
                    copy(
                        self.right.submatrix(start, first, depth, count),
                        bytemuck::cast_slice_mut(panel),
                        width,
                    );
                    let (down, across) =
                        if first + width < columns { (start, first + width) } else { (start + DEPTH, 0) };
                    let ahead = Ahead::of(self.right, [down, across], width);
                    for (row, (run, &mask)) in runs[..height].iter().zip(&masks).enumerate() {
                        ahead.fetch(row);
                        let Some(line) = self.into.as_mut().row_mut(top + row).try_as_row_major_mut() else {
                            continue;
                        };
                        let line = &mut line.as_slice_mut()[first..first + count];
                        if count == width {
                            let line: &mut [S::f32s] = S::as_mut_simd_f32s(line).0;
                            let sums = if is_fresh { zeros } else { std::array::from_fn(|j| line[j]) };
                            line.copy_from_slice(&add_products(simd, sums, run, mask, panel));
                        } else {
                            let mut sums = zeros;
                            if !is_fresh {
                                bytemuck::cast_slice_mut(&mut sums)[..count].copy_from_slice(line);
                            }
                            sums = add_products(simd, sums, run, mask, panel);
                            line.copy_from_slice(&bytemuck::cast_slice(&sums)[..count]);
                        }
                    }
                }
            }
        }
    }
}

/// The next block of the right factor. Its lines lie too far apart for the processor to foresee them, so one is asked for
/// beside each row's products.
struct Ahead {
    first: *const f32,
    stride: isize,
    /// The lines, and the values of each.
    size: [usize; 2],
}

impl Ahead {
    #[inline(always)]
    fn of(right: MatRef<f32>, [down, across]: [usize; 2], width: usize) -> Self {
        let first = right
            .as_ptr()
            .wrapping_offset(down as isize * right.row_stride() + across as isize * right.col_stride());
        match right.col_stride() {
            1 => Self { first, stride: right.row_stride(), size: [DEPTH, width] },
            stride => Self { first, stride, size: [width, DEPTH] },
        }
    }

    #[inline(always)]
    fn fetch(&self, line: usize) {
        if line < self.size[0] {
            prefetch(self.first.wrapping_offset(line as isize * self.stride), self.size[1]);
        }
    }
}

#[inline(always)]
fn add_products<S: Simd>(
    simd: S,
    mut sums: [S::f32s; VECTORS],
    run: &[f32; DEPTH],
    mut mask: u64,
    panel: &[[S::f32s; VECTORS]; DEPTH],
) -> [S::f32s; VECTORS] {
    while mask != 0 {
        let place = mask.trailing_zeros() as usize;
        mask &= mask - 1;
        let factor = simd.splat_f32s(run[place]);
        for (sum, &value) in sums.iter_mut().zip(&panel[place]) {
            *sum = simd.mul_add_f32s(factor, value, *sum);
        }
    }
    sums
}

/// A bit for each value that is not zero; a NaN is not.
#[inline(always)]
fn filled(run: &[f32; DEPTH]) -> u64 {
    // Plain loops: a closure that is not inlined would lose the vector instructions.
    let mut halves = [0_u32; 2];
    for (half, values) in halves.iter_mut().zip(run.as_chunks::<32>().0) {
        for (bit, &value) in values.iter().enumerate() {
            *half |= u32::from(value != 0.0) << bit;
        }
    }
    u64::from(halves[0]) | u64::from(halves[1]) << 32
}
