//! A factor's value in rows that the search never saw, told from their inputs.

use causalrep_data::Inputs;
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_metrics::regression::Affine;
use causalrep_models::Readout;

use super::SAMPLE;
use super::candidate::Candidate;
use crate::error::Error;
use crate::rows::{Block, TrainingSet};

const RIDGE: f64 = 1e-3;
/// Keeps an input that a factor decides from having an infinite weight.
const LEAST_UNEXPLAINED: f64 = 1e-3;
const CHUNK: usize = 4096;

impl Candidate {
    /// For each row of `inputs`: the place of its value or, if it has none, its first score.
    pub fn estimate(&self, set: &TrainingSet, inputs: &Inputs) -> Result<Vec<f64>, Error> {
        let map = self.estimator(set)?;
        let of_chunk = |rows: &[usize]| decided(&map.apply(&Block::new(inputs, rows)), self.values.is_some());
        Ok(Vec::from_iter(0..inputs.rows()).chunks(CHUNK).flat_map(of_chunk).collect())
    }

    /// From inputs to its columns.
    ///
    /// It is a regression on two directions for each column: its covariance with the inputs, which suits a factor that
    /// is spread over many, and the same divided by what else each input varies by, which suits one that a few decide.
    pub(super) fn estimator(&self, set: &TrainingSet) -> Result<Affine, Error> {
        let rows = set.rows.sample(SAMPLE);
        let (block, columns, ones) = (set.block(rows), self.columns(rows), vec![1.0; rows.len()]);
        let correlations = block.correlations(&columns);
        let directions = Matrix::from_fn(correlations.nrows(), 2 * columns.ncols(), |input, j| {
            let (correlation, spread) = (correlations[(input, j / 2)], block.variances()[input].sqrt());
            let unexplained = (1.0 - correlation * correlation).max(LEAST_UNEXPLAINED);
            if j % 2 == 0 {
                correlation * spread
            } else {
                correlation / (spread * unexplained).max(f64::EPSILON)
            }
        });
        let Affine { weight, bias } =
            as_affine(&Readout::linear(&block.times(&directions), &columns, &ones, RIDGE)?);
        Ok(Affine { weight: directions.times(&weight), bias })
    }
}

/// From the estimates of a factor's columns.
pub(super) fn decided(columns: &Matrix, is_discrete: bool) -> Vec<f64> {
    match is_discrete {
        true => linalg::argmax(columns).into_iter().map(|value| value as f64).collect(),
        false => columns.col_as_slice(0).to_vec(),
    }
}

pub(super) fn as_affine(readout: &Readout) -> Affine {
    let Readout { standardiser, coefficients, .. } = readout;
    let [inputs, outputs] = [coefficients.nrows(), coefficients.ncols()];
    Affine {
        weight: Matrix::from_fn(inputs, outputs, |i, j| coefficients[(i, j)] / standardiser.scale[i]),
        bias: readout.apply(&Matrix::zeros(1, inputs)).row(0).iter().copied().collect(),
    }
}
