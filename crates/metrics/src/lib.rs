//! Group accuracy, PNS scores and the dense statistics behind them, in `f64` on the host.
//!
//! A matrix has a row for each example. Row weights need not sum to 1. [`linalg`] has the algebra that the rest
//! is built on; [`evaluation`] scores predictions and [`audit`] features against a label, and [`support`] and
//! [`disentanglement`] score a code.
//!
//! ```
//! let subjects = causalrep_metrics::Subjects::separate(3);
//! let scores = causalrep_metrics::evaluation::Classified::new(&[0, 1, 1], &[0, 1, 0], &[0, 0, 1], subjects)?;
//! assert_eq!(scores.groups()[1].accuracy.value, 0.0);
//! # Ok::<(), causalrep_metrics::NumericError>(())
//! ```

pub mod audit;
mod between;
mod classes;
pub mod disentanglement;
pub mod elementary;
mod error;
mod estimate;
pub mod evaluation;
mod interval;
pub mod linalg;
mod overlap;
mod pns;
pub mod regression;
mod subjects;
pub mod support;

pub use between::Between;
pub use error::NumericError;
pub use estimate::Estimate;
pub use interval::{Interval, falls_short};
pub use linalg::Matrix;
pub use overlap::{balancing_weights, effective_share, share_without_overlap};
pub use pns::{Dependence, conditional_pns, dependence, effective_rank, r_squared};
pub use subjects::Subjects;
