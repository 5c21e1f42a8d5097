//! A fully connected variational autoencoder.

use burn::prelude::*;
use rand::Rng;

use crate::{Architecture, Input, Network};

/// Keeps `exp` finite, and still allows a posterior 400 times narrower than the prior.
const LOG_VARIANCE_BOUND: f64 = 12.0;

/// A diagonal Gaussian over the code of each row; both tensors are `[n, latents]`.
#[derive(Debug, Clone)]
pub struct Posterior {
    /// The mean.
    pub mean: Tensor<2>,
    /// The log of the variance.
    pub log_variance: Tensor<2>,
}

/// An encoder and a decoder.
#[derive(Module, Debug)]
pub struct Vae {
    encoder: Network,
    decoder: Network,
}

impl Vae {
    /// The encoder's layers, then those of the decoder that mirrors it.
    pub fn architectures(inputs: usize, hidden: &[usize], latents: usize) -> [Architecture; 2] {
        let mirrored: Vec<usize> = hidden.iter().rev().copied().collect();
        [
            Architecture::new([1, 1, inputs], &[], hidden, 2 * latents),
            Architecture::new([1, 1, latents], &[], &mirrored, inputs),
        ]
    }

    /// A VAE with random weights, from [`Self::architectures`].
    pub fn new([encoder, decoder]: &[Architecture; 2], random: &mut impl Rng, device: &Device) -> Self {
        Self { encoder: encoder.init(random, device), decoder: decoder.init(random, device) }
    }

    /// The network whose first half of outputs is the posterior mean.
    pub fn encoder(&self) -> &Network {
        &self.encoder
    }

    /// The posterior of each row of `input`.
    pub fn encode(&self, input: impl Into<Input>) -> Posterior {
        let output = self.encoder.forward(input);
        let latents = output.dims()[1] / 2;
        Posterior {
            mean: output.clone().slice(s![.., ..latents]),
            log_variance: output.slice(s![.., latents..]).clamp(-LOG_VARIANCE_BOUND, LOG_VARIANCE_BOUND),
        }
    }

    /// Decodes the draw from `posterior` that the standard normal `noise` picks.
    pub fn reconstruct(&self, posterior: &Posterior, noise: Tensor<2>) -> Tensor<2> {
        self.decoder.forward(posterior.mean.clone() + (posterior.log_variance.clone() * 0.5).exp() * noise)
    }
}
