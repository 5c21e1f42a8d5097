//! The measurements of the paper's Algorithm 1, and of a model's gap between groups, with their uncertainty.
//!
//! `features` is `[n, d]`. `confounders` is `[n, k]`, and may be one-hot or have no columns. `outcomes` is
//! one-hot for classes, or one column of numbers.

mod case_mix;
mod causation;
mod likelihood;
mod scores;

pub use case_mix::{Signal, adjusted_gap, spline};
pub use causation::{Bound, Causation, causation};
pub use likelihood::held_out_likelihood;
pub use scores::{PnsScores, pns_scores, redundancy};
