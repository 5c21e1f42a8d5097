//! A stage as far as it has come: one gradient step, and one check.

use std::time::Instant;

use burn::prelude::*;
use causalrep_data::stream;
use causalrep_gpu::largest_buffer;
use causalrep_metrics::NumericError;
use causalrep_models::Gradients;
use causalrep_objectives::ObjectiveError;
use causalrep_runs::{LogLine, StageState};

use super::costs::Costs;
use super::optimiser::Optimiser;
use super::schedule::Schedule;
use super::stage::Stage;
use super::terms::{Unread, diverged};
use crate::error::Error;

/// The stage is behind a pointer, so that the loop is compiled once for each kind of model.
pub(super) struct Fitting<'a, M: Module> {
    pub stage: &'a mut dyn Stage<Model = M>,
    pub state: StageState,
    pub model: M,
    pub optimiser: Optimiser,
    /// The averaged weights that validated best.
    pub best: Option<M>,
    pub unread: Unread,
    costs: Costs,
}

impl<'a, M: Module> Fitting<'a, M> {
    pub fn new(name: &str, stage: &'a mut dyn Stage<Model = M>, model: M, averaging: f64) -> Self {
        Self {
            stage,
            state: StageState { stage: name.to_owned(), ..StageState::default() },
            model,
            optimiser: Optimiser::new(averaging),
            best: None,
            unread: Unread::default(),
            costs: Costs::default(),
        }
    }

    pub fn step(mut self, seed: u64, schedule: &Schedule) -> Result<Self, Error> {
        let (began, before) = (Instant::now(), Costs::now());
        let step = self.state.step + 1;
        self.state.step = step;
        let mut random =
            stream(seed, &format!("{} step {step}", schedule.draws.unwrap_or(&self.state.stage)));
        let loss = self.stage.loss(&self.model, step, &mut random).map_err(|error| self.explain(error))?;
        self.unread.add(&loss, &mut self.state)?;
        let gradients = Gradients::of(&loss.total());
        drop(loss);
        self.model = self.optimiser.step(self.model, gradients, step, schedule.rates_at(step));
        self.costs.add_step(&before);
        self.state.seconds += began.elapsed().as_secs_f64();
        Ok(self)
    }

    pub fn check(&mut self, schedule: &Schedule) -> Result<LogLine, Error> {
        // A GPU may still be at work on the steps.
        let began = Instant::now();
        self.unread.read(&mut self.state)?;
        self.state.seconds += began.elapsed().as_secs_f64();
        let candidate = self.optimiser.averaged(&self.model);
        let is_on_gpu = candidate.devices().first().is_some_and(|device| largest_buffer(device).is_some());
        let step = self.state.step;
        let validation = self.stage.validate(&candidate).map_err(|error| self.explain(error))?;
        if !validation.is_finite() {
            return Err(diverged(&self.state, step, "the validation score".into()));
        }
        // With no early stopping, keeping an earlier step would only hold a second copy of the weights.
        let is_kept = match schedule.patience {
            Some(_) => self.state.best.is_none_or(|(_, best)| validation > best),
            None => step == schedule.steps,
        };
        if is_kept {
            self.best = Some(candidate);
            self.state.best = Some((step, validation));
        }
        let steps = (step - std::mem::replace(&mut self.state.checked_step, step)) as f64;
        let [gpu_launches, gpu_reads, multiply_adds] = std::mem::take(&mut self.costs).means(is_on_gpu);
        Ok(LogLine {
            gpu_launches,
            gpu_reads,
            multiply_adds,
            format: causalrep_runs::format::LOG,
            stage: self.state.stage.clone(),
            step,
            terms: std::mem::take(&mut self.state.sums)
                .into_iter()
                .map(|(term, sum)| (term, sum / steps))
                .collect(),
            validation,
            step_seconds: std::mem::take(&mut self.state.seconds) / steps,
        })
    }

    /// An earlier loss that was not finite is the cause of whatever followed it.
    fn explain(&mut self, error: Error) -> Error {
        match (self.unread.read(&mut self.state), error) {
            (Err(earlier), _) => earlier,
            // The ridge keeps the inner fit solvable for any finite features.
            (_, Error::Numeric(ObjectiveError::Numeric(NumericError::Singular))) => diverged(
                &self.state,
                self.state.step,
                "the features' covariance, in the loss term `pns`,".into(),
            ),
            (_, error) => error,
        }
    }
}
