//! What the audit of a model found.

use std::collections::BTreeMap;
use std::fmt;

use causalrep_metrics::Interval;
use serde::{Deserialize, Serialize};

use crate::metrics::Scores;

/// What a model's predictions follow, and where they fail.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AuditedModel {
    /// The gravest status of its `shortcuts`.
    pub status: ModelStatus,
    /// How well it predicts these rows.
    pub scores: Scores,
    /// The columns that give the label away.
    #[serde(default)]
    pub leaks: Vec<Leak>,
    /// Those, each named group, and each candidate that training would adopt; the gravest first.
    pub shortcuts: Vec<Reliance>,
    /// The other candidates. They may be causes, so they have no status.
    #[serde(default)]
    pub listed: Vec<Followed>,
    /// Where it fails, by rank.
    pub slices: Vec<Slice>,
    /// How many edited rows it was asked about, if it was at hand.
    #[serde(default)]
    pub edited_rows: Option<usize>,
    /// How it compares with an earlier version, if one was given.
    #[serde(default)]
    pub baseline: Option<Baseline>,
}

impl AuditedModel {
    /// Each edit that was made, with the name of its group or candidate.
    pub fn interventions(&self) -> impl Iterator<Item = (&str, &Intervention)> {
        let shortcuts = self.shortcuts.iter().map(|one| (&one.name, &one.intervention));
        let all = shortcuts.chain(self.listed.iter().map(|one| (&one.name, &one.intervention)));
        all.filter_map(|(name, intervention)| Some((name.as_str(), intervention.as_ref()?)))
    }
}

/// The outcome of a model's audit, from the gravest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ModelStatus {
    /// The predictions follow it beyond what the label and the rest of the input explain.
    Relies,
    /// Errors differ by it, which the mix of cases alone may cause.
    Differs,
    /// There was nothing to test, it could not be tested, or too few rows go against it.
    #[default]
    Untested,
    /// Everything was tested. The model may rely on something that was neither named nor found.
    NoneFound,
}

impl fmt::Display for ModelStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A column from which the label all but follows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Leak {
    /// The column.
    pub name: String,
    /// Whether the predictions follow from it too.
    pub decides_predictions: bool,
}

/// How far a model's predictions follow one possible shortcut.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reliance {
    /// The group column, or the factor.
    pub name: String,
    /// The factor's number, unless it is only a group.
    pub factor: Option<usize>,
    /// What was found.
    #[serde(default)]
    pub status: ModelStatus,
    /// Why, in a sentence or two.
    #[serde(default)]
    pub reason: String,
    /// Within a class, how far its values lie apart in the share predicted correctly, or in the probability of
    /// that class. For a continuous label: in the prediction, in standard deviations of the label.
    pub gap: f64,
    /// If nothing was found, the smallest gap, or share of changed predictions, that would have been seen.
    #[serde(default)]
    pub smallest_gap: Option<f64>,
    /// Whether its status is [`ModelStatus::Relies`].
    pub relies: bool,
    /// What editing it did, if the model was at hand and an edit was possible.
    #[serde(default)]
    pub intervention: Option<Intervention>,
}

/// How far a model's predictions follow a candidate that may be a cause.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Followed {
    /// Its name.
    pub name: String,
    /// Its number.
    pub factor: Option<usize>,
    /// As [`Reliance::gap`].
    pub gap: f64,
    /// As [`Reliance::intervention`].
    pub intervention: Option<Intervention>,
}

/// What a model predicted once some rows were edited.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Intervention {
    /// The kind of edit.
    pub edit: EditKind,
    /// The result in words.
    pub finding: String,
    /// How many rows were edited.
    pub rows: usize,
    /// The share of predictions that change when a row is given another value.
    pub flips: Interval,
    /// The same under a harmless edit of the same size.
    pub harmless: Interval,
    /// By how much the edit outdoes the harmless one: in flips, or in net flips towards `class` if that is more.
    pub effect: Interval,
    /// The value that the probabilities are of,
    pub value: String,
    /// and the class. For a number, it is a prediction above or below the median one.
    pub class: String,
    /// The share of rows that are predicted as the class with the value, and not without it.
    pub pns: Interval,
    /// Of those that have the value and are predicted as the class, the share that are not once it is gone.
    pub pn: Option<Interval>,
    /// Of those that have neither, the share that are predicted as the class once they have the value.
    pub ps: Option<Interval>,
    /// Some rows whose prediction changed.
    pub examples: Vec<Flip>,
}

impl Intervention {
    /// Its shares, each with a name.
    pub fn listed(&self) -> [(&'static str, Option<Interval>); 5] {
        let Self { flips, harmless, pns, pn, ps, .. } = *self;
        [
            ("changed", Some(flips)),
            ("by a harmless edit", Some(harmless)),
            ("PNS", Some(pns)),
            ("PN", pn),
            ("PS", ps),
        ]
    }
}

/// How rows are edited.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum EditKind {
    /// A column gets another row's value.
    Swap,
    /// A passage or a word is added or removed.
    Passage,
    /// A mark is pasted or covered.
    Mark,
    /// A picture gets another colour.
    Colour,
    /// The numbers of a row move along the direction that sets the values apart.
    Shift,
}

impl fmt::Display for EditKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A row before and after its edit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Flip {
    /// Its number, counted from 1.
    pub row: usize,
    /// Its id or file name, if the data gives any.
    pub key: Option<String>,
    /// Its value, and the one that it was given.
    pub values: [String; 2],
    /// What was predicted for each.
    pub predictions: [String; 2],
}

impl fmt::Display for Flip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { values: [own, given], predictions: [before, after], .. } = self;
        let row = self.key.clone().unwrap_or_else(|| self.row.to_string());
        write!(f, "row {row}: {before} ({own}) becomes {after} ({given})")
    }
}

/// A model against an earlier version, on the same rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    /// Whether any of the `parts` is worse.
    pub regression: bool,
    /// The earlier version's.
    pub scores: Scores,
    /// The model's figures less those, with paired intervals.
    pub change: BTreeMap<String, Interval>,
    /// All rows, each class, each class within each group, and the slices of both versions; the worst change first.
    pub parts: Vec<Change>,
}

impl Baseline {
    /// The name of the part that has every row.
    pub const WHOLE: &str = "all rows";

    /// All rows, then as many of the other parts as a reader wants.
    pub fn shown(&self) -> impl Iterator<Item = &Change> {
        let [whole, others] =
            [true, false].map(|is| self.parts.iter().filter(move |part| (part.name == Self::WHOLE) == is));
        whole.chain(others.take(12))
    }
}

/// How two versions did on some rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// What the rows share.
    pub name: String,
    /// How many there are.
    pub rows: usize,
    /// The share that the earlier version predicts correctly,
    pub before: f64,
    /// and that the model does.
    pub after: f64,
    /// The difference, with a paired interval.
    pub change: Interval,
    /// Whether it is surely worse, though many parts were compared, and by enough to matter.
    pub is_worse: bool,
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
