//! Which column of a table does what.

use std::path::Path;

use super::Files;
use super::cells::{Cells, Sides};
use crate::DataError;
use crate::preprocess::{Layout, Sheet, listed};
use crate::table::Table;

/// A table, opened, with the columns that are not inputs found and ready to be filled.
pub(super) struct Roles {
    pub sheet: Sheet,
    pub table: Table,
    pub sides: Sides,
    /// The columns that are never inputs.
    pub taken: Vec<usize>,
    /// What to remember of a training file's order of columns.
    pub layout: Option<Layout>,
}

impl Roles {
    pub fn of_training(files: &Files) -> Result<Self, DataError> {
        let expected = files.label.iter().chain(&files.input).chain(&files.observed).cloned().collect();
        let sheet = Sheet::new(&files.train.inputs, &files.table, expected, None)?;
        let table = sheet.open()?;
        let label = vec![find_label(files, &sheet, &table)?];
        let observed = find_all(&table, &files.observed, "pinpointer.columns")?;
        let ignored = find_all(&table, &files.ignore, "data.ignore")?;
        // Training reads no groups, so its file needs them only if it is also the one evaluated on.
        let evaluated = files.evaluation.is_empty();
        let groups = match evaluated {
            true => find_all(&table, &files.groups, "data.groups")?,
            false => files.groups.iter().filter_map(|name| table.find(name, "data.groups").ok()).collect(),
        };
        if observed.contains(&label[0]) {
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
        let sides = sides(&sheet, &table, label[0], if evaluated { &groups } else { &[] }, &observed);
        Ok(Self { sheet, table, sides, taken, layout })
    }

    /// An evaluation file, which should also hold the columns `inputs`.
    pub fn of_evaluation(
        files: &Files,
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
        let label = find_label(files, &sheet, &table)?;
        let mut taken = find_all(&table, &files.groups, "data.groups")?;
        let sides = sides(&sheet, &table, label, &taken, &[]);
        taken.push(label);
        Ok(Self { sheet, table, sides, taken, layout: None })
    }
}

/// The columns `names`, which the config key `key` lists, each once.
pub(super) fn find_all(table: &Table, names: &[String], key: &str) -> Result<Vec<usize>, DataError> {
    let mut columns = Vec::new();
    for name in names {
        let column = table.find(name, key)?;
        columns.extend((!columns.contains(&column)).then_some(column));
    }
    Ok(columns)
}

fn find_label(files: &Files, sheet: &Sheet, table: &Table) -> Result<usize, DataError> {
    let name = files.label.as_ref().ok_or_else(|| {
        let problem =
            format!("set `data.label` to the column to predict: one of {}", listed(table.columns()));
        DataError::file(&sheet.path, problem)
    })?;
    table.find(name, "data.label")
}

fn sides(sheet: &Sheet, table: &Table, label: usize, groups: &[usize], observed: &[usize]) -> Sides {
    let cells = |&column: &usize| Cells::of_column(sheet, table, column);
    Sides {
        label: cells(&label),
        groups: groups.iter().map(cells).collect(),
        observed: observed.iter().map(cells).collect(),
    }
}
