//! What all methods against shortcuts share, so that they differ only in their losses.

use burn::prelude::*;
use causalrep_models::Architecture;
use causalrep_runs::Config;
use causalrep_runs::config::{Objective, Readout, Representation, RepresentationKind, Training};

use crate::model::architecture;
use crate::rows::TrainingSet;
use crate::training::{Schedule, Trainer};

/// The rows, the trainer, and the four sections of the config that describe a network.
#[derive(Clone, Copy)]
pub(crate) struct Learner<'a> {
    pub set: &'a TrainingSet<'a>,
    pub trainer: &'a Trainer<'a>,
    pub representation: &'a Representation,
    pub objective: &'a Objective,
    pub training: &'a Training,
    pub readout: &'a Readout,
    /// If set, a network takes just this many steps, with no early stopping.
    pub(super) steps: Option<usize>,
}

impl<'a> Learner<'a> {
    pub fn new(set: &'a TrainingSet<'a>, trainer: &'a Trainer<'a>, config: &'a Config) -> Self {
        let Config { representation, objective, training, readout, .. } = config;
        Self { set, trainer, representation, objective, training, readout, steps: None }
    }

    /// The same, on another view of the same rows.
    pub fn on(self, set: &'a TrainingSet<'a>) -> Self {
        Self { set, ..self }
    }

    /// `objective.erase`, or no if the features or the loss leave no room for it.
    pub fn erasing(&self) -> Option<bool> {
        let is_free =
            matches!(self.representation.kind, RepresentationKind::Mlp | RepresentationKind::Linear);
        if is_free && self.objective.is_weighted() { self.objective.erase } else { Some(false) }
    }

    pub(super) fn cross_validates(&self) -> bool {
        self.training.cross_validate == Some(true)
    }

    pub(super) fn device(&self) -> &'a Device {
        self.trainer.device()
    }

    pub(super) fn layers(&self, outputs: usize) -> Architecture {
        architecture(self.representation, self.set.preprocessor, outputs)
    }

    pub(super) fn schedule(&self) -> Schedule {
        let schedule = Schedule::of(self.training, self.set);
        match self.steps {
            Some(steps) => Schedule { steps, patience: None, ..schedule },
            None => schedule,
        }
    }
}
