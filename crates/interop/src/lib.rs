//! Other tools' formats: pretrained encoders in, ONNX models and TensorBoard curves out.
//!
//! An `Encoder` reads a model from a folder or the `Hub`, and embeds texts or pictures for the readers of
//! `causalrep-data`. An [`onnx::Graph`] and an [`EventFile`] write what the engine hands them.

pub mod onnx;
#[cfg(feature = "pretrained")]
mod pretrained;
mod tensorboard;

#[cfg(feature = "pretrained")]
pub use pretrained::{Encoder, Hub, Progress, Settings, Tunable};
pub use tensorboard::EventFile;
