//! A variational autoencoder, fully connected or convolutional.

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

impl Posterior {
    /// From the `output` of an encoder.
    pub fn of(output: Tensor<2>) -> Self {
        let latents = output.dims()[1] / 2;
        Self {
            mean: output.clone().slice(s![.., ..latents]),
            log_variance: output.slice(s![.., latents..]).clamp(-LOG_VARIANCE_BOUND, LOG_VARIANCE_BOUND),
        }
    }

    /// The draw that the standard normal `noise` picks.
    pub fn draw(&self, noise: Tensor<2>) -> Tensor<2> {
        if causalrep_gpu::serves(&self.mean) {
            return causalrep_gpu::draw(&self.mean, &self.log_variance, &noise);
        }
        self.mean.clone() + (self.log_variance.clone() * 0.5).exp() * noise
    }
}

/// An encoder and a decoder.
#[derive(Module, Debug)]
pub struct Vae {
    /// The first half of its outputs is the posterior mean, and the second the log of its variance.
    pub encoder: Network,
    /// From a code to the outputs that a [`Likelihood`](crate::Likelihood) reads.
    pub decoder: Network,
}

impl Vae {
    /// The encoder's layers, as for [`Architecture::new`], then those of the decoder that mirrors it.
    pub fn architectures(
        input: [usize; 3],
        convolutions: &[usize],
        hidden: &[usize],
        latents: usize,
    ) -> [Architecture; 2] {
        let encoder = Architecture::new(input, convolutions, hidden, 2 * latents);
        let decoder = encoder.mirrored(latents);
        [encoder, decoder]
    }

    /// A VAE with random weights, from [`Self::architectures`].
    pub fn new([encoder, decoder]: &[Architecture; 2], random: &mut impl Rng, device: &Device) -> Self {
        Self { encoder: encoder.init(random, device), decoder: decoder.init(random, device) }
    }

    /// The posterior of each row of `input`.
    pub fn encode(&self, input: impl Into<Input>) -> Posterior {
        Posterior::of(self.encoder.forward(input))
    }
}
