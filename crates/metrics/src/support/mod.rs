//! Independence of support (IOSS): how far the rows are from filling the product of their columns' values.
//!
//! Distances are Euclidean and unsquared, on columns scaled to [0, 1]. A constant column adds nothing.
//!
//! ```
//! use causalrep_metrics::{linalg, support};
//!
//! let three_corners = linalg::from_rows(&[0.0, 0.0, 0.0, 5.0, 2.0, 0.0], 2);
//! let gap = support::ioss(&three_corners, None)?;
//! assert_eq!((gap.lower, gap.emptiest), (1.0, vec![2.0, 5.0]));
//! # Ok::<(), causalrep_metrics::NumericError>(())
//! ```

mod cell;
mod climb;
mod plane;
mod probes;
mod relaxation;
mod scaled;
mod search;
mod space;
mod tree;

use rand::Rng;
use rand::seq::SliceRandom;

use crate::Matrix;

pub use probes::{Probed, probed};
pub use search::{Gap, ioss};

/// `codes` with each column shuffled on its own. The order of the rows given makes no difference.
pub fn shuffled(codes: &Matrix, random: &mut impl Rng) -> Matrix {
    let mut shuffled = codes.clone();
    for j in 0..codes.ncols() {
        let column = shuffled.col_as_slice_mut(j);
        column.sort_unstable_by(f64::total_cmp);
        column.shuffle(random);
    }
    shuffled
}
