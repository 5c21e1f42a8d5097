//! `box-vae`: from each start, the plain VAE's code is turned to the axes of its box, and trained with that box as
//! its prior. The start with the lowest loss is kept.

use std::f64::consts::{E, TAU};

use burn::module::Param;
use burn::prelude::*;
use causalrep_data::{Form, Stream};
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_models::{BoxFit, Vae, along_axes, unrolled};
use causalrep_objectives::{BoxPrior, Loss};
use causalrep_runs::disentanglement::Starts;
use rand::RngExt;

use super::agreement;
use super::annealed::{Annealed, informative};
use super::objective::{Course, Guide};
use super::recipe::Recipe;
use super::recoding::refitted;
use crate::error::Error;
use crate::model::Autoencoder;
use crate::threads;
use crate::training::{Sampler, Stage, noise, upload_matrix};

/// The rows whose code is turned.
const TURNED_ROWS: usize = 10_000;
/// Training under the box straightens the code, after which a second turn finds better axes.
const ROUNDS: usize = 2;
/// Each round has this share of `vae.steps`.
const ROUND_SHARE: usize = 4;
/// The shear is held divided by this, so that it is learnt before the code has turned.
const SHEAR_PACE: f64 = 10.0;

/// `plain` is the first start.
pub(super) fn train(name: &str, annealed: &Annealed, plain: &Vae) -> Result<(Autoencoder, Starts), Error> {
    let autoencoders = annealed.autoencoders;
    let mut starts = Vec::from_iter(0..autoencoders.config.disentangling.starts);
    let ends = threads::each(autoencoders.trainer.backend(), &starts, |&start| {
        let name = format!("{name} {}", start + 1);
        let vae =
            if start == 0 { plain.clone() } else { annealed.train(&name, &Recipe::plain(1.0), start)? };
        boxed(&name, annealed, vae)
    })?;
    let losses: Vec<f64> = ends.iter().map(|(loss, _)| *loss).collect();
    starts.sort_by(|&a, &b| losses[a].total_cmp(&losses[b]));
    let kept = starts.first().copied().unwrap_or(0);

    // The next best start is the fair witness: one that ended far worse has only failed.
    let code =
        |start: usize| annealed.components.posterior(&ends[start].1, &autoencoders.set.rows.validation);
    let agreement = match starts.get(1) {
        Some(&next) => agreement::with(&code(kept)?[0], &code(next)?[0])?,
        None => Vec::new(),
    };
    let model = annealed.finish(name, &ends[kept].1)?;
    Ok((model, Starts { losses, kept: kept + 1, agreement }))
}

/// With its loss. A code of fewer than two latents has no axes to find, and stays as it is.
fn boxed(name: &str, annealed: &Annealed, mut vae: Vae) -> Result<(f64, Vae), Error> {
    let Annealed { autoencoders, components, .. } = *annealed;
    let (rows, random) = (autoencoders.set.rows.sample(TURNED_ROWS), &mut autoencoders.set.random(name));
    let schedule = autoencoders.schedule(autoencoders.config.vae.steps.div_ceil(ROUND_SHARE));
    let in_use = |vae: &Vae| -> Result<[Matrix; 2], Error> {
        let posterior = components.posterior(vae, rows)?;
        let picking = informative(&posterior);
        Ok(posterior.map(|part| part.times(&picking)))
    };
    let mut loss = autoencoders.plain_loss(annealed.reconstruction(), &vae)?;

    let [means, log_variances] = in_use(&vae)?;
    if let Some([means, variances]) = unrolled(&means, &mapped(&log_variances, f64::exp), random)? {
        let (guide, [_, spreads]) = (Guide::new(rows.to_vec(), &means), means.moments());
        let relative = |i, j| (variances[(i, j)] / spreads[j].max(1e-12)).clamp(1e-6, 1.0).ln();
        let start = refitted(
            annealed,
            &vae,
            rows,
            &[guide.code.clone(), Matrix::from_fn(rows.len(), spreads.len(), relative)],
        )?;
        let course = Course { steps: 2 * schedule.steps, first_weight: 1.0, guide: Some(&guide) };
        vae = annealed.go_on(&format!("{name}, rings"), &Recipe::plain(1.0), course, start)?;
        loss = autoencoders.plain_loss(annealed.reconstruction(), &vae)?;
    }

    let sampler = autoencoders.sampler()?;
    for round in 1..=ROUNDS {
        let [means, log_variances] = in_use(&vae)?;
        if means.ncols() < 2 {
            break;
        }
        autoencoders.trainer.monitor.begin("finding the axes of the box");
        let precisions = mapped(&log_variances, |log| (-log).exp());
        let fit = BoxFit::of(&means, annealed.has_dense_images().then_some(&precisions), random)?;
        let precisions = along_axes(&precisions, &linalg::inverse(&(&fit.weight * BoxPrior::HALF_SIDE)));
        let turned =
            [fit.apply(&means) * BoxPrior::HALF_SIDE, mapped(&precisions, |precision| -precision.ln())];
        let [root, shift] =
            [&fit.root, &fit.shift.transpose().to_owned()].map(|part| upload_matrix(part, components.device));

        let shear = (!matches!(autoencoders.set.form(), Form::Images(_)))
            .then(|| Param::from_tensor(Tensor::zeros([means.ncols(); 2], components.device)));
        let start = Boxed {
            vae: refitted(annealed, &vae, rows, &turned)?,
            prior: BoxPrior::tilted(root, shift),
            shear,
        };
        let mut stage = UnderBox { annealed, sampler: &sampler };
        let trained =
            autoencoders.trainer.fit(&format!("{name}, box {round}"), &mut stage, start, &schedule)?;
        loss = autoencoders.mean_loss(|rows, random| stage.on(&trained, rows, random))?;
        vae = trained.vae;
    }
    Ok((loss, vae))
}

fn mapped(values: &Matrix, map: impl Fn(f64) -> f64) -> Matrix {
    Matrix::from_fn(values.nrows(), values.ncols(), |i, j| map(values[(i, j)]))
}

#[derive(Module, Debug)]
struct Boxed {
    vae: Vae,
    prior: BoxPrior,
    /// Above its diagonal, how far each latent's noise moves the later ones. Without it, the ELBO would turn the code away from the
    /// box, towards the axes along which the posterior is diagonal. For images those are mostly good axes, so there it is absent.
    shear: Option<Param<Tensor<2>>>,
}

/// The negative ELBO, with the box as the prior.
struct UnderBox<'a> {
    annealed: &'a Annealed<'a>,
    sampler: &'a Sampler<'a>,
}

impl UnderBox<'_> {
    fn on(
        &self,
        Boxed { vae, prior, shear }: &Boxed,
        rows: &[usize],
        random: &mut Stream,
    ) -> Result<Loss, Error> {
        let reconstruction = self.annealed.reconstruction();
        let (inputs, posterior) = reconstruction.encode(vae, rows);
        let size = posterior.mean.dims();
        let device = self.annealed.components.device;
        let mut draws = posterior.draw(noise(size, random, device));
        if let Some(shear) = shear {
            // A shear keeps volumes, and so the entropy.
            let above = Matrix::from_fn(size[1], size[1], |i, j| if i < j { SHEAR_PACE } else { 0.0 });
            draws =
                (draws.clone() - posterior.mean).matmul(shear.val() * upload_matrix(&above, device)) + draws;
        }
        let entropy =
            (posterior.log_variance.sum() / rows.len() as f64 + size[1] as f64 * (TAU * E).ln()) * 0.5;
        let divergence = prior.loss(draws.clone(), random.random())? - entropy;
        Ok(Loss::new("reconstruction", reconstruction.misfit(vae, draws, inputs, rows, random))
            .plus("kl", divergence))
    }
}

impl Stage for UnderBox<'_> {
    type Model = Boxed;

    fn loss(&mut self, model: &Boxed, _: usize, random: &mut Stream) -> Result<Loss, Error> {
        self.on(model, &self.sampler.draw(self.annealed.autoencoders.config.vae.batch_size, random), random)
    }

    fn validate(&self, model: &Boxed) -> Result<f64, Error> {
        let (set, rows) = (self.annealed.autoencoders.set, self.annealed.autoencoders.validation_rows());
        Ok(-self.on(model, rows, &mut set.random("vae validation"))?.sum()?)
    }
}
