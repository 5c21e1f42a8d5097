//! Independent component analysis, by symmetric FastICA.

use causalrep_metrics::NumericError;
use causalrep_metrics::linalg::{self, Matrix, Operator};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

/// The rotation of the whitened `x`, `[n, d]`, that makes its columns least Gaussian.
/// Gaussian directions never settle, so it takes a fixed number of `steps`.
pub fn independent_directions(
    x: &Matrix,
    steps: usize,
    random: &mut impl Rng,
) -> Result<Matrix, NumericError> {
    let (width, ones) = (x.ncols(), vec![1.0; x.nrows()]);
    let mut rotation = orthonormal(&Matrix::from_fn(width, width, |_, _| random.sample(StandardNormal)))?;
    for _ in 0..steps {
        // A bounded contrast, like tanh but cheaper, so that outliers do not draw it.
        let scores = x.times(&rotation);
        let squashed =
            Matrix::from_fn(x.nrows(), width, |i, j| scores[(i, j)] / (scores[(i, j)].powi(2) + 1.0).sqrt());
        let derivatives = Matrix::from_fn(x.nrows(), width, |i, j| {
            let rest = 1.0 - squashed[(i, j)].powi(2);
            rest * rest.sqrt()
        });
        let (pull, derivatives) =
            (linalg::cross_moment(x, &squashed, &ones), linalg::mean(&derivatives, &ones));
        rotation = orthonormal(&Matrix::from_fn(width, width, |i, j| {
            pull[(i, j)] - derivatives[j] * rotation[(i, j)]
        }))?;
    }
    Ok(rotation)
}

/// The orthonormal matrix nearest to `a`.
fn orthonormal(a: &Matrix) -> Result<Matrix, NumericError> {
    let (values, vectors) = linalg::eigen(&a.transposed_times(a))?;
    let scaled = Matrix::from_fn(a.ncols(), a.ncols(), |i, j| vectors[(j, i)] / values[i].max(1e-24).sqrt());
    Ok(a.times(&vectors.times(&scaled)))
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn a_coin_is_unmixed_from_gaussian_noise() {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(0);
        let sources = Matrix::from_fn(3000, 6, |i, j| match j {
            0 => [-1.0, 1.0][i % 2],
            _ => random.sample(StandardNormal),
        });
        let mixing = Matrix::from_fn(6, 6, |_, _| random.sample(StandardNormal));
        let white = linalg::whitened(&sources.times(&mixing)).unwrap();
        let found = white.times(&independent_directions(&white, 25, &mut random).unwrap());
        let correlations = linalg::cross_moment(&sources, &found, &[1.0; 3000]);
        assert!(correlations.row(0).iter().any(|correlation| correlation.abs() > 0.99));
    }
}
