//! Scores a trained method on held-out training rows.

use causalrep_metrics::linalg::{self, Matrix};
use causalrep_runs::metrics::Validation;

use crate::error::Error;
use crate::model::Model;
use crate::rows::{TrainingSet, pick};

/// `weights` has one for every training row.
pub(super) fn of(set: &TrainingSet, model: &Model, weights: &[f64]) -> Result<Validation, Error> {
    Ok(of_predictions(set, &standardised(set, model)?, weights))
}

/// A model's logits for the held-out rows, or its predictions of the standardised label.
pub(super) fn standardised(set: &TrainingSet, model: &Model) -> Result<Matrix, Error> {
    let predictions = model.for_checks().predictions(set.inputs, &set.rows.validation)?;
    Ok(set.outcomes.values.as_ref().map_or(predictions.clone(), |(_, label)| label.apply(&predictions)))
}

pub(super) fn of_predictions(set: &TrainingSet, outputs: &Matrix, weights: &[f64]) -> Validation {
    let rows = &set.rows.validation;
    let score = |weights: &[f64]| match &set.outcomes.values {
        Some(_) => {
            let labels = set.outcomes.of(rows);
            let errors = outputs - &labels;
            1.0 - linalg::mean_square(&errors, weights)[0]
                / linalg::mean_square(&linalg::centred(&labels, weights), weights)[0]
        }
        None => {
            let is_right = |(class, &row): (usize, &usize)| f64::from(class == set.outcomes.classes[row]);
            let hits: Vec<f64> = linalg::argmax(outputs).into_iter().zip(rows).map(is_right).collect();
            linalg::mean(&linalg::column(&hits), weights)[0]
        }
    };
    let [score, weighted_score] = [vec![1.0; rows.len()], pick(weights, rows)]
        .map(|weights| Some(score(&weights)).filter(|score| score.is_finite()));
    Validation { score, weighted_score }
}
