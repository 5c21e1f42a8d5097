//! What a representation says about the outcome, given the common cause C.
//!
//! `features` is `[n, d]`, `confounders` `[n, k]` with `k` possibly 0, and `outcomes` `[n, m]`:
//! one-hot for classes.

mod left_out;
mod moments;

pub(crate) use moments::{Scores, Standardised};

use crate::linalg::{self, Matrix};
use crate::{NumericError, Subjects};

/// Stands in for a variance of zero in a denominator.
const TINY: f64 = 1e-12;

fn check_rows(rows: usize, matrices: &[&Matrix]) -> Result<(), NumericError> {
    NumericError::check_at_least("rows", 1, rows)?;
    matrices.iter().try_for_each(|matrix| NumericError::check_size("rows", rows, matrix.nrows()))
}

/// Each feature's conditional PNS score: the paper's Eq 21 for each row, summed over outcomes.
///
/// It approximates the log of a lower bound up to a constant. It is not a probability, and it is
/// negative when a feature works against C.
pub fn conditional_pns(
    features: &Matrix,
    confounders: &Matrix,
    outcomes: &Matrix,
) -> Result<Vec<f64>, NumericError> {
    let columns = Standardised::new(features, confounders, outcomes)?;
    Ok(columns.moments(&vec![1; features.nrows()])?.scores(0..features.ncols(), None)?.conditional)
}

/// The share of each feature's variance that C explains; 0 for a constant feature.
pub fn r_squared(features: &Matrix, confounders: &Matrix, weights: &[f64]) -> Result<Vec<f64>, NumericError> {
    check_rows(weights.len(), &[features, confounders])?;
    let total = linalg::mean_square(&linalg::centred(features, weights), weights);
    let left = linalg::mean_square(&linalg::residuals(features, confounders, weights)?, weights);
    Ok(total.iter().zip(left).map(|(total, left)| (total - left) / total.max(TINY)).collect())
}

/// How predictions and outcomes go together once C is regressed out of both.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Dependence {
    /// Their partial correlation, pooled over outcomes.
    pub correlation: f64,
    /// That correlation in standard errors: about standard normal when there is none.
    pub z: f64,
}

/// Tests whether `predictions`, shaped like `outcomes` and fitted on other rows, add anything to C.
pub fn dependence(
    predictions: &Matrix,
    confounders: &Matrix,
    outcomes: &Matrix,
    weights: &[f64],
    subjects: &Subjects,
) -> Result<Dependence, NumericError> {
    NumericError::check_size("subjects", weights.len(), subjects.rows())?;
    check_rows(weights.len(), &[predictions, confounders, outcomes])?;
    NumericError::check_size("columns of predictions", outcomes.ncols(), predictions.ncols())?;
    let [predicted, observed] = [predictions, outcomes].map(|x| linalg::residuals(x, confounders, weights));
    let (predicted, observed) = (predicted?, observed?);
    let [predicted_variance, observed_variance] =
        [&predicted, &observed].map(|x| linalg::mean_square(x, weights).iter().sum::<f64>());
    if predicted_variance.min(observed_variance) < TINY {
        return Ok(Dependence { correlation: 0.0, z: 0.0 });
    }
    let terms: Vec<f64> = weights
        .iter()
        .enumerate()
        .map(|(i, w)| w * (predicted.row(i) * observed.row(i).transpose()))
        .collect();
    let sum: f64 = terms.iter().sum();
    Ok(Dependence {
        correlation: sum / weights.iter().sum::<f64>() / (predicted_variance * observed_variance).sqrt(),
        z: subjects.in_errors(
            sum / terms.iter().map(|term| term * term).sum::<f64>().sqrt().max(TINY),
            &terms,
            weights,
        ),
    })
}

/// The exponential of the entropy of a spectrum: `k` for `k` equal eigenvalues, 0 for none above zero.
pub fn effective_rank(eigenvalues: &[f64]) -> f64 {
    let positive = || eigenvalues.iter().filter(|&&value| value > 0.0);
    let total: f64 = positive().sum();
    if total == 0.0 {
        0.0
    } else {
        (-positive().map(|value| value / total * (value / total).ln()).sum::<f64>()).exp()
    }
}
