//! Which column of a table does what.

use std::collections::HashSet;
use std::path::Path;

use super::cells::{Cells, Sides};
use super::files::Files;
use super::files::Shown;
use crate::error::DataError;
use crate::table::{Layout, Sheet, Table};
use crate::wording::listed;

/// What a run asks of the columns that are not inputs.
#[derive(Clone, Copy)]
pub(crate) struct Needs {
    /// Whether rows need a label. If not, [`Files::groups`] are factors.
    pub label: bool,
    /// The config key that gave [`Files::groups`].
    pub groups_key: &'static str,
}

/// A table, opened, with the columns that are not inputs found and ready to be filled.
pub(crate) struct Roles {
    pub sheet: Sheet,
    pub table: Table,
    pub sides: Sides,
    /// The columns that are never inputs.
    pub taken: Vec<usize>,
    /// What to remember of a training file's order of columns.
    pub layout: Option<Layout>,
}

impl Roles {
    pub fn of_training(files: &Files, needs: Needs) -> Result<Self, DataError> {
        // With no label, the factors are what tells a header from a row.
        let factors = files.groups.iter().filter(|_| !needs.label && files.evaluation.is_empty());
        let expected = files
            .label
            .iter()
            .chain(&files.input)
            .chain(&files.observed)
            .chain(&files.weights)
            .chain(&files.splitting.folds)
            .chain(files.splitting.named())
            .chain(factors)
            .cloned()
            .collect();
        let sheet = match &files.held {
            Some(held) => Sheet::held(&files.train.inputs, held, &files.table),
            None => Sheet::new(&files.train.inputs, &files.table, expected, None)?,
        };
        let table = sheet.open()?;
        let label = Vec::from_iter(find_label(files, needs, &sheet, &table)?);
        let observed = find_all(&table, &files.observed, "pinpointer.columns")?;
        let mut ignored = find_all(&table, &files.ignore, "data.ignore")?;
        if let Some(Shown::Column(name)) = &files.show {
            ignored.push(table.find(name, "data.show")?);
        }
        let weights = files.weights.as_ref().map(|name| table.find(name, "data.weights")).transpose()?;
        if weights.is_some_and(|column| label.contains(&column)) {
            return Err(DataError::file(
                &sheet.path,
                "the label cannot be its own weight; change `data.weights`",
            ));
        }
        let folds = files.splitting.folds.as_ref().map(|name| table.find(name, "data.folds")).transpose()?;
        if folds.is_some_and(|column| label.contains(&column)) {
            return Err(DataError::file(
                &sheet.path,
                "the label cannot be left out in turn; change `data.folds`",
            ));
        }
        ignored.extend(weights.into_iter().chain(folds));
        // Training reads no groups, so its file needs them only if it is also the one evaluated on.
        let evaluated = files.evaluation.is_empty();
        let groups = match evaluated {
            true => find_all(&table, &files.groups, needs.groups_key)?,
            false => files.groups.iter().filter_map(|name| table.find(name, needs.groups_key).ok()).collect(),
        };
        if label.iter().any(|label| observed.contains(label)) {
            let problem = "the label cannot be its own confounder; remove it from `pinpointer.columns`";
            return Err(DataError::file(&sheet.path, problem));
        }
        let taken = [&label[..], &observed, &groups, &ignored].concat();
        let renamed = files.table.names.is_some() && files.table.header == Some(true);
        let layout = (!table.has_header() || renamed).then(|| {
            let names =
                |columns: &[usize]| columns.iter().map(|&column| table.columns()[column].clone()).collect();
            let omissions = [
                &label,
                &observed,
                &[&label[..], &observed].concat(),
                &[&label[..], &observed, &groups].concat(),
                &taken,
            ];
            Layout {
                columns: table.columns().to_vec(),
                omissions: omissions.map(|columns| names(columns)).into(),
                named: !table.has_header() && files.table.names.is_some(),
            }
        });
        let has_groups = evaluated || (needs.label && groups.len() == files.groups.len());
        let mut sides =
            sides(&sheet, &table, label.first().copied(), if has_groups { &groups } else { &[] }, &observed);
        sides.folds = folds.map(|column| Cells::of_column(&sheet, &table, column));
        sides.weights = weights.map(|column| Cells::of_column(&sheet, &table, column));
        Ok(Self { sheet, table, sides, taken, layout })
    }

    /// An evaluation file, which should also hold the columns `inputs`.
    pub fn of_evaluation(
        files: &Files,
        needs: Needs,
        path: &Path,
        mut inputs: Vec<String>,
        layout: Option<&Layout>,
    ) -> Result<Self, DataError> {
        // Spelt as in the layout, so that it knows them to be needed.
        let spelt = |name: &String| {
            let mut columns = layout.into_iter().flat_map(|layout| &layout.columns);
            columns.find(|column| column.to_lowercase() == name.trim().to_lowercase()).unwrap_or(name).clone()
        };
        inputs.extend(files.label.iter().chain(&files.groups).map(spelt));
        let sheet = Sheet::new(path, &files.table, inputs, layout)?;
        let table = sheet.open()?;
        let label = find_label(files, needs, &sheet, &table)?;
        let mut taken = find_all(&table, &files.groups, needs.groups_key)?;
        let observed = Vec::from_iter(files.observed.iter().filter_map(|name| table.find(name, "").ok()));
        let sides = sides(&sheet, &table, label, &taken, &observed);
        taken.extend(label);
        Ok(Self { sheet, table, sides, taken, layout: None })
    }
}

/// The columns `names`, which the config key `key` lists, each once.
pub(crate) fn find_all(table: &Table, names: &[String], key: &str) -> Result<Vec<usize>, DataError> {
    let (mut columns, mut seen) = (Vec::new(), HashSet::new());
    for name in names {
        columns.extend(table.find_each(name, key)?.into_iter().filter(|&column| seen.insert(column)));
    }
    Ok(columns)
}

fn find_label(files: &Files, needs: Needs, sheet: &Sheet, table: &Table) -> Result<Option<usize>, DataError> {
    if needs.label && files.label.is_none() {
        let problem =
            format!("set `data.label` to the column to predict: one of {}", listed(table.columns()));
        return Err(DataError::file(&sheet.path, problem));
    }
    files.label.as_ref().map(|name| table.find(name, "data.label")).transpose()
}

fn sides(sheet: &Sheet, table: &Table, label: Option<usize>, groups: &[usize], observed: &[usize]) -> Sides {
    let cells = |&column: &usize| Cells::of_column(sheet, table, column);
    Sides {
        label: label.as_ref().map(cells),
        groups: groups.iter().map(cells).collect(),
        observed: observed.iter().map(cells).collect(),
        ..Sides::default()
    }
}
