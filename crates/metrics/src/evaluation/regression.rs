//! Predictions of a number.

use std::collections::BTreeMap;

use rand::Rng;

use super::{Figures, RESAMPLES, figures};
use crate::NumericError;
use crate::interval::Draws;

/// One model's predictions of a continuous label.
#[derive(Debug, Clone)]
pub struct Regressed {
    /// Less the first, so that a constant label has no spread at all.
    labels: Vec<f64>,
    squared_errors: Vec<f64>,
    attributes: Vec<usize>,
}

impl Regressed {
    /// With a prediction, a label and an attribute for each row.
    pub fn new(predictions: &[f64], labels: &[f64], attributes: &[usize]) -> Result<Self, NumericError> {
        NumericError::check_at_least("rows to score", 1, labels.len())?;
        NumericError::check_size("predictions", labels.len(), predictions.len())?;
        NumericError::check_size("attributes", labels.len(), attributes.len())?;
        Ok(Self {
            labels: labels.iter().map(|label| label - labels[0]).collect(),
            squared_errors: predictions
                .iter()
                .zip(labels)
                .map(|(own, label)| (own - label).powi(2))
                .collect(),
            attributes: attributes.to_vec(),
        })
    }

    /// Each attribute that has rows, their number, and their RMSE.
    pub fn groups(&self) -> Vec<(usize, usize, f64)> {
        let mut tallies: BTreeMap<usize, (usize, f64)> = BTreeMap::new();
        for (&attribute, square) in self.attributes.iter().zip(&self.squared_errors) {
            let (rows, squares) = tallies.entry(attribute).or_default();
            *rows += 1;
            *squares += square;
        }
        tallies
            .into_iter()
            .map(|(key, (rows, squares))| (key, rows, (squares / rows as f64).sqrt()))
            .collect()
    }

    /// `r2` and `rmse`, with bootstrap intervals.
    pub fn figures(&self, random: &mut dyn Rng) -> Result<Figures, NumericError> {
        self.resampled(random, &|counts| self.scores(counts))
    }

    /// Its figures less those of `other`, which predicted the same rows, with paired bootstrap intervals.
    pub fn lead_over(&self, other: &Self, random: &mut dyn Rng) -> Result<Figures, NumericError> {
        NumericError::check_size("rows of the other model", self.labels.len(), other.labels.len())?;
        self.resampled(random, &|counts| {
            let [own, others] = [self, other].map(|model| model.scores(counts));
            [own[0] - others[0], own[1] - others[1]]
        })
    }

    fn resampled(
        &self,
        random: &mut dyn Rng,
        scores: &(dyn Fn(&[u32]) -> [f64; 2] + Sync),
    ) -> Result<Figures, NumericError> {
        let draws = Draws::of(self.labels.len(), RESAMPLES, random, &|counts| Ok(scores(counts).to_vec()))?;
        let [r2, rmse] = scores(&vec![1; self.labels.len()]);
        Ok(figures([("r2", draws[0].interval(r2)), ("rmse", draws[1].interval(rmse))]))
    }

    fn scores(&self, counts: &[u32]) -> [f64; 2] {
        let mean = |value: &dyn Fn(usize) -> f64| {
            counts.iter().enumerate().map(|(row, &count)| f64::from(count) * value(row)).sum::<f64>()
                / counts.len() as f64
        };
        let centre = mean(&|row| self.labels[row]);
        let error = mean(&|row| self.squared_errors[row]);
        [1.0 - error / mean(&|row| (self.labels[row] - centre).powi(2)), error.sqrt()]
    }
}
