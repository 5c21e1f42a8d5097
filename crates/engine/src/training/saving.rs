//! When a stage is saved, and what of it.
//!
//! Each parameter has five arrays, empty where there is none: its best weights, its present ones, Adam's two moments
//! and the running average. Random draws depend on the step alone, so no generator is saved.

use std::time::{Duration, Instant};

use burn::prelude::*;
use causalrep_models::AdamState;
use causalrep_runs::{Checkpoint, Checkpoints, RunDir};

use super::fitting::Fitting;
use super::optimiser::{parameters, with_parameters};
use super::transfer::download;
use crate::error::Error;

/// The time between checkpoints is a tenth of the stage's age, within these bounds.
const PAUSE: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(60)];
/// It is also this many times as long as the last one took, so that saving costs 2% at most.
const PAUSE_PER_SAVE: u32 = 50;

pub(super) struct Saver<'a> {
    checkpoints: Option<&'a Checkpoints>,
    began: Instant,
    due: Instant,
}

impl<'a> Saver<'a> {
    pub fn new(directory: Option<&'a RunDir>) -> Self {
        let began = Instant::now();
        Self { checkpoints: directory.map(|run| &run.checkpoints), began, due: began + PAUSE[0] }
    }

    pub fn is_due(&self) -> bool {
        self.checkpoints.is_some() && Instant::now() >= self.due
    }

    /// Of a stage that `is_over`, only the best weights are needed.
    pub fn save<M: Module>(&mut self, fitting: &mut Fitting<M>, is_over: bool) -> Result<(), Error> {
        let Some(checkpoints) = self.checkpoints else { return Ok(()) };
        let began = Instant::now();
        fitting.unread.read(&mut fitting.state)?;
        fitting.state.loss_state = fitting.stage.state();
        let best = fitting.best.as_ref().map(parameters).unwrap_or_default();
        let arrays = parameters(&fitting.model).into_iter().enumerate().flat_map(|(index, weights)| {
            let slot = fitting.optimiser.slots.get(index).cloned().flatten().filter(|_| !is_over);
            let ([first, second], average) =
                slot.map_or(([None, None], None), |slot| (slot.moments.map(Some), slot.average));
            [best.get(index).cloned(), (!is_over).then_some(weights), first, second, average]
        });
        checkpoints.save(&fitting.state, arrays.map(|array| array.map_or(Ok(Vec::new()), download)))?;
        let pause = (self.began.elapsed() / 10).clamp(PAUSE[0], PAUSE[1]);
        self.due = Instant::now() + pause.max(began.elapsed() * PAUSE_PER_SAVE);
        Ok(())
    }

    /// Brings a stage that has just begun to its checkpoint, if it has one.
    pub fn restore<M: Module>(&self, fitting: &mut Fitting<M>) -> Result<(), Error> {
        let Some(checkpoints) = self.checkpoints else { return Ok(()) };
        let name = fitting.state.stage.clone();
        match checkpoints.load(&name)? {
            Some(checkpoint) => Ok(apply(checkpoint, fitting).ok_or_else(|| checkpoints.misfit(&name))?),
            None => Ok(()),
        }
    }
}

/// `None` if `checkpoint` is that of another stage or model.
fn apply<M: Module>(Checkpoint { mut state, arrays }: Checkpoint, fitting: &mut Fitting<M>) -> Option<()> {
    let is_ordered = [state.best.map_or(0, |(step, _)| step), state.checked_step, state.step].is_sorted();
    let mut arrays = arrays.into_iter();
    let mut best = Vec::new();
    let mut present = Vec::new();
    for start in parameters(&fitting.model) {
        let mut next = || match arrays.next()? {
            values if values.is_empty() => Some(None),
            values if values.len() != start.dims()[0] => None,
            values => {
                Some(Some(Tensor::<1>::from_data(TensorData::new(values, start.dims()), &start.device())))
            }
        };
        best.push(next()?);
        present.push(next()?);
        let moments = next()?.zip(next()?);
        let average = next()?;
        fitting
            .optimiser
            .slots
            .push(moments.map(|(first, second)| AdamState { moments: [first, second], average }));
    }
    if !is_ordered || state.stage != fitting.state.stage || arrays.next().is_some() {
        return None;
    }
    let with = |mut saved: Vec<Option<_>>| {
        with_parameters(&fitting.model, |index, start| saved[index].take().unwrap_or(start))
    };
    let best = state.best.map(|_| with(best));
    fitting.model = with(present);
    fitting.best = best;
    fitting.stage.load_state(std::mem::take(&mut state.loss_state))?;
    fitting.state = state;
    Some(())
}
