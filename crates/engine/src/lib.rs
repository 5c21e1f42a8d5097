//! Trains CAUSAL-REP and its baselines, or disentangling autoencoders, from a config, and stores the run.
//!
//! ```no_run
//! use causalrep_engine::{Config, Destination, train};
//!
//! let config = Config::load("colored_mnist.toml".as_ref(), &[])?;
//! let run = train(&config, &Destination::Exactly("runs/first".into()), |_| ())?;
//! println!("{}: see {}", run.metrics.verdict().status, run.report.display());
//! # Ok::<(), causalrep_engine::Error>(())
//! ```
//!
//! [`train`] turns a [`Config`] into a [`Run`], whose [`Results`] hold each [`Method`]'s [`Scores`] and a
//! [`Verdict`]. [`Predictor`] applies or exports a stored run, [`audit()`] and [`score()`] judge any
//! model or representation. [`train_own`] trains a Burn network of your own by any of the [`losses`], and
//! [`find_shortcuts`] gives the [`Shortcuts`] for any other trainer.

// `run` tells the whole story. No two modules import each other: `tests/engine/layout.rs` has their order.
mod apply;
mod audit;
mod backend;
#[doc(hidden)]
pub mod bindings;
mod error;
mod folds;
mod judge;
mod linear;
pub mod losses;
mod methods;
mod model;
mod monitor;
mod pinpoint;
mod rows;
mod run;
mod score;
mod setup;
mod store;
mod threads;
mod training;

pub use apply::{EmbedOptions, OpenOptions, Output, Predictor, Rows, Shortcuts, embed, restore};
pub use audit::{AuditOptions, AuditReport, Subject, audit, audit_with};
pub use backend::{Compute, DeviceCheck, DeviceInfo, adapter_names, check_device, devices};
pub use causalrep_data::Labels;
#[doc(hidden)]
pub use causalrep_models::peak_flops;
pub use causalrep_runs::audit::Audit;
pub use causalrep_runs::config::{Backend, Method};
pub use causalrep_runs::disentanglement::Disentanglement;
pub use causalrep_runs::metrics::{Metrics, Scores, Status, Treatment, Verdict};
pub use causalrep_runs::score::ScoredFile;
pub use causalrep_runs::{Config, ConfigError, Results, config};
pub use error::Error;
pub use judge::RowTable;
pub use methods::Training;
pub use model::Features;
pub use monitor::Progress;
pub use pinpoint::LinearErasure;
pub use run::{check_data, find_shortcuts, is_current, train, train_own, view_code};
pub use score::{ScoreOptions, ScoreReport, score};
#[doc(hidden)]
pub use setup::starter_overrides;
pub use store::{Destination, Run};

/// The types inside [`Results`], [`Audit`] and [`ScoredFile`].
pub mod results {
    pub use causalrep_runs::audit::*;
    pub use causalrep_runs::disentanglement::*;
    pub use causalrep_runs::metrics::*;
    pub use causalrep_runs::score::{
        Column, DropReason, DroppedColumn, Estimator, Pair, Reference, Score, ScoredFile, Supervised, Support,
    };
}
