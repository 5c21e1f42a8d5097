//! What the layers' two passes share. They work on plain slices, and faer picks vector instructions at run time.
//!
//! Work is always cut into the same parts, whatever the number of threads, so results do not depend on the cores.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use rayon::prelude::*;

use super::skipping;
use crate::layer::Geometry;

pub(super) const MAX_PARTS: usize = 8;
/// The least of a simple pass that is worth handing to another thread.
pub(super) const MIN_SHARED_VALUES: usize = 1 << 15;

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

fn floor(layer: &Geometry) -> f32 {
    if layer.relu { 0.0 } else { f32::NEG_INFINITY }
}

/// Adds the bias to each position of `output`, and applies any ReLU.
pub(super) fn activate(layer: &Geometry, output: &mut [f32], bias: &[f32]) {
    let floor = floor(layer);
    for position in output.chunks_exact_mut(layer.outputs) {
        for (value, bias) in position.iter_mut().zip(bias) {
            // Not `max`, which would hide a NaN.
            *value = if *value + bias < floor { floor } else { *value + bias };
        }
    }
}

/// The derivative before any ReLU, from the derivative after it and the output.
pub(super) fn deactivate(layer: &Geometry) -> impl Fn((&f32, &f32)) -> f32 + Sync + Send + use<> {
    let floor = floor(layer);
    move |(&derivative, &output)| if output > floor { derivative } else { 0.0 }
}

/// Adds the `gradient` of every position to those of the `bias`.
pub(super) fn add_positions(bias: &mut [f32], gradient: &[f32]) {
    gradient.chunks_exact(bias.len()).for_each(|position| add(bias, position));
}

/// On this thread. With `skips`, the zeros of `left` cost nothing.
pub(super) fn multiply(
    into: MatMut<f32>,
    accumulate: Accum,
    left: MatRef<f32>,
    right: MatRef<f32>,
    skips: bool,
) {
    if skips {
        skipping::multiply(into, accumulate, left, right);
    } else {
        matmul(into, accumulate, left, right, 1.0, Par::Seq);
    }
}

/// Clearing a large buffer takes long enough to share.
pub(super) fn zeros(count: usize) -> Vec<f32> {
    (0..count).into_par_iter().with_min_len(MIN_SHARED_VALUES).map(|_| 0.0).collect()
}

pub(super) fn view(values: &[f32], columns: usize) -> MatRef<'_, f32> {
    MatRef::from_row_major_slice(values, values.len() / columns, columns)
}

pub(super) fn view_mut(values: &mut [f32], columns: usize) -> MatMut<'_, f32> {
    MatMut::from_row_major_slice_mut(values, values.len() / columns, columns)
}

pub(super) fn add(sums: &mut [f32], values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
}
