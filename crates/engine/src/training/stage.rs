//! What a method gives the gradient loop.

use burn::prelude::*;
use causalrep_data::Stream;
use causalrep_objectives::Loss;

use crate::error::Error;

pub(crate) trait Stage {
    type Model: Module;

    /// The loss on a fresh batch. Every draw must come from `random`, which depends on the step alone.
    fn loss(&mut self, model: &Self::Model, step: usize, random: &mut Stream) -> Result<Loss, Error>;

    /// The score on the validation rows; higher is better.
    fn validate(&self, model: &Self::Model) -> Result<f64, Error>;

    /// What the loss carries from one step to the next, for a checkpoint.
    fn state(&self) -> Vec<f64> {
        Vec::new()
    }

    /// Takes back its [`Self::state`]. `None` if that cannot be it.
    fn load_state(&mut self, state: Vec<f64>) -> Option<()> {
        state.is_empty().then_some(())
    }
}
