//! Whether a latent comes out the same from other starts.
//!
//! Correlation would not tell: where x and y go together, x + y follows x closely. So a latent's ranks are regressed on
//! those of all the other start's latents, and it agrees as far as one of them alone has the weight.

use causalrep_metrics::linalg::{self, Matrix, Operator};

use crate::error::Error;

/// Keeps two near copies from taking large weights of opposite sign.
const RIDGE: f64 = 0.01;

/// For each latent of `own`, from 0 to 1: what half of the `others` reach. Empty if there are none.
pub(super) fn of(own: &Matrix, others: &[Matrix]) -> Result<Vec<f64>, Error> {
    let each = others.iter().map(|other| with(own, other)).collect::<Result<Vec<_>, _>>()?;
    let middle = |latent: usize| {
        let mut values: Vec<f64> = each.iter().map(|other| other[latent]).collect();
        values.sort_by(f64::total_cmp);
        values.get(values.len() / 2).copied()
    };
    Ok((0..own.ncols()).filter_map(middle).collect())
}

fn with(own: &Matrix, other: &Matrix) -> Result<Vec<f64>, Error> {
    let (own, other, ones) = (ranks(own), ranks(other), vec![1.0; own.nrows()]);
    let weights = linalg::regress(&other, &own, &ones, RIDGE)?;
    let unexplained = linalg::mean_square(&(&own - other.times(&weights)), &ones);
    let of_latent = |j: usize| {
        let share = weights.col(j).norm_max().powi(2) / weights.col(j).squared_norm_l2().max(1e-12);
        share * (1.0 - unexplained[j]).max(0.0)
    };
    Ok((0..own.ncols()).map(of_latent).collect())
}

/// With the mean 0 and the variance 1; all 0 for a constant column.
fn ranks(code: &Matrix) -> Matrix {
    let columns = Vec::from_iter((0..code.ncols()).map(|j| linalg::ranks(code.col_as_slice(j))));
    let count = code.nrows() as f64;
    Matrix::from_fn(code.nrows(), code.ncols(), |row, j| {
        (columns[j][(row, 0)] / count - 1.0) * 3.0_f64.sqrt()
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
        let found = of(&turned, &[own.clone(), same, turned.clone()]).unwrap();
        assert!(found[0] < 0.7 && found[1] < 0.7 && found[2] > 0.99, "{found:?}");
        assert!(of(&own, &[]).unwrap().is_empty());
    }
}
