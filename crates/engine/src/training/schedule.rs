//! How long a stage trains, how fast, and when it is checked.

use causalrep_data::Form;
use causalrep_models::AdamRates;
use causalrep_runs::StageState;
use causalrep_runs::config::Training;

use crate::rows::TrainingSet;

/// The share of an annealed stage over which its learning rate rises.
const WARM_UP: f64 = 0.04;

pub(crate) struct Schedule {
    pub steps: usize,
    pub learning_rate: f64,
    pub averaging: f64,
    pub check_every: usize,
    /// Whether there are also checks before the first regular one.
    pub checks_early: bool,
    /// `None` runs every step and keeps the last.
    pub patience: Option<usize>,
    /// The share of the steps, at the end, over which the learning rate falls to zero.
    pub cool_down: f64,
    /// Whether the size of the loss changes as it trains. Adam then forgets sooner, and sets off gently.
    pub is_annealed: bool,
    /// The name that its random numbers are drawn under, if not the stage's own.
    pub draws: Option<&'static str>,
}

impl Schedule {
    /// As `[training]` says. A network can learn a small table, and then its noise, before the first regular check.
    pub fn of(training: &Training, set: &TrainingSet) -> Self {
        let Training { steps, learning_rate, averaging, check_every, patience, batch_size, .. } = *training;
        let checks_early = matches!(set.form(), Form::Table | Form::Array)
            && set.rows.fit.len() < check_every.saturating_mul(batch_size);
        Self {
            steps,
            learning_rate,
            averaging,
            check_every,
            checks_early,
            patience: Some(patience),
            cool_down: 0.0,
            is_annealed: false,
            draws: None,
        }
    }

    pub(super) fn checks_at(&self, step: usize) -> bool {
        // 4, 6, 8, 12, 16, 24 and so on.
        let is_early =
            self.checks_early && (4..self.check_every).contains(&step) && step >> step.trailing_zeros() <= 3;
        is_early || step.is_multiple_of(self.check_every) || step == self.steps
    }

    pub(super) fn is_over(&self, state: &StageState) -> bool {
        let best = state.best.map_or(0, |(step, _)| step);
        let has_stalled = |checks| {
            // An interaction may show nothing at first, so the first regular check is always reached.
            state.checked_step >= self.check_every
                && (best + 1..=state.checked_step).filter(|&step| self.checks_at(step)).count() >= checks
        };
        state.step >= self.steps
            || (state.step == state.checked_step && self.patience.is_some_and(has_stalled))
    }

    pub(super) fn rates_at(&self, step: usize) -> AdamRates {
        let left = (self.steps + 1 - step) as f64 / self.steps as f64;
        let rate = self.learning_rate * (left / self.cool_down).min(1.0);
        match self.is_annealed {
            true => {
                AdamRates::with_decay(rate * (step as f64 / self.steps as f64 / WARM_UP).min(1.0), step, 0.99)
            }
            false => AdamRates::new(rate, step),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patience_counts_early_checks_but_waits_for_the_first_regular_one() {
        let last_step = |checks_early, best| {
            let schedule = Schedule {
                steps: 3000,
                learning_rate: 0.1,
                averaging: 0.0,
                check_every: 100,
                checks_early,
                patience: Some(5),
                cool_down: 0.0,
                is_annealed: false,
                draws: None,
            };
            (best..).filter(|&step| schedule.checks_at(step)).find(|&step| {
                schedule.is_over(&StageState {
                    step,
                    checked_step: step,
                    best: Some((best, 0.0)),
                    ..StageState::default()
                })
            })
        };
        // After 48 come 64, 96, 100, 200 and 300.
        assert_eq!([4, 24, 48, 200].map(|best| last_step(true, best)), [100, 100, 300, 700].map(Some));
        assert_eq!(last_step(false, 100), Some(600));
    }
}
