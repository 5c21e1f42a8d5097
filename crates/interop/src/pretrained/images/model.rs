//! An image encoder, from files to embeddings.

use burn::prelude::*;
use causalrep_data::DataError;
use causalrep_data::pictures::Picture;
use causalrep_models::frozen::{ResNet, Transformer};

use super::preparation::Preparation;
use super::vit::Vit;
use crate::pretrained::pooling::{download, mean};

/// From `[batch, side, side, 3]` to an embedding for each image.
pub(super) enum Network {
    Vit(Box<Vit>),
    Residual(Box<ResNet>),
}

pub struct ImageModel {
    pub(super) preparation: Preparation,
    pub(super) network: Network,
    pub device: Device,
    pub width: usize,
    /// About how many tokens of a transformer an image takes the memory of.
    pub tokens: usize,
}

impl ImageModel {
    pub fn resolution(&self) -> usize {
        self.preparation.resolution()
    }

    /// That of the square which the network sees.
    pub fn side(&self) -> usize {
        self.preparation.side()
    }

    /// Whether it sees only the centre of an image.
    pub fn crops(&self) -> bool {
        self.preparation.crops()
    }

    pub fn vit(&self) -> Option<&Vit> {
        if let Network::Vit(vit) = &self.network { Some(vit) } else { None }
    }

    pub fn transformer_mut(&mut self) -> Option<&mut Transformer> {
        if let Network::Vit(vit) = &mut self.network { Some(&mut vit.transformer) } else { None }
    }

    /// What a transformer reads of `picture`: `[tokens, width]`.
    pub fn tokens_of(&self, picture: &Picture) -> Result<Option<Tensor<2>>, DataError> {
        let image = self.prepared(&[picture])?;
        Ok(self.vit().map(|vit| vit.tokens(image).flatten(0, 1)))
    }

    pub fn embed(&self, pictures: &[&Picture]) -> Result<Vec<f32>, DataError> {
        let images = self.prepared(pictures)?;
        match &self.network {
            Network::Vit(vit) => vit.embed(images),
            Network::Residual(resnet) => {
                let features = resnet.forward(images);
                let [_, down, across, width] = features.dims();
                Ok(download(features)?
                    .chunks_exact(down * across * width)
                    .flat_map(|image| mean(image, width))
                    .collect())
            }
        }
    }

    fn prepared(&self, pictures: &[&Picture]) -> Result<Tensor<4>, DataError> {
        let shape = [pictures.len(), self.side(), self.side(), 3];
        let mut values = Vec::with_capacity(shape.iter().product());
        for picture in pictures {
            self.preparation.add(picture, &mut values)?;
        }
        Ok(Tensor::from_data(TensorData::new(values, shape), &self.device))
    }
}
