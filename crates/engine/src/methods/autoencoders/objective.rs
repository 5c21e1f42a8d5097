//! The loss of one step: the negative ELBO of a batch, and a penalty on its code.

use burn::prelude::*;
use causalrep_data::Stream;
use causalrep_models::{Network, Posterior, Vae};
use causalrep_objectives::{self as objectives, Loss, Scaling, kl_divergence};
use causalrep_runs::config;
use rand::RngExt;
use rand::seq::SliceRandom;

use super::growth;
use super::recipe::{Penalty, Recipe};
use crate::error::Error;
use crate::model::{Frame, active};
use crate::rows::TrainingSet;
use crate::training::Stage;
use crate::training::{Feed, Sampler, download, download_matrix, noise, upload};

/// The ELBO of a row varies little, so a few rows show its course.
const VALIDATION_ROWS: usize = 256;

#[derive(Module, Debug)]
pub(super) struct Networks {
    pub vae: Vae,
    pub critic: Option<Network>,
}

pub(super) struct Objective<'a> {
    pub set: &'a TrainingSet<'a>,
    pub feed: Feed<'a>,
    pub settings: &'a config::Vae,
    pub penalties: &'a config::Penalty,
    pub recipe: &'a Recipe,
    pub frame: &'a Frame,
    pub sampler: &'a Sampler<'a>,
}

impl Objective<'_> {
    fn encode(&self, vae: &Vae, rows: &[usize]) -> (Tensor<2>, Posterior) {
        let inputs = self.feed.dense(rows);
        (inputs.clone(), self.frame.encode_in_training(vae, inputs))
    }

    fn draw(&self, posterior: &Posterior, random: &mut Stream) -> Tensor<2> {
        posterior.draw(noise(posterior.mean.dims(), random, self.feed.device))
    }

    /// `charges` weighs each latent's KL term; one with none is closed to the decoder.
    fn elbo(
        &self,
        vae: &Vae,
        inputs: Tensor<2>,
        posterior: Posterior,
        draws: Tensor<2>,
        charges: Vec<f32>,
    ) -> Loss {
        let [rows, latents] = draws.dims();
        let device = self.feed.device;
        let open = upload(charges.iter().map(|&charge| f32::from(charge > 0.0)).collect(), latents, device);
        let misfit = self.frame.likelihood.misfit(self.frame.decode(vae, draws * open), inputs);
        let divergence =
            kl_divergence(posterior.mean, posterior.log_variance) * upload(charges, latents, device);
        Loss::new("reconstruction", misfit).plus("kl", divergence.sum() / rows as f64)
    }

    fn penalised(
        &self,
        loss: Loss,
        model: &Networks,
        (mut posterior, mut draws): (Posterior, Tensor<2>),
        random: &mut Stream,
    ) -> Result<Loss, Error> {
        let Some((penalty, weight)) = self.recipe.penalty else { return Ok(loss) };
        let [rows, latents] = draws.dims();
        if self.recipe.penalty_rows > rows {
            posterior = self.encode(&model.vae, &self.sampler.draw(self.recipe.penalty_rows, random)).1;
            draws = self.draw(&posterior, random);
        }
        Ok(match (penalty, &model.critic) {
            (Penalty::Critic, Some(critic)) => {
                // Each side sees the other as a constant, so one step of Adam serves both.
                let fixed = draws.clone().without_autodiff();
                let judged =
                    [fixed.clone(), self.shuffled(fixed, random)?].map(|draws| critic.forward(draws));
                let [joint, shuffled] = judged;
                loss.plus("total correlation", critic.valid().forward(draws).mean() * weight)
                    .plus("critic", objectives::critic_loss(joint, shuffled))
            }
            (Penalty::Critic | Penalty::TotalCorrelation, _) => loss.plus(
                "total correlation",
                objectives::total_correlation(draws, posterior.mean, posterior.log_variance) * weight,
            ),
            (Penalty::Ioss, _) => {
                let probes: Vec<f32> = random.random_iter().take(self.penalties.probes * latents).collect();
                loss.plus(
                    "ioss",
                    objectives::ioss_penalty(posterior.mean, &probes, self.penalties.trim)? * weight,
                )
            }
            (Penalty::Hausdorff(scaling), _) => {
                let mut means = posterior.mean;
                if scaling != Scaling::Raw {
                    // Scaled up, a collapsed latent would be noise that fills every gap.
                    let active = active(&download_matrix(means.clone())?);
                    let kept: Vec<i32> =
                        (0..).zip(active).filter_map(|(j, active)| active.then_some(j)).collect();
                    if kept.len() < 2 {
                        return Ok(loss);
                    }
                    means = means.select(1, Tensor::from_data(kept.as_slice(), self.feed.device));
                }
                loss.plus("hausdorff", objectives::hausdorff_penalty(means, scaling)? * weight)
            }
        })
    }

    fn shuffled(&self, draws: Tensor<2>, random: &mut Stream) -> Result<Tensor<2>, Error> {
        let rows = draws.dims()[0];
        let mut columns = download(draws.transpose())?;
        columns.chunks_mut(rows).for_each(|column| column.shuffle(random));
        Ok(upload(columns, rows, self.feed.device).transpose())
    }
}

impl Stage for Objective<'_> {
    type Model = Networks;

    fn loss(&mut self, model: &Networks, step: usize, random: &mut Stream) -> Result<Loss, Error> {
        let Recipe { beta, growth, .. } = *self.recipe;
        let config::Vae { steps, batch_size, latents, .. } = *self.settings;
        let done = (step - 1) as f64 / steps as f64;
        let (inputs, posterior) = self.encode(&model.vae, &self.sampler.draw(batch_size, random));
        let draws = self.draw(&posterior, random);
        let charges = growth::charges(latents, growth, done);
        // The least weight keeps an open latent from reading as a closed one.
        let weighted = charges.iter().map(|charge| charge * (beta as f32).max(1e-9)).collect();
        let loss = self.elbo(&model.vae, inputs, posterior.clone(), draws.clone(), weighted);
        if done < growth { Ok(loss) } else { self.penalised(loss, model, (posterior, draws), random) }
    }

    fn validate(&self, model: &Networks) -> Result<f64, Error> {
        let rows = &self.set.rows.validation;
        let (inputs, posterior) = self.encode(&model.vae, &rows[..rows.len().min(VALIDATION_ROWS)]);
        let draws = self.draw(&posterior, &mut self.set.random("vae validation"));
        let loss = self.elbo(&model.vae, inputs, posterior, draws, vec![1.0; self.settings.latents]);
        Ok(-loss.values()?.iter().map(|(_, value)| value).sum::<f64>())
    }
}
