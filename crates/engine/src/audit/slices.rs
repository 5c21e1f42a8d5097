//! The slices where a model fails: rows of one class that share one thing more, and that it gets wrong unusually often.

use std::collections::{HashMap, HashSet};

use causalrep_data::{Dataset, Form, Partition};
use causalrep_metrics::linalg::{self, Operator};
use causalrep_metrics::{Interval, falls_short};
use causalrep_models::centred_within;
use causalrep_runs::audit::Slice;

use crate::error::Error;
use crate::judge::exhibits::shows_terms;
use crate::judge::wording::{class_name, having};
use crate::judge::{Cell, Marks};
use crate::rows::{class_totals, largest, thirds, undivided};

const MOST_SLICES: usize = 10;
const EXAMPLES: usize = 10;
const LEAST_ROWS: f64 = 5.0;
/// A slice must be at least this much worse than the other rows.
const LEAST_SHORTFALL: f64 = 0.05;
/// Two slices are one if they share this much of their rows.
const SAME: f64 = 0.6;
/// Of the words or columns that go with the mistakes most.
const MOST_INPUTS: usize = 8;
const SAMPLE: usize = 20_000;

/// A division of the rows that may hold slices.
pub(super) struct Candidate {
    pub partition: Partition,
    pub factor: Option<usize>,
    pub may_be_shortcut: bool,
    pub is_relied_on: bool,
    /// Whether a search found it, so that some rows are more typical of their value than others.
    pub is_found: bool,
    /// How many divisions it was chosen from by the model's mistakes.
    pub among: usize,
}

impl Candidate {
    pub fn of(partition: Partition) -> Self {
        Self {
            partition,
            factor: None,
            may_be_shortcut: false,
            is_relied_on: false,
            is_found: false,
            among: 1,
        }
    }
}

pub(super) struct Found {
    pub slice: Slice,
    /// All its rows, in the order of its examples.
    pub rows: Vec<usize>,
}

/// Those of a shortcut that the model relies on come first. Then the surely worst do: the lowest upper end of the
/// interval. `marks` has every row, in order.
pub(super) fn ranked(
    marks: &Marks,
    (dataset, classes): (&Dataset, &[String]),
    mut candidates: Vec<Candidate>,
) -> Result<Vec<Found>, Error> {
    let count = marks.rows.len();
    candidates.extend(inputs(marks));
    candidates.push(Candidate::of(undivided("", count)));
    let of_class =
        [&vec![1.0; count], &marks.hits].map(|values| class_totals(values, &marks.classes, classes.len()));
    // How many independent rows each row of a class is worth.
    let worth: HashMap<usize, f64> = marks
        .cells(&undivided("", count))
        .iter()
        .map(|([class, _], cell)| (*class, cell.worth / cell.rows))
        .collect();
    let tests: usize =
        candidates.iter().map(|candidate| candidate.partition.values.len() * classes.len()).sum();
    let mut failing = Vec::new();
    for candidate in &candidates {
        for ([class, value], cell) in marks.cells(&candidate.partition) {
            let Cell { rows, share, .. } = cell;
            let is_whole = candidate.partition.values.len() == 1;
            let [all_rows, all_hits] =
                of_class.each_ref().map(|totals| if is_whole { totals.iter().sum() } else { totals[class] });
            let others = (all_hits - share * rows) / (all_rows - rows);
            let among = if candidate.is_relied_on { 1 } else { tests * candidate.among };
            let is_worse = share <= others - LEAST_SHORTFALL
                && falls_short(
                    share,
                    cell.worth,
                    Interval::of_share(others, (all_rows - rows) * worth[&class]).low,
                    among,
                );
            if rows >= LEAST_ROWS && is_worse {
                failing.push((candidate, [class, value], Interval::of_share(share, cell.worth), others));
            }
        }
    }
    failing.sort_by(|a, b| b.0.is_relied_on.cmp(&a.0.is_relied_on).then(a.2.high.total_cmp(&b.2.high)));

    let (places, identities) = (dataset.places(), dataset.identities());
    let mut found: Vec<Found> = Vec::new();
    for (candidate, [class, value], accuracy, others) in failing.into_iter().take(10 * MOST_SLICES) {
        let codes = &candidate.partition.codes;
        let mut rows: Vec<usize> =
            (0..count).filter(|&row| marks.classes[row] == class && codes[row] == value).collect();
        let own: HashSet<&usize> = rows.iter().collect();
        let is_same = |other: &Found| {
            other.rows.iter().filter(|row| own.contains(row)).count() as f64
                > SAME * other.rows.len().max(rows.len()) as f64
        };
        if found.len() == MOST_SLICES || found.iter().any(is_same) {
            continue;
        }
        let depths = match candidate.is_found {
            true => depths(marks, codes, value, &rows),
            false => rows.iter().map(|&row| -marks.leanings[row]).collect(),
        };
        let mut keyed: Vec<(usize, f64)> = rows.iter().copied().zip(depths).collect();
        keyed.sort_by(|a, b| marks.hits[a.0].total_cmp(&marks.hits[b.0]).then(b.1.total_cmp(&a.1)));
        rows = keyed.into_iter().map(|(row, _)| row).collect();
        let shared = Some(&candidate.partition.values[value]).filter(|value| !value.is_empty());
        let name = [class_name(&classes[class])].into_iter().chain(shared.map(|value| having(value)));
        let name = name.collect::<Vec<_>>().join(" ");
        if found.iter().any(|other| other.slice.name == name) && candidate.is_found {
            continue;
        }
        let slice = Slice {
            name,
            rows: rows.len(),
            accuracy,
            others,
            examples: rows.iter().take(EXAMPLES).map(|&row| places[row] + 1).collect(),
            keys: rows
                .iter()
                .take(EXAMPLES)
                .filter_map(|&row| Some(identities.keys()?[row].clone()))
                .collect(),
        };
        found.push(Found { slice, rows });
    }
    Ok(found)
}

/// For each of so many `rows`, the rank of the first of `slices` that has it, or NaN.
pub(super) fn first_of_each_row(slices: &[Found], rows: usize) -> Vec<f64> {
    let mut ranks = vec![f64::NAN; rows];
    for (place, found) in slices.iter().enumerate().rev() {
        found.rows.iter().for_each(|&row| ranks[row] = (place + 1) as f64);
    }
    ranks
}

/// How far each of `rows` lies in the direction that, within a class, sets this `value` apart.
fn depths(marks: &Marks, codes: &[usize], value: usize, rows: &[usize]) -> Vec<f64> {
    let sample = marks.part(marks.set.rows.sample(SAMPLE));
    let has_value = Vec::from_iter(sample.rows.iter().map(|&row| f64::from(codes[row] == value)));
    let direction = marks
        .set
        .block(&sample.rows)
        .transposed_times(&centred_within(&linalg::column(&has_value), &sample.classes));
    marks.set.block(rows).times(&direction).col_as_slice(0).to_vec()
}

/// The words or columns that go with the mistakes most, if inputs have names.
fn inputs(marks: &Marks) -> Vec<Candidate> {
    let set = marks.set;
    if !shows_terms(set) || set.is_embedding() {
        return Vec::new();
    }
    let sample = marks.part(set.rows.sample(SAMPLE));
    let surprises = centred_within(&linalg::column(&sample.hits), &sample.classes);
    let inputs = largest(set.block(&sample.rows).correlations(&surprises).col_as_slice(0), MOST_INPUTS);
    let columns = set.block(&marks.rows).columns(&inputs);
    let candidate = |(place, &input): (usize, &usize)| {
        let name = set.names[input].clone();
        let column = columns.col_as_slice(place);
        let is_flag = column.iter().all(|&value| value == 0.0 || value == 1.0);
        let flagged = || column.iter().map(|&value| usize::from(value != 0.0)).collect();
        let (values, codes) = match set.form() {
            Form::Text => (vec![format!("lacks {name}"), format!("has {name}")], flagged()),
            _ if is_flag => (vec![format!("not {name}"), name.clone()], flagged()),
            _ => {
                let (values, codes) = thirds(column);
                (values.iter().map(|value| format!("{name}={value}")).collect(), codes)
            }
        };
        Candidate { among: set.inputs.width(), ..Candidate::of(Partition { name, values, codes }) }
    };
    inputs.iter().enumerate().map(candidate).collect()
}
