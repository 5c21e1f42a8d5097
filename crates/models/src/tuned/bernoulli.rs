//! The Bernoulli loss and its gradient in one vectorised pass. Burn calls `exp` and `ln` value by value,
//! which takes longer than a small decoder does.

use std::f32::consts::{LN_2, LOG2_E};

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::flex::FlexTensor;
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Backend, Dispatch, Flex, backend_extension};
use burn::prelude::*;

use super::operation::Values;

/// Past this a logit's derivative is held at 1e-13, which keeps later products clear of subnormal numbers.
const LARGEST_LOGIT: f32 = 30.0;
/// Adding this rounds a small float to a whole number, which then fills its lowest bits.
const ROUNDING: f32 = 12_582_912.0;
const BLOCK: usize = 1024;

/// The sum of softplus(logit) − target · logit. The targets are constants.
pub(crate) fn bernoulli_sum(logits: Tensor<2>, targets: Tensor<2>) -> Tensor<1> {
    Tensor::from_dispatch(Dispatch::bernoulli_sum(logits.into_dispatch(), targets.into_dispatch()))
}

#[backend_extension(Autodiff, Flex)]
trait TunedBernoulli: Backend {
    fn bernoulli_sum(logits: FloatTensor<Self>, targets: FloatTensor<Self>) -> FloatTensor<Self>;
}

impl TunedBernoulli for Flex {
    fn bernoulli_sum(logits: FlexTensor, targets: FlexTensor) -> FlexTensor {
        sum_and_gradient(logits, targets).0
    }
}

impl<C: CheckpointStrategy> TunedBernoulli for Autodiff<Flex, C> {
    fn bernoulli_sum(logits: FloatTensor<Self>, targets: FloatTensor<Self>) -> FloatTensor<Self> {
        let (logits, node) = logits.into_parts();
        let shape = logits.layout().shape().clone();
        let (sum, gradient) = sum_and_gradient(logits, targets.into_parts().0);
        match SumBackward.prepare::<C>([node]).compute_bound().stateful() {
            OpsKind::Tracked(node) => node.finish((gradient, shape), sum),
            OpsKind::UnTracked(node) => node.finish(sum),
        }
    }
}

#[derive(Debug)]
struct SumBackward;

impl Backward<Flex, 1> for SumBackward {
    type State = (Vec<f32>, Shape);

    fn backward(self, ops: Ops<Self::State, 1>, grads: &mut Gradients, _: &mut Checkpointer) {
        let ((mut gradient, shape), scale) =
            (ops.state, Values::of(grads.consume::<Flex>(&ops.node)).slice()[0]);
        gradient.iter_mut().for_each(|derivative| *derivative *= scale);
        if let [Some(parent)] = ops.parents {
            grads.register::<Flex>(parent.id, FlexTensor::from_data(TensorData::new(gradient, shape)));
        }
    }
}

fn sum_and_gradient(logits: FlexTensor, targets: FlexTensor) -> (FlexTensor, Vec<f32>) {
    let [logits, targets] = [logits, targets].map(Values::of);
    let (mut sum, mut gradient) = (0.0, vec![0.0; logits.slice().len()]);
    let blocks =
        gradient.chunks_mut(BLOCK).zip(logits.slice().chunks(BLOCK).zip(targets.slice().chunks(BLOCK)));
    // A sum for each place in a block leaves the additions free to run side by side.
    let mut sums = [0.0_f32; BLOCK];
    super::vectorised(
        #[inline(always)]
        || {
            for (gradient, (logits, targets)) in blocks {
                for (((derivative, sum), &logit), &target) in
                    gradient.iter_mut().zip(&mut sums).zip(logits).zip(targets)
                {
                    let small = exp(-if logit.abs() < LARGEST_LOGIT { logit.abs() } else { LARGEST_LOGIT });
                    let (rectified, numerator) = if logit > 0.0 { (logit, 1.0) } else { (0.0, small) };
                    *sum += rectified - target * logit + ln_1p(small);
                    *derivative = numerator / (1.0 + small) - target;
                }
            }
        },
    );
    sums.iter().for_each(|&part| sum += f64::from(part));
    (FlexTensor::from_data(TensorData::new(vec![sum as f32], [1])), gradient)
}

/// For x from −30 to 0: a power of two times Taylor's series of the remainder.
#[inline(always)]
pub(crate) fn exp(x: f32) -> f32 {
    let shifted = x * LOG2_E + ROUNDING;
    let r = x - (shifted - ROUNDING) * LN_2;
    let tail = 1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0));
    let series = 1.0 + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * tail)));
    series * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}

/// For x from 0 to 1: the series of 2 artanh(x / (2 + x)).
#[inline(always)]
fn ln_1p(x: f32) -> f32 {
    let s = x / (2.0 + x);
    // The floor spares the series subnormal products, and changes nothing that `f32` can show.
    let t = if s > 1e-5 { s * s } else { 0.0 };
    let tail = 1.0 / 7.0 + t * (1.0 / 9.0 + t * (1.0 / 11.0));
    2.0 * s * (1.0 + t * (1.0 / 3.0 + t * (1.0 / 5.0 + t * tail)))
}
