//! Another model's predictions of a dataset's training rows.

use std::path::Path;

use super::cells::Cells;
use super::pairing::Roster;
use crate::error::DataError;
use crate::limits;
use crate::rows::{Held, Labels, Target};
use crate::survey::levels::{Lookup, class_key};
use crate::survey::tags;
use crate::table::{Sheet, Table, TableOptions};
use crate::wording::{listed, quoted};

const PREDICTION: &str = "prediction";
const FLAG: &str = "--predictions";
/// What may come before a class's name in the column of its probability.
const PREFIXES: [&str; 4] = ["probability", "proba", "prob", "p"];

/// What a model made of each row.
#[derive(Debug, Clone, PartialEq)]
pub struct Predictions {
    /// Its class or number.
    pub labels: Labels,
    /// Row by row, the probability of each class, if they were given.
    pub probabilities: Option<Vec<f64>>,
    /// The columns that were not read.
    pub unused: Vec<String>,
}

impl Predictions {
    /// Reads a table with a prediction of `target` for each row of the `roster`, whose classes may be given as places in `codes`.
    /// With rows that are `held`, `path` is only their name.
    pub fn read(
        path: &Path,
        held: Option<&Held>,
        target: &Target,
        codes: &[String],
        roster: &Roster,
    ) -> Result<Self, DataError> {
        // A class may be called "NA".
        let options = TableOptions { missing: Some(Vec::new()), ..TableOptions::default() };
        let sheet = match held {
            Some(held) => Sheet::held(path, held, &options),
            None => Sheet::new(path, &options, vec![PREDICTION.into()], None)?,
        };
        let (joined, mut table) = (roster.join(&sheet)?, sheet.open()?);
        let classes = if let Target::Classes(names) = target { &names[..] } else { &[] };
        let lookup = Lookup::new(classes.chunks(1), class_key).with_codes(codes);
        // `predict` puts a quote before one that looks like a formula.
        let unquoted = |cell: &str| lookup.place(cell.strip_prefix('\'')?);
        let class_of = |cell: &str| {
            lookup.place(cell).or_else(|| unquoted(cell)).or_else(|| lookup.place(&tags::as_set(cell)))
        };
        let mut places = vec![if table.columns().len() == 1 { 0 } else { table.find(PREDICTION, FLAG)? }];
        places.extend(probability_columns(&table, classes.len(), class_of));
        places.dedup();
        let is_unused = |(place, name): &(usize, &String)| {
            !places.contains(place) && !joined.columns.contains(place) && !name.is_empty()
        };
        let unused =
            table.columns().iter().enumerate().filter(is_unused).map(|(_, name)| name.clone()).collect();
        let mut columns: Vec<Cells> =
            places.iter().map(|&place| Cells::of_column(&sheet, &table, place)).collect();
        let mut count = 0;
        while table.advance()? {
            limits::check_rows(count + 1).map_err(|problem| table.error(None, problem))?;
            columns.iter_mut().for_each(|cells| cells.push(&table));
            count += 1;
        }
        let in_order = || roster.in_order(path, count, &format!(", under the header `{PREDICTION}`"));
        let rows = &joined.partners.map_or_else(in_order, Ok)?;
        let labels = match target {
            Target::Continuous => {
                Labels::Values(each(&columns[0], rows, |row| columns[0].number(row), "a number")?)
            }
            Target::Classes(_) => {
                let wanted = format!(
                    "one of the classes {}, with any probabilities in other columns",
                    listed(classes)
                );
                Labels::Classes(each(&columns[0], rows, |row| class_of(&columns[0].values[row]), &wanted)?)
            }
        };
        Ok(Self { probabilities: probabilities(&columns[1..], rows, &labels)?, labels, unused })
    }
}

fn each<T>(
    cells: &Cells,
    rows: &[usize],
    read: impl Fn(usize) -> Option<T>,
    wanted: &str,
) -> Result<Vec<T>, DataError> {
    let of_row = |&row: &usize| {
        let cell = &cells.values[row];
        let found = if cell.is_empty() { "missing".into() } else { quoted(cell) };
        read(row).ok_or_else(|| cells.error(Some(row), format!("this is {found}; give {wanted}")))
    };
    rows.iter().map(of_row).collect()
}

/// One for each of the `classes`, or one alone for two classes, or none.
fn probability_columns(
    table: &Table,
    classes: usize,
    class_of: impl Fn(&str) -> Option<usize>,
) -> Vec<usize> {
    let mut of_class = vec![None; classes];
    let mut lone = None;
    for (place, name) in table.columns().iter().enumerate() {
        let (prefix, class) = name.split_once(['_', ' ']).unwrap_or((name, ""));
        if PREFIXES.iter().any(|known| prefix.eq_ignore_ascii_case(known)) {
            lone = Some(place).filter(|_| classes == 2);
            class_of(class).into_iter().for_each(|class| of_class[class] = Some(place));
        }
    }
    of_class.into_iter().collect::<Option<_>>().unwrap_or(Vec::from_iter(lone))
}

fn probabilities(
    columns: &[Cells],
    rows: &[usize],
    predicted: &Labels,
) -> Result<Option<Vec<f64>>, DataError> {
    let Labels::Classes(predicted) = predicted else { return Ok(None) };
    let share = |cells: &Cells, row| cells.number(row).filter(|value| (0.0..=1.0).contains(value));
    let read =
        columns.iter().map(|cells| each(cells, rows, |row| share(cells, row), "a probability from 0 to 1"));
    Ok(match &read.collect::<Result<Vec<_>, _>>()?[..] {
        [] => None,
        [only] => {
            // The predictions tell which class it is of, or whether it is of whichever was predicted.
            let sides = |class: usize| only.iter().zip(predicted).filter(move |(_, own)| **own == class);
            let mean = |class: usize| {
                sides(class).map(|(share, _)| share).sum::<f64>() / sides(class).count() as f64
            };
            let is_confidence = only.iter().all(|&share| share >= 0.5);
            let owner = usize::from(mean(0).partial_cmp(&mean(1)).is_none_or(|order| order.is_le()));
            let pair = |(&share, &class): (&f64, &usize)| match if is_confidence { class } else { owner } {
                0 => [share, 1.0 - share],
                _ => [1.0 - share, share],
            };
            Some(only.iter().zip(predicted).flat_map(pair).collect())
        }
        all => Some((0..predicted.len()).flat_map(|row| all.iter().map(move |column| column[row])).collect()),
    })
}
