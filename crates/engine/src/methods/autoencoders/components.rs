//! The rows by their leading principal components, so that a step costs the same however wide they are.

use burn::prelude::*;
use causalrep_data::{Dense, ImageShape, Inputs, Stream};
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_models::{Architecture, Posterior, Principal, Vae};
use causalrep_runs::config;

use super::reconstruction::Reconstruction;
use crate::error::Error;
use crate::model::Window;
use crate::rows::TrainingSet;
use crate::training::Feed;

const MOST_COMPONENTS: usize = 64;
const FITTED_ROWS: usize = 6000;
const BACKGROUND_ROWS: usize = 511;
const CHUNK: usize = 4096;
/// The mean variance of a component, as the networks read it.
const VARIANCE: f64 = 0.5;

pub(super) struct Components<'a> {
    /// If there is one, the components are of what it shows.
    pub window: Option<Window>,
    /// The mean row.
    pub mean: Vec<f64>,
    /// From a row less the mean to its components.
    pub basis: Matrix,
    /// The components of every row.
    values: Inputs,
    /// The variance of whole rows, and the part of it that the components leave out, on their scale.
    variance: f64,
    left_out: f64,
    /// What predicting the mean row costs, in nats.
    pub detail: f64,
    pub device: &'a Device,
}

impl<'a> Components<'a> {
    pub fn of(set: &TrainingSet, detail: f64, device: &'a Device) -> Result<Self, Error> {
        Self::of_rows(set, |rows| Ok(set.block(rows)), (&set.all_rows(), detail), device)
    }

    pub fn in_window(
        set: &TrainingSet,
        shape: ImageShape,
        detail: f64,
        device: &'a Device,
    ) -> Result<Self, Error> {
        let window = Window::of(shape, &set.inputs.batch(set.rows.sample(BACKGROUND_ROWS)), device);
        let feed = Feed::new(set.inputs, None, device);
        let read = |rows: &[usize]| feed.map(rows, |input| window.read(input.dense(shape.values())));
        let components = Self::of_rows(set, read, (&set.all_rows(), detail), device)?;
        Ok(Self { window: Some(window), ..components })
    }

    fn of_rows<'b, Rows: Operator>(
        set: &'b TrainingSet,
        read: impl Fn(&'b [usize]) -> Result<Rows, Error>,
        (all, detail): (&'b [usize], f64),
        device: &'a Device,
    ) -> Result<Self, Error> {
        let sample = read(set.rows.sample(FITTED_ROWS))?;
        let Principal { mean, eigenvalues, directions, total_variance } =
            Principal::fit(&sample, MOST_COMPONENTS, &mut set.random("principal directions"))?;
        let (count, kept) = (eigenvalues.len(), eigenvalues.iter().sum::<f64>().max(1e-12));
        let growth = VARIANCE * count as f64 / kept;
        let basis = directions * growth.sqrt();
        let centre = linalg::from_rows(&mean, mean.len()).times(&basis);
        let centre: Vec<f64> = centre.row(0).iter().copied().collect();
        let mut values = Vec::new();
        for rows in all.chunks(CHUNK) {
            values.extend(linalg::gather(&linalg::minus(&read(rows)?.times(&basis), &centre), 0..rows.len()));
        }
        let values = Inputs::Dense(Dense::new(count, values)?);
        let total = total_variance.max(kept);
        Ok(Self {
            window: None,
            mean,
            basis,
            values,
            variance: total * growth,
            left_out: (total - kept) * growth,
            detail,
            device,
        })
    }

    pub fn feed(&self) -> Feed<'_> {
        Feed::new(&self.values, None, self.device)
    }

    /// The posterior means of `rows`, and the logs of their variances.
    pub fn posterior(&self, vae: &Vae, rows: &[usize]) -> Result<[Matrix; 2], Error> {
        let both = self.feed().map(rows, |input| {
            let Posterior { mean, log_variance } = vae.encode(input);
            Tensor::cat(vec![mean, log_variance], 1)
        })?;
        let latents = both.ncols() / 2;
        Ok([0, latents].map(|first| both.subcols(first, latents).to_owned()))
    }
}

impl Reconstruction for Components<'_> {
    fn architectures(&self, settings: &config::Vae) -> [Architecture; 2] {
        Vae::architectures([1, 1, self.basis.ncols()], &[], &settings.hidden, settings.latents)
    }

    fn encode(&self, vae: &Vae, rows: &[usize]) -> (Tensor<2>, Posterior) {
        let inputs = self.feed().dense(rows);
        (inputs.clone(), vae.encode(inputs))
    }

    fn misfit(
        &self,
        vae: &Vae,
        draws: Tensor<2>,
        inputs: Tensor<2>,
        rows: &[usize],
        _: &mut Stream,
    ) -> Tensor<1> {
        let squares = (vae.decoder.forward(draws) - inputs).square().sum() / rows.len() as f64;
        (squares + self.left_out) * (self.detail / self.variance)
    }
}
