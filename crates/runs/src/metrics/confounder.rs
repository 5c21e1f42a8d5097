//! The candidate shortcuts, and what was done about each.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Term;
use crate::config::PinpointerKind;

/// The common cause C: the factors that were found, and what those in use leave of the label.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ConfounderSummary {
    /// The leading eigenvalues of the factor model, if there is one.
    pub eigenvalues: Vec<f64>,
    /// What the factors' `counts` are by: the classes, or ranges of a continuous label.
    #[serde(default)]
    pub classes: Vec<String>,
    /// Every factor, in use or not.
    pub factors: Vec<FactorSummary>,
    /// Whether any is in use.
    pub adjusted: bool,
    /// Whether, with none in use, rows were weighted against broad clusters of the inputs.
    #[serde(default)]
    pub against_clusters: bool,
    /// The inputs that were kept out of f.
    pub removed_inputs: Vec<String>,
    /// How many directions were projected out of the inputs.
    #[serde(default)]
    pub erased_directions: usize,
    /// The share of training rows whose label C all but decides.
    pub share_without_overlap: f64,
    /// The effective sample size under the balancing weights, as a share of the rows.
    pub effective_share: f64,
}

impl ConfounderSummary {
    /// Whether `causal-rep` is anything but the plain model on its account.
    pub fn is_acted_on(&self) -> bool {
        self.adjusted || self.against_clusters
    }
}

/// One candidate for C.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FactorSummary {
    /// Its place in the list, which may differ with other rows or another seed.
    pub number: usize,
    /// What `pinpointer.shortcuts` and `pinpointer.causes` call it. Empty in results that were stored without one.
    #[serde(default)]
    pub name: String,
    /// What found it.
    pub source: PinpointerKind,
    /// What it is, in a few words.
    pub description: String,
    /// How many values it takes, if it is discrete.
    pub values: Option<usize>,
    /// How much of it goes with the label: the largest R² between the two.
    pub link: f64,
    /// The doubt about a row's value, from 0 (none) to 1.
    pub uncertainty: f64,
    /// The share of resamples of held-out rows in which adjusting for it beat the plain model, if that was tried.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub steadiness: Option<f64>,
    /// What was done about it.
    pub treatment: Treatment,
    /// Why, as a sentence. Empty in results that were stored without one.
    #[serde(default)]
    pub reason: String,
    /// The words or columns that go with it most, by their correlation.
    pub top_inputs: Vec<Term>,
    /// The training rows with each of its values. A continuous factor has a low, a middle and a high third.
    #[serde(default)]
    pub counts: Vec<Counts>,
}

/// The training rows with one value of a factor.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    /// That value.
    pub value: String,
    /// How many there are of each of [`ConfounderSummary::classes`].
    pub rows: Vec<usize>,
}

/// What was done about a factor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Treatment {
    /// Rows were weighted against it, and f was scored given it.
    Adjusted,
    /// It lies in a few inputs, which were kept out of f.
    Removed,
    /// Nothing: the evidence that it is a shortcut is too weak.
    Listed,
    /// Nothing: it decides the label, so it may be the cause.
    DecidesLabel,
    /// Nothing: given it, f found no signal, so it may be the cause.
    HoldsSignal,
    /// Nothing, as `pinpointer.causes` asks.
    Dropped,
}

impl Treatment {
    /// Whether the factor is part of C.
    pub fn in_use(self) -> bool {
        matches!(self, Self::Adjusted | Self::Removed)
    }
}

impl fmt::Display for Treatment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
