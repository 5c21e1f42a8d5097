//! The plain network: CAUSAL-REP's architecture and schedule, trained on the label alone.

use causalrep_models::{Architecture, Network, Readout};
use causalrep_objectives::{Batch, Loss, cross_entropy, squared_error};

use super::learner::Learner;
use super::supervised::Training;
use super::{choice, input_scale, readout};
use crate::error::Error;
use crate::linear::Problem;
use crate::model::Model;
use crate::pinpoint::{Adjustment, Confounder};
use crate::training::{Feed, Schedule};

/// Whatever method it is trained for, its random draws are those of `erm`, so that it comes out the same.
pub(crate) fn network(learner: &Learner, name: &str) -> Result<Model, Error> {
    let adjustment = Adjustment::none(learner.set);
    if !learner.cross_validates() {
        return adjusted(learner, name, &adjustment);
    }
    choice::linear_or_network(learner, name, &adjustment, &|learner, stage| {
        Plain::new(learner, &adjustment, stage)?
            .with_schedule(Schedule { draws: Some("erm"), ..learner.schedule() })
            .fit()
    })
}

/// With CAUSAL-REP's row weights, and without the inputs that it removes or erases.
pub(super) fn weighted(learner: &Learner, name: &str, confounder: &Confounder) -> Result<Model, Error> {
    adjusted(learner, name, &confounder.adjustment(learner.set, true))
}

pub(super) fn adjusted(learner: &Learner, name: &str, adjustment: &Adjustment) -> Result<Model, Error> {
    Plain::new(learner, adjustment, name)?.fit()
}

/// One linear map of the inputs as they are.
pub(super) fn linear(learner: &Learner, name: &str) -> Result<Model, Error> {
    let set = learner.set;
    let adjustment = Adjustment::none(set);
    if learner.cross_validates() {
        return choice::linear(learner, name, &Problem { weighs_terms: false, ..adjustment.problem(set) });
    }
    let layers = Architecture::new([1, 1, set.inputs.width()], &[], &[], set.outcomes.width());
    Plain { learner, layers, training: Training::unscaled(learner, &adjustment, name) }.fit()
}

/// A network whose outputs are the prediction, before it is trained.
pub(super) struct Plain<'a> {
    learner: &'a Learner<'a>,
    layers: Architecture,
    training: Training<'a>,
}

impl<'a> Plain<'a> {
    pub fn new(learner: &'a Learner, adjustment: &'a Adjustment, stage: &'a str) -> Result<Self, Error> {
        let training = Training::new(learner, adjustment, stage, true)?;
        Ok(Self { learner, layers: learner.layers(training.outputs()), training })
    }

    pub fn start(&self, stage: &str) -> Network {
        self.layers.init(&mut self.learner.set.random(&format!("{stage} weights")), self.learner.device())
    }

    pub fn feed(&self) -> Feed<'_> {
        self.training.feed()
    }

    pub fn with_schedule(mut self, schedule: Schedule) -> Self {
        self.training.schedule = schedule;
        self
    }

    /// Trains it by its likelihood.
    pub fn fit(&self) -> Result<Model, Error> {
        let has_classes = self.learner.set.outcomes.values.is_none();
        let surprise = |outputs, Batch { outcomes, weights, .. }: &Batch| match has_classes {
            true => Loss::new("cross-entropy", cross_entropy(outputs, outcomes.clone(), weights.clone())),
            false => Loss::new("squared-error", squared_error(outputs, outcomes.clone(), weights.clone())),
        };
        let start = self.start(self.training.schedule.draws.unwrap_or(self.training.name));
        Ok(self.finish(self.training.fit(start, surprise)?))
    }

    pub fn finish(&self, network: Network) -> Model {
        let outcomes = &self.learner.set.outcomes;
        let readout = readout::in_label_units(outcomes, Readout::identity(outcomes.width()));
        let network = input_scale::fold_in(network, self.training.erased.as_ref());
        Model::new(self.training.scale.clone(), network, readout, self.learner.device()).fitted_to(outcomes)
    }
}
