use crate::Matrix;

/// Why a statistic could not be computed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum NumericError {
    /// Inputs that must line up do not, or are empty.
    #[error("{what}: expected {expected}, got {actual}")]
    Shape {
        /// The size at fault.
        what: &'static str,
        /// What it should be.
        expected: usize,
        /// What it is.
        actual: usize,
    },
    /// A matrix could not be factorised.
    #[error("a covariance matrix is singular or not finite")]
    Singular,
    /// An input holds NaN or an infinity.
    #[error("{0} hold a value that is not finite")]
    NotFinite(&'static str),
}

impl NumericError {
    /// Checks that the size `what` is as expected.
    pub fn check_size(what: &'static str, expected: usize, actual: usize) -> Result<(), Self> {
        if expected == actual { Ok(()) } else { Err(Self::Shape { what, expected, actual }) }
    }

    /// Checks that the size `what` is at least `least`.
    pub fn check_at_least(what: &'static str, least: usize, actual: usize) -> Result<(), Self> {
        Self::check_size(what, least.max(actual), actual)
    }

    /// Checks that `values`, called `what`, have a row and a column, and are all finite.
    pub fn check_values(what: &'static str, values: &Matrix) -> Result<(), Self> {
        Self::check_at_least("rows", 1, values.nrows())?;
        Self::check_at_least("columns", 1, values.ncols())?;
        if values.is_all_finite() { Ok(()) } else { Err(Self::NotFinite(what)) }
    }
}
