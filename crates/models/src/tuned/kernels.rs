//! What the layers' two passes share. They work on plain slices, and vector instructions are picked at run time.
//!
//! Work is always cut into the same parts, whatever the number of threads, so results do not depend on the cores.

use std::mem::MaybeUninit;

use faer::{Accum, MatMut, MatRef};
use rayon::prelude::*;

use super::{panels, skipping};
use crate::layer::Geometry;

pub(super) const MAX_PARTS: usize = 8;
/// The least of a simple pass that is worth handing to another thread.
pub(super) const MIN_SHARED_VALUES: usize = 1 << 15;

#[derive(Clone, Copy)]
pub(super) struct Saved<'a> {
    pub input: &'a [f32],
    pub weight: &'a [f32],
    pub output: &'a [f32],
}

pub(super) struct LayerGradients {
    /// Empty unless it was asked for.
    pub input: Vec<f32>,
    pub weight: Vec<f32>,
    pub bias: Vec<f32>,
}

pub(super) fn floor(layer: &Geometry) -> f32 {
    if layer.relu { 0.0 } else { f32::NEG_INFINITY }
}

/// `work`, compiled for this processor's vectors. Given straight to pulp, a closure is called through a shim that is not
/// always inlined, and then has no more than SSE2.
#[inline(always)]
pub(crate) fn vectorised(work: impl FnOnce()) {
    pulp::Arch::new().dispatch(work);
}

/// Asks for so many values from `start` to be brought into the second-level cache.
#[inline(always)]
pub(crate) fn prefetch<T>(_start: *const T, _count: usize) {
    #[cfg(target_arch = "x86_64")]
    for place in (0.._count).step_by(64 / size_of::<T>()) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: a prefetch never faults, wherever it points.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(_start.wrapping_add(place).cast()) };
    }
}

/// Adds the bias to each position of `output`, and applies any ReLU.
pub(super) fn activate(layer: &Geometry, output: &mut [f32], bias: &[f32]) {
    let floor = floor(layer);
    vectorised(
        #[inline(always)]
        || {
            for position in output.chunks_exact_mut(layer.outputs) {
                for (value, bias) in position.iter_mut().zip(bias) {
                    // Not `max`, which would hide a NaN.
                    *value = if *value + bias < floor { floor } else { *value + bias };
                }
            }
        },
    );
}

/// Sets `into` to the derivatives before any ReLU, from those `after` it and the `output`.
pub(super) fn deactivate(layer: &Geometry, after: &[f32], output: &[f32], into: &mut Vec<f32>) {
    into.resize(after.len(), 0.0);
    deactivate_into(layer, after, output, into);
}

pub(super) fn deactivate_into(layer: &Geometry, after: &[f32], output: &[f32], into: &mut [f32]) {
    let floor = floor(layer);
    vectorised(
        #[inline(always)]
        || {
            for ((before, &after), &output) in into.iter_mut().zip(after).zip(output) {
                *before = if output > floor { after } else { 0.0 };
            }
        },
    );
}

/// Adds the `gradient` of every position to those of the `bias`.
pub(super) fn add_positions(bias: &mut [f32], gradient: &[f32]) {
    // Several positions at once, so that a narrow layer fills the vectors too.
    let mut sums = vec![0.0; 128_usize.next_multiple_of(bias.len())];
    vectorised(
        #[inline(always)]
        || {
            for positions in gradient.chunks(sums.len()) {
                add(&mut sums, positions);
            }
        },
    );
    sums.chunks(bias.len()).for_each(|position| add(bias, position));
}

/// On this thread. With `skips`, the zeros of `left` cost nothing.
pub(super) fn multiply(
    into: MatMut<f32>,
    accumulate: Accum,
    left: MatRef<f32>,
    right: MatRef<f32>,
    skips: bool,
) {
    if !skips {
        return panels::multiply(into, accumulate, left, right);
    }
    let filled = || left.col_iter().flat_map(|column| column.iter()).filter(|&&value| value != 0.0).count();
    super::work::count(|| right.ncols() * filled());
    skipping::multiply(into, accumulate, left, right);
}

/// `count` values. `write` is given the number of each `part` of them, and must write it whole.
pub(super) fn written(count: usize, part: usize, write: impl Fn(usize, &mut [f32]) + Sync) -> Vec<f32> {
    let mut values = Vec::with_capacity(count);
    // A part is zeroed just before it is written, while it fits in that thread's cache.
    values.spare_capacity_mut()[..count].par_chunks_mut(part).enumerate().for_each(|(index, room)| {
        room.fill(MaybeUninit::new(0.0));
        // SAFETY: it has just been filled.
        write(index, unsafe { room.assume_init_mut() });
    });
    // SAFETY: so has every part.
    unsafe { values.set_len(count) };
    values
}

pub(super) fn view(values: &[f32], columns: usize) -> MatRef<'_, f32> {
    MatRef::from_row_major_slice(values, values.len() / columns, columns)
}

pub(super) fn view_mut(values: &mut [f32], columns: usize) -> MatMut<'_, f32> {
    MatMut::from_row_major_slice_mut(values, values.len() / columns, columns)
}

#[inline(always)]
pub(super) fn add(sums: &mut [f32], values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
}
