//! Scores a trained method on held-out training rows.

use causalrep_metrics::linalg;
use causalrep_runs::metrics::Validation;

use crate::error::Error;
use crate::model::Model;
use crate::rows::TrainingSet;
use crate::rows::pick;

/// `weights` has one for every training row.
pub(crate) fn of(set: &TrainingSet, model: &Model, weights: &[f64]) -> Result<Validation, Error> {
    let rows = &set.rows.validation;
    let outputs = model.readout.apply(&model.features(set.inputs, rows)?);
    let score = |weights: &[f64]| match &set.outcomes.values {
        Some((_, standardiser)) => {
            let labels = set.outcomes.of(rows);
            let errors = standardiser.apply(&outputs) - &labels;
            1.0 - linalg::mean_square(&errors, weights)[0]
                / linalg::mean_square(&linalg::centred(&labels, weights), weights)[0]
        }
        None => {
            let is_right = |(class, &row): (usize, &usize)| f64::from(class == set.outcomes.classes[row]);
            let hits: Vec<f64> = linalg::argmax(&outputs).into_iter().zip(rows).map(is_right).collect();
            linalg::mean(&linalg::column(&hits), weights)[0]
        }
    };
    let [score, weighted_score] = [vec![1.0; rows.len()], pick(weights, rows)]
        .map(|weights| Some(score(&weights)).filter(|score| score.is_finite()));
    Ok(Validation { score, weighted_score })
}
