//! Whether `auto` may take a GPU: it must compute what the CPU does, and one batch of the job must be quicker there.

use std::time::{Duration, Instant};

use burn::prelude::*;
use causalrep_data::stream;
use causalrep_models::frozen::{Activation, Dense};
use rand::RngExt;
use rayon::prelude::*;

use super::work::Work;
use super::{Compute, check_device};

/// The first compiles the shaders, and the quickest counts.
const ROUNDS: usize = 3;
/// The feed-forward layers of a small encoder, and the tokens of a batch on a GPU.
const ENCODER: [usize; 3] = [384, 1536, 4096];
const MOST_ERROR: f32 = 1e-3;

/// Gives a batch's result, and can be called again.
type Batch = Box<dyn Fn() -> Option<Vec<f32>>>;

/// Why the `gpu` is not taken for this `work`, if it is not.
pub(super) fn objection(gpu: &Compute, work: &Work) -> Option<String> {
    let wrong = || {
        Some(
            "auto leaves the GPU alone, since it computes wrongly (see `causalrep devices --check gpu`)"
                .into(),
        )
    };
    let [(found, on_gpu), (expected, on_cpu)] =
        [gpu.device().clone(), Device::flex()].map(|device| timed(&batch(work, &device)));
    let Some((found, expected)) = found.zip(expected) else { return wrong() };
    let largest = expected.iter().fold(0.0, |most: f32, value| most.max(value.abs()));
    if !found.iter().zip(&expected).all(|(found, expected)| (found - expected).abs() <= MOST_ERROR * largest)
    {
        return wrong();
    }
    if on_gpu >= on_cpu {
        return Some(format!(
            "auto leaves the GPU alone, since a batch took {:.1} times as long there",
            on_gpu.div_duration_f64(on_cpu)
        ));
    }
    if check_device(gpu).is_ok_and(|checks| checks.iter().all(|check| check.passes())) {
        None
    } else {
        wrong()
    }
}

fn timed(batch: &Batch) -> (Option<Vec<f32>>, Duration) {
    let once = |_| {
        let began = Instant::now();
        (batch(), began.elapsed())
    };
    (0..ROUNDS).map(once).min_by_key(|(_, time)| *time).unwrap_or_default()
}

fn batch(work: &Work, device: &Device) -> Batch {
    let random = &mut stream(0, "trial");
    let mut draw =
        |count: usize, reach: f32| Vec::from_iter((0..count).map(|_| random.random_range(-reach..reach)));
    match work {
        Work::Encoder => {
            let [width, inner, tokens] = ENCODER;
            let layers =
                [(inner, Activation::Gelu), (width, Activation::None)].map(|(outputs, activation)| {
                    Dense::new(draw(width * inner, 0.05), draw(outputs, 0.05), activation, device)
                });
            // On the CPU, each thread has rows of its own.
            let rows = if *device == Device::flex() { tokens / 16 } else { tokens };
            let (values, device) = (draw(tokens * width, 1.0), device.clone());
            Box::new(move || {
                let part = |values: &[f32]| {
                    let input = Tensor::from_data(TensorData::new(values.to_vec(), [rows, width]), &device);
                    layers
                        .iter()
                        .fold(input, |input, layer| layer.forward(input, None))
                        .sum_dim(1)
                        .try_into_vec_as::<f32>()
                        .ok()
                };
                values
                    .par_chunks(rows * width)
                    .map(part)
                    .collect::<Option<Vec<_>>>()
                    .map(|parts| parts.concat())
            })
        }
        Work::Network { layers, inputs, rows } => {
            let device = device.clone().autodiff();
            let input =
                Tensor::<2>::from_data(TensorData::new(draw(rows * inputs, 1.0), [*rows, *inputs]), &device);
            let network = layers.init(random, &device);
            Box::new(move || {
                let outputs = network.forward(input.clone());
                let _gradients = outputs.clone().square().mean().backward();
                // Read last, so that it waits for the gradients too.
                outputs.without_autodiff().try_into_vec_as::<f32>().ok()
            })
        }
    }
}

#[cfg(test)]
mod tests {
    use causalrep_models::Architecture;
    use causalrep_runs::config::Backend;

    use super::*;

    #[test]
    fn a_batch_of_the_trial_is_the_same_on_another_backend() {
        let Ok(other) = Compute::open(Backend::Gpu).or_else(|_| Compute::open(Backend::Ndarray)) else {
            return println!("SKIPPED");
        };
        let network =
            Work::Network { layers: Architecture::new([6, 6, 3], &[4], &[8], 2), inputs: 108, rows: 600 };
        for (work, length) in [(network, 1200), (Work::Encoder, ENCODER[2])] {
            let [found, expected] =
                [other.device().clone(), Device::flex()].map(|device| batch(&work, &device)().unwrap());
            assert!(expected.len() == length && expected.iter().any(|value| value.abs() > 0.01));
            assert!(
                found.iter().zip(&expected).all(|(found, expected)| (found - expected).abs() < MOST_ERROR)
            );
        }
    }
}
