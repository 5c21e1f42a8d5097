//! `vae-ica`: the axes along which a trained code is most nearly independent.

use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_models::{Input, independent_directions};

use super::annealed::informative;
use crate::error::Error;
use crate::model::Autoencoder;
use crate::rows::TrainingSet;

const ROWS: usize = 10_000;
/// Flat factors take longer to settle than two-valued ones.
const STEPS: usize = 200;

pub(super) fn axes(set: &TrainingSet, model: &Autoencoder) -> Result<Matrix, Error> {
    let rows = set.rows.sample(ROWS);
    let logs = |input: Input| model.frame.encode(&model.vae, input.dense(set.inputs.width())).log_variance;
    let posterior = [model.codes(set.inputs, rows)?, model.feed(set.inputs).map(rows, logs)?];
    let (picking, latents) = (informative(&posterior), model.axes.ncols());
    let identity = Matrix::identity(latents, latents);
    if picking.ncols() < 2 {
        return Ok(identity);
    }
    let ones = vec![1.0; rows.len()];
    let code = linalg::centred(&posterior[0].times(&picking), &ones);
    let whitening = linalg::whitening(&linalg::cross_moment(&code, &code, &ones), 1e-6)?;
    let mut turn =
        whitening.times(&independent_directions(&code.times(&whitening), STEPS, &mut set.random("ica"))?);
    let lengths: Vec<f64> = turn.col_iter().map(|column| column.norm_l2()).collect();
    turn = Matrix::from_fn(turn.nrows(), turn.ncols(), |i, j| turn[(i, j)] / lengths[j]);
    // Latents that are copies have no independent axes.
    if !linalg::inverse(&turn).is_all_finite() {
        return Ok(identity);
    }
    Ok(identity + &picking * (turn - Matrix::identity(lengths.len(), lengths.len())) * picking.transpose())
}
