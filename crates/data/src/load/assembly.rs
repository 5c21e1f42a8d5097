//! What every kind of file shares: rows divided into splits, and gathered with their other columns.

use std::sync::Arc;

use super::dataset::{Provenance, Sample, SplitRows, Unlabelled};
use super::subjects::subjects_of;
use crate::error::DataError;
use crate::features::{Preprocessor, sameness};
use crate::read::assignment::{self, Division, Subset};
use crate::read::cells::Sides;
use crate::read::files::{Files, Source};
use crate::read::identity;
use crate::read::previews::Previews;
use crate::read::roles::{Needs, Roles};
use crate::rows::identities::{KeyKind, SubjectColumn};
use crate::rows::{Identities, Inputs};
use crate::survey::identity::subject_of;
use crate::survey::tags;
use crate::table::Layout;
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
    /// `rows` has a split for each evaluation file, or else one for any rows that were set aside. `who` has
    /// only the rows' places and identities.
    fn finish(
        self,
        files: &Files,
        rows: Unlabelled,
        previews: Previews,
        who: Provenance,
    ) -> Result<Self::Output, DataError>;
}

/// A dataset, or what to do instead.
pub(super) enum Assembled<T> {
    Done(T),
    /// Copies of a row fell on both sides of the split: read the file again, with these subsets.
    Regrouped(Arc<[Subset]>),
}

/// A dataset whose other columns are known and whose inputs are still to come.
pub(super) struct Assembly<'a, P> {
    files: &'a Files,
    division: &'a Division,
    /// Of each row of the training file.
    pub subsets: Vec<Subset>,
    notes: Vec<String>,
    purpose: P,
    who: Provenance,
    splits: Vec<Sample>,
}

impl<'a, P: Purpose> Assembly<'a, P> {
    /// Starts from the label, groups and confounders of the training file.
    pub fn new(files: &'a Files, mut sides: Sides, division: &'a Division) -> Result<Self, DataError> {
        settle(&mut sides, files, |_| false);
        if division.given.as_ref().is_some_and(|given| given.len() != sides.rows) {
            return Err(changed(&files.train));
        }
        let (mut subsets, mut notes) = (Vec::from_iter(division.subsets().take(sides.rows)), Vec::new());
        if !subsets.contains(&Subset::Train) {
            let problem =
                if subsets.is_empty() { "has no rows" } else { "`data.test_share` leaves no training rows" };
            return Err(DataError::file(&files.train.inputs, problem));
        }
        let identities = with_sides(division.identity.identities.clone(), &mut sides, files);
        let who =
            Provenance { identities, rows: sides.rows, is_drawn: division.is_drawn, ..Provenance::default() };
        let purpose = P::new(files, sides, &mut subsets, &mut notes)?;
        if division.is_drawn && !subsets.contains(&Subset::Test) {
            notes.push("There are too few rows to set any aside for testing.".to_owned());
        }
        Ok(Self { files, division, subsets, notes, purpose, who, splits: Vec::new() })
    }

    pub fn count(&self, subset: Subset) -> usize {
        self.subsets.iter().filter(|&&other| other == subset).count()
    }

    /// Adds the split of an evaluation file. If that is a table, it comes with the columns and the layout to expect.
    pub fn add(
        &mut self,
        name: &str,
        (source, expected, layout): (&Source, Vec<String>, Option<&Layout>),
        mut sides: Sides,
        inputs: Inputs,
    ) -> Result<(), DataError> {
        settle(&mut sides, self.files, |cell| self.purpose.is_class(cell));
        if sides.rows == 0 {
            return Err(DataError::file(&source.inputs, "has no rows"));
        }
        let identities =
            identity::of_evaluation(self.files, &source.inputs, (expected, layout), &self.who.identities)?;
        if !identities.has_rows(sides.rows) {
            return Err(changed(source));
        }
        let identities = with_sides(identities, &mut sides, self.files);
        self.who.splits.push(SplitRows { identities, confounders: Vec::new() });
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
            return Err(changed(&self.files.train));
        }
        let places = [Subset::Train, Subset::Test].map(|subset| assignment::rows(&self.subsets, subset));
        let [identities, tested] = places.each_ref().map(|rows| self.who.identities.pick(rows));
        if self.division.may_part_copies && test.rows() > 0 {
            let subjects = subjects_of(&[(&train, &identities), (&test, &tested)], &preprocessor, true);
            if let Some(subsets) = assignment::regrouped(&self.subsets, &subjects) {
                return Ok(Assembled::Regrouped(subsets));
            }
        }
        let table = || Roles::of_training(self.files, P::NEEDS).map(|roles| roles.table);
        let previews = self.files.show.as_ref().map_or(Ok(previews), |shown| {
            shown.previews(self.files, table, &self.subsets, &self.who.identities)
        })?;
        let file = file_name(path);
        if test.rows() > 0 {
            self.push("test", format!("held out from {file}"), test);
            self.who.splits.push(SplitRows { identities: tested, confounders: Vec::new() });
        }
        let description = format!("{file}: {} {contents}", thousands(train.rows()));
        preprocessor.missing.clone_from(&self.files.table.missing);
        preprocessor.charset = self.files.table.charset.name().map(String::from);
        let is_of_files = self.who.identities.keys.first().is_some_and(|keys| keys.kind == KeyKind::Files);
        preprocessor.key = self.division.identity.key_column().filter(|_| !is_of_files).map(String::from);
        self.notes.extend(sameness::note(&train, preprocessor.form()).filter(|_| train.width() > 0));
        let rows = Unlabelled {
            description,
            notes: self.notes,
            preprocessor,
            train,
            identities,
            splits: self.splits,
        };
        self.purpose
            .finish(self.files, rows, previews, Provenance { places: Some(places), ..self.who })
            .map(Assembled::Done)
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

fn changed(source: &Source) -> DataError {
    DataError::file(&source.inputs, "changed while it was being read; run the command again")
}

/// `identities` with what came with the rows themselves. A file's name is shown, unless the config names an id.
fn with_sides(mut identities: Identities, sides: &mut Sides, files: &Files) -> Identities {
    let place = usize::from(files.splitting.id.is_some()).min(identities.keys.len());
    identities.keys.splice(place..place, sides.names.take());
    let of_folders = sides.subjects.take().map(|cells| SubjectColumn {
        hashes: cells.values.iter().map(|value| subject_of(value)).collect(),
        name: cells.name,
    });
    Identities { subjects: identities.subjects.or(of_folders), keys: identities.keys }
}
