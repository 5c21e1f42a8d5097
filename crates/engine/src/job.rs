//! All that training may see. The evaluation splits and their groups are not part of it.

use burn::prelude::*;
use causalrep_data::{Dataset, Form, Inputs, Observed, Preprocessor, Previews, Stream, hold_out, stream};
use causalrep_metrics::Matrix;
use causalrep_runs::Config;

use crate::Error;
use crate::block::Block;
use crate::monitor::Monitor;
use crate::outcomes::Outcomes;
use crate::resident::Resident;

/// More rows would slow every validation and add little to it.
const MAX_VALIDATION_ROWS: usize = 4096;
const CHUNK: usize = 4096;
const MIN_ROWS: usize = 50;
/// scikit-learn's conventions expect an estimator to fit so few.
const MIN_HELD_ROWS: usize = 10;

/// The training rows, divided at random.
#[derive(Clone)]
pub(crate) struct Rows {
    pub fit: Vec<usize>,
    pub validation: Vec<usize>,
}

impl Rows {
    pub fn divide(count: usize, validation_share: f64, config: &Config) -> Result<Self, Error> {
        let (least, fix) = match config.data.held {
            Some(_) => (MIN_HELD_ROWS, "give more"),
            None => (MIN_ROWS, "give [data] more rows"),
        };
        if count < least {
            return Err(Error::Unsuitable(format!(
                "there are only {count} training rows and at least {least} are needed; {fix}"
            )));
        }
        let held_out = (count as f64 * validation_share) as usize;
        let (fit, validation) =
            hold_out(count, held_out.clamp((count / 2).min(10), MAX_VALIDATION_ROWS), config.seed);
        Ok(Self { fit, validation })
    }

    /// A random sample of the rows to fit, of at most `most`.
    pub fn sample(&self, most: usize) -> &[usize] {
        &self.fit[..self.fit.len().min(most)]
    }
}

#[derive(Clone)]
pub(crate) struct Job<'a> {
    pub config: &'a Config,
    pub inputs: &'a Inputs,
    pub preprocessor: &'a Preprocessor,
    /// Of each input column.
    pub names: Vec<String>,
    pub observed: &'a [Observed],
    pub previews: &'a Previews,
    pub outcomes: Outcomes,
    pub rows: Rows,
    /// Without autodiff.
    pub device: &'a Device,
    pub resident: Option<Resident>,
    pub monitor: &'a Monitor,
}

impl<'a> Job<'a> {
    pub fn new(
        config: &'a Config,
        dataset: &'a Dataset,
        device: &'a Device,
        monitor: &'a Monitor,
    ) -> Result<Self, Error> {
        Ok(Self {
            config,
            inputs: &dataset.train.inputs,
            preprocessor: &dataset.preprocessor,
            names: dataset.preprocessor.names(),
            observed: &dataset.observed,
            previews: &dataset.previews,
            outcomes: Outcomes::new(&dataset.train.labels, &dataset.target),
            rows: Rows::divide(dataset.train.inputs.rows(), config.training.validation_share, config)?,
            device,
            resident: Resident::of(&dataset.train.inputs, config.training.shift, device),
            monitor,
        })
    }

    /// This job with every row in one class, for the stages that must not see a label.
    pub fn without_labels(&self) -> Self {
        Self {
            outcomes: Outcomes { classes: vec![0; self.inputs.rows()], count: 1, values: None },
            ..self.clone()
        }
    }

    pub fn random(&self, purpose: &str) -> Stream {
        stream(self.config.seed, purpose)
    }

    pub fn all_rows(&self) -> Vec<usize> {
        (0..self.inputs.rows()).collect()
    }

    /// Whether `input` is a run of several words.
    pub fn is_phrase(&self, input: usize) -> bool {
        self.preprocessor.form() == Form::Text && self.names[input].contains(' ')
    }

    pub fn equal_weights(&self) -> Vec<f64> {
        vec![1.0; self.inputs.rows()]
    }

    /// The rows that `compute` gives, over all training rows and a few thousand at a time.
    pub fn for_all_rows(&self, compute: impl Fn(&[usize]) -> Result<Matrix, Error>) -> Result<Matrix, Error> {
        let mut all = Matrix::zeros(0, 0);
        for rows in self.all_rows().chunks(CHUNK) {
            let part = compute(rows)?;
            all.resize_with(self.inputs.rows(), part.ncols(), |_, _| 0.0);
            all.subrows_mut(rows[0], rows.len()).copy_from(part);
        }
        Ok(all)
    }

    pub fn block<'b>(&'b self, rows: &'b [usize]) -> Block<'b> {
        Block::new(self.inputs, rows)
    }
}
