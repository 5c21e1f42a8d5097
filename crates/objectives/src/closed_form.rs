//! The default loss with its gradient in closed form, on the host. On the CPU it takes the place of a
//! hundred small tensor operations; [`Adjusted`](crate::adjusted::Adjusted) is its plain twin.

use burn::prelude::*;
use causalrep_metrics::linalg::{self, Operator};
use causalrep_metrics::{Matrix, NumericError};

use crate::adjusted::{RANK_FLOOR, UNEXPLAINED_FLOOR, VARIANCE_FLOOR};
use crate::solve::{constant, read, to_host};
use crate::{Batch, Loss, ObjectiveError};

/// The terms of [`Form::PartialR2`](crate::Form::PartialR2), for a `batch` that lines up with `features`.
pub(crate) fn partial_r2_loss(
    features: Tensor<2>,
    batch: &Batch,
    ridge: f64,
    positivity: f64,
) -> Result<Loss, ObjectiveError> {
    let (values, gradient) = terms_and_gradient(&features, batch, ridge, positivity)?;
    let [pns, penalty] =
        values.map(|value| Tensor::<1>::full([1], value, (&features.device(), features.dtype())));
    // Zero in value, with the gradient of both terms.
    let carrier = (constant(&gradient, &features) * features).sum();
    Ok(Loss::new("pns", carrier.clone() - carrier.without_autodiff() + pns).plus("positivity", penalty))
}

fn terms_and_gradient(
    features: &Tensor<2>,
    batch: &Batch,
    ridge: f64,
    positivity: f64,
) -> Result<([f64; 2], Matrix), ObjectiveError> {
    let weights = read(&batch.weights)?;
    let total: f64 = weights.iter().sum();
    let roots: Vec<f64> = weights.iter().map(|weight| (weight / total).sqrt()).collect();
    // With each row times the root of its share, a covariance is a plain product.
    let centred = |tensor: &Tensor<2>| {
        let mut values = to_host(tensor)?;
        for j in 0..values.ncols() {
            let column = values.col_as_slice_mut(j);
            let mean = dot(column, &weights) / total;
            column.iter_mut().zip(&roots).for_each(|(value, root)| *value = (*value - mean) * root);
        }
        Ok::<_, ObjectiveError>(values)
    };
    let (mut f, c, y) = (centred(features)?, centred(&batch.confounders)?, centred(&batch.outcomes)?);
    let (width, mut scales) = (f.ncols(), Vec::new());
    for j in 0..width {
        let column = f.col_as_slice_mut(j);
        let variance = dot(column, column);
        // Such features have diverged, though `f64` could go on with them.
        if variance > f32::MAX.into() {
            return Err(NumericError::Singular.into());
        }
        scales.push((variance + VARIANCE_FLOOR).sqrt().recip());
        column.iter_mut().for_each(|value| *value *= scales[j]);
    }
    let basis = c.times(&linalg::whitening(&c.transposed_times(&c), RANK_FLOOR)?);
    let (on_c, y) = (basis.transposed_times(&f), &y - basis.times(&basis.transposed_times(&y)));
    let fitted = basis.times(&on_c);
    let residuals = &f - &fitted;
    let (mut gram, covariance) = (residuals.transposed_times(&residuals), residuals.transposed_times(&y));
    (0..width).for_each(|j| gram[(j, j)] += ridge);
    let beta = linalg::spd_inverse(&gram)?.0.times(&covariance);

    let variance = y.squared_norm_l2() + VARIANCE_FLOOR;
    let explained: f64 = (0..y.ncols()).map(|j| dot(beta.col_as_slice(j), covariance.col_as_slice(j))).sum();
    let unexplained = 1.0 + UNEXPLAINED_FLOOR - explained / variance;
    let mut gradient = linalg::product((&y - residuals.times(&beta)).as_ref(), beta.transpose());
    let (of_pns, share, mut penalty) = (-1.0 / (unexplained * variance), positivity / width as f64, 0.0);
    for (j, scale) in scales.into_iter().enumerate() {
        let left = 1.0 + UNEXPLAINED_FLOOR - on_c.col(j).squared_norm_l2();
        penalty -= share * left.ln();
        let (column, f, of_penalty) = (gradient.col_as_slice_mut(j), f.col_as_slice(j), 2.0 * share / left);
        for (derivative, fitted) in column.iter_mut().zip(fitted.col_as_slice(j)) {
            *derivative = *derivative * of_pns + fitted * of_penalty;
        }
        // Back through the scaling. Centring changes nothing, since the gradient is centred already.
        let along = dot(column, f);
        for ((derivative, value), root) in column.iter_mut().zip(f).zip(&roots) {
            *derivative = (*derivative - value * along) * scale * root;
        }
    }
    Ok(([0.5 * unexplained.ln(), penalty], gradient))
}

fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}
