//! An affine map, with what follows it fused in.

use std::f32::consts::FRAC_2_PI;

use burn::prelude::*;
use burn::tensor::activation::{gelu, relu};

use super::cpu::{self, Kernel, Narrow, Packed, Rows};

/// What the factors of a product are rounded to. Their sums have 32 bits in any case.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Precision {
    /// Nothing.
    #[default]
    F32,
    /// The first 16 bits of that.
    Bf16,
    /// 256 levels: for each output's weights, and for each row's inputs.
    Int8,
}

impl Precision {
    /// Whether this processor has instructions for it. Without, it gives the same results no faster than `f32`.
    pub fn is_native(self) -> bool {
        self == Self::F32 || Kernel::of(self).is_some()
    }
}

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
    Narrow(Narrow),
    /// Rounded already, for a processor with no kernel of this precision.
    Rounded(Packed, Precision),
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

    /// What [`Self::new`] was given. `None` unless it is in `f32` on the `cpu` backend.
    pub fn parts(&self) -> Option<([Vec<f32>; 2], Activation)> {
        if let Weights::Packed(packed) = &self.weights {
            Some((packed.layer(), self.activation))
        } else {
            None
        }
    }

    /// On the `cpu` backend, goes from `f32` to this `precision`.
    pub(super) fn narrow(&mut self, precision: Precision, kernel: Option<Kernel>) {
        let Weights::Packed(packed) = &self.weights else { return };
        let [mut weight, bias] = packed.layer();
        self.weights = match kernel {
            Some(kernel) => Weights::Narrow(Narrow::of_layer(kernel, &weight, &bias)),
            None => {
                let inputs = weight.len() / bias.len();
                cpu::round_weights(precision, &mut weight, inputs);
                Weights::Rounded(Packed::of_layer(&weight, &bias), precision)
            }
        };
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
        let shape = [rows, self.outputs];
        let exactly = |values: &[f32], packed: &Packed, output: &mut [f32]| {
            let starts: Vec<usize> = (0..rows).map(|row| row * inputs).collect();
            cpu::affine(
                &Rows { values, starts: &starts, runs: &[0], run: inputs },
                packed,
                activation,
                output,
            );
        };
        match &self.weights {
            Weights::Packed(packed) => {
                cpu::map(input, residual, shape, |values, output| exactly(values, packed, output))
            }
            Weights::Narrow(narrow) => cpu::map(input, residual, shape, |values, output| {
                narrow.affine(values.chunks_exact(inputs), activation, output);
            }),
            Weights::Rounded(packed, precision) => cpu::map(input, residual, shape, |values, output| {
                let mut values = values.to_vec();
                cpu::round_inputs(*precision, &mut values, inputs);
                exactly(&values, packed, output);
            }),
            Weights::Plain(tensors) => {
                let [weight, bias] = (**tensors).clone();
                let sums = residual.into_iter().fold(input.matmul(weight) + bias, Tensor::add);
                activation.plain(sums)
            }
        }
    }
}
