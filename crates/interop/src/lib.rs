//! Other tools' formats: pretrained encoders in, ONNX models and TensorBoard curves out.

pub mod onnx;
#[cfg(feature = "pretrained")]
mod pretrained;
mod tensorboard;

#[cfg(feature = "pretrained")]
pub use pretrained::{Encoder, Hub, Progress};
pub use tensorboard::EventFile;
