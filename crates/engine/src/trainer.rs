//! The one gradient loop. A stage gives it a loss and a validation score.

use std::collections::BTreeMap;

use burn::prelude::*;
use causalrep_data::{Stream, stream};
use causalrep_metrics::NumericError;
use causalrep_objectives::{Loss, ObjectiveError};
use causalrep_runs::LogLine;
use causalrep_runs::config::Training;

use crate::monitor::Monitor;
use crate::optimiser::Optimiser;
use crate::{Error, Progress};

pub(crate) trait Stage {
    type Model: Module;

    /// The loss on a fresh batch. Every draw must come from `random`, which depends on the step alone.
    fn loss(&mut self, model: &Self::Model, step: usize, random: &mut Stream) -> Result<Loss, Error>;

    /// The score on the validation rows; higher is better.
    fn validate(&self, model: &Self::Model) -> Result<f64, Error>;
}

pub(crate) struct Schedule {
    pub steps: usize,
    pub learning_rate: f64,
    pub averaging: f64,
    pub check_every: usize,
    /// `None` runs every step and keeps the last.
    pub patience: Option<usize>,
    /// The share of the steps, at the end, over which the learning rate falls to zero.
    pub cool_down: f64,
}

impl Schedule {
    fn learning_rate_at(&self, step: usize) -> f64 {
        let left = (self.steps + 1 - step) as f64 / self.steps as f64;
        self.learning_rate * (left / self.cool_down).min(1.0)
    }
}

impl From<&Training> for Schedule {
    fn from(training: &Training) -> Self {
        let Training { steps, learning_rate, averaging, check_every, patience, .. } = *training;
        Self { steps, learning_rate, averaging, check_every, patience: Some(patience), cool_down: 0.0 }
    }
}

/// Trains `model` and returns, outside autodiff, the averaged weights that validated best.
pub(crate) fn fit<S: Stage>(
    (seed, monitor): (u64, &Monitor),
    name: &str,
    mut stage: S,
    model: S::Model,
    schedule: &Schedule,
) -> Result<S::Model, Error> {
    let progress =
        |step, kept_step| monitor.show(Progress { stage: name, step, steps: schedule.steps, kept_step });
    let mut optimiser = Optimiser::new(schedule.averaging);
    let (mut best, mut best_score, mut best_step) = (model.valid(), f64::NEG_INFINITY, 0);
    let mut model = model.train();
    let mut sums: BTreeMap<&str, f64> = BTreeMap::new();
    let (mut step, mut checked_step) = (0, 0);
    while step < schedule.steps
        && schedule.patience.is_none_or(|checks| checked_step - best_step < checks * schedule.check_every)
    {
        step += 1;
        let diverged = |what: String| Error::Diverged { stage: name.to_owned(), step, what };
        // The ridge keeps the inner fit solvable for any finite features.
        let explain = |error| match error {
            Error::Numeric(ObjectiveError::Numeric(NumericError::Singular)) => {
                diverged("the features' covariance".into())
            }
            other => other,
        };

        let loss =
            stage.loss(&model, step, &mut stream(seed, &format!("{name} step {step}"))).map_err(explain)?;
        for (term, value) in loss.values()? {
            if !value.is_finite() {
                return Err(diverged(format!("the loss term `{term}`")));
            }
            *sums.entry(term).or_default() += value;
        }
        let gradients = loss.total().backward();
        drop(loss);
        model = optimiser.step(model, gradients, step, schedule.learning_rate_at(step));
        progress(step, None);

        if step % schedule.check_every == 0 || step == schedule.steps {
            let candidate = optimiser.averaged(&model);
            let validation = stage.validate(&candidate).map_err(explain)?;
            if !validation.is_finite() {
                return Err(diverged("the validation score".into()));
            }
            if validation > best_score || schedule.patience.is_none() {
                (best, best_score, best_step) = (candidate, validation, step);
            }
            let means = std::mem::take(&mut sums)
                .into_iter()
                .map(|(term, sum)| (term.to_owned(), sum / (step - checked_step) as f64));
            monitor.log(LogLine {
                format: LogLine::FORMAT,
                stage: name.to_owned(),
                step,
                terms: means.collect(),
                validation,
            })?;
            checked_step = step;
        }
    }
    progress(step, Some(best_step));
    Ok(best)
}
