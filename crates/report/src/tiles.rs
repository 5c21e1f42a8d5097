//! The few large figures at the top of a page.

use causalrep_runs::metrics::{Interval, Shift};

use crate::number::{fixed, measured};

/// One large figure.
#[derive(Debug, Clone)]
pub struct Tile {
    pub(crate) label: String,
    /// The plain model's, or an earlier version's.
    pub(crate) before: Option<String>,
    pub(crate) value: String,
    /// Whether it is better than that, worse, or within chance.
    pub(crate) outcome: Option<Shift>,
    pub(crate) note: String,
}

impl Tile {
    /// A `value` that is compared with nothing. The `note` says which rows it is of.
    pub fn new(label: &str, value: f64, note: impl Into<String>) -> Self {
        Self::of_text(label, shown(value), note)
    }

    /// A `value` beside the one before it, if its `lead` over that is known. Higher is better.
    pub fn with_lead(label: &str, value: f64, lead: Option<&Interval>, note: impl Into<String>) -> Self {
        let tile = Self::new(label, value, note);
        lead.into_iter().fold(tile, |tile, lead| tile.after(value - lead.value, Some(Shift::of(lead))))
    }

    /// Beside the value `before`. The `outcome` is a rise if it is a gain, whichever way the figure goes.
    pub(crate) fn after(self, before: f64, outcome: Option<Shift>) -> Self {
        Self { before: Some(shown(before)), outcome, ..self }
    }

    pub(crate) fn of_text(label: &str, value: impl ToString, note: impl Into<String>) -> Self {
        Self { label: label.into(), before: None, value: value.to_string(), outcome: None, note: note.into() }
    }

    /// Its class in the style sheet, and a word for readers who cannot tell the colours apart.
    pub(crate) fn tone(&self) -> Option<(&'static str, &'static str)> {
        self.outcome.map(|outcome| match outcome {
            Shift::Rise => ("ok", "gain"),
            Shift::Fall => ("warning", "cost"),
            Shift::Chance => ("neutral", "within chance"),
        })
    }
}

/// A share has two decimal places, and a figure in the label's units about three digits.
pub(crate) fn shown(value: f64) -> String {
    if value.abs() < 10.0 { fixed(&value, 2) } else { measured(&value) }
}
