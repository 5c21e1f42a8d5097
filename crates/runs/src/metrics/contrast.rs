//! A model beside the plain one, on the same rows.

use super::{Interval, Scores};

/// The scores that a page opens with.
#[derive(Debug, Clone, PartialEq)]
pub struct Contrast {
    /// Which rows they are of, such as "the split `test`".
    pub rows: String,
    /// Of the model that is judged.
    pub own: Scores,
    /// Of the plain model, if that is another.
    pub plain: Option<Scores>,
}

/// Which way a figure went.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shift {
    /// Surely up.
    Rise,
    /// Surely down.
    Fall,
    /// The difference may be chance.
    Chance,
}

impl Shift {
    /// By the interval of a `lead`.
    pub fn of(lead: &Interval) -> Self {
        match lead {
            _ if lead.low > 0.0 => Self::Rise,
            _ if lead.high < 0.0 => Self::Fall,
            _ => Self::Chance,
        }
    }
}
