//! Rows with no label, in the shape of labelled ones: all are of one class.

use super::assembly::Purpose;
use super::cells::Sides;
use super::fates::{self, Fate};
use super::{Files, groups};
use crate::{DataError, Dataset, Examples, Labels, Observed, Previews, Provenance, Target, Unlabelled};

/// Makes a [`Dataset`] with no splits.
pub(super) struct WithoutLabels(Vec<Observed>);

impl Purpose for WithoutLabels {
    type Output = Dataset;
    const LABELLED: bool = false;
    const GROUPS_KEY: &'static str = "data.groups";

    fn notes(output: &mut Dataset) -> &mut Vec<String> {
        &mut output.notes
    }

    fn new(files: &Files, sides: Sides, fates: &mut [Fate], _: &mut Vec<String>) -> Result<Self, DataError> {
        let rows = fates::rows(fates, Fate::Train);
        let observed = sides.observed.iter().map(|cells| groups::observed(files, cells, &rows));
        observed.collect::<Result<_, _>>().map(Self)
    }

    fn add(&mut self, _: &Files, _: Sides) -> Result<(), DataError> {
        Ok(())
    }

    fn finish(self, _: &Files, rows: Unlabelled, previews: Previews) -> Result<Dataset, DataError> {
        Ok(Dataset {
            description: format!("{}, no label", rows.description),
            notes: rows.notes,
            target: Target::Classes(vec!["all".into()]),
            attributes: vec!["all".into()],
            preprocessor: rows.preprocessor,
            train: Examples { labels: Labels::Classes(vec![0; rows.train.rows()]), inputs: rows.train },
            observed: self.0,
            weights: None,
            provenance: Provenance::default(),
            previews,
            splits: Vec::new(),
        })
    }
}
