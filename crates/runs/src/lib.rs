//! The causalrep config, and the versioned formats of a run directory.
//!
//! ```
//! use causalrep_runs::Config;
//!
//! let config = Config::load("colored_mnist.toml".as_ref(), &["data.agreement=0.8".into()])?;
//! assert_eq!(config.data.agreement, 0.8);
//! # Ok::<(), causalrep_runs::ConfigError>(())
//! ```

pub mod audit;
mod cell;
pub mod config;
mod directory;
pub mod disentanglement;
mod error;
pub mod metrics;
mod model_file;
mod new_file;
pub mod plot;
pub mod reproduction;
mod results;
pub mod score;
pub mod summary;

pub use cell::as_text;
pub use config::Config;
pub use directory::{LogFile, LogLine, RunDir, parse_versioned};
pub use error::{ConfigError, StoreError};
pub use model_file::{EncoderRecord, ModelFile, ModelKind, StoredTensor};
pub use new_file::NewFile;
pub use results::Results;
