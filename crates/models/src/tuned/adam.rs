//! Adam's update in one pass over the weights, where tensor operations take a dozen.

use burn::prelude::*;

const FIRST_DECAY: f32 = 0.9;
const SECOND_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-8;
/// The moments and weights of a dead unit decay towards subnormal numbers, which many processors
/// handle very slowly; below this they become zero.
const NEGLIGIBLE: f32 = 1e-30;

/// The step size of one Adam step, with the moments' bias corrections folded in.
#[derive(Debug, Clone, Copy)]
pub struct AdamRates {
    size: f32,
    epsilon: f32,
}

impl AdamRates {
    /// The rates for `step`, counted from 1.
    pub fn new(learning_rate: f64, step: usize) -> Self {
        let [first, second] =
            [FIRST_DECAY, SECOND_DECAY].map(|decay| 1.0 - f64::from(decay).powf(step as f64));
        Self { size: (learning_rate * second.sqrt() / first) as f32, epsilon: EPSILON * second.sqrt() as f32 }
    }
}

/// Updates `[weights, first moment, second moment]`, all shaped like `gradient` and outside autodiff.
pub fn adam_update<const D: usize>(
    state: [Tensor<D>; 3],
    gradient: Tensor<D>,
    rates: AdamRates,
) -> [Tensor<D>; 3] {
    if !super::serves(&gradient) {
        let [weights, first, second] = state;
        let first = first * FIRST_DECAY + gradient.clone() * (1.0 - FIRST_DECAY);
        let second = second * SECOND_DECAY + gradient.square() * (1.0 - SECOND_DECAY);
        return [
            weights - first.clone() * rates.size / (second.clone().sqrt() + rates.epsilon),
            first,
            second,
        ];
    }
    let (device, gradient) = (gradient.device(), gradient.into_data());
    let mut state = state.map(Tensor::into_data);
    // `serves` has checked the type, so these are the values themselves.
    let [weights, first, second] =
        state.each_mut().map(|data| data.as_mut_slice::<f32>().unwrap_or_default());
    let gradient = gradient.as_slice::<f32>().unwrap_or_default();
    let flushed = |value: f32| if value.abs() < NEGLIGIBLE { 0.0 } else { value };
    // Inlined, the loop is compiled for each set of vector instructions, with the same results.
    pulp::Arch::new().dispatch(
        #[inline(always)]
        move || {
            for (((weight, first), second), &slope) in weights.iter_mut().zip(first).zip(second).zip(gradient)
            {
                let mean = flushed(*first * FIRST_DECAY + slope * (1.0 - FIRST_DECAY));
                let square = flushed(*second * SECOND_DECAY + slope * slope * (1.0 - SECOND_DECAY));
                *weight = flushed(*weight - mean * rates.size / (square.sqrt() + rates.epsilon));
                (*first, *second) = (mean, square);
            }
        },
    );
    state.map(|data| Tensor::from_data(data, &device))
}

#[cfg(test)]
mod tests {
    use burn::tensor::DType;

    use super::*;

    #[test]
    fn both_paths_follow_the_published_update() {
        let gradients = [0.5_f64, -0.2, 0.0, 3.0];
        let (mut expected, mut first, mut second) = (1.0, 0.0, 0.0);
        for (step, gradient) in (1..).zip(gradients) {
            first = 0.9 * first + 0.1 * gradient;
            second = 0.999 * second + 0.001 * gradient * gradient;
            expected -= 0.1 * first
                / (1.0 - 0.9_f64.powi(step))
                / ((second / (1.0 - 0.999_f64.powi(step))).sqrt() + 1e-8);
        }
        // Only f32 takes the tuned path.
        for dtype in [DType::F32, DType::F64] {
            let scalar = |value: f64| Tensor::<1>::from_data([value], (&Device::flex(), dtype));
            let mut state = [1.0, 0.0, 0.0].map(scalar);
            for (step, gradient) in (1..).zip(gradients) {
                state = adam_update(state, scalar(gradient), AdamRates::new(0.1, step));
            }
            assert!((state[0].clone().into_scalar::<f64>() - expected).abs() < 1e-6);
        }
    }
}
