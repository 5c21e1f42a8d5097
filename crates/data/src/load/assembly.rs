//! What every kind of file shares: rows divided into splits, and gathered with their other columns.

use std::sync::Arc;

use super::dataset::{Sample, Unlabelled};
use crate::error::DataError;
use crate::features::{Preprocessor, sameness};
use crate::read::assignment::{self, Assignment, Subset};
use crate::read::cells::Sides;
use crate::read::files::{Files, Source, Splitting};
use crate::read::previews::Previews;
use crate::read::roles::{Needs, Roles};
use crate::rows::copies::hash;
use crate::rows::{Inputs, RowKey};
use crate::survey::tags;
use crate::wording::{file_name, thousands};

/// What becomes of the columns that are not inputs: labels and groups, or factors.
pub(super) trait Purpose: Sized {
    type Output;
    const NEEDS: Needs;

    /// The notes of what it makes.
    fn notes(output: &mut Self::Output) -> &mut Vec<String>;
    /// Starts from the training file, of which some rows are for training.
    fn new(
        files: &Files,
        sides: Sides,
        subsets: &mut [Subset],
        notes: &mut Vec<String>,
    ) -> Result<Self, DataError>;
    /// Whether training had this class.
    fn is_class(&self, _cell: &str) -> bool {
        false
    }
    /// Adds the next evaluation file, which has rows.
    fn add(&mut self, files: &Files, sides: Sides) -> Result<(), DataError>;
    /// `rows` has a split for each evaluation file, or else one for any rows that were set aside.
    fn finish(self, files: &Files, rows: Unlabelled, previews: Previews) -> Result<Self::Output, DataError>;
}

/// A dataset, or what to do instead.
pub(super) enum Assembled<T> {
    Done(T),
    /// Copies of a row fell on both sides of the split: read the file again, and set these rows aside.
    Regrouped(Arc<[bool]>),
}

/// A dataset whose other columns are known and whose inputs are still to come.
pub(super) struct Assembly<'a, P> {
    files: &'a Files,
    /// Of each row of the training file.
    pub subsets: Vec<Subset>,
    notes: Vec<String>,
    purpose: P,
    /// A hash of each row's label, if it has one.
    labels: Vec<u64>,
    splits: Vec<Sample>,
}

impl<'a, P: Purpose> Assembly<'a, P> {
    /// Starts from the label, groups and confounders of the training file.
    pub fn new(files: &'a Files, mut sides: Sides, subsets: impl Assignment) -> Result<Self, DataError> {
        settle(&mut sides, files, |_| false);
        let (mut subsets, mut notes) = (Vec::from_iter(subsets.take(sides.rows)), Vec::new());
        if !subsets.contains(&Subset::Train) {
            let problem =
                if subsets.is_empty() { "has no rows" } else { "`data.test_share` leaves no training rows" };
            return Err(DataError::file(&files.train.inputs, problem));
        }
        let labels = sides.label.iter().flat_map(|label| &label.values).map(hash).collect();
        let purpose = P::new(files, sides, &mut subsets, &mut notes)?;
        if files.evaluation.is_empty() && files.test_share > 0.0 && !subsets.contains(&Subset::Test) {
            notes.push("There are too few rows to set any aside for testing.".to_owned());
        }
        Ok(Self { files, subsets, notes, purpose, labels, splits: Vec::new() })
    }

    pub fn count(&self, subset: Subset) -> usize {
        self.subsets.iter().filter(|&&other| other == subset).count()
    }

    /// Adds the split of an evaluation file.
    pub fn add(
        &mut self,
        name: &str,
        source: &Source,
        mut sides: Sides,
        inputs: Inputs,
    ) -> Result<(), DataError> {
        settle(&mut sides, self.files, |cell| self.purpose.is_class(cell));
        if sides.rows == 0 {
            return Err(DataError::file(&source.inputs, "has no rows"));
        }
        self.purpose.add(self.files, sides)?;
        self.push(name, file_name(&source.inputs), inputs);
        Ok(())
    }

    fn push(&mut self, name: &str, description: String, inputs: Inputs) {
        self.splits.push(Sample { name: name.to_owned(), description, inputs, factors: None });
    }

    /// The dataset, given the inputs of the training file's two parts. `contents` follows its number of rows
    /// in the description, as "rows, 14 columns" does.
    pub fn finish(
        mut self,
        mut preprocessor: Preprocessor,
        [train, test]: [Inputs; 2],
        previews: Previews,
        contents: &str,
    ) -> Result<Assembled<P::Output>, DataError> {
        let path = &self.files.train.inputs;
        if (train.rows(), test.rows()) != (self.count(Subset::Train), self.count(Subset::Test)) {
            return Err(DataError::file(path, "changed while it was being read; run the command again"));
        }
        let Splitting { groups_copies, set_aside, .. } = &self.files.splitting;
        if *groups_copies && set_aside.is_none() && test.rows() > 0 {
            let keys = [&train, &test].map(|inputs| RowKey::all(inputs, None));
            if let Some(set_aside) = assignment::regrouped(&self.subsets, keys, &self.labels) {
                return Ok(Assembled::Regrouped(set_aside));
            }
        }
        let table = || Roles::of_training(self.files, P::NEEDS).map(|roles| roles.table);
        let previews = self
            .files
            .show
            .as_ref()
            .map_or(Ok(previews), |shown| shown.previews(self.files, table, &self.subsets))?;
        let file = file_name(path);
        if test.rows() > 0 {
            self.push("test", format!("held out from {file}"), test);
        }
        let description = format!("{file}: {} {contents}", thousands(train.rows()));
        preprocessor.missing.clone_from(&self.files.table.missing);
        preprocessor.charset = self.files.table.charset.name().map(String::from);
        self.notes.extend(sameness::note(&train, preprocessor.form()));
        let rows = Unlabelled { description, notes: self.notes, preprocessor, train, splits: self.splits };
        self.purpose.finish(self.files, rows, previews).map(Assembled::Done)
    }
}

/// Once a file's rows are all in. A label that `is_class` is one, whatever it looks like.
fn settle(sides: &mut Sides, files: &Files, is_class: impl Fn(&str) -> bool) {
    if let Some(label) = &mut sides.label {
        label.settle(is_class);
        if files.table.label_sets == Some(true) {
            label.values.iter_mut().for_each(|cell| *cell = tags::as_set(cell));
        }
    }
    for cells in sides.each() {
        cells.settle(|_| false);
        cells.merges = files.table.merge_spellings;
    }
}
