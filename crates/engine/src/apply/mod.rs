//! A stored model, put to use.
//!
//! A [`Predictor`] opens the run's model. It streams the rows of a file through it to an [`Output`], or
//! writes it as ONNX. [`embed()`] does the same with a pretrained encoder alone, and [`Shortcuts`] with what the search found.

mod embed;
mod export;
mod output;
mod predictor;
mod rows;
mod shortcuts;

pub use embed::{EmbedOptions, embed};
pub(crate) use output::CsvWriter;
pub use output::Output;
pub(crate) use predictor::Stored;
pub use predictor::{OpenOptions, Predictor, restore};
pub use rows::Rows;
pub use shortcuts::Shortcuts;
