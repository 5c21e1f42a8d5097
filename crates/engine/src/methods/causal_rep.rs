//! CAUSAL-REP: train features against the confounder, then predict from them alone.

use causalrep_models::Convex;
use causalrep_runs::config::{Form, RepresentationKind};
use causalrep_runs::metrics::EstimatorKind;

use super::learner::Learner;
use super::supervised::{TrainOwn, Training, own_model};
use super::{choice, erm, input_scale, readout, subset};
use crate::error::Error;
use crate::model::Model;
use crate::pinpoint::{Adjustment, Confounder};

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
    let against_confounder =
        |learner: &Learner, stage: &str| train(learner, stage, learner.objective.form, &adjustment);
    if !learner.cross_validates() || confounder.is_regressed_out {
        return against_confounder(learner, stage);
    }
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

fn train(learner: &Learner, stage: &str, form: Form, adjustment: &Adjustment) -> Result<Model, Error> {
    let Learner { set, representation, .. } = *learner;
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
