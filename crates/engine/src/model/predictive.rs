//! What every method but an autoencoder ends with: a network and a read-out.

use std::collections::BTreeMap;

use burn::prelude::*;
use causalrep_data::{Inputs, Target};
use causalrep_metrics::{Matrix, linalg};
use causalrep_models::{Network, Readout, Standardiser};
use causalrep_runs::config::Representation;
use causalrep_runs::{ModelFile, StoredTensor};

use super::layers::{architecture, stored_layers};
use crate::error::Error;
use crate::rows::Outcomes;
use crate::training::Feed;

const INPUT_SCALE: &str = "inputs.scale";
const MEAN: &str = "features.mean";
const SCALE: &str = "features.scale";
const WEIGHT: &str = "readout.weight";
const BIAS: &str = "readout.bias";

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
        let feed = Feed::new(inputs, self.scale.as_deref(), &self.device);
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
        let width = file.preprocessor.width();
        let outputs = target.map_or(1, Outcomes::width_of);
        if width == 0 || outputs == 0 {
            return Err(format!("it describes {width} inputs and {outputs} classes"));
        }
        let scale = find(INPUT_SCALE, &[width])?;
        let features = representation.feature_count(outputs);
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
