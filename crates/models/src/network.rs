//! Feed-forward networks: MLPs and small convolutional ones.

use burn::module::Param;
use burn::prelude::*;
use causalrep_metrics::linalg::{self, Matrix, Operator};
use rand::Rng;

use crate::Input;
use crate::layer::{Geometry, Layer};

/// The first convolution sees few channels, so a wider kernel costs little there.
const FIRST_KERNEL: usize = 5;
const LATER_KERNEL: usize = 3;

/// The layers of a network. All but the last end in a ReLU.
#[derive(Debug, Clone)]
pub struct Architecture {
    layers: Vec<Geometry>,
}

impl Architecture {
    /// On images of `[height, width, channels]`: a convolution of stride 2 for each of
    /// `convolutions`, a dense layer for each of `hidden`, and a linear layer to `outputs`.
    pub fn new(input: [usize; 3], convolutions: &[usize], hidden: &[usize], outputs: usize) -> Self {
        let [mut height, mut width, mut channels] = input;
        let mut layers = Vec::new();
        for &outputs in convolutions {
            let kernel = if layers.is_empty() { FIRST_KERNEL } else { LATER_KERNEL };
            let layer =
                Geometry { height, width, channels, kernel, stride: 2, outputs, relu: true, enlarged: None };
            ([height, width], channels) = (layer.output_sides(), outputs);
            layers.push(layer);
        }
        channels *= height * width;
        for (depth, &outputs) in hidden.iter().chain([&outputs]).enumerate() {
            layers.push(Geometry::dense(channels, outputs, depth < hidden.len()));
            channels = outputs;
        }
        Self { layers }
    }

    /// These layers backwards: from `inputs` values, in place of the outputs, to what the first one reads.
    pub fn mirrored(&self, mut inputs: usize) -> Self {
        let mirror = |(depth, layer): (usize, &Geometry)| {
            let relu = depth > 0;
            if layer.is_dense() {
                return Geometry::dense(std::mem::replace(&mut inputs, layer.channels), layer.channels, relu);
            }
            let [height, width] = layer.output_sides();
            let (kernel, enlarged) = (LATER_KERNEL, Some([layer.height, layer.width]));
            Geometry {
                height,
                width,
                kernel,
                enlarged,
                ..Geometry::dense(layer.outputs, 4 * layer.channels, relu)
            }
        };
        Self { layers: self.layers.iter().enumerate().rev().map(mirror).collect() }
    }

    /// The number of weights and biases.
    pub fn parameters(&self) -> usize {
        self.layers.iter().map(|layer| (layer.patch() + 1) * layer.outputs).sum()
    }

    /// The number of values that one row puts through the layers.
    pub fn activations(&self) -> usize {
        self.layers.iter().map(|layer| layer.input_values() + layer.output_values()).sum()
    }

    /// The multiplications that one row takes, forwards.
    pub fn products(&self) -> usize {
        self.layers.iter().map(|layer| layer.output_values() * layer.patch()).sum()
    }

    /// The most values that a row has between two layers.
    pub fn widest(&self) -> usize {
        self.layers.iter().map(Geometry::widest).max().unwrap_or(0)
    }

    /// The most weights that a layer has.
    pub fn largest_weight(&self) -> usize {
        self.layers.iter().map(|layer| layer.patch() * layer.outputs).max().unwrap_or(0)
    }

    /// A network with random weights.
    pub fn init(&self, random: &mut impl Rng, device: &Device) -> Network {
        Network { layers: self.layers.iter().map(|&layer| Layer::new(layer, random, device)).collect() }
    }

    /// A network with stored weights. `find` gives the values of a name of [`Network::tensors`],
    /// and must check that they have the shape it is given.
    pub fn load<E>(
        &self,
        find: impl Fn(&str, &[usize]) -> Result<Vec<f32>, E>,
        device: &Device,
    ) -> Result<Network, E> {
        let layers = self.layers.iter().enumerate().map(|(depth, &layer)| {
            let [weight, bias] = names(depth);
            let weight = find(&weight, &[layer.patch(), layer.outputs])?;
            Ok(Layer::from_values(layer, weight, find(&bias, &[layer.outputs])?, device))
        });
        Ok(Network { layers: layers.collect::<Result<_, E>>()? })
    }
}

fn names(depth: usize) -> [String; 2] {
    ["weight", "bias"].map(|part| format!("layers.{depth}.{part}"))
}

/// A stack of layers. A row's output depends on that row alone.
#[derive(Module, Debug, Default)]
pub struct Network {
    layers: Vec<Layer>,
}

impl Network {
    /// `[n, inputs]` to `[n, outputs]`.
    pub fn forward(&self, input: impl Into<Input>) -> Tensor<2> {
        self.after_first(self.layers[0].forward_any(input.into()))
    }

    /// [`Self::forward`] of `input` less the row `centre`; quicker in training if most of `input` is zero.
    pub fn forward_centred(&self, input: Tensor<2>, centre: Tensor<2>) -> Tensor<2> {
        self.after_first(self.layers[0].forward_centred(input, centre))
    }

    /// [`Self::forward`] of each row of `shared`, repeated, beside each of its equal share of the rows of `own`.
    pub fn forward_repeated(&self, shared: Tensor<2>, own: Tensor<2>) -> Tensor<2> {
        let ([rows, _], [count, _]) = (shared.dims(), own.dims());
        let places: Vec<i32> = (0..count).map(|place| (place / (count / rows)) as i32).collect();
        let repeated = shared.select(0, Tensor::from_data(places.as_slice(), &own.device()));
        self.forward(Tensor::cat(vec![repeated, own], 1))
    }

    /// The values that it reads of a row.
    pub fn inputs(&self) -> usize {
        self.layers.first().map_or(0, |layer| layer.geometry.input_values())
    }

    /// The most values that a row has between two layers.
    pub fn widest(&self) -> usize {
        self.layers.iter().map(|layer| layer.geometry.widest()).max().unwrap_or(0)
    }

    /// The values that it gives for a row.
    pub fn outputs(&self) -> usize {
        self.layers.last().map_or(0, |layer| layer.geometry.output_values())
    }

    /// The network that gives for x what this one gives for `x · map + offset`. Its first layer must be dense.
    #[must_use]
    pub fn after(&self, map: &Matrix, offset: &Matrix, device: &Device) -> Self {
        self.with_changed(0, |weight, bias| [map.times(&weight), bias + offset.times(&weight)], device)
    }

    /// The network whose outputs are this one's times `map`. Its last layer must be dense.
    #[must_use]
    pub fn before(&self, map: &Matrix, device: &Device) -> Self {
        self.with_changed(self.layers.len() - 1, |weight, bias| [weight.times(map), bias.times(map)], device)
    }

    /// This network with `shift` added to each of its outputs. Its last layer must be dense.
    #[must_use]
    pub fn shifted(&self, shift: impl Fn(usize) -> f64, device: &Device) -> Self {
        let shifts = Matrix::from_fn(1, self.outputs(), |_, j| shift(j));
        self.with_changed(self.layers.len() - 1, |weight, bias| [weight, bias + &shifts], device)
    }

    fn with_changed(
        &self,
        depth: usize,
        change: impl Fn(Matrix, Matrix) -> [Matrix; 2],
        device: &Device,
    ) -> Self {
        let mut layers = self.layers.clone();
        let Layer { weight, bias, geometry } = &layers[depth];
        let matrix =
            |data: TensorData| linalg::from_rows(&data.iter::<f32>().collect::<Vec<_>>(), geometry.outputs);
        let [weight, bias] = change(matrix(weight.val().into_data()), matrix(bias.val().into_data()));
        let geometry = Geometry::dense(weight.nrows(), weight.ncols(), geometry.relu);
        let [weight, bias] = [weight, bias].map(|part| linalg::gather(&part, 0..part.nrows()));
        layers[depth] = Layer::from_values(geometry, weight, bias, device);
        Self { layers }
    }

    fn after_first(&self, first: Tensor<2>) -> Tensor<2> {
        self.layers[1..].iter().fold(first, |x, layer| layer.forward(x))
    }

    /// Its first layer, and the others.
    pub fn split_first(&self) -> (Self, Self) {
        let (first, rest) = self.layers.split_at(self.layers.len().min(1));
        (Self { layers: first.to_vec() }, Self { layers: rest.to_vec() })
    }

    /// These layers, then those of `next`.
    #[must_use]
    pub fn then(mut self, next: Self) -> Self {
        self.layers.extend(next.layers);
        self
    }

    /// All layers but the last, if there are any.
    pub fn without_last_layer(&self) -> Option<Self> {
        let (_, hidden) = self.layers.split_last()?;
        (!hidden.is_empty()).then(|| Self { layers: hidden.to_vec() })
    }

    /// These layers, then a linear one with this row-major `[inputs, outputs]` weight and this bias.
    #[must_use]
    pub fn with_last_layer(mut self, weight: Vec<f32>, bias: Vec<f32>, device: &Device) -> Self {
        let geometry = Geometry::dense(weight.len() / bias.len().max(1), bias.len(), false);
        self.layers.push(Layer::from_values(geometry, weight, bias, device));
        self
    }

    /// Whether it is one linear map.
    pub fn is_linear(&self) -> bool {
        matches!(&self.layers[..], [only] if only.geometry.is_dense())
    }

    /// The network that gives, for any row, what this one gives once the orthonormal `directions`,
    /// `[inputs, count]`, are projected out of it. Its first layer must be dense.
    #[must_use]
    pub fn erasing(mut self, directions: Tensor<2>) -> Self {
        let weight = self.layers[0].weight.val();
        let along = directions.clone().matmul(directions.transpose().matmul(weight.clone()));
        self.layers[0].weight = Param::from_tensor(weight - along);
        self
    }

    /// This network with its outputs repeated in turn, up to `count` of them.
    #[must_use]
    pub fn repeating(mut self, count: usize, device: &Device) -> Self {
        let Some(Layer { weight, bias, geometry }) = self.layers.pop() else { return self };
        let widened = |values: TensorData| -> Vec<f32> {
            let values: Vec<f32> = values.iter::<f32>().collect();
            values.chunks(geometry.outputs).flat_map(|row| row.iter().copied().cycle().take(count)).collect()
        };
        self.with_last_layer(widened(weight.val().into_data()), widened(bias.val().into_data()), device)
    }

    /// The linear map with this `[inputs, outputs]` weight and no bias.
    pub fn linear(weight: Tensor<2>) -> Self {
        let bias = Tensor::zeros([weight.dims()[1]], &weight.device());
        Self::affine(weight, bias)
    }

    pub(crate) fn affine(weight: Tensor<2>, bias: Tensor<1>) -> Self {
        let [inputs, outputs] = weight.dims();
        let geometry = Geometry::dense(inputs, outputs, false);
        Self {
            layers: vec![Layer {
                weight: Param::from_tensor(weight),
                bias: Param::from_tensor(bias),
                geometry,
            }],
        }
    }

    /// Each layer's sizes, with its `[kernel · kernel · channels, outputs]` weight and its bias.
    pub fn layers(&self) -> impl Iterator<Item = (Geometry, [TensorData; 2])> {
        self.layers
            .iter()
            .map(|layer| (layer.geometry, [layer.weight.val().into_data(), layer.bias.val().into_data()]))
    }

    /// Every weight and bias, by name.
    pub fn tensors(&self) -> Vec<(String, TensorData)> {
        self.layers()
            .enumerate()
            .flat_map(|(depth, (_, tensors))| names(depth).into_iter().zip(tensors))
            .collect()
    }
}
