//! Linear features by the CAUSAL-REP loss, in closed form. Cross-validation chooses their penalty.
//!
//! Gradient steps do worse here. The few rows that go against a shortcut have most of the weight, so a wide map learns them by
//! heart within a hundred steps, and a fifth of them is too few to say when to stop.

use std::time::Instant;

use causalrep_data::Inputs;
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_metrics::regression::Affine;
use causalrep_objectives::LinearLoss;
use causalrep_runs::config::{Form, Objective, Representation, RepresentationKind};
use rayon::prelude::*;

use super::tuned::{MOST_PENALTIES, report};
use super::{Folds, MOST_CROSS_VALIDATED_CLASSES, Problem};
use crate::error::Error;
use crate::monitor::Monitor;
use crate::rows::{TrainingSet, pick};

/// A linear map's L2 penalty is this many times `objective.l2`, for features of variance 1.
pub(crate) const LINEAR_L2: f64 = 40.0;
/// The closed form costs the cube of this.
const MOST_INPUTS: usize = 2048;
const CHUNK: usize = 2048;

/// The confounder of some rows.
type Columns<'a> = &'a (dyn Fn(&[usize]) -> Matrix + Sync);

pub(crate) struct Solved {
    pub folds: Folds,
    /// For each of the folds' rows, by the map that did not see it.
    pub features: Matrix,
    /// Without the held-out rows, and with them. Each gives features with a mean of 0.
    pub maps: [Affine; 2],
}

/// Whether the features that a config asks for can be solved for: one linear map of dense inputs, with a feature for each outcome.
pub(crate) fn has_closed_form(
    set: &TrainingSet,
    representation: &Representation,
    objective: &Objective,
) -> bool {
    let outcomes = set.outcomes.width();
    let is_small = set.inputs.width() <= MOST_INPUTS && outcomes <= MOST_CROSS_VALIDATED_CLASSES;
    let is_linear = representation.kind == RepresentationKind::Linear
        && representation.feature_count(outcomes) == outcomes;
    is_linear
        && is_small
        && objective.form == Form::PartialR2
        && set.has_labels
        && matches!(set.inputs, Inputs::Dense(_))
}

impl Problem<'_> {
    /// Each penalty is a step of the `stage` in the run's log. None is weaker than `objective.l2`.
    pub fn solve(
        &self,
        (objective, confounder): (&Objective, Columns),
        monitor: &Monitor,
        stage: &str,
    ) -> Result<Solved, Error> {
        let (folds, order) = (Folds::new(self.set, self.weights), Folds::order(self.set));
        let (rows, width) = (&folds.rows, self.set.inputs.width());
        let [centre, variances] = self.set.block(rows).moments();
        let variance: f64 = variances.iter().sum();
        let penalties = Vec::from_iter((1..=MOST_PENALTIES).map(|step| {
            variance * (0.1_f64.powf(step as f64 / 2.0) + LINEAR_L2 * objective.l2 / width as f64)
        }));

        // Rows past the folds are held out of no fit.
        let mut parts = Vec::from_iter((0..folds.count).map(|fold| pick(rows, &folds.places(fold))));
        parts.push(order[rows.len()..].to_vec());
        let sums = parts.par_iter().map(|part| self.products(part, &centre, confounder, monitor));
        let sums = sums.collect::<Result<Vec<_>, _>>()?;
        let (columns, weights) = (confounder(rows), pick(self.weights, rows));
        let path = |fold: usize| {
            monitor.check_stop()?;
            let kept = sums.iter().enumerate().filter(|(own, _)| *own != fold || fold == folds.count);
            let sum = kept.fold(&sums[0] * 0.0, |sum, (_, own)| sum + own);
            let fit = self.fit(&order, |place| folds.of_place.get(place) != Some(&fold))?;
            let (mean, joint) = covariance(&sum, &fit.scale, &fit.erased);
            let loss =
                LinearLoss::new(&joint, [width, columns.ncols()], [objective.ridge, objective.positivity])?;
            let mean = Matrix::from_fn(1, width, |_, input| centre[input] + mean[input]);
            let map = |&penalty: &f64| {
                let mut weight = loss.minimum(penalty)?;
                self.removed.iter().for_each(|&input| weight.row_mut(input).fill(0.0));
                Ok(Affine { bias: mean.times(&weight).row(0).iter().map(|own| -own).collect(), weight })
            };
            penalties.iter().map(map).collect::<Result<Vec<_>, Error>>()
        };
        let paths = (0..=folds.count).into_par_iter().map(path).collect::<Result<Vec<_>, _>>()?;

        let outcomes = linalg::residuals(&self.set.outcomes.of(rows), &columns, &weights)?;
        let inputs = Vec::from_iter(parts[..folds.count].iter().map(|part| self.operator(part)));
        let mut best: Option<(f64, usize, Matrix)> = None;
        for (step, &penalty) in penalties.iter().enumerate() {
            let (began, mut features) = (Instant::now(), Matrix::zeros(rows.len(), outcomes.ncols()));
            for (fold, inputs) in inputs.iter().enumerate() {
                let own = paths[fold][step].apply(inputs.as_ref());
                folds
                    .places(fold)
                    .into_iter()
                    .zip(own.row_iter())
                    .for_each(|(place, row)| features.row_mut(place).copy_from(row));
            }
            let left = linalg::residuals(&outcomes, &linalg::hstack(&features, &columns), &weights)?;
            let loss = linalg::mean_square(&left, &weights).iter().sum::<f64>();
            report(monitor, stage, step + 1, [penalty, loss], began)?;
            if best.as_ref().is_none_or(|(least, ..)| loss < *least) {
                best = Some((loss, step, features));
            }
        }
        drop(inputs);
        let (_, kept, features) = best.ok_or_else(|| Error::System("no penalty was tried".into()))?;
        monitor.show(stage, [MOST_PENALTIES; 2], Some(kept + 1));
        Ok(Solved { maps: [0, folds.count].map(|fit| paths[fit][kept].clone()), features, folds })
    }

    /// The weighted sum over `rows` of zzᵀ, where z is the inputs less `centre`, the confounder, the outcomes and 1.
    fn products(
        &self,
        rows: &[usize],
        centre: &[f64],
        confounder: Columns,
        monitor: &Monitor,
    ) -> Result<Matrix, Error> {
        let size = centre.len() + confounder(&[0]).ncols() + self.set.outcomes.width() + 1;
        rows.chunks(CHUNK).try_fold(Matrix::zeros(size, size), |sum, rows| {
            monitor.check_stop()?;
            let inputs =
                linalg::minus(&linalg::from_rows(&self.set.inputs.batch(rows), centre.len()), centre);
            let rest = [confounder(rows), self.set.outcomes.of(rows), Matrix::ones(rows.len(), 1)];
            let all = rest.iter().fold(inputs, |all, part| linalg::hstack(&all, part));
            let weights = pick(self.weights, rows);
            Ok(sum + linalg::cross_moment(&all, &all, &weights) * weights.iter().sum::<f64>())
        })
    }
}

/// The mean and the covariance behind a `sum` of products, with the inputs multiplied by `scale` and without the `erased` directions.
fn covariance(sum: &Matrix, scale: &[f64], erased: &Matrix) -> (Vec<f64>, Matrix) {
    let size = sum.nrows() - 1;
    let total = sum[(size, size)];
    let mean = Vec::from_iter((0..size).map(|j| sum[(size, j)] / total));
    let scale = |j: usize| scale.get(j).copied().unwrap_or(1.0);
    let mut joint =
        Matrix::from_fn(size, size, |i, j| (sum[(i, j)] / total - mean[i] * mean[j]) * scale(i) * scale(j));
    let mut erased = erased.clone();
    erased.resize_with(size, erased.ncols(), |_, _| 0.0);
    // From the rows, then from the columns.
    for _ in 0..2 {
        joint = (&joint - erased.times(&erased.transposed_times(&joint))).transpose().to_owned();
    }
    (mean, joint)
}
