//! Encoders of images. `resnet` and `vit` each load an [`ImageModel`]: a `preparation` of the pixels, and a network.

mod export;
mod model;
mod positions;
mod preparation;
mod resizing;
pub(super) mod resnet;
pub(super) mod vit;

pub(super) use model::ImageModel;
