//! Frozen pretrained encoders, run on the CPU through candle.
//!
//! ```no_run
//! use causalrep_data::Embedder;
//! use causalrep_interop::Encoder;
//!
//! let encoder = Encoder::open("sentence-transformers/all-MiniLM-L6-v2", Box::new(|_, _, _| {}))?;
//! assert_eq!(encoder.texts(&["A fine book.".into()])?.len(), 384);
//! # Ok::<(), causalrep_data::DataError>(())
//! ```

mod bert;
mod encoder;
mod files;
mod hub;
mod resnet;
mod store;

pub use encoder::{Encoder, Progress};
pub use hub::Hub;
