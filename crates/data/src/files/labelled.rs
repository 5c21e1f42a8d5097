//! Labels, groups and observed confounders, attached to the inputs.

use super::Files;
use super::assembly::Purpose;
use super::cells::{Cells, Origin, Sides};
use super::fates::{self, Fate};
use super::groups::{self, Grouped};
use super::labels::Labelling;
use super::weights;
use crate::spelling::listed;
use crate::{
    DataError, Dataset, Examples, Labels, Observed, Previews, Provenance, Sample, Split, Unlabelled,
};

/// Makes a [`Dataset`].
pub(super) struct WithLabels {
    labelling: Labelling,
    /// Where the labels come from, for the description.
    source: String,
    train: Labels,
    observed: Vec<Observed>,
    weights: Option<Vec<f64>>,
    provenance: Provenance,
    /// Of each split.
    splits: Vec<(Labels, Grouped)>,
}

impl Purpose for WithLabels {
    type Output = Dataset;
    const LABELLED: bool = true;
    const GROUPS_KEY: &'static str = "data.groups";

    fn notes(output: &mut Dataset) -> &mut Vec<String> {
        &mut output.notes
    }

    fn new(
        files: &Files,
        sides: Sides,
        fates: &mut [Fate],
        notes: &mut Vec<String>,
    ) -> Result<Self, DataError> {
        let (label, rows) = (required(files, sides.label)?, fates::rows(fates, Fate::Train));
        let labelling = Labelling::fit(&label, &rows, files.continuous, &files.table)?;
        let train = labelling.apply(&label, &rows)?;
        notes.extend(drop_new_classes(&labelling, &label, fates));
        let (test, mut splits) = (fates::rows(fates, Fate::Test), Vec::new());
        let of_training = sides.groups.iter().map(|cells| groups::of_training(files, cells, &rows));
        let provenance = Provenance {
            // An evaluation file's groups may be fine though these are not, and training does not need them.
            groups: of_training.collect::<Result<_, _>>().unwrap_or_else(|error| {
                notes.push(format!("The training rows' groups are not used. {error}."));
                Vec::new()
            }),
            folds: sides.folds.as_ref().map(groups::folds).transpose()?,
            places: Some([rows.clone(), test.clone()]),
        };
        if !test.is_empty() {
            splits.push((labelling.apply(&label, &test)?, Grouped { columns: sides.groups, rows: test }));
        }
        // With one of two sites left out, there is nothing left to adjust for.
        let is_fold = files.splitting.set_aside.is_some() && files.test_share == 0.0;
        let varies = |cells: &&Cells| !is_fold || cells.census(&rows).levels.names.len() > 1;
        let observed =
            sides.observed.iter().filter(varies).map(|cells| groups::observed(files, cells, &rows));
        let observed = observed.collect::<Result<_, _>>()?;
        let weights = sides.weights.map(|cells| weights::read(&cells, &rows)).transpose()?;
        let source = match label.origin {
            Origin::Folders(_) => "labelled by folder".to_owned(),
            _ => format!("label {}", label.name),
        };
        Ok(Self { labelling, source, train, observed, weights, provenance, splits })
    }

    fn add(&mut self, files: &Files, sides: Sides) -> Result<(), DataError> {
        let rows: Vec<usize> = (0..sides.rows).collect();
        let labels = self.labelling.apply(&required(files, sides.label)?, &rows)?;
        self.splits.push((labels, Grouped { columns: sides.groups, rows }));
        Ok(())
    }

    fn finish(self, files: &Files, rows: Unlabelled, previews: Previews) -> Result<Dataset, DataError> {
        let (labels, grouped): (Vec<_>, Vec<_>) = self.splits.into_iter().unzip();
        let (attributes, groups) = groups::cross(files, &grouped)?;
        let split = |((Sample { name, description, inputs, .. }, labels), attributes)| Split {
            name,
            description,
            examples: Examples { inputs, labels },
            attributes,
        };
        Ok(Dataset {
            description: format!("{}, {}", rows.description, self.source),
            notes: rows.notes,
            target: self.labelling.target(files.held.as_ref().map_or(&[], |held| &held.classes)),
            attributes,
            preprocessor: rows.preprocessor,
            train: Examples { inputs: rows.train, labels: self.train },
            observed: self.observed,
            weights: self.weights,
            previews,
            provenance: self.provenance,
            splits: rows.splits.into_iter().zip(labels).zip(groups).map(split).collect(),
        })
    }
}

fn required(files: &Files, label: Option<Cells>) -> Result<Cells, DataError> {
    label.ok_or_else(|| DataError::file(&files.train.inputs, "has no labels; set `data.label`"))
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
