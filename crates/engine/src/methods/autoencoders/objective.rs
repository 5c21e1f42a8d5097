//! The loss of one step: the negative ELBO of a batch, and a penalty on its code.

use burn::prelude::*;
use causalrep_data::Stream;
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_models::{Network, Posterior, Vae};
use causalrep_objectives::{self as objectives, Loss, kl_divergence};
use rand::RngExt;
use rand::seq::SliceRandom;

use super::AutoencoderTrainer;
use super::recipe::{Penalty, Recipe};
use super::reconstruction::Reconstruction;
use crate::error::Error;
use crate::rows::pick;
use crate::training::{Sampler, Stage, download, noise, upload, upload_matrix};

/// The share of the steps over which an annealed KL weight falls.
const ANNEALING: f64 = 0.5;
/// The share of the steps over which a guide lets go,
const GUIDING: f64 = 0.3;
/// and its first weight, in nats for each squared standard deviation.
const GUIDE_WEIGHT: f64 = 1700.0;

#[derive(Module, Debug)]
pub(super) struct Networks {
    pub vae: Vae,
    pub critic: Option<Network>,
}

/// How the loss changes over the steps.
#[derive(Clone, Copy)]
pub(super) struct Course<'a> {
    pub steps: usize,
    /// The KL weight falls geometrically from this multiple of its last value.
    pub first_weight: f64,
    pub guide: Option<&'a Guide>,
}

/// What the first latents of some rows are drawn towards, early in training.
pub(super) struct Guide {
    pub rows: Vec<usize>,
    pub code: Matrix,
    /// How much each of its columns counts.
    pub strengths: Vec<f64>,
}

impl Guide {
    /// Each column of `code` gets the prior's mean and variance.
    pub fn new(rows: Vec<usize>, code: &Matrix) -> Self {
        let [means, variances] = code.moments();
        let standard = |i, j| (code[(i, j)] - means[j]) / variances[j].sqrt().max(1e-12);
        Self {
            rows,
            code: Matrix::from_fn(code.nrows(), code.ncols(), standard),
            strengths: vec![1.0; code.ncols()],
        }
    }
}

pub(super) struct Objective<'a> {
    pub autoencoders: AutoencoderTrainer<'a>,
    pub reconstruction: &'a dyn Reconstruction,
    pub recipe: &'a Recipe,
    pub course: Course<'a>,
    pub sampler: &'a Sampler<'a>,
}

/// The negative ELBO of `rows`.
pub(super) fn plain_loss(
    reconstruction: &dyn Reconstruction,
    vae: &Vae,
    rows: &[usize],
    random: &mut Stream,
) -> Loss {
    let (inputs, posterior) = reconstruction.encode(vae, rows);
    let draws = draw(&posterior, random);
    let divergence = kl_divergence(posterior.mean, posterior.log_variance).sum() / rows.len() as f64;
    Loss::new("reconstruction", reconstruction.misfit(vae, draws, inputs, rows, random))
        .plus("kl", divergence)
}

fn draw(posterior: &Posterior, random: &mut Stream) -> Tensor<2> {
    posterior.draw(noise(posterior.mean.dims(), random, &posterior.mean.device().without_autodiff()))
}

impl Objective<'_> {
    fn device(&self) -> &Device {
        self.autoencoders.trainer.device()
    }

    fn penalised(
        &self,
        loss: Loss,
        model: &Networks,
        (posterior, draws): (Posterior, Tensor<2>),
        random: &mut Stream,
    ) -> Result<Loss, Error> {
        let Some((penalty, weight)) = self.recipe.penalty else { return Ok(loss) };
        let latents = draws.dims()[1];
        let penalties = &self.autoencoders.config.penalty;
        Ok(match (penalty, &model.critic) {
            (Penalty::Critic, Some(critic)) => {
                // Each side sees the other as a constant, so one step of Adam serves both.
                let fixed = draws.clone().without_autodiff();
                let judged =
                    [fixed.clone(), self.shuffled(fixed, random)?].map(|draws| critic.forward(draws));
                let [joint, shuffled] = judged;
                loss.plus("total correlation", critic.valid().forward(draws).mean() * weight)
                    .plus("critic", objectives::critic_loss(joint, shuffled))
            }
            (Penalty::Critic | Penalty::TotalCorrelation, _) => loss.plus(
                "total correlation",
                objectives::total_correlation(draws, posterior.mean, posterior.log_variance) * weight,
            ),
            (Penalty::Ioss, _) => {
                let probes: Vec<f32> = random.random_iter().take(penalties.probes * latents).collect();
                loss.plus("ioss", objectives::ioss_penalty(posterior.mean, &probes, penalties.trim)? * weight)
            }
            (Penalty::Hausdorff, _) => {
                loss.plus("hausdorff", objectives::hausdorff_penalty(posterior.mean)? * weight)
            }
        })
    }

    fn shuffled(&self, draws: Tensor<2>, random: &mut Stream) -> Result<Tensor<2>, Error> {
        let rows = draws.dims()[0];
        let mut columns = download(draws.transpose())?;
        columns.chunks_mut(rows).for_each(|column| column.shuffle(random));
        Ok(upload(columns, rows, self.device()).transpose())
    }
}

impl Stage for Objective<'_> {
    type Model = Networks;

    fn loss(&mut self, model: &Networks, step: usize, random: &mut Stream) -> Result<Loss, Error> {
        let beta = self.recipe.beta;
        let Course { steps, first_weight, guide } = self.course;
        let (done, batch) = ((step - 1) as f64 / steps as f64, self.autoencoders.config.vae.batch_size);
        let guided = guide.filter(|_| done < GUIDING).map(|guide| {
            (guide, Vec::from_iter((0..batch).map(|_| random.random_range(0..guide.rows.len()))))
        });
        let rows = guided
            .as_ref()
            .map_or_else(|| self.sampler.draw(batch, random), |(guide, places)| pick(&guide.rows, places));
        let (inputs, posterior) = self.reconstruction.encode(&model.vae, &rows);
        let draws = draw(&posterior, random);

        let beta = (beta * first_weight.powf((1.0 - done / ANNEALING).max(0.0))) as f32;
        let divergence =
            kl_divergence(posterior.mean.clone(), posterior.log_variance.clone()) * beta.max(1e-9);
        let mut loss = Loss::new(
            "reconstruction",
            self.reconstruction.misfit(&model.vae, draws.clone(), inputs, &rows, random),
        )
        .plus("kl", divergence.sum() / batch as f64);
        if let Some((Guide { code, strengths, .. }, places)) = guided {
            let gaps = posterior.mean.clone().narrow(1, 0, code.ncols())
                - upload_matrix(&linalg::select(code, &places), self.device());
            loss = loss.plus(
                "guide",
                (gaps.square()
                    * upload_matrix(&linalg::from_rows(strengths, strengths.len()), self.device()))
                .sum()
                    * (GUIDE_WEIGHT * (1.0 - done / GUIDING).powi(2) / batch as f64),
            );
        }
        self.penalised(loss, model, (posterior, draws), random)
    }

    fn validate(&self, model: &Networks) -> Result<f64, Error> {
        let (set, rows) = (self.autoencoders.set, self.autoencoders.validation_rows());
        Ok(-plain_loss(self.reconstruction, &model.vae, rows, &mut set.random("vae validation")).sum()?)
    }
}
