//! Whether the label can still be told from the confounder after adjusting.
//!
//! The adjustment rests on a model of how the two go together. This test assumes none: it guesses the label of one half
//! of the subjects from the other half's rows with the same values, for each column alone and for columns crossed.

use std::collections::HashMap;

use causalrep_data::{ObservedValues, Partition};
use causalrep_metrics::linalg::{self, Matrix};
use causalrep_metrics::{Dependence, Subjects, dependence};
use causalrep_runs::config::PinpointerKind;
use causalrep_runs::metrics::Status;

use super::verdict::{Finding, finding};
use super::wording::quoted;
use crate::error::Error;
use crate::linear::Folds;
use crate::pinpoint::Confounder;
use crate::rows::{TrainingSet, crossed, pick, quantile_bins};

const MOST_ROWS: usize = 20_000;
/// Each guess holds a value for each row and class.
const MOST_VALUES: usize = 1 << 21;
/// A number is cut into this many ranges: alone, and to be crossed.
const BINS: [usize; 2] = [16, 4];
const LEFT: Dependence = Dependence { correlation: 0.15, z: 4.0 };

/// If the rows were not `weighted`, the confounder's columns are regressed out of the label.
pub(crate) fn check(set: &TrainingSet, confounder: &Confounder, weighted: bool) -> Result<Finding, Error> {
    let mut rows = Folds::order(set);
    rows.truncate(MOST_ROWS.min(MOST_VALUES / set.outcomes.width()));
    let halves = set.subjects.divide(&rows, rows.len() / 2);
    let (rows, tested) = (halves.concat(), set.subjects.pick(&halves[1]));
    let columns = columns(set, confounder, &rows);
    if columns.is_empty() {
        return Ok((
            Status::NotApplicable,
            "This does not apply, since no rows were weighted against a shortcut.".into(),
        ));
    }
    let ones = set.equal_weights();
    let weights = pick(if weighted { confounder.weights() } else { &ones }, &rows);
    let given = if weighted { Matrix::zeros(rows.len(), 0) } else { confounder.columns(&rows) };
    let left = linalg::residuals(&set.outcomes.of(&rows), &given, &weights)?;

    let count = columns.len();
    let pairs = (0..count).flat_map(|second| (0..second).map(move |first| vec![first, second]));
    let all = (count > 2).then(|| Vec::from_iter(0..count));
    for places in (0..count).map(|place| vec![place]).chain(pairs).chain(all) {
        let cut = usize::from(places.len() > 1);
        let cells =
            places.iter().fold(vec![0; rows.len()], |cells, &place| crossed(&cells, &columns[place].1[cut]));
        let found = told_from(&cells, &left, &weights, &tested)?;
        if found.correlation > LEFT.correlation && found.z > LEFT.z {
            let fact = format!(
                "After adjusting, the label can still be told from {}{} (a correlation of {:.2}).",
                quoted(places.iter().map(|&place| &columns[place].0)),
                if cut == 1 { " together" } else { "" },
                found.correlation
            );
            let next = "add rows of the classes that some of its values lack; a named column may also need fewer categories";
            return Ok(finding(Status::Warning, fact, next));
        }
    }
    let names = quoted(columns.iter().map(|(name, _)| name));
    Ok((Status::Ok, format!("After adjusting, the label can no longer be told from {names}.")))
}

/// The columns as the user gave them, then the factors that were found: each one's name, and its codes for `rows`
/// under each of [`BINS`].
fn columns(set: &TrainingSet, confounder: &Confounder, rows: &[usize]) -> Vec<(String, [Vec<usize>; 2])> {
    let adjusted = confounder.adjusted();
    let is_adjusted = |name: &String| adjusted.iter().any(|factor| factor.name.text == *name);
    let given = set.observed.iter().filter(|column| is_adjusted(&column.name)).map(|column| {
        let codes = BINS.map(|bins| match &column.values {
            ObservedValues::Categories { codes, .. } => {
                rows.iter().map(|&row| codes[row].unwrap_or(usize::MAX)).collect()
            }
            ObservedValues::Numbers(numbers) => {
                quantile_bins(&Vec::from_iter(rows.iter().map(|&row| numbers[row].unwrap_or(f64::MAX))), bins)
                    .0
            }
        });
        (column.name.clone(), codes)
    });
    let found = adjusted.iter().filter(|factor| factor.source != PinpointerKind::Observed).map(|factor| {
        let Partition { name, codes, .. } = factor.partition();
        (name, [pick(&codes, rows), pick(&codes, rows)])
    });
    given.chain(found).collect()
}

/// The last rows, which are of these `subjects`, are guessed from the others.
fn told_from(
    cells: &[usize],
    left: &Matrix,
    weights: &[f64],
    subjects: &Subjects,
) -> Result<Dependence, Error> {
    let half = cells.len() - subjects.rows();
    let mut sums: HashMap<usize, (f64, Vec<f64>)> = HashMap::new();
    for (row, &cell) in cells[..half].iter().enumerate() {
        // Starting from one average row keeps a tiny cell from making a bold guess.
        let (total, sum) = sums.entry(cell).or_insert_with(|| (1.0, vec![0.0; left.ncols()]));
        *total += weights[row];
        sum.iter_mut().zip(left.row(row).iter()).for_each(|(sum, value)| *sum += weights[row] * value);
    }
    let tested = cells.len() - half;
    let guesses = Matrix::from_fn(tested, left.ncols(), |i, j| {
        sums.get(&cells[half + i]).map_or(0.0, |(total, sum)| sum[j] / total)
    });
    Ok(dependence(
        &guesses,
        &Matrix::zeros(tested, 0),
        &left.subrows(half, tested).to_owned(),
        &weights[half..],
        subjects,
    )?)
}
