//! A sum of squares in one pass, and its gradient in another, where Burn's operations take six.

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::flex::FlexTensor;
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Backend, Dispatch, Flex, backend_extension};
use burn::prelude::*;

use super::kernels::{MIN_SHARED_VALUES, written};
use super::operation::Values;

/// A sum for each place in a block leaves the additions free to run side by side.
const BLOCK: usize = 32;

pub(crate) fn sum_of_squares<const D: usize>(values: Tensor<D>) -> Tensor<1> {
    Tensor::from_dispatch(Dispatch::sum_of_squares(values.into_dispatch()))
}

#[backend_extension(Autodiff, Flex)]
trait TunedSquares: Backend {
    fn sum_of_squares(values: FloatTensor<Self>) -> FloatTensor<Self>;
}

impl TunedSquares for Flex {
    fn sum_of_squares(values: FlexTensor) -> FlexTensor {
        let (values, mut sums) = (Values::of(values), [0.0_f32; BLOCK]);
        let (blocks, rest) = values.slice().as_chunks::<BLOCK>();
        let mut add =
            |block: &[f32]| sums.iter_mut().zip(block).for_each(|(sum, value)| *sum += value * value);
        blocks.iter().for_each(|block| add(block));
        add(rest);
        FlexTensor::from_data(TensorData::new(vec![sums.iter().sum::<f32>()], [1]))
    }
}

impl<C: CheckpointStrategy> TunedSquares for Autodiff<Flex, C> {
    fn sum_of_squares(values: FloatTensor<Self>) -> FloatTensor<Self> {
        let (values, node) = values.into_parts();
        let sum = Flex::sum_of_squares(values.clone());
        match SquaresBackward.prepare::<C>([node]).compute_bound().stateful() {
            OpsKind::Tracked(node) => node.finish(values, sum),
            OpsKind::UnTracked(node) => node.finish(sum),
        }
    }
}

#[derive(Debug)]
struct SquaresBackward;

impl Backward<Flex, 1> for SquaresBackward {
    type State = FlexTensor;

    fn backward(self, ops: Ops<Self::State, 1>, grads: &mut Gradients, _: &mut Checkpointer) {
        let scale = 2.0 * Values::of(grads.consume::<Flex>(&ops.node)).slice()[0];
        let shape = ops.state.layout().shape().clone();
        let values = Values::of(ops.state);
        let gradient = written(values.slice().len(), MIN_SHARED_VALUES, |part, gradient| {
            gradient
                .iter_mut()
                .zip(&values.slice()[part * MIN_SHARED_VALUES..])
                .for_each(|(derivative, value)| *derivative = value * scale);
        });
        if let [Some(parent)] = ops.parents {
            grads.register::<Flex>(parent.id, FlexTensor::from_data(TensorData::new(gradient, shape)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_paths_agree_in_value_and_gradient() {
        let device = Device::flex().autodiff();
        let [tuned, plain] = [sum_of_squares, |values: Tensor<2>| values.square().sum()].map(|sum| {
            let values = Tensor::arange(-40..37, &device).float().reshape([7, 11]).detach().require_grad();
            let sum = sum(values.clone().transpose()) * 0.5;
            [values.grad(&sum.backward()).unwrap().into_data(), sum.into_data()]
        });
        assert_eq!(tuned, plain);
    }
}
