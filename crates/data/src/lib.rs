//! Datasets, generators and downloads for causalrep.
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

mod colored;
mod dataset;
mod error;
mod fetch;
mod idx;
mod images;
mod inputs;
mod mnist;
mod preprocess;
mod random;

pub use colored::{ColoredMnist, Coloring};
pub use dataset::{Dataset, Examples, Labels, Observed, ObservedValues, Previews, Split, Target, hold_out};
pub use error::DataError;
pub use fetch::{Download, FetchProgress, RemoteFile, cache_dir};
pub use images::{ImageShape, Images};
pub use inputs::{Dense, Inputs, Sparse};
pub use mnist::{Digits, Mnist};
pub use preprocess::Preprocessor;
pub use random::{Stream, stream};
