//! Frozen pretrained encoders.
//!
//! ```no_run
//! use causalrep_data::Embedder;
//! use causalrep_interop::{Encoder, Hub, Settings};
//!
//! let name = "sentence-transformers/all-MiniLM-L6-v2";
//! let device = burn::prelude::Device::flex();
//! let encoder = Encoder::open(name, &Settings::default(), &Hub::from_environment(), &device, Box::new(|_, _, _| {}))?;
//! assert_eq!(encoder.texts(&["A fine book.".into()])?.len(), 384);
//! # Ok::<(), causalrep_data::DataError>(())
//! ```
//!
//! `files` reads a model from a folder or from a `repository` on the [`Hub`]. `families` has the one match from
//! its config to a loader in `images` or `text`, which puts its `weights` into the networks of
//! `causalrep_models::frozen`. An [`Encoder`] shares rows out in batches, and keeps their embeddings in a `store`.

mod blocks;
mod encoder;
mod families;
mod files;
mod graph;
mod hub;
mod images;
mod pooling;
mod precision;
mod repository;
mod settings;
mod store;
mod text;
mod tuning;
mod weights;

pub use encoder::Encoder;
pub use hub::{Hub, Progress};
pub use settings::Settings;
pub use tuning::Tunable;
