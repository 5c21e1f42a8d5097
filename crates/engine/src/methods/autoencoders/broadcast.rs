//! A spatial broadcast decoder (Watters et al. 2019): one small network gives each pixel from the code and the
//! pixel's place. Moving a thing is then a straight line in the code, where a dense decoder lets the code curl.
//!
//! It is scored on a few pixels of each image, so its cost hardly grows with their size.

use burn::prelude::*;
use burn::tensor::activation::{log_sigmoid, sigmoid};
use causalrep_data::{ImageShape, Inputs, Stream};
use causalrep_metrics::linalg::Operator;
use causalrep_models::{Architecture, Likelihood, Posterior, Vae};
use causalrep_runs::config;
use rand::RngExt;

use super::components::Components;
use super::pose;
use super::reconstruction::Reconstruction;
use crate::rows::TrainingSet;
use crate::training::upload;

const HIDDEN: [usize; 3] = [32; 3];
/// Scored in each image.
const PIXELS: usize = 48;
/// The coordinates of the pixels run from minus this to this, as a code does.
const REACH: f32 = 2.0;
const COSTED_ROWS: usize = 512;

#[derive(Clone)]
pub(super) struct Broadcast<'a> {
    components: &'a Components<'a>,
    inputs: &'a Inputs,
    shape: ImageShape,
    mean: Vec<f32>,
    /// What the mean image costs: in cross-entropy above the least possible, and in squared error.
    costs: [f64; 2],
    by_squares: bool,
}

/// Some pixels of each image, one after another.
#[derive(Default)]
struct Pixels {
    places: Vec<f32>,
    values: Vec<f32>,
    /// How many pixels each stands for.
    weights: Vec<f32>,
}

impl<'a> Broadcast<'a> {
    /// The encoder reads `components`, and if those are of a window, the grid has a pose. `mean` is the mean image.
    pub fn new(
        set: &TrainingSet<'a>,
        shape: ImageShape,
        components: &'a Components<'a>,
        mean: &[f64],
    ) -> Self {
        let rows = set.rows.sample(COSTED_ROWS);
        let [means, variances] = set.block(rows).moments();
        let entropy = |value: f32| Likelihood::Bernoulli.least_misfit(value);
        let least = rows.iter().flat_map(|&row| set.inputs.batch(&[row])).map(entropy).sum::<f64>()
            / rows.len() as f64;
        let costs =
            [means.iter().map(|&mean| entropy(mean as f32)).sum::<f64>() - least, variances.iter().sum()];
        Self {
            components,
            inputs: set.inputs,
            shape,
            mean: mean.iter().map(|&mean| mean as f32).collect(),
            costs: costs.map(|cost| cost.max(1e-6)),
            by_squares: false,
        }
    }

    /// Scored by squared error, as the dense decoder is. It trains better by cross-entropy.
    pub fn by_squares(&self) -> Self {
        Self { by_squares: true, ..self.clone() }
    }

    /// Half are spread evenly, and half by how far they are from the mean image, since a small object would be missed.
    fn draw(&self, rows: &[usize], random: &mut Stream) -> Pixels {
        let ImageShape { height, width, channels } = self.shape;
        let coordinate = |place: usize, side: usize| REACH * ((2 * place + 1) as f32 / side as f32 - 1.0);
        let (mut drawn, mut gaps) = (Pixels::default(), Vec::new());
        for &row in rows {
            let image = self.inputs.batch(&[row]);
            gaps.clear();
            gaps.extend(image.iter().zip(&self.mean).map(|(value, mean)| (value - mean).abs()));
            if channels > 1 {
                gaps = gaps.chunks_exact(channels).map(|pixel| pixel.iter().sum()).collect();
            }
            let even = gaps.iter().sum::<f32>() / gaps.len() as f32 + 1e-6;
            let stride = 2.0 * even * gaps.len() as f32 / PIXELS as f32;
            let (mut pixel, mut left) = (0, random.random::<f32>() * stride);
            for _ in 0..PIXELS {
                while left >= gaps[pixel] + even && pixel + 1 < gaps.len() {
                    left -= gaps[pixel] + even;
                    pixel += 1;
                }
                drawn.places.extend([coordinate(pixel / width, height), coordinate(pixel % width, width)]);
                drawn.values.extend(&image[pixel * channels..][..channels]);
                drawn.weights.extend(std::iter::repeat_n(stride / (gaps[pixel] + even), channels));
                left += stride;
            }
        }
        drawn
    }
}

impl Reconstruction for Broadcast<'_> {
    fn architectures(&self, settings: &config::Vae) -> [Architecture; 2] {
        let [encoder, _] = self.components.architectures(settings);
        [encoder, Architecture::new([1, 1, settings.latents + 2], &[], &HIDDEN, self.shape.channels)]
    }

    fn encode(&self, vae: &Vae, rows: &[usize]) -> (Tensor<2>, Posterior) {
        self.components.encode(vae, rows)
    }

    fn misfit(
        &self,
        vae: &Vae,
        draws: Tensor<2>,
        _: Tensor<2>,
        rows: &[usize],
        random: &mut Stream,
    ) -> Tensor<1> {
        let Pixels { places, values, weights } = self.draw(rows, random);
        let (device, channels) = (self.components.device, self.shape.channels);
        let least: f64 = (values.iter().zip(&weights))
            .map(|(&value, &weight)| Likelihood::Bernoulli.least_misfit(value) * f64::from(weight))
            .sum();
        let places = upload(places, 2, device);
        let logits = match self.components.window {
            Some(_) => pose::decode(&vae.decoder, draws, places / REACH),
            None => vae.decoder.forward_repeated(draws, places),
        };
        let [values, weights] = [values, weights].map(|part| upload(part, channels, device));
        let sum = match self.by_squares {
            true => ((sigmoid(logits) - values).square() * weights).sum(),
            false => ((logits.clone() * (-values + 1.0) - log_sigmoid(logits)) * weights).sum() - least,
        };
        sum * (self.components.detail / self.costs[usize::from(self.by_squares)] / rows.len() as f64)
    }
}

#[cfg(test)]
mod tests {
    use causalrep_data::stream;

    use super::*;
    use crate::rows::tests::with_images;

    #[test]
    fn the_drawn_pixels_add_up_to_the_image_on_average() {
        let shape = ImageShape { height: 9, width: 12, channels: 3 };
        let pixels = (0..60 * shape.values()).map(|place| if place % 97 < 9 { 255 } else { 10 }).collect();
        with_images(shape, pixels, |set| {
            let device = Device::flex();
            let components = Components::of(set, 100.0, &device).unwrap();
            let drawn = Broadcast::new(set, shape, &components, &components.mean)
                .draw(&[5; 2000], &mut stream(0, "pixels"));
            let found: f32 =
                drawn.values.iter().zip(&drawn.weights).map(|(value, weight)| value * weight).sum();
            let expected: f32 = set.inputs.batch(&[5]).iter().sum();
            assert!((found / 2000.0 / expected - 1.0).abs() < 0.01, "{found} {expected}");
        });
    }
}
