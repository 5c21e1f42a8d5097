//! Features learnt from views of each row, with no label.

use burn::prelude::*;
use burn::tensor::activation::log_softmax;
use causalrep_data::Stream;
use causalrep_models::{Architecture, Network};
use causalrep_objectives::{Loss, UnsupervisedCausalRep, ViewForm, info_nce};
use causalrep_runs::config::{Form, Objective, Views};
use rand::seq::index;

use super::input_scale;
use super::learner::Learner;
use super::supervised::with_l2;
use crate::error::Error;
use crate::pinpoint::Adjustment;
use crate::rows::pick;
use crate::training::Stage;
use crate::training::upload_matrix;
use crate::training::{Viewer, repeated};

/// Held-out views are scored in batches of the training size, up to this many.
const VALIDATION_BATCHES: usize = 4;
/// `subject-id` has an output for each subject, so it trains on this many at most.
const MOST_NAMED: usize = 2048;

/// The task that stands in for a label.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pretext {
    /// Tell the rows apart given the confounder, without the inputs that it lies in.
    CausalRep,
    InfoNce,
    /// Say which row a view is of.
    NameSubject,
    /// The network stays as it starts.
    None,
}

/// What the inputs are multiplied by, and the feature network. Every pretext starts from the same one.
pub(super) fn train(
    learner: &Learner,
    name: &str,
    pretext: Pretext,
    views: &Views,
    adjustment: &Adjustment,
) -> Result<(Option<Vec<f32>>, Network), Error> {
    let Learner { set, trainer, .. } = *learner;
    let mut random = set.random("feature weights");
    let features = learner.representation.feature_count(1);
    let mut networks = vec![learner.layers(features).init(&mut random, trainer.device())];
    let mut subjects = &set.rows.fit[..];
    let mut scale = None;
    match pretext {
        Pretext::CausalRep => scale = input_scale::of(set, adjustment, false),
        Pretext::InfoNce => {}
        Pretext::NameSubject => {
            subjects = set.rows.sample(MOST_NAMED);
            let namer = Architecture::new([1, 1, features], &[], &[], subjects.len());
            networks.push(namer.init(&mut random, trainer.device()));
        }
        Pretext::None => return Ok((None, networks.swap_remove(0))),
    }
    let viewer = Viewer::new(set, trainer.feed(scale.as_deref()), views);
    let mut stage = OnViews { learner, pretext, views, adjustment, subjects, viewer };
    let network = trainer.fit(name, &mut stage, networks, &learner.schedule())?.swap_remove(0);
    Ok((scale, network))
}

struct OnViews<'a> {
    learner: &'a Learner<'a>,
    pretext: Pretext,
    views: &'a Views,
    adjustment: &'a Adjustment<'a>,
    subjects: &'a [usize],
    viewer: Viewer<'a>,
}

impl OnViews<'_> {
    fn label_free_loss(&self, features: Tensor<2>, rows: &[usize]) -> Result<Loss, Error> {
        let Views { count, temperature, .. } = *self.views;
        match self.pretext {
            Pretext::CausalRep => {
                let Objective { form, ridge, positivity, .. } = *self.learner.objective;
                let form = match form {
                    Form::Eq67 => ViewForm::Eq36,
                    Form::Softmax => ViewForm::Softmax { temperature },
                    Form::PartialR2 | Form::Eq21 => ViewForm::Joint,
                };
                let confounders = upload_matrix(&self.adjustment.columns(rows), self.learner.device());
                Ok(UnsupervisedCausalRep::new(form, ridge, positivity).loss(features, &confounders, count)?)
            }
            // A held-out subject cannot be named, so that pretext is validated by InfoNCE.
            Pretext::InfoNce | Pretext::NameSubject | Pretext::None => {
                Ok(Loss::new("info-nce", info_nce(features, count, temperature)?))
            }
        }
    }
}

impl Stage for OnViews<'_> {
    /// The features, then the layer that names the subject if there is one.
    type Model = Vec<Network>;

    fn loss(&mut self, networks: &Vec<Network>, _: usize, random: &mut Stream) -> Result<Loss, Error> {
        let all = self.subjects.len();
        // Without replacement: a row drawn twice would have to be told from itself.
        let drawn = index::sample(random, all, self.learner.training.batch_size.min(all)).into_vec();
        let places = repeated(&drawn, self.views.count);
        let rows = pick(self.subjects, &places);
        let features = networks[0].forward(self.viewer.of(&rows, random));
        let loss = match networks.get(1) {
            Some(namer) => {
                let names: Vec<i32> = places.iter().map(|&place| place as i32).collect();
                let names = Tensor::<2, Int>::from_data(
                    TensorData::new(names, [rows.len(), 1]),
                    self.learner.device(),
                );
                Loss::new(
                    "cross-entropy",
                    -log_softmax(namer.forward(features.clone()), 1).gather(1, names).mean(),
                )
            }
            None => self.label_free_loss(features.clone(), &rows)?,
        };
        Ok(with_l2(self.learner, Some(self.learner.representation.kind), loss, &networks[0], features))
    }

    fn validate(&self, networks: &Vec<Network>) -> Result<f64, Error> {
        let held_out = &self.learner.set.rows.validation;
        let batches = held_out
            .chunks_exact(self.learner.training.batch_size.min(held_out.len()))
            .take(VALIDATION_BATCHES);
        let mut random = self.learner.set.random("validation views");
        let count = batches.len();
        let mut sum = 0.0;
        for subjects in batches {
            let rows = repeated(subjects, self.views.count);
            let loss =
                self.label_free_loss(networks[0].forward(self.viewer.of(&rows, &mut random)), &rows)?;
            sum += loss.sum()?;
        }
        Ok(-sum / count as f64)
    }
}
