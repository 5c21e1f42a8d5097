//! CAUSAL-REP: train features against the confounder, then predict from them alone.

use std::ops::Range;

use causalrep_metrics::regression::Affine;
use causalrep_models::{Convex, Network};
use causalrep_runs::config::{Form, RepresentationKind};
use causalrep_runs::metrics::EstimatorKind;

use super::learner::Learner;
use super::supervised::{TrainOwn, Training, own_model};
use super::{choice, erm, input_scale, readout, subset};
use crate::error::Error;
use crate::linear::{Solved, has_closed_form};
use crate::model::Model;
use crate::pinpoint::{Adjustment, Confounder};
use crate::training::upload_matrix;

const STANDARDISED_ROWS: usize = 65_536;

/// With the user's `own` network, or else as the config describes it. Under cross-validation, with nothing to adjust for, it is the plain model.
pub(crate) fn as_configured(
    learner: &Learner,
    stage: &str,
    confounder: &Confounder,
    own: Option<TrainOwn>,
) -> Result<Model, Error> {
    let adjustment = confounder.adjustment(learner.set, learner.objective.is_weighted());
    if let Some(train) = own {
        return own_model(learner, stage, &adjustment, train);
    }
    if !learner.cross_validates() || confounder.is_regressed_out {
        let adjustment = confounder.adjustment_with_clusters(learner.set).unwrap_or(adjustment);
        return train(learner, stage, learner.objective.form, &adjustment);
    }
    let against_confounder =
        |learner: &Learner, stage: &str| train(learner, stage, learner.objective.form, &adjustment);
    // With no factor to condition on, the weights are all that a network can take.
    let weighted = |learner: &Learner, stage: &str| erm::adjusted(learner, stage, &adjustment);
    let network: choice::Train = if adjustment.is_empty() { &weighted } else { &against_confounder };
    let model = match confounder.contest(learner.set, learner.trainer.monitor)? {
        Some((contest, expected)) => {
            choice::blend_or_network(learner, stage, (&contest, &expected), &adjustment, network)?
        }
        None if adjustment.is_empty() => erm::network(learner, stage)?,
        None => choice::linear_or_network(learner, stage, &adjustment, network)?,
    };
    let Learner { set, representation, .. } = learner;
    if !adjustment.is_empty() && !model.network.is_linear() {
        return Ok(model);
    }
    model.with_features(
        representation.feature_count(set.outcomes.width()),
        set.inputs,
        set.rows.sample(STANDARDISED_ROWS),
    )
}

pub(super) fn eq67_unweighted(
    learner: &Learner,
    stage: &str,
    confounder: &Confounder,
) -> Result<Model, Error> {
    train(learner, stage, Form::Eq67, &confounder.adjustment(learner.set, false))
}

/// The head is fitted to features of rows that their map never saw, which are less sure than those of rows that it did.
fn solved(learner: &Learner, stage: &str, adjustment: &Adjustment) -> Result<Model, Error> {
    let set = learner.set;
    let confounder = |rows: &[usize]| adjustment.beyond_label(set, rows);
    let Solved { folds, features, maps: [checked, whole] } =
        adjustment.problem(set).solve((learner.objective, &confounder), learner.trainer.monitor, stage)?;
    let (scale, held_out) = (input_scale::of(set, adjustment, false), set.rows.validation.len());
    let model = |Affine { weight, bias }: Affine, fitted: Range<usize>, unseen: Range<usize>| {
        let [own, other] =
            [&fitted, &unseen].map(|places| features.subrows(places.start, places.len()).to_owned());
        let mut head =
            readout::head(learner, adjustment, (&own, &folds.rows[fitted]), (&other, &folds.rows[unseen]))?;
        head.standardiser.mean.iter_mut().zip(bias).for_each(|(mean, bias)| *mean -= bias);
        let network = Network::linear(upload_matrix(&weight, learner.device()));
        Ok::<_, Error>(
            Model::new(scale.clone(), network, head, learner.device()).trained_as(EstimatorKind::PaperLoss),
        )
    };
    let all = folds.rows.len();
    Ok(model(whole, 0..all, 0..all)?.checked_by(model(checked, held_out..all, 0..held_out)?))
}

fn train(learner: &Learner, stage: &str, form: Form, adjustment: &Adjustment) -> Result<Model, Error> {
    let Learner { set, representation, .. } = *learner;
    if form == Form::PartialR2 && has_closed_form(set, representation, learner.objective) {
        return solved(learner, stage, adjustment);
    }
    // Eqs 27 and 28 combine the inputs as they are.
    let free = !matches!(representation.kind, RepresentationKind::Convex | RepresentationKind::Subset);
    let mut training = Training::new(learner, adjustment, stage, free)?;
    training.kind = Some(representation.kind);
    let (features, loss) = (representation.feature_count(set.outcomes.width()), training.loss_of_form(form));
    let (random, device) = (&mut set.random(&format!("{stage} weights")), learner.device());
    let network = match representation.kind {
        RepresentationKind::Subset => subset::select(set, adjustment, features, device)?,
        RepresentationKind::Convex => {
            training.fit(Convex::new(training.inputs(), features, random, device), loss)?.finished()
        }
        RepresentationKind::Auto
        | RepresentationKind::Conv
        | RepresentationKind::Mlp
        | RepresentationKind::Linear => training.fit(learner.layers(features).init(random, device), loss)?,
    };
    let network = input_scale::fold_in(network, training.erased.as_ref());
    Ok(readout::on_features(learner, network, training.scale, adjustment)?
        .trained_as(EstimatorKind::PaperLoss))
}
