//! How far a VAE's code is from its prior, and from independence. Every tensor is `[n, latents]`.

use burn::prelude::*;
use burn::tensor::activation::log_sigmoid;

/// A density this far under the largest adds nothing to a sum, and its `exp` would be subnormal.
const LEAST_LOG_RATIO: f64 = -30.0;

/// The KL divergence of each row's posterior from N(0, 1), latent by latent: `[n, latents]`.
pub fn kl_divergence(mean: Tensor<2>, log_variance: Tensor<2>) -> Tensor<2> {
    if causalrep_gpu::serves(&mean) {
        return causalrep_gpu::kl_divergence(&mean, &log_variance);
    }
    (mean.square() + log_variance.clone().exp() - log_variance - 1.0) * 0.5
}

/// β-TCVAE's total correlation (Chen et al. 2018): the mean of log q(z) − Σ log q(z_j) at `draws`,
/// where q is the mixture of the batch's posteriors. It holds n² · latents values.
pub fn total_correlation(draws: Tensor<2>, mean: Tensor<2>, log_variance: Tensor<2>) -> Tensor<1> {
    let [rows, latents] = draws.dims();
    let components = |values: Tensor<2>| values.unsqueeze_dim::<3>(0);
    let gaps = draws.unsqueeze_dim::<3>(1) - components(mean); // [draw, component, latent]
    let logs = (gaps.square() * components((-log_variance.clone()).exp()) + components(log_variance)) * -0.5;
    let mixed = |logs: Tensor<3>| {
        let largest = logs.clone().without_autodiff().max_dim(1);
        ((logs - largest.clone()).clamp_min(LEAST_LOG_RATIO).exp().sum_dim(1).log() + largest).sum()
    };
    (mixed(logs.clone().sum_dim(2)) - mixed(logs)) / rows as f64 + (latents as f64 - 1.0) * (rows as f64).ln()
}

/// The loss of FactorVAE's critic (Kim and Mnih 2018), from its `[n, 1]` logits on draws and on draws
/// with each latent shuffled. At its least, the mean logit of the draws is their total correlation.
pub fn critic_loss(joint: Tensor<2>, shuffled: Tensor<2>) -> Tensor<1> {
    (log_sigmoid(joint).mean() + log_sigmoid(-shuffled).mean()) * -0.5
}
