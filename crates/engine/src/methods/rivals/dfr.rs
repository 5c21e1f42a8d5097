//! Deep feature reweighting: the plain network's last layer, fitted again on group-balanced held-out rows.

use causalrep_data::Observed;
use causalrep_metrics::linalg::{self, Matrix};
use causalrep_models::Readout;
use causalrep_runs::config::Rivals;

use super::groups::{Groups, balancing};
use crate::error::Error;
use crate::methods::learner::Learner;
use crate::methods::{choice, erm};
use crate::model::Model;
use crate::pinpoint::Adjustment;
use crate::rows::{Holdout, pick};

pub fn train(
    learner: &Learner,
    name: &str,
    rivals: &Rivals,
    truth: &[Observed],
    erm: Option<&Model>,
) -> Result<Model, Error> {
    let groups = &Groups::of_columns(learner.set, truth);
    if learner.representation.is_one_layer() {
        return refit_whole(learner, name, groups);
    }
    let fresh = || erm::network(learner, &format!("{name} features"));
    let base = erm.cloned().map_or_else(fresh, Ok)?.for_checks().clone();
    let Some(hidden) = base.network.without_last_layer() else { return refit_whole(learner, name, groups) };
    let rows = &learner.set.rows.validation;
    let features = learner.trainer.feed(base.scale.as_deref()).map(rows, |input| hidden.forward(input))?;
    let weights = balancing(&pick(&groups.of_row, rows));
    let last = Readout::logistic(&features, &learner.set.outcomes.of(rows), &weights, rivals.dfr_ridge)?;

    // The standardiser is folded in, so that this is a plain network again.
    let [width, classes] = [features.ncols(), learner.set.outcomes.count];
    let weight = Matrix::from_fn(width, classes, |j, class| {
        last.coefficients[(j, class)] / last.standardiser.scale[j]
    });
    let bias = last.apply(&Matrix::zeros(1, width));
    let network = hidden.with_last_layer(
        linalg::gather(&weight, 0..width),
        linalg::gather(&bias, 0..1),
        learner.device(),
    );
    Ok(Model::new(base.scale, network, base.readout, learner.device()).trained_as(base.estimator))
}

/// A linear model is all last layer. The held-out rows also choose its penalty and its threshold, by cross-validation:
/// with many inputs it fits the few rows of a rare group exactly, and would never predict their class.
fn refit_whole(learner: &Learner, name: &str, groups: &Groups) -> Result<Model, Error> {
    let held_out = &learner.set.rows.validation;
    let [validation, fit] = learner.set.subjects.divide(held_out, held_out.len().div_ceil(5));
    let classes = pick(&learner.set.outcomes.classes, &fit);
    if validation.is_empty() || classes.iter().all(|&class| class == classes[0]) {
        let problem = "DFR is fitted to the held-out rows, which have too few subjects or classes; raise `training.validation_share`";
        return Err(Error::Unsuitable(problem.into()));
    }
    let set = choice::with_rows(learner.set, Holdout { fit, validation });
    let adjustment = Adjustment::weighing(groups.weights(&set));
    choice::linear(&learner.on(&set), name, &adjustment.problem(&set))
}
