//! The recipe of the papers: whole rows, and a fixed KL weight. `support-vae` adds its own steps.

use causalrep_metrics::Matrix;

use super::neighbours::Neighbours;
use super::objective::{Course, Objective};
use super::recipe::{Axes, Recipe};
use super::{Workshop, turn};
use crate::error::Error;
use crate::model::Autoencoder;
use crate::training::{Sampler, Schedule};

pub(super) fn train(workshop: &Workshop, name: &str, recipe: &Recipe) -> Result<Autoencoder, Error> {
    let Workshop { set, trainer, config } = *workshop;
    let turns = recipe.axes == Axes::SmallestBox;
    let neighbours = if recipe.flatten > 0.0 || turns {
        Neighbours::among(set.inputs, &set.rows.fit, &mut set.random("principal directions"))?
    } else {
        None
    };
    let sampler = match &neighbours {
        Some(neighbours) => Sampler::over(&set.rows.fit, neighbours.even_weights(recipe.flatten))?,
        None => workshop.sampler()?,
    };
    let whole = workshop.whole();
    let course = Course { steps: config.vae.steps, first_weight: 1.0, guide: None };
    let stage = Objective { workshop: *workshop, reconstruction: &whole, recipe, course, sampler: &sampler };
    let schedule = Schedule { is_annealed: false, ..workshop.schedule(course.steps) };
    let vae = workshop.train(name, stage, workshop.fresh(&whole, 0), &schedule)?;

    let axes = Matrix::identity(config.vae.latents, config.vae.latents);
    let mut model = Autoencoder { vae, frame: whole.frame, axes, device: trainer.device().clone() };
    if let Some(neighbours) = neighbours.filter(|_| turns) {
        model.axes = turn::axes(set, &model, &neighbours)?;
    }
    Ok(model)
}
