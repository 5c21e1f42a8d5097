//! What a decoder's outputs say of the inputs.

use std::f64::consts::TAU;

use burn::prelude::*;
use burn::tensor::activation::{log_sigmoid, sigmoid};
use causalrep_gpu as gpu;

use crate::tuned;

/// A mean of 0 or 1 would start the decoder where its gradient vanishes.
const LEAST_PROBABILITY: f32 = 0.01;

/// p(x | z), value by value.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Likelihood {
    /// The outputs are logits of values from 0 to 1.
    Bernoulli,
    /// The outputs are the means of Gaussians.
    Gaussian {
        /// Their variance.
        variance: f64,
    },
}

impl Likelihood {
    /// −log p(x | z), summed over columns and averaged over rows, without the Gaussian's constant.
    /// Both tensors are `[n, inputs]`, and `inputs` takes no gradient.
    pub fn misfit(self, outputs: Tensor<2>, inputs: Tensor<2>) -> Tensor<1> {
        let rows = outputs.dims()[0] as f64;
        let is_fused = gpu::serves(&outputs);
        match self {
            Self::Gaussian { variance } if is_fused => {
                gpu::squared_gaps(&outputs, &inputs, 0.5 / rows / variance)
            }
            Self::Bernoulli if is_fused => gpu::bernoulli_sum(&outputs, &inputs, 1.0 / rows),
            Self::Gaussian { variance } => (outputs - inputs).square().sum() * (0.5 / rows / variance),
            Self::Bernoulli if tuned::serves(&outputs) => tuned::bernoulli_sum(outputs, inputs) / rows,
            Self::Bernoulli => (outputs.clone() * (-inputs + 1.0) - log_sigmoid(outputs)).sum() / rows,
        }
    }

    /// For one input value: the least [`Self::misfit`] that any output can give it.
    pub fn least_misfit(self, value: f32) -> f64 {
        let part = |p: f32| if p > 0.0 && p < 1.0 { -f64::from(p * p.ln()) } else { 0.0 };
        if self == Self::Bernoulli { part(value) + part(1.0 - value) } else { 0.0 }
    }

    /// What [`Self::misfit`] leaves out for each column.
    pub fn constant(self) -> f64 {
        if let Self::Gaussian { variance } = self { 0.5 * (TAU * variance).ln() } else { 0.0 }
    }

    /// The expected inputs.
    pub fn mean(self, outputs: Tensor<2>) -> Tensor<2> {
        if self == Self::Bernoulli { sigmoid(outputs) } else { outputs }
    }

    /// The output that expects `mean`, or nearly so.
    pub fn output_for(self, mean: f32) -> f32 {
        let p = mean.clamp(LEAST_PROBABILITY, 1.0 - LEAST_PROBABILITY);
        if self == Self::Bernoulli { (p / (1.0 - p)).ln() } else { mean }
    }
}

#[cfg(test)]
mod tests {
    use burn::tensor::DType;

    use super::*;

    #[test]
    fn both_bernoulli_paths_equal_the_closed_form_in_value_and_gradient() {
        let logits: Vec<f64> =
            (0..3000).map(|i| (f64::from(i) - 1500.0) / 10.0 * f64::from(i % 3) / 2.0).collect();
        let targets: Vec<f64> = (0..3000).map(|i| f64::from(i % 5) / 4.0).collect();
        let pairs = || logits.iter().zip(&targets);
        let expected = pairs().map(|(l, x)| (1.0 + l.exp()).ln() - x * l).sum::<f64>() / 4.0;
        // Only f32 takes the tuned path.
        for dtype in [DType::F32, DType::F64] {
            let device = Device::flex().autodiff();
            let [outputs, inputs] = [&logits, &targets].map(|values| {
                Tensor::<2>::from_data(TensorData::new(values.clone(), [4, 750]), (&device, dtype))
            });
            let outputs = outputs.require_grad();
            let misfit = Likelihood::Bernoulli.misfit(outputs.clone(), inputs);
            assert!((misfit.clone().into_scalar::<f64>() / expected - 1.0).abs() < 1e-6);
            let gradient: Vec<f64> = outputs.grad(&misfit.backward()).unwrap().try_into_vec_as().unwrap();
            for ((logit, target), derivative) in pairs().zip(gradient) {
                assert!(
                    (derivative * 4.0 - (1.0 / (1.0 + (-logit).exp()) - target)).abs() < 1e-6,
                    "at {logit}"
                );
            }
        }
    }

    #[test]
    fn a_nan_logit_is_not_hidden() {
        let [outputs, inputs] =
            [f32::NAN, 0.0].map(|value| Tensor::from_floats([[value, 1.0]], &Device::flex()));
        assert!(Likelihood::Bernoulli.misfit(outputs, inputs).into_scalar::<f32>().is_nan());
    }
}
