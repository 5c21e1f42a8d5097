//! Moving rows between the host and the device.

use burn::prelude::*;
use causalrep_data::Images;
use causalrep_metrics::{Matrix, linalg};
use causalrep_models::Network;
use causalrep_objectives::ObjectiveError;
use rand::distr::weighted::WeightedIndex;
use rand::{Rng, RngExt};

use crate::Error;
use crate::job::{Job, pick};

/// Rows sent through a network at once outside training.
const CHUNK: usize = 256;

pub(crate) fn upload(values: Vec<f32>, columns: usize, device: &Device) -> Tensor<2> {
    let rows = values.len() / columns;
    Tensor::from_data(TensorData::new(values, [rows, columns]), device)
}

pub(crate) fn upload_rows(matrix: &Matrix, rows: &[usize], device: &Device) -> Tensor<2> {
    upload(linalg::gather(matrix, rows.iter().copied()), matrix.ncols(), device)
}

pub(crate) fn upload_weights(weights: &[f64], rows: &[usize], device: &Device) -> Tensor<2> {
    upload(rows.iter().map(|&row| weights[row] as f32).collect(), 1, device)
}

pub(crate) fn download<const D: usize>(tensor: Tensor<D>) -> Result<Vec<f32>, Error> {
    Ok(tensor.try_into_vec_as().map_err(|error| ObjectiveError::Device(error.to_string()))?)
}

/// Applies `network` to the images `rows`, a chunk at a time.
pub(crate) fn map_images(
    images: &Images,
    rows: &[usize],
    device: &Device,
    network: impl Fn(Tensor<2>) -> Tensor<2>,
) -> Result<Matrix, Error> {
    let (mut values, mut columns) = (Vec::new(), 0);
    for chunk in rows.chunks(CHUNK) {
        let output = network(upload(images.batch(chunk), images.shape().values(), device));
        columns = output.dims()[1];
        values.extend(download(output)?);
    }
    Ok(linalg::from_rows(&values, columns))
}

/// As [`map_images`] on the validation rows, leaving the result on the device.
pub(crate) fn map_validation_images(job: &Job, network: &Network) -> Tensor<2> {
    let images = &job.train.images;
    let chunks = job.rows.validation.chunks(CHUNK);
    Tensor::cat(
        chunks
            .map(|chunk| network.forward(upload(images.batch(chunk), images.shape().values(), job.device)))
            .collect(),
        0,
    )
}

/// Draws training batches, taking each row in proportion to its weight.
///
/// That has the expectation of a weighted loss, without spending most of a batch on rows that
/// hardly count.
pub(crate) struct Sampler<'a> {
    job: &'a Job<'a>,
    chances: WeightedIndex<f64>,
}

impl<'a> Sampler<'a> {
    pub fn new(job: &'a Job<'a>, weights: &[f64]) -> Result<Self, Error> {
        let chances = WeightedIndex::new(pick(weights, &job.rows.fit));
        Ok(Self {
            job,
            chances: chances
                .map_err(|error| Error::System(format!("the row weights are unusable: {error}")))?,
        })
    }

    /// `count` rows, and their images moved at random by up to `shift` pixels each way.
    pub fn draw(&self, count: usize, shift: usize, random: &mut impl Rng) -> (Vec<usize>, Tensor<2>) {
        let rows: Vec<usize> = (0..count).map(|_| self.job.rows.fit[random.sample(&self.chances)]).collect();
        let mut offset = || random.random_range(0..=2 * shift) as isize - shift as isize;
        let images = &self.job.train.images;
        let values = images.shifted_batch(&rows, || (offset(), offset()));
        (rows, upload(values, images.shape().values(), self.job.device))
    }
}
