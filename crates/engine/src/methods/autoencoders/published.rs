//! The recipe of the papers: whole rows, and a fixed KL weight.

use causalrep_metrics::Matrix;

use super::AutoencoderTrainer;
use super::objective::{Course, Objective};
use super::recipe::Recipe;
use crate::error::Error;
use crate::model::Autoencoder;
use crate::training::Schedule;

pub(super) fn train(
    autoencoders: &AutoencoderTrainer,
    name: &str,
    recipe: &Recipe,
) -> Result<Autoencoder, Error> {
    let AutoencoderTrainer { trainer, config, .. } = *autoencoders;
    let sampler = autoencoders.sampler()?;
    let whole = autoencoders.whole();
    let course = Course { steps: config.vae.steps, first_weight: 1.0, guide: None };
    let stage =
        Objective { autoencoders: *autoencoders, reconstruction: &whole, recipe, course, sampler: &sampler };
    let schedule = Schedule { is_annealed: false, ..autoencoders.schedule(course.steps) };
    let vae = autoencoders.train(name, stage, autoencoders.fresh(&whole, 0), &schedule)?;

    let axes = Matrix::identity(config.vae.latents, config.vae.latents);
    Ok(Autoencoder { vae, frame: whole.frame, axes, device: trainer.device().clone() })
}
