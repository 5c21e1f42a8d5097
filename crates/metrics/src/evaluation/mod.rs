//! How well predictions match labels, with 95% intervals.
//!
//! A [`Classified`] is one model's predictions of classes, and a [`Regressed`] of a number. Each gives its own
//! [`Figures`], and its lead over another model on the same rows.

mod accuracy;
mod calibration;
mod ranking;
mod regression;

use std::collections::BTreeMap;

pub use accuracy::{Classified, GroupScore};
pub use regression::Regressed;

use crate::Interval;

/// By their keys in `metrics.json`. One that is undefined on these rows is absent.
pub type Figures = BTreeMap<String, Interval>;

const RESAMPLES: usize = 400;

fn figures(all: impl IntoIterator<Item = (&'static str, Interval)>) -> Figures {
    let defined = all.into_iter().filter(|(_, interval)| interval.value.is_finite());
    defined.map(|(name, interval)| (name.to_owned(), interval)).collect()
}
