//! The plain network: CAUSAL-REP's architecture and schedule, trained on the label alone.

use burn::prelude::*;
use causalrep_data::Stream;
use causalrep_models::{Architecture, Network, Readout, l2_penalty};
use causalrep_objectives::{Loss, cross_entropy, squared_error};
use causalrep_runs::config::Method;

use super::{input_scale, readout};
use crate::Error;
use crate::batches::{Feed, Sampler, download, upload_matrix, upload_weights};
use crate::job::Job;
use crate::model::{Model, architecture};
use crate::pinpoint::Adjustment;
use crate::trainer::{self, Schedule, Stage};

pub(super) fn train(job: &Job, method: Method, adjustment: &Adjustment) -> Result<Model, Error> {
    Plain::new(job, method, adjustment).fit(&method.to_string(), &Schedule::of(job))
}

/// A network whose outputs are the prediction, before it is trained.
pub(super) struct Plain<'a> {
    job: &'a Job<'a>,
    weights: &'a [f64],
    layers: Architecture,
    scale: Option<Vec<f32>>,
}

impl<'a> Plain<'a> {
    pub fn new(job: &'a Job, method: Method, adjustment: &'a Adjustment) -> Self {
        let outputs = job.outcomes.width();
        let layers = match method {
            Method::Linear => Architecture::new([1, 1, job.inputs.width()], &[], &[], outputs),
            _ => architecture(&job.config.representation, job.preprocessor, outputs),
        };
        let scale = input_scale::of(job, adjustment, method != Method::Linear);
        Self { job, weights: &adjustment.weights, layers, scale }
    }

    pub fn start(&self, stage: &str) -> Network {
        self.layers.init(&mut self.job.random(&format!("{stage} weights")), self.job.device)
    }

    pub fn feed(&self) -> Feed<'_> {
        Feed::new(self.job, self.scale.as_deref())
    }

    /// Trains it by its likelihood.
    pub fn fit(&self, stage: &str, schedule: &Schedule) -> Result<Model, Error> {
        let Self { job, weights, .. } = *self;
        let likelihood = Likelihood { job, weights, feed: self.feed(), sampler: Sampler::new(job, weights)? };
        Ok(self.finish(trainer::fit(
            (job.config.seed, job.monitor),
            stage,
            likelihood,
            self.start(stage),
            schedule,
        )?))
    }

    pub fn finish(&self, network: Network) -> Model {
        let readout = readout::in_label_units(self.job, Readout::identity(self.job.outcomes.width()));
        Model { scale: self.scale.clone(), network, readout, device: self.job.device.clone() }
    }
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
        let outputs = network.forward(self.feed.augmented(&config.training, &rows, random));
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
