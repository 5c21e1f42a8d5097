//! What `causalrep audit` found.

use std::fmt;

pub use causalrep_metrics::Interval;
use serde::{Deserialize, Serialize};

use crate::metrics::{ConfounderSummary, Scores, Status, Verdict};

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

/// What a model's predictions follow, and where they fail.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AuditedModel {
    /// Whether it relies on any shortcut.
    pub status: ModelStatus,
    /// How well it predicts these rows.
    pub scores: Scores,
    /// Each named group and each factor that could be a shortcut, the one that it follows most first.
    pub shortcuts: Vec<Reliance>,
    /// Where it fails, by rank.
    pub slices: Vec<Slice>,
}

/// The outcome of a model's audit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ModelStatus {
    /// Within a class, its predictions follow a named group or a shortcut that was found.
    Relies,
    /// They follow none of those. It may rely on something that was neither named nor found.
    NoneFound,
}

impl fmt::Display for ModelStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// How far a model's predictions follow one possible shortcut.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reliance {
    /// The group column, or the factor.
    pub name: String,
    /// The factor's number, unless it is only a group.
    pub factor: Option<usize>,
    /// Within a class, how far its values lie apart in the share predicted correctly, or in the probability of
    /// that class. For a continuous label: in the prediction, in standard deviations of the label.
    pub gap: f64,
    /// Whether that is more than chance gives, and large enough to matter.
    pub relies: bool,
}

/// Some rows on which a model does worse than on the rest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Slice {
    /// Their class, and what else they share.
    pub name: String,
    /// How many there are.
    pub rows: usize,
    /// The share of them predicted correctly; for a continuous label, to within the model's RMSE.
    pub accuracy: Interval,
    /// The same share of the other rows of their class or, if they are a whole class, of all other rows.
    pub others: f64,
    /// The numbers of up to ten, counted from 1: mistakes first, and the most typical of those first.
    pub examples: Vec<usize>,
    /// Their ids or file names, if the data gives any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub keys: Vec<String>,
}

impl Slice {
    /// Its examples by their keys, or else by their numbers.
    pub fn named_examples(&self) -> Vec<String> {
        if self.keys.is_empty() {
            self.examples.iter().map(usize::to_string).collect()
        } else {
            self.keys.clone()
        }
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
