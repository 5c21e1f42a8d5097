//! CAUSAL-REP: train f against C, then predict from f alone.

use burn::prelude::*;
use causalrep_data::Stream;
use causalrep_models::{Convex, Input, Network, l2_penalty};
use causalrep_objectives::{self as objectives, Batch, CausalRep, Loss};
use causalrep_runs::config::{Form, RepresentationKind};

use super::{input_scale, readout, subset};
use crate::Error;
use crate::batches::{Feed, Sampler, download, upload_matrix, upload_weights};
use crate::job::Job;
use crate::model::{Model, architecture};
use crate::pinpoint::Adjustment;
use crate::trainer::{self, Schedule, Stage};

/// A linear map's L2 penalty is this many times `objective.l2`, for features of variance 1.
const LINEAR_L2: f64 = 40.0;

pub(super) fn train(job: &Job, stage: &str, form: Form, adjustment: &Adjustment) -> Result<Model, Error> {
    let config = job.config;
    let form = match form {
        Form::PartialR2 => objectives::Form::PartialR2,
        Form::Eq67 => objectives::Form::Eq67,
        Form::Eq21 => objectives::Form::Eq21,
        Form::Softmax => objectives::Form::Softmax,
    };
    let kind = config.representation.kind;
    // Eqs 27 and 28 combine the inputs as they are.
    let free = !matches!(kind, RepresentationKind::Convex | RepresentationKind::Subset);
    let scale = input_scale::of(job, adjustment, free);
    let scored = Scored {
        job,
        adjustment,
        feed: Feed::new(job, scale.as_deref()),
        sampler: Sampler::new(job, &adjustment.weights)?,
        objective: CausalRep::new(form, config.objective.ridge, config.objective.positivity),
    };
    let features = config.representation.feature_count(job.outcomes.width());
    let (mut random, schedule) = (job.random(&format!("{stage} weights")), Schedule::of(job));
    let network = match kind {
        RepresentationKind::Subset => subset::select(job, adjustment, features)?,
        RepresentationKind::Convex => {
            let start = Convex::new(job.inputs.width(), features, &mut random, job.device);
            let stage_of = Features { scored, forward: Convex::forward };
            trainer::fit((job.config.seed, job.monitor), stage, stage_of, start, &schedule)?.finished()
        }
        _ => {
            let start = architecture(&config.representation, job.preprocessor, features)
                .init(&mut random, job.device);
            let forward = |network: &Network, input: Input| network.forward(input);
            trainer::fit(
                (job.config.seed, job.monitor),
                stage,
                Features { scored, forward },
                start,
                &schedule,
            )?
        }
    };
    readout::on_features(job, network, scale, adjustment)
}

/// Adds the L2 penalty of `model` to a `loss` that ignores the scale of its `features`.
pub(super) fn with_l2(job: &Job, loss: Loss, model: &impl Module, features: Tensor<2>) -> Loss {
    let penalty = l2_penalty(model, job.device) * job.config.objective.l2;
    match job.config.representation.kind {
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
    job: &'a Job<'a>,
    adjustment: &'a Adjustment<'a>,
    feed: Feed<'a>,
    sampler: Sampler<'a>,
    objective: CausalRep,
}

impl Scored<'_> {
    fn batch(&self, rows: &[usize], weights: Tensor<2>) -> Batch {
        Batch {
            confounders: upload_matrix(&self.adjustment.columns(rows), self.job.device),
            outcomes: upload_matrix(&self.job.outcomes.of(rows), self.job.device),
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
        let (scored, job) = (&self.scored, self.scored.job);
        let rows = scored.sampler.draw(job.config.training.batch_size, random);
        let features = (self.forward)(model, scored.feed.augmented(&job.config.training, &rows, random));
        // The sampler has already applied the weights.
        let batch = scored.batch(&rows, Tensor::ones([rows.len(), 1], job.device));
        let loss = self.scored.objective.loss(features.clone(), &batch)?;
        Ok(with_l2(job, loss, model, features))
    }

    fn validate(&self, model: &M) -> Result<f64, Error> {
        let Scored { job, adjustment, feed, objective, .. } = &self.scored;
        let rows = &job.rows.validation;
        let features = feed.through(rows, |input| (self.forward)(model, input));
        let batch = self.scored.batch(rows, upload_weights(&adjustment.weights, rows, job.device));
        Ok(download(objective.partial_r2(features, &batch)?)?[0].into())
    }

    fn memory(&self) -> Vec<f64> {
        self.scored.objective.state().to_vec()
    }

    fn recall(&mut self, memory: Vec<f64>) -> Option<()> {
        self.scored.objective.set_state(memory);
        Some(())
    }
}
