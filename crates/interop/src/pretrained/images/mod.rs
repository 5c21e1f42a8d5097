//! Encoders of images. `resnet` and `vit` each load an [`ImageModel`]: a `preparation` of the pixels, and a network.

mod model;
mod positions;
mod preparation;
pub(super) mod resnet;
pub(super) mod vit;

pub(super) use model::ImageModel;
