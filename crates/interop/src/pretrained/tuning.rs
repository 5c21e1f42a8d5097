//! An encoder, cut before its last blocks so that they can be trained.

use std::ops::Range;

use burn::prelude::*;
use causalrep_data::{DataError, Items};
use causalrep_models::Network;
use causalrep_models::frozen::Transformer;
use rayon::prelude::*;

use super::families::Model;
use super::pooling::download;

/// How an embedding is made from the tokens of a row: the means of some runs of them, side by side.
pub struct Means {
    /// Each is cut short at the row's length.
    pub runs: Vec<Range<usize>>,
    pub unit_length: bool,
}

/// An encoder's transformer, in two parts.
pub struct Tunable<'a> {
    /// The whole of it.
    pub transformer: &'a Transformer,
    model: &'a Model,
    means: Means,
    device: &'a Device,
}

impl<'a> Tunable<'a> {
    pub(super) fn of(model: &'a Model) -> Option<Self> {
        let (transformer, means, device) = match model {
            Model::Images(images) => {
                let vit = images.vit()?;
                (&vit.transformer, vit.means()?, &images.device)
            }
            Model::Text(text) => (&text.transformer, text.pooling.means()?, &text.device),
        };
        Some(Self { transformer, model, means, device })
    }

    /// For each of `items`, its tokens as they reach the last `blocks` blocks. A text with no tokens has none.
    pub fn states(&self, items: &Items, blocks: usize) -> Result<Vec<Option<Tensor<2>>>, DataError> {
        let through = |tokens: Tensor<2>| {
            let shape = tokens.dims();
            // Through the host, so that a state holds on to nothing but its own values.
            let values = download(self.transformer.before_tail(tokens, &shape[..1], blocks))?;
            Ok(Tensor::from_data(TensorData::new(values, shape), self.device))
        };
        match (self.model, items) {
            (Model::Images(model), Items::Pictures(pictures)) => pictures
                .par_iter()
                .map(|picture| model.tokens_of(picture)?.map(through).transpose())
                .collect(),
            (Model::Text(model), Items::Texts(texts)) => {
                texts.par_iter().map(|text| model.tokens_of(text)?.map(through).transpose()).collect()
            }
            _ => Err(DataError::Unavailable("the encoder does not read rows of this kind".into())),
        }
    }

    /// The embeddings of some `states`, of which there is at least one, with `layers` in the last blocks.
    pub fn embed(&self, states: Vec<Tensor<2>>, layers: &[Network]) -> Tensor<2> {
        let lengths: Vec<usize> = states.iter().map(|state| state.dims()[0]).collect();
        let tokens = self.transformer.tail(Tensor::cat(states, 0), &lengths, layers);
        let total = tokens.dims()[0];
        let mean = |run: &Range<usize>| {
            let mut shares = vec![0.0_f32; lengths.len() * total];
            let mut first = 0;
            for (row, &length) in lengths.iter().enumerate() {
                let own = run.start.min(length - 1)..run.end.min(length);
                shares[row * total + first..][own.clone()].fill(1.0 / own.len() as f32);
                first += length;
            }
            Tensor::from_data(TensorData::new(shares, [lengths.len(), total]), self.device)
                .matmul(tokens.clone())
        };
        let joined = Tensor::cat(self.means.runs.iter().map(mean).collect(), 1);
        match self.means.unit_length {
            true => joined.clone() / joined.square().sum_dim(1).sqrt().clamp_min(1e-12),
            false => joined,
        }
    }
}
