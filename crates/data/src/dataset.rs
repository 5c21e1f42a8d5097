use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::pictures::Picture;
use crate::{Factors, Inputs, Preprocessor, stream};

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

/// Rows to evaluate on.
#[derive(Debug, Clone)]
pub struct Split {
    /// The name under which results are reported.
    pub name: String,
    /// How it differs from the training rows, in a few words.
    pub description: String,
    /// The rows.
    pub examples: Examples,
    /// Each row's group, as an index into [`Dataset::attributes`].
    pub attributes: Vec<usize>,
}

/// A column of the training rows that the config names as a confounder. It is never among the inputs.
#[derive(Debug, Clone, PartialEq)]
pub struct Observed {
    /// Its name.
    pub name: String,
    /// Its value in each training row.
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

/// A value for every row, of a few that have names.
#[derive(Debug, Clone, PartialEq)]
pub struct Partition {
    /// What they are values of.
    pub name: String,
    /// The name of each value.
    pub values: Vec<String>,
    /// Indices into `values`.
    pub codes: Vec<usize>,
}

/// What is known of the training rows that training never reads.
#[derive(Debug, Clone, Default)]
pub struct Provenance {
    /// Their groups, column by column. Joined by ", ", a row's values are its name in [`Dataset::attributes`].
    pub groups: Vec<Partition>,
    /// The column whose values are to be left out in turn.
    pub folds: Option<Partition>,
    /// If one file was divided: the places in it of the training rows, and of the rows that were set aside.
    pub places: Option<[Vec<usize>; 2]>,
}

impl Provenance {
    /// Of a published dataset, whose `attributes` are the values of its shortcut.
    pub(crate) fn of_shortcut(attributes: &[String], codes: &[usize]) -> Self {
        let shortcut =
            Partition { name: "shortcut".into(), values: attributes.to_vec(), codes: codes.to_vec() };
        Self { groups: Vec::from_iter((attributes.len() > 1).then_some(shortcut)), ..Self::default() }
    }
}

/// How to show each training row, where its inputs would tell a reader little.
#[derive(Debug, Clone, Default)]
pub enum Previews {
    /// The inputs can be shown as they are.
    #[default]
    Inputs,
    /// The images themselves, which are decoded only if they are shown.
    Pictures(Vec<Picture>),
    /// Each text.
    Texts(Vec<String>),
    /// The texts behind words, which can be shown as they are. To save memory, most may have been left empty.
    Documents(Vec<String>),
}

impl Previews {
    /// A few thousand of `texts`, evenly spread, unless `all` are needed.
    pub(crate) fn of_documents(texts: &[String], all: bool) -> Self {
        let step = if all { 1 } else { texts.len().div_ceil(4096) };
        let kept = |(row, text): (usize, &String)| if row % step == 0 { text.clone() } else { String::new() };
        Self::Documents(texts.iter().enumerate().map(kept).collect())
    }

    /// The text of each row, if rows have any.
    pub fn texts(&self) -> Option<&[String]> {
        match self {
            Self::Texts(texts) | Self::Documents(texts) => Some(texts),
            Self::Inputs | Self::Pictures(_) => None,
        }
    }
}

/// Training rows and the splits to evaluate on.
#[derive(Debug, Clone)]
pub struct Dataset {
    /// One line on what this is.
    pub description: String,
    /// What the user should know of how it was read, such as columns left out: a sentence each.
    pub notes: Vec<String>,
    /// What is predicted.
    pub target: Target,
    /// The names of the groups; just "all" if the data has none.
    pub attributes: Vec<String>,
    /// What turned files into inputs, fitted on `train` alone.
    pub preprocessor: Preprocessor,
    /// The rows that training may see.
    pub train: Examples,
    /// The confounders that the config asks training to see.
    pub observed: Vec<Observed>,
    /// The user's weight for each training row, if any: none is negative, and not all are zero.
    pub weights: Option<Vec<f64>>,
    /// The training rows for a reader's eyes.
    pub previews: Previews,
    /// The training rows for whoever judges a model.
    pub provenance: Provenance,
    /// The evaluation splits.
    pub splits: Vec<Split>,
}

/// Unlabelled rows to evaluate on. Only these carry factors, so training cannot read any.
#[derive(Debug, Clone)]
pub struct Sample {
    /// The name under which results are reported.
    pub name: String,
    /// How it differs from the training rows, in a few words.
    pub description: String,
    /// The rows.
    pub inputs: Inputs,
    /// Their true factors, if any are known.
    pub factors: Option<Factors>,
}

/// Training rows with no labels, and the splits to evaluate on.
#[derive(Debug, Clone)]
pub struct Unlabelled {
    /// One line on what this is.
    pub description: String,
    /// What the user should know of how it was read: a sentence each.
    pub notes: Vec<String>,
    /// What turned files into inputs, fitted on `train` alone.
    pub preprocessor: Preprocessor,
    /// The rows that training may see.
    pub train: Inputs,
    /// The evaluation splits.
    pub splits: Vec<Sample>,
}

/// Divides `0..rows` at random into rows to fit and `held_out` rows to validate on, both shuffled.
pub fn hold_out(rows: usize, held_out: usize, seed: u64) -> (Vec<usize>, Vec<usize>) {
    let mut fit: Vec<usize> = (0..rows).collect();
    fit.shuffle(&mut stream(seed, "hold-out"));
    let validation = fit.split_off(rows.saturating_sub(held_out));
    (fit, validation)
}
