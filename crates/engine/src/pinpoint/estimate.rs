//! A factor's value in rows that the search never saw, told from their inputs.

use causalrep_data::Inputs;
use causalrep_metrics::linalg::{self, Matrix, Operator};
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
    ///
    /// It is a regression on two directions for each column: its covariance with the inputs, which suits a factor that
    /// is spread over many, and the same divided by what else each input varies by, which suits one that a few decide.
    pub fn estimate(&self, set: &TrainingSet, inputs: &Inputs) -> Result<Vec<f64>, Error> {
        let rows = set.rows.sample(SAMPLE);
        let (block, columns, ones) = (set.block(rows), self.columns(rows), vec![1.0; rows.len()]);
        let columns = if self.values.is_some() { columns } else { columns.subcols(0, 1).to_owned() };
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
        let readout = Readout::linear(&block.times(&directions), &columns, &ones, RIDGE)?;
        let of_chunk = |rows: &[usize]| {
            let outputs = readout.apply(&Block::new(inputs, rows).times(&directions));
            match self.values {
                Some(_) => linalg::argmax(&outputs).into_iter().map(|value| value as f64).collect(),
                None => outputs.col_as_slice(0).to_vec(),
            }
        };
        Ok(Vec::from_iter(0..inputs.rows()).chunks(CHUNK).flat_map(of_chunk).collect())
    }
}
