//! An affine map, with what follows it fused in.

use std::f32::consts::FRAC_2_PI;

use burn::prelude::*;
use burn::tensor::activation::{gelu, relu};

use super::cpu::{self, Packed, Rows};

/// What is applied to a layer's outputs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Activation {
    /// Nothing.
    None,
    /// `max(x, 0)`
    Relu,
    /// `x Φ(x)`
    Gelu,
    /// GELU's approximation by tanh.
    GeluTanh,
}

impl Activation {
    pub(super) fn plain(self, sums: Tensor<2>) -> Tensor<2> {
        match self {
            Self::None => sums,
            Self::Relu => relu(sums),
            Self::Gelu => gelu(sums),
            Self::GeluTanh => {
                let cubic = sums.clone() * (sums.clone().square() * 0.044715 + 1.0);
                // Some drivers' tanh overflows on its way to 1.
                sums * ((cubic * FRAC_2_PI.sqrt()).clamp(-10.0, 10.0).tanh() + 1.0) * 0.5
            }
        }
    }
}

/// `activation(x Wᵀ + b + residual)`
#[derive(Debug)]
pub struct Dense {
    pub(super) weights: Weights,
    pub(super) activation: Activation,
    pub(super) outputs: usize,
}

#[derive(Debug)]
pub(super) enum Weights {
    Packed(Packed),
    /// `[inputs, outputs]` and `[1, outputs]`.
    Plain(Box<[Tensor<2>; 2]>),
}

impl Dense {
    /// `weight` has a row of inputs for each entry of `bias`, as PyTorch stores it. Neither is empty.
    pub fn new(weight: Vec<f32>, bias: Vec<f32>, activation: Activation, device: &Device) -> Self {
        if *device != Device::flex() {
            return Self::plain(weight, bias, activation, device);
        }
        Self { weights: Weights::Packed(Packed::of_layer(&weight, &bias)), activation, outputs: bias.len() }
    }

    pub(super) fn plain(weight: Vec<f32>, bias: Vec<f32>, activation: Activation, device: &Device) -> Self {
        let outputs = bias.len();
        let inputs = weight.len() / outputs;
        let transposed = (0..weight.len()).map(|place| weight[place % outputs * inputs + place / outputs]);
        let weight = Tensor::from_data(TensorData::new(transposed.collect(), [inputs, outputs]), device);
        let bias = Tensor::from_data(TensorData::new(bias, [1, outputs]), device);
        Self { weights: Weights::Plain(Box::new([weight, bias])), activation, outputs }
    }

    /// From `[rows, inputs]` to `[rows, outputs]`, the shape of any `residual`.
    pub fn forward(&self, input: Tensor<2>, residual: Option<Tensor<2>>) -> Tensor<2> {
        self.apply(input, residual, self.activation)
    }

    pub(super) fn apply(
        &self,
        input: Tensor<2>,
        residual: Option<Tensor<2>>,
        activation: Activation,
    ) -> Tensor<2> {
        let [rows, inputs] = input.dims();
        match &self.weights {
            Weights::Packed(packed) => cpu::map(input, residual, [rows, self.outputs], |values, output| {
                let starts: Vec<usize> = (0..rows).map(|row| row * inputs).collect();
                let rows = Rows { values, starts: &starts, runs: &[0], run: inputs };
                cpu::affine(&rows, packed, activation, output);
            }),
            Weights::Plain(tensors) => {
                let [weight, bias] = (**tensors).clone();
                let sums = residual.into_iter().fold(input.matmul(weight) + bias, Tensor::add);
                activation.plain(sums)
            }
        }
    }
}
