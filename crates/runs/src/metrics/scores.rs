//! How well each method predicts each split.

use std::collections::BTreeMap;

pub use causalrep_metrics::Interval;
pub use causalrep_metrics::evaluation::Figures;
use serde::{Deserialize, Serialize};

use crate::config::Method;

/// An evaluation split.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SplitSummary {
    /// Its key under each method.
    pub name: String,
    /// How it differs from the training rows.
    pub description: String,
    /// Its size.
    pub rows: usize,
    /// How many of its rows share a subject or a copy with training, which flatters its figures.
    #[serde(default)]
    pub shared_rows: usize,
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
        /// What the classes are crossed with to give the groups. Absent in results that were stored without it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        groups_by: Option<GroupsBy>,
        /// The size of that group.
        #[serde(default)]
        worst_group_rows: usize,
        /// The mean of the groups' accuracies, weighted by their sizes in training; absent if those are unknown.
        training_weighted_accuracy: Option<f64>,
        /// The area under the ROC curve, of each class against the rest; absent if the split has one class.
        auroc: Option<f64>,
        /// The mean distance between confidence and accuracy, in ten bins.
        calibration_error: Option<f64>,
        /// A 95% interval for each figure.
        #[serde(default)]
        intervals: Figures,
        /// Each figure less that of `erm` on the same rows, with its interval.
        #[serde(default, skip_serializing_if = "Figures::is_empty")]
        against_plain: Figures,
        /// Every group that has rows.
        groups: Vec<Group>,
    },
    /// For a continuous label.
    Values {
        /// The share of the split's variance that is explained; absent if its label is constant.
        r2: Option<f64>,
        /// The root of the mean squared error, in the label's units.
        rmse: f64,
        /// A 95% interval for each figure.
        #[serde(default)]
        intervals: Figures,
        /// Each figure less that of `erm` on the same rows, with its interval.
        #[serde(default, skip_serializing_if = "Figures::is_empty")]
        against_plain: Figures,
        /// Every group that has rows.
        groups: Vec<ValueGroup>,
    },
}

/// What a class is crossed with to give its groups.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GroupsBy {
    /// The named groups.
    Columns,
    /// The shortcut: as a row gives it, or else as it is told from the row's inputs.
    Shortcut,
    /// Each class is one group.
    Nothing,
}

impl Scores {
    /// "worst group", or "worst class" if each class is one group.
    pub fn worst_is_called(&self) -> &'static str {
        if self.has_groups() { "worst group" } else { "worst class" }
    }

    /// Whether its rows are divided by anything but their class.
    pub fn has_groups(&self) -> bool {
        match self {
            Self::Classes { groups_by, .. } => *groups_by != Some(GroupsBy::Nothing),
            Self::Values { groups, .. } => groups.len() > 1,
        }
    }

    /// The names of the two figures that sum it up, and the figures. A missing one is NaN.
    pub fn headline(&self) -> [(&'static str, f64); 2] {
        match *self {
            Self::Classes { accuracy, worst_group_accuracy, .. } => {
                [("Accuracy", accuracy), (self.worst_is_called(), worst_group_accuracy)]
            }
            Self::Values { r2, rmse, .. } => [("R²", r2.unwrap_or(f64::NAN)), ("RMSE", rmse)],
        }
    }

    /// Its figures with their intervals, then its lead over `erm`.
    pub fn figures(&self) -> [&Figures; 2] {
        let (Self::Classes { intervals, against_plain, .. } | Self::Values { intervals, against_plain, .. }) =
            self;
        [intervals, against_plain]
    }

    /// Each figure that it has: its name in words, its interval, and its lead over `erm`.
    pub fn listed(&self) -> Vec<(&'static str, Interval, Option<Interval>)> {
        let [own, lead] = self.figures();
        let called = |label| if label == "worst group" { self.worst_is_called() } else { label };
        LABELS
            .iter()
            .filter_map(|&(key, label)| Some((called(label), *own.get(key)?, lead.get(key).copied())))
            .collect()
    }

    /// The group with the lowest accuracy; the largest of equals.
    pub fn worst_group(&self) -> Option<&Group> {
        let Self::Classes { groups, .. } = self else { return None };
        groups.iter().min_by(|a, b| a.accuracy.total_cmp(&b.accuracy).then(b.rows.cmp(&a.rows)))
    }
}

/// Each figure's key, and its name in words.
const LABELS: [(&str, &str); 8] = [
    ("accuracy", "accuracy"),
    ("training_weighted_accuracy", "weighted as in training"),
    ("balanced_accuracy", "balanced accuracy"),
    ("worst_group_accuracy", "worst group"),
    ("auroc", "AUROC"),
    ("calibration_error", "calibration error"),
    ("r2", "R²"),
    ("rmse", "RMSE"),
];

/// One part of the training rows, predicted by models that were trained on the others.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fold {
    /// Such as "site=north" or "fold 2".
    pub name: String,
    /// Its size.
    pub rows: usize,
    /// Each method's scores.
    pub methods: BTreeMap<Method, Scores>,
}

impl Fold {
    /// Of `method`: its accuracy and its AUROC, or its R² and its RMSE; the first with its interval.
    pub fn shown(&self, method: &Method) -> String {
        let keys = match self.methods.get(method) {
            Some(Scores::Values { .. }) => ["r2", "rmse"],
            _ => ["accuracy", "auroc"],
        };
        let figure = |key| self.methods.get(method)?.figures()[0].get(key);
        let first = figure(keys[0]).map_or("-".into(), Interval::to_string);
        let second = figure(keys[1]).map_or("-".into(), |found| format!("{:.3}", found.value));
        format!("{first} ({second})")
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
    /// The same with its 95% interval.
    pub interval: Option<Interval>,
}

impl Group {
    /// With fewer rows, its accuracy is mostly noise.
    pub const FEW: usize = 30;

    /// "120 rows", or "only 8 rows" if they are few.
    pub fn size_in_words(rows: usize) -> String {
        format!(
            "{}{rows} row{}",
            if rows < Self::FEW { "only " } else { "" },
            if rows == 1 { "" } else { "s" }
        )
    }

    /// Its label, and its value of the group columns if it has one.
    pub fn name(&self) -> String {
        let class = class_name(&self.label);
        if self.attribute == "all" { class } else { format!("{class}, {}", self.attribute) }
    }
}

impl std::fmt::Display for Group {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.name(), Self::size_in_words(self.rows))
    }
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

/// "class 1" reads better than a bare number.
pub fn class_name(class: &str) -> String {
    let is_bare = class.parse::<f64>().is_ok() || class.to_lowercase().parse::<bool>().is_ok();
    if is_bare { format!("class {class}") } else { class.into() }
}
