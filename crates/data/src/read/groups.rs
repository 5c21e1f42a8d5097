//! The evaluation groups, and the folds.

use std::collections::{BTreeMap, BTreeSet};

use super::amounts::Amounts;
use super::cells::{Cells, FEW_LEVELS, Levels, MAX_LEVELS, MAX_SPELLINGS, number};
use super::files::Files;
use crate::error::DataError;
use crate::rows::{Partition, Ranges};
use crate::survey::levels::Tally;

/// Each takes a whole training.
const MOST_FOLDS: usize = 200;
/// Of a group of amounts.
const RANGES: usize = 4;

/// The group columns of one split, and the rows that belong to it.
pub(crate) struct Grouped {
    pub columns: Vec<Cells>,
    pub rows: Vec<usize>,
}

/// The names of the groups that occur in any split, and the group of each row of each split.
pub(crate) fn cross(files: &Files, splits: &[Grouped]) -> Result<(Vec<String>, Vec<Vec<usize>>), DataError> {
    let Some(first) = splits.first().filter(|split| !split.columns.is_empty()) else {
        return Ok((vec!["all".into()], splits.iter().map(|split| vec![0; split.rows.len()]).collect()));
    };
    let of_column = |column: usize| splits.iter().map(move |split| (&split.columns[column], &split.rows[..]));
    let levels = (0..first.columns.len()).map(|column| levels(files, of_column(column)));
    let levels = levels.collect::<Result<Vec<_>, _>>()?;
    // A missing value sorts last.
    let combination = |split: &Grouped, row: usize| -> Vec<usize> {
        let code = |(cells, levels): (&Cells, &Levels)| levels.code(&cells.values[row]).unwrap_or(usize::MAX);
        split.columns.iter().zip(&levels).map(code).collect()
    };
    let mut seen = BTreeSet::new();
    for split in splits {
        seen.extend(split.rows.iter().map(|&row| combination(split, row)));
    }
    if seen.len() > MAX_LEVELS {
        let count = seen.len();
        return Err(DataError::Unavailable(format!(
            "`data.groups` makes {count} groups, and the most is 1,000; name fewer columns"
        )));
    }
    let name = |codes: &Vec<usize>| {
        let parts = first.columns.iter().zip(&levels).zip(codes);
        let parts = parts.map(|((cells, levels), &code)| value_name(cells, levels, code));
        parts.collect::<Vec<_>>().join(", ")
    };
    let groups: BTreeMap<_, usize> = seen.iter().zip(0..).collect();
    let of_split = |split: &Grouped| split.rows.iter().map(|&row| groups[&combination(split, row)]).collect();
    Ok((seen.iter().map(name).collect(), splits.iter().map(of_split).collect()))
}

fn value_name(cells: &Cells, levels: &Levels, code: usize) -> String {
    let name = &cells.name;
    levels.names.get(code).map_or_else(|| format!("{name} missing"), |level| format!("{name}={level}"))
}

/// One group column in the training `rows`.
pub(crate) fn of_training(files: &Files, cells: &Cells, rows: &[usize]) -> Result<Partition, DataError> {
    if files.is_audited {
        return of_any_values(files, cells, rows);
    }
    Ok(partition(cells, &levels(files, [(cells, rows)].into_iter())?, rows))
}

/// Many amounts are cut into ranges, and other values are pooled if they are many.
fn of_any_values(files: &Files, cells: &Cells, rows: &[usize]) -> Result<Partition, DataError> {
    let (census, name) = (cells.census(rows), &cells.name);
    let amounts = match census.levels.names.len() {
        ..=FEW_LEVELS => None,
        _ if cells.nominal || files.is_categorical(name) => None,
        _ if !census.is_categorical || census.word_among_numbers.is_some() => Some(Amounts::Numbers),
        _ => Amounts::of_times(cells, rows)?,
    };
    if let Some(amounts) = amounts {
        let ranges = Ranges::of(&amounts.read(cells, rows), RANGES);
        return Ok(ranges.named(name, |place| cells.values[rows[place]].clone()));
    }
    cells.note(&census.levels, &files.table);
    let mut all = partition(cells, &census.levels, rows);
    // The census stops counting new spellings at some point, and those are no gaps.
    let is_uncounted = |&place: &usize| {
        all.codes[place] == census.levels.names.len() && !cells.values[rows[place]].is_empty()
    };
    let uncounted = Vec::from_iter((0..rows.len()).filter(is_uncounted));
    uncounted.iter().for_each(|&place| all.codes[place] = all.values.len());
    Ok(all.pooled())
}

/// The column of `data.folds` in the training `rows`. Its numbers are codes, however many.
pub(crate) fn folds(cells: &Cells, rows: &[usize]) -> Result<Partition, DataError> {
    let folds = partition(cells, &cells.census(rows).levels, rows);
    if !(2..=MOST_FOLDS).contains(&folds.values.len()) {
        let problem = format!(
            "`data.folds` needs a column with 2 to {MOST_FOLDS} values; name another, or give a number"
        );
        return Err(cells.error(None, problem));
    }
    Ok(folds)
}

/// A missing value is one more.
fn partition(cells: &Cells, levels: &Levels, rows: &[usize]) -> Partition {
    let code = |&row: &usize| levels.code(&cells.values[row]).unwrap_or(levels.names.len());
    let codes: Vec<usize> = rows.iter().map(code).collect();
    let values = (0..=codes.iter().copied().max().unwrap_or(0)).map(|code| value_name(cells, levels, code));
    Partition { name: cells.name.clone(), values: values.collect(), codes }
}

/// The values of one group column, over some rows of each file.
fn levels<'a>(
    files: &Files,
    parts: impl Iterator<Item = (&'a Cells, &'a [usize])>,
) -> Result<Levels, DataError> {
    let (mut tally, mut found) = (Tally::default(), None);
    for (cells, rows) in parts {
        let values = rows.iter().map(|&row| &cells.values[row]);
        values.filter(|cell| !cell.is_empty()).for_each(|cell| tally.add(cell, MAX_SPELLINGS));
        let levels = found.insert(Levels::of(&tally, cells.rule(), &[]));
        cells.note(levels, &files.table);
        let (count, numeric) = (levels.names.len(), levels.names.iter().all(|name| number(name).is_some()));
        if numeric
            && count > FEW_LEVELS
            && !cells.nominal
            && !cells.is_typed
            && !files.is_categorical(&cells.name)
        {
            let problem = "it has more than 20 distinct numbers, too many for `data.groups`; group by a column \
                           of ranges instead, or list it in `data.categorical` if the numbers are codes";
            return Err(cells.error(None, problem));
        }
        if count > MAX_LEVELS {
            return Err(
                cells.error(None, "it has more than 1,000 values; name a coarser column in `data.groups`")
            );
        }
    }
    found.ok_or_else(|| DataError::Unavailable("there are no rows to group".into()))
}
