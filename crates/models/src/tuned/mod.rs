//! The `cpu` backend's fast paths. Each has a plain twin in Burn's own operations, which the other
//! backends use and the tests here compare it with.

mod adam;
mod kernels;
mod operation;

use burn::prelude::*;
use burn::tensor::DType;

pub use adam::{AdamRates, adam_update};
pub(crate) use operation::layer;

/// Whether the fast paths can take `tensor`.
pub(crate) fn serves<const D: usize>(tensor: &Tensor<D>) -> bool {
    tensor.dtype() == DType::F32 && tensor.device() == Device::flex()
}

#[cfg(test)]
mod tests {
    use burn::tensor::Tolerance;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::layer::{Geometry, Layer};

    #[test]
    fn the_tuned_layer_equals_burns_own_in_value_and_gradients() {
        let device = Device::flex().autodiff();
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(0);
        for case in 0..60 {
            let dense = case % 4 == 0;
            let [height, width] = [(); 2].map(|()| if dense { 1 } else { random.random_range(1..10) });
            let geometry = Geometry {
                height,
                width,
                channels: random.random_range(1..6),
                kernel: if dense { 1 } else { [3, 5][case % 2] },
                stride: random.random_range(1..3),
                outputs: random.random_range(1..20),
                relu: case % 3 != 0,
            };
            let layer = Layer::new(geometry, &mut random, &device);
            let rows = random.random_range(1..200);
            let [input, slopes] = [geometry.input_values(), geometry.output_values()].map(|columns| {
                let values: Vec<f32> = (0..rows * columns).map(|_| random.random_range(-1.0..1.0)).collect();
                // Transposed, to meet tensors that are not contiguous.
                TensorData::new(values, [columns, rows])
            });
            let [tuned, plain] = [Layer::forward, Layer::forward_plain].map(|forward| {
                let input = Tensor::<2>::from_data(input.clone(), &device).require_grad();
                let output = forward(&layer, input.clone().transpose());
                let grads = (output.clone() * Tensor::<2>::from_data(slopes.clone(), &device).transpose())
                    .sum()
                    .backward();
                [
                    output.into_data(),
                    input.grad(&grads).unwrap().into_data(),
                    layer.weight.grad(&grads).unwrap().into_data(),
                    layer.bias.grad(&grads).unwrap().into_data(),
                ]
            });
            for (tuned, plain) in tuned.iter().zip(&plain) {
                tuned.assert_approx_eq::<f32>(plain, Tolerance::rel_abs(1e-4, 1e-3));
            }
        }
    }
}
