//! One layer: a convolution or a dense map, then perhaps a ReLU.

use burn::module::Param;
use burn::prelude::*;
use burn::tensor::activation::relu;
use rand::{Rng, RngExt};

use crate::{Input, tuned};

/// The sizes of a layer. A dense layer is a convolution over an image of one pixel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Geometry {
    pub height: usize,
    pub width: usize,
    pub channels: usize,
    /// Odd; the input is padded with `kernel / 2` zeros on every side.
    pub kernel: usize,
    pub stride: usize,
    pub outputs: usize,
    pub relu: bool,
}

impl Geometry {
    pub fn is_dense(&self) -> bool {
        self.kernel == 1 && self.height * self.width == 1
    }

    pub fn output_sides(&self) -> [usize; 2] {
        [self.height, self.width].map(|side| side.div_ceil(self.stride))
    }

    pub fn positions(&self) -> usize {
        self.output_sides().iter().product()
    }

    /// The number of inputs that one output sees.
    pub fn patch(&self) -> usize {
        self.kernel * self.kernel * self.channels
    }

    pub fn input_values(&self) -> usize {
        self.height * self.width * self.channels
    }

    pub fn output_values(&self) -> usize {
        self.positions() * self.outputs
    }
}

#[derive(Module, Debug)]
pub(crate) struct Layer {
    /// `[kernel · kernel · channels, outputs]`
    pub weight: Param<Tensor<2>>,
    /// `[outputs]`
    pub bias: Param<Tensor<1>>,
    #[module(skip)]
    pub geometry: Geometry,
}

impl Layer {
    /// Uniform on ±1/√inputs, as in PyTorch.
    pub fn new(geometry: Geometry, random: &mut impl Rng, device: &Device) -> Self {
        let bound = (geometry.patch() as f32).sqrt().recip();
        let mut draw =
            |count: usize| (0..count).map(|_| random.random_range(-bound..bound)).collect::<Vec<f32>>();
        let (weight, bias) = (draw(geometry.patch() * geometry.outputs), draw(geometry.outputs));
        Self::from_values(geometry, weight, bias, device)
    }

    pub fn from_values(geometry: Geometry, weight: Vec<f32>, bias: Vec<f32>, device: &Device) -> Self {
        Self {
            weight: Param::from_data(TensorData::new(weight, [geometry.patch(), geometry.outputs]), device),
            bias: Param::from_data(TensorData::new(bias, [geometry.outputs]), device),
            geometry,
        }
    }

    pub fn forward(&self, input: Tensor<2>) -> Tensor<2> {
        if tuned::serves(&input) {
            tuned::layer(input, self.weight.val(), self.bias.val(), self.geometry)
        } else {
            self.forward_plain(input)
        }
    }

    /// As [`Self::forward`]; only a dense layer takes sparse rows.
    pub fn forward_any(&self, input: Input) -> Tensor<2> {
        match input {
            Input::Dense(input) => self.forward(input),
            sparse => {
                let output = sparse.times(self.weight.val()) + self.bias.val().unsqueeze();
                if self.geometry.relu { relu(output) } else { output }
            }
        }
    }

    /// The layer in Burn's own operations, for every backend. It multiplies patches because Burn's
    /// `conv2d` takes seconds a step on ndarray.
    pub fn forward_plain(&self, input: Tensor<2>) -> Tensor<2> {
        let layer = self.geometry;
        let rows = input.dims()[0];
        let patches = if layer.is_dense() {
            input
        } else {
            let images = input.reshape([rows, layer.height, layer.width, layer.channels]);
            windows(windows(images, 2, &layer), 1, &layer).reshape([rows * layer.positions(), layer.patch()])
        };
        let output = patches.matmul(self.weight.val()) + self.bias.val().unsqueeze();
        let output = output.reshape([rows, layer.output_values()]);
        if layer.relu { relu(output) } else { output }
    }
}

/// Slides the kernel along `axis` of `images`, and joins what each position sees onto the last axis.
fn windows(images: Tensor<4>, axis: usize, layer: &Geometry) -> Tensor<4> {
    let mut sizes = images.dims();
    let side = std::mem::replace(&mut sizes[axis], layer.kernel / 2);
    let border = Tensor::zeros(sizes, (&images.device(), images.dtype()));
    let padded = Tensor::cat(vec![border.clone(), images, border], axis);
    let tap =
        |offset: usize| padded.clone().slice_dim(axis, s![offset..offset + side; layer.stride as isize]);
    Tensor::cat((0..layer.kernel).map(tap).collect(), 3)
}
