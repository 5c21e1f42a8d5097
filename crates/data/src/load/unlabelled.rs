//! True factors, attached to the evaluation splits alone.

use super::assembly::Purpose;
use super::dataset::{Provenance, Unlabelled};
use crate::error::DataError;
use crate::read::assignment::{self, Subset};
use crate::read::cells::{Cells, MAX_LEVELS, Origin, Sides};
use crate::read::factors::{FactorColumn, join};
use crate::read::files::Files;
use crate::read::previews::Previews;
use crate::read::roles::Needs;
use crate::rows::Factors;

/// Makes an [`Unlabelled`]. It holds the factors of each split.
pub(super) struct WithFactors(Vec<Option<Factors>>);

impl Purpose for WithFactors {
    type Output = Unlabelled;
    const NEEDS: Needs = Needs { label: false, groups_key: "data.factors" };

    fn notes(output: &mut Unlabelled) -> &mut Vec<String> {
        &mut output.notes
    }

    fn new(
        files: &Files,
        sides: Sides,
        subsets: &mut [Subset],
        _: &mut Vec<String>,
    ) -> Result<Self, DataError> {
        let test = assignment::rows(subsets, Subset::Test);
        Ok(Self(if test.is_empty() { Vec::new() } else { vec![factors(files, sides, &test)?] }))
    }

    fn add(&mut self, files: &Files, sides: Sides) -> Result<(), DataError> {
        let rows: Vec<usize> = (0..sides.rows).collect();
        self.0.push(factors(files, sides, &rows)?);
        Ok(())
    }

    fn finish(
        self,
        _: &Files,
        mut rows: Unlabelled,
        _: Previews,
        _: Provenance,
    ) -> Result<Unlabelled, DataError> {
        rows.splits.iter_mut().zip(self.0).for_each(|(split, factors)| split.factors = factors);
        Ok(rows)
    }
}

fn factors(files: &Files, sides: Sides, rows: &[usize]) -> Result<Option<Factors>, DataError> {
    // Nobody asked for the folders to be a factor, so one folder, or thousands, is no error.
    let is_wanted = |label: &&Cells| match label.origin {
        Origin::Folders(_) => (2..=MAX_LEVELS).contains(&label.census(rows).levels.names.len()),
        _ => !sides.groups.iter().any(|factor| factor.name == label.name),
    };
    let columns = sides.groups.iter().chain(sides.label.iter().filter(is_wanted));
    let of_columns =
        columns.map(|cells| FactorColumn::of_cells(cells, rows, files.is_categorical(&cells.name)));
    let of_entries = sides.factors.iter().map(|factor| {
        let values = rows.iter().map(|&row| factor.values[row]).collect();
        let ordered = factor.ordered && !files.is_categorical(&factor.name);
        Ok(FactorColumn { name: factor.name.clone(), values, ordered })
    });
    Ok(join(of_entries.chain(of_columns).collect::<Result<_, _>>()?))
}
