//! The markers of a missing value that the user or a schema has stated.

use super::number::{self, Mark};

/// Each with any number that it is.
#[derive(Clone, Default)]
pub(super) struct Markers(Vec<(String, Option<f64>)>);

impl Markers {
    pub fn new<'a>(markers: impl IntoIterator<Item = &'a String>) -> Self {
        let marker = |marker: &String| (marker.trim().to_owned(), number::bare(marker.trim(), Mark::Plain));
        Self(markers.into_iter().map(marker).collect())
    }

    pub fn has_numbers(&self) -> bool {
        self.0.iter().any(|(_, value)| value.is_some())
    }

    /// Whether a cell with this `text`, which may be a `number`, is one of them.
    pub fn has(&self, text: &str, number: Option<f64>) -> bool {
        self.0.iter().any(|(marker, value)| marker == text || (number.is_some() && *value == number))
    }
}
