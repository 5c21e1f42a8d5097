use std::f64::consts::TAU;

use crate::NumericError;
use crate::linalg::{self, Matrix};

/// The least noise variance, as a share of the mean variance, so that data of short rank scores finitely.
const NOISE_FLOOR: f64 = 1e-10;

/// The mean log-likelihood of held-out rows under PPCA with `K = 0..=min(columns, width − 1)` components.
///
/// `fitted` and `held_out` are centred scores on the leading principal directions of the fitted rows.
/// `rest` is each set's mean squared norm outside those directions, and `width` the data's number of columns.
pub fn held_out_likelihood(
    fitted: &Matrix,
    held_out: &Matrix,
    rest: [f64; 2],
    width: usize,
) -> Result<Vec<f64>, NumericError> {
    NumericError::check_at_least("rows", 1, fitted.nrows().min(held_out.nrows()))?;
    NumericError::check_size("held-out columns", fitted.ncols(), held_out.ncols())?;
    NumericError::check_at_least("the data's columns", fitted.ncols().max(1), width)?;
    let [variances, squares] = [fitted, held_out].map(|x| linalg::mean_square(x, &vec![1.0; x.nrows()]));
    if !variances.iter().chain(&squares).chain(&rest).all(|value| value.is_finite()) {
        return Err(NumericError::Singular);
    }
    let beyond = |values: &[f64], k: usize, rest: f64| values[k..].iter().sum::<f64>() + rest.max(0.0);
    let mean_variance = beyond(&variances, 0, rest[0]) / width as f64;
    let floor = NOISE_FLOOR * if mean_variance > 0.0 { mean_variance } else { 1.0 };
    let likelihoods = (0..=variances.len().min(width - 1)).map(|k| {
        let others = (width - k) as f64;
        let noise = (beyond(&variances, k, rest[0]) / others).max(floor);
        let kept = variances.iter().map(|variance| variance.max(noise)).zip(&squares).take(k);
        let within: f64 = kept.map(|(variance, square)| variance.ln() + square / variance).sum();
        let outside = others * noise.ln() + beyond(&squares, k, rest[1]) / noise;
        -0.5 * (width as f64 * TAU.ln() + within + outside)
    });
    Ok(likelihoods.collect())
}
