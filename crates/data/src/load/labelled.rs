//! Labels, groups and observed confounders, attached to the inputs.

use super::assembly::Purpose;
use super::dataset::{Dataset, Provenance, Sample, Split, Unlabelled};
use crate::error::DataError;
use crate::read::assignment::{self, Subset};
use crate::read::cells::{Cells, Origin, Sides};
use crate::read::confounders::Confounder;
use crate::read::files::Files;
use crate::read::groups::{self, Grouped};
use crate::read::labels::Labelling;
use crate::read::previews::Previews;
use crate::read::roles::Needs;
use crate::read::weights;
use crate::rows::{Examples, Labels, Observed};
use crate::wording::listed;

/// Makes a [`Dataset`].
pub(super) struct WithLabels {
    labelling: Labelling,
    /// Where the labels come from, for the description.
    source: String,
    train: Labels,
    observed: Vec<Confounder>,
    weights: Option<Vec<f64>>,
    provenance: Provenance,
    /// Of each split.
    splits: Vec<(Labels, Grouped)>,
    confounders: Vec<Vec<Observed>>,
}

impl Purpose for WithLabels {
    type Output = Dataset;
    const NEEDS: Needs = Needs { label: true, groups_key: "data.groups" };

    fn notes(output: &mut Dataset) -> &mut Vec<String> {
        &mut output.notes
    }

    fn new(
        files: &Files,
        sides: Sides,
        subsets: &mut [Subset],
        notes: &mut Vec<String>,
    ) -> Result<Self, DataError> {
        let (label, rows) = (required(files, sides.label)?, assignment::rows(subsets, Subset::Train));
        let labelling = Labelling::fit(&label, &rows, files.continuous, &files.table)?;
        let train = labelling.apply(&label, &rows)?;
        notes.extend(drop_new_classes(&labelling, &label, subsets));
        let (test, mut splits) = (assignment::rows(subsets, Subset::Test), Vec::new());
        let is_fold = files.splitting.given.is_some();
        let of_training = sides.groups.iter().map(|cells| groups::of_training(files, cells, &rows));
        let provenance = Provenance {
            // An evaluation file's groups may be fine though these are not, and training does not need them.
            groups: of_training.collect::<Result<_, _>>().unwrap_or_else(|error| {
                notes.push(format!("The training rows' groups are not used. {error}."));
                Vec::new()
            }),
            folds: sides
                .folds
                .as_ref()
                .filter(|_| !is_fold)
                .map(|cells| groups::folds(cells, &rows))
                .transpose()?,
            codes: label.classes.clone(),
            ..Provenance::default()
        };
        // With one of two sites left out, there is nothing left to adjust for.
        let varies = |cells: &&Cells| !is_fold || cells.census(&rows).levels.names.len() > 1;
        let observed = sides.observed.iter().filter(varies).map(|cells| Confounder::of(files, cells, &rows));
        let observed = observed.collect::<Result<Vec<_>, _>>()?;
        let mut confounders = Vec::new();
        if !test.is_empty() {
            confounders.push(in_split(&observed, &sides.observed, &test));
            splits.push((labelling.apply(&label, &test)?, Grouped { columns: sides.groups, rows: test }));
        }
        let weights = sides.weights.map(|cells| weights::read(&cells, &rows)).transpose()?;
        let source = match label.origin {
            Origin::Folders(_) => "labelled by folder".to_owned(),
            _ => format!("labelled by \"{}\"", label.name),
        };
        Ok(Self { labelling, source, train, observed, weights, provenance, splits, confounders })
    }

    fn is_class(&self, cell: &str) -> bool {
        self.labelling.is_class(cell)
    }

    fn add(&mut self, files: &Files, sides: Sides) -> Result<(), DataError> {
        let rows: Vec<usize> = (0..sides.rows).collect();
        let labels = self.labelling.apply(&required(files, sides.label)?, &rows)?;
        self.confounders.push(in_split(&self.observed, &sides.observed, &rows));
        self.splits.push((labels, Grouped { columns: sides.groups, rows }));
        Ok(())
    }

    fn finish(
        self,
        files: &Files,
        rows: Unlabelled,
        previews: Previews,
        mut who: Provenance,
    ) -> Result<Dataset, DataError> {
        let (labels, grouped): (Vec<_>, Vec<_>) = self.splits.into_iter().unzip();
        let (attributes, groups) = groups::cross(files, &grouped)?;
        let split = |((Sample { name, description, inputs, .. }, labels), attributes)| Split {
            name,
            description,
            examples: Examples { inputs, labels },
            attributes,
        };
        who.splits.iter_mut().zip(self.confounders).for_each(|(split, own)| split.confounders = own);
        let Provenance { groups: of_training, folds, codes, .. } = self.provenance;
        Ok(Dataset {
            description: format!("{}, {}", rows.description, self.source),
            notes: rows.notes,
            target: self.labelling.target(files.held.as_ref().map_or(&[], |held| &held.classes)),
            attributes,
            preprocessor: rows.preprocessor,
            train: Examples { inputs: rows.train, labels: self.train },
            observed: self.observed.into_iter().map(|own| own.observed).collect(),
            weights: self.weights,
            previews,
            provenance: Provenance { groups: of_training, folds, codes, ..who },
            splits: rows.splits.into_iter().zip(labels).zip(groups).map(split).collect(),
        })
    }
}

fn in_split(confounders: &[Confounder], columns: &[Cells], rows: &[usize]) -> Vec<Observed> {
    confounders.iter().filter_map(|own| own.in_split(columns, rows)).collect()
}

fn required(files: &Files, label: Option<Cells>) -> Result<Cells, DataError> {
    label.ok_or_else(|| DataError::file(&files.train.inputs, "has no labels; set `data.label`"))
}

/// A rare class can fall wholly among the rows set aside, which is no fault of the user's. Gives the note.
fn drop_new_classes(labelling: &Labelling, label: &Cells, subsets: &mut [Subset]) -> Option<String> {
    let mut classes = Vec::new();
    for (subset, cell) in subsets.iter_mut().zip(&label.values) {
        if *subset == Subset::Test && labelling.is_new_class(cell) {
            *subset = Subset::Unused;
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
