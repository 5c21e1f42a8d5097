//! The losses of the baselines. As with Burn's own losses, shapes must match.

use burn::prelude::*;
use burn::tensor::activation::log_softmax;

/// The weighted mean of −log P(y). `logits` and the one-hot `outcomes` are `[n, m]`; `weights` is `[n, 1]`.
pub fn cross_entropy(logits: Tensor<2>, outcomes: Tensor<2>, weights: Tensor<2>) -> Tensor<1> {
    if causalrep_gpu::serves(&logits) {
        return causalrep_gpu::cross_entropy(&logits, &outcomes, &weights);
    }
    -(log_softmax(logits, 1) * (outcomes * weights.clone())).sum() / weights.sum()
}

/// The weighted mean of half the squared error. Shapes are as for [`cross_entropy`].
pub fn squared_error(predictions: Tensor<2>, outcomes: Tensor<2>, weights: Tensor<2>) -> Tensor<1> {
    ((predictions - outcomes).square() * weights.clone()).sum() / (weights.sum() * 2.0)
}
