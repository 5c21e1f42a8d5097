//! Adam's update of one parameter, in one launch.

use burn::prelude::*;

use crate::kernel::Kernel;
use crate::runtime::unshared;

/// The numbers of one step.
#[derive(Debug, Clone, Copy)]
pub struct AdamStep {
    /// β₁ and β₂.
    pub decays: [f32; 2],
    /// The step size, with the bias corrections folded in.
    pub size: f32,
    /// Likewise.
    pub epsilon: f32,
    /// The share of the new weights in the new average.
    pub fresh: f32,
}

/// The new weights, moments and running average.
pub fn adam(
    weights: &Tensor<1>,
    gradient: &Tensor<1>,
    (moments, average): ([Tensor<1>; 2], Option<Tensor<1>>),
    AdamStep { decays, size, epsilon, fresh }: AdamStep,
) -> (Tensor<1>, [Tensor<1>; 2], Option<Tensor<1>>) {
    let (moments, average) = (moments.map(unshared), average.map(unshared));
    let (mut kernel, updated) = Kernel::on(weights)
        .reads_numbers("rates", &[decays[0], decays[1], size, epsilon, fresh])
        .reads("weights", weights)
        .reads("gradient", gradient)
        .reads("first", &moments[0])
        .reads("second", &moments[1])
        .writes("updated", weights.dims());
    let mut body = "first[i] = first[i] * rates[0] + gradient[i] * (1.0 - rates[0]);
        second[i] = second[i] * rates[1] + gradient[i] * gradient[i] * (1.0 - rates[1]);
        updated[i] = weights[i] - first[i] * rates[2] / (sqrt(second[i]) + rates[3]);"
        .to_owned();
    if let Some(average) = &average {
        kernel = kernel.reads("average", average);
        body += "average[i] = average[i] * (1.0 - rates[4]) + updated[i] * rates[4];";
    }
    kernel.for_each(weights.dims()[0], &body);
    (updated, moments, average)
}
