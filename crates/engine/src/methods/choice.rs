//! `training.cross_validate`: a tuned linear model, unless hidden layers predict unseen rows better.

use causalrep_metrics::linalg::{self, Matrix};
use causalrep_metrics::regression::Affine;
use causalrep_models::{Network, Readout};

use super::learner::Learner;
use super::readout;
use crate::error::Error;
use crate::linear::{Contest, Folds, Problem, SURE, Validated, lead_in_errors};
use crate::model::{HeldOut, Model};
use crate::pinpoint::Adjustment;
use crate::rows::{Holdout, TrainingSet, pick};
use crate::training::upload_matrix;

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
    let tuned = problem.tune(learner.trainer.monitor, &format!("{name} linear"))?;
    let Some(model) = better_network(learner, name, (&problem, &tuned.validated), network)? else {
        return Ok(refitted(learner, &adjustment.removed, &tuned.validated, problem.refit(&tuned)?));
    };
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

/// The same, where the linear model is the blend of a `contest`, calibrated for rows with the weights `expected`.
pub(super) fn blend_or_network(
    learner: &Learner,
    name: &str,
    (contest, expected): (&Contest, &[f64]),
    adjustment: &Adjustment,
    network: Train,
) -> Result<Model, Error> {
    let (set, blend) = (learner.set, contest.blend(learner.set, expected));
    let judged = (&Problem::new(set, contest.referee()), &blend.validated);
    if !learner.representation.is_one_layer()
        && let Some(model) = better_network(learner, name, judged, network)?
    {
        return Ok(model);
    }
    let mut model = refitted(learner, &adjustment.removed, &blend.validated, contest.refit(set, &blend)?);
    model.contest = contest.standings(set);
    Ok(model)
}

pub(super) fn linear(learner: &Learner, name: &str, problem: &Problem) -> Result<Model, Error> {
    let tuned = problem.tune(learner.trainer.monitor, name)?;
    Ok(refitted(learner, problem.removed, &tuned.validated, problem.refit(&tuned)?))
}

pub(super) fn with_rows<'a>(set: &TrainingSet<'a>, rows: Holdout) -> TrainingSet<'a> {
    TrainingSet { rows, ..set.clone() }
}

/// The network without the first fold, if it surely beats the `linear` model under the weights of `problem`. It is
/// trained on further folds only while the answer is open.
fn better_network(
    learner: &Learner,
    name: &str,
    (problem, linear): (&Problem, &Validated),
    network: Train,
) -> Result<Option<Model>, Error> {
    let (first, folds) = (network(learner, name)?, &linear.folds);
    let mut compared = Vec::new();
    let mut losses = [Vec::new(), Vec::new()];
    let mut lead = 0.0;
    for fold in 0..folds.count {
        let set = with_rows(learner.set, folds.holdout(fold));
        let model = match fold {
            0 => first.clone(),
            _ => network(&learner.on(&set), &format!("{name} fold {}", fold + 1))?,
        };
        let rows = &set.rows.validation;
        // Both are calibrated on these rows, or that alone would favour one.
        losses[0]
            .extend(problem.losses_of(rows, &set.outcomes.outputs(&model.predictions(set.inputs, rows)?)));
        losses[1].extend(problem.losses_of(rows, &linalg::select(&linear.outputs, &folds.places(fold))));
        compared.extend(rows);
        lead = lead_in_errors(
            &losses[0],
            &losses[1],
            &pick(problem.weights, &compared),
            &set.subjects.pick(&compared),
        );
        // A lead grows with the root of the rows. A contestant has lost if its own would end short of sure. It has won at
        // O'Brien and Fleming's boundary, since each early look is one more chance of a lucky lead.
        let growth = (folds.count as f64 / (fold + 1) as f64).sqrt();
        if !(SURE / growth..SURE * growth).contains(&lead) {
            break;
        }
    }
    Ok((lead >= SURE).then_some(first))
}

/// `maps` are without the held-out rows, and with them.
fn refitted(learner: &Learner, removed: &[usize], validated: &Validated, maps: [Affine; 2]) -> Model {
    let predictions = learner.set.outcomes.predictions(&validated.outputs);
    let held_out = HeldOut { rows: validated.folds.rows.clone(), predictions, is_cross_validated: true };
    let [checked, mut whole] = maps.map(|map| as_model(learner, removed, &map));
    whole.cross_validated = Some(held_out);
    whole.checked_by(checked)
}

fn as_model(learner: &Learner, removed: &[usize], map: &Affine) -> Model {
    let outcomes = &learner.set.outcomes;
    let mut readout = Readout::identity(outcomes.width());
    let bias = outcomes.predictions(&linalg::from_rows(&map.bias, map.bias.len()));
    readout.intercept = bias.row(0).iter().copied().collect();
    let weight: Matrix = outcomes.predictions(&map.weight);
    let mut scale = vec![1.0; weight.nrows()];
    removed.iter().for_each(|&input| scale[input] = 0.0);
    let network = Network::linear(upload_matrix(&weight, learner.device()));
    Model::new(Some(scale), network, readout::in_label_units(outcomes, readout), learner.device())
        .fitted_to(outcomes)
}
