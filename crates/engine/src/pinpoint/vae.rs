//! Training the VAE, and reading its posterior.

use causalrep_data::Stream;
use causalrep_metrics::Matrix;
use causalrep_models::{Network, Vae};
use causalrep_objectives::{Loss, kl_divergence};

use crate::Error;
use crate::batches::{Feed, Sampler, noise};
use crate::job::Job;
use crate::model::{likelihood, vae_architectures};
use crate::trainer::{self, Schedule, Stage};

/// The ELBO of a row varies little, so a few rows show its course.
const VALIDATION_ROWS: usize = 256;
const CHECKS: usize = 10;

pub(crate) struct TrainedVae(Vae);

impl TrainedVae {
    pub fn train(job: &Job) -> Result<Self, Error> {
        let config = &job.config.vae;
        let layers = vae_architectures(config, job.preprocessor);
        let start = Vae::new(&layers, &mut job.random("vae weights"), job.device);
        let schedule = Schedule {
            steps: config.steps,
            learning_rate: config.learning_rate,
            averaging: 0.0,
            check_every: config.steps.div_ceil(CHECKS),
            checks_early: false,
            patience: Some(CHECKS),
            cool_down: 0.0,
        };
        let stage = Elbo { job, sampler: Sampler::new(job, &job.equal_weights())? };
        trainer::fit((job.config.seed, job.monitor), "vae", stage, start, &schedule).map(Self)
    }

    pub fn means(&self, job: &Job, rows: &[usize]) -> Result<Matrix, Error> {
        Feed::new(job, None).map(rows, |input| self.0.encode(input).mean)
    }

    pub fn variances(&self, job: &Job, rows: &[usize]) -> Result<Matrix, Error> {
        Feed::new(job, None).map(rows, |input| self.0.encode(input).log_variance.exp())
    }

    pub fn encoder(&self) -> Network {
        self.0.encoder.clone()
    }
}

struct Elbo<'a> {
    job: &'a Job<'a>,
    sampler: Sampler<'a>,
}

impl Elbo<'_> {
    fn of(&self, model: &Vae, rows: &[usize], random: &mut Stream) -> Loss {
        let inputs = Feed::new(self.job, None).dense(rows);
        let posterior = model.encode(inputs.clone());
        let outputs =
            model.decoder.forward(posterior.draw(noise(posterior.mean.dims(), random, self.job.device)));
        let misfit = likelihood(&self.job.config.vae, self.job.preprocessor).misfit(outputs, inputs);
        let divergence = kl_divergence(posterior.mean, posterior.log_variance).sum() / rows.len() as f64;
        Loss::new("reconstruction", misfit).plus("kl", divergence)
    }
}

impl Stage for Elbo<'_> {
    type Model = Vae;

    fn loss(&mut self, model: &Vae, _: usize, random: &mut Stream) -> Result<Loss, Error> {
        let rows = self.sampler.draw(self.job.config.vae.batch_size, random);
        Ok(self.of(model, &rows, random))
    }

    fn validate(&self, model: &Vae) -> Result<f64, Error> {
        let rows = &self.job.rows.validation;
        let loss =
            self.of(model, &rows[..rows.len().min(VALIDATION_ROWS)], &mut self.job.random("vae validation"));
        Ok(-loss.values()?.iter().map(|(_, value)| value).sum::<f64>())
    }
}
