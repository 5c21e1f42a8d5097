//! What the autoencoders of one run share.

use causalrep_data::Stream;
use causalrep_metrics::linalg::Operator;
use causalrep_models::{Architecture, Vae};
use causalrep_objectives::Loss;
use causalrep_runs::Config;

use super::objective::{Networks, Objective, plain_loss};
use super::recipe::Penalty;
use super::reconstruction::{Reconstruction, Whole};
use crate::error::Error;
use crate::model::{Frame, likelihood};
use crate::rows::TrainingSet;
use crate::training::{Sampler, Schedule, Trainer};

const CHECKS: usize = 25;
const COOL_DOWN: f64 = 0.3;
/// Enough for the mean row.
const SAMPLE_ROWS: usize = 6000;
/// Starts and decoders are compared on so many training rows, with the same draws for each.
const COMPARED_ROWS: usize = 8192;
const CHUNK: usize = 256;

#[derive(Clone, Copy)]
pub(crate) struct AutoencoderTrainer<'a> {
    pub set: &'a TrainingSet<'a>,
    pub trainer: &'a Trainer<'a>,
    pub config: &'a Config,
}

impl<'a> AutoencoderTrainer<'a> {
    pub(super) fn sampler(&self) -> Result<Sampler<'a>, Error> {
        Sampler::over(&self.set.rows.fit, vec![1.0; self.set.rows.fit.len()])
    }

    /// The ELBO of a row varies little, so a few rows show its course.
    pub(super) fn validation_rows(&self) -> &'a [usize] {
        let rows = &self.set.rows.validation;
        &rows[..rows.len().min(self.trainer.feed(None).chunk())]
    }

    pub(super) fn schedule(&self, steps: usize) -> Schedule {
        Schedule {
            steps,
            learning_rate: self.config.vae.learning_rate,
            averaging: 0.0,
            check_every: self.config.vae.steps.div_ceil(CHECKS),
            checks_early: false,
            patience: None,
            cool_down: COOL_DOWN,
            is_annealed: true,
            draws: None,
        }
    }

    pub(super) fn whole(&self) -> Whole<'a> {
        let Self { set, trainer, config } = *self;
        let [mean, _] = set.block(set.rows.sample(SAMPLE_ROWS)).moments();
        let frame = Frame::new(likelihood(&config.vae, set.preprocessor), &mean, trainer.device());
        Whole { feed: trainer.feed(None), frame, preprocessor: set.preprocessor }
    }

    /// Random weights, which are the same for every method at the same `start`.
    pub(super) fn fresh(&self, reconstruction: &dyn Reconstruction, start: usize) -> Vae {
        let purpose = if start == 0 { "vae weights".into() } else { format!("vae weights {start}") };
        Vae::new(
            &reconstruction.architectures(&self.config.vae),
            &mut self.set.random(&purpose),
            self.trainer.device(),
        )
    }

    pub(super) fn train(
        &self,
        name: &str,
        mut stage: Objective,
        vae: Vae,
        schedule: &Schedule,
    ) -> Result<Vae, Error> {
        let Self { set, trainer, config } = *self;
        let critic = matches!(stage.recipe.penalty, Some((Penalty::Critic, _))).then(|| {
            let layers = Architecture::new([1, 1, config.vae.latents], &[], &config.penalty.critic, 1);
            layers.init(&mut set.random("critic weights"), trainer.device())
        });
        Ok(trainer.fit(name, &mut stage, Networks { vae, critic }, schedule)?.vae)
    }

    /// The mean of `loss` over the compared rows.
    pub(super) fn mean_loss(
        &self,
        loss: impl Fn(&[usize], &mut Stream) -> Result<Loss, Error>,
    ) -> Result<f64, Error> {
        let (rows, mut random) = (self.set.rows.sample(COMPARED_ROWS), self.set.random("compared rows"));
        rows.chunks(CHUNK)
            .map(|chunk| Ok(loss(chunk, &mut random)?.sum()? * chunk.len() as f64 / rows.len() as f64))
            .sum()
    }

    /// That of the negative ELBO under the Gaussian prior.
    pub(super) fn plain_loss(&self, reconstruction: &dyn Reconstruction, vae: &Vae) -> Result<f64, Error> {
        self.mean_loss(|rows, random| Ok(plain_loss(reconstruction, vae, rows, random)))
    }
}
