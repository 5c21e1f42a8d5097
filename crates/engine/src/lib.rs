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
//! [`Predictor`] applies or exports a stored run, [`audit()`] and [`score()`] judge any representation,
//! and [`losses`] has the objectives for a model of your own.

mod audit;
mod backend;
mod batches;
#[doc(hidden)]
pub mod bindings;
mod block;
mod dataset;
mod disentangle;
mod encoder;
mod error;
mod evaluate;
mod exhibits;
mod export;
mod inspect;
mod job;
mod limits;
pub mod losses;
mod methods;
mod model;
mod monitor;
mod optimiser;
mod outcomes;
mod output;
mod pinpoint;
mod predictor;
mod resident;
mod run;
mod score;
mod table_options;
mod threads;
mod trainer;
mod validation;
mod verdict;
mod views;

pub use audit::{AuditReport, Subject, audit};
pub use backend::{Compute, DeviceInfo, devices};
pub use causalrep_runs::config::Backend;
pub use causalrep_runs::{Config, Results};
pub use error::Error;
pub use monitor::Progress;
pub use output::Output;
pub use predictor::Predictor;
pub use run::{Destination, Run, check_data, train};
pub use score::{ScoreOptions, ScoreReport, score};
