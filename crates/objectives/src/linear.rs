//! The linear features with the least CAUSAL-REP loss, from covariances alone.
//!
//! Let S and E be the covariances of the inputs that C leaves and that it explains, and s their covariance with y given C.
//! Where the gradient of the loss is zero, a feature is (S + μE + αI)⁻¹s. The L2 penalty α acts as noise on each input, and
//! only the one number μ has to be searched for.

use causalrep_metrics::linalg::{self, Operator};
use causalrep_metrics::{Matrix, NumericError};

use crate::adjusted::{RANK_FLOOR, UNEXPLAINED_FLOOR, VARIANCE_FLOOR};

/// The values of μ, as powers of √2: from ignoring what C explains to erasing it.
const POWERS: std::ops::RangeInclusive<i32> = -12..=24;

/// [`Form::PartialR2`](crate::Form::PartialR2) as a function of linear features, one for each outcome.
pub struct LinearLoss {
    /// The principal axes of the inputs, along which the other fields are given, and the variance along each.
    axes: Matrix,
    variances: Vec<f64>,
    /// With whitened C. `[inputs, k]`
    on_c: Matrix,
    /// s. `[inputs, outcomes]`
    covariance: Matrix,
    /// Of y given C, summed over outcomes.
    outcome_variance: f64,
    ridge: f64,
    positivity: f64,
}

impl LinearLoss {
    /// `joint` is the covariance of so many `inputs`, then so many `confounders`, then the outcomes. `ridge` and
    /// `positivity` are those of [`CausalRep::new`](crate::CausalRep::new). Costs O(inputs³).
    pub fn new(
        joint: &Matrix,
        [inputs, confounders]: [usize; 2],
        [ridge, positivity]: [f64; 2],
    ) -> Result<Self, NumericError> {
        NumericError::check_size("columns of the covariance", joint.nrows(), joint.ncols())?;
        NumericError::check_at_least("rows of the covariance", inputs + confounders + 1, joint.nrows())?;
        let (x, c) = ((0, inputs), (inputs, confounders));
        let y = (inputs + confounders, joint.nrows() - inputs - confounders);
        let part = |(row, rows), (column, columns)| joint.submatrix(row, column, rows, columns).to_owned();
        let whitening = linalg::whitening(&part(c, c), RANK_FLOOR)?;
        let [x_on_c, y_on_c] = [x, y].map(|own| part(own, c).times(&whitening));
        let covariance = part(x, y) - linalg::product(x_on_c.as_ref(), y_on_c.transpose());
        let outcome_variance = part(y, y).diagonal().column_vector().sum() - y_on_c.squared_norm_l2();
        let (variances, axes) = linalg::eigen(&part(x, x))?;
        Ok(Self {
            on_c: axes.transposed_times(&x_on_c),
            covariance: axes.transposed_times(&covariance),
            variances: variances.into_iter().map(|variance| variance.max(0.0)).collect(),
            outcome_variance: outcome_variance.max(0.0) + VARIANCE_FLOOR,
            axes,
            ridge,
            positivity,
        })
    }

    /// `[inputs, outcomes]`: the best weights, if each input had `noise` of this variance added.
    pub fn minimum(&self, noise: f64) -> Result<Matrix, NumericError> {
        let noisy = Vec::from_iter(self.variances.iter().map(|own| own + noise + VARIANCE_FLOOR));
        let divided = |x: &Matrix| Matrix::from_fn(x.nrows(), x.ncols(), |i, j| x[(i, j)] / noisy[i]);
        let (plain, towards_c) = (divided(&self.covariance), divided(&self.on_c));
        let [of_plain, of_c] = [&plain, &towards_c].map(|own| self.on_c.transposed_times(own));
        let mut best: Option<(f64, Matrix)> = None;
        for power in POWERS {
            // Woodbury's identity, since S + μE is the whole covariance plus (μ − 1)E, and E has the rank of C.
            let excess = (f64::from(power) / 2.0).exp2() - 1.0;
            let inner = Matrix::identity(of_c.nrows(), of_c.nrows()) + &of_c * excess;
            let weights = &plain - towards_c.times(&linalg::spd_inverse(&inner)?.0.times(&of_plain)) * excess;
            let loss = self.at(&weights, &noisy)?;
            if best.as_ref().is_none_or(|(least, _)| loss < *least) {
                best = Some((loss, weights));
            }
        }
        best.map(|(_, weights)| self.axes.times(&weights)).ok_or(NumericError::Singular)
    }

    /// The loss of `weights`, for inputs with these `variances` along the axes.
    fn at(&self, weights: &Matrix, variances: &[f64]) -> Result<f64, NumericError> {
        let (inputs, features) = (weights.nrows(), weights.ncols());
        let spread = Matrix::from_fn(inputs, features, |i, j| weights[(i, j)] * variances[i].sqrt());
        let scales = Vec::from_iter(spread.col_iter().map(|own| own.norm_l2().max(f64::MIN_POSITIVE.sqrt())));
        let standardised = |x: &Matrix| Matrix::from_fn(inputs, features, |i, j| x[(i, j)] / scales[j]);
        let (weights, spread) = (standardised(weights), standardised(&spread));
        let (on_c, covariance) =
            (self.on_c.transposed_times(&weights), weights.transposed_times(&self.covariance));
        let gram = spread.transposed_times(&spread) - on_c.transposed_times(&on_c)
            + Matrix::identity(features, features) * (self.ridge + VARIANCE_FLOOR);
        let explained = covariance.transposed_times(&linalg::spd_inverse(&gram)?.0.times(&covariance));
        let log_unexplained = |share: f64| (1.0 + UNEXPLAINED_FLOOR - share).ln();
        let penalty: f64 = on_c.col_iter().map(|own| -log_unexplained(own.squared_norm_l2())).sum();
        Ok(0.5 * log_unexplained(explained.diagonal().column_vector().sum() / self.outcome_variance)
            + self.positivity * penalty / features as f64)
    }
}

#[cfg(test)]
mod tests {
    use burn::prelude::*;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::{Batch, CausalRep, Form};

    #[test]
    fn gradient_descent_on_the_loss_itself_ends_at_the_closed_form() {
        const ROWS: usize = 400;
        let (mut random, device) = (rand_pcg::Pcg64::seed_from_u64(0), Device::flex().autodiff());
        let draws = Matrix::from_fn(ROWS, 6, |_, _| random.random_range(-1.0..1.0));
        // The confounder, which is the first draw, moves three of the four inputs and the outcome.
        let x = Matrix::from_fn(ROWS, 4, |i, j| draws[(i, j + 1)] + 0.4 * j as f64 * draws[(i, 0)]);
        let c = draws.subcols(0, 1).to_owned();
        let y = Matrix::from_fn(ROWS, 1, |i, _| x[(i, 0)] + x[(i, 2)] + c[(i, 0)] + draws[(i, 5)]);
        let ones = vec![1.0; ROWS];
        let all = linalg::centred(&linalg::hstack(&linalg::hstack(&x, &c), &y), &ones);
        let tensor = |own: &Matrix| {
            let data = TensorData::new(linalg::gather(own, 0..own.nrows()), [own.nrows(), own.ncols()]);
            Tensor::<2>::from_data(data, &device)
        };
        let batch = Batch {
            confounders: tensor(&c),
            outcomes: tensor(&y),
            weights: Tensor::ones([ROWS, 1], &device),
        };
        let unit = |own: Matrix| &own / own.norm_l2();

        let solutions = [[0.1, 0.0], [1.0, 1.0]].map(|[ridge, positivity]| {
            let joint = linalg::cross_moment(&all, &all, &ones);
            let solved =
                unit(LinearLoss::new(&joint, [4, 1], [ridge, positivity]).unwrap().minimum(0.0).unwrap());
            let mut weights = linalg::column(&[1.0, 0.0, 0.0, 0.0]);
            for _ in 0..400 {
                let own = tensor(&weights).require_grad();
                let mut loss = CausalRep::new(Form::PartialR2, ridge, positivity);
                let total = loss.loss(tensor(&x).matmul(own.clone()), &batch).unwrap().total();
                let gradient: Vec<f64> = own.grad(&total.backward()).unwrap().into_data().iter().collect();
                weights = unit(weights - linalg::column(&gradient) * 0.1);
            }
            assert!((&weights - &solved).norm_l2() < 0.02, "{weights:?} against {solved:?}");
            solved
        });
        assert!((&solutions[0] - &solutions[1]).norm_l2() > 0.2, "{solutions:?}");
    }
}
