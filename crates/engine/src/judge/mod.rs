//! Judges what was trained.
//!
//! [`results`] gathers a run's metrics: `evaluate` scores each model on the test rows, which nothing else reads,
//! while `validation` and `inspect` use held-out training rows. The `verdict` grades what those found, and
//! `exhibits` picks the rows to show. `codes` does the same for autoencoders.

mod codes;
mod cost;
mod evaluate;
pub(crate) mod exhibits;
mod factors;
mod inspect;
mod results;
mod validation;
pub(crate) mod verdict;

pub(crate) use codes::{CodeScorer, code_results};
pub(crate) use factors::confounder_summary;
pub(crate) use inspect::{directions, linear_signal, signal};
pub(crate) use results::results;
