//! `metrics.json`: everything that a run measured.

mod confounder;
mod contrast;
mod scores;
mod verdict;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::config::Method;
pub use confounder::{ConfounderSummary, Counts, FactorSummary, Treatment};
pub use contrast::{Contrast, Shift};
pub use scores::{Figures, Fold, Group, GroupsBy, Interval, Scores, SplitSummary, ValueGroup, class_name};
pub use verdict::{Check, Status, Verdict};

/// The results of a run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Metrics {
    /// The version of this format.
    pub format: u32,
    /// The finding and the next step, in a few plain sentences.
    #[serde(default)]
    pub summary: String,
    /// One line on the data.
    pub dataset: String,
    /// A checksum of all that was read of it.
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
    /// The same of predictions that were made elsewhere, by the names that they were given.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub others: BTreeMap<String, BTreeMap<String, Scores>>,
    /// With `data.folds`: the scores on each part that was left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub folds: Vec<Fold>,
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
    /// The name of `method`, marked if it trained with group labels.
    pub fn name_of(&self, method: &Method) -> String {
        let mark = if self.selection.with_group_labels.contains(method) { " (group labels)" } else { "" };
        format!("{method}{mark}")
    }
}

fn causal_rep() -> Method {
    Method::CausalRep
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

/// What kind of model was trained.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum EstimatorKind {
    /// Logistic regression on the inputs.
    Logistic,
    /// Ridge regression on the inputs.
    LeastSquares,
    /// A network, by a loss that is not CAUSAL-REP's.
    Network,
    /// Features by the CAUSAL-REP loss, and a linear head on them.
    PaperLoss,
    /// An autoencoder.
    Autoencoder,
    /// Features by a network of the user's own, and a linear head on them.
    OwnNetwork,
}

impl EstimatorKind {
    /// In the reader's words.
    pub fn description(self) -> &'static str {
        match self {
            Self::OwnNetwork => "a network of your own, with a linear head",
            Self::Logistic => "logistic regression",
            Self::LeastSquares => "least squares",
            Self::Network => "a network",
            Self::PaperLoss => "features by the paper's loss",
            Self::Autoencoder => "an autoencoder",
        }
    }
}

/// How one way of training did in the contest of linear models.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    /// What it does against the shortcut.
    pub name: String,
    /// The share of resamples that it won, which is its share of the model.
    pub share: f64,
    /// Its best accuracy or R² on held-out rows, under weights that leave the shortcut no use.
    pub score: f64,
}

/// What was trained, and how its weights were chosen.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    /// Of the stored model. Absent in results that were stored without one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub estimator: Option<EstimatorKind>,
    /// If the stored model is a blend: of what.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub contest: Vec<Standing>,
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
