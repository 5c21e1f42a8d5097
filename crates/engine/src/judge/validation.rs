//! Scores a trained method on held-out training rows.

use causalrep_metrics::linalg;
use causalrep_runs::metrics::Validation;

use crate::error::Error;
use crate::model::Model;
use crate::rows::{TrainingSet, pick};

/// `weights` has one for every training row.
pub(super) fn of(set: &TrainingSet, model: &Model, weights: &[f64]) -> Result<Validation, Error> {
    let outputs = &model.on_validation(set)?.predictions;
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
    Ok(Validation { score, weighted_score })
}
