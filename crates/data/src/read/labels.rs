//! Labels: classes or numbers, as the training rows decide.

use super::cells::MAX_LEVELS;
use super::cells::{Cells, Levels, number};
use crate::error::DataError;
use crate::rows::{Labels, Target};
use crate::survey::tags;
use crate::table::TableOptions;
use crate::wording::{listed, quoted};

/// How a label's cell is read.
pub(crate) enum Labelling {
    Classes(Box<Levels>),
    Continuous,
}

impl Labelling {
    /// Fits to the training `rows` of `cells`; `continuous` is the user's choice, if any.
    pub fn fit(
        cells: &Cells,
        rows: &[usize],
        continuous: Option<bool>,
        options: &TableOptions,
    ) -> Result<Self, DataError> {
        if let Some(&row) = rows.iter().find(|&&row| cells.values[row].is_empty()) {
            return Err(missing(cells, row));
        }
        let census = cells.census(rows);
        let continuous = continuous.or(cells.nominal.then_some(false));
        if let Some(row) = census.word_among_numbers.filter(|_| continuous.is_none()) {
            let problem = format!(
                "the label {} is not a number, though most labels are; correct it, \
                 or set `data.task = \"classification\"` if it is a class",
                quoted(&cells.values[row])
            );
            return Err(cells.error(Some(row), problem));
        }
        let is_guess = continuous.is_none();
        let continuous = continuous.unwrap_or(!census.is_categorical);
        if !continuous {
            let is_open = options.label_sets.is_none() && !cells.nominal;
            if let Some(example) = tags::example(&census.levels.names).filter(|_| is_open) {
                let row = cells.values.iter().position(|cell| cell == example);
                return Err(cells.error(row, tags::problem(example)));
            }
            cells.note(&census.levels, options);
        } else if is_guess && census.integers {
            options.notes.add(format!(
                "The label `{}` has over 20 distinct whole numbers, so it is read as an amount. If they are classes, set \
                 `data.task = \"classification\"`.",
                cells.name
            ));
        }
        let problem = match &census.levels.names[..] {
            [only] if continuous => {
                format!("the label is {only} in every training row, so there is nothing to predict")
            }
            [only] => {
                format!("the training rows have only one class, {}; at least two are needed", quoted(only))
            }
            _ if continuous => return Ok(Self::Continuous),
            names if names.len() <= MAX_LEVELS => return Ok(Self::Classes(Box::new(census.levels))),
            _ => "the label has more than 1,000 classes; check `data.label`, \
                  or set `data.task = \"regression\"` if it is an amount"
                .to_owned(),
        };
        Err(cells.error(None, problem))
    }

    /// A class that is a place in `named` takes the name there.
    pub fn target(self, named: &[String]) -> Target {
        let name =
            |own: String| own.parse().ok().and_then(|place: usize| named.get(place)).cloned().unwrap_or(own);
        match self {
            Self::Classes(levels) => Target::Classes(levels.names.into_iter().map(name).collect()),
            Self::Continuous => Target::Continuous,
        }
    }

    pub fn is_class(&self, cell: &str) -> bool {
        matches!(self, Self::Classes(levels) if levels.code(cell).is_some())
    }

    /// Whether `cell` could be a class, but is none of training's. A word among numbers is a mistake instead.
    pub fn is_new_class(&self, cell: &str) -> bool {
        let Self::Classes(levels) = self else { return false };
        let is_typo = || number(cell).is_none() && levels.names.iter().all(|name| number(name).is_some());
        !cell.is_empty() && levels.code(cell).is_none() && !is_typo()
    }

    /// The labels of `rows`.
    pub fn apply(&self, cells: &Cells, rows: &[usize]) -> Result<Labels, DataError> {
        let refuse = |row: usize, problem: &str| match cells.values[row].as_str() {
            "" => missing(cells, row),
            cell => cells.error(Some(row), format!("the label {} {problem}", quoted(cell))),
        };
        let values = rows.iter().map(|&row| (row, cells.values[row].as_str()));
        match self {
            Self::Classes(levels) => {
                let unseen = format!("is in no training row; the classes are {}", listed(&levels.names));
                let codes = values.map(|(row, cell)| levels.code(cell).ok_or_else(|| refuse(row, &unseen)));
                codes.collect::<Result<_, _>>().map(Labels::Classes)
            }
            Self::Continuous => {
                let word = "is not a number; correct it, or set `data.task = \"classification\"`";
                let numbers = values.map(|(row, _)| cells.number(row).ok_or_else(|| refuse(row, word)));
                numbers.collect::<Result<_, _>>().map(Labels::Values)
            }
        }
    }
}

fn missing(cells: &Cells, row: usize) -> DataError {
    cells.missing(row, "the label")
}
