//! The `cpu` backend's fast paths. Each has a plain twin in Burn's own operations, which the other
//! backends use and the tests here compare it with.

mod adam;
mod bernoulli;
mod convolution;
mod dense;
mod enlarge;
mod gradients;
mod kernels;
mod narrow;
mod operation;
mod panels;
mod patches;
pub(crate) mod product;
mod skipping;
mod squares;
mod winograd;
mod work;

use burn::prelude::*;
use burn::tensor::DType;

pub use adam::{AdamRates, AdamState};
pub(crate) use bernoulli::{bernoulli_sum, exp};
pub use gradients::{Gradient, Gradients};
pub(crate) use kernels::{prefetch, vectorised};
pub(crate) use operation::layer;
pub(crate) use squares::sum_of_squares;
pub use work::{multiply_adds, peak_flops};

/// Whether the fast paths can take `tensor`.
pub(crate) fn serves<const D: usize>(tensor: &Tensor<D>) -> bool {
    tensor.dtype() == DType::F32 && tensor.device() == Device::flex()
}

#[cfg(test)]
mod tests {
    use burn::tensor::Tolerance;
    use burn::tensor::module::conv2d;
    use burn::tensor::ops::ConvOptions;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::layer::{Geometry, Layer};

    fn by_conv2d(layer: &Layer, input: Tensor<2>) -> Tensor<2> {
        let Geometry { height, width, channels, kernel, stride, outputs, relu, .. } = layer.geometry;
        let rows = input.dims()[0];
        let images = input.reshape([rows, height, width, channels]).permute([0, 3, 1, 2]);
        let kernels = layer.weight.val().reshape([kernel, kernel, channels, outputs]).permute([3, 2, 0, 1]);
        let options = ConvOptions::new([stride; 2], [kernel / 2; 2], [1; 2], 1);
        let output =
            conv2d(images, kernels, Some(layer.bias.val()), options).permute([0, 2, 3, 1]).flatten(1, 3);
        if relu { burn::tensor::activation::relu(output) } else { output }
    }

    #[test]
    fn both_paths_equal_burns_conv2d_in_value_and_gradients() {
        let device = Device::flex().autodiff();
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(0);
        let mut narrow_cases = 0;
        for case in 0..60 {
            let dense = case % 4 == 0;
            let [height, width] = [(); 2].map(|()| if dense { 1 } else { random.random_range(1..10) });
            let geometry = Geometry {
                height,
                width,
                channels: random.random_range(if case % 5 == 0 { 6..12 } else { 1..6 }),
                kernel: if dense { 1 } else { [3, 5][case % 2] },
                stride: random.random_range(1..3),
                // Zeros are skipped only in wide layers.
                outputs: random.random_range(if case % 5 == 0 { 128..200 } else { 1..20 }),
                relu: case % 3 != 0,
                enlarged: None,
            };
            let geometry = match case % 10 {
                1 | 2 if !dense => Geometry { stride: 1, channels: 7, outputs: 1 + case % 3, ..geometry },
                _ => geometry,
            };
            let is_wide = case % 10 == 7;
            let wide = Geometry {
                height: height + 4,
                width: width + 4,
                kernel: 3,
                stride: 1,
                channels: 16,
                outputs: 32,
                relu: false,
                ..geometry
            };
            let geometry = if is_wide { wide } else { geometry };
            assert_eq!(winograd::suits(&geometry), is_wide);
            narrow_cases += usize::from(!geometry.is_dense() && narrow::suits(&geometry));
            let layer = Layer::new(geometry, &mut random, &device);
            let rows = random.random_range(1..200);
            let [input, gradient] = [geometry.input_values(), geometry.output_values()].map(|columns| {
                let draw = |_| random.random_range(-1.0..1.0) * f32::from(random.random_bool(0.6));
                let values: Vec<f32> = (0..rows * columns).map(draw).collect();
                // Transposed, to meet tensors that are not contiguous.
                TensorData::new(values, [columns, rows])
            });
            let [tuned, plain, expected] = [Layer::forward, Layer::forward_plain, by_conv2d].map(|forward| {
                let input = Tensor::<2>::from_data(input.clone(), &device).require_grad();
                let output = forward(&layer, input.clone().transpose());
                let grads = (output.clone() * Tensor::<2>::from_data(gradient.clone(), &device).transpose())
                    .sum()
                    .backward();
                [
                    output.into_data(),
                    input.grad(&grads).unwrap().into_data(),
                    layer.weight.grad(&grads).unwrap().into_data(),
                    layer.bias.grad(&grads).unwrap().into_data(),
                ]
            });
            for (found, expected) in tuned.iter().chain(&plain).zip(expected.iter().cycle()) {
                found.assert_approx_eq::<f32>(expected, Tolerance::rel_abs(1e-4, 1e-3));
            }
        }
        assert!(narrow_cases >= 9);
    }

    #[test]
    fn both_paths_enlarge_alike_in_value_and_gradient() {
        let (device, mut random) = (Device::flex().autodiff(), rand_pcg::Pcg64Mcg::seed_from_u64(0));
        for sides in [[6, 4], [5, 3], [1, 1]] {
            let [height, width] = sides.map(|side: usize| side.div_ceil(2));
            let geometry =
                Geometry { height, width, kernel: 3, enlarged: Some(sides), ..Geometry::dense(2, 12, true) };
            let layer = Layer::new(geometry, &mut random, &device);
            let values: Vec<f32> = (0..5 * geometry.input_values()).map(|_| random.random()).collect();
            let input =
                Tensor::<2>::from_data(TensorData::new(values, [5, geometry.input_values()]), &device);
            let [tuned, plain] = [Layer::forward, Layer::forward_plain].map(|forward| {
                let output = forward(&layer, input.clone());
                [layer.weight.grad(&output.clone().square().sum().backward()).unwrap(), output]
                    .map(Tensor::into_data)
            });
            for (tuned, plain) in tuned.iter().zip(&plain) {
                tuned.assert_approx_eq::<f32>(plain, Tolerance::rel_abs(1e-4, 1e-4));
            }
        }
    }
}
