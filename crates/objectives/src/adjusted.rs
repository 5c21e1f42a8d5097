//! The weighted moments of a batch, with C regressed out.

use burn::prelude::*;
use causalrep_metrics::NumericError;

use crate::ObjectiveError;
use crate::solve::whitening;

/// Keeps a constant feature, or an outcome that C decides, from dividing by zero.
pub(crate) const VARIANCE_FLOOR: f64 = 1e-8;
/// Directions of C with less of its variance are rounding error: one-hot columns sum to 1.
pub(crate) const RANK_FLOOR: f64 = 1e-4;
/// Added to 1 − R² under a logarithm, which keeps the value finite and the gradient alive.
pub(crate) const UNEXPLAINED_FLOOR: f64 = 1e-4;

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

impl Batch {
    pub(crate) fn check(&self, features: &Tensor<2>) -> Result<(), NumericError> {
        check_shapes(&[features, &self.confounders, &self.outcomes], &self.weights)
    }
}

/// Features alone, with C regressed out.
pub(crate) struct GivenC {
    /// The weights, summing to 1. `[n, 1]`
    pub shares: Tensor<2>,
    /// f with weighted mean 0 and variance 1. `[n, d]`
    pub standardised: Tensor<2>,
    /// The covariance of whitened C with f. `[k, d]`
    pub on_c: Tensor<2>,
    /// What C leaves of f. Each row is scaled by the root of its share, so a covariance is a plain product. `[n, d]`
    pub residuals: Tensor<2>,
    /// The covariance of f given C. `[d, d]`
    pub gram: Tensor<2>,
    /// Whitened C, scaled likewise. `[n, k]`
    pub basis: Tensor<2>,
}

impl GivenC {
    pub fn new(
        features: Tensor<2>,
        confounders: &Tensor<2>,
        weights: &Tensor<2>,
    ) -> Result<Self, ObjectiveError> {
        check_shapes(&[&features, confounders], weights)?;
        let shares = weights.clone() / weights.clone().sum_dim(0);
        let roots = shares.clone().sqrt();

        let features = centred(features, &shares);
        let variances = shares.clone().transpose().matmul(features.clone().square());
        let standardised = features / (variances + VARIANCE_FLOOR).sqrt();
        let f = standardised.clone() * roots.clone();
        let c = centred(confounders.clone(), &shares) * roots;
        let basis = c.clone().matmul(whitening(&c.clone().transpose().matmul(c), RANK_FLOOR)?);

        let on_c = basis.clone().transpose().matmul(f.clone());
        let residuals = f - basis.clone().matmul(on_c.clone());
        let gram = residuals.clone().transpose().matmul(residuals.clone());
        Ok(Self { shares, standardised, on_c, residuals, gram, basis })
    }

    /// Eq 30's R² penalty: the mean of −log(1 − R²) of each feature on C.
    pub fn positivity_penalty(&self) -> Tensor<1> {
        -log_unexplained(self.on_c.clone().square().sum_dim(0)).mean()
    }
}

pub(crate) struct Adjusted {
    pub features: GivenC,
    /// The covariance of whitened C with y. `[k, m]`
    pub outcomes_on_c: Tensor<2>,
    /// The covariance of f with y given C. `[d, m]`
    pub covariance: Tensor<2>,
    /// The variance of y given C, summed over outcomes. `[1]`
    pub outcome_variance: Tensor<1>,
}

impl Adjusted {
    pub fn new(features: Tensor<2>, batch: &Batch) -> Result<Self, ObjectiveError> {
        batch.check(&features)?;
        let features = GivenC::new(features, &batch.confounders, &batch.weights)?;
        let GivenC { shares, basis, residuals, .. } = &features;
        let y = centred(batch.outcomes.clone(), shares) * shares.clone().sqrt();
        let outcomes_on_c = basis.clone().transpose().matmul(y.clone());
        let y = y - basis.clone().matmul(outcomes_on_c.clone());
        Ok(Self {
            outcomes_on_c,
            covariance: residuals.clone().transpose().matmul(y.clone()),
            outcome_variance: y.square().sum() + VARIANCE_FLOOR,
            features,
        })
    }
}

pub(crate) fn log_unexplained<const D: usize>(r_squared: Tensor<D>) -> Tensor<D> {
    (-r_squared + (1.0 + UNEXPLAINED_FLOOR)).log()
}

fn centred(x: Tensor<2>, shares: &Tensor<2>) -> Tensor<2> {
    x.clone() - shares.clone().transpose().matmul(x)
}

/// The first of `tensors` sets the number of rows.
fn check_shapes(tensors: &[&Tensor<2>], weights: &Tensor<2>) -> Result<(), NumericError> {
    let rows = tensors[0].dims()[0];
    NumericError::check_at_least("rows in the batch", 1, rows)?;
    NumericError::check_size("columns of weights", 1, weights.dims()[1])?;
    tensors.iter().chain([&weights]).try_for_each(|tensor| {
        NumericError::check_size("rows in the batch", rows, tensor.dims()[0])?;
        NumericError::check_at_least("columns", 1, tensor.dims()[1])
    })
}
