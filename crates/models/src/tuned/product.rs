//! The matrix product of training and of encoders. Its left factor is read where it lies, through two lists of offsets. A convolution's patches, and
//! their transpose, are then never copied.
//!
//! Each entry is summed in the order of the inner index, whatever the width of the vectors.

use std::borrow::Cow;

use pulp::{Arch, Simd, WithSimd};

/// Of the widest vector.
pub(super) const LANES: usize = 16;
/// The inner indices taken at once, so that their part of the right factor stays in cache. ONNX Runtime takes as many,
/// so an exported layer of the usual width rounds as ours does.
pub(super) const DEPTH: usize = 256;

/// Its entry (i, k) is `values[rows[i] + inner[k]]`.
#[derive(Clone, Copy)]
pub(crate) struct Left<'a> {
    pub values: &'a [f32],
    pub rows: &'a [usize],
    pub inner: &'a [usize],
}

/// Its entry (k, j) is `values[lines[k] + j]`. Each line must be readable to a multiple of [`LANES`].
#[derive(Clone, Copy)]
pub(crate) struct Right<'a> {
    pub values: &'a [f32],
    pub lines: &'a [usize],
    pub columns: usize,
}

/// What becomes of a sum.
#[derive(Clone, Copy)]
pub(super) enum Store<'a> {
    Replace,
    /// Rows may overlap.
    Add,
    /// The same where the right factor is filled up with zeros, so that whole vectors may be added.
    AddPadded,
    /// Replaces, with this bias added and no lower than this floor.
    Activate(&'a [f32], f32),
}

/// `matrix`, whose rows have `columns` values, with the slack after it that a right factor needs.
pub(super) fn with_slack(matrix: &[f32], columns: usize) -> Cow<'_, [f32]> {
    if columns.is_multiple_of(LANES) { matrix.into() } else { [matrix, &[0.0; LANES]].concat().into() }
}

/// The transpose of `matrix`, whose rows have `columns` values, in rows that start `stride` apart.
pub(super) fn transposed(matrix: &[f32], columns: usize, stride: usize) -> Vec<f32> {
    let mut turned = vec![0.0; columns * stride];
    // A few rows at a time, so that each line of the cache is written once.
    for (block, rows) in matrix.chunks(8 * columns).enumerate() {
        for (column, line) in turned.chunks_exact_mut(stride).enumerate() {
            line[8 * block..]
                .iter_mut()
                .zip(rows.chunks_exact(columns))
                .for_each(|(value, row)| *value = row[column]);
        }
    }
    turned
}

/// Row i of `left · right` goes to `into`, from `starts[i]` on.
pub(super) fn multiply(into: &mut [f32], starts: &[usize], store: Store, left: Left, right: Right) {
    super::work::count(|| left.rows.len() * left.inner.len() * right.columns);
    Arch::new().dispatch(Product { into, starts, store, left, right, most_depth: DEPTH });
}

/// As [`multiply`], where each sum stays in its register to the end and then replaces what is there.
pub(crate) fn multiply_at_once(into: &mut [f32], starts: &[usize], left: Left, right: Right) {
    Arch::new().dispatch(Product {
        into,
        starts,
        store: Store::Replace,
        left,
        right,
        most_depth: usize::MAX,
    });
}

struct Product<'a> {
    into: &'a mut [f32],
    starts: &'a [usize],
    store: Store<'a>,
    left: Left<'a>,
    right: Right<'a>,
    most_depth: usize,
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let Self { left, right, .. } = self;
        let last = |offsets: &[usize]| offsets.iter().copied().max();
        let Some((row, inner)) = last(left.rows).zip(last(left.inner)) else { return };
        let readable = right.columns.next_multiple_of(LANES);
        // The tiles rely on these.
        assert!(row + inner < left.values.len() && S::F32_LANES <= LANES);
        assert!(last(right.lines).is_some_and(|line| line + readable <= right.values.len()));

        let depth = left.inner.len().div_ceil(left.inner.len().div_ceil(self.most_depth));
        for first in (0..left.inner.len()).step_by(depth) {
            let span = first..left.inner.len().min(first + depth);
            let mut column = 0;
            while column < right.columns {
                let vectors = (right.columns - column).div_ceil(S::F32_LANES);
                // As many sums as the registers hold.
                column += S::F32_LANES
                    * match vectors {
                        4.. if S::REGISTER_COUNT >= 32 => self.panel::<S, 6, 4>(simd, span.clone(), column),
                        2.. => self.panel::<S, 6, 2>(simd, span.clone(), column),
                        _ => self.panel::<S, 8, 1>(simd, span.clone(), column),
                    };
            }
        }
    }
}

impl Product<'_> {
    /// Every row, over this `span` of the inner index, in so many vectors from `column` on. Gives that number.
    #[inline(always)]
    fn panel<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        span: std::ops::Range<usize>,
        column: usize,
    ) -> usize {
        let Self { left, right, store, .. } = *self;
        let (adds, is_last) =
            (span.start > 0 || matches!(store, Store::Add | Store::AddPadded), span.end == left.inner.len());
        let (width, zeros) =
            ((VECTORS * S::F32_LANES).min(right.columns - column), [simd.splat_f32s(0.0); VECTORS]);
        let is_whole = width == VECTORS * S::F32_LANES;
        let (mut bias, mut floor) = (zeros, f32::NEG_INFINITY);
        if let (Store::Activate(all, least), true) = (store, is_last) {
            bytemuck::cast_slice_mut(&mut bias)[..width].copy_from_slice(&all[column..][..width]);
            floor = least;
        }
        let (activates, floor) = (is_last && matches!(store, Store::Activate(..)), simd.splat_f32s(floor));
        let (lines, inner) = (&right.lines[span.clone()], &left.inner[span]);
        let (first, room) = (right.values.as_ptr().wrapping_add(column), self.into.len() - column);
        let mut sums = [zeros; ROWS];
        let sums = std::hint::black_box(&mut sums);
        for (rows, starts) in left.rows.chunks(ROWS).zip(self.starts[..left.rows.len()].chunks(ROWS)) {
            // A short tile repeats its last row.
            let mut bases = [left.values.as_ptr(); ROWS];
            for (place, base) in bases.iter_mut().enumerate() {
                *base = base.wrapping_add(rows[place.min(rows.len() - 1)]);
            }
            let mut running = [zeros; ROWS];
            for (&offset, &line) in inner.iter().zip(lines) {
                // SAFETY: `with_simd` has checked that every line can be read to a multiple of the widest vector.
                let weights = unsafe { first.add(line).cast::<[S::f32s; VECTORS]>().read_unaligned() };
                for row in 0..ROWS {
                    // SAFETY: it has checked the sum of the largest offsets too.
                    let factor = simd.splat_f32s(unsafe { *bases[row].add(offset) });
                    for vector in 0..VECTORS {
                        running[row][vector] =
                            simd.mul_add_e_f32s(factor, weights[vector], running[row][vector]);
                    }
                }
            }
            // The loops below index the sums at run time. Without this copy, the one above stores them at every turn.
            for row in 0..ROWS {
                for vector in 0..VECTORS {
                    sums[row][vector] = running[row][vector];
                }
            }
            let has_room = || {
                matches!(store, Store::AddPadded)
                    && starts.iter().all(|start| start + VECTORS * S::F32_LANES <= room)
            };
            if starts.len() == ROWS && (is_whole || has_room()) {
                // Loops of fixed length.
                for row in 0..ROWS {
                    let target = &mut self.into[starts[row] + column..][..VECTORS * S::F32_LANES];
                    let target = S::as_mut_simd_f32s(target).0;
                    for vector in 0..VECTORS {
                        let sum = if adds {
                            simd.add_f32s(sums[row][vector], target[vector])
                        } else {
                            sums[row][vector]
                        };
                        target[vector] =
                            if activates { activated(simd, sum, bias[vector], floor) } else { sum };
                    }
                }
                continue;
            }
            for (sums, &start) in sums.iter_mut().zip(starts) {
                let target = &mut self.into[start + column..][..width];
                for (vector, part) in target.chunks_mut(S::F32_LANES).enumerate() {
                    if adds {
                        sums[vector] = simd.add_f32s(sums[vector], simd.partial_load_f32s(part));
                    }
                    let value = activated(simd, sums[vector], bias[vector], floor);
                    // A masked store is slow on some processors.
                    match S::as_mut_simd_f32s(part) {
                        ([whole], _) => *whole = value,
                        (_, part) => simd.partial_store_f32s(part, value),
                    }
                }
            }
        }
        VECTORS
    }
}

#[inline(always)]
fn activated<S: Simd>(simd: S, sum: S::f32s, bias: S::f32s, floor: S::f32s) -> S::f32s {
    let value = simd.add_f32s(sum, bias);
    // Not `max`, which would hide a NaN.
    simd.select_f32s(simd.less_than_f32s(value, floor), floor, value)
}

/// `0, step, 2 · step` and so on.
pub(crate) fn steps(count: usize, step: usize) -> Vec<usize> {
    (0..count).map(|place| place * step).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shape_of_tile_gives_the_sums_of_plain_loops() {
        let (rows, inner) = (13, DEPTH + 7);
        let values =
            |count: usize| Vec::from_iter((0..count).map(|place| (place * place % 13 % 5) as f32 - 1.0));
        for columns in [3, 16, 29, 117] {
            let (left, right, bias) = (values(rows * inner), values(inner * columns), values(columns));
            let sum = |place: usize| {
                let terms = (0..inner)
                    .map(|k| left[k * rows + place / columns] * right[k * columns + place % columns]);
                (terms.sum::<f32>() + bias[place % columns]).max(70.0)
            };
            let left = Left { values: &left, rows: &steps(rows, 1), inner: &steps(inner, rows) };
            let (right, starts) = (
                Right { values: &with_slack(&right, columns), lines: &steps(inner, columns), columns },
                &steps(rows, columns),
            );
            // Scalars have 16 registers, so the widest tile is run by hand.
            for is_native in [true, false] {
                let mut into = vec![f32::NAN; rows * columns];
                let mut product = Product {
                    into: &mut into,
                    starts,
                    store: Store::Activate(&bias, 70.0),
                    left,
                    right,
                    most_depth: DEPTH,
                };
                match is_native {
                    true => Arch::new().dispatch(product),
                    false => (0..columns).step_by(4).for_each(|column| {
                        _ = product.panel::<_, 6, 4>(pulp::Scalar::new(), 0..inner, column)
                    }),
                }
                assert_eq!(into, Vec::from_iter((0..rows * columns).map(sum)));
            }
        }
    }
}
