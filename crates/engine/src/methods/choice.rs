//! `training.cross_validate`: a tuned linear model, unless hidden layers predict unseen rows better.

use causalrep_metrics::linalg::{self, Matrix};
use causalrep_metrics::regression::Affine;
use causalrep_models::{Network, Readout};

use super::learner::Learner;
use super::readout;
use crate::error::Error;
use crate::linear::{Folds, Problem, Tuned, lead_in_errors};
use crate::model::{HeldOut, Model};
use crate::pinpoint::Adjustment;
use crate::rows::{Holdout, TrainingSet, pick};
use crate::training::upload_matrix;

/// The lead over the linear model, in standard errors, at which a network wins. It chose its last step on the same
/// rows, which flatters it.
const CLEAR_LEAD: f64 = 2.0;
/// More folds are not trained once this many rows have been compared.
const ENOUGH_ROWS: usize = 1000;
/// A network is trained again on all rows if more than this share of them was held out.
const WORTH_REFITTING: f64 = 0.1;

/// Trains a network in the stage that it is given.
pub(super) type Train<'a> = &'a dyn Fn(&Learner, &str) -> Result<Model, Error>;

pub(super) fn linear_or_network(
    learner: &Learner,
    name: &str,
    adjustment: &Adjustment,
    network: Train,
) -> Result<Model, Error> {
    let problem = adjustment.problem(learner.set);
    if learner.representation.is_one_layer() {
        return linear(learner, name, &problem);
    }
    let tuned = problem.tune(Some((learner.trainer.monitor, &format!("{name} linear"))))?;
    let model = network(learner, name)?;
    if !wins(learner, name, (&problem, &tuned), &model, network)? {
        return refitted(learner, &problem, tuned);
    }
    let Holdout { fit, validation } = &learner.set.rows;
    // The read-out of the CAUSAL-REP loss needs rows that its features never saw.
    if !adjustment.is_empty()
        || (validation.len() as f64) < WORTH_REFITTING * (fit.len() + validation.len()) as f64
    {
        return Ok(model);
    }
    let set =
        with_rows(learner.set, Holdout { fit: Folds::order(learner.set), validation: validation.clone() });
    let steps = learner.trainer.monitor.record().kept_steps.get(name).copied();
    let whole = network(&Learner { set: &set, steps, ..*learner }, &format!("{name} on all rows"))?;
    Ok(whole.checked_by(model))
}

pub(super) fn linear(learner: &Learner, name: &str, problem: &Problem) -> Result<Model, Error> {
    refitted(learner, problem, problem.tune(Some((learner.trainer.monitor, name)))?)
}

pub(super) fn with_rows<'a>(set: &TrainingSet<'a>, rows: Holdout) -> TrainingSet<'a> {
    TrainingSet { rows, ..set.clone() }
}

/// `first` was trained without the first fold. The network is trained on further folds only while the answer is open.
fn wins(
    learner: &Learner,
    name: &str,
    (problem, tuned): (&Problem, &Tuned),
    first: &Model,
    network: Train,
) -> Result<bool, Error> {
    let mut places = Vec::new();
    let mut losses = Vec::new();
    let mut lead = 0.0;
    for fold in 0..tuned.folds.count {
        let set = with_rows(learner.set, tuned.folds.holdout(fold));
        let model = match fold {
            0 => first.clone(),
            _ => network(&learner.on(&set), &format!("{name} fold {}", fold + 1))?,
        };
        let rows = &set.rows.validation;
        losses.extend(problem.losses_of(rows, &model.predictions(set.inputs, rows)?));
        places.extend(tuned.folds.places(fold));
        let compared = pick(&tuned.folds.rows, &places);
        let (weights, subjects) = (pick(problem.weights, &compared), set.subjects.pick(&compared));
        lead = lead_in_errors(&losses, &pick(&tuned.losses, &places), &weights, &subjects);
        if !(0.0..CLEAR_LEAD).contains(&lead) || places.len() >= ENOUGH_ROWS {
            break;
        }
    }
    Ok(lead >= CLEAR_LEAD)
}

fn refitted(learner: &Learner, problem: &Problem, tuned: Tuned) -> Result<Model, Error> {
    let predictions = learner.set.outcomes.predictions(&tuned.outputs);
    let held_out = HeldOut { rows: tuned.folds.rows.clone(), predictions, is_cross_validated: true };
    let [checked, mut whole] = problem.refit(tuned)?.map(|map| as_model(learner, problem, &map));
    whole.cross_validated = Some(held_out);
    Ok(whole.checked_by(checked))
}

fn as_model(learner: &Learner, problem: &Problem, map: &Affine) -> Model {
    let outcomes = &learner.set.outcomes;
    let mut readout = Readout::identity(outcomes.width());
    let bias = outcomes.predictions(&linalg::from_rows(&map.bias, map.bias.len()));
    readout.intercept = bias.row(0).iter().copied().collect();
    let weight: Matrix = outcomes.predictions(&map.weight);
    let mut scale = vec![1.0; weight.nrows()];
    problem.removed.iter().for_each(|&input| scale[input] = 0.0);
    let network = Network::linear(upload_matrix(&weight, learner.device()));
    Model::new(Some(scale), network, readout::in_label_units(outcomes, readout), learner.device())
        .fitted_to(outcomes)
}
