//! From a config to layers, and what every method but an autoencoder ends with: a network and a read-out.

use std::collections::BTreeMap;

use burn::prelude::*;
use causalrep_data::{Form, Inputs, Preprocessor, Target};
use causalrep_metrics::{Matrix, linalg};
use causalrep_models::{Architecture, Likelihood, Network, Readout, Standardiser, Vae};
use causalrep_runs::config::{self, Method, Representation, RepresentationKind, VaeKind};
use causalrep_runs::{Config, ModelFile, ModelKind, StoredTensor};

use crate::Error;
use crate::batches::Feed;
use crate::outcomes::Outcomes;

const INPUT_SCALE: &str = "inputs.scale";
const MEAN: &str = "features.mean";
const SCALE: &str = "features.scale";
const WEIGHT: &str = "readout.weight";
const BIAS: &str = "readout.bias";

pub(crate) fn architecture(
    representation: &Representation,
    inputs: &Preprocessor,
    outputs: usize,
) -> Architecture {
    let hidden = representation.hidden_widths();
    match (representation.kind, inputs.form()) {
        (RepresentationKind::Conv, Form::Images(shape)) => Architecture::new(
            [shape.height, shape.width, shape.channels],
            &representation.channels,
            &hidden,
            outputs,
        ),
        _ => Architecture::new([1, 1, inputs.width()], &[], &hidden, outputs),
    }
}

pub(crate) fn vae_architectures(vae: &config::Vae, inputs: &Preprocessor) -> [Architecture; 2] {
    match (vae.kind, inputs.form()) {
        (VaeKind::Conv, Form::Images(shape)) => Vae::architectures(
            [shape.height, shape.width, shape.channels],
            &vae.channels,
            &vae.hidden,
            vae.latents,
        ),
        _ => Vae::architectures([1, 1, inputs.width()], &[], &vae.hidden, vae.latents),
    }
}

pub(crate) fn likelihood(vae: &config::Vae, inputs: &Preprocessor) -> Likelihood {
    match (vae.likelihood, inputs.form()) {
        (config::Likelihood::Bernoulli, _) | (config::Likelihood::Auto, Form::Images(_)) => {
            Likelihood::Bernoulli
        }
        _ => Likelihood::Gaussian { variance: vae.variance },
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Model {
    /// What each input is multiplied by; 0 keeps it out.
    pub scale: Option<Vec<f32>>,
    pub network: Network,
    pub readout: Readout,
    pub device: Device,
}

impl Model {
    pub fn features(&self, inputs: &Inputs, rows: &[usize]) -> Result<Matrix, Error> {
        let feed = Feed { inputs, scale: self.scale.as_deref(), device: &self.device, resident: None };
        feed.map(rows, |input| self.network.forward(input))
    }

    /// For every row: the logit of each class, or the label in the user's units.
    pub fn outputs(&self, inputs: &Inputs) -> Result<Matrix, Error> {
        Ok(self.readout.apply(&self.features(inputs, &(0..inputs.rows()).collect::<Vec<_>>())?))
    }

    /// The model of `file`, or what is wrong with it.
    pub fn load(
        file: &ModelFile,
        representation: &Representation,
        target: Option<&Target>,
        device: &Device,
    ) -> Result<Self, String> {
        let find = |name: &str, shape: &[usize]| file.values(name, shape);
        let vector =
            |name, size| find(name, &[size]).map(|values| values.into_iter().map(f64::from).collect());
        let (width, outputs) = (file.preprocessor.width(), target.map_or(1, Outcomes::width_of));
        if width == 0 || outputs == 0 {
            return Err(format!("it describes {width} inputs and {outputs} classes"));
        }
        let (scale, features) = (find(INPUT_SCALE, &[width])?, representation.feature_count(outputs));
        let network = architecture(representation, &file.preprocessor, features).load(find, device)?;
        let mut readout = Readout::of_nothing(Standardiser {
            mean: vector(MEAN, features)?,
            scale: vector(SCALE, features)?,
        });
        if target.is_some() {
            readout.coefficients = linalg::from_rows(&find(WEIGHT, &[features, outputs])?, outputs);
            readout.intercept = vector(BIAS, outputs)?;
        }
        Ok(Self { scale: Some(scale), network, readout, device: device.clone() })
    }

    /// How the stored model of a run of `config` is described.
    pub fn kind(&self, config: &Config, target: &Target) -> ModelKind {
        let mut representation = config.representation.clone();
        representation.features = Some(self.readout.standardiser.mean.len());
        if config.stored_method() == Method::Linear {
            representation.kind = RepresentationKind::Linear;
        }
        match config.lacks_labels() {
            true => ModelKind::Features { features: representation },
            false => ModelKind::Predictor { target: target.clone(), representation },
        }
    }

    /// What [`Self::load`] reads, for a model of `width` inputs.
    pub fn tensors(&self, width: usize) -> BTreeMap<String, StoredTensor> {
        let Readout { standardiser, coefficients, intercept } = &self.readout;
        let vector = StoredTensor::vector;
        let narrow = |values: &[f64]| vector(values.iter().map(|&value| value as f32).collect());
        let weight = StoredTensor {
            shape: vec![coefficients.nrows(), coefficients.ncols()],
            values: linalg::gather(coefficients, 0..coefficients.nrows()),
        };
        let own = [
            (INPUT_SCALE, vector(self.scale.clone().unwrap_or_else(|| vec![1.0; width]))),
            (MEAN, narrow(&standardiser.mean)),
            (SCALE, narrow(&standardiser.scale)),
            (WEIGHT, weight),
            (BIAS, narrow(intercept)),
        ];
        let layers = stored_layers(&self.network, "");
        let own = own.into_iter().filter(|(_, tensor)| !tensor.values.is_empty());
        own.map(|(name, tensor)| (name.to_owned(), tensor)).chain(layers).collect()
    }
}

pub(crate) fn stored_layers(network: &Network, prefix: &str) -> impl Iterator<Item = (String, StoredTensor)> {
    network.tensors().into_iter().map(move |(name, data)| {
        let tensor = StoredTensor { shape: data.shape().to_vec(), values: data.iter::<f32>().collect() };
        (format!("{prefix}{name}"), tensor)
    })
}
