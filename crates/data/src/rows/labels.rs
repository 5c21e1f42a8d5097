//! Labels, and the other columns that are not inputs.

use serde::{Deserialize, Serialize};

use super::inputs::Inputs;

/// What is predicted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Target {
    /// One of these classes, spelt as in the training file.
    Classes(Vec<String>),
    /// A number.
    Continuous,
}

/// Each row's label.
#[derive(Debug, Clone, PartialEq)]
pub enum Labels {
    /// Indices into [`Target::Classes`].
    Classes(Vec<usize>),
    /// Finite numbers, in the user's units.
    Values(Vec<f64>),
}

/// Labelled rows.
#[derive(Debug, Clone)]
pub struct Examples {
    /// The inputs.
    pub inputs: Inputs,
    /// The labels.
    pub labels: Labels,
}

/// A column that the config names as a confounder. It is never among the inputs.
#[derive(Debug, Clone, PartialEq)]
pub struct Observed {
    /// Its name.
    pub name: String,
    /// Its value in each row.
    pub values: ObservedValues,
}

/// The values of an [`Observed`] column; `None` where a row has none.
#[derive(Debug, Clone, PartialEq)]
pub enum ObservedValues {
    /// Text, or few distinct integers.
    Categories {
        /// The name of each category.
        names: Vec<String>,
        /// Indices into `names`.
        codes: Vec<Option<usize>>,
    },
    /// Other numbers.
    Numbers(Vec<Option<f64>>),
}
