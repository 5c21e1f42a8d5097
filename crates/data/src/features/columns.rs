//! A table's fitted columns.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Featurising;
use super::vocabulary::{Corpus, Vocabulary};
use crate::notes::Notes;
use crate::spelling::folded;
use crate::survey::amounts::Scale;
use crate::survey::dates::Dated;
use crate::survey::levels::category_key;
use crate::survey::profile::Schema;
use crate::table::is_missing;

/// Rows are sparse when they have more inputs than this, and [`SPARSE_RATIO`] times the file's columns.
const SPARSE_WIDTH: usize = 256;
const SPARSE_RATIO: usize = 8;
/// For each column of text, so that the table's other columns are not lost among them.
const MOST_TERMS: usize = 5_000;

/// The columns of a table that are inputs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Columns(pub(super) Vec<Column>);

/// One column of the file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Column {
    pub(super) name: String,
    pub(super) coding: Coding,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Coding {
    /// Scaled, and followed by a 0/1 input for "missing" if `indicator`.
    Number {
        #[serde(flatten)]
        scale: Scale,
        indicator: bool,
        /// If the cells are dates or times, whose numbers are seconds.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        dated: Option<Dated>,
    },
    /// A 0/1 input for each; "" stands for missing.
    Categories(Vec<String>),
    /// The same, of which some are alike, or look like numbers or missing values, and count as they are spelt.
    ExactCategories(Vec<String>),
    /// An input for each word or phrase.
    Terms(Vocabulary),
}

impl Column {
    /// `None` if it gives no inputs.
    pub fn fit(name: String, schema: Schema, words: &Featurising, notes: &Notes) -> Option<Self> {
        let coding = match schema {
            Schema::Number { scale, has_gaps, dated } => {
                Coding::Number { scale, indicator: has_gaps || scale.code.is_some(), dated }
            }
            Schema::Categories { values, is_exact } => Coding::of_categories(values, is_exact),
            Schema::Text(texts) => {
                let words = Featurising { max_terms: words.max_terms.min(MOST_TERMS), ..*words };
                let vocabulary = Vocabulary::of(&Corpus::new(&texts), &words);
                notes.add(match vocabulary {
                    Some(_) => format!("Column `{name}` is read as text, by its words."),
                    None => format!("Column `{name}` is left out: no word is in two of its texts."),
                });
                Coding::Terms(vocabulary?)
            }
        };
        Some(Self { name, coding })
    }
}

impl Coding {
    /// For these `values`, in the earliest form that tells them apart.
    pub fn of_categories(values: Vec<String>, has_alike: bool) -> Self {
        let is_plain =
            |value: &String| value.is_empty() || (!is_missing(value) && category_key(value) == folded(value));
        if !has_alike && values.iter().all(is_plain) {
            Self::Categories(values)
        } else {
            Self::ExactCategories(values)
        }
    }

    pub fn width(&self) -> usize {
        match self {
            Self::Number { indicator, .. } => 1 + usize::from(*indicator),
            Self::Categories(levels) | Self::ExactCategories(levels) => levels.len(),
            Self::Terms(vocabulary) => vocabulary.terms().len(),
        }
    }
}

impl Columns {
    /// `None` if there are none.
    pub fn new(columns: Vec<Column>) -> Option<Self> {
        Some(Self(columns)).filter(Self::is_sound)
    }

    /// The names of the file's columns.
    pub fn names(&self) -> Vec<String> {
        self.0.iter().map(|column| column.name.clone()).collect()
    }

    pub(super) fn is_sound(&self) -> bool {
        self.width() > 0
    }

    pub(super) fn width(&self) -> usize {
        self.0.iter().map(|column| column.coding.width()).sum()
    }

    pub(super) fn is_sparse(&self) -> bool {
        self.width() > SPARSE_WIDTH.max(SPARSE_RATIO * self.0.len())
    }

    pub(super) fn input_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for Column { name, coding } in &self.0 {
            let missing = || format!("{name} missing");
            match coding {
                Coding::Number { indicator, .. } => {
                    names.push(name.clone());
                    names.extend(indicator.then(missing));
                }
                Coding::Categories(levels) | Coding::ExactCategories(levels) => names.extend(
                    levels
                        .iter()
                        .map(|level| if level.is_empty() { missing() } else { format!("{name}={level}") }),
                ),
                Coding::Terms(vocabulary) => {
                    names.extend(vocabulary.terms().iter().map(|term| format!("{name}: {term}")))
                }
            }
        }
        names
    }

    pub(super) fn sources(&self) -> Vec<(String, Range<usize>)> {
        let mut end = 0;
        let source = |column: &Column| {
            let start = end;
            end += column.coding.width();
            (column.name.clone(), start..end)
        };
        self.0.iter().map(source).collect()
    }
}
