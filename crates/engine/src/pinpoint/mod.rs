//! Finds the confounder: what a model should not rely on.
//!
//! Each of the `sources` measures the training rows and gives candidates, each with its `evidence`. The `policy`
//! alone turns evidence into a treatment and a reason, and a [`ConfounderFactor`] is a candidate with that decision. A
//! [`Search`] runs the sources that the config names and gives each factor a number and a name. It gives a [`Confounder`], from
//! which a method takes an [`Adjustment`]: columns to condition on, row weights, and inputs to leave out or erase.
//!
//! What is in use unasked must win a `trial`. For a linear model, `treatments` compete in the contest that `lineup` sets
//! up; with no factor they are against `broad` clusters, and `leanings` shows what those stand for. [`Found`] is the
//! result as it is stored, and applied to other rows.

mod balance;
mod basis;
mod broad;
mod candidate;
mod confounder;
mod direction;
mod estimate;
mod evidence;
mod factor;
mod found;
mod instructed;
mod leanings;
mod lineup;
mod loadings;
mod names;
mod policy;
mod projection;
mod proxies;
mod scores;
mod search;
mod shortlist;
mod sources;
mod treatments;
mod trial;

pub(crate) use candidate::POOLED;
pub(crate) use confounder::{Adjustment, Confounder};
pub(crate) use factor::ConfounderFactor;
pub use found::LinearErasure;
pub(crate) use found::{Assigned, Found};
pub(crate) use instructed::Instructed;
pub(crate) use names::Describer;
pub(crate) use policy::MOST_WITHOUT_OVERLAP;
pub(crate) use search::Search;

/// Rows on which factors are fitted.
const SAMPLE: usize = 4096;
