//! Drawing rows, and putting them on the device as a network reads them.

use burn::prelude::*;
use causalrep_data::Inputs;
use causalrep_gpu as gpu;
use causalrep_metrics::{Matrix, linalg};
use causalrep_models::{Input, Network};
use causalrep_runs::config::Training;
use rand::distr::weighted::WeightedIndex;
use rand::{Rng, RngExt};

use super::moves::Move;
use super::resident::Resident;
use super::transfer::{download, upload};
use crate::error::Error;
use crate::rows::{TrainingSet, pick};

/// The most rows that are sent through a network at once outside training.
const CHUNK: usize = 256;

/// Rows as one network reads them.
#[derive(Clone, Copy)]
pub(crate) struct Feed<'a> {
    pub inputs: &'a Inputs,
    /// What each column is multiplied by.
    pub scale: Option<&'a [f32]>,
    /// Directions that are then projected out of the rows: `[inputs, count]`.
    pub(super) erased: Option<&'a Tensor<2>>,
    pub device: &'a Device,
    /// The same `inputs`, if the device has them already.
    pub(super) resident: Option<&'a Resident>,
    /// The most values that a row has on its way through the network.
    pub(super) widest: usize,
}

impl<'a> Feed<'a> {
    pub fn new(inputs: &'a Inputs, scale: Option<&'a [f32]>, device: &'a Device) -> Self {
        Self { inputs, scale, erased: None, device, resident: None, widest: inputs.width() }
    }

    /// For a network that gives a row this many values at most.
    pub fn widened(self, widest: usize) -> Self {
        Self { widest: widest.max(self.widest), ..self }
    }

    pub fn for_network(self, network: &Network) -> Self {
        self.widened(network.widest())
    }

    /// The rows to send at once outside training, which a GPU's largest buffer must hold.
    pub fn chunk(&self) -> usize {
        gpu::largest_buffer(self.device).map_or(CHUNK, |room| (room / self.widest.max(1)).clamp(1, CHUNK))
    }

    pub fn erasing(self, erased: Option<&'a Tensor<2>>) -> Self {
        Self { erased, ..self }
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
        let rows = match self.resident {
            Some(resident) => resident.select(rows, self.scale, None),
            None => upload(self.values(rows), self.inputs.width(), self.device),
        };
        match self.erased {
            Some(erased) => rows.clone() - rows.matmul(erased.clone()).matmul(erased.clone().transpose()),
            None => rows,
        }
    }

    fn batch(&self, rows: &[usize]) -> Input {
        let (Inputs::Sparse(_), None) = (self.inputs, self.erased) else { return self.dense(rows).into() };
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
        let shape = images.shape();
        if let Some(resident) = self.resident {
            let moves = moves.into_iter().map(Move::numbers).collect();
            let moved = gpu::Images { shape: [shape.height, shape.width, shape.channels], moves };
            return resident.select(rows, self.scale, Some(moved)).into();
        }
        let mut values = self.values(rows);
        values
            .chunks_exact_mut(shape.values())
            .zip(moves)
            .for_each(|(image, change)| change.apply(shape, image));
        upload(values, shape.values(), self.device).into()
    }

    /// Applies `network` to `rows`, of which there is at least one, leaving the result on the device.
    pub fn through(&self, rows: &[usize], network: impl Fn(Input) -> Tensor<2>) -> Tensor<2> {
        Tensor::cat(rows.chunks(self.chunk()).map(|chunk| network(self.batch(chunk))).collect(), 0)
    }

    /// Applies `network` to `rows`. A short chunk is filled up, since a product's rounding depends on
    /// its size, and a row's result must not depend on the rows beside it.
    pub fn map(&self, rows: &[usize], network: impl Fn(Input) -> Tensor<2>) -> Result<Matrix, Error> {
        let mut values = Vec::new();
        let (mut columns, size) = (0, self.chunk());
        for chunk in rows.chunks(size) {
            let full: Vec<usize> = chunk.iter().copied().cycle().take(size).collect();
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
    pub fn new(set: &'a TrainingSet, weights: &[f64]) -> Result<Self, Error> {
        Self::over(&set.rows.fit, pick(weights, &set.rows.fit))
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
