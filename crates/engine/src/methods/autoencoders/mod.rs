//! The disentangling autoencoders.
//!
//! Each is a [`Recipe`]: a weight on the KL term, perhaps a [`Penalty`], and the steps of `support-vae`. Those
//! weigh the rows by their `neighbours`, open the latents in turn (`growth`), and rotate the code (`turn`). One
//! `objective` trains them all.

mod growth;
mod neighbours;
mod objective;
mod recipe;
mod turn;

use causalrep_metrics::linalg::{Matrix, Operator};
use causalrep_models::{Architecture, Vae};
use causalrep_runs::config;

pub(super) use recipe::{Penalty, Recipe};

use crate::error::Error;
use crate::model::{Autoencoder, Frame, likelihood, vae_architectures};
use crate::rows::TrainingSet;
use crate::training::{Sampler, Schedule, Trainer};
use neighbours::Neighbours;
use objective::{Networks, Objective};

const CHECKS: usize = 25;
const COOL_DOWN: f64 = 0.3;
/// Enough for the mean row.
const SAMPLE_ROWS: usize = 6000;

impl Recipe {
    pub fn train(
        &self,
        name: &str,
        set: &TrainingSet,
        trainer: &Trainer,
        settings: &config::Vae,
        penalties: &config::Penalty,
    ) -> Result<Autoencoder, Error> {
        let device = trainer.device();
        let neighbours = if self.flatten > 0.0 || self.turn {
            Neighbours::among(set.inputs, &set.rows.fit, &mut set.random("principal directions"))?
        } else {
            None
        };
        let weights = match &neighbours {
            Some(neighbours) => neighbours.even_weights(self.flatten),
            None => vec![1.0; set.rows.fit.len()],
        };
        let sampler = Sampler::over(&set.rows.fit, weights)?;
        let [mean, _] = set.block(set.rows.sample(SAMPLE_ROWS)).moments();
        let frame = Frame::new(likelihood(settings, set.preprocessor), &mean, device);

        // Every method starts from the same weights.
        let vae =
            Vae::new(&vae_architectures(settings, set.preprocessor), &mut set.random("vae weights"), device);
        let critic = matches!(self.penalty, Some((Penalty::Critic, _))).then(|| {
            let layers = Architecture::new([1, 1, settings.latents], &[], &penalties.critic, 1);
            layers.init(&mut set.random("critic weights"), device)
        });
        let schedule = Schedule {
            steps: settings.steps,
            learning_rate: settings.learning_rate,
            averaging: 0.0,
            check_every: settings.steps.div_ceil(CHECKS),
            checks_early: false,
            patience: None,
            cool_down: COOL_DOWN,
            draws: None,
        };
        let mut stage = Objective {
            set,
            feed: trainer.feed(None),
            settings,
            penalties,
            recipe: self,
            frame: &frame,
            sampler: &sampler,
        };
        let trained = trainer.fit(name, &mut stage, Networks { vae, critic }, &schedule)?;

        let axes = Matrix::identity(settings.latents, settings.latents);
        let mut model = Autoencoder { vae: trained.vae, frame, axes, device: device.clone() };
        if let Some(neighbours) = neighbours.filter(|_| self.turn) {
            model.axes = turn::axes(set, &model, &neighbours)?;
        }
        Ok(model)
    }
}
