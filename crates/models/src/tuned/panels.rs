//! The product of two plain matrices. The right one is copied a panel at a time, so that it may lie in any order.

use faer::{Accum, MatMut, MatRef};

use super::kernels::vectorised;
use super::product::{self, DEPTH, LANES, Left, Right, Store, steps};

/// Four vectors of AVX-512.
const WIDTH: usize = 64;
/// With so few rows, copying a panel costs more than it saves.
const FEW_ROWS: usize = 128;

/// A vector that straddles two cache lines takes twice as long to load.
#[repr(align(64))]
pub(super) struct Aligned<T>(pub T);

/// Writes or adds `left · right` to `into`, which is row-major. Each factor is part of one slice, by rows or by columns.
pub(super) fn multiply(mut into: MatMut<f32>, accumulate: Accum, left: MatRef<f32>, right: MatRef<f32>) {
    let ((rows, columns), inner) = (into.shape(), left.ncols());
    if rows * columns * inner == 0 {
        return;
    }
    let (values, [down, across]) = as_slice(left);
    let (lefts, offsets) = (steps(rows, down), steps(inner, across));
    if rows <= FEW_ROWS
        && columns.is_multiple_of(LANES)
        && right.col_stride() == 1
        && into.row_stride() == columns as isize
    {
        assert!(into.col_stride() == 1);
        // SAFETY: its rows follow each other with no gap, so these values are all its own.
        let into = unsafe { std::slice::from_raw_parts_mut(into.as_ptr_mut(), rows * columns) };
        let (weights, [stride, _]) = as_slice(right);
        let store = if accumulate == Accum::Add { Store::Add } else { Store::Replace };
        let right = Right { values: weights, lines: &steps(inner, stride), columns };
        return product::multiply(
            into,
            &steps(rows, columns),
            store,
            Left { values, rows: &lefts, inner: &offsets },
            right,
        );
    }
    let places = steps(rows.max(DEPTH), WIDTH);
    let Aligned(panel) = &mut Aligned([0.0; DEPTH * WIDTH]);
    // Other threads may be writing the columns on either side of `into`, so the sums are made apart from it.
    let mut sums = vec![0.0; rows * WIDTH];
    for (first, count) in spans(columns, WIDTH) {
        for (start, depth) in spans(inner, inner.div_ceil(inner.div_ceil(DEPTH))) {
            vectorised(
                #[inline(always)]
                || copy(right.submatrix(start, first, depth, count), panel, WIDTH),
            );
            let left = Left { values, rows: &lefts, inner: &offsets[start..][..depth] };
            let right = Right { values: panel, lines: &places[..depth], columns: count };
            product::multiply(
                &mut sums,
                &places,
                if start == 0 { Store::Replace } else { Store::Add },
                left,
                right,
            );
        }
        let lines = into
            .as_mut()
            .subcols_mut(first, count)
            .row_iter_mut()
            .filter_map(|row| row.try_as_row_major_mut());
        for (line, sums) in lines.map(|line| line.as_slice_mut()).zip(sums.chunks_exact(WIDTH)) {
            match accumulate {
                Accum::Replace => line.copy_from_slice(&sums[..count]),
                Accum::Add => super::kernels::add(line, sums),
            }
        }
    }
}

/// From the first entry of a `factor` to its last, and the steps down and across. It is not empty.
fn as_slice(factor: MatRef<'_, f32>) -> (&[f32], [usize; 2]) {
    assert!(factor.row_stride() >= 0 && factor.col_stride() >= 0);
    let [down, across] = [factor.row_stride(), factor.col_stride()].map(isize::unsigned_abs);
    let length = (factor.nrows() - 1) * down + (factor.ncols() - 1) * across + 1;
    // SAFETY: every factor here is part of one shared slice, so that holds the values between its entries too.
    (unsafe { std::slice::from_raw_parts(factor.as_ptr(), length) }, [down, across])
}

/// Copies `block` to the start of the rows of `into`, which are `stride` apart.
#[inline(always)]
pub(super) fn copy(block: MatRef<f32>, into: &mut [f32], stride: usize) {
    if let Some(block) = block.try_as_row_major() {
        for (row, line) in block.row_iter().zip(into.chunks_exact_mut(stride)) {
            if block.ncols() == stride {
                // A copy of fixed size needs no call.
                line.copy_from_slice(&row.as_slice()[..stride]);
            } else {
                line[..block.ncols()].copy_from_slice(row.as_slice());
            }
        }
    } else if let Some(block) = block.try_as_col_major() {
        let whole = block.ncols() / 8 * 8;
        for first in (0..whole).step_by(8) {
            let columns: [&[f32]; 8] =
                std::array::from_fn(|j| &block.col(first + j).as_slice()[..block.nrows()]);
            for (row, line) in (0..block.nrows()).zip(into.chunks_exact_mut(stride)) {
                for (value, column) in line[first..first + 8].iter_mut().zip(columns) {
                    *value = column[row];
                }
            }
        }
        for place in whole..block.ncols() {
            for (&value, line) in block.col(place).as_slice().iter().zip(into.chunks_exact_mut(stride)) {
                line[place] = value;
            }
        }
    }
}

/// The start and length of each piece of `0..count`.
pub(super) fn spans(count: usize, most: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).step_by(most).map(move |start| (start, most.min(count - start)))
}
