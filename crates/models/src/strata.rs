//! Rows within their strata.

use causalrep_metrics::Matrix;

/// `x` less the mean of each row's stratum.
pub fn centred_within(x: &Matrix, strata: &[usize]) -> Matrix {
    let sizes = sizes(strata);
    let means: Vec<Vec<f64>> = (0..x.ncols()).map(|j| means(x.col_as_slice(j), strata, &sizes)).collect();
    Matrix::from_fn(x.nrows(), x.ncols(), |i, j| x[(i, j)] - means[j][strata[i]])
}

fn sizes(strata: &[usize]) -> Vec<f64> {
    let mut sizes = vec![0.0; strata.iter().max().map_or(0, |last| last + 1)];
    strata.iter().for_each(|&stratum| sizes[stratum] += 1.0);
    sizes
}

fn means(values: &[f64], strata: &[usize], sizes: &[f64]) -> Vec<f64> {
    let mut means = vec![0.0; sizes.len()];
    values.iter().zip(strata).for_each(|(value, &stratum)| means[stratum] += value / sizes[stratum]);
    means
}
