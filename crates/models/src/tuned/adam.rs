//! Adam's update in one pass over the weights, where tensor operations take a dozen.

use burn::prelude::*;
use causalrep_gpu as gpu;
use rayon::prelude::*;

use super::gradients::Gradient;
use super::kernels::add;

const FIRST_DECAY: f32 = 0.9;
const EPSILON: f32 = 1e-8;
/// The moments and weights of a dead unit decay towards subnormal numbers, which many processors
/// handle very slowly; below this they become zero.
const NEGLIGIBLE: f32 = 1e-30;
/// The weights that one thread updates at a time.
const PART: usize = 1 << 15;

/// The step size of one Adam step, with the moments' bias corrections folded in.
#[derive(Debug, Clone, Copy)]
pub struct AdamRates {
    size: f32,
    epsilon: f32,
    second_decay: f32,
}

impl AdamRates {
    /// The rates for `step`, counted from 1, with Adam's usual β₂.
    pub fn new(learning_rate: f64, step: usize) -> Self {
        Self::with_decay(learning_rate, step, 0.999)
    }

    /// The same with this β₂.
    pub fn with_decay(learning_rate: f64, step: usize, second_decay: f32) -> Self {
        let [first, second] =
            [FIRST_DECAY, second_decay].map(|decay| 1.0 - f64::from(decay).powf(step as f64));
        Self {
            size: (learning_rate * second.sqrt() / first) as f32,
            epsilon: EPSILON * second.sqrt() as f32,
            second_decay,
        }
    }
}

/// What Adam keeps for one parameter. All are shaped like it, and outside autodiff.
#[derive(Debug, Clone)]
pub struct AdamState {
    /// The running means of the gradient and of its square.
    pub moments: [Tensor<1>; 2],
    /// The running mean of the weights, if one is kept.
    pub average: Option<Tensor<1>>,
}

impl AdamState {
    /// The state before the first step.
    pub fn new(weights: &Tensor<1>, is_averaged: bool) -> Self {
        Self {
            moments: [(); 2].map(|()| weights.zeros_like()),
            average: is_averaged.then(|| weights.zeros_like()),
        }
    }

    /// Takes a step, and gives the new weights. They make up the share `fresh` of the new average.
    pub fn update(
        self,
        weights: Tensor<1>,
        Gradient { whole, products }: Gradient,
        rates: AdamRates,
        fresh: f32,
    ) -> (Self, Tensor<1>) {
        let Self { moments: [first, second], average } = self;
        if let Some(gradient) = whole.as_ref().filter(|whole| gpu::serves(whole)) {
            let AdamRates { size, epsilon, second_decay } = rates;
            let step = gpu::AdamStep { decays: [FIRST_DECAY, second_decay], size, epsilon, fresh };
            let (weights, moments, average) = gpu::adam(&weights, gradient, ([first, second], average), step);
            return (Self { moments, average }, weights);
        }
        let (device, whole, band) = (weights.device(), whole.map(Tensor::into_data), products.band());
        let (mut state, mut average) =
            ([weights, first, second].map(Tensor::into_data), average.map(Tensor::into_data));
        // Every network is in `f32`, so these are the values themselves.
        fn parts(data: &mut TensorData, size: usize) -> std::slice::ChunksMut<'_, f32> {
            data.as_mut_slice().unwrap_or_default().chunks_mut(size)
        }
        let (whole, size) =
            (whole.as_ref().and_then(|whole| whole.as_slice::<f32>().ok()), band.unwrap_or(PART));
        let [weights, first, second] = state.each_mut().map(|data| parts(data, size));
        let mut averages = average.iter_mut().flat_map(|data| parts(data, size));
        let parts: Vec<_> = (weights.zip(first).zip(second))
            .map(|((weights, first), second)| [weights, first, second, averages.next().unwrap_or_default()])
            .collect();
        drop(averages);
        parts.into_par_iter().enumerate().for_each_init(Vec::new, |sums, (place, state)| {
            let span = place * size..place * size + state[0].len();
            let mut gradient = whole.map_or(&[][..], |whole| &whole[span.clone()]);
            if band.is_some() {
                sums.resize(span.len(), 0.0);
                products.write(span, sums);
                add(sums, gradient);
                gradient = sums;
            }
            update_part(state, gradient, rates, fresh);
        });
        let upload = |data| Tensor::from_data(data, &device);
        let [weights, first, second] = state.map(upload);
        (Self { moments: [first, second], average: average.map(upload) }, weights)
    }
}

fn update_part(
    [weights, first, second, average]: [&mut [f32]; 4],
    gradient: &[f32],
    rates: AdamRates,
    fresh: f32,
) {
    let flushed = |value: f32| if value.abs() < NEGLIGIBLE { 0.0 } else { value };
    // Inlined, the loops are compiled for each set of vector instructions, with the same results.
    super::vectorised(
        #[inline(always)]
        move || {
            for (((weight, first), second), &derivative) in
                weights.iter_mut().zip(first).zip(second).zip(gradient)
            {
                let mean = flushed(*first * FIRST_DECAY + derivative * (1.0 - FIRST_DECAY));
                let square = flushed(
                    *second * rates.second_decay + derivative * derivative * (1.0 - rates.second_decay),
                );
                *weight = flushed(*weight - mean * rates.size / (square.sqrt() + rates.epsilon));
                (*first, *second) = (mean, square);
            }
            for (average, &weight) in average.iter_mut().zip(&*weights) {
                *average = flushed(*average * (1.0 - fresh) + weight * fresh);
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_follows_the_published_update() {
        let gradients = [0.5_f64, -0.2, 0.0, 3.0];
        let (mut expected, mut average, mut first, mut second) = (1.0, 0.0, 0.0, 0.0);
        for (step, gradient) in (1..).zip(gradients) {
            first = 0.9 * first + 0.1 * gradient;
            second = 0.999 * second + 0.001 * gradient * gradient;
            expected -= 0.1 * first
                / (1.0 - 0.9_f64.powi(step))
                / ((second / (1.0 - 0.999_f64.powi(step))).sqrt() + 1e-8);
            average = 0.75 * average + 0.25 * expected;
        }
        let full = |value: f64| Tensor::<1>::full([PART + 3], value, &Device::flex());
        let (mut state, mut weights) = (AdamState::new(&full(1.0), true), full(1.0));
        for (step, gradient) in (1..).zip(gradients) {
            let gradient = Gradient { whole: Some(full(gradient)), products: Default::default() };
            (state, weights) = state.update(weights, gradient, AdamRates::new(0.1, step), 0.25);
        }
        for (found, expected) in [(weights, expected), (state.average.unwrap(), average)] {
            assert!((found - expected).abs().max().into_scalar::<f64>() < 1e-6);
        }
    }
}
