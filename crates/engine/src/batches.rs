//! Moving rows between the host and the device.

use burn::prelude::*;
use causalrep_data::{ImageShape, Inputs};
use causalrep_metrics::{Matrix, linalg};
use causalrep_models::Input;
use causalrep_objectives::ObjectiveError;
use causalrep_runs::config::Training;
use rand::distr::weighted::WeightedIndex;
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use crate::Error;
use crate::job::Job;
use crate::outcomes::pick;
use crate::resident::Resident;

/// Rows sent through a network at once outside training.
const CHUNK: usize = 256;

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
    Ok(tensor.try_into_vec_as().map_err(|error| ObjectiveError::Device(error.to_string()))?)
}

pub(crate) fn download_matrix(tensor: Tensor<2>) -> Result<Matrix, Error> {
    let columns = tensor.dims()[1];
    Ok(linalg::from_rows(&download(tensor)?, columns))
}

/// A shift of an image, and whether it is then mirrored.
#[derive(Clone, Copy)]
pub(crate) struct Move {
    offset: (isize, isize),
    mirrored: bool,
}

impl Move {
    /// By up to `shift` pixels each way and, with `flip`, mirrored half of the time.
    pub fn draw(shift: usize, flip: bool, random: &mut impl Rng) -> Self {
        let mut offset = || random.random_range(0..=2 * shift) as isize - shift as isize;
        Self { offset: (offset(), offset()), mirrored: flip && random.random() }
    }

    pub fn all(shift: usize) -> Vec<Self> {
        let offsets = || -(shift as isize)..=shift as isize;
        let offsets = offsets().flat_map(|down| offsets().map(move |right| (down, right)));
        offsets.flat_map(|offset| [false, true].map(|mirrored| Self { offset, mirrored })).collect()
    }

    /// Where it is in [`Self::all`].
    pub fn place(self, shift: usize) -> usize {
        let [down, right] = [self.offset.0, self.offset.1].map(|offset| shift.saturating_add_signed(offset));
        2 * (down * (2 * shift + 1) + right) + usize::from(self.mirrored)
    }

    pub fn apply(self, shape: ImageShape, image: &mut [f32]) {
        shape.shift(image, self.offset, self.mirrored);
    }
}

/// Rows as one network reads them.
#[derive(Clone, Copy)]
pub(crate) struct Feed<'a> {
    pub inputs: &'a Inputs,
    /// What each column is multiplied by.
    pub scale: Option<&'a [f32]>,
    pub device: &'a Device,
    /// The same `inputs`, if the device has them already.
    pub resident: Option<&'a Resident>,
}

impl<'a> Feed<'a> {
    pub fn new(job: &'a Job, scale: Option<&'a [f32]>) -> Self {
        Self { inputs: job.inputs, scale, device: job.device, resident: job.resident.as_ref() }
    }

    fn values(&self, rows: &[usize]) -> Vec<f32> {
        self.scaled(self.inputs.batch(rows))
    }

    pub fn scaled(&self, mut values: Vec<f32>) -> Vec<f32> {
        if let Some(scale) = self.scale {
            for row in values.chunks_exact_mut(scale.len()) {
                row.iter_mut().zip(scale).for_each(|(value, scale)| *value *= scale);
            }
        }
        values
    }

    /// `rows` with their zeros written out.
    pub fn dense(&self, rows: &[usize]) -> Tensor<2> {
        match self.resident {
            Some(resident) => resident.select(rows, self.scale),
            None => upload(self.values(rows), self.inputs.width(), self.device),
        }
    }

    fn batch(&self, rows: &[usize]) -> Input {
        let Inputs::Sparse(_) = self.inputs else { return self.dense(rows).into() };
        let mut entries = Vec::new();
        for (place, &row) in rows.iter().enumerate() {
            self.inputs.visit(row, |column, value| {
                entries.push((place, column, value * self.scale.map_or(1.0, |scale| scale[column])));
            });
        }
        Input::sparse(rows.len(), entries, self.device)
    }

    /// A training batch: images are moved at random as `[training]` asks.
    pub fn augmented(&self, training: &Training, rows: &[usize], random: &mut impl Rng) -> Input {
        let (Inputs::Images(images), true) = (self.inputs, training.shift > 0 || training.flip) else {
            return self.batch(rows);
        };
        let moves: Vec<Move> =
            rows.iter().map(|_| Move::draw(training.shift, training.flip, random)).collect();
        if let Some(resident) = self.resident {
            return resident.moved(self.dense(rows), &moves).into();
        }
        let (shape, mut values) = (images.shape(), self.values(rows));
        values
            .chunks_exact_mut(shape.values())
            .zip(moves)
            .for_each(|(image, change)| change.apply(shape, image));
        upload(values, shape.values(), self.device).into()
    }

    /// Applies `network` to `rows`, of which there is at least one, leaving the result on the device.
    pub fn through(&self, rows: &[usize], network: impl Fn(Input) -> Tensor<2>) -> Tensor<2> {
        Tensor::cat(rows.chunks(CHUNK).map(|chunk| network(self.batch(chunk))).collect(), 0)
    }

    /// Applies `network` to `rows`. A short chunk is filled up, since a product's rounding depends on
    /// its size, and a row's result must not depend on the rows beside it.
    pub fn map(&self, rows: &[usize], network: impl Fn(Input) -> Tensor<2>) -> Result<Matrix, Error> {
        let (mut values, mut columns) = (Vec::new(), 0);
        for chunk in rows.chunks(CHUNK) {
            let full: Vec<usize> = chunk.iter().copied().cycle().take(CHUNK).collect();
            let output = network(self.batch(&full));
            columns = output.dims()[1];
            values.extend(&download(output)?[..chunk.len() * columns]);
        }
        Ok(linalg::from_rows::<f32>(&values, columns))
    }
}

/// Draws training rows, each in proportion to its weight.
///
/// That has the expectation of a weighted loss, without spending most of a batch on rows that
/// hardly count.
pub(crate) struct Sampler<'a> {
    rows: &'a [usize],
    chances: WeightedIndex<f64>,
}

impl<'a> Sampler<'a> {
    pub fn new(job: &'a Job, weights: &[f64]) -> Result<Self, Error> {
        Self::over(&job.rows.fit, pick(weights, &job.rows.fit))
    }

    /// `weights` has one for each of `rows`.
    pub fn over(rows: &'a [usize], weights: Vec<f64>) -> Result<Self, Error> {
        let chances = WeightedIndex::new(weights)
            .map_err(|error| Error::System(format!("the row weights are unusable: {error}")))?;
        Ok(Self { rows, chances })
    }

    pub fn draw(&self, count: usize, random: &mut impl Rng) -> Vec<usize> {
        (0..count).map(|_| self.rows[random.sample(&self.chances)]).collect()
    }
}
