//! The plain network: CAUSAL-REP's architecture and schedule, trained on the label alone.

use burn::prelude::*;
use causalrep_data::Stream;
use causalrep_models::{Architecture, Network, Readout};
use causalrep_objectives::{Loss, cross_entropy, l2_penalty, squared_error};
use causalrep_runs::config::Method;

use super::{input_scale, readout};
use crate::Error;
use crate::batches::{Feed, Sampler, download, upload_matrix, upload_weights};
use crate::job::Job;
use crate::model::{Model, architecture};
use crate::pinpoint::Adjustment;
use crate::trainer::{self, Stage};

pub(super) fn train(job: &Job, method: Method, adjustment: &Adjustment) -> Result<Model, Error> {
    let (outputs, weights) = (job.outcomes.width(), &adjustment.weights);
    let layers = match method {
        Method::Linear => Architecture::new([1, 1, job.inputs.width()], &[], &[], outputs),
        _ => architecture(&job.config.representation, job.preprocessor, outputs),
    };
    let scale = input_scale::of(job, adjustment, method != Method::Linear);
    let start = layers.init(&mut job.random(&format!("{method} weights")), job.device);
    let stage = Likelihood {
        job,
        weights,
        feed: Feed::new(job, scale.as_deref()),
        sampler: Sampler::new(job, weights)?,
    };
    let network = trainer::fit(
        (job.config.seed, job.monitor),
        &method.to_string(),
        stage,
        start,
        &(&job.config.training).into(),
    )?;
    let readout = readout::in_label_units(job, Readout::identity(outputs));
    Ok(Model { scale, network, readout, device: job.device.clone() })
}

struct Likelihood<'a> {
    job: &'a Job<'a>,
    weights: &'a [f64],
    feed: Feed<'a>,
    sampler: Sampler<'a>,
}

impl Likelihood<'_> {
    fn of(&self, outputs: Tensor<2>, rows: &[usize], weights: Tensor<2>) -> (&'static str, Tensor<1>) {
        let outcomes = upload_matrix(&self.job.outcomes.of(rows), self.job.device);
        match self.job.outcomes.values {
            Some(_) => ("squared-error", squared_error(outputs, outcomes, weights)),
            None => ("cross-entropy", cross_entropy(outputs, outcomes, weights)),
        }
    }
}

impl Stage for Likelihood<'_> {
    type Model = Network;

    fn loss(&mut self, network: &Network, _: usize, random: &mut Stream) -> Result<Loss, Error> {
        let Job { config, device, .. } = self.job;
        let rows = self.sampler.draw(config.training.batch_size, random);
        let outputs = network.forward(self.feed.augmented(self.job, &rows, random));
        let (name, surprise) = self.of(outputs, &rows, Tensor::ones([rows.len(), 1], *device));
        Ok(Loss::new(name, surprise).plus("l2", l2_penalty(network, device) * config.objective.l2))
    }

    fn validate(&self, network: &Network) -> Result<f64, Error> {
        let rows = &self.job.rows.validation;
        let outputs = self.feed.through(rows, |input| network.forward(input));
        let (_, surprise) = self.of(outputs, rows, upload_weights(self.weights, rows, self.job.device));
        Ok(-f64::from(download(surprise)?[0]))
    }
}
