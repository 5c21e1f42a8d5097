//! How well an autoencoder models some rows.

use causalrep_data::Inputs;
use causalrep_metrics::linalg::{Matrix, Operator};
use causalrep_objectives::kl_divergence;
use causalrep_runs::disentanglement::Fit;
use rand::Rng;

use crate::error::Error;
use crate::model::Autoencoder;
use crate::training::{download, download_matrix, noise};

const CHUNK: usize = 64;

/// The KL of each latent is that of its own marginal, along the axes of the code.
pub(super) fn measure(
    model: &Autoencoder,
    inputs: &Inputs,
    rows: &[usize],
    random: &mut impl Rng,
) -> Result<Fit, Error> {
    let Autoencoder { vae, frame, axes, device } = model;
    let count = rows.len() as f64;
    let likelihood = frame.likelihood;
    let latents = axes.ncols();
    let squared_axes = Matrix::from_fn(latents, latents, |i, j| axes[(i, j)].powi(2));
    let of_byte: Vec<f64> =
        (0..=u8::MAX).map(|byte| likelihood.least_misfit(f32::from(byte) / 255.0)).collect();
    let mut fit = Fit { reconstruction: 0.0, squared_error: 0.0, negative_elbo: 0.0, kl: vec![0.0; latents] };
    for chunk in rows.chunks(CHUNK.min(model.feed(inputs).chunk())) {
        let batch = model.feed(inputs).dense(chunk);
        let posterior = frame.encode(vae, batch.clone());
        let drawn = frame.decode(vae, posterior.draw(noise([chunk.len(), latents], random, device)));
        let errors = likelihood.mean(frame.decode(vae, posterior.mean.clone())) - batch.clone();
        let sums = [
            likelihood.misfit(drawn, batch) * chunk.len() as f64,
            kl_divergence(posterior.mean.clone(), posterior.log_variance.clone()).sum(),
            errors.square().sum(),
        ];
        let sums = download(burn::Tensor::cat(sums.into(), 0))?;
        let [misfit, divergence, squares] = [0, 1, 2].map(|place| f64::from(sums[place]));
        let least: f64 = match inputs {
            Inputs::Images(images) => chunk
                .iter()
                .map(|&row| images.image(row).iter().map(|&byte| of_byte[usize::from(byte)]).sum::<f64>())
                .sum(),
            _ => 0.0,
        };
        fit.reconstruction += (misfit - least) / count;
        fit.negative_elbo += (misfit + divergence) / count;
        fit.squared_error += squares / count;

        let means = download_matrix(posterior.mean)?.times(axes);
        let variances = download_matrix(posterior.log_variance.exp())?.times(&squared_axes);
        for (j, kl) in fit.kl.iter_mut().enumerate() {
            let of_row = |i| means[(i, j)].powi(2) + variances[(i, j)] - variances[(i, j)].ln() - 1.0;
            *kl += (0..chunk.len()).map(of_row).sum::<f64>() / (2.0 * count);
        }
    }
    fit.negative_elbo += likelihood.constant() * inputs.width() as f64;
    if [fit.negative_elbo, fit.squared_error].iter().all(|figure| figure.is_finite()) {
        return Ok(fit);
    }
    Err(Error::Unsuitable(
        "a held-out row is too far from the training rows to score; look for extreme values".into(),
    ))
}
