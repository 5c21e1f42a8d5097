//! Giving a trained autoencoder another code, without losing what it has learnt.

use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_models::Vae;

use super::annealed::Annealed;
use crate::error::Error;

/// As a share of the features' mean variance.
const RIDGE: f64 = 1e-4;

/// `vae` with its encoder's last layer and its decoder's first refitted, so that `rows` have nearly these posterior
/// means and log variances.
pub(super) fn refitted(
    annealed: &Annealed,
    vae: &Vae,
    rows: &[usize],
    [means, log_variances]: &[Matrix; 2],
) -> Result<Vae, Error> {
    let (feed, device) = (annealed.components.feed(), annealed.components.device);
    let hidden = vae.encoder.without_last_layer();
    let features = feed.map(rows, |input| match &hidden {
        Some(hidden) => hidden.forward(input),
        None => input.dense(feed.inputs.width()),
    })?;
    let [weight, bias] = affine(&features, &linalg::hstack(means, log_variances))?;
    let [weight, bias] = [&weight, &bias].map(|part| linalg::gather(part, 0..part.nrows()));
    let encoder = hidden.unwrap_or_default().with_last_layer(weight, bias, device);

    // What the decoder reads beside the code passes through.
    let [old, _] = annealed.components.posterior(vae, rows)?;
    let [mut map, mut offset] = affine(means, &old)?;
    let beside = vae.decoder.inputs() - old.ncols();
    map.resize_with(means.ncols() + beside, old.ncols() + beside, |i, j| {
        f64::from(i >= means.ncols() && i + old.ncols() == j + means.ncols())
    });
    offset.resize_with(1, old.ncols() + beside, |_, _| 0.0);
    Ok(Vae { encoder, decoder: vae.decoder.after(&map, &offset, device) })
}

/// The weight and the row of biases that give `y` from `x` best.
fn affine(x: &Matrix, y: &Matrix) -> Result<[Matrix; 2], Error> {
    let (ones, [mean, variances]) = (vec![1.0; x.nrows()], x.moments());
    let ridge = RIDGE * variances.iter().sum::<f64>() / variances.len() as f64;
    let weight = linalg::regress(&linalg::minus(x, &mean), y, &ones, ridge)?;
    let bias = linalg::from_rows(&linalg::mean(y, &ones), y.ncols())
        - linalg::from_rows(&mean, x.ncols()).times(&weight);
    Ok([weight, bias])
}
