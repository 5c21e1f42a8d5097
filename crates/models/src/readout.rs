//! Predictions from features: the stored statistics, then a linear or logistic model.

use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_metrics::{NumericError, logistic};

use crate::regression::descent::{Patience, minimise};

const LOGISTIC_STEPS: usize = 300;
/// A feature that varies less than this is constant but for rounding.
/// From this many on, the bound that [`logistic::fit`] steps by is far too cautious.
const MANY_CLASSES: usize = 20;
const PATIENCE: Patience = Patience { steps: 60, gain: 1e-4 };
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
        let fitted = match outcomes.ncols() {
            ..MANY_CLASSES => logistic::fit(&inputs, outcomes, weights, &ridges, start, LOGISTIC_STEPS)?,
            _ => of_many_classes(&inputs, outcomes, weights, &ridges)?,
        };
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

/// The fit of [`logistic::fit`], by L-BFGS in coordinates that are white at the start, where every class is as likely.
fn of_many_classes(
    x: &Matrix,
    outcomes: &Matrix,
    weights: &[f64],
    ridges: &[f64],
) -> Result<Matrix, NumericError> {
    let (width, classes, total) = (x.ncols(), outcomes.ncols(), weights.iter().sum::<f64>());
    let ridges = Matrix::from_fn(width, width, |i, j| if i == j { ridges[j] } else { 0.0 });
    let whitening =
        linalg::whitening(&(linalg::cross_moment(x, x, weights) / classes as f64 + &ridges), 1e-9)?;
    let (white, ridges) = (x.times(&whitening), whitening.transposed_times(&ridges.times(&whitening)));
    let evaluate = |point: &[f64]| {
        let point = linalg::from_rows(point, classes);
        let (mut errors, pulls) = (white.times(&point), ridges.times(&point));
        let dot = |a: &Matrix, b: &Matrix, j: usize, weights: &mut dyn Iterator<Item = f64>| -> f64 {
            a.col_as_slice(j)
                .iter()
                .zip(b.col_as_slice(j))
                .zip(weights)
                .map(|((a, b), weight)| a * b * weight)
                .sum()
        };
        let of_class = |j| {
            0.5 * dot(&point, &pulls, j, &mut std::iter::repeat(1.0))
                - dot(&errors, outcomes, j, &mut weights.iter().copied()) / total
        };
        let mut loss: f64 = (0..classes).map(of_class).sum();
        loss += linalg::softmax(&mut errors)
            .iter()
            .zip(weights)
            .map(|(normaliser, weight)| normaliser * weight)
            .sum::<f64>()
            / total;
        for j in 0..classes {
            for ((error, outcome), weight) in
                errors.col_as_slice_mut(j).iter_mut().zip(outcomes.col_as_slice(j)).zip(weights)
            {
                *error = (*error - outcome) * weight / total;
            }
        }
        (
            loss,
            (white.transposed_times(&errors) + pulls)
                .row_iter()
                .flat_map(|row| row.iter().copied())
                .collect(),
        )
    };
    let mut point = vec![0.0; width * classes];
    minimise(&mut point, PATIENCE, &evaluate);
    Ok(whitening.times(&linalg::from_rows(&point, classes)))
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

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn many_classes_get_the_fit_that_small_steps_reach_in_the_end() {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(0);
        let classes: Vec<usize> = (0..600).map(|row| row % MANY_CLASSES).collect();
        let x = Matrix::from_fn(600, 4, |i, j| {
            if j == 3 { 1.0 } else { (classes[i] >> j & 1) as f64 + random.random::<f64>() }
        });
        let (outcomes, weights) = (
            linalg::one_hot(&classes, MANY_CLASSES),
            Vec::from_iter((0..600).map(|row| f64::from(1 + row % 7))),
        );
        let ridges = [0.01, 0.01, 0.01, 0.0];
        let start = Matrix::zeros(4, MANY_CLASSES);
        let fits = [
            of_many_classes(&x, &outcomes, &weights, &ridges),
            logistic::fit(&x, &outcomes, &weights, &ridges, start, 5000),
        ];
        let [mut found, mut expected] = fits.map(|fit| x.times(&fit.unwrap()));
        linalg::softmax(&mut found);
        linalg::softmax(&mut expected);
        assert!((found - expected).norm_max() < 0.005);
    }
}
