//! Datasets, generators and downloads for causalrep.
//!
//! [`Files`] describes the user's own data, and types such as [`ColoredMnist`] a published set. Each loads into a
//! [`Dataset`]: the training [`Inputs`], their labels, the evaluation splits, and the [`Preprocessor`] that was
//! fitted to the training rows and reads new files alike.
//!
//! ```
//! use causalrep_data::{ColoredMnist, Coloring, Mnist};
//!
//! let recipe = ColoredMnist {
//!     classes: vec![vec![3], vec![8]],
//!     agreement: 0.9,
//!     label_noise: 0.25,
//!     resolution: 14,
//!     coloring: Coloring::Label,
//!     marked_pixel: false,
//!     extra_agreements: vec![],
//!     observe_shortcut: false,
//! };
//! let dataset = recipe.generate(&Mnist::embedded()?, 0)?;
//! assert_eq!(dataset.train.inputs.rows(), 11_982);
//! # Ok::<(), causalrep_data::DataError>(())
//! ```

pub mod array;
mod benchmarks;
mod colored;
mod copies;
mod dataset;
mod error;
mod factored;
mod factors;
mod fetch;
mod files;
mod fingerprint;
mod held;
mod idx;
mod images;
mod inflation;
mod inputs;
mod levels;
mod matrix;
mod mnist;
mod notes;
pub mod pictures;
mod preprocess;
mod random;
mod search;
mod spelling;
mod store;
mod survey;
pub mod table;
mod toy;

pub use benchmarks::{Celeba, Corpus, Counterfactual, Reviews, Waterbirds};
pub use colored::{ColoredMnist, Coloring};
pub use copies::{RowKey, originals};
pub use dataset::{
    Dataset, Examples, Labels, Observed, ObservedValues, Partition, Previews, Provenance, Sample, Split,
    Target, Unlabelled, hold_out,
};
pub use error::DataError;
pub use factored::{FactorSet, Factored, MixedSources, Sampling, paper_levels};
pub use factors::Factors;
pub use fetch::{Checksum, Download, FetchProgress, RemoteFile, cache_dir};
pub use files::{FileKind, Files, Predictions, Shown, Source, Splitting, held_factors, read_factors};
pub use held::{Column, Held, HeldArray};
pub use images::{ImageShape, Images};
pub use inputs::{Dense, Inputs, Sparse};
pub use matrix::{MAX_CODE_VALUES, read_codes, read_matrix};
pub use mnist::{Digits, Mnist};
pub use notes::Notes;
pub use preprocess::{
    Embedder, Featurising, Form, Items, Numeric, NumericColumn, Preprocessor, Scale, Standard,
    holds_pictures, read_document, words,
};
pub use random::{Stream, stream};
pub use survey::{EncoderChoice, starter_config, starter_config_unlabelled};
pub use toy::ToyLinear;
