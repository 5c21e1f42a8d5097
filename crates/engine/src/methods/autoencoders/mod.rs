//! The disentangling autoencoders.
//!
//! Each is a [`Recipe`]: a weight on the KL term, perhaps a [`Penalty`], and what is done to the trained code. One
//! `objective` trains them all, in an [`AutoencoderTrainer`], on some `reconstruction` of the rows. That is `published`, on whole
//! rows, or `annealed`, on their `components`, from an `isomap` start or with a `broadcast` decoder, which may have a `pose`. `box_vae` goes on from there.

mod agreement;
mod annealed;
mod box_vae;
mod broadcast;
mod components;
mod ica;
mod isomap;
mod neighbours;
mod objective;
mod pose;
mod published;
mod recipe;
mod recoding;
mod reconstruction;
mod trainer;

use causalrep_runs::config::{Decoder, Method, RecipeKind};
use causalrep_runs::disentanglement::Starts;

pub(super) use recipe::{Axes, Penalty, Recipe};
pub(crate) use trainer::AutoencoderTrainer;

use crate::error::Error;
use crate::model::Autoencoder;
use crate::threads;
use annealed::Annealed;

pub(crate) struct Trained {
    pub method: Method,
    pub model: Autoencoder,
    /// Of `box-vae`.
    pub starts: Option<Starts>,
    /// The one that it trained with, under the annealed recipe.
    pub decoder: Option<Decoder>,
}

impl AutoencoderTrainer<'_> {
    /// Trains each of `recipes`, and hands it to `then` on the same thread.
    pub(super) fn train_all<R: Send>(
        &self,
        recipes: &[(Method, Recipe)],
        then: impl Fn(Trained) -> Result<R, Error> + Sync,
    ) -> Result<Vec<R>, Error> {
        let anneals = |method: Method| self.config.recipe_of(method) == RecipeKind::Annealed;
        let components = (recipes.iter().any(|(method, _)| anneals(*method)))
            .then(|| Annealed::components(self))
            .transpose()?;
        let shared = components.as_ref().map(|components| Annealed::new(self, components)).transpose()?;
        // Its starts share out the threads themselves.
        let boxed = match (&shared, recipes.iter().find(|(_, recipe)| recipe.axes == Axes::Box)) {
            (Some((annealed, plain)), Some((method, _))) => {
                Some(box_vae::train(&method.to_string(), annealed, plain)?)
            }
            _ => None,
        };
        threads::each(self.trainer.backend(), recipes, |&(method, ref recipe)| {
            let (name, shared) = (method.to_string(), shared.as_ref().filter(|_| anneals(method)));
            let (mut model, starts) = match (shared, &boxed) {
                (_, Some((model, starts))) if recipe.axes == Axes::Box => {
                    (model.clone(), Some(starts.clone()))
                }
                (Some((annealed, plain)), _) if recipe.is_plain() => (annealed.finish(&name, plain)?, None),
                (Some((annealed, _)), _) => {
                    (annealed.finish(&name, &annealed.train(&name, recipe, 0)?)?, None)
                }
                (None, _) => (published::train(self, &name, recipe)?, None),
            };
            if recipe.axes == Axes::Independent {
                model.axes = ica::axes(self.set, &model)?;
            }
            then(Trained { method, model, starts, decoder: shared.map(|(annealed, _)| annealed.decoder()) })
        })
    }
}
