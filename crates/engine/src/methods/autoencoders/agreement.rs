//! Whether a latent comes out the same from another start.
//!
//! Correlation would not tell: where x and y go together, x + y follows x closely. So a latent is fitted as a sum of smooth
//! functions of the other start's latents, and it agrees as far as one of those alone has the variance. They need not be
//! monotone, since the order of some shapes and the zero of an angle are arbitrary.

use std::f64::consts::{PI, SQRT_2};

use causalrep_metrics::linalg::{self, Matrix, Operator};

use crate::error::Error;

/// Keeps two near copies from taking large weights of opposite sign.
const RIDGE: f64 = 0.01;
/// The terms of each function, if there are so many rows for each.
const MOST_TERMS: usize = 8;
const ROWS_PER_TERM: usize = 20;

/// For each latent of `own`, from 0 to 1.
pub(super) fn with(own: &Matrix, other: &Matrix) -> Result<Vec<f64>, Error> {
    let (rows, ones) = (own.nrows(), vec![1.0; own.nrows()]);
    let count = (rows / ROWS_PER_TERM / other.ncols().max(1)).clamp(1, MOST_TERMS);
    let (own, terms) = (linalg::centred(own, &ones), linalg::centred(&terms(other, count), &ones));
    let weights = linalg::regress(&terms, &own, &ones, RIDGE)?;
    let [whole, left] = [&own, &(&own - terms.times(&weights))].map(|part| linalg::mean_square(part, &ones));
    let part = |latent: usize| {
        linalg::product(terms.subcols(latent * count, count), weights.subrows(latent * count, count))
    };
    let parts = Vec::from_iter((0..other.ncols()).map(|latent| linalg::mean_square(&part(latent), &ones)));
    let of_latent = |j: usize| {
        let variances = || parts.iter().map(|part| part[j]);
        let share = variances().fold(0.0, f64::max) / variances().sum::<f64>().max(1e-12);
        share * (1.0 - left[j] / whole[j].max(1e-12)).max(0.0)
    };
    Ok((0..own.ncols()).map(of_latent).collect())
}

/// For each latent in turn, its rank and then ever quicker waves of that: `count` columns, each with a variance near 1.
fn terms(code: &Matrix, count: usize) -> Matrix {
    let ranks = Vec::from_iter((0..code.ncols()).map(|j| linalg::ranks(code.col_as_slice(j))));
    Matrix::from_fn(code.nrows(), code.ncols() * count, |row, j| {
        let share = ranks[j / count][(row, 0)] / (2 * code.nrows()) as f64;
        match j % count {
            0 => share * 12.0_f64.sqrt(),
            term => SQRT_2 * ((term + 1) as f64 * PI * share).cos(),
        }
    })
}

#[cfg(test)]
mod tests {
    use causalrep_data::stream;
    use rand::RngExt;

    use super::*;

    #[test]
    fn order_sign_and_scale_do_not_matter_but_a_turn_does() {
        let mut random = stream(0, "code");
        let row = |_| {
            let [x, step, apart]: [f64; 3] = random.random();
            [x, 0.6 * x + 0.4 * step, apart]
        };
        let own = linalg::from_rows(&(0..2000).flat_map(row).collect::<Vec<_>>(), 3);
        let same = Matrix::from_fn(2000, 3, |i, j| -own[(i, 2 - j)].powi(3));
        let turned = own.times(&linalg::from_rows(&[1.0, 1.0, 0.0, 1.0, -1.0, 0.0, 0.0, 0.0, 1.0], 3));
        assert!(with(&own, &same).unwrap().iter().all(|&value| value > 0.99));
        let found = with(&turned, &same).unwrap();
        assert!(found[0] < 0.7 && found[1] < 0.7 && found[2] > 0.99, "{found:?}");
        let shapes =
            |order: [f64; 3]| {
                Matrix::from_fn(2000, 3, |i, j| {
                    if j == 2 { order[(3.0 * own[(i, 2)]) as usize] } else { own[(i, j)] }
                })
            };
        assert!(with(&shapes([0.0, 1.0, 2.0]), &shapes([1.0, 0.0, 2.0])).unwrap()[2] > 0.99);
    }
}
