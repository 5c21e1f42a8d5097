//! An image encoder, from files to embeddings.

use burn::prelude::*;
use causalrep_data::DataError;
use causalrep_data::pictures::Picture;

use super::preparation::Preparation;

/// From `[batch, side, side, 3]` to an embedding for each image.
type Network = Box<dyn Fn(Tensor<4>) -> Result<Vec<f32>, DataError> + Send + Sync>;

pub struct ImageModel {
    pub(super) preparation: Preparation,
    pub(super) network: Network,
    pub(super) device: Device,
    pub width: usize,
    /// About how many tokens of a transformer an image takes the memory of.
    pub tokens: usize,
}

impl ImageModel {
    pub fn side(&self) -> usize {
        self.preparation.side()
    }

    pub fn embed(&self, pictures: &[&Picture]) -> Result<Vec<f32>, DataError> {
        let shape = [pictures.len(), self.side(), self.side(), 3];
        let mut values = Vec::with_capacity(shape.iter().product());
        for picture in pictures {
            self.preparation.add(picture, &mut values)?;
        }
        (self.network)(Tensor::from_data(TensorData::new(values, shape), &self.device))
    }
}
