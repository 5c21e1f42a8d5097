//! What every autoencoder ends with: a VAE around the mean row, and the axes of its code.

use std::collections::BTreeMap;

use burn::prelude::*;
use causalrep_data::{Form, Inputs};
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_models::{Input, Likelihood, Network, Posterior, Vae};
use causalrep_runs::{ModelFile, StoredTensor, config};

use super::Window;
use super::layers::{likelihood, stored_layers, vae_architectures};
use crate::error::Error;
use crate::training::{Feed, download, upload, upload_matrix};

const MEAN: &str = "inputs.mean";
const OFFSET: &str = "outputs.offset";
const BACKGROUND: &str = "inputs.background";
const AXES: &str = "code.axes";
const HALVES: [&str; 2] = ["encoder.", "decoder."];
/// The usual bar for an active latent (Burda et al. 2016), on the variance of its posterior mean.
const LEAST_ACTIVE_VARIANCE: f64 = 0.01;

/// Whether each latent varies over the rows of `codes`.
pub(crate) fn active(codes: &Matrix) -> Vec<bool> {
    codes.moments()[1].iter().map(|&variance| variance > LEAST_ACTIVE_VARIANCE).collect()
}

/// What stays fixed while a VAE trains. Starting from the mean row saves it learning the background.
#[derive(Debug, Clone)]
pub(crate) struct Frame {
    pub likelihood: Likelihood,
    /// If there is one, the encoder reads what it shows of a row.
    pub window: Option<Window>,
    /// One row, taken from what the encoder reads.
    mean: Tensor<2>,
    /// `[1, inputs]`, added to the decoder's outputs.
    offset: Tensor<2>,
}

impl Frame {
    pub fn new(likelihood: Likelihood, mean: &[f64], device: &Device) -> Self {
        let mean: Vec<f32> = mean.iter().map(|&value| value as f32).collect();
        let offset = mean.iter().map(|&value| likelihood.output_for(value)).collect();
        let width = mean.len();
        Self {
            likelihood,
            window: None,
            mean: upload(mean, width, device),
            offset: upload(offset, width, device),
        }
    }

    /// With a `window`, of whose values this is the `mean`.
    pub fn through(self, window: Window, mean: &[f64]) -> Self {
        let mean = upload_matrix(&linalg::from_rows(mean, mean.len()), &self.mean.device());
        Self { window: Some(window), mean, ..self }
    }

    pub fn encode(&self, vae: &Vae, inputs: Tensor<2>) -> Posterior {
        let read = self.window.iter().fold(inputs, |inputs, window| window.read(inputs));
        vae.encode(read - self.mean.clone())
    }

    /// As [`Self::encode`] with no window, but for rounding, and quicker on a black background.
    pub fn encode_in_training(&self, vae: &Vae, inputs: Tensor<2>) -> Posterior {
        Posterior::of(vae.encoder.forward_centred(inputs, self.mean.clone()))
    }

    pub fn decode(&self, vae: &Vae, latents: Tensor<2>) -> Tensor<2> {
        self.offset(vae.decoder.forward(latents))
    }

    /// What the likelihood reads, for these `outputs` of a decoder.
    pub fn offset(&self, outputs: Tensor<2>) -> Tensor<2> {
        outputs + self.offset.clone()
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Autoencoder {
    pub vae: Vae,
    pub frame: Frame,
    /// The code is the VAE's posterior mean times this. Its columns have length 1, as the prior's do.
    pub axes: Matrix,
    pub device: Device,
}

impl Autoencoder {
    pub fn names(&self) -> Vec<String> {
        (1..=self.axes.ncols()).map(|number| format!("z{number}")).collect()
    }

    pub fn feed<'a>(&'a self, inputs: &'a Inputs) -> Feed<'a> {
        Feed::new(inputs, None, &self.device).for_network(&self.vae.encoder).for_network(&self.vae.decoder)
    }

    pub fn codes(&self, inputs: &Inputs, rows: &[usize]) -> Result<Matrix, Error> {
        let means = |input: Input| self.frame.encode(&self.vae, input.dense(inputs.width())).mean;
        Ok(self.feed(inputs).map(rows, means)?.times(&self.axes))
    }

    /// The expected inputs for each of the `codes`, row by row.
    pub fn decode(&self, codes: &Matrix) -> Result<Vec<f32>, Error> {
        let latents = upload_matrix(&codes.times(&linalg::inverse(&self.axes)), &self.device);
        download(self.frame.likelihood.mean(self.frame.decode(&self.vae, latents)))
    }

    /// What [`Self::codes`] applies after any window: the mean row, the encoder and the axes.
    pub fn encoding(&self) -> (Vec<f32>, &Network, &Matrix) {
        (self.frame.mean.to_data().iter().collect(), &self.vae.encoder, &self.axes)
    }

    /// The autoencoder of `file`, or what is wrong with it.
    pub fn load(file: &ModelFile, vae: &config::Vae, device: &Device) -> Result<Self, String> {
        let width = file.preprocessor.width();
        let mut layers = vae_architectures(vae, &file.preprocessor);
        if width == 0 {
            return Err("it describes no inputs".into());
        }
        let row = |name, width| file.values(name, &[width]).map(|values| upload(values, width, device));
        let window = match file.preprocessor.form() {
            Form::Images(shape) if file.tensors.contains_key(BACKGROUND) => {
                Some(Window { shape, background: row(BACKGROUND, width)? })
            }
            _ => None,
        };
        if let Some(window) = &window {
            [layers[0], _] = Vae::architectures([1, 1, window.width()], &[], &vae.hidden, vae.latents);
        }
        let half = |half: usize| {
            layers[half].load(|name, shape| file.values(&format!("{}{name}", HALVES[half]), shape), device)
        };
        Ok(Self {
            frame: Frame {
                likelihood: likelihood(vae, &file.preprocessor),
                mean: row(MEAN, window.as_ref().map_or(width, Window::width))?,
                offset: row(OFFSET, width)?,
                window,
            },
            vae: Vae { encoder: half(0)?, decoder: half(1)? },
            axes: linalg::from_rows(&file.values(AXES, &[vae.latents; 2])?, vae.latents),
            device: device.clone(),
        })
    }

    /// What [`Self::load`] reads.
    pub fn tensors(&self) -> BTreeMap<String, StoredTensor> {
        let row = |row: &Tensor<2>| StoredTensor::vector(row.to_data().iter::<f32>().collect());
        let latents = self.axes.nrows();
        let axes = StoredTensor { shape: vec![latents; 2], values: linalg::gather(&self.axes, 0..latents) };
        let own = [(MEAN, row(&self.frame.mean)), (OFFSET, row(&self.frame.offset)), (AXES, axes)];
        let layers =
            stored_layers(&self.vae.encoder, HALVES[0]).chain(stored_layers(&self.vae.decoder, HALVES[1]));
        let background = self.frame.window.as_ref().map(|window| (BACKGROUND, row(&window.background)));
        own.into_iter()
            .chain(background)
            .map(|(name, tensor)| (name.to_owned(), tensor))
            .chain(layers)
            .collect()
    }
}
