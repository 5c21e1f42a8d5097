//! The usual measures of disentanglement.
//!
//! `codes` has a row for each example. The factors need not form a grid, and no measure depends on the
//! order of the rows.
//!
//! ```
//! use causalrep_metrics::disentanglement::{Factor, mig};
//!
//! let codes = causalrep_metrics::linalg::from_rows(&[0.1, 5.0, 0.1, 7.0, 0.9, 5.0, 0.9, 7.0], 2);
//! let size = Factor::new(&[1.0, 1.0, 2.0, 2.0], true)?;
//! assert!(mig(&codes, &[size])?.gap > 0.999);
//! # Ok::<(), causalrep_metrics::NumericError>(())
//! ```

mod column;
mod dci;
mod factor;
mod gaps;
mod gaussian;
mod irs;
mod order;
mod tree;

pub use column::{BINS, Moments, moments};
pub use dci::{Dci, dci};
pub use factor::Factor;
pub use gaps::{Mig, mig, sap};
pub use gaussian::{total_correlation, wasserstein_dependency};
pub use irs::irs;
pub use order::drawn_order;
