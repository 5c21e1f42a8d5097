//! Moving values between the host and the device.

use burn::prelude::*;
use causalrep_metrics::{Matrix, linalg};
use causalrep_objectives::ObjectiveError;
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use crate::error::Error;

pub(crate) fn upload(values: Vec<f32>, columns: usize, device: &Device) -> Tensor<2> {
    let rows = values.len() / columns;
    Tensor::from_data(TensorData::new(values, [rows, columns]), device)
}

pub(crate) fn upload_matrix(matrix: &Matrix, device: &Device) -> Tensor<2> {
    upload(linalg::gather(matrix, 0..matrix.nrows()), matrix.ncols(), device)
}

pub(crate) fn upload_weights(weights: &[f64], rows: &[usize], device: &Device) -> Tensor<2> {
    upload(rows.iter().map(|&row| weights[row] as f32).collect(), 1, device)
}

/// Standard normal draws.
pub(crate) fn noise([rows, columns]: [usize; 2], random: &mut impl Rng, device: &Device) -> Tensor<2> {
    upload(random.sample_iter(StandardNormal).take(rows * columns).collect(), columns, device)
}

pub(crate) fn download<const D: usize>(tensor: Tensor<D>) -> Result<Vec<f32>, Error> {
    causalrep_gpu::count_read(&tensor);
    Ok(tensor.try_into_vec_as().map_err(|error| ObjectiveError::Device(error.to_string()))?)
}

pub(crate) fn download_matrix(tensor: Tensor<2>) -> Result<Matrix, Error> {
    let columns = tensor.dims()[1];
    Ok(linalg::from_rows(&download(tensor)?, columns))
}
