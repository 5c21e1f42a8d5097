//! The paper's Eq 27: each feature is a convex combination of the inputs.

use burn::module::Param;
use burn::prelude::*;
use burn::tensor::activation::softmax;
use rand::{Rng, RngExt};

use crate::{Input, Network};

/// Logits must move by several units where weights move by tenths, and both share a learning rate.
const GAIN: f64 = 10.0;

/// The combinations while they are trained, as a softmax over the inputs.
#[derive(Module, Debug)]
pub struct Convex {
    /// `[inputs, features]`
    logits: Param<Tensor<2>>,
}

impl Convex {
    /// Nearly even combinations.
    pub fn new(inputs: usize, features: usize, random: &mut impl Rng, device: &Device) -> Self {
        let logits: Vec<f32> = (0..inputs * features).map(|_| random.random_range(-0.1..0.1)).collect();
        Self { logits: Param::from_data(TensorData::new(logits, [inputs, features]), device) }
    }

    /// The features times the number of inputs, which keeps their variance far above rounding.
    pub fn forward(&self, input: Input) -> Tensor<2> {
        input.times(self.shares()) * self.logits.dims()[0] as f64
    }

    /// The combinations as a linear network.
    pub fn finished(&self) -> Network {
        Network::linear(self.shares())
    }

    fn shares(&self) -> Tensor<2> {
        softmax(self.logits.val() * GAIN, 0)
    }
}
