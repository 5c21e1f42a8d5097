//! Convolution and max pooling, on images with their channels last.

use burn::prelude::*;

use super::cpu::{self, Rows, Winograd};
use super::dense::{Activation, Dense, Weights};
use crate::tuned::serves;

/// The window of Winograd's method.
const KEEPING_SIZE: Window = Window { kernel: 3, stride: 1, padding: 1 };

/// A square that slides over an image.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Window {
    /// Its side.
    pub kernel: usize,
    /// Its step.
    pub stride: usize,
    /// The zeros on each side of the image.
    pub padding: usize,
}

impl Window {
    /// The height and width of its output. The padded image is at least as large as it is.
    fn sides(&self, [_, height, width, _]: [usize; 4]) -> [usize; 2] {
        [height, width].map(|side| (side + 2 * self.padding - self.kernel) / self.stride + 1)
    }

    /// In the padded images: the pixel at which each of its positions starts, and the length of a line.
    fn corners(&self, shape: [usize; 4]) -> (Vec<usize>, usize) {
        let [down, across] = self.sides(shape);
        let [height, width] = [shape[1], shape[2]].map(|side| side + 2 * self.padding);
        let lines = (0..shape[0]).flat_map(|image| (0..down).map(move |y| image * height + y * self.stride));
        (lines.flat_map(|line| (0..across).map(move |x| line * width + x * self.stride)).collect(), width)
    }

    /// Calls `take` with the pixels under each of its positions, which are read where they lie.
    fn slide(&self, values: &[f32], shape: [usize; 4], take: impl FnOnce(&Rows)) {
        let channels = shape[3];
        let (corners, line) = self.corners(shape);
        take(&Rows {
            values: &cpu::padded(values, shape, self.padding),
            starts: &Vec::from_iter(corners.into_iter().map(|pixel| pixel * channels)),
            runs: &Vec::from_iter((0..self.kernel).map(|y| y * line * channels)),
            run: self.kernel * channels,
        });
    }

    /// A copy of the pixels under each of its positions: `[positions, taps, channels]`.
    fn patches(&self, images: Tensor<4>) -> Tensor<3> {
        let shape @ [count, height, width, channels] = images.dims();
        let device = images.device();
        let margin = 2 * self.padding;
        let inside =
            [0..count, self.padding..self.padding + height, self.padding..self.padding + width, 0..channels];
        let padded = Tensor::zeros([count, height + margin, width + margin, channels], &device)
            .slice_assign(inside, images);
        let (corners, line) = self.corners(shape);
        let taps =
            Vec::from_iter((0..self.kernel.pow(2)).map(|tap| tap / self.kernel * line + tap % self.kernel));
        let places = Vec::from_iter(
            corners.iter().flat_map(|corner| taps.iter().map(move |tap| (corner + tap) as i32)),
        );
        let pixels = padded.flatten::<2>(0, 2).select(0, Tensor::from_data(places.as_slice(), &device));
        pixels.reshape([corners.len(), taps.len(), channels])
    }

    /// The largest of each channel under it. The images are not negative, so padding never wins.
    pub(super) fn max_pool(&self, images: Tensor<4>) -> Tensor<4> {
        if !serves(&images) {
            return self.plain_max_pool(images);
        }
        let shape = images.dims();
        let [down, across] = self.sides(shape);
        cpu::map(images, None, [shape[0], down, across, shape[3]], |values, output| {
            self.slide(values, shape, |rows| cpu::largest(rows, output));
        })
    }

    pub(super) fn plain_max_pool(&self, images: Tensor<4>) -> Tensor<4> {
        let shape = images.dims();
        let [down, across] = self.sides(shape);
        self.patches(images).max_dim(1).reshape([shape[0], down, across, shape[3]])
    }
}

/// A convolution with a bias, and with what follows it fused in.
#[derive(Debug)]
pub struct Convolution(pub(super) Method);

#[derive(Debug)]
pub(super) enum Method {
    /// A dense layer on the pixels under each position of the window.
    Direct(Window, Dense),
    Winograd(Winograd),
}

impl Convolution {
    /// `weight` is `[outputs, channels, kernel, kernel]`, as PyTorch stores it.
    pub fn new(
        weight: &[f32],
        bias: Vec<f32>,
        window: Window,
        activation: Activation,
        device: &Device,
    ) -> Self {
        let taps = window.kernel.pow(2);
        let inputs = weight.len() / bias.len();
        let channels = inputs / taps;
        if window == KEEPING_SIZE && *device == Device::flex() && Winograd::suits(channels, bias.len()) {
            return Self(Method::Winograd(Winograd::new(weight, bias, activation)));
        }
        let mut reordered = Vec::with_capacity(weight.len());
        for filter in weight.chunks_exact(inputs) {
            for tap in 0..taps {
                reordered.extend((0..channels).map(|channel| filter[channel * taps + tap]));
            }
        }
        Self(Method::Direct(window, Dense::new(reordered, bias, activation, device)))
    }

    /// What [`Self::new`] was given. `None` unless it is on the `cpu` backend.
    pub fn parts(&self) -> Option<([Vec<f32>; 2], Window, Activation)> {
        let (window, dense) = match &self.0 {
            Method::Direct(window, dense) => (*window, dense),
            Method::Winograd(layer) => {
                return Some(([layer.weight.clone(), layer.bias.clone()], KEEPING_SIZE, layer.activation));
            }
        };
        let ([reordered, bias], activation) = dense.parts()?;
        let (taps, inputs) = (window.kernel.pow(2), reordered.len() / bias.len());
        let value = |place: usize| {
            reordered[place / inputs * inputs + place % taps * (inputs / taps) + place % inputs / taps]
        };
        Some(([(0..reordered.len()).map(value).collect(), bias], window, activation))
    }

    /// Any `residual` has the shape of the output, and is added before the activation.
    pub fn forward(&self, images: Tensor<4>, residual: Option<Tensor<4>>) -> Tensor<4> {
        let shape @ [count, height, width, _] = images.dims();
        let (window, dense) = match &self.0 {
            Method::Direct(window, dense) => (window, dense),
            Method::Winograd(layer) => {
                let output_shape = [count, height, width, layer.bias.len()];
                return cpu::map(images, residual, output_shape, |values, output| {
                    layer.convolve(values, shape, output)
                });
            }
        };
        let [down, across] = window.sides(shape);
        let output_shape = [count, down, across, dense.outputs];
        match &dense.weights {
            Weights::Packed(packed) => cpu::map(images, residual, output_shape, |values, output| {
                window.slide(values, shape, |rows| cpu::affine(rows, packed, dense.activation, output));
            }),
            _ => {
                let residual = residual.map(|residual| residual.flatten(0, 2));
                dense.forward(window.patches(images).flatten(1, 2), residual).reshape(output_shape)
            }
        }
    }
}
