//! What every kind of file shares: labels, groups and splits, gathered into a dataset.

use std::path::Path;

use super::cells::{Cells, Origin, Sides};
use super::fates::{self, Fate, Fates};
use super::groups::{self, Grouped};
use super::labels::Labelling;
use super::{Files, Source};
use crate::preprocess::listed;
use crate::{DataError, Dataset, Examples, Inputs, Labels, Observed, Preprocessor, Previews, Split};

/// A dataset whose labels are known and whose inputs are still to come.
pub(super) struct Assembly<'a> {
    files: &'a Files,
    /// Of each row of the training file.
    pub fates: Vec<Fate>,
    pub notes: Vec<String>,
    labelling: Labelling,
    label: String,
    labels: Labels,
    observed: Vec<Observed>,
    held_out: Option<(Labels, Grouped)>,
    splits: Vec<Split>,
    groups: Vec<Grouped>,
}

impl<'a> Assembly<'a> {
    /// Starts from the label, groups and confounders of the training file.
    pub fn new(files: &'a Files, sides: Sides, fates: impl Fates) -> Result<Self, DataError> {
        let Sides { label, groups, observed } = sides;
        let mut fates: Vec<Fate> = fates.take(label.values.len()).collect();
        let train = fates::rows(&fates, Fate::Train);
        if train.is_empty() {
            let problem =
                if fates.is_empty() { "has no rows" } else { "`data.test_share` leaves no training rows" };
            return Err(DataError::file(&files.train.inputs, problem));
        }
        let labelling = Labelling::fit(&label, &train, files.continuous)?;
        let labels = labelling.apply(&label, &train)?;
        let mut notes = Vec::from_iter(drop_new_classes(&labelling, &label, &mut fates));
        let test = fates::rows(&fates, Fate::Test);
        let held_out = if test.is_empty() {
            let wanted = files.evaluation.is_empty() && files.test_share > 0.0;
            notes.extend(wanted.then(|| "There are too few rows to set any aside for testing.".to_owned()));
            None
        } else {
            Some((labelling.apply(&label, &test)?, Grouped { columns: groups, rows: test }))
        };
        let observed = observed.iter().map(|cells| groups::observed(files, cells, &train));
        let observed = observed.collect::<Result<_, _>>()?;
        let label = match label.origin {
            Origin::Folders(_) => "labelled by folder".to_owned(),
            _ => format!("label {}", label.name),
        };
        let (splits, groups) = (Vec::new(), Vec::new());
        Ok(Self { files, fates, notes, labelling, label, labels, observed, held_out, splits, groups })
    }

    pub fn count(&self, fate: Fate) -> usize {
        self.fates.iter().filter(|&&other| other == fate).count()
    }

    /// Adds the split of an evaluation file.
    pub fn add(
        &mut self,
        name: &str,
        source: &Source,
        sides: Sides,
        inputs: Inputs,
    ) -> Result<(), DataError> {
        let rows: Vec<usize> = (0..sides.label.values.len()).collect();
        if rows.is_empty() {
            return Err(DataError::file(&source.inputs, "has no rows"));
        }
        let examples = Examples { inputs, labels: self.labelling.apply(&sides.label, &rows)? };
        self.push(name, file_name(&source.inputs), examples, Grouped { columns: sides.groups, rows });
        Ok(())
    }

    fn push(&mut self, name: &str, description: String, examples: Examples, groups: Grouped) {
        self.splits.push(Split { name: name.to_owned(), description, examples, attributes: Vec::new() });
        self.groups.push(groups);
    }

    /// The dataset, given the inputs of the training file's two parts. `contents` follows its number of rows
    /// in the description, as "rows, 14 columns" does.
    pub fn finish(
        mut self,
        preprocessor: Preprocessor,
        [train, test]: [Inputs; 2],
        previews: Previews,
        contents: &str,
    ) -> Result<Dataset, DataError> {
        let path = &self.files.train.inputs;
        if (train.rows(), test.rows()) != (self.count(Fate::Train), self.count(Fate::Test)) {
            return Err(DataError::file(path, "changed while it was being read; run the command again"));
        }
        let file = file_name(path);
        if let Some((labels, groups)) = self.held_out.take() {
            self.push("test", format!("held out from {file}"), Examples { inputs: test, labels }, groups);
        }
        let (attributes, groups) = groups::cross(self.files, &self.groups)?;
        self.splits.iter_mut().zip(groups).for_each(|(split, groups)| split.attributes = groups);
        Ok(Dataset {
            description: format!("{file}: {} {contents}, {}", thousands(train.rows()), self.label),
            notes: self.notes,
            target: self.labelling.target(),
            attributes,
            preprocessor,
            train: Examples { inputs: train, labels: self.labels },
            observed: self.observed,
            previews,
            splits: self.splits,
        })
    }
}

/// A rare class can fall wholly among the rows set aside, which is no fault of the user's. Gives the note.
fn drop_new_classes(labelling: &Labelling, label: &Cells, fates: &mut [Fate]) -> Option<String> {
    let mut classes = Vec::new();
    for (fate, cell) in fates.iter_mut().zip(&label.values) {
        if *fate == Fate::Test && labelling.is_new_class(cell) {
            *fate = Fate::Unused;
            classes.push(cell);
        }
    }
    let count = classes.len();
    classes.sort();
    classes.dedup();
    let classes = listed(&classes);
    (count > 0).then(|| {
        format!(
            "The test split leaves out {count} of its rows, as no training row has their class: {classes}."
        )
    })
}

pub(crate) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// "26,049".
pub(crate) fn thousands(count: usize) -> String {
    if count < 1_000 {
        count.to_string()
    } else {
        format!("{},{:03}", thousands(count / 1_000), count % 1_000)
    }
}
