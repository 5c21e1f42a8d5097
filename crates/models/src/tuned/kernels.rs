//! What the layers' two passes share. They work on plain slices, and faer picks vector instructions at run time.
//!
//! Work is always cut into the same parts, whatever the number of threads, so results do not depend on the cores.

use faer::{MatMut, MatRef};

use crate::layer::Geometry;

pub(super) const MAX_PARTS: usize = 8;

pub(super) struct Saved<'a> {
    pub input: &'a [f32],
    pub weight: &'a [f32],
    pub output: &'a [f32],
}

pub(super) struct Slopes {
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

/// Undoes [`activate`]: sets `before` to the slopes before the ReLU, and adds them to the `bias`'s.
pub(super) fn deactivate(
    layer: &Geometry,
    [after, output]: [&[f32]; 2],
    before: &mut Vec<f32>,
    bias: &mut [f32],
) {
    let floor = floor(layer);
    before.clear();
    before.extend(after.iter().zip(output).map(|(&slope, &output)| if output > floor { slope } else { 0.0 }));
    before.chunks_exact(layer.outputs).for_each(|position| add(bias, position));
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
