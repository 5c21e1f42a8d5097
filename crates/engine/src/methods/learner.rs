//! What all methods against shortcuts share, so that they differ only in their losses.

use burn::prelude::*;
use causalrep_models::Architecture;
use causalrep_runs::Config;
use causalrep_runs::config::{Objective, Readout, Representation, Training};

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
}

impl<'a> Learner<'a> {
    pub fn new(set: &'a TrainingSet<'a>, trainer: &'a Trainer<'a>, config: &'a Config) -> Self {
        let Config { representation, objective, training, readout, .. } = config;
        Self { set, trainer, representation, objective, training, readout }
    }

    pub(super) fn device(&self) -> &'a Device {
        self.trainer.device()
    }

    pub(super) fn layers(&self, outputs: usize) -> Architecture {
        architecture(self.representation, self.set.preprocessor, outputs)
    }

    pub(super) fn schedule(&self) -> Schedule {
        Schedule::of(self.training, self.set)
    }
}
