//! The published datasets: their loaders, generators and downloads.
//!
//! Each gives a [`Dataset`](causalrep_data::Dataset), or [`Unlabelled`](causalrep_data::Unlabelled) rows with known
//! factors.
//!
//! ```
//! use causalrep_datasets::{ColoredMnist, Coloring, Mnist};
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

mod benchmarks;
mod colored;
mod download;
mod factored;
mod idx;
mod mnist;
mod search;
mod toy;

pub use benchmarks::{Celeba, Corpus, Counterfactual, Reviews, Waterbirds};
pub use colored::{ColoredMnist, Coloring};
pub use download::{Checksum, Download, FetchProgress, RemoteFile};
pub use factored::{FactorSet, Factored, MixedSources, Sampling, paper_levels};
pub use mnist::{Digits, Mnist};
pub use toy::ToyLinear;
