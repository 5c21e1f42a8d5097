//! Another model's predictions of a dataset's training rows, in the forms that people have them.
//!
//! `columns` says what each column of the file is, and `probabilities` what its numbers mean.

mod classes;
mod columns;
mod probabilities;

use std::path::Path;

use self::classes::Classes;
use self::columns::Columns;
use super::cells::Cells;
use super::pairing::Roster;
use crate::array::{Array, Element, choose_entry, is_array};
use crate::error::DataError;
use crate::limits;
use crate::rows::{Column, Held, Labels, Target};
use crate::table::{Sheet, TableOptions};
use crate::wording::{listed, quoted, thousands};

const PREDICTION: &str = "prediction";
/// Usual names of an archive's predictions, likeliest first.
const ENTRIES: [&str; 5] = ["predictions", PREDICTION, "y_pred", "probabilities", "y_prob"];

/// How to read a file of predictions, where its own names do not say.
#[derive(Debug, Clone, Default)]
pub struct PredictionFormat {
    /// The column of the predicted class or number.
    pub prediction_column: Option<String>,
    /// The column of a lone probability, or "none" to read no probabilities.
    pub probability_column: Option<String>,
    /// The probability from which its class is predicted, whatever else the file says.
    pub threshold: Option<f64>,
}

/// What predictions are of.
#[derive(Debug, Clone, Copy)]
pub struct Predicted<'a> {
    /// What is predicted.
    pub target: &'a Target,
    /// The names of the classes by their codes, if the data stores those.
    pub codes: &'a [String],
    /// The name of the label's column.
    pub label: Option<&'a str>,
    /// The labels of the rows, to check the file against. Edited rows have none.
    pub truth: Option<&'a Labels>,
}

/// What a model made of each row.
#[derive(Debug, Clone, PartialEq)]
pub struct Predictions {
    /// Its class or number.
    pub labels: Labels,
    /// The number of the target's classes.
    pub known_classes: usize,
    /// The classes that are predicted though no row has them. They are numbered after those.
    pub other_classes: Vec<String>,
    /// Row by row, the probability of each of the target's classes, if they were given.
    pub probabilities: Option<Vec<f64>>,
    /// How the file was read: a sentence each.
    pub notes: Vec<String>,
}

/// The cells of a file, and the one row of it for each row of the data.
struct Read {
    columns: Vec<Cells>,
    rows: Vec<usize>,
}

impl Predictions {
    /// Reads a table or an array with a prediction for each row of the `roster`. With rows that are `held`, `path` is only their name.
    pub fn read(
        (path, held): (&Path, Option<&Held>),
        format: &PredictionFormat,
        of: Predicted,
        roster: &Roster,
    ) -> Result<Self, DataError> {
        let (sheet, columns) = open((path, held), format, roster.rows)?;
        let joined = roster.join(&sheet)?;
        let count = columns.first().map_or(0, |cells| cells.values.len());
        let rows = joined.partners.map_or_else(|| roster.in_order(path, count, ""), Ok)?;
        let (read, mut classes) = (Read { columns, rows }, Classes::of(of));
        let columns = Columns::find(&sheet, &read, &joined.columns, format, (of, &classes))?;
        let mut notes = Vec::new();
        if !columns.unused.is_empty() {
            notes.push(format!(
                "Columns of {} that were not read: {}.",
                path.display(),
                listed(&columns.unused)
            ));
        }
        if let Some((place, truth)) = columns.truth.zip(of.truth) {
            read.check_truth(place, truth, &classes)?;
        }
        if let (Target::Continuous, Some(place), None) = (of.target, columns.prediction, format.threshold) {
            let labels = Labels::Values(read.each(place, Cells::number, "a number")?);
            return Ok(Self {
                labels,
                known_classes: 0,
                other_classes: Vec::new(),
                probabilities: None,
                notes,
            });
        }
        let stated = columns.prediction.filter(|_| format.threshold.is_none());
        let stated = stated.map(|place| classes.predicted(&read, place, of.truth.is_some())).transpose()?;
        let settled = probabilities::settle(&read, &columns, stated, format.threshold, (of, &mut classes));
        let probabilities::Settled { predicted, probabilities, note } =
            settled.map_err(|refusal| refusal.about(path))?;
        notes.extend(note);
        let strangers = predicted.iter().filter(|&&class| class >= classes.known.len()).count();
        if strangers > 0 {
            notes.push(format!(
                "No row has the class {}, so each prediction of it counts as a mistake ({} in all).",
                listed(&classes.others),
                thousands(strangers)
            ));
        }
        Ok(Self {
            labels: Labels::Classes(predicted),
            known_classes: classes.known.len(),
            other_classes: classes.others,
            probabilities,
            notes,
        })
    }
}

/// The file and its columns. A bare list may or may not have a header, which the number of `rows` settles.
fn open(
    (path, held): (&Path, Option<&Held>),
    format: &PredictionFormat,
    rows: usize,
) -> Result<(Sheet, Vec<Cells>), DataError> {
    // A class may be called "NA".
    let options = TableOptions { missing: Some(Vec::new()), ..TableOptions::default() };
    let mut sheet = match held {
        Some(held) => Sheet::held(path, held, &options),
        None if is_array(path) => Sheet::held(path, &of_array(path)?, &options),
        None => {
            // A name that is expected shows which line is the header, under any title.
            let named = format.prediction_column.iter().chain(&format.probability_column).map(String::as_str);
            let expecting = |name: &str| Sheet::new(path, &options, vec![name.into()], None);
            let has_it = |name: &&str| expecting(name).and_then(|sheet| sheet.open()?.find(name, "")).is_ok();
            expecting(named.chain([PREDICTION, "probability", "y_pred"]).find(has_it).unwrap_or(PREDICTION))?
        }
    };
    let (mut columns, has_header) = cells_of(&sheet)?;
    let count = columns.first().map_or(0, |cells| cells.values.len());
    let is_off_by_one = match has_header {
        true => count + 1 == rows && columns.iter().all(|cells| is_value(&cells.name, cells)),
        false => count == rows + 1 && columns.iter().zip(0..).all(|(cells, place)| is_name(cells, place)),
    };
    if is_off_by_one && sheet.held.is_none() {
        sheet.options.header = Some(!has_header);
        columns = cells_of(&sheet)?.0;
    }
    Ok((sheet, columns))
}

fn is_value(name: &str, cells: &Cells) -> bool {
    name.parse::<f64>().is_ok() || cells.values.iter().any(|cell| cell == name)
}

/// pandas calls unnamed columns by their places.
fn is_name(cells: &Cells, place: usize) -> bool {
    cells.values[0] == place.to_string()
        || !cells.values[1..].contains(&cells.values[0]) && cells.number(0).is_none()
}

/// With whether the file has a header.
fn cells_of(sheet: &Sheet) -> Result<(Vec<Cells>, bool), DataError> {
    let mut table = sheet.open()?;
    let mut columns =
        Vec::from_iter((0..table.columns().len()).map(|place| Cells::of_column(sheet, &table, place)));
    let mut count = 0;
    while table.advance()? {
        count += 1;
        limits::check_rows(count).map_err(|problem| table.error(None, problem))?;
        columns.iter_mut().for_each(|cells| cells.push(&table));
    }
    Ok((columns, table.has_header()))
}

/// A vector is one column, and a matrix has those of a file with no header.
fn of_array(path: &Path) -> Result<Held, DataError> {
    let mut array = Array::open(path, Some(&choose_entry(path, None, &ENTRIES)?))?;
    let (rows, width) = match *array.shape() {
        [rows] | [rows, 1] => (rows, 1),
        [rows, width] if array.element() != Element::Text && width <= super::cells::MAX_LEVELS => {
            (rows, width)
        }
        _ => {
            let problem = format!(
                "has the shape {:?}; save a prediction for each row, or a probability for each row and class",
                array.shape()
            );
            return Err(DataError::file(path, problem));
        }
    };
    limits::check_rows(rows).map_err(|problem| DataError::file(path, problem))?;
    let name = |place: usize| format!("column{}", place + 1);
    if array.element() == Element::Text {
        return Held::new(rows, vec![(name(0), Column::Cells(array.cells()?))], None);
    }
    let values = array.read_wide(rows)?;
    let column = |place: usize| {
        (name(place), Column::Numbers(values.iter().skip(place).step_by(width).copied().collect()))
    };
    Held::new(rows, (0..width).map(column).collect(), None)
}

impl Read {
    /// What `read` makes of each row's cell in the column at `place`, which must be as `wanted`.
    fn each<T>(
        &self,
        place: usize,
        mut read: impl FnMut(&Cells, usize) -> Option<T>,
        wanted: &str,
    ) -> Result<Vec<T>, DataError> {
        let cells = &self.columns[place];
        let of_row = |&row: &usize| {
            read(cells, row).ok_or_else(|| {
                let cell = &cells.values[row];
                let found = if cell.is_empty() { "missing".into() } else { quoted(cell) };
                cells.error(Some(row), format!("this is {found}; give {wanted}"))
            })
        };
        self.rows.iter().map(of_row).collect()
    }

    /// The first row whose cell in the column at `place` is not its label.
    fn first_untrue(&self, place: usize, truth: &Labels, classes: &Classes) -> Option<usize> {
        let cells = &self.columns[place];
        let is_true = |&(own, &row): &(usize, &usize)| match truth {
            Labels::Classes(labels) => classes.place(&cells.values[row]) == Some(labels[own]),
            // The file may have rounded them.
            Labels::Values(labels) => cells.number(row).is_some_and(|value| {
                let decimals = cells.values[row].rsplit_once('.').map_or(0, |(_, digits)| digits.len());
                (value - labels[own]).abs() <= 0.1_f64.powi(decimals as i32).max(1e-6 * value.abs())
            }),
        };
        self.rows.iter().enumerate().find(|pair| !is_true(pair)).map(|(_, &row)| row)
    }

    fn check_truth(&self, place: usize, truth: &Labels, classes: &Classes) -> Result<(), DataError> {
        let problem = "the data has another label in this row, so the rows seem to be in another order; give them in \
                       the data's order, or give both files an id";
        let untrue = self.first_untrue(place, truth, classes);
        untrue.map_or(Ok(()), |row| Err(self.columns[place].error(Some(row), problem)))
    }
}
