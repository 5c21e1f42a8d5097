//! A stored model, put to use.
//!
//! A [`Predictor`] opens the run's model. It streams the rows of a file through it to an [`Output`], or
//! writes it as ONNX. [`embed()`] does the same with a pretrained encoder alone.

mod embed;
mod export;
mod output;
mod predictor;

pub use embed::{EmbedOptions, embed};
pub(crate) use output::CsvWriter;
pub use output::Output;
pub(crate) use predictor::Stored;
pub use predictor::{OpenOptions, Predictor};
