//! The plain network: CAUSAL-REP's architecture and schedule, trained on the label alone.

use burn::prelude::*;
use causalrep_data::Stream;
use causalrep_models::{Architecture, Network, Readout, l2_penalty};
use causalrep_objectives::{Loss, cross_entropy, squared_error};

use super::learner::Learner;
use super::{input_scale, readout};
use crate::error::Error;
use crate::model::Model;
use crate::pinpoint::{Adjustment, Confounder};
use crate::training::{Feed, Sampler, download, upload_matrix, upload_weights};
use crate::training::{Schedule, Stage};

pub(super) fn network(learner: &Learner, name: &str) -> Result<Model, Error> {
    adjusted(learner, name, &Adjustment::none(learner.set))
}

/// With CAUSAL-REP's row weights, and without the inputs that it removes.
pub(super) fn weighted(learner: &Learner, name: &str, confounder: &Confounder) -> Result<Model, Error> {
    adjusted(learner, name, &confounder.adjustment(learner.set, true))
}

pub(super) fn adjusted(learner: &Learner, name: &str, adjustment: &Adjustment) -> Result<Model, Error> {
    Plain::new(learner, adjustment).fit(name, &learner.schedule())
}

/// One linear map of the inputs as they are.
pub(super) fn linear(learner: &Learner, name: &str) -> Result<Model, Error> {
    let set = learner.set;
    let layers = Architecture::new([1, 1, set.inputs.width()], &[], &[], set.outcomes.width());
    Plain { learner, weights: &set.equal_weights(), layers, scale: None }.fit(name, &learner.schedule())
}

/// A network whose outputs are the prediction, before it is trained.
pub(super) struct Plain<'a> {
    learner: &'a Learner<'a>,
    weights: &'a [f64],
    layers: Architecture,
    scale: Option<Vec<f32>>,
}

impl<'a> Plain<'a> {
    pub fn new(learner: &'a Learner, adjustment: &'a Adjustment) -> Self {
        let layers = learner.layers(learner.set.outcomes.width());
        Self {
            learner,
            weights: &adjustment.weights,
            layers,
            scale: input_scale::of(learner.set, adjustment, true),
        }
    }

    pub fn start(&self, stage: &str) -> Network {
        self.layers.init(&mut self.learner.set.random(&format!("{stage} weights")), self.learner.device())
    }

    pub fn feed(&self) -> Feed<'_> {
        self.learner.trainer.feed(self.scale.as_deref())
    }

    /// Trains it by its likelihood.
    pub fn fit(&self, stage: &str, schedule: &Schedule) -> Result<Model, Error> {
        let Self { learner, weights, .. } = *self;
        let mut likelihood =
            Likelihood { learner, weights, feed: self.feed(), sampler: Sampler::new(learner.set, weights)? };
        Ok(self.finish(learner.trainer.fit(stage, &mut likelihood, self.start(stage), schedule)?))
    }

    pub fn finish(&self, network: Network) -> Model {
        let readout = readout::in_label_units(
            &self.learner.set.outcomes,
            Readout::identity(self.learner.set.outcomes.width()),
        );
        Model { scale: self.scale.clone(), network, readout, device: self.learner.device().clone() }
    }
}

struct Likelihood<'a> {
    learner: &'a Learner<'a>,
    weights: &'a [f64],
    feed: Feed<'a>,
    sampler: Sampler<'a>,
}

impl Likelihood<'_> {
    fn of(&self, outputs: Tensor<2>, rows: &[usize], weights: Tensor<2>) -> (&'static str, Tensor<1>) {
        let outcomes = upload_matrix(&self.learner.set.outcomes.of(rows), self.learner.device());
        match self.learner.set.outcomes.values {
            Some(_) => ("squared-error", squared_error(outputs, outcomes, weights)),
            None => ("cross-entropy", cross_entropy(outputs, outcomes, weights)),
        }
    }
}

impl Stage for Likelihood<'_> {
    type Model = Network;

    fn loss(&mut self, network: &Network, _: usize, random: &mut Stream) -> Result<Loss, Error> {
        let Learner { training, objective, .. } = self.learner;
        let device = self.learner.device();
        let rows = self.sampler.draw(training.batch_size, random);
        let outputs = network.forward(self.feed.augmented(training, &rows, random));
        let (name, surprise) = self.of(outputs, &rows, Tensor::ones([rows.len(), 1], device));
        Ok(Loss::new(name, surprise).plus("l2", l2_penalty(network, device) * objective.l2))
    }

    fn validate(&self, network: &Network) -> Result<f64, Error> {
        let rows = &self.learner.set.rows.validation;
        let outputs = self.feed.through(rows, |input| network.forward(input));
        let (_, surprise) = self.of(outputs, rows, upload_weights(self.weights, rows, self.learner.device()));
        Ok(-f64::from(download(surprise)?[0]))
    }
}
