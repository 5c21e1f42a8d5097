use crate::features::Preprocessor;
use crate::read::pairing::Roster;
use crate::read::previews::Previews;
use crate::rows::{Examples, Factors, Identities, Inputs, Observed, Partition, Target};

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

/// What is known of the training rows that training never reads.
#[derive(Debug, Clone, Default)]
pub struct Provenance {
    /// Their groups, column by column. Joined by ", ", a row's values are its name in [`Dataset::attributes`].
    pub groups: Vec<Partition>,
    /// The column whose values are to be left out in turn.
    pub folds: Option<Partition>,
    /// The names of the classes by their codes, if the file stores those.
    pub codes: Vec<String>,
    /// If one file was divided: the places in it of the training rows, and of the rows that were set aside.
    pub places: Option<[Vec<usize>; 2]>,
    /// Whether those were drawn, and not chosen by the user.
    pub is_drawn: bool,
    /// How many rows that file has.
    pub rows: usize,
    /// Of all of them.
    pub identities: Identities,
    /// For each split of the user's own data.
    pub splits: Vec<SplitRows>,
}

/// What is known of a split's rows that no model reads.
#[derive(Debug, Clone, Default)]
pub struct SplitRows {
    /// Their keys and subjects.
    pub identities: Identities,
    /// Each observed confounder that they have.
    pub confounders: Vec<Observed>,
}

impl Provenance {
    /// Of a published dataset, whose `attributes` are the values of its shortcut.
    pub fn of_shortcut(attributes: &[String], codes: &[usize]) -> Self {
        let shortcut =
            Partition { name: "shortcut".into(), values: attributes.to_vec(), codes: codes.to_vec() };
        Self { groups: Vec::from_iter((attributes.len() > 1).then_some(shortcut)), ..Self::default() }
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

impl Dataset {
    /// The place of each training row in its file.
    pub fn places(&self) -> Vec<usize> {
        let all = || (0..self.train.inputs.rows()).collect();
        self.provenance.places.as_ref().map_or_else(all, |[train, _]| train.clone())
    }

    /// The keys and subjects of the training rows.
    pub fn identities(&self) -> Identities {
        self.provenance.identities.pick(&self.places())
    }

    /// The training rows, to be paired with another file's.
    pub fn roster(&self) -> Roster<'_> {
        let rows = self.provenance.rows.max(self.train.inputs.rows());
        Roster { identities: &self.provenance.identities, rows, wanted: self.places() }
    }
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
    /// Their keys and subjects.
    pub identities: Identities,
    /// The evaluation splits.
    pub splits: Vec<Sample>,
}
