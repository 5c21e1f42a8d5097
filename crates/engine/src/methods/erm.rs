//! The plain network: CAUSAL-REP's architecture and schedule, trained by cross-entropy.

use burn::prelude::*;
use causalrep_data::{Images, Stream};
use causalrep_metrics::linalg;
use causalrep_models::Network;
use causalrep_objectives::{Loss, cross_entropy, l2_penalty};
use causalrep_runs::config::Method;

use super::Classifier;
use crate::Error;
use crate::batches::{Sampler, download, map_images, map_validation_images, upload_rows, upload_weights};
use crate::job::Job;
use crate::predictor::{architecture, sides};
use crate::trainer::{self, Stage};

pub(super) fn train(job: &Job, method: Method, weights: &[f64]) -> Result<Box<dyn Classifier>, Error> {
    let layers =
        architecture(&job.config.representation, sides(job.train.images.shape()), job.outcomes.ncols());
    let start = layers.init(&mut job.random(&format!("{method} weights")), job.device);
    let stage = Likelihood { job, weights, sampler: Sampler::new(job, weights)? };
    let network = trainer::fit(job, &method.to_string(), stage, start, &(&job.config.training).into())?;
    Ok(Box::new(Erm { network, device: job.device.clone() }))
}

struct Erm {
    network: Network,
    device: Device,
}

impl Classifier for Erm {
    fn classify(&self, images: &Images) -> Result<Vec<usize>, Error> {
        let rows: Vec<usize> = (0..images.count()).collect();
        Ok(linalg::argmax(&map_images(images, &rows, &self.device, |input| self.network.forward(input))?))
    }
}

struct Likelihood<'a> {
    job: &'a Job<'a>,
    weights: &'a [f64],
    sampler: Sampler<'a>,
}

impl Stage for Likelihood<'_> {
    type Model = Network;

    fn loss(&mut self, network: &Network, random: &mut Stream) -> Result<Loss, Error> {
        let Job { config, device, outcomes, .. } = self.job;
        let (rows, images) = self.sampler.draw(config.training.batch_size, config.training.shift, random);
        let surprise = cross_entropy(
            network.forward(images),
            upload_rows(outcomes, &rows, device),
            Tensor::ones([rows.len(), 1], *device),
        );
        Ok(Loss::new("cross-entropy", surprise).plus("l2", l2_penalty(network, device) * config.objective.l2))
    }

    fn validate(&self, network: &Network) -> Result<f64, Error> {
        let (rows, device) = (&self.job.rows.validation, self.job.device);
        let logits = map_validation_images(self.job, network);
        let surprise = cross_entropy(
            logits,
            upload_rows(&self.job.outcomes, rows, device),
            upload_weights(self.weights, rows, device),
        );
        Ok(-f64::from(download(surprise)?[0]))
    }
}
