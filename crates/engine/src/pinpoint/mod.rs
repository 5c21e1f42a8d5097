//! Finds the confounder: what a model should not rely on.
//!
//! Each of the `sources` measures the training rows and gives candidates, each with its `evidence`. The `policy`
//! alone turns evidence into a treatment and a reason, and a [`ConfounderFactor`] is a candidate with that decision. A
//! [`Search`] runs the sources that the config names and gives each factor a number and a name. It gives a [`Confounder`], from
//! which a method takes an [`Adjustment`]: columns to condition on, row weights, and inputs to leave out or erase.

mod balance;
mod basis;
mod candidate;
mod confounder;
mod divisions;
mod estimate;
mod evidence;
mod factor;
mod instructed;
mod loadings;
mod names;
mod policy;
mod proxies;
mod search;
mod shortlist;
mod sources;

pub(crate) use candidate::POOLED;
pub(crate) use confounder::{Adjustment, Confounder};
pub(crate) use factor::ConfounderFactor;
pub(crate) use instructed::Instructed;
pub(crate) use names::Describer;
pub(crate) use policy::{LEAST_SIGNAL_Z, MOST_WITHOUT_OVERLAP};
pub(crate) use search::Search;

/// Rows on which factors are fitted.
const SAMPLE: usize = 4096;
