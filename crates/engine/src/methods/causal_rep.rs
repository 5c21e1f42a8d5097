//! CAUSAL-REP: train features against the confounder, then predict from them alone.

use burn::prelude::*;
use causalrep_data::Stream;
use causalrep_models::{Convex, Input, Network, l2_penalty};
use causalrep_objectives::{self as objectives, Batch, CausalRep, Loss};
use causalrep_runs::config::{Form, RepresentationKind};
use causalrep_runs::metrics::EstimatorKind;

use super::learner::Learner;
use super::{choice, erm, input_scale, readout, subset};
use crate::error::Error;
use crate::model::Model;
use crate::pinpoint::{Adjustment, Confounder};
use crate::training::{Feed, Sampler, Stage, download, upload_matrix, upload_weights};

/// A linear map's L2 penalty is this many times `objective.l2`, for features of variance 1.
const LINEAR_L2: f64 = 40.0;
const STANDARDISED_ROWS: usize = 65_536;

/// As the config describes it. Under cross-validation, with nothing to adjust for, it is the plain model.
pub(crate) fn as_configured(learner: &Learner, stage: &str, confounder: &Confounder) -> Result<Model, Error> {
    let adjustment = confounder.adjustment(learner.set, learner.objective.is_weighted());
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
    let Learner { set, trainer, representation, objective, .. } = *learner;
    let form = match form {
        Form::PartialR2 => objectives::Form::PartialR2,
        Form::Eq67 => objectives::Form::Eq67,
        Form::Eq21 => objectives::Form::Eq21,
        Form::Softmax => objectives::Form::Softmax,
    };
    // Eqs 27 and 28 combine the inputs as they are.
    let free = !matches!(representation.kind, RepresentationKind::Convex | RepresentationKind::Subset);
    let scale = input_scale::of(set, adjustment, free);
    let erased = input_scale::erased(learner, adjustment)?;
    let scored = Scored {
        learner,
        adjustment,
        feed: trainer.feed(scale.as_deref()).erasing(erased.as_ref()),
        sampler: Sampler::new(set, &adjustment.weights)?,
        objective: CausalRep::new(form, objective.ridge, objective.positivity),
    };
    let features = representation.feature_count(set.outcomes.width());
    let mut random = set.random(&format!("{stage} weights"));
    let schedule = learner.schedule();
    let network = match representation.kind {
        RepresentationKind::Subset => subset::select(set, adjustment, features, trainer.device())?,
        RepresentationKind::Convex => {
            let start = Convex::new(set.inputs.width(), features, &mut random, trainer.device());
            trainer
                .fit(stage, &mut Features { scored, forward: Convex::forward }, start, &schedule)?
                .finished()
        }
        RepresentationKind::Auto
        | RepresentationKind::Conv
        | RepresentationKind::Mlp
        | RepresentationKind::Linear => {
            let start = learner.layers(features).init(&mut random, trainer.device());
            let forward = |network: &Network, input: Input| network.forward(input);
            trainer.fit(stage, &mut Features { scored, forward }, start, &schedule)?
        }
    };
    let model =
        readout::on_features(learner, input_scale::fold_in(network, erased.as_ref()), scale, adjustment)?;
    Ok(model.trained_as(EstimatorKind::PaperLoss))
}

/// Adds the L2 penalty of `model` to a `loss` that ignores the scale of its `features`.
pub(super) fn with_l2(learner: &Learner, loss: Loss, model: &impl Module, features: Tensor<2>) -> Loss {
    let penalty = l2_penalty(model, learner.device()) * learner.objective.l2;
    match learner.representation.kind {
        // On weights that sum to 1, it would only favour even ones.
        RepresentationKind::Convex => loss,
        // Shrinking a linear map would cost the loss nothing.
        RepresentationKind::Linear => {
            loss.plus("l2", penalty * LINEAR_L2 / (features.var_bias(0).mean() + 1e-8))
        }
        _ => loss.plus("l2", penalty),
    }
}

/// What the features are scored against.
struct Scored<'a> {
    learner: &'a Learner<'a>,
    adjustment: &'a Adjustment<'a>,
    feed: Feed<'a>,
    sampler: Sampler<'a>,
    objective: CausalRep,
}

impl Scored<'_> {
    fn batch(&self, rows: &[usize], weights: Tensor<2>) -> Batch {
        Batch {
            confounders: upload_matrix(&self.adjustment.columns(rows), self.learner.device()),
            outcomes: upload_matrix(&self.learner.set.outcomes.of(rows), self.learner.device()),
            weights,
        }
    }
}

struct Features<'a, M> {
    scored: Scored<'a>,
    forward: fn(&M, Input) -> Tensor<2>,
}

impl<M: Module> Stage for Features<'_, M> {
    type Model = M;

    fn loss(&mut self, model: &M, _: usize, random: &mut Stream) -> Result<Loss, Error> {
        let scored = &self.scored;
        let learner = self.scored.learner;
        let rows = scored.sampler.draw(learner.training.batch_size, random);
        let features = (self.forward)(model, scored.feed.augmented(learner.training, &rows, random));
        // The sampler has already applied the weights.
        let batch = scored.batch(&rows, Tensor::ones([rows.len(), 1], learner.device()));
        let loss = self.scored.objective.loss(features.clone(), &batch)?;
        Ok(with_l2(learner, loss, model, features))
    }

    fn validate(&self, model: &M) -> Result<f64, Error> {
        let Scored { learner, adjustment, feed, objective, .. } = &self.scored;
        let rows = &learner.set.rows.validation;
        let features = feed.through(rows, |input| (self.forward)(model, input));
        let batch = self.scored.batch(rows, upload_weights(&adjustment.weights, rows, learner.device()));
        Ok(download(objective.partial_r2(features, &batch)?)?[0].into())
    }

    fn state(&self) -> Vec<f64> {
        self.scored.objective.state().to_vec()
    }

    fn load_state(&mut self, state: Vec<f64>) -> Option<()> {
        self.scored.objective.set_state(state);
        Some(())
    }
}
