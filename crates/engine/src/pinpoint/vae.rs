//! Training the VAE, and reading its posterior.

use burn::prelude::*;
use causalrep_data::{Images, Stream};
use causalrep_metrics::Matrix;
use causalrep_models::Vae;
use causalrep_objectives::{Loss, negative_elbo};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::Error;
use crate::batches::{Sampler, map_images, upload};
use crate::job::Job;
use crate::trainer::{self, Schedule, Stage};

/// The ELBO of a row varies little, so a few rows show its course.
const VALIDATION_ROWS: usize = 256;
const CHECKS: usize = 10;

#[derive(Clone)]
pub(crate) struct TrainedVae {
    model: Vae,
    device: Device,
}

impl TrainedVae {
    pub fn train(job: &Job) -> Result<Self, Error> {
        let config = &job.config.vae;
        let layers = Vae::architectures(job.train.images.shape().values(), &config.hidden, config.latents);
        let start = Vae::new(&layers, &mut job.random("vae weights"), job.device);
        let schedule = Schedule {
            steps: config.steps,
            learning_rate: config.learning_rate,
            averaging: 0.0,
            check_every: config.steps.div_ceil(CHECKS),
            patience: CHECKS,
        };
        let stage = Elbo { job, sampler: Sampler::new(job, &job.equal_weights())? };
        Ok(Self { model: trainer::fit(job, "vae", stage, start, &schedule)?, device: job.device.clone() })
    }

    pub fn means(&self, images: &Images, rows: &[usize]) -> Result<Matrix, Error> {
        map_images(images, rows, &self.device, |input| self.model.encode(input).mean)
    }

    pub fn variances(&self, images: &Images, rows: &[usize]) -> Result<Matrix, Error> {
        map_images(images, rows, &self.device, |input| self.model.encode(input).log_variance.exp())
    }
}

struct Elbo<'a> {
    job: &'a Job<'a>,
    sampler: Sampler<'a>,
}

impl Elbo<'_> {
    fn of(&self, model: &Vae, images: Tensor<2>, random: &mut Stream) -> Loss {
        let posterior = model.encode(images.clone());
        let [rows, latents] = posterior.mean.dims();
        let noise = random.sample_iter(StandardNormal).take(rows * latents).collect();
        let errors = model.reconstruct(&posterior, upload(noise, latents, self.job.device)) - images;
        negative_elbo(errors, self.job.config.vae.variance, posterior.mean, posterior.log_variance)
    }
}

impl Stage for Elbo<'_> {
    type Model = Vae;

    fn loss(&mut self, model: &Vae, random: &mut Stream) -> Result<Loss, Error> {
        let (_, images) = self.sampler.draw(self.job.config.vae.batch_size, 0, random);
        Ok(self.of(model, images, random))
    }

    fn validate(&self, model: &Vae) -> Result<f64, Error> {
        let (images, rows) = (&self.job.train.images, &self.job.rows.validation);
        let batch = upload(
            images.batch(&rows[..rows.len().min(VALIDATION_ROWS)]),
            images.shape().values(),
            self.job.device,
        );
        let loss = self.of(model, batch, &mut self.job.random("vae validation"));
        Ok(-loss.values()?.iter().map(|(_, value)| value).sum::<f64>())
    }
}
