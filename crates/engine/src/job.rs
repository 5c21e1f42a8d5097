//! All that training may see. The evaluation splits and their groups are not part of it.

use burn::prelude::*;
use causalrep_data::{Examples, Stream, hold_out, stream};
use causalrep_metrics::{Matrix, linalg};
use causalrep_runs::Config;

use crate::Error;
use crate::monitor::Monitor;

/// More rows would slow every validation and add little to it.
const MAX_VALIDATION_ROWS: usize = 4096;
const MIN_ROWS: usize = 100;

/// The training rows, divided at random.
pub(crate) struct Rows {
    pub fit: Vec<usize>,
    pub validation: Vec<usize>,
}

impl Rows {
    pub fn divide(count: usize, config: &Config) -> Result<Self, Error> {
        if count < MIN_ROWS {
            return Err(Error::Unsuitable(format!(
                "there are only {count} training rows and at least {MIN_ROWS} are needed; check `data.dir` and `data.classes`"
            )));
        }
        let held_out = (count as f64 * config.training.validation_share) as usize;
        let (fit, validation) = hold_out(count, held_out.clamp(10, MAX_VALIDATION_ROWS), config.seed);
        Ok(Self { fit, validation })
    }
}

pub(crate) struct Job<'a> {
    pub config: &'a Config,
    pub train: &'a Examples,
    /// The labels, one-hot.
    pub outcomes: Matrix,
    pub rows: Rows,
    /// Without autodiff.
    pub device: &'a Device,
    pub monitor: &'a Monitor<'a>,
}

impl Job<'_> {
    pub fn random(&self, purpose: &str) -> Stream {
        stream(self.config.seed, purpose)
    }

    pub fn all_rows(&self) -> Vec<usize> {
        (0..self.train.labels.len()).collect()
    }

    pub fn equal_weights(&self) -> Vec<f64> {
        vec![1.0; self.train.labels.len()]
    }

    pub fn outcomes_of(&self, rows: &[usize]) -> Matrix {
        linalg::select(&self.outcomes, rows)
    }
}

/// The entries `rows` of `values`.
pub(crate) fn pick(values: &[f64], rows: &[usize]) -> Vec<f64> {
    rows.iter().map(|&row| values[row]).collect()
}
