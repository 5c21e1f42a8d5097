//! From a user's rows to inputs.

use serde::{Deserialize, Serialize};

use crate::ImageShape;

/// What turns a user's rows into inputs. It is stored with the model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Preprocessor {
    /// Images of this shape.
    Images(ImageShape),
}

impl Preprocessor {
    /// For a dataset that makes its own images.
    pub(crate) fn for_images(shape: ImageShape) -> Self {
        Self::Images(shape)
    }
}
