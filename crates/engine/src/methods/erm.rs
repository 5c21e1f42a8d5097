//! The plain network: CAUSAL-REP's architecture and schedule, trained on the label alone.

use burn::prelude::*;
use causalrep_data::Stream;
use causalrep_models::{Architecture, Network, Readout, l2_penalty};
use causalrep_objectives::{Loss, cross_entropy, squared_error};

use super::learner::Learner;
use super::{choice, input_scale, readout};
use crate::error::Error;
use crate::linear::Problem;
use crate::model::Model;
use crate::pinpoint::{Adjustment, Confounder};
use crate::training::{Feed, Sampler, Schedule, Stage, download, upload_matrix, upload_weights};

/// Whatever method it is trained for, its random draws are those of `erm`, so that it comes out the same.
pub(crate) fn network(learner: &Learner, name: &str) -> Result<Model, Error> {
    let adjustment = Adjustment::none(learner.set);
    if !learner.cross_validates() {
        return adjusted(learner, name, &adjustment);
    }
    choice::linear_or_network(learner, name, &adjustment, &|learner, stage| {
        Plain::new(learner, &adjustment)?.fit(stage, &Schedule { draws: Some("erm"), ..learner.schedule() })
    })
}

/// With CAUSAL-REP's row weights, and without the inputs that it removes or erases.
pub(super) fn weighted(learner: &Learner, name: &str, confounder: &Confounder) -> Result<Model, Error> {
    adjusted(learner, name, &confounder.adjustment(learner.set, true))
}

pub(super) fn adjusted(learner: &Learner, name: &str, adjustment: &Adjustment) -> Result<Model, Error> {
    Plain::new(learner, adjustment)?.fit(name, &learner.schedule())
}

/// One linear map of the inputs as they are.
pub(super) fn linear(learner: &Learner, name: &str) -> Result<Model, Error> {
    let set = learner.set;
    let adjustment = Adjustment::none(set);
    if learner.cross_validates() {
        return choice::linear(learner, name, &Problem { weighs_terms: false, ..adjustment.problem(set) });
    }
    let layers = Architecture::new([1, 1, set.inputs.width()], &[], &[], set.outcomes.width());
    Plain { learner, weights: &adjustment.weights, layers, scale: None, erased: None }
        .fit(name, &learner.schedule())
}

/// A network whose outputs are the prediction, before it is trained.
pub(super) struct Plain<'a> {
    learner: &'a Learner<'a>,
    weights: &'a [f64],
    layers: Architecture,
    scale: Option<Vec<f32>>,
    erased: Option<Tensor<2>>,
}

impl<'a> Plain<'a> {
    pub fn new(learner: &'a Learner, adjustment: &'a Adjustment) -> Result<Self, Error> {
        Ok(Self {
            learner,
            weights: &adjustment.weights,
            layers: learner.layers(learner.set.outcomes.width()),
            scale: input_scale::of(learner.set, adjustment, true),
            erased: input_scale::erased(learner, adjustment)?,
        })
    }

    pub fn start(&self, stage: &str) -> Network {
        self.layers.init(&mut self.learner.set.random(&format!("{stage} weights")), self.learner.device())
    }

    pub fn feed(&self) -> Feed<'_> {
        self.learner.trainer.feed(self.scale.as_deref()).erasing(self.erased.as_ref())
    }

    /// Trains it by its likelihood.
    pub fn fit(&self, stage: &str, schedule: &Schedule) -> Result<Model, Error> {
        let Self { learner, weights, .. } = *self;
        let mut likelihood =
            Likelihood { learner, weights, feed: self.feed(), sampler: Sampler::new(learner.set, weights)? };
        let start = self.start(schedule.draws.unwrap_or(stage));
        Ok(self.finish(learner.trainer.fit(stage, &mut likelihood, start, schedule)?))
    }

    pub fn finish(&self, network: Network) -> Model {
        let outcomes = &self.learner.set.outcomes;
        let readout = readout::in_label_units(outcomes, Readout::identity(outcomes.width()));
        let network = input_scale::fold_in(network, self.erased.as_ref());
        Model::new(self.scale.clone(), network, readout, self.learner.device()).fitted_to(outcomes)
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
