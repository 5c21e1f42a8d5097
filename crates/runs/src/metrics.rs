//! `metrics.json`: everything that a run measured.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::config::{Method, PinpointerKind};

/// The results of a run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Metrics {
    /// The version of this format.
    pub format: u32,
    /// One line on the data.
    pub dataset: String,
    /// A checksum of its rows and labels, as they were read.
    #[serde(default)]
    pub fingerprint: String,
    /// How it was read: columns left out, and the like.
    pub notes: Vec<String>,
    /// The run's seed.
    pub seed: u64,
    /// The backend and device that trained it.
    pub device: String,
    /// The method whose model is stored, and which the verdict is about.
    #[serde(default = "causal_rep")]
    pub judged: Method,
    /// Whether the assumptions of CAUSAL-REP held up.
    pub verdict: Verdict,
    /// The evaluation splits, in the order to show them.
    pub splits: Vec<SplitSummary>,
    /// Each method's scores on each split. Empty if there is no label.
    pub methods: BTreeMap<Method, BTreeMap<String, Scores>>,
    /// Each method's scores on the held-out training rows, by which settings may be chosen.
    #[serde(default)]
    pub validation: BTreeMap<Method, Validation>,
    /// How the kept weights were chosen.
    pub selection: Selection,
    /// The common cause that was adjusted for.
    pub confounder: ConfounderSummary,
    /// What CAUSAL-REP's features hold.
    pub representation: RepresentationSummary,
    /// The words or columns that move each method's prediction most.
    pub top_inputs: BTreeMap<Method, Vec<Term>>,
}

impl Metrics {
    /// The version that this release writes.
    pub const FORMAT: u32 = 1;

    /// The name of `method`, marked if it trained with group labels.
    pub fn name_of(&self, method: &Method) -> String {
        let mark = if self.selection.with_group_labels.contains(method) { " (group labels)" } else { "" };
        format!("{method}{mark}")
    }
}

fn causal_rep() -> Method {
    Method::CausalRep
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

impl Verdict {
    /// Sums up `checks`, each a name, a status and a finding.
    pub fn of(checks: impl IntoIterator<Item = (&'static str, (Status, String))>) -> Self {
        let checks: Vec<Check> = (checks.into_iter())
            .map(|(name, (status, finding))| Check { name: name.into(), status, finding })
            .collect();
        let failed = checks.iter().filter(|check| check.status != Status::Ok);
        Self {
            status: checks.iter().map(|check| check.status).max().unwrap_or(Status::Ok),
            reasons: failed.map(|check| check.finding.clone()).collect(),
            checks,
        }
    }
}

/// One question put to the training data.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Check {
    /// What was asked, in a word.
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
#[serde(untagged)]
pub enum Scores {
    /// For classes.
    Classes {
        /// The share of rows predicted correctly.
        accuracy: f64,
        /// The mean of the classes' accuracies.
        balanced_accuracy: f64,
        /// The lowest accuracy of any group.
        worst_group_accuracy: f64,
        /// Every group that has rows.
        groups: Vec<Group>,
    },
    /// For a continuous label.
    Values {
        /// The share of the split's variance that is explained; absent if its label is constant.
        r2: Option<f64>,
        /// The root of the mean squared error, in the label's units.
        rmse: f64,
        /// Every group that has rows.
        groups: Vec<ValueGroup>,
    },
}

impl Scores {
    /// The names of the two figures that sum it up, and the figures. A missing one is NaN.
    pub fn headline(&self) -> [(&'static str, f64); 2] {
        match *self {
            Self::Classes { accuracy, worst_group_accuracy, .. } => {
                [("Accuracy", accuracy), ("worst group", worst_group_accuracy)]
            }
            Self::Values { r2, rmse, .. } => [("R²", r2.unwrap_or(f64::NAN)), ("RMSE", rmse)],
        }
    }
}

/// The rows that share a label and a value of the group columns.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Group {
    /// Their label.
    pub label: String,
    /// Their value of the group columns.
    pub attribute: String,
    /// How many there are.
    pub rows: usize,
    /// The share of them predicted correctly.
    pub accuracy: f64,
}

/// The rows that share a value of the group columns, when the label is continuous.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ValueGroup {
    /// That value.
    pub attribute: String,
    /// How many there are.
    pub rows: usize,
    /// The root of their mean squared error.
    pub rmse: f64,
}

/// A word or a column, and how strongly it goes with something.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Term {
    /// Its name.
    pub name: String,
    /// The strength, with its sign.
    pub weight: f64,
}

/// A method's accuracy, or its R², on held-out training rows. Absent if their label is constant.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Validation {
    /// On the rows as they come, where a shortcut still works.
    pub score: Option<f64>,
    /// With the rows weighted so that the factors in use say nothing of the label.
    pub weighted_score: Option<f64>,
}

/// Early stopping.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    /// The rule, and the data it used.
    pub rule: String,
    /// Whether any method was told a confounder's values.
    pub used_group_labels: bool,
    /// Those that were.
    #[serde(default)]
    pub with_group_labels: Vec<Method>,
    /// The step whose weights each stage kept.
    pub kept_steps: BTreeMap<String, usize>,
}

/// The common cause C: the factors that were found, and what those in use leave of the label.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ConfounderSummary {
    /// The leading eigenvalues of the factor model, if there is one.
    pub eigenvalues: Vec<f64>,
    /// Every factor, in use or not.
    pub factors: Vec<FactorSummary>,
    /// Whether any is in use.
    pub adjusted: bool,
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
    /// What was done about it.
    pub treatment: Treatment,
    /// Why, as a sentence. Empty in results that were stored without one.
    #[serde(default)]
    pub reason: String,
    /// The words or columns that go with it most, by their correlation.
    pub top_inputs: Vec<Term>,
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
    /// Nothing, as `pinpointer.causes` or `pinpointer.drop` asks.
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
