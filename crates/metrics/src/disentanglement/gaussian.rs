//! The dependence in a Gaussian that has the code's covariance.

use faer::Side;

use super::column::Centred;
use crate::{Matrix, NumericError, linalg};

/// A column follows from the others if they leave less than this share of its variance.
const LEAST_UNEXPLAINED: f64 = 1e-10;

/// ½(Σⱼ log Sⱼⱼ − log det S) in nats, for the covariance S. It is [`NumericError::Singular`] if a
/// column is constant or follows linearly from the others.
pub fn total_correlation(codes: &Matrix) -> Result<f64, NumericError> {
    let (covariance, _) = scaled_covariance(codes)?;
    let factor = covariance.llt(Side::Lower).map_err(|_| NumericError::Singular)?;
    let terms = (0..codes.ncols()).map(|j| match factor.L()[(j, j)].powi(2) / covariance[(j, j)] {
        unexplained if unexplained > LEAST_UNEXPLAINED => Ok(unexplained.min(1.0).recip().ln() / 2.0),
        _ => Err(NumericError::Singular),
    });
    terms.sum()
}

/// 2(tr S − tr (D^½ S D^½)^½) / tr S, for the covariance S and its diagonal D: the squared Wasserstein
/// distance to the product of the marginals, over the total variance. Wider columns count for more.
pub fn wasserstein_dependency(codes: &Matrix) -> Result<f64, NumericError> {
    let (covariance, ranges) = scaled_covariance(codes)?;
    let (width, widest) = (codes.ncols(), ranges.iter().copied().fold(0.0, f64::max));
    if widest == 0.0 {
        return Ok(0.0);
    }
    let squared_range = |j: usize| (ranges[j] / widest).powi(2);
    let trace: f64 = (0..width).map(|j| covariance[(j, j)] * squared_range(j)).sum();
    let weights: Vec<f64> = (0..width).map(|j| covariance[(j, j)].sqrt() * squared_range(j)).collect();
    let product = Matrix::from_fn(width, width, |i, j| weights[i] * covariance[(i, j)] * weights[j]);
    let eigenvalues = product.self_adjoint_eigenvalues(Side::Lower).map_err(|_| NumericError::Singular)?;
    let shared: f64 = eigenvalues.iter().map(|value| value.max(0.0).sqrt()).sum();
    Ok((2.0 * (trace - shared) / trace).max(0.0))
}

/// The covariance of the columns divided by their ranges, and half of each range.
fn scaled_covariance(codes: &Matrix) -> Result<(Matrix, Vec<f64>), NumericError> {
    NumericError::check_values("the codes", codes)?;
    let mut scaled = Matrix::zeros(codes.nrows(), codes.ncols());
    let ranges = (0..codes.ncols()).map(|j| {
        let column = Centred::new(codes.col_as_slice(j));
        scaled.col_as_slice_mut(j).copy_from_slice(&column.values);
        column.half_range
    });
    let ranges = ranges.collect();
    Ok((linalg::product(scaled.transpose(), scaled.as_ref()) / codes.nrows() as f64, ranges))
}
