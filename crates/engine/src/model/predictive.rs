//! What every method but an autoencoder ends with: a network and a read-out.

use std::collections::BTreeMap;

use burn::prelude::*;
use causalrep_data::{Inputs, Target};
use causalrep_metrics::{Matrix, linalg};
use causalrep_models::{Network, Readout, Standardiser};
use causalrep_runs::config::Representation;
use causalrep_runs::metrics::{EstimatorKind, Standing};
use causalrep_runs::{ModelFile, StoredTensor};

use super::layers::{architecture, stored_layers};
use super::{HeldOut, OwnNetwork};
use crate::error::Error;
use crate::rows::{Outcomes, TrainingSet};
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
    /// Takes the place of `network`, which then has no layers.
    pub own: Option<OwnNetwork>,
    pub readout: Readout,
    pub device: Device,
    pub estimator: EstimatorKind,
    /// If this was fitted on every training row, the same model without the held-out ones.
    checked: Option<Box<Model>>,
    /// What its cross-validation predicted, if it had one.
    pub cross_validated: Option<HeldOut>,
    /// What it is a blend of, if it is one.
    pub contest: Vec<Standing>,
}

impl Model {
    pub fn new(scale: Option<Vec<f32>>, network: Network, readout: Readout, device: &Device) -> Self {
        let estimator = EstimatorKind::Network;
        Self {
            scale,
            network,
            own: None,
            readout,
            device: device.clone(),
            estimator,
            checked: None,
            cross_validated: None,
            contest: Vec::new(),
        }
    }

    pub fn trained_as(self, estimator: EstimatorKind) -> Self {
        Self { estimator, ..self }
    }

    /// Says that it is a regression of `outcomes` on the inputs, if its network is one linear map.
    pub fn fitted_to(self, outcomes: &Outcomes) -> Self {
        match outcomes.values {
            _ if !self.network.is_linear() => self,
            Some(_) => self.trained_as(EstimatorKind::LeastSquares),
            None => self.trained_as(EstimatorKind::Logistic),
        }
    }

    /// `twin` stands in for this model wherever the held-out rows judge it.
    pub fn checked_by(self, twin: Self) -> Self {
        Self { checked: Some(Box::new(twin)), ..self }
    }

    /// This model or its twin: the one that never saw the held-out rows.
    pub fn for_checks(&self) -> &Self {
        self.checked.as_deref().unwrap_or(self)
    }

    /// Its predictions of as many rows of `set` as it, or a model like it, did not see.
    pub fn held_out(&self, set: &TrainingSet) -> Result<HeldOut, Error> {
        self.cross_validated.clone().map_or_else(|| self.on_validation(set), Ok)
    }

    /// Its predictions of the validation rows.
    pub fn on_validation(&self, set: &TrainingSet) -> Result<HeldOut, Error> {
        let rows = set.rows.validation.clone();
        let mut predictions = self.for_checks().predictions(set.inputs, &rows)?;
        if let Some((_, label)) = &set.outcomes.values {
            predictions = label.apply(&predictions);
        }
        Ok(HeldOut { rows, predictions, is_cross_validated: false })
    }

    /// A model whose network gives its outputs, as one with `count` features that are standardised on `rows`.
    /// The features are those outputs, repeated in turn.
    pub fn with_features(self, count: usize, inputs: &Inputs, rows: &[usize]) -> Result<Self, Error> {
        let Self { scale, network, own, readout, device, estimator, checked, cross_validated, contest } =
            self;
        let outputs = readout.intercept.len();
        let network = network.repeating(count.max(outputs), &device);
        let checked =
            checked.map(|twin| twin.with_features(count, inputs, rows).map(Box::new)).transpose()?;
        let mut model =
            Self { scale, network, own, readout, device, estimator, checked, cross_validated, contest };
        let standardiser = Standardiser::fit(&model.features(inputs, rows)?, &vec![1.0; rows.len()]);
        let at_mean = model.readout.apply(&linalg::from_rows(&standardiser.mean[..outputs], outputs));
        let coefficients = Matrix::from_fn(standardiser.mean.len(), outputs, |j, output| match j < outputs {
            true => model.readout.coefficients[(j, output)] * standardiser.scale[j],
            false => 0.0,
        });
        model.readout =
            Readout { standardiser, coefficients, intercept: at_mean.row(0).iter().copied().collect() };
        Ok(model)
    }

    pub fn features(&self, inputs: &Inputs, rows: &[usize]) -> Result<Matrix, Error> {
        self.features_from(
            Feed::new(inputs, self.scale.as_deref(), &self.device).for_network(&self.network),
            rows,
        )
    }

    /// `feed` has its scale.
    pub fn features_from(&self, feed: Feed, rows: &[usize]) -> Result<Matrix, Error> {
        match &self.own {
            Some(own) => feed.erasing(own.erased.as_ref()).map(rows, &*own.forward),
            None => feed.map(rows, |input| self.network.forward(input)),
        }
    }

    /// For each of `rows`: the logit of each class, or the label in the user's units.
    pub fn predictions(&self, inputs: &Inputs, rows: &[usize]) -> Result<Matrix, Error> {
        Ok(self.readout.apply(&self.features(inputs, rows)?))
    }

    /// The predictions for every row.
    pub fn outputs(&self, inputs: &Inputs) -> Result<Matrix, Error> {
        self.predictions(inputs, &Vec::from_iter(0..inputs.rows()))
    }

    /// The model of `file`, or what is wrong with it.
    pub fn load(
        file: &ModelFile,
        representation: &Representation,
        target: Option<&Target>,
        device: &Device,
    ) -> Result<Self, String> {
        let features = representation.feature_count(sizes(file, target)?[1]);
        let network = architecture(representation, &file.preprocessor, features)
            .load(|name, shape| file.values(name, shape), device)?;
        Ok(Self { network, ..Self::load_around(file, features, target, device)? })
    }

    /// The same with no network, for one that gives so many `features`.
    pub fn load_around(
        file: &ModelFile,
        features: usize,
        target: Option<&Target>,
        device: &Device,
    ) -> Result<Self, String> {
        let find = |name: &str, shape: &[usize]| file.values(name, shape);
        let vector =
            |name, size| find(name, &[size]).map(|values| values.into_iter().map(f64::from).collect());
        let [width, outputs] = sizes(file, target)?;
        let scale = find(INPUT_SCALE, &[width])?;
        let mut readout = Readout::of_nothing(Standardiser {
            mean: vector(MEAN, features)?,
            scale: vector(SCALE, features)?,
        });
        if target.is_some() {
            readout.coefficients = linalg::from_rows(&find(WEIGHT, &[features, outputs])?, outputs);
            readout.intercept = vector(BIAS, outputs)?;
        }
        Ok(Self::new(Some(scale), Network::default(), readout, device))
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
        let layers = stored_layers(&self.network, "").chain(self.own.iter().flat_map(OwnNetwork::tensors));
        let own = own.into_iter().filter(|(_, tensor)| !tensor.values.is_empty());
        own.map(|(name, tensor)| (name.to_owned(), tensor)).chain(layers).collect()
    }
}

/// The inputs and the outputs of a stored model.
fn sizes(file: &ModelFile, target: Option<&Target>) -> Result<[usize; 2], String> {
    let [width, outputs] = [file.preprocessor.width(), target.map_or(1, Outcomes::width_of)];
    if width == 0 || outputs == 0 {
        return Err(format!("it describes {width} inputs and {outputs} classes"));
    }
    Ok([width, outputs])
}
