//! The causalrep config, and the versioned formats of a run directory.
//!
//! A [`Config`] is read and checked here. A [`RunDir`] holds it beside the run's log and [`Checkpoints`] and, once
//! the run is finished, its [`ModelFile`] and [`Results`].
//!
//! ```
//! use causalrep_runs::Config;
//!
//! let config = Config::load("colored_mnist.toml".as_ref(), &["data.agreement=0.8".into()])?;
//! assert_eq!(config.data.agreement, 0.8);
//! # Ok::<(), causalrep_runs::ConfigError>(())
//! ```

mod advice;
pub mod audit;
mod brief;
mod cell;
mod checkpoint;
mod claim;
pub mod config;
mod directory;
pub mod disentanglement;
mod error;
mod lock;
mod log;
pub mod metrics;
mod migrate;
mod model_file;
mod new_file;
pub mod plot;
pub mod reproduction;
mod results;
mod resume;
pub mod score;
pub mod shortcuts;
pub mod summary;

pub use advice::Advice;
pub use brief::Brief;
pub use cell::as_text;
pub use checkpoint::{Checkpoint, Checkpoints, StageState};
pub use config::Config;
pub use directory::RunDir;
pub use error::{ConfigError, StoreError};
pub use lock::try_lock;
pub use log::{LogFile, LogLine};
pub use migrate::{format, parse_versioned};
pub use model_file::{EncoderRecord, ModelFile, ModelKind, Preparation, StoredTensor};
pub use new_file::NewFile;
pub use results::Results;
pub use resume::Resumed;
