//! Group accuracy, PNS scores and the dense statistics behind them, in `f64` on the host.
//!
//! A matrix has a row for each example. Row weights need not sum to 1. [`linalg`] has the algebra that the rest
//! is built on; [`audit`] scores features against a label, and [`support`] and [`disentanglement`] score a code.
//!
//! ```
//! let scores = causalrep_metrics::classification(&[0, 1, 1], &[0, 1, 0], &[0, 0, 1])?;
//! assert_eq!(scores.worst_group_accuracy, 0.0);
//! # Ok::<(), causalrep_metrics::NumericError>(())
//! ```

mod accuracy;
pub mod audit;
pub mod disentanglement;
mod error;
pub mod linalg;
pub mod logistic;
mod overlap;
mod pns;
mod regression;
pub mod support;

pub use accuracy::{Classification, GroupScore, classification};
pub use error::NumericError;
pub use linalg::Matrix;
pub use overlap::{balancing_weights, effective_share, share_without_overlap};
pub use pns::{Dependence, conditional_pns, dependence, effective_rank, r_squared};
pub use regression::{Regression, regression};
