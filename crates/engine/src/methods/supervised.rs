//! Training a network on the labelled rows, under an adjustment. CAUSAL-REP, the plain model and a user's own all go through it.

use std::cell::Cell;
use std::marker::PhantomData;

use burn::prelude::*;
use causalrep_data::{Form as InputForm, Stream};
use causalrep_models::{Network, l2_penalty};
use causalrep_objectives::{self as objectives, Batch, CausalRep, Loss};
use causalrep_runs::config::{Form, RepresentationKind};
use causalrep_runs::metrics::EstimatorKind;

use super::learner::Learner;
use super::{input_scale, readout};
use crate::error::Error;
use crate::linear::LINEAR_L2;
use crate::losses::Criterion;
use crate::model::{Features, Model, OwnNetwork};
use crate::pinpoint::Adjustment;
use crate::training::{Feed, Sampler, Schedule, Stage, download, upload_matrix, upload_weights};

/// Trains a network of the user's.
pub(crate) type TrainOwn<'a> = &'a (dyn Fn(&Training) -> Result<OwnNetwork, Error> + Sync);

/// The training rows, adjusted for the shortcuts that were found, and the trainer.
///
/// Rows are drawn by their weights, and lack any inputs or directions that were taken out. No test row can be reached from here.
pub struct Training<'a> {
    learner: &'a Learner<'a>,
    adjustment: &'a Adjustment<'a>,
    pub(super) name: &'a str,
    pub(super) scale: Option<Vec<f32>>,
    pub(super) erased: Option<Tensor<2>>,
    pub(super) schedule: Schedule,
    /// That of a built-in network whose loss ignores the scale of its features.
    pub(super) kind: Option<RepresentationKind>,
    fitted: Cell<usize>,
}

impl<'a> Training<'a> {
    /// Of the rows as they are.
    pub(super) fn unscaled(learner: &'a Learner<'a>, adjustment: &'a Adjustment<'a>, name: &'a str) -> Self {
        Self {
            learner,
            adjustment,
            name,
            scale: None,
            erased: None,
            schedule: learner.schedule(),
            kind: None,
            fitted: Cell::new(0),
        }
    }

    /// With `weighs_terms`, a term of a text is scaled by how much it tells.
    pub(super) fn new(
        learner: &'a Learner<'a>,
        adjustment: &'a Adjustment<'a>,
        name: &'a str,
        weighs_terms: bool,
    ) -> Result<Self, Error> {
        let (scale, erased) = (
            input_scale::of(learner.set, adjustment, weighs_terms),
            input_scale::erased(learner, adjustment)?,
        );
        Ok(Self { scale, erased, ..Self::unscaled(learner, adjustment, name) })
    }

    /// Where to build a network.
    pub fn device(&self) -> &Device {
        self.learner.device()
    }

    /// The values in a row.
    pub fn inputs(&self) -> usize {
        self.learner.set.inputs.width()
    }

    /// The height, width and channels of a row, if it is an image.
    pub fn image(&self) -> Option<[usize; 3]> {
        let InputForm::Images(shape) = self.learner.set.form() else { return None };
        Some([shape.height, shape.width, shape.channels])
    }

    /// The columns of a batch's `outcomes`: one for each class, or one for a standardised number.
    pub fn outputs(&self) -> usize {
        self.learner.set.outcomes.width()
    }

    /// The CAUSAL-REP loss, as `[objective]` describes it.
    pub fn causal_rep_loss(&self) -> CausalRep {
        self.loss_of_form(self.learner.objective.form)
    }

    pub(super) fn loss_of_form(&self, form: Form) -> CausalRep {
        let form = match form {
            Form::PartialR2 => objectives::Form::PartialR2,
            Form::Eq67 => objectives::Form::Eq67,
            Form::Eq21 => objectives::Form::Eq21,
            Form::Softmax => objectives::Form::Softmax,
        };
        CausalRep::new(form, self.learner.objective.ridge, self.learner.objective.positivity)
    }

    /// Trains `network` by `criterion` plus the penalty `objective.l2`, as `[training]` says, and gives it as it scored best.
    ///
    /// It logs its steps and saves checkpoints, and goes on from those in a run that is resumed. Each call is a stage of its own.
    pub fn fit<M: Features>(&self, network: M, mut criterion: impl Criterion) -> Result<M, Error> {
        let name = match self.fitted.replace(self.fitted.get() + 1) {
            0 => self.name.to_owned(),
            earlier => format!("{} {}", self.name, earlier + 1),
        };
        let sampler = Sampler::new(self.learner.set, &self.adjustment.weights)?;
        let mut stage =
            Supervised { training: self, sampler, criterion: &mut criterion, network: PhantomData };
        self.learner.trainer.fit(&name, &mut stage, network, &self.schedule)
    }

    pub(super) fn feed(&self) -> Feed<'_> {
        self.learner.trainer.feed(self.scale.as_deref()).erasing(self.erased.as_ref())
    }

    pub(crate) fn own<M: Features + 'static>(&self, network: &M) -> OwnNetwork {
        OwnNetwork::new(network, self.inputs(), self.erased.clone())
    }

    fn batch(&self, rows: &[usize], weights: Tensor<2>) -> Batch {
        // A criterion of the user's is promised the confounder as it is.
        let confounders = match self.kind {
            Some(_) => self.adjustment.beyond_label(self.learner.set, rows),
            None => self.adjustment.columns(rows),
        };
        Batch {
            confounders: upload_matrix(&confounders, self.device()),
            outcomes: upload_matrix(&self.learner.set.outcomes.of(rows), self.device()),
            weights,
        }
    }
}

/// The user's network, with a linear head on its features.
pub(super) fn own_model(
    learner: &Learner,
    stage: &str,
    adjustment: &Adjustment,
    train: TrainOwn,
) -> Result<Model, Error> {
    let training = Training::new(learner, adjustment, stage, false)?;
    learner.device().seed(learner.set.seed);
    let mut model = readout::unread(learner, Network::default(), training.scale.clone());
    model.own = Some(train(&training)?);
    Ok(readout::onto(learner, model, adjustment)?.trained_as(EstimatorKind::OwnNetwork))
}

/// Adds the L2 penalty of `model` to its `loss`. With a `kind`, that loss ignores the scale of the `features`.
pub(super) fn with_l2(
    learner: &Learner,
    kind: Option<RepresentationKind>,
    loss: Loss,
    model: &impl Module,
    features: Tensor<2>,
) -> Loss {
    let penalty = || l2_penalty(model, learner.device()) * learner.objective.l2;
    match kind {
        // On weights that sum to 1, it would only favour even ones.
        Some(RepresentationKind::Convex) => loss,
        // Shrinking a linear map would cost the loss nothing.
        Some(RepresentationKind::Linear) => {
            loss.plus("l2", penalty() * LINEAR_L2 / (features.var_bias(0).mean() + 1e-8))
        }
        _ => loss.plus("l2", penalty()),
    }
}

struct Supervised<'a, M> {
    training: &'a Training<'a>,
    sampler: Sampler<'a>,
    criterion: &'a mut dyn Criterion,
    network: PhantomData<M>,
}

impl<M: Features> Stage for Supervised<'_, M> {
    type Model = M;

    fn loss(&mut self, network: &M, _: usize, random: &mut Stream) -> Result<Loss, Error> {
        let (training, learner) = (self.training, self.training.learner);
        let rows = self.sampler.draw(learner.training.batch_size, random);
        let features =
            network.of_input(training.feed().augmented(learner.training, &rows, random), training.inputs());
        // The sampler has already applied the weights.
        let batch = training.batch(&rows, Tensor::ones([rows.len(), 1], learner.device()));
        Ok(with_l2(learner, training.kind, self.criterion.loss(features.clone(), &batch)?, network, features))
    }

    fn validate(&self, network: &M) -> Result<f64, Error> {
        let (training, rows) = (self.training, &self.training.learner.set.rows.validation);
        let features = training.feed().through(rows, |input| network.of_input(input, training.inputs()));
        let batch =
            training.batch(rows, upload_weights(&training.adjustment.weights, rows, training.device()));
        Ok(download(self.criterion.score(features, &batch)?)?.first().map_or(f64::NAN, |&score| score.into()))
    }

    fn state(&self) -> Vec<f64> {
        self.criterion.state()
    }

    fn load_state(&mut self, state: Vec<f64>) -> Option<()> {
        self.criterion.load_state(state)
    }
}
