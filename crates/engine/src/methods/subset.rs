//! The paper's Eq 28: each feature is one input, or none. They are chosen greedily, by partial R² given C.

use burn::prelude::Device;
use causalrep_metrics::effective_share;
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_models::Network;

use crate::error::Error;
use crate::pinpoint::Adjustment;
use crate::rows::TrainingSet;
use crate::rows::pick;
use crate::training::upload;

const MOST_ROWS: usize = 65_536;
/// An input that C and those already chosen explain more of has no positivity, or adds nothing.
const MOST_EXPLAINED: f64 = 0.99;

pub(super) fn select(
    set: &TrainingSet,
    adjustment: &Adjustment,
    features: usize,
    device: &Device,
) -> Result<Network, Error> {
    let rows = set.rows.sample(MOST_ROWS);
    let width = set.inputs.width();
    let block = set.block(rows);
    let weights = pick(&adjustment.weights, rows);
    let total: f64 = weights.iter().sum();
    // Each input's weighted covariance with the centred `x`, squared and summed over x's columns.
    let shared = |x: &Matrix| -> Vec<f64> {
        let weighted = Matrix::from_fn(x.nrows(), x.ncols(), |i, j| x[(i, j)] * weights[i] / total);
        block.transposed_times(&weighted).row_iter().map(|row| row.squared_norm_l2()).collect()
    };
    let unit = |x: &Matrix| {
        Ok::<_, Error>(x.times(&linalg::whitening(&linalg::cross_moment(x, x, &weights), 1e-8)?))
    };

    let mut variances: Vec<f64> = shared(&Matrix::ones(rows.len(), 1)).iter().map(|square| -square).collect();
    for (&row, weight) in rows.iter().zip(&weights) {
        set.inputs.visit(row, |column, value| variances[column] += f64::from(value).powi(2) * weight / total);
    }
    let mut left = variances.clone();
    adjustment.removed.iter().for_each(|&column| left[column] = 0.0);
    // The BIC, with the width of the search.
    let sample = effective_share(&weights) * rows.len() as f64;
    let least_gain = (sample * width as f64).ln() / sample;

    let mut given = adjustment.columns(rows);
    let mut newest = linalg::centred(&given, &weights);
    let mut outcomes = set.outcomes.of(rows);
    let mut weight = vec![0.0; width * features];
    for feature in 0..features {
        left.iter_mut().zip(shared(&unit(&newest)?)).for_each(|(left, explained)| *left -= explained);
        outcomes = linalg::residuals(&outcomes, &given, &weights)?;
        let covariances = shared(&outcomes);
        let unexplained = linalg::mean_square(&outcomes, &weights).iter().sum::<f64>();
        let open =
            (0..width).filter(|&column| left[column] > (1.0 - MOST_EXPLAINED) * variances[column] + 1e-10);
        let best = open
            .map(|column| (covariances[column] / left[column], column))
            .max_by(|a, b| a.0.total_cmp(&b.0));
        let Some((_, column)) = best.filter(|(gain, _)| *gain > least_gain * unexplained) else { break };
        weight[column * features + feature] = 1.0;
        let values = block.columns(&[column]);
        newest = linalg::residuals(&values, &given, &weights)?;
        given = linalg::hstack(&given, &values);
    }
    Ok(Network::linear(upload(weight, features, device)))
}
