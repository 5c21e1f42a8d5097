//! Layer normalisation.

use burn::prelude::*;

use super::cpu;
use crate::tuned::serves;

/// Standardises each row, then scales and shifts each column.
#[derive(Debug)]
pub struct Norm {
    /// `[1, width]`, as is `shift`.
    scale: Tensor<2>,
    shift: Tensor<2>,
    epsilon: f32,
}

impl Norm {
    /// `epsilon` is added to a row's variance.
    pub fn new(scale: Vec<f32>, shift: Vec<f32>, epsilon: f32, device: &Device) -> Self {
        let width = scale.len();
        let [scale, shift] =
            [scale, shift].map(|row| Tensor::from_data(TensorData::new(row, [1, width]), device));
        Self { scale, shift, epsilon }
    }

    /// What [`Self::new`] was given.
    pub fn parts(&self) -> ([Vec<f32>; 2], f32) {
        ([&self.scale, &self.shift].map(|row| row.to_data().iter().collect()), self.epsilon)
    }

    /// Keeps the shape, `[rows, width]`.
    pub fn forward(&self, input: Tensor<2>) -> Tensor<2> {
        if !serves(&input) {
            return self.plain(input);
        }
        let [scale, shift] = [&self.scale, &self.shift].map(Tensor::to_data);
        let shape = input.dims();
        cpu::map(input, None, shape, |values, output| {
            cpu::normalise(values, cpu::floats(&scale), cpu::floats(&shift), self.epsilon, output);
        })
    }

    pub(super) fn plain(&self, input: Tensor<2>) -> Tensor<2> {
        let centred = input.clone() - input.mean_dim(1);
        let spread = (centred.clone().square().mean_dim(1) + self.epsilon).sqrt();
        centred / spread * self.scale.clone() + self.shift.clone()
    }
}
