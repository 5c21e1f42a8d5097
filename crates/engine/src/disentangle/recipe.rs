//! Each method as a choice of parts, and the training of one.

use burn::prelude::*;
use causalrep_metrics::linalg::{Matrix, Operator};
use causalrep_models::{Architecture, Vae};
use causalrep_objectives::Scaling;
use causalrep_runs::Config;
use causalrep_runs::config::{Method, SupportPenalty};

use super::autoencoder::{Autoencoder, Frame};
use super::neighbours::Neighbours;
use super::objective::{Networks, Objective, Penalty};
use super::{Job, turn};
use crate::Error;
use crate::batches::Sampler;
use crate::block::Block;
use crate::model::{likelihood, vae_architectures};
use crate::trainer::{self, Schedule};

const CHECKS: usize = 25;
const COOL_DOWN: f64 = 0.3;
/// Enough for the mean row.
const SAMPLE_ROWS: usize = 6000;

pub(super) struct Recipe {
    /// The weight of the KL term.
    pub beta: f64,
    /// With its weight.
    pub penalty: Option<(Penalty, f64)>,
    /// The other fields are those of `[support_vae]`, and off for the published methods.
    pub penalty_rows: usize,
    pub growth: f64,
    flatten: f64,
    turn: bool,
}

impl Recipe {
    fn of(method: Method, config: &Config) -> Self {
        let (weights, own) = (&config.penalty, &config.support_vae);
        let plain =
            Self { beta: 1.0, penalty: None, penalty_rows: 0, growth: 0.0, flatten: 0.0, turn: false };
        let with = |penalty, weight| Self { penalty: Some((penalty, weight)), ..plain };
        match method {
            Method::BetaVae => Self { beta: weights.beta_vae, ..plain },
            Method::FactorVae => with(Penalty::Critic, weights.factor_vae),
            Method::BetaTcvae => with(Penalty::TotalCorrelation, weights.beta_tcvae - 1.0),
            Method::IossVae => with(Penalty::Ioss, weights.ioss_vae),
            Method::Hfs => with(Penalty::Hausdorff(Scaling::Raw), weights.hfs),
            Method::SupportVae => Self {
                beta: own.beta,
                penalty: match own.penalty {
                    SupportPenalty::None => None,
                    SupportPenalty::Ranks => Some((Penalty::Hausdorff(Scaling::Ranks), own.weight)),
                    SupportPenalty::Standardised => {
                        Some((Penalty::Hausdorff(Scaling::Standardised), own.weight))
                    }
                    SupportPenalty::TotalCorrelation => Some((Penalty::TotalCorrelation, own.weight)),
                },
                penalty_rows: own.penalty_rows,
                growth: own.growth,
                flatten: own.flatten,
                turn: own.turn,
            },
            _ => plain,
        }
    }
}

pub(super) fn train(job: &Job, method: Method) -> Result<Autoencoder, Error> {
    let (&Job { config, inputs, device, .. }, recipe) = (job, Recipe::of(method, job.config));
    let neighbours = if recipe.flatten > 0.0 || recipe.turn {
        Neighbours::among(inputs, &job.rows.fit, &mut job.random("principal directions"))?
    } else {
        None
    };
    let weights = match &neighbours {
        Some(neighbours) => neighbours.even_weights(recipe.flatten),
        None => vec![1.0; job.rows.fit.len()],
    };
    let sampler = Sampler::over(&job.rows.fit, weights)?;
    let [mean, _] = Block::new(inputs, job.rows.sample(SAMPLE_ROWS)).moments();
    let frame = Frame::new(likelihood(&config.vae, job.preprocessor), &mean, device);

    // Every method starts from the same weights.
    let vae =
        Vae::new(&vae_architectures(&config.vae, job.preprocessor), &mut job.random("vae weights"), device);
    let critic = matches!(recipe.penalty, Some((Penalty::Critic, _))).then(|| {
        let layers = Architecture::new([1, 1, config.vae.latents], &[], &config.penalty.critic, 1);
        layers.init(&mut job.random("critic weights"), device)
    });
    let schedule = Schedule {
        steps: config.vae.steps,
        learning_rate: config.vae.learning_rate,
        averaging: 0.0,
        check_every: config.vae.steps.div_ceil(CHECKS),
        checks_early: false,
        patience: None,
        cool_down: COOL_DOWN,
    };
    let stage = Objective { job, recipe: &recipe, frame: &frame, sampler: &sampler };
    let trained = trainer::fit(
        (config.seed, job.monitor),
        &method.to_string(),
        stage,
        Networks { vae, critic },
        &schedule,
    )?;

    let axes = Matrix::identity(config.vae.latents, config.vae.latents);
    let mut model = Autoencoder { vae: trained.vae, frame, axes, device: Device::clone(device) };
    if let Some(neighbours) = neighbours.filter(|_| recipe.turn) {
        model.axes = turn::axes(job, &model, &neighbours)?;
    }
    Ok(model)
}
