//! What `causalrep audit` found.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::metrics::{ConfounderSummary, Status, Verdict};

/// Algorithm 1 on one representation or, with none, the candidate shortcuts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Audit {
    /// The version of this format.
    pub format: u32,
    /// One line on the data.
    pub dataset: String,
    /// How it was read, and what to bear in mind.
    pub notes: Vec<String>,
    /// Decides the sampling and the bootstrap.
    pub seed: u64,
    /// The candidates for C, and those that the scores are conditioned on.
    pub confounder: ConfounderSummary,
    /// The scores, if a representation was given.
    pub representation: Option<AuditedRepresentation>,
}

impl Audit {
    /// The version that this release writes.
    pub const FORMAT: u32 = 1;

    /// As indented JSON.
    pub fn to_json(&self) -> String {
        // Nothing in it can fail to serialise: its maps are structs.
        serde_json::to_string_pretty(self).unwrap_or_default()
    }
}

/// The checks and scores of a representation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AuditedRepresentation {
    /// What it is.
    pub description: String,
    /// The rows that it was scored on.
    pub rows: usize,
    /// Pinpointability, positivity and observability.
    pub verdict: Verdict,
    /// How K was chosen, if C is the factor model's.
    pub predictive_check: Option<PredictiveCheck>,
    /// The score of all identified features together (Eq 22).
    pub joint_pns: Option<Interval>,
    /// Each feature, in the order given.
    pub features: Vec<AuditedFeature>,
}

impl AuditedRepresentation {
    /// Whether any feature has probabilities of causation.
    pub fn has_bounds(&self) -> bool {
        self.features.iter().any(|feature| feature.bounds.is_some())
    }
}

/// How well PPCA of each size predicts held-out rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PredictiveCheck {
    /// The mean log-likelihood of a row, from K = 0 up.
    pub log_likelihood: Vec<f64>,
    /// K.
    pub chosen: usize,
}

/// One feature. A score that is not identified is absent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AuditedFeature {
    /// Its name.
    pub name: String,
    /// Whether its scores have a causal reading.
    pub status: Status,
    /// Why not.
    pub reason: Option<String>,
    /// The share of its variance that C explains.
    pub r2_with_confounder: f64,
    /// Its score given C and the other features (Eq 21).
    pub conditional_pns: Option<Interval>,
    /// Its score given C alone (Eq 22).
    pub unconditional_pns: Option<Interval>,
    /// Its probabilities of causation, if it and the label each take two values.
    pub bounds: Option<Bounds>,
}

/// An estimate and its 95% bootstrap interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    /// The estimate.
    pub value: f64,
    /// The interval's lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

/// The probabilities that a feature's higher value causes a class.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    /// The class that the higher value makes more likely.
    pub class: String,
    /// Necessity and sufficiency.
    pub pns: Bound,
    /// Necessity.
    pub pn: Bound,
    /// Sufficiency.
    pub ps: Bound,
}

/// What the data allows a probability to be.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Bound {
    /// The least.
    pub lower: Interval,
    /// The most.
    pub upper: f64,
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3} [{:.3}, {:.3}]", self.value, self.low, self.high)
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} to {:.3}", self.lower, self.upper)
    }
}
