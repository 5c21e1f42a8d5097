//! What an autoencoder reads of some rows, and what it pays for getting them wrong.

use burn::prelude::*;
use causalrep_data::{Preprocessor, Stream};
use causalrep_models::{Architecture, Posterior, Vae};
use causalrep_runs::config;

use crate::model::{Frame, vae_architectures};
use crate::training::Feed;

pub(super) trait Reconstruction: Sync {
    /// The encoder's, then the decoder's.
    fn architectures(&self, settings: &config::Vae) -> [Architecture; 2];

    /// The encoder's inputs, and what it makes of them.
    fn encode(&self, vae: &Vae, rows: &[usize]) -> (Tensor<2>, Posterior);

    /// The mean of −log p(x | z) over `rows`, in nats, for these `draws` of z and the `inputs` of [`Self::encode`].
    fn misfit(
        &self,
        vae: &Vae,
        draws: Tensor<2>,
        inputs: Tensor<2>,
        rows: &[usize],
        random: &mut Stream,
    ) -> Tensor<1>;
}

/// Whole rows, under the config's likelihood.
pub(super) struct Whole<'a> {
    pub feed: Feed<'a>,
    pub frame: Frame,
    pub preprocessor: &'a Preprocessor,
}

impl Reconstruction for Whole<'_> {
    fn architectures(&self, settings: &config::Vae) -> [Architecture; 2] {
        vae_architectures(settings, self.preprocessor)
    }

    fn encode(&self, vae: &Vae, rows: &[usize]) -> (Tensor<2>, Posterior) {
        let inputs = self.feed.dense(rows);
        (inputs.clone(), self.frame.encode_in_training(vae, inputs))
    }

    fn misfit(
        &self,
        vae: &Vae,
        draws: Tensor<2>,
        inputs: Tensor<2>,
        _: &[usize],
        _: &mut Stream,
    ) -> Tensor<1> {
        self.frame.likelihood.misfit(self.frame.decode(vae, draws), inputs)
    }
}
