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
}
