//! The measurements of the paper's Algorithm 1, with their uncertainty.
//!
//! `features` is `[n, d]`. `confounders` is `[n, k]`, and may be one-hot or have no columns. `outcomes` is
//! one-hot for classes, or one column of numbers.

mod causation;
mod likelihood;
mod scores;

pub use causation::{Bound, Causation, causation};
pub use likelihood::held_out_likelihood;
pub use scores::{PnsScores, pns_scores, redundancy};
