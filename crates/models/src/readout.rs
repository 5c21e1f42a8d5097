//! Predictions from features: the stored statistics, then a linear or logistic model.

use causalrep_metrics::linalg::{self, Matrix};
use causalrep_metrics::{NumericError, regression};

/// A feature that varies less than this is constant but for rounding.
const SCALE_FLOOR: f64 = 1e-6;

/// Each feature's mean and scale on the training rows, so that a row's output never depends on its batch.
#[derive(Debug, Clone, PartialEq)]
pub struct Standardiser {
    /// The weighted means.
    pub mean: Vec<f64>,
    /// The weighted standard deviations.
    pub scale: Vec<f64>,
}

impl Standardiser {
    /// Measures the columns of `features`.
    pub fn fit(features: &Matrix, weights: &[f64]) -> Self {
        let mean = linalg::mean(features, weights);
        let variances = linalg::mean_square(&linalg::minus(features, &mean), weights);
        Self { mean, scale: variances.iter().map(|variance| variance.sqrt().max(SCALE_FLOOR)).collect() }
    }

    /// `features` with mean 0 and variance 1 on the training rows.
    pub fn apply(&self, features: &Matrix) -> Matrix {
        Matrix::from_fn(features.nrows(), self.mean.len(), |i, j| {
            (features[(i, j)] - self.mean[j]) / self.scale[j]
        })
    }
}

/// A linear map from standardised features to outcomes or their logits.
#[derive(Debug, Clone, PartialEq)]
pub struct Readout {
    /// The features' statistics.
    pub standardiser: Standardiser,
    /// `[features, outcomes]`
    pub coefficients: Matrix,
    /// One for each outcome.
    pub intercept: Vec<f64>,
}

impl Readout {
    /// Ridge regression of `outcomes`, which may be continuous or one-hot.
    pub fn linear(
        features: &Matrix,
        outcomes: &Matrix,
        weights: &[f64],
        ridge: f64,
    ) -> Result<Self, NumericError> {
        let standardiser = checked_standardiser(features, outcomes, weights)?;
        let coefficients = linalg::regress(&standardiser.apply(features), outcomes, weights, ridge)?;
        Ok(Self { standardiser, coefficients, intercept: linalg::mean(outcomes, weights) })
    }

    /// Logistic regression of one-hot `outcomes`: the mean cross-entropy plus `½ ridge ‖coefficients‖²`.
    pub fn logistic(
        features: &Matrix,
        outcomes: &Matrix,
        weights: &[f64],
        ridge: f64,
    ) -> Result<Self, NumericError> {
        let standardiser = checked_standardiser(features, outcomes, weights)?;
        let width = features.ncols();
        let inputs = linalg::hstack(&standardiser.apply(features), &Matrix::ones(features.nrows(), 1));
        let ridges = [vec![ridge; width], vec![0.0]].concat();
        let start = Matrix::zeros(width + 1, outcomes.ncols());
        let fitted = regression::logistic(&inputs, outcomes, weights, &ridges, &start)?;
        let intercept = fitted.row(width).iter().copied().collect();
        Ok(Self { standardiser, coefficients: fitted.subrows(0, width).to_owned(), intercept })
    }

    /// Passes `width` features on as they are.
    pub fn identity(width: usize) -> Self {
        Self {
            standardiser: Standardiser { mean: vec![0.0; width], scale: vec![1.0; width] },
            coefficients: Matrix::identity(width, width),
            intercept: vec![0.0; width],
        }
    }

    /// Predicts nothing, and only holds the features' statistics.
    pub fn of_nothing(standardiser: Standardiser) -> Self {
        Self { coefficients: Matrix::zeros(standardiser.mean.len(), 0), standardiser, intercept: Vec::new() }
    }

    /// Multiplies every output by `scale`, then adds `offset`.
    pub fn rescale(&mut self, scale: f64, offset: f64) {
        self.coefficients *= scale;
        self.intercept.iter_mut().for_each(|intercept| *intercept = *intercept * scale + offset);
    }

    /// The predicted outcomes, or their logits if the read-out is logistic.
    pub fn apply(&self, features: &Matrix) -> Matrix {
        // A plain sum, whose rounding cannot depend on the number of rows.
        let features = self.standardiser.apply(features);
        let mut outputs = Matrix::from_fn(features.nrows(), self.intercept.len(), |_, j| self.intercept[j]);
        for j in 0..outputs.ncols() {
            for k in (0..features.ncols()).filter(|&k| self.coefficients[(k, j)] != 0.0) {
                let pairs = outputs.col_as_slice_mut(j).iter_mut().zip(features.col_as_slice(k));
                pairs.for_each(|(sum, value)| *sum += value * self.coefficients[(k, j)]);
            }
        }
        outputs
    }
}

fn checked_standardiser(
    features: &Matrix,
    outcomes: &Matrix,
    weights: &[f64],
) -> Result<Standardiser, NumericError> {
    NumericError::check_at_least("rows for the linear head", 1, features.nrows())?;
    NumericError::check_size("rows of outcomes", features.nrows(), outcomes.nrows())?;
    NumericError::check_size("weights", features.nrows(), weights.len())?;
    Ok(Standardiser::fit(features, weights))
}
