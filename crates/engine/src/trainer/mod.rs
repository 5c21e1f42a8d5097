//! The one gradient loop. A stage gives it a loss and a validation score.

mod saving;
mod schedule;
mod terms;

use std::time::Instant;

use burn::prelude::*;
use causalrep_data::{Stream, stream};
use causalrep_metrics::NumericError;
use causalrep_models::Gradients;
use causalrep_objectives::{Loss, ObjectiveError};
use causalrep_runs::{LogLine, StageState};

use crate::Error;
use crate::monitor::Monitor;
use crate::optimiser::Optimiser;
use saving::Saver;
pub(crate) use schedule::Schedule;
use terms::Unread;

pub(crate) trait Stage {
    type Model: Module;

    /// The loss on a fresh batch. Every draw must come from `random`, which depends on the step alone.
    fn loss(&mut self, model: &Self::Model, step: usize, random: &mut Stream) -> Result<Loss, Error>;

    /// The score on the validation rows; higher is better.
    fn validate(&self, model: &Self::Model) -> Result<f64, Error>;

    /// What the loss carries from one step to the next, for a checkpoint.
    fn memory(&self) -> Vec<f64> {
        Vec::new()
    }

    /// Takes back its [`Self::memory`]. `None` if that cannot be it.
    fn recall(&mut self, memory: Vec<f64>) -> Option<()> {
        memory.is_empty().then_some(())
    }
}

/// A stage as far as it has come.
struct Fitting<S: Stage> {
    stage: S,
    state: StageState,
    model: S::Model,
    optimiser: Optimiser,
    /// The averaged weights that validated best.
    best: Option<S::Model>,
    unread: Unread,
}

/// Trains `model`, from its checkpoint if it has one, and returns outside autodiff the averaged weights that validated best.
pub(crate) fn fit<S: Stage>(
    (seed, monitor): (u64, &Monitor),
    name: &str,
    stage: S,
    model: S::Model,
    schedule: &Schedule,
) -> Result<S::Model, Error> {
    let mut fitting = Fitting {
        stage,
        state: StageState { stage: name.to_owned(), ..StageState::default() },
        model,
        optimiser: Optimiser::new(schedule.averaging),
        best: None,
        unread: Unread::default(),
    };
    let mut saver = Saver::new(monitor.directory());
    saver.restore(&mut fitting)?;
    fitting.model = fitting.model.train();
    let first_step = fitting.state.step;
    while !schedule.is_over(&fitting.state) {
        if monitor.is_stopped() || saver.is_due() {
            saver.save(&mut fitting, false)?;
            if monitor.is_stopped() {
                return Err(Error::Stopped { dir: monitor.directory().map(|run| run.path().to_owned()) });
            }
        }
        fitting = fitting.step(seed, schedule)?;
        let step = fitting.state.step;
        monitor.show(name, [step, schedule.steps], None);
        if schedule.checks_at(step) {
            monitor.log(fitting.check(schedule)?)?;
        }
    }
    if fitting.state.step > first_step {
        saver.save(&mut fitting, true)?;
    }
    let Fitting { state, model, best, .. } = fitting;
    monitor.show(name, [state.step, schedule.steps], Some(state.best.map_or(0, |(step, _)| step)));
    Ok(best.unwrap_or_else(|| model.valid()))
}

impl<S: Stage> Fitting<S> {
    fn step(mut self, seed: u64, schedule: &Schedule) -> Result<Self, Error> {
        let (began, step) = (Instant::now(), self.state.step + 1);
        self.state.step = step;
        let mut random = stream(seed, &format!("{} step {step}", self.state.stage));
        let loss = self.stage.loss(&self.model, step, &mut random).map_err(|error| self.explain(error))?;
        self.unread.add(&loss, &mut self.state)?;
        let gradients = Gradients::of(&loss.total());
        drop(loss);
        self.model = self.optimiser.step(self.model, gradients, step, schedule.learning_rate_at(step));
        self.state.seconds += began.elapsed().as_secs_f64();
        Ok(self)
    }

    fn check(&mut self, schedule: &Schedule) -> Result<LogLine, Error> {
        self.unread.read(&mut self.state)?;
        let (candidate, step) = (self.optimiser.averaged(&self.model), self.state.step);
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
            (self.best, self.state.best) = (Some(candidate), Some((step, validation)));
        }
        let steps = (step - std::mem::replace(&mut self.state.checked_step, step)) as f64;
        Ok(LogLine {
            format: LogLine::FORMAT,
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

fn diverged(state: &StageState, step: usize, what: String) -> Error {
    Error::Diverged { stage: state.stage.clone(), step, what }
}
