//! The description in `shortcuts.safetensors`: what the search found, for use on other rows.

use serde::{Deserialize, Serialize};

/// The shortcuts that a run adjusted for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ShortcutsRecord {
    /// In the order of their numbers.
    pub factors: Vec<ShortcutRecord>,
    /// What the chance of each class is read from.
    pub chances: ChancesKind,
    /// The most that a row's weight can be, before its class is scaled.
    pub max_weight: f64,
    /// For a numeric label, the upper end of each range of it but the last.
    pub edges: Vec<f64>,
}

/// One shortcut.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ShortcutRecord {
    /// As the report has it.
    pub name: String,
    /// Empty if it is a number.
    pub values: Vec<String>,
    /// Whether it is the column of that name.
    pub is_column: bool,
    /// If it is a column of numbers: some of those in rising order, each with its score.
    pub knots: Vec<[f64; 2]>,
}

/// A model of the label, given the shortcuts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChancesKind {
    /// They are the same in every row.
    Constant,
    /// A table by the shortcuts' values together.
    Counted,
    /// A logistic regression on them.
    Modelled,
    /// A table for each of some clusterings, which have so many clusters.
    Clusters(Vec<usize>),
}
