//! Leave-one-out cross-fitting, in closed form (Kline, Saggio and Sølvsten 2020).
//!
//! A score is quadratic in the coefficients, so their noise adds to it. Each row's error under the fit that left it
//! out measures that noise.

use std::ops::Range;

use faer::MatRef;

use super::moments::solve;
use crate::NumericError;
use crate::linalg::{self, Matrix, product};

/// A row that a fit must pass through says nothing of the noise.
const MOST_LEVERAGE: f64 = 0.999;

/// What C leaves of the features and the outcomes, row by row.
pub(crate) struct LeftOut {
    features: Matrix,
    outcomes: Matrix,
    /// How far each row moves its own fit on C.
    leverages: Vec<f64>,
}

/// The noise of one regression.
pub(super) struct Noise {
    /// The covariance of its coefficients, summed over the outcomes.
    pub of_coefficients: Matrix,
    /// The variance of its errors, likewise.
    pub of_errors: f64,
}

impl LeftOut {
    pub(super) fn new([features, confounders, outcomes]: [Matrix; 3]) -> Result<Self, NumericError> {
        let ones = vec![1.0; features.nrows()];
        let white = linalg::whitened(&confounders)?;
        Ok(Self {
            leverages: white
                .row_iter()
                .map(|row| (1.0 + row.squared_norm_l2()) / ones.len() as f64)
                .collect(),
            features: linalg::residuals(&features, &confounders, &ones)?,
            outcomes: linalg::residuals(&outcomes, &confounders, &ones)?,
        })
    }

    /// The variance of the outcomes given C, summed.
    pub(super) fn variance_given_c(&self) -> f64 {
        let of_rows = self.outcomes.row_iter().zip(&self.leverages);
        of_rows
            .map(|(row, leverage)| row.squared_norm_l2() / (1.0 - leverage.min(MOST_LEVERAGE)))
            .sum::<f64>()
            / self.leverages.len() as f64
    }

    /// Of the fit `beta` on these `features`, whose covariance given C is `gram`.
    pub(super) fn noise(
        &self,
        features: Range<usize>,
        gram: Matrix,
        beta: MatRef<f64>,
    ) -> Result<Noise, NumericError> {
        let rows = self.leverages.len();
        let x = self.features.get(.., features);
        // A column for each row: what its error adds to the coefficients.
        let pulls = solve(gram, x.transpose())? / rows as f64;
        let errors = &self.outcomes - product(x, beta);
        let variance = |row: usize| {
            let leverage = self.leverages[row] + x.row(row) * pulls.col(row);
            errors.row(row).squared_norm_l2() / (1.0 - leverage.min(MOST_LEVERAGE))
        };
        let variances: Vec<f64> = (0..rows).map(variance).collect();
        let weighted = Matrix::from_fn(pulls.nrows(), rows, |j, row| pulls[(j, row)] * variances[row]);
        Ok(Noise {
            of_coefficients: product(weighted.as_ref(), pulls.transpose()),
            of_errors: variances.iter().sum::<f64>() / rows as f64,
        })
    }
}
