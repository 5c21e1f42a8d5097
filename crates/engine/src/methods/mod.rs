//! The methods.
//!
//! [`needs`] is the one match from a method to what it needs and how it trains. A [`Plan`] sorts a config's
//! methods by those needs, which sets the order of training. Each method trains with a [`Learner`], which has
//! the rows and the settings of the network, and gives a [`Model`]; an autoencoder follows a `Recipe`.

mod autoencoders;
mod causal_rep;
mod choice;
mod erm;
#[cfg(feature = "pretrained")]
mod fine_tuning;
mod input_scale;
mod learner;
mod needs;
mod readout;
mod rivals;
mod subset;
mod supervised;
mod unsupervised;

use std::collections::BTreeMap;

use causalrep_data::Observed;
use causalrep_models::Network;
use causalrep_runs::config::{Method, Rivals, Views};
use causalrep_runs::metrics::EstimatorKind;

pub(crate) use autoencoders::{AutoencoderTrainer, Trained as TrainedCode};
pub(crate) use causal_rep::as_configured as causal_rep;
pub(crate) use erm::network as plain;
#[cfg(feature = "pretrained")]
pub(crate) use fine_tuning::train as fine_tune;
pub(crate) use learner::Learner;
pub(crate) use supervised::TrainOwn;
pub use supervised::Training;

use crate::error::Error;
use crate::model::{Model, TrainedVae};
use crate::pinpoint::{Adjustment, Confounder};
use crate::setup::Settled;
use crate::threads;
use autoencoders::Recipe;
use needs::{Needs, OnConfounder, OnGroups, OnLabels, Weights, needs};
use unsupervised::Pretext;

pub(crate) type Models = BTreeMap<Method, Model>;

/// What was learnt from views: the scale of the inputs, and the network.
pub(crate) type Features = BTreeMap<Method, (Option<Vec<f32>>, Network)>;

/// The methods of a run by what they need, each list in the config's order.
#[derive(Default)]
pub(crate) struct Plan {
    pub has_causal_rep: bool,
    autoencoders: Vec<(Method, Recipe)>,
    on_labels: Vec<(Method, OnLabels)>,
    on_groups: Vec<(Method, OnGroups)>,
    on_confounder: Vec<(Method, OnConfounder)>,
    on_vae: Vec<(Method, Weights)>,
    on_views: Vec<(Method, Pretext, Weights)>,
}

impl Plan {
    pub fn of(config: &Settled) -> Self {
        let mut plan = Self::default();
        for method in config.methods() {
            match needs(method, config) {
                Needs::Retraining => plan.has_causal_rep = true,
                Needs::Labels(train) => plan.on_labels.push((method, train)),
                Needs::Groups(train) => plan.on_groups.push((method, train)),
                Needs::Confounder(train) => plan.on_confounder.push((method, train)),
                Needs::Vae(weights) => plan.on_vae.push((method, weights)),
                Needs::Views(pretext, weights) => plan.on_views.push((method, pretext, weights)),
                Needs::RowsAlone(recipe) => plan.autoencoders.push((method, recipe)),
            }
        }
        plan
    }

    /// Hands each to `then` as soon as it is trained.
    pub fn train_autoencoders<R: Send>(
        &self,
        autoencoders: AutoencoderTrainer,
        then: impl Fn(TrainedCode) -> Result<R, Error> + Sync,
    ) -> Result<Vec<R>, Error> {
        autoencoders.train_all(&self.autoencoders, then)
    }

    /// The methods that know nothing of the confounder.
    pub fn train_baselines(
        &self,
        learner: &Learner,
        rivals: &Rivals,
        groups: &[Observed],
    ) -> Result<Models, Error> {
        let mut models = Models::new();
        for &(method, train) in &self.on_labels {
            models.insert(method, train(learner, &method.to_string(), rivals)?);
        }
        for &(method, train) in &self.on_groups {
            models.insert(
                method,
                train(learner, &method.to_string(), rivals, groups, models.get(&Method::Erm))?,
            );
        }
        Ok(models)
    }

    /// The methods that take the confounder as CAUSAL-REP has left it.
    pub fn train_controls(&self, learner: &Learner, confounder: &Confounder) -> Result<Models, Error> {
        let controls = self.on_confounder.iter();
        controls
            .map(|&(method, train)| Ok((method, train(learner, &method.to_string(), confounder)?)))
            .collect()
    }

    /// There is a `vae` whenever a method needs one.
    pub fn read_out_vae(
        &self,
        learner: &Learner,
        vae: Option<&TrainedVae>,
        confounder: &Confounder,
    ) -> Result<Models, Error> {
        let Some(vae) = vae else { return Ok(Models::new()) };
        let read_out = |&(method, weights): &(Method, Weights)| {
            Ok((method, readout::on_vae(learner, vae, &weights.of(learner, confounder)?)?))
        };
        self.on_vae.iter().map(read_out).collect()
    }

    /// One network for each set of methods that differ only in their read-outs. `blind` has no labels.
    pub fn train_on_views(
        &self,
        blind: &Learner,
        views: &Views,
        confounder: &Confounder,
    ) -> Result<Features, Error> {
        let adjustment = confounder.adjustment(blind.set, blind.objective.is_weighted());
        let pretexts = self.on_views.iter().map(|&(method, pretext, _)| (method.features_of(), pretext));
        let pretexts = Vec::from_iter(BTreeMap::from_iter(pretexts));
        let trained = threads::each(blind.trainer.backend(), &pretexts, |&(method, pretext)| {
            Ok((method, unsupervised::train(blind, &method.to_string(), pretext, views, &adjustment)?))
        })?;
        Ok(trained.into_iter().collect())
    }

    pub fn read_out_views(
        &self,
        learner: &Learner,
        features: &Features,
        confounder: &Confounder,
    ) -> Result<Models, Error> {
        let mut models = Models::new();
        for (source, (scale, network)) in features {
            for &(method, _, weights) in
                self.on_views.iter().filter(|(method, ..)| method.features_of() == *source)
            {
                let adjustment = Adjustment::weighing(weights.of(learner, confounder)?);
                let model = readout::on_features(learner, network.clone(), scale.clone(), &adjustment)?;
                let is_own = *source == Method::CausalRep;
                models
                    .insert(method, if is_own { model.trained_as(EstimatorKind::PaperLoss) } else { model });
            }
        }
        Ok(models)
    }
}
