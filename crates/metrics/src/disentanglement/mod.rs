//! The usual measures of disentanglement.

#[expect(dead_code)]
mod column;
mod gaussian;

pub use column::{BINS, Moments, moments};
pub use gaussian::{total_correlation, wasserstein_dependency};
