//! A window on whatever stands out from the background of an image, which follows its place and size.
//!
//! A dense encoder would have to learn each shape anew at every place. In the window, a shape looks the same wherever it is.

use burn::prelude::*;
use causalrep_data::ImageShape;

use crate::training::upload;

/// The latents of a pose: y, x, the log of the radius, and the angle.
pub(crate) const POSE: usize = 4;
/// An image runs from −1 to 1 each way, and so does the window, over so many points.
pub(crate) const SIDE: usize = 16;
/// The window reaches this many root mean square radii each way, which takes in the corners of a square.
pub(crate) const REACH: f64 = 2.0;
/// Gives the pose about the variance of the window's pixels, so that both are among the principal components.
pub(crate) const POSE_SCALE: f64 = 8.0;
/// Added to the mass of every pixel, so that a blank image has a pose too.
const LEAST_MASS: f64 = 1e-5;

#[derive(Debug, Clone)]
pub(crate) struct Window {
    pub shape: ImageShape,
    /// `[1, inputs]`
    pub background: Tensor<2>,
}

/// The middles of `count` equal steps from −1 to 1.
pub(crate) fn coordinates(count: usize) -> Vec<f32> {
    (0..count).map(|place| (2 * place + 1) as f32 / count as f32 - 1.0).collect()
}

impl Window {
    /// The background is each input's median over the `images`.
    pub fn of(shape: ImageShape, images: &[f32], device: &Device) -> Self {
        let median = |input: usize| {
            let mut values = Vec::from_iter(images.iter().copied().skip(input).step_by(shape.values()));
            let middle = values.len() / 2;
            *values.select_nth_unstable_by(middle, f32::total_cmp).1
        };
        Self { shape, background: upload((0..shape.values()).map(median).collect(), shape.values(), device) }
    }

    /// The values that [`Self::read`] gives for an image.
    pub fn width(&self) -> usize {
        SIDE * SIDE * self.shape.channels + 3
    }

    /// For each input in turn: 1, y, x, y² + x², y² − x² and 2yx.
    pub fn powers(&self) -> Vec<f32> {
        let ImageShape { height, width, channels } = self.shape;
        let (down, across) = (coordinates(height), coordinates(width));
        let places = (0..self.shape.values())
            .map(|input| (down[input / channels / width], across[input / channels % width]));
        places.flat_map(|(y, x)| [1.0, y, x, y * y + x * x, y * y - x * x, 2.0 * y * x]).collect()
    }

    /// What the least mass of every input adds to the sums of [`Self::powers`].
    pub fn least_sums(&self) -> Vec<f32> {
        let powers = self.powers();
        let sum = |j: usize| powers.iter().skip(j).step_by(6).map(|&power| f64::from(power)).sum::<f64>();
        (0..6).map(|j| (sum(j) * LEAST_MASS) as f32).collect()
    }

    /// The squared radius of one pixel, which no object's is under.
    pub fn least_square(&self) -> f64 {
        [self.shape.height, self.shape.width].iter().map(|&side| 1.0 / (3.0 * (side * side) as f64)).sum()
    }

    /// Columns of each image's centre (y, x), its radius, and the cosine and sine of twice its angle, on some scale.
    pub fn moments(&self, images: Tensor<2>) -> [Tensor<2>; 5] {
        let (mass, device) = ((images - self.background.clone()).abs(), &self.background.device());
        let sums = mass.matmul(upload(self.powers(), 6, device)) + upload(self.least_sums(), 6, device);
        let [y, x, square, cosine, sine] =
            [1, 2, 3, 4, 5].map(|j| sums.clone().narrow(1, j, 1) / sums.clone().narrow(1, 0, 1));
        let [yy, xx] = [&y, &x].map(|own| own.clone().square());
        let radius = (square - yy.clone() - xx.clone()).clamp_min(self.least_square()).sqrt();
        [y.clone(), x.clone(), radius, cosine - yy + xx, sine - y * x * 2.0]
    }

    /// For each image, what the window shows beyond the background, then its centre and the log of its radius.
    pub fn read(&self, images: Tensor<2>) -> Tensor<2> {
        let (ImageShape { height, width, channels }, rows) = (self.shape, images.dims()[0]);
        let [y, x, radius, ..] = self.moments(images.clone());
        let row = |count: usize| upload(coordinates(count), count, &self.background.device());
        // `[rows, pixels, SIDE]`: each point is a mean under a triangle, which reaches the next point or the next pixel.
        let weights = |centre: &Tensor<2>, pixels: usize| {
            let points = (radius.clone() * row(SIDE) * REACH + centre.clone()).reshape([rows, 1, SIDE]);
            let reach =
                (radius.clone() * (REACH * pixels as f64 / SIDE as f64)).clamp_min(1.0).reshape([rows, 1, 1]);
            let gaps = (points - row(pixels).reshape([1, pixels, 1])).abs() * (pixels as f64 / 2.0);
            (reach.clone() - gaps).clamp_min(0.0) / reach.square()
        };
        let lines =
            (images - self.background.clone()).reshape([rows, height, width * channels]).swap_dims(1, 2);
        let columns =
            lines.matmul(weights(&y, height)).reshape([rows, width, channels * SIDE]).swap_dims(1, 2);
        let shown = columns.matmul(weights(&x, width)).reshape([rows, channels * SIDE * SIDE]);
        Tensor::cat(vec![shown, Tensor::cat(vec![y, x, radius.log()], 1) * POSE_SCALE], 1)
    }
}

#[cfg(test)]
mod tests {
    use std::f32::consts::PI;

    use super::*;
    use crate::training::download;

    #[test]
    fn a_disc_looks_the_same_wherever_it_is_and_whatever_its_size() {
        let (shape, device) = (ImageShape { height: 96, width: 96, channels: 2 }, Device::flex());
        let disc = |[y, x, radius]: [f32; 3]| {
            let places = coordinates(96)
                .into_iter()
                .flat_map(|down| coordinates(96).into_iter().map(move |across| (down, across)));
            places.flat_map(move |(down, across)| {
                [0.25, if (down - y).hypot(across - x) < radius { 1.0 } else { 0.5 }]
            })
        };
        let poses = [[-0.5, 0.4, 0.2], [0.3, -0.3, 0.45], [0.0, 0.0, 0.0]];
        let images = Vec::from_iter(poses.into_iter().flat_map(disc));
        let window = Window::of(shape, &images, &device);
        let read = download(window.read(upload(images, shape.values(), &device))).unwrap();
        let [small, large, blank] = [0, 1, 2].map(|row| &read[row * window.width()..][..window.width()]);
        for (read, [y, x, radius]) in [small, large].into_iter().zip(poses) {
            // The root mean square radius of a disc is its own over √2, so it covers π/8 of the window. The least mass adds a little.
            let (mass, floor) = (0.5 * PI * radius * radius / 4.0, 2.0 * LEAST_MASS as f32);
            let square = radius * radius / 2.0 + floor / mass * (2.0 / 3.0 + y * y + x * x);
            let pose = [y, x, square.ln() / 2.0];
            assert!(
                read[512..].iter().zip(pose).all(|(found, own)| (found / 8.0 - own).abs() < 0.02),
                "{:?}",
                &read[512..]
            );
            assert!(
                (read[256..512].iter().sum::<f32>() / 256.0 / 0.5 - PI * radius * radius / (16.0 * square))
                    .abs()
                    < 0.02
            );
            assert!(read[..256].iter().all(|&value| value == 0.0));
        }
        let gaps: f32 = small[..512].iter().zip(large).map(|(small, large)| (small - large).abs()).sum();
        assert!(gaps < 0.1 * large[..512].iter().sum::<f32>(), "{gaps}");
        assert!(blank.iter().all(|value| value.is_finite()));
    }
}
