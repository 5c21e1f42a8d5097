//! The losses of the baselines and of the VAE. As with Burn's own losses, shapes must match.

use burn::prelude::*;
use burn::tensor::activation::log_softmax;

use crate::Loss;

/// The weighted mean of −log P(y). `logits` and the one-hot `outcomes` are `[n, m]`; `weights` is `[n, 1]`.
pub fn cross_entropy(logits: Tensor<2>, outcomes: Tensor<2>, weights: Tensor<2>) -> Tensor<1> {
    -(log_softmax(logits, 1) * (outcomes * weights.clone())).sum() / weights.sum()
}

/// The weighted mean of half the squared error. Shapes are as for [`cross_entropy`].
pub fn squared_error(predictions: Tensor<2>, outcomes: Tensor<2>, weights: Tensor<2>) -> Tensor<1> {
    ((predictions - outcomes).square() * weights.clone()).sum() / (weights.sum() * 2.0)
}

/// The terms `reconstruction` and `kl`, summed over pixels and latents and averaged over rows.
///
/// `errors` is the reconstruction less the input, under a Gaussian likelihood of this `variance`
/// whose constant is left out. `mean` and `log_variance` describe the posterior; the prior is N(0, I).
pub fn negative_elbo(errors: Tensor<2>, variance: f64, mean: Tensor<2>, log_variance: Tensor<2>) -> Loss {
    let half_mean = 0.5 / errors.dims()[0] as f64;
    let divergence = mean.square() + log_variance.clone().exp() - log_variance - 1.0;
    Loss::new("reconstruction", errors.square().sum() * (half_mean / variance))
        .plus("kl", divergence.sum() * half_mean)
}
