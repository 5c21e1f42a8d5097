//! All that training may see. The evaluation splits and their groups are not part of it.
//!
//! A [`TrainingSet`] has the inputs, their labels as [`Outcomes`], and a [`Holdout`] that divides them. A
//! [`Block`] gives statistics of some of its rows.

mod block;
mod columns;
mod outcomes;
mod partitions;
mod weights;
mod words;

use causalrep_data::{Form, Inputs, Observed, Preprocessor, Previews, Stream, hold_out, stream};
use causalrep_metrics::{Matrix, Subjects};
use causalrep_runs::Advice;
use causalrep_runs::config::Balance;

pub(crate) use block::{Block, largest};
pub(crate) use outcomes::{Outcomes, pick, quantile_bins, take_evenly, thirds};
pub(crate) use partitions::{crossed, crossed_partitions, undivided};
pub(crate) use weights::{class_totals, share_out};
pub(crate) use words::Words;

use crate::error::Error;

/// More rows would slow every validation and add little to it.
const MAX_VALIDATION_ROWS: usize = 4096;
/// The rows that are worked on at a time, where all of them need not be held.
pub(crate) const CHUNK: usize = 4096;

/// The training rows, divided at random by subject.
#[derive(Clone)]
pub(crate) struct Holdout {
    pub fit: Vec<usize>,
    pub validation: Vec<usize>,
}

impl Holdout {
    pub fn new(subjects: &Subjects, validation_share: f64, seed: u64) -> Self {
        let count = subjects.rows();
        let held_out = (count as f64 * validation_share) as usize;
        let (fit, first) = hold_out(count, held_out.clamp((count / 2).min(10), MAX_VALIDATION_ROWS), seed);
        let [validation, fit] = subjects.divide(&[&first[..], &fit].concat(), first.len());
        Self { fit, validation }
    }

    /// A random sample of the rows to fit, of at most `most`.
    pub fn sample(&self, most: usize) -> &[usize] {
        &self.fit[..self.fit.len().min(most)]
    }
}

#[derive(Clone)]
pub(crate) struct TrainingSet<'a> {
    pub inputs: &'a Inputs,
    pub preprocessor: &'a Preprocessor,
    /// Of each input column.
    pub names: Vec<String>,
    /// The columns that the config names as confounders.
    pub observed: &'a [Observed],
    pub previews: &'a Previews,
    /// `[classes, embedding]`: the classes in words, if the config describes them.
    pub descriptions: Option<&'a Matrix>,
    pub outcomes: Outcomes,
    /// Whether `outcomes` are real labels.
    pub has_labels: bool,
    /// Those of `data.weights`, if any.
    pub weights: Option<&'a [f64]>,
    pub balance: Balance,
    /// Every split, resampling and standard error of the rows goes through these.
    pub subjects: Subjects,
    pub rows: Holdout,
    pub seed: u64,
    /// How to word what its owner can do.
    pub advice: Advice,
}

impl TrainingSet<'_> {
    /// For the stages that must not see a label.
    pub fn without_labels(&self) -> Self {
        Self { outcomes: Outcomes::none(self.inputs.rows()), has_labels: false, ..self.clone() }
    }

    pub fn form(&self) -> Form {
        self.preprocessor.form()
    }

    pub fn random(&self, purpose: &str) -> Stream {
        stream(self.seed, purpose)
    }

    pub fn all_rows(&self) -> Vec<usize> {
        (0..self.inputs.rows()).collect()
    }

    /// Whether `input` is a run of several words.
    pub fn is_phrase(&self, input: usize) -> bool {
        matches!(self.form(), Form::Text | Form::Embedding) && self.names[input].contains(' ')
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

#[cfg(test)]
pub(crate) mod tests {
    use causalrep_data::{ImageShape, Images};

    use super::*;

    pub fn with_images(shape: ImageShape, pixels: Vec<u8>, test: impl FnOnce(&TrainingSet)) {
        let inputs = Inputs::Images(Images::new(shape, pixels).unwrap());
        test(&TrainingSet {
            inputs: &inputs,
            preprocessor: &Preprocessor::for_images(shape),
            names: Vec::new(),
            observed: &[],
            previews: &Previews::Inputs,
            descriptions: None,
            outcomes: Outcomes::none(inputs.rows()),
            has_labels: false,
            weights: None,
            balance: Balance::None,
            subjects: Subjects::separate(inputs.rows()),
            rows: Holdout::new(&Subjects::separate(inputs.rows()), 0.1, 0),
            seed: 0,
            advice: Advice::Published,
        });
    }
}
