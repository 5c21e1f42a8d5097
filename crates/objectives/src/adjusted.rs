//! The weighted moments of a batch, with C regressed out.

use burn::prelude::*;
use causalrep_metrics::{NumericError, linalg};

use crate::ObjectiveError;
use crate::solve::{constant, to_host};

/// Keeps a constant feature, or an outcome that C decides, from dividing by zero.
const VARIANCE_FLOOR: f64 = 1e-8;
/// Directions of C with less of its variance are rounding error: one-hot columns sum to 1.
const RANK_FLOOR: f64 = 1e-4;

/// What the features of `n` rows are scored against. None of it carries a gradient.
#[derive(Debug, Clone)]
pub struct Batch {
    /// C, `[n, k]`: one-hot if it is discrete, or a constant column to adjust for nothing.
    pub confounders: Tensor<2>,
    /// `[n, m]`: one-hot classes, a 0/1 column, or continuous outcomes.
    pub outcomes: Tensor<2>,
    /// `[n, 1]`, positive, on any scale.
    pub weights: Tensor<2>,
}

pub(crate) struct Adjusted {
    /// The weights, summing to 1. `[n, 1]`
    pub shares: Tensor<2>,
    /// f with weighted mean 0 and variance 1. `[n, d]`
    pub standardised: Tensor<2>,
    /// The covariance of whitened C with f. `[k, d]`
    pub features_on_c: Tensor<2>,
    /// The covariance of whitened C with y. `[k, m]`
    pub outcomes_on_c: Tensor<2>,
    /// The covariance of f given C. `[d, d]`
    pub gram: Tensor<2>,
    /// The covariance of f with y given C. `[d, m]`
    pub covariance: Tensor<2>,
    /// The variance of y given C, summed over outcomes. `[1]`
    pub outcome_variance: Tensor<1>,
}

impl Adjusted {
    pub fn new(features: Tensor<2>, batch: &Batch) -> Result<Self, ObjectiveError> {
        let rows = features.dims()[0];
        NumericError::check_at_least("rows in the batch", 1, rows)?;
        NumericError::check_size("columns of weights", 1, batch.weights.dims()[1])?;
        for tensor in [&features, &batch.confounders, &batch.outcomes, &batch.weights] {
            NumericError::check_size("rows in the batch", rows, tensor.dims()[0])?;
            NumericError::check_at_least("columns", 1, tensor.dims()[1])?;
        }
        let shares = batch.weights.clone() / batch.weights.clone().sum_dim(0);
        let mean = |x: Tensor<2>| shares.clone().transpose().matmul(x);
        let centred = |x: Tensor<2>| x.clone() - mean(x);
        // With rows scaled by the root of their share, a weighted covariance is a plain product.
        let roots = shares.clone().sqrt();

        let features = centred(features);
        let standardised = features.clone() / (mean(features.square()) + VARIANCE_FLOOR).sqrt();
        let f = standardised.clone() * roots.clone();
        let y = centred(batch.outcomes.clone()) * roots.clone();
        let c = centred(batch.confounders.clone()) * roots;
        let whitening = linalg::whitening(&to_host(&c.clone().transpose().matmul(c.clone()))?, RANK_FLOOR)?;
        let basis = c.clone().matmul(constant(&whitening, &c));

        let features_on_c = basis.clone().transpose().matmul(f.clone());
        let outcomes_on_c = basis.clone().transpose().matmul(y.clone());
        let f = f - basis.clone().matmul(features_on_c.clone());
        let y = y - basis.matmul(outcomes_on_c.clone());
        Ok(Self {
            shares,
            standardised,
            features_on_c,
            outcomes_on_c,
            gram: f.clone().transpose().matmul(f.clone()),
            covariance: f.transpose().matmul(y.clone()),
            outcome_variance: y.square().sum() + VARIANCE_FLOOR,
        })
    }
}
