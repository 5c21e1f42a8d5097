//! The VAE of a run against shortcuts: training it, and reading its posterior.

use causalrep_data::Stream;
use causalrep_metrics::Matrix;
use causalrep_models::{Likelihood, Network, Vae};
use causalrep_objectives::{Loss, kl_divergence};
use causalrep_runs::config;

use super::layers::{likelihood, vae_architectures};
use crate::error::Error;
use crate::rows::TrainingSet;
use crate::training::{Feed, Sampler, Schedule, Stage, Trainer, noise};

const CHECKS: usize = 10;

pub(crate) struct TrainedVae(Vae);

impl TrainedVae {
    pub fn train(set: &TrainingSet, trainer: &Trainer, config: &config::Vae) -> Result<Self, Error> {
        let layers = vae_architectures(config, set.preprocessor);
        let start = Vae::new(&layers, &mut set.random("vae weights"), trainer.device());
        let schedule = Schedule {
            steps: config.steps,
            learning_rate: config.learning_rate,
            averaging: 0.0,
            check_every: config.steps.div_ceil(CHECKS),
            checks_early: false,
            patience: Some(CHECKS),
            cool_down: 0.0,
            is_annealed: false,
            draws: None,
        };
        let mut stage = Elbo {
            set,
            feed: trainer.feed(None),
            sampler: Sampler::new(set, &set.equal_weights())?,
            likelihood: likelihood(config, set.preprocessor),
            batch_size: config.batch_size,
        };
        trainer.fit("vae", &mut stage, start, &schedule).map(Self)
    }

    pub fn code<'a>(&'a self, trainer: &'a Trainer) -> VaeCode<'a> {
        VaeCode { vae: &self.0, feed: trainer.feed(None) }
    }

    pub fn encoder(&self) -> Network {
        self.0.encoder.clone()
    }
}

/// The posterior of the training rows.
#[derive(Clone, Copy)]
pub(crate) struct VaeCode<'a> {
    vae: &'a Vae,
    feed: Feed<'a>,
}

impl VaeCode<'_> {
    pub fn means(&self, rows: &[usize]) -> Result<Matrix, Error> {
        self.feed.map(rows, |input| self.vae.encode(input).mean)
    }

    pub fn variances(&self, rows: &[usize]) -> Result<Matrix, Error> {
        self.feed.map(rows, |input| self.vae.encode(input).log_variance.exp())
    }
}

struct Elbo<'a> {
    set: &'a TrainingSet<'a>,
    feed: Feed<'a>,
    sampler: Sampler<'a>,
    likelihood: Likelihood,
    batch_size: usize,
}

impl Elbo<'_> {
    fn of(&self, model: &Vae, rows: &[usize], random: &mut Stream) -> Loss {
        let inputs = self.feed.dense(rows);
        let posterior = model.encode(inputs.clone());
        let draws = posterior.draw(noise(posterior.mean.dims(), random, self.feed.device));
        let misfit = self.likelihood.misfit(model.decoder.forward(draws), inputs);
        let divergence = kl_divergence(posterior.mean, posterior.log_variance).sum() / rows.len() as f64;
        Loss::new("reconstruction", misfit).plus("kl", divergence)
    }
}

impl Stage for Elbo<'_> {
    type Model = Vae;

    fn loss(&mut self, model: &Vae, _: usize, random: &mut Stream) -> Result<Loss, Error> {
        let rows = self.sampler.draw(self.batch_size, random);
        Ok(self.of(model, &rows, random))
    }

    fn validate(&self, model: &Vae) -> Result<f64, Error> {
        // The ELBO of a row varies little, so a few rows show its course.
        let rows = &self.set.rows.validation;
        let loss = self.of(
            model,
            &rows[..rows.len().min(self.feed.chunk())],
            &mut self.set.random("vae validation"),
        );
        Ok(-loss.sum()?)
    }
}
