//! Rows with no label, in the shape of labelled ones: all are of one class.

use super::assembly::Purpose;
use super::dataset::{Dataset, Provenance, Unlabelled};
use crate::error::DataError;
use crate::read::assignment::{self, Subset};
use crate::read::cells::Sides;
use crate::read::confounders::Confounder;
use crate::read::files::Files;
use crate::read::previews::Previews;
use crate::read::roles::Needs;
use crate::rows::Target;
use crate::rows::{Examples, Labels, Observed};

/// Makes a [`Dataset`] with no splits.
pub(super) struct WithoutLabels(Vec<Observed>);

impl Purpose for WithoutLabels {
    type Output = Dataset;
    const NEEDS: Needs = Needs { label: false, groups_key: "data.groups" };

    fn notes(output: &mut Dataset) -> &mut Vec<String> {
        &mut output.notes
    }

    fn new(
        files: &Files,
        sides: Sides,
        subsets: &mut [Subset],
        _: &mut Vec<String>,
    ) -> Result<Self, DataError> {
        let rows = assignment::rows(subsets, Subset::Train);
        let observed = sides.observed.iter().map(|cells| Ok(Confounder::of(files, cells, &rows)?.observed));
        observed.collect::<Result<_, _>>().map(Self)
    }

    fn add(&mut self, _: &Files, _: Sides) -> Result<(), DataError> {
        Ok(())
    }

    fn finish(
        self,
        _: &Files,
        rows: Unlabelled,
        previews: Previews,
        who: Provenance,
    ) -> Result<Dataset, DataError> {
        Ok(Dataset {
            description: format!("{}, no label", rows.description),
            notes: rows.notes,
            target: Target::Classes(vec!["all".into()]),
            attributes: vec!["all".into()],
            preprocessor: rows.preprocessor,
            train: Examples { labels: Labels::Classes(vec![0; rows.train.rows()]), inputs: rows.train },
            observed: self.0,
            weights: None,
            provenance: who,
            previews,
            splits: Vec::new(),
        })
    }
}
