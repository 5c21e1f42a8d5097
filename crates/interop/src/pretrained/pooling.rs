//! From the states of an item's tokens to one embedding, on the host.

use burn::prelude::*;
use causalrep_data::DataError;

pub(super) fn download<const D: usize>(tensor: Tensor<D>) -> Result<Vec<f32>, DataError> {
    tensor.try_into_vec_as().map_err(|error| {
        DataError::Unavailable(format!("the encoder failed on its device ({error}); try `--backend cpu`"))
    })
}

/// Of each column of `states`, which has rows of `width`.
pub(super) fn mean(states: &[f32], width: usize) -> Vec<f32> {
    let rows = (states.len() / width) as f32;
    joined(states, width, |sum, value| sum + value).into_iter().map(|sum| sum / rows).collect()
}

pub(super) fn largest(states: &[f32], width: usize) -> Vec<f32> {
    joined(states, width, f32::max)
}

fn joined(states: &[f32], width: usize, join: impl Fn(f32, f32) -> f32) -> Vec<f32> {
    let mut found = states[..width].to_vec();
    for row in states[width..].chunks_exact(width) {
        found.iter_mut().zip(row).for_each(|(found, &value)| *found = join(*found, value));
    }
    found
}
