//! Predictions of a number.

use std::collections::BTreeMap;

use rand::Rng;

use super::{Figures, RESAMPLES, figures};
use crate::interval::Draws;
use crate::{NumericError, Subjects};

/// One model's predictions of a continuous label.
#[derive(Debug, Clone)]
pub struct Regressed {
    /// Less the first, so that a constant label has no spread at all.
    labels: Vec<f64>,
    squared_errors: Vec<f64>,
    attributes: Vec<usize>,
    subjects: Subjects,
}

impl Regressed {
    /// With a prediction, a label, an attribute and a subject for each row.
    pub fn new(
        predictions: &[f64],
        labels: &[f64],
        attributes: &[usize],
        subjects: Subjects,
    ) -> Result<Self, NumericError> {
        NumericError::check_at_least("rows to score", 1, labels.len())?;
        NumericError::check_size("predictions", labels.len(), predictions.len())?;
        NumericError::check_size("attributes", labels.len(), attributes.len())?;
        NumericError::check_size("subjects", labels.len(), subjects.rows())?;
        Ok(Self {
            subjects,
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
        let mut figures = self.resampled(random, &|counts| self.scores(counts))?;
        // A widened interval may pass what is possible.
        figures.entry("r2".into()).and_modify(|r2| r2.high = r2.high.min(1.0));
        figures.entry("rmse".into()).and_modify(|rmse| {
            // Few subjects tend to lack the large errors, so the upper end is at least the lower one's ratio away.
            let mirrored = rmse.value.powi(2) / rmse.low.max(rmse.value / 2.0);
            rmse.high = if self.subjects.are_rows() { rmse.high } else { rmse.high.max(mirrored) };
            rmse.low = rmse.low.max(0.0);
        });
        Ok(figures)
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
        let draws = Draws::of(&self.subjects, RESAMPLES, random, &|counts| Ok(scores(counts).to_vec()))?;
        let [r2, rmse] = scores(&vec![1; self.labels.len()]);
        Ok(figures([("r2", draws[0].interval(r2)), ("rmse", draws[1].interval(rmse))]))
    }

    fn scores(&self, counts: &[u32]) -> [f64; 2] {
        let rows: f64 = counts.iter().copied().map(f64::from).sum();
        let mean = |value: &dyn Fn(usize) -> f64| {
            counts.iter().enumerate().map(|(row, &count)| f64::from(count) * value(row)).sum::<f64>() / rows
        };
        let centre = mean(&|row| self.labels[row]);
        let error = mean(&|row| self.squared_errors[row]);
        [1.0 - error / mean(&|row| (self.labels[row] - centre).powi(2)), error.sqrt()]
    }
}
