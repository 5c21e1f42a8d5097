//! The search for the penalty, and the model that it ends with.

use std::time::Instant;

use causalrep_metrics::Subjects;
use causalrep_metrics::linalg::{self, Matrix};
use causalrep_metrics::regression::{Affine, Calibration};
use causalrep_runs::LogLine;

use super::path::Step;
use super::{Folds, Problem, targets};
use crate::error::Error;
use crate::monitor::Monitor;
use crate::rows::pick;

/// The first penalty, as a share of the inputs' total variance. Each next one is √10 times smaller.
const FIRST_PENALTY: f64 = 0.01;
pub(super) const MOST_PENALTIES: usize = 12;
/// A weaker penalty must lower the held-out loss by this share of itself, or of its lead over a constant if that is less.
pub(super) const LEAST_GAIN: f64 = 5e-3;
/// The search ends after this many in a row have not.
const MOST_IDLE: usize = 2;

/// What a linear model made of rows that it did not see.
pub(crate) struct Validated {
    pub folds: Folds,
    /// For each of the folds' rows; calibrated.
    pub outputs: Matrix,
}

/// A regression at its best penalty.
pub(crate) struct Tuned {
    pub validated: Validated,
    penalty: f64,
    /// Without the first fold, and with every fold; calibrated.
    maps: [Affine; 2],
}

impl Problem<'_> {
    /// Each penalty is a step of the `stage` in the run's log.
    pub fn tune(&self, monitor: &Monitor, stage: &str) -> Result<Tuned, Error> {
        let folds = Folds::new(self.set, self.weights);
        let rows = &folds.rows;
        let (targets, weights) = (targets(self.set, rows), pick(self.weights, rows));
        let mean = |outputs: &Matrix| linalg::mean(&linalg::column(&targets.losses(outputs)), &weights)[0];
        let constant = Matrix::zeros(rows.len(), targets.width());
        let of_constant = mean(&targets.calibration(&constant, &weights).apply(&constant));
        let is_better =
            |loss: f64, best: f64| best - loss > LEAST_GAIN * best.min(of_constant - best).max(0.0);

        let (mut best, mut count, mut began) = (None::<(usize, f64, Step)>, 0, Instant::now());
        let mut penalties = (0..MOST_PENALTIES).map(|step| FIRST_PENALTY * 0.1_f64.powf(step as f64 / 2.0));
        self.descend(&folds, &mut penalties, &mut |step| {
            count += 1;
            let step = step.calibrated(&targets.calibration(&step.outputs, &weights));
            let loss = mean(&step.outputs);
            report(
                monitor,
                stage,
                count,
                [step.penalty, loss],
                std::mem::replace(&mut began, Instant::now()),
            )?;
            if best.as_ref().is_none_or(|&(_, best, _)| is_better(loss, best)) {
                best = Some((count, loss, step));
            }
            Ok(best.as_ref().is_none_or(|(kept, ..)| count < kept + MOST_IDLE))
        })?;
        let (kept, _, Step { outputs, penalty, maps }) =
            best.ok_or_else(|| Error::System("no penalty was tried".into()))?;
        monitor.show(stage, [count, MOST_PENALTIES], Some(kept));
        Ok(Tuned { validated: Validated { folds, outputs }, penalty, maps })
    }

    /// The model without the held-out rows, then the model of every training row, or of enough of them.
    pub fn refit(&self, tuned: &Tuned) -> Result<[Affine; 2], Error> {
        let Some(maps) = self.on_more_rows(&tuned.validated.folds, tuned.penalty)? else {
            return Ok(tuned.maps.clone());
        };
        let held_out = &self.set.rows.validation;
        let calibration = self.calibration(held_out, &maps[0].apply(&self.set.block(held_out)));
        Ok(maps.map(|map| map.calibrated(&calibration)))
    }

    fn calibration(&self, rows: &[usize], outputs: &Matrix) -> Calibration {
        targets(self.set, rows).calibration(outputs, &pick(self.weights, rows))
    }

    /// The loss of each of `rows` under some model's `outputs`, calibrated as a regression's are.
    pub fn losses_of(&self, rows: &[usize], outputs: &Matrix) -> Vec<f64> {
        targets(self.set, rows).losses(&self.calibration(rows, outputs).apply(outputs))
    }
}

impl Step {
    pub(super) fn calibrated(&self, calibration: &Calibration) -> Self {
        let maps = self.maps.each_ref().map(|map| map.calibrated(calibration));
        Self { penalty: self.penalty, outputs: calibration.apply(&self.outputs), maps }
    }
}

pub(super) fn report(
    monitor: &Monitor,
    name: &str,
    step: usize,
    [penalty, loss]: [f64; 2],
    began: Instant,
) -> Result<(), Error> {
    monitor.check_stop()?;
    monitor.show(name, [step, MOST_PENALTIES], None);
    monitor.log(LogLine {
        gpu_launches: None,
        gpu_reads: None,
        multiply_adds: None,
        format: causalrep_runs::format::LOG,
        stage: name.into(),
        step,
        terms: [("log10-penalty".into(), penalty.log10())].into(),
        validation: -loss,
        step_seconds: began.elapsed().as_secs_f64(),
    })
}

/// By how many standard errors the `first` model's weighted loss is under the `second`'s, on the rows of the same
/// `subjects`.
pub(crate) fn lead_in_errors(first: &[f64], second: &[f64], weights: &[f64], subjects: &Subjects) -> f64 {
    let gains: Vec<f64> = second.iter().zip(first).map(|(second, first)| second - first).collect();
    let mean = linalg::mean(&linalg::column(&gains), weights)[0];
    let squares: f64 = gains.iter().zip(weights).map(|(gain, weight)| (weight * (gain - mean)).powi(2)).sum();
    let of_rows = mean * weights.iter().sum::<f64>() / squares.sqrt().max(f64::MIN_POSITIVE);
    subjects.in_errors(
        of_rows,
        &Vec::from_iter(gains.iter().zip(weights).map(|(gain, weight)| gain * weight)),
        weights,
    )
}
