//! One layer: a convolution or a dense map, then perhaps a ReLU.

use burn::module::Param;
use burn::prelude::*;
use burn::tensor::activation::relu;
use causalrep_gpu as gpu;
use rand::{Rng, RngExt};

use crate::{Input, tuned};

/// The sizes of a layer. A dense layer is a convolution over an image of one pixel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Geometry {
    /// Of the input.
    pub height: usize,
    /// Of the input.
    pub width: usize,
    /// Of the input.
    pub channels: usize,
    /// Odd; the input is padded with `kernel / 2` zeros on every side.
    pub kernel: usize,
    /// The step between positions.
    pub stride: usize,
    /// The channels of the output.
    pub outputs: usize,
    /// Whether it ends in a ReLU.
    pub relu: bool,
    /// If set, each output pixel becomes 2 × 2 pixels of a quarter of its channels, and the image is cut
    /// to these sides. That is a transposed convolution of stride 2, computed as a plain one.
    pub enlarged: Option<[usize; 2]>,
}

impl Geometry {
    pub(crate) fn dense(channels: usize, outputs: usize, relu: bool) -> Self {
        Self { height: 1, width: 1, channels, kernel: 1, stride: 1, outputs, relu, enlarged: None }
    }

    /// Whether it is a dense layer.
    pub fn is_dense(&self) -> bool {
        self.kernel == 1 && self.height * self.width == 1
    }

    pub(crate) fn output_sides(&self) -> [usize; 2] {
        [self.height, self.width].map(|side| side.div_ceil(self.stride))
    }

    pub(crate) fn positions(&self) -> usize {
        self.output_sides().iter().product()
    }

    /// The number of inputs that one output sees.
    pub(crate) fn patch(&self) -> usize {
        self.kernel * self.kernel * self.channels
    }

    pub(crate) fn input_values(&self) -> usize {
        self.height * self.width * self.channels
    }

    pub(crate) fn widest(&self) -> usize {
        self.input_values().max(self.output_values())
    }

    pub(crate) fn output_values(&self) -> usize {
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
        } else if gpu::serves(&input) {
            let Geometry { height, width, channels, kernel, stride, outputs, relu, enlarged } = self.geometry;
            let shape =
                gpu::LayerShape { input: [height, width, channels], kernel, stride, outputs, relu, enlarged };
            gpu::layer(input, self.weight.val(), self.bias.val(), shape)
        } else {
            self.forward_plain(input)
        }
    }

    /// [`Self::forward`] of `input` less the row `centre`. A tuned dense layer takes the centre off after the
    /// product, so that the zeros of `input` can still be skipped.
    pub fn forward_centred(&self, input: Tensor<2>, centre: Tensor<2>) -> Tensor<2> {
        if !(self.geometry.is_dense() && tuned::serves(&input)) {
            return self.forward(input - centre);
        }
        let (rows, linear) = (input.dims()[0], Geometry { relu: false, ..self.geometry });
        let no_bias = Tensor::zeros([linear.outputs], &input.device());
        let both = tuned::layer(Tensor::cat(vec![input, centre], 0), self.weight.val(), no_bias, linear);
        let shift = self.bias.val().unsqueeze() - both.clone().narrow(0, rows, 1);
        let output = both.narrow(0, 0, rows) + shift;
        if self.geometry.relu { relu(output) } else { output }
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

    /// The layer in Burn's own operations, for any other backend. It multiplies patches because Burn's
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
        let output = if layer.relu { relu(output) } else { output };
        match layer.enlarged {
            Some(sides) => enlarge(output, &layer, sides),
            None => output,
        }
    }
}

fn enlarge(output: Tensor<2>, layer: &Geometry, [height, width]: [usize; 2]) -> Tensor<2> {
    let (rows, channels) = (output.dims()[0], layer.outputs / 4);
    let blocks = output.reshape([rows * layer.height, layer.width, 2, 2 * channels]).swap_dims(1, 2);
    let mut images = blocks.reshape([rows, 2 * layer.height, 2 * layer.width * channels]);
    if height % 2 == 1 || width % 2 == 1 {
        images = images.slice(s![.., ..height, ..width * channels]);
    }
    images.reshape([rows, height * width * channels])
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

#[cfg(test)]
mod tests {
    use burn::tensor::Tolerance;
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn centring_after_the_product_equals_centring_before_it() {
        let (device, mut random) = (Device::flex().autodiff(), rand_pcg::Pcg64Mcg::seed_from_u64(0));
        let layer = Layer::new(Geometry::dense(90, 70, true), &mut random, &device);
        let pixels: Vec<f32> = (0..30 * 90).map(|_| f32::from(random.random_bool(0.1))).collect();
        let input = Tensor::<2>::from_data(TensorData::new(pixels, [30, 90]), &Device::flex());
        let centre = input.clone().mean_dim(0);
        let outputs =
            [layer.forward_centred(input.clone(), centre.clone()), layer.forward_plain(input - centre)];
        let [found, expected] = outputs.map(|output| {
            let grads = output.clone().square().sum().backward();
            let (weight, bias) = (layer.weight.grad(&grads).unwrap(), layer.bias.grad(&grads).unwrap());
            [output.into_data(), weight.into_data(), bias.into_data()]
        });
        for (found, expected) in found.iter().zip(&expected) {
            found.assert_approx_eq::<f32>(expected, Tolerance::rel_abs(1e-4, 1e-5));
        }
    }

    #[test]
    fn enlarging_spreads_each_pixel_over_a_block_and_cuts_odd_sides() {
        // Two by two pixels, each with the four values of its block in reading order.
        let geometry = Geometry { height: 2, width: 2, ..Geometry::dense(1, 4, false) };
        let output = Tensor::arange(0..16, &Device::flex()).float().reshape([1, 16]);
        let pixels = |sides| enlarge(output.clone(), &geometry, sides).try_into_vec_as::<i32>().unwrap();
        assert_eq!(pixels([4, 4]), [0, 1, 4, 5, 2, 3, 6, 7, 8, 9, 12, 13, 10, 11, 14, 15]);
        assert_eq!(pixels([3, 3]), [0, 1, 4, 2, 3, 6, 8, 9, 12]);
    }
}
