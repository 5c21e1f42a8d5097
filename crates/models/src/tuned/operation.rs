//! The tuned layer as one node of Burn's autodiff graph.

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::flex::FlexTensor;
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Backend, Dispatch, Flex, backend_extension};
use burn::prelude::*;

use super::{convolution, dense, enlarge, gradients, kernels, narrow, skipping, winograd};
use crate::layer::Geometry;

pub(crate) fn layer(input: Tensor<2>, weight: Tensor<2>, bias: Tensor<1>, geometry: Geometry) -> Tensor<2> {
    Tensor::from_dispatch(Dispatch::tuned_layer(
        input.into_dispatch(),
        weight.into_dispatch(),
        bias.into_dispatch(),
        geometry,
    ))
}

#[backend_extension(Autodiff, Flex)]
trait TunedLayer: Backend {
    fn tuned_layer(
        input: FloatTensor<Self>,
        weight: FloatTensor<Self>,
        bias: FloatTensor<Self>,
        geometry: Geometry,
    ) -> FloatTensor<Self>;
}

impl TunedLayer for Flex {
    fn tuned_layer(
        input: FlexTensor,
        weight: FlexTensor,
        bias: FlexTensor,
        geometry: Geometry,
    ) -> FlexTensor {
        enlarged(forward([input, weight, bias], &geometry, false), &geometry)
    }
}

fn forward(tensors: [FlexTensor; 3], geometry: &Geometry, is_training: bool) -> FlexTensor {
    let [input, weight, bias] = tensors.map(Values::of);
    let [input, weight, bias] = [input.slice(), weight.slice(), bias.slice()];
    let output = match geometry.is_dense() {
        true => {
            // Outside training, a row's rounding must not depend on the rows beside it.
            let skips = is_training && skipping::pays(input, geometry.outputs);
            dense::forward(geometry, input, weight, bias, skips)
        }
        false if narrow::suits(geometry) => narrow::forward(geometry, input, weight, bias),
        false if winograd::suits(geometry) => winograd::forward(geometry, input, weight, bias),
        false => convolution::forward(geometry, input, weight, bias),
    };
    matrix(output, geometry.output_values())
}

fn enlarged(output: FlexTensor, geometry: &Geometry) -> FlexTensor {
    let Some(sides) = geometry.enlarged else { return output };
    matrix(
        enlarge::rearranged(geometry, sides, Values::of(output).slice(), 0),
        enlarge::values(geometry, sides),
    )
}

impl<C: CheckpointStrategy> TunedLayer for Autodiff<Flex, C> {
    fn tuned_layer(
        input: FloatTensor<Self>,
        weight: FloatTensor<Self>,
        bias: FloatTensor<Self>,
        geometry: Geometry,
    ) -> FloatTensor<Self> {
        let [(input, input_node), (weight, weight_node), (bias, bias_node)] =
            [input, weight, bias].map(|x| x.into_parts());
        let output = forward([input.clone(), weight.clone(), bias], &geometry, true);
        match LayerBackward(geometry)
            .prepare::<C>([input_node, weight_node, bias_node])
            .compute_bound()
            .stateful()
        {
            OpsKind::Tracked(node) => {
                node.finish([input, weight, output.clone()], enlarged(output, &geometry))
            }
            OpsKind::UnTracked(node) => node.finish(enlarged(output, &geometry)),
        }
    }
}

#[derive(Debug)]
struct LayerBackward(Geometry);

impl Backward<Flex, 3> for LayerBackward {
    /// The input, the weight, and the output before any enlarging.
    type State = [FlexTensor; 3];

    fn backward(self, ops: Ops<Self::State, 3>, grads: &mut Gradients, _: &mut Checkpointer) {
        let geometry = self.0;
        let gradient = Values::of(grads.consume::<Flex>(&ops.node));
        let shrunk =
            geometry.enlarged.map(|sides| enlarge::rearranged(&geometry, sides, gradient.slice(), 1));
        let [input, weight, output] = ops.state.map(Values::of);
        let saved = kernels::Saved { input: input.slice(), weight: weight.slice(), output: output.slice() };
        let [input_node, weight_node, bias_node] = ops.parents;
        // A weight that was computed has to pass its gradient on.
        let is_parameter = weight_node.as_ref().is_none_or(|node| node.parents.is_empty());
        let is_factored =
            is_parameter && gradients::wants_factors(&geometry, saved.input.len() / geometry.input_values());
        let backward = match geometry.is_dense() {
            true if is_factored => dense::backward_factored,
            true => dense::backward,
            false if narrow::suits(&geometry) => narrow::backward,
            false if winograd::suits(&geometry) => winograd::backward,
            false => convolution::backward,
        };
        let found =
            backward(&geometry, &saved, shrunk.as_deref().unwrap_or(gradient.slice()), input_node.is_some());
        if let Some(node) = input_node {
            grads.register::<Flex>(node.id, matrix(found.input, geometry.input_values()));
        }
        match weight_node {
            Some(node) if is_factored => gradients::hold(node.id, geometry, input, found.weight),
            Some(node) => grads.register::<Flex>(node.id, matrix(found.weight, geometry.outputs)),
            None => {}
        }
        if let Some(node) = bias_node {
            grads.register::<Flex>(
                node.id,
                FlexTensor::from_data(TensorData::new(found.bias, [geometry.outputs])),
            );
        }
    }
}

/// A tensor whose storage starts with its values in row-major order.
pub(super) struct Values(FlexTensor);

impl Values {
    pub fn of(tensor: FlexTensor) -> Self {
        Self(tensor.to_contiguous())
    }

    pub fn slice(&self) -> &[f32] {
        let layout = self.0.layout();
        &self.0.storage()[layout.start_offset()..][..layout.num_elements()]
    }
}

fn matrix(values: Vec<f32>, columns: usize) -> FlexTensor {
    let rows = values.len() / columns;
    FlexTensor::from_data(TensorData::new(values, [rows, columns]))
}
