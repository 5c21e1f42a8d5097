//! `metrics.json`: everything that a run measured.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::config::Method;

/// The results of a run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Metrics {
    /// The version of this format.
    pub format: u32,
    /// One line on the data.
    pub dataset: String,
    /// The run's seed.
    pub seed: u64,
    /// The backend and device that trained it.
    pub device: String,
    /// Whether the assumptions of CAUSAL-REP held up.
    pub verdict: Verdict,
    /// The evaluation splits, in the order to show them.
    pub splits: Vec<SplitSummary>,
    /// Each method's scores on each split.
    pub methods: BTreeMap<Method, BTreeMap<String, Scores>>,
    /// How the kept weights were chosen.
    pub selection: Selection,
    /// The common cause that was adjusted for.
    pub confounder: ConfounderSummary,
    /// What CAUSAL-REP's features hold.
    pub representation: RepresentationSummary,
}

impl Metrics {
    /// The version that this release writes.
    pub const FORMAT: u32 = 1;
}

/// The outcome of the checks, from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// No check failed. This does not show that the effect is identified.
    Ok,
    /// An assumption holds only weakly.
    Warning,
    /// An assumption fails, so f has no causal reading.
    NotIdentified,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The checks and their worst outcome.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    /// The worst status of any check.
    pub status: Status,
    /// The findings of the checks that are not `ok`.
    pub reasons: Vec<String>,
    /// Every check.
    pub checks: Vec<Check>,
}

/// One question put to the training data.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Check {
    /// `pinpointed`, `overlap` or `signal`.
    pub name: String,
    /// Its outcome.
    pub status: Status,
    /// What was found, as a sentence.
    pub finding: String,
}

/// An evaluation split.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SplitSummary {
    /// Its key under each method.
    pub name: String,
    /// How it differs from the training rows.
    pub description: String,
    /// Its size.
    pub rows: usize,
}

/// One method on one split.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Scores {
    /// The share of rows predicted correctly.
    pub accuracy: f64,
    /// The mean of the classes' accuracies.
    pub balanced_accuracy: f64,
    /// The lowest accuracy of any group.
    pub worst_group_accuracy: f64,
    /// Every group that has rows.
    pub groups: Vec<Group>,
}

/// The rows that share a label and a value of the shortcut.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Group {
    /// Their label.
    pub label: String,
    /// Their value of the shortcut.
    pub attribute: String,
    /// How many there are.
    pub rows: usize,
    /// The share of them predicted correctly.
    pub accuracy: f64,
}

/// Early stopping.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    /// The rule, and the data it used.
    pub rule: String,
    /// The step whose weights each stage kept.
    pub kept_steps: BTreeMap<String, usize>,
}

/// The pinpointed common cause C.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ConfounderSummary {
    /// The leading eigenvalues of the factor model.
    pub eigenvalues: Vec<f64>,
    /// The largest ratio of successive eigenvalues.
    pub gap: f64,
    /// How many directions C is made from; 0 if none stood out.
    pub directions: usize,
    /// How many values C takes, if it is discrete.
    pub clusters: Option<usize>,
    /// The posterior doubt about C, from 0 (a point mass) to 1.
    pub uncertainty: f64,
    /// Whether training adjusted for C: not if none stood out, or if it decides the label.
    pub adjusted: bool,
    /// The share of training rows whose label C all but decides.
    pub share_without_overlap: f64,
    /// The effective sample size under the balancing weights, as a share of the rows.
    pub effective_share: f64,
}

/// The learned representation f, measured on held-out training rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RepresentationSummary {
    /// How many independent directions the features amount to.
    pub effective_rank: f64,
    /// The partial correlation of the prediction and the label, given C.
    pub partial_correlation: f64,
    /// That correlation in standard errors.
    pub z: f64,
    /// The leading uncorrelated directions of f.
    pub directions: Vec<FeatureScore>,
    /// The features themselves.
    pub features: Vec<FeatureScore>,
}

/// One feature, or one direction of the features.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FeatureScore {
    /// Its share of the standardised features' variance.
    pub variance_share: f64,
    /// Its conditional PNS score (Eq 21, for each row).
    pub conditional_pns: f64,
    /// The share of its variance that C explains, under the balancing weights.
    pub r2_with_confounder: f64,
}
