//! The terms of the loss, read back from a GPU only when they are logged: each read makes the host wait for it.

use burn::prelude::*;
use causalrep_objectives::Loss;
use causalrep_runs::StageState;

use super::transfer::download;
use crate::error::Error;

/// So that a run with rare checks still stops soon after it diverges.
const MOST_TERMS: usize = 512;

#[derive(Default)]
pub(super) struct Unread {
    /// The step and the name of each value.
    names: Vec<(usize, &'static str)>,
    values: Vec<Tensor<1>>,
}

impl Unread {
    /// Adds the `loss` of the present step. On the CPU, reading is free and is done at once.
    pub fn add(&mut self, loss: &Loss, state: &mut StageState) -> Result<(), Error> {
        let (names, values) = loss.terms();
        self.names.extend(names.iter().map(|&name| (state.step, name)));
        let is_due = values.device() == Device::flex() || self.names.len() >= MOST_TERMS;
        self.values.push(values);
        if is_due { self.read(state) } else { Ok(()) }
    }

    /// Adds the terms to the sums of `state`, or names the first that is not finite.
    pub fn read(&mut self, state: &mut StageState) -> Result<(), Error> {
        let Self { names, values } = std::mem::take(self);
        if values.is_empty() {
            return Ok(());
        }
        for ((step, name), value) in names.into_iter().zip(download(Tensor::cat(values, 0))?) {
            if !value.is_finite() {
                return Err(diverged(state, step, format!("the loss term `{name}`")));
            }
            *state.sums.entry(name.to_owned()).or_default() += f64::from(value);
        }
        Ok(())
    }
}

pub(super) fn diverged(state: &StageState, step: usize, what: String) -> Error {
    Error::Diverged { stage: state.stage.clone(), step, what }
}
