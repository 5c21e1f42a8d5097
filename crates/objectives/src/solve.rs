//! Small factorisations. Burn has none, so a GPU has kernels of ours, and otherwise they are done on the host, in `f64`.

use burn::prelude::*;
use causalrep_gpu as gpu;
use causalrep_metrics::{Matrix, linalg};

use crate::ObjectiveError;

pub(crate) fn read<const D: usize>(tensor: &Tensor<D>) -> Result<Vec<f64>, ObjectiveError> {
    gpu::count_read(tensor);
    tensor.try_to_vec_as().map_err(|error| ObjectiveError::Device(error.to_string()))
}

pub(crate) fn to_host(tensor: &Tensor<2>) -> Result<Matrix, ObjectiveError> {
    Ok(linalg::from_rows(&read(tensor)?, tensor.dims()[1]))
}

/// `matrix` as a constant on the device of `like`, and of its type.
pub(crate) fn constant(matrix: &Matrix, like: &Tensor<2>) -> Tensor<2> {
    let mut values = vec![0.0; matrix.nrows() * matrix.ncols()];
    for (row, values) in matrix.row_iter().zip(values.chunks_exact_mut(matrix.ncols().max(1))) {
        values.iter_mut().zip(row.iter()).for_each(|(target, value)| *target = *value);
    }
    Tensor::from_data(
        TensorData::new(values, [matrix.nrows(), matrix.ncols()]),
        (&like.device(), like.dtype()),
    )
}

fn is_solved_on_gpu(square: &Tensor<2>) -> bool {
    square.dims()[0] <= gpu::MOST_SOLVED && gpu::serves(square)
}

/// A constant map that whitens variables with this `covariance`, and zeroes what has under `floor` of their variance.
pub(crate) fn whitening(covariance: &Tensor<2>, floor: f64) -> Result<Tensor<2>, ObjectiveError> {
    if is_solved_on_gpu(covariance) {
        return Ok(gpu::whitening(covariance, floor));
    }
    Ok(constant(&linalg::whitening(&to_host(covariance)?, floor)?, covariance))
}

/// `(gram + ridge · I)⁻¹ targets`, with exact first derivatives in `gram` and `targets`.
pub(crate) fn ridge_solve(
    gram: Tensor<2>,
    targets: Tensor<2>,
    ridge: f64,
) -> Result<Tensor<2>, ObjectiveError> {
    let inverse = if is_solved_on_gpu(&gram) {
        gpu::inverse(&gram, ridge)
    } else {
        let mut host = to_host(&gram)?;
        (0..host.nrows()).for_each(|j| host[(j, j)] += ridge);
        constant(&linalg::spd_inverse(&host)?.0, &gram)
    };
    // One step of refinement from a constant solution x has the derivative A⁻¹(db − dA x).
    let guess = inverse.clone().matmul(targets.clone().without_autodiff());
    let remainder = targets - gram.matmul(guess.clone()) - guess.clone() * ridge;
    Ok(guess + inverse.matmul(remainder))
}
