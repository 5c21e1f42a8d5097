//! Any Burn module that gives features, and one of the user's as part of a model.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use burn::prelude::*;
use causalrep_models::{Convex, Input, Network};
use causalrep_runs::{ModelFile, StoredTensor};

use crate::training::{parameters, upload, with_parameters};

const ERASED: &str = "inputs.erased";

/// A network that gives each row's features.
pub trait Features: Module {
    /// From `[rows, inputs]` to `[rows, features]`. The values of an image are by line, then by pixel, then by channel.
    fn features(&self, inputs: Tensor<2>) -> Tensor<2>;

    /// The same of rows that may be sparse, and have this `width`.
    #[doc(hidden)]
    fn of_input(&self, input: Input, width: usize) -> Tensor<2> {
        self.features(input.dense(width))
    }
}

macro_rules! built_in {
    ($($network:ty),*) => {$(
        impl Features for $network {
            fn features(&self, inputs: Tensor<2>) -> Tensor<2> {
                self.forward(Input::from(inputs))
            }

            fn of_input(&self, input: Input, _: usize) -> Tensor<2> {
                self.forward(input)
            }
        }
    )*};
}

built_in!(Network, Convex);

/// A trained network of the user's, whose type is forgotten.
#[derive(Clone)]
pub(crate) struct OwnNetwork {
    pub forward: Arc<dyn Fn(Input) -> Tensor<2> + Send + Sync>,
    /// `[inputs, count]`: the directions that are projected out of its rows.
    pub erased: Option<Tensor<2>>,
    parameters: Vec<Tensor<1>>,
}

impl fmt::Debug for OwnNetwork {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("OwnNetwork").finish_non_exhaustive()
    }
}

fn name_of(parameter: usize) -> String {
    format!("own.{parameter}")
}

impl OwnNetwork {
    /// It reads rows of this `width`.
    pub fn new<M: Features + 'static>(network: &M, width: usize, erased: Option<Tensor<2>>) -> Self {
        let shared = Mutex::new(network.valid());
        let forward =
            move |input| shared.lock().unwrap_or_else(PoisonError::into_inner).of_input(input, width);
        Self { forward: Arc::new(forward), erased, parameters: parameters(network) }
    }

    /// Its parameters are flat, in the order in which the module visits them.
    pub fn tensors(&self) -> BTreeMap<String, StoredTensor> {
        let stored = |data: TensorData| StoredTensor {
            shape: data.shape().to_vec(),
            values: data.iter::<f32>().collect(),
        };
        let own = self
            .parameters
            .iter()
            .enumerate()
            .map(|(place, values)| (name_of(place), stored(values.to_data())));
        own.chain(self.erased.iter().map(|directions| (ERASED.into(), stored(directions.to_data()))))
            .collect()
    }

    /// `network` with the weights of `file`, or how they differ.
    pub fn restored<M: Module>(network: &M, file: &ModelFile) -> Result<M, String> {
        let (mut count, mut problem) = (0, None);
        let restored = with_parameters(network, |place, start| {
            count += 1;
            match file.values(&name_of(place), &start.dims()) {
                Ok(values) => Tensor::from_data(TensorData::new(values, start.dims()), &start.device()),
                Err(own) => {
                    problem.get_or_insert(own);
                    start
                }
            }
        });
        let problem =
            problem.or(file.tensors.contains_key(&name_of(count)).then(|| "it has more parameters".into()));
        problem.map_or(Ok(restored), |problem| {
            Err(format!("it is of another network ({problem}); build the one that was trained"))
        })
    }

    pub fn load<M: Features + 'static>(
        network: &M,
        file: &ModelFile,
        device: &Device,
    ) -> Result<Self, String> {
        let width = file.preprocessor.width();
        let count =
            file.tensors.get(ERASED).and_then(|own| own.shape.last().copied()).filter(|&count| count > 0);
        let erased = count
            .map(|count| file.values(ERASED, &[width, count]).map(|values| upload(values, count, device)));
        Ok(Self::new(&Self::restored(&network.clone().to_device(device), file)?, width, erased.transpose()?))
    }
}
