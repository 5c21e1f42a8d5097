//! The training cells of a column, as its schema reads them.

use super::amounts::Amounts;
use super::levels::Tally;

/// Categories first seen after this many others are not counted.
pub(crate) const COUNTED_LEVELS: usize = 100_000;

#[derive(Default)]
pub(crate) struct Gathered {
    pub amounts: Amounts,
    /// The cells that have no value.
    pub gaps: usize,
    /// Its categories. For amounts, the units that are not its own; for dates, the words among them.
    pub levels: Tally,
    pub texts: Vec<String>,
}
