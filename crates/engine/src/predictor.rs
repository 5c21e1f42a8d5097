//! A network with its read-out, and its stored form.

use std::collections::BTreeMap;
use std::path::Path;

use burn::prelude::*;
use causalrep_data::{ImageShape, Images};
use causalrep_metrics::{Matrix, linalg};
use causalrep_models::{Architecture, Network, Readout, Standardiser};
use causalrep_runs::config::{Method, Representation, RepresentationKind};
use causalrep_runs::{ModelFile, StoreError, StoredTensor};

use crate::batches::map_images;
use crate::{Compute, Error};

const MEAN: &str = "features.mean";
const SCALE: &str = "features.scale";
const WEIGHT: &str = "readout.weight";
const BIAS: &str = "readout.bias";

pub(crate) fn sides(shape: ImageShape) -> [usize; 3] {
    [shape.height, shape.width, shape.channels]
}

pub(crate) fn architecture(
    representation: &Representation,
    input: [usize; 3],
    outputs: usize,
) -> Architecture {
    let convolutions = match representation.kind {
        RepresentationKind::Conv => &representation.channels[..],
        RepresentationKind::Mlp => &[],
    };
    Architecture::new(input, convolutions, &representation.hidden_widths(), outputs)
}

/// CAUSAL-REP's representation f, and the prediction from f alone.
#[derive(Debug, Clone)]
pub struct Predictor {
    pub(crate) network: Network,
    pub(crate) readout: Readout,
    pub(crate) input: [usize; 3],
    pub(crate) device: Device,
}

impl Predictor {
    /// Loads the model of the run in `dir`, whichever backend trained it.
    pub fn open(dir: &Path, compute: &Compute) -> Result<Self, Error> {
        let file = ModelFile::read(dir)?;
        let damaged = |problem: String| StoreError::Read { path: ModelFile::path_in(dir), problem };
        if file.input.iter().any(|side| !(1..=usize::from(u16::MAX)).contains(side))
            || file.classes.is_empty()
        {
            return Err(damaged(format!(
                "it describes {} classes and images of {:?}",
                file.classes.len(),
                file.input
            ))
            .into());
        }
        let find = |name: &str, shape: &[usize]| match file.tensors.get(name) {
            Some(tensor) if tensor.shape == shape => Ok(tensor.values.clone()),
            Some(tensor) => {
                Err(damaged(format!("{name} has the shape {:?}, expected {shape:?}", tensor.shape)))
            }
            None => Err(damaged(format!("{name} is missing"))),
        };
        let vector =
            |name, size| find(name, &[size]).map(|values| values.into_iter().map(f64::from).collect());
        let (features, classes) = (file.representation.features, file.classes.len());
        Ok(Self {
            network: architecture(&file.representation, file.input, features).load(find, compute.device())?,
            readout: Readout {
                standardiser: Standardiser { mean: vector(MEAN, features)?, scale: vector(SCALE, features)? },
                coefficients: linalg::from_rows(&find(WEIGHT, &[features, classes])?, classes),
                intercept: vector(BIAS, classes)?,
            },
            input: file.input,
            device: compute.device().clone(),
        })
    }

    /// The class of each image, as an index into the classes that it was trained on.
    pub fn predict(&self, images: &Images) -> Result<Vec<usize>, Error> {
        let rows: Vec<usize> = (0..images.count()).collect();
        Ok(linalg::argmax(&self.readout.apply(&self.features(images, &rows)?)))
    }

    pub(crate) fn features(&self, images: &Images, rows: &[usize]) -> Result<Matrix, Error> {
        let given = sides(images.shape());
        if given != self.input {
            let expected = self.input;
            return Err(Error::Unsuitable(format!(
                "the model takes images of {expected:?} (height, width, channels), not {given:?}"
            )));
        }
        map_images(images, rows, &self.device, |input| self.network.forward(input))
    }

    pub(crate) fn to_file(&self, representation: &Representation, classes: &[String]) -> ModelFile {
        let Readout { standardiser, coefficients, intercept } = &self.readout;
        let vector = |values: &[f64]| StoredTensor {
            shape: vec![values.len()],
            values: values.iter().map(|&value| value as f32).collect(),
        };
        let weight = StoredTensor {
            shape: vec![coefficients.nrows(), coefficients.ncols()],
            values: linalg::gather(coefficients, 0..coefficients.nrows()),
        };
        let readout = [
            (MEAN, vector(&standardiser.mean)),
            (SCALE, vector(&standardiser.scale)),
            (WEIGHT, weight),
            (BIAS, vector(intercept)),
        ];
        let mut tensors = BTreeMap::from(readout.map(|(name, tensor)| (name.to_owned(), tensor)));
        for (name, data) in self.network.tensors() {
            tensors.insert(
                name,
                StoredTensor { shape: data.shape().to_vec(), values: data.iter::<f32>().collect() },
            );
        }
        ModelFile {
            format: ModelFile::FORMAT,
            method: Method::CausalRep,
            input: self.input,
            classes: classes.to_vec(),
            representation: representation.clone(),
            tensors,
        }
    }
}
