//! What `causalrep audit` found.

mod model;

use std::fmt;

pub use causalrep_metrics::Interval;
use serde::{Deserialize, Serialize};

pub use self::model::{
    AuditedModel, Baseline, Change, EditKind, Flip, Followed, Intervention, Leak, ModelStatus, Reliance,
    Slice,
};
use crate::metrics::{ConfounderSummary, Status, Verdict};

/// The audit of a model or of a representation or, with neither, the candidate shortcuts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Audit {
    /// The version of this format.
    pub format: u32,
    /// The finding and the next step, in a few plain sentences.
    #[serde(default)]
    pub summary: String,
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
    /// What a model relies on, if its predictions were given.
    pub model: Option<AuditedModel>,
}

impl Audit {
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
    /// Why features are not ranked by their PNS scores.
    pub const PNS_CAUTION: &str = "The PNS scores fall when a feature works against the confounder, so they can put a true \
        cause under noise. The features are ranked by what they explain, which does not.";

    /// Its features by rank, then those that have none.
    pub fn ranked(&self) -> Vec<&AuditedFeature> {
        let mut features: Vec<&AuditedFeature> = self.features.iter().collect();
        features.sort_by_key(|feature| feature.rank.unwrap_or(usize::MAX));
        features
    }

    /// Why its probabilities of causation may be wrong, if a reason is known.
    pub fn caveat(&self) -> Option<&str> {
        self.features.iter().find_map(|feature| feature.bounds.as_ref()?.caveat.as_deref())
    }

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
    /// Its place by `partial_r2`, from 1.
    pub rank: Option<usize>,
    /// The share of what C leaves of the label that it explains alone.
    pub partial_r2: Option<Interval>,
    /// Its score given C and the other features (Eq 21).
    pub conditional_pns: Option<Interval>,
    /// Its score given C alone (Eq 22).
    pub unconditional_pns: Option<Interval>,
    /// Its probabilities of causation, if it and the label each take two values.
    pub bounds: Option<Bounds>,
}

impl AuditedFeature {
    /// Its partial R², and its conditional and unconditional PNS scores.
    pub fn scores(&self) -> [Option<Interval>; 3] {
        [self.partial_r2, self.conditional_pns, self.unconditional_pns]
    }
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
    /// Why they may be wrong: the confounder is a guess, or is not wholly adjusted for.
    pub caveat: Option<String>,
}

/// What the data allows a probability to be.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Bound {
    /// The least.
    pub lower: Interval,
    /// The most.
    pub upper: f64,
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} to {:.3}", self.lower, self.upper)
    }
}
