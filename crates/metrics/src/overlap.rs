//! How strongly C predicts the label, and the row weights that undo it.
//!
//! `propensities` is P(y | C): a row for each example and a column for each class.

use crate::NumericError;
use crate::linalg::{self, Matrix};

/// A row has no overlap when C removes all but this share of the doubt about its label. For two
/// balanced classes that is P(y | C) above 0.99.
const DOUBT_LEFT: f64 = 0.02;

/// P(y) / P(y | C) for each row, at most `cap`. Under these weights the label is independent of C.
pub fn balancing_weights(
    propensities: &Matrix,
    labels: &[usize],
    cap: f64,
) -> Result<Vec<f64>, NumericError> {
    NumericError::check_size("labels", propensities.nrows(), labels.len())?;
    NumericError::check_at_least(
        "classes",
        labels.iter().max().map_or(0, |last| last + 1),
        propensities.ncols(),
    )?;
    let shares = linalg::mean(&linalg::one_hot(labels, propensities.ncols()), &vec![1.0; labels.len()]);
    Ok(labels.iter().enumerate().map(|(i, &y)| (shares[y] / propensities[(i, y)]).min(cap)).collect())
}

/// Kish's effective sample size, as a share of the rows.
pub fn effective_share(weights: &[f64]) -> f64 {
    weights.iter().sum::<f64>().powi(2) / (weights.len() as f64 * weights.iter().map(|w| w * w).sum::<f64>())
}

/// The share of rows whose label C all but decides.
///
/// The effective sample size cannot show this: with no overlap at all, every weight is the same.
pub fn share_without_overlap(propensities: &Matrix) -> f64 {
    let rows = propensities.nrows();
    let doubt = 1.0 - linalg::mean(propensities, &vec![1.0; rows]).into_iter().fold(0.0, f64::max);
    let decided = (0..rows).filter(|&i| propensities.row(i).iter().any(|p| 1.0 - p <= DOUBT_LEFT * doubt));
    decided.count() as f64 / rows as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_agreement(agreement: f64) -> Matrix {
        Matrix::from_fn(20, 2, |i, j| if i / 10 == j { agreement } else { 1.0 - agreement })
    }

    #[test]
    fn weights_give_every_cell_the_same_mass() {
        // One row in each half of ten disagrees with C.
        let labels: Vec<usize> = (0..20).map(|i| usize::from((i >= 10) != (i % 10 == 0))).collect();
        let weights = balancing_weights(&with_agreement(0.9), &labels, 50.0).unwrap();
        assert!((weights[0] - 5.0).abs() < 1e-12 && (weights[1] * 9.0 - 5.0).abs() < 1e-12);
        // The closed form is 4p(1 − p).
        assert!((effective_share(&weights) - 0.36).abs() < 1e-12);
        assert_eq!(balancing_weights(&with_agreement(0.9), &labels, 2.0).unwrap()[0], 2.0);
    }

    #[test]
    fn overlap_is_lost_when_c_decides_the_label_but_not_when_a_class_is_merely_rare() {
        assert_eq!(share_without_overlap(&with_agreement(1.0)), 1.0);
        assert_eq!(share_without_overlap(&with_agreement(0.98)), 0.0);
        assert_eq!(share_without_overlap(&Matrix::from_fn(20, 2, |_, j| [0.999, 0.001][j])), 0.0);
    }
}
