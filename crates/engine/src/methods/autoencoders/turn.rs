//! New axes for a trained code. The map is linear and can be undone, so the model's fit does not change.

use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_models::smallest_box;

use super::neighbours::Neighbours;
use crate::error::Error;
use crate::model::{Autoencoder, active};
use crate::rows::TrainingSet;
use crate::training::Sampler;

/// Enough for the ends of a code's ranges.
const BOX_ROWS: usize = 6000;
const BOX_TAIL: f64 = 0.01;
const BOX_GAIN: f64 = 0.05;
/// Keeps the map invertible where two latents are copies.
const JITTER: f64 = 1e-4;

/// The active latents, sorted by how fast they change between neighbours and then fitted to a box.
pub(super) fn axes(set: &TrainingSet, model: &Autoencoder, neighbours: &Neighbours) -> Result<Matrix, Error> {
    let all = model.codes(set.inputs, &neighbours.distinct)?;
    let identity = Matrix::identity(all.ncols(), all.ncols());
    let kept: Vec<usize> = (0..).zip(active(&all)).filter_map(|(j, active)| active.then_some(j)).collect();
    if kept.len() < 2 {
        return Ok(identity);
    }
    let picking = linalg::select(&identity, &kept).transpose().to_owned();
    let slow = slow_axes(&all.times(&picking), &neighbours.partners())?;

    // Rows from all over the support, since its sparse corners are what the box must reach.
    let even = Sampler::over(&set.rows.fit, neighbours.even_weights(1.0))?;
    let codes = model.codes(set.inputs, &even.draw(BOX_ROWS, &mut set.random("box rows")))?;
    let turn = slow.times(&smallest_box(&codes.times(&picking).times(&slow), BOX_TAIL, BOX_GAIN));

    let mut axes = identity;
    for (column, &j) in turn.col_iter().zip(&kept) {
        kept.iter().zip(column.iter()).for_each(|(&i, value)| axes[(i, j)] = value / column.norm_l2());
    }
    Ok(axes)
}

/// Slow feature analysis (Wiskott and Sejnowski 2002), with a row's partner in place of the next frame:
/// uncorrelated directions, from the one that changes least between partners to the one that changes most.
///
/// A factor that moves the inputs much, such as which object is shown, is nearly equal in neighbours.
fn slow_axes(codes: &Matrix, partners: &[usize]) -> Result<Matrix, Error> {
    let ones = vec![1.0; codes.nrows()];
    let width = codes.ncols();
    let centred = linalg::centred(codes, &ones);
    let covariance =
        linalg::cross_moment(&centred, &centred, &ones) + Matrix::identity(width, width) * JITTER;
    let whitening = linalg::whitening(&covariance, 0.0)?;
    let steps = (codes - linalg::select(codes, partners)).times(&whitening);
    let (_, fastest_first) = linalg::eigen(&linalg::cross_moment(&steps, &steps, &ones))?;
    Ok(whitening.times(&fastest_first.reverse_cols().to_owned()))
}

#[cfg(test)]
mod tests {
    use causalrep_data::stream;
    use rand::RngExt;

    use super::*;

    #[test]
    fn factors_that_change_at_different_rates_are_unmixed_and_sorted() {
        let mut random = stream(0, "pairs");
        let pair = |_| {
            let [first, step]: [[f64; 3]; 2] = random.random();
            let moved = |k: usize| first[k] + [0.4, 0.02, 0.15][k] * (step[k] - 0.5);
            [first, [0, 1, 2].map(moved)].concat()
        };
        let factors = linalg::from_rows(&(0..3000).flat_map(pair).collect::<Vec<_>>(), 3);
        let partners: Vec<usize> = (0..6000).map(|row| row ^ 1).collect();
        let mixing = linalg::from_rows(&[2.0, 1.0, -1.0, -1.0, 4.0, 1.0, 1.0, -2.0, 3.0], 3);
        let undone = mixing.times(&slow_axes(&factors.times(&mixing), &partners).unwrap());
        for (column, factor) in undone.col_iter().zip([1, 2, 0]) {
            assert!(column[factor].abs() > 0.99 * column.norm_l2(), "{undone:?}");
        }
    }
}
