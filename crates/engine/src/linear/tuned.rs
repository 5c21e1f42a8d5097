//! The search for the penalty, and the model that it ends with.

use std::ops::RangeInclusive;
use std::time::Instant;

use causalrep_metrics::Subjects;
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_metrics::regression::{Affine, Calibration, Patience, Regressions};
use causalrep_runs::LogLine;

use super::{Folds, Problem};
use crate::error::Error;
use crate::monitor::Monitor;
use crate::rows::{class_totals, pick};

/// The first penalty, as a share of the inputs' total variance. Each next one is √10 times smaller.
const FIRST_PENALTY: f64 = 0.01;
const MOST_PENALTIES: usize = 12;
/// The one that is near the best for most embeddings.
const USUAL_PENALTY: usize = 4;
/// A weaker penalty must lower the held-out loss by this share of itself, or of its lead over a constant if that is less.
const LEAST_GAIN: f64 = 5e-3;
/// The search ends after this many in a row have not.
const MOST_IDLE: usize = 2;
/// Of the rarest class, as the weights leave it in effect.
const ROWS_PER_COEFFICIENT: usize = 500;
const LEAST_OF_A_CLASS: usize = 50_000;
const PATIENCE: Patience = Patience { steps: 100, gain: 3e-5 };

/// A regression at its best penalty.
pub(crate) struct Tuned {
    pub folds: Folds,
    /// For each of the folds' rows, by the fit that did not see it; calibrated.
    pub outputs: Matrix,
    /// The loss of each of those.
    pub losses: Vec<f64>,
    /// By how much their weighted mean is under that of a constant.
    pub gain: f64,
    penalty: f64,
    /// Without the first fold, and with every fold; calibrated.
    maps: [Affine; 2],
}

impl Problem<'_> {
    /// With a `stage`, each penalty is a step of it in the run's log.
    pub fn tune(&self, stage: Option<(&Monitor, &str)>) -> Result<Tuned, Error> {
        self.search(1..=MOST_PENALTIES, stage)
    }

    /// With no search, for a quick comparison.
    pub fn at_usual_penalty(&self) -> Result<Tuned, Error> {
        self.search(USUAL_PENALTY..=USUAL_PENALTY, None)
    }

    fn search(&self, steps: RangeInclusive<usize>, stage: Option<(&Monitor, &str)>) -> Result<Tuned, Error> {
        let folds = Folds::new(self.set, self.weights);
        let rows = &folds.rows;
        // The last fit holds out no fold.
        let fits = (0..=folds.count).map(|fold| self.fit(rows, |place| folds.of_place[place] != fold));
        let fits = fits.collect::<Result<Vec<_>, _>>()?;
        let operator = self.operator(rows);
        let targets = self.targets(rows);
        let weights = pick(self.weights, rows);
        let [means, variances] = operator.moments();
        let variance: f64 =
            variances.iter().zip(&fits[0].scale).map(|(variance, scale)| variance * scale * scale).sum();
        let mut regressions = Regressions::new(operator.as_ref(), means, &targets, &fits);

        let mean = |losses: &[f64]| linalg::mean(&linalg::column(losses), &weights)[0];
        let constant = Matrix::zeros(rows.len(), targets.width());
        let of_constant = mean(&targets.losses(&targets.calibration(&constant, &weights).apply(&constant)));
        let is_better =
            |loss: f64, best: f64| best - loss > LEAST_GAIN * best.min(of_constant - best).max(0.0);

        let mut best: Option<(usize, Trial)> = None;
        let mut step = steps.start() - 1;
        while step < *steps.end() && best.as_ref().is_none_or(|(kept, _)| step < kept + MOST_IDLE) {
            let began = Instant::now();
            let penalty = FIRST_PENALTY * variance.max(1e-9) * 0.1_f64.powf(step as f64 / 2.0);
            step += 1;
            regressions.solve(penalty, PATIENCE);
            let maps = regressions.maps();
            let each: Vec<Matrix> =
                maps[..folds.count].iter().map(|map| map.apply(operator.as_ref())).collect();
            let unseen = Matrix::from_fn(rows.len(), targets.width(), |i, j| each[folds.of_place[i]][(i, j)]);
            let calibration = targets.calibration(&unseen, &weights);
            let outputs = calibration.apply(&unseen);
            let losses = targets.losses(&outputs);
            let loss = mean(&losses);
            if let Some((monitor, name)) = stage {
                report(monitor, name, step, [penalty, loss], began)?;
            }
            if best.as_ref().is_none_or(|(_, best)| is_better(loss, best.loss)) {
                let maps = [0, folds.count].map(|fit| maps[fit].calibrated(&calibration));
                best = Some((step, Trial { outputs, losses, loss, penalty, maps }));
            }
        }
        drop(regressions);
        drop(operator);
        let (kept, Trial { outputs, losses, loss, penalty, maps }) =
            best.ok_or_else(|| Error::System("no penalty was tried".into()))?;
        if let Some((monitor, name)) = stage {
            monitor.show(name, [step, MOST_PENALTIES], Some(kept));
        }
        Ok(Tuned { folds, outputs, losses, gain: of_constant - loss, penalty, maps })
    }

    /// The model without the held-out rows, then the model of every training row, or of enough of them.
    pub fn refit(&self, tuned: Tuned) -> Result<[Affine; 2], Error> {
        let mut rows = Folds::order(self.set);
        rows.truncate(self.enough_rows());
        if rows.len() <= tuned.folds.rows.len() {
            return Ok(tuned.maps);
        }
        let held_out = &self.set.rows.validation;
        let fits = [self.fit(&rows, |place| place >= held_out.len())?, self.fit(&rows, |_| true)?];
        let operator = self.operator(&rows);
        let targets = self.targets(&rows);
        let [means, _] = self.set.block(&tuned.folds.rows).moments();
        let mut regressions = Regressions::new(operator.as_ref(), means, &targets, &fits);
        // The penalty is set against a mean loss, so the same prior weighs less among more rows.
        regressions.solve(tuned.penalty * tuned.folds.rows.len() as f64 / rows.len() as f64, PATIENCE);
        let maps = regressions.maps();
        let calibration = self.calibration(held_out, &maps[0].apply(&self.set.block(held_out)));
        Ok([0, 1].map(|fit| maps[fit].calibrated(&calibration)))
    }

    /// Past this many, more rows change a linear model too little to be worth their passes.
    fn enough_rows(&self) -> usize {
        let (inputs, outcomes) = (self.set.inputs, &self.set.outcomes);
        let squares = Vec::from_iter(self.weights.iter().map(|weight| weight * weight));
        let [sums, squares] =
            [self.weights, &squares].map(|values| class_totals(values, &outcomes.classes, outcomes.count));
        let rarest =
            sums.iter().zip(squares).map(|(sum, squares)| sum * sum / squares).fold(f64::INFINITY, f64::min);
        let wanted = (ROWS_PER_COEFFICIENT * inputs.width()).max(LEAST_OF_A_CLASS) as f64;
        (wanted / rarest * inputs.rows() as f64) as usize
    }

    fn calibration(&self, rows: &[usize], outputs: &Matrix) -> Calibration {
        self.targets(rows).calibration(outputs, &pick(self.weights, rows))
    }

    /// The loss of each of `rows` under another model's `predictions`, calibrated as a regression's are.
    pub fn losses_of(&self, rows: &[usize], predictions: &Matrix) -> Vec<f64> {
        let outputs = self.set.outcomes.outputs(predictions);
        self.targets(rows).losses(&self.calibration(rows, &outputs).apply(&outputs))
    }
}

struct Trial {
    outputs: Matrix,
    losses: Vec<f64>,
    loss: f64,
    penalty: f64,
    maps: [Affine; 2],
}

fn report(
    monitor: &Monitor,
    name: &str,
    step: usize,
    [penalty, loss]: [f64; 2],
    began: Instant,
) -> Result<(), Error> {
    if monitor.is_stopped() {
        return Err(Error::Stopped { dir: monitor.directory().map(|run| run.path().to_owned()) });
    }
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
