//! The slices where a model fails: rows of one class that share one or two things more, and that it gets wrong unusually often.

use std::collections::{BTreeMap, HashMap, HashSet};

use causalrep_data::{Form, Partition};
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_metrics::{Interval, falls_short};
use causalrep_models::centred_within;
use causalrep_runs::audit::Slice;

use super::Case;
use super::columns::{Partitions, column_of};
use super::suspects::{Role, Suspect};
use crate::error::Error;
use crate::judge::exhibits::shows_terms;
use crate::judge::wording::{class_name, having};
use crate::judge::{Cell, Marks};
use crate::rows::{TrainingSet, class_totals, crossed_partitions, largest, thirds, undivided};

const MOST_SLICES: usize = 10;
const EXAMPLES: usize = 10;
pub(super) const LEAST_ROWS: f64 = 5.0;
/// A slice must be at least this much worse than the other rows.
const LEAST_SHORTFALL: f64 = 0.05;
/// Two slices are one if they share this much of their rows.
const SAME: f64 = 0.6;
/// Of the words or columns that go with the mistakes most.
const MOST_INPUTS: usize = 8;
/// Of all divisions, so many are joined in pairs.
const MOST_JOINED: usize = 8;
const SAMPLE: usize = 20_000;

/// A division of the rows that may hold slices.
pub(super) struct Candidate {
    partition: Partition,
    /// Whether the model's errors differ by it.
    is_followed: bool,
    /// Whether a search found it, so that some rows are more typical of their value than others.
    is_found: bool,
    /// How many divisions it was chosen from by the model's mistakes.
    among: usize,
    /// The places of the two that it joins, if it does.
    parents: Vec<usize>,
}

impl Candidate {
    fn of(partition: Partition) -> Self {
        Self { partition, is_followed: false, is_found: false, among: 1, parents: Vec::new() }
    }
}

pub(crate) struct Found {
    pub slice: Slice,
    /// All its rows, in the order of its examples.
    pub rows: Vec<usize>,
    /// How many sets of rows it was picked from.
    pub among: usize,
}

/// The rows of a `class` that have a `value`, or all of them.
pub(super) fn name_of(class: &str, value: &str) -> String {
    if value.is_empty() { class_name(class) } else { format!("{} {}", class_name(class), having(value)) }
}

/// The suspects, the `telling` inputs, pairs of those, and the classes alone.
pub(super) fn candidates(
    set: &TrainingSet,
    suspects: &[Suspect],
    is_followed: impl Fn(&Suspect) -> bool,
    (telling, columns): (&[usize], &Partitions),
) -> Vec<Candidate> {
    let of_suspect = |suspect: &Suspect| Candidate {
        is_followed: is_followed(suspect),
        is_found: suspect.is_found,
        ..Candidate::of(suspect.partition.clone())
    };
    let mut all = Vec::from_iter(suspects.iter().map(of_suspect));
    let mut joined = Vec::from_iter(
        (0..all.len())
            .filter(|&place| suspects[place].is_shortcut() && suspects[place].role != Role::Crossed),
    );
    let sources = set.preprocessor.sources();
    for &input in telling {
        let column = column_of(set, &sources, input).and_then(|name| columns.named(&name));
        let partition = column.cloned().unwrap_or_else(|| of_input(set, input));
        let place = all.iter().position(|other| other.partition.name == partition.name).unwrap_or(all.len());
        all.extend(
            (place == all.len()).then(|| Candidate { among: set.inputs.width(), ..Candidate::of(partition) }),
        );
        joined.extend((!joined.contains(&place)).then_some(place));
    }
    joined.truncate(MOST_JOINED);
    for (turn, &first) in joined.iter().enumerate() {
        for &second in &joined[turn + 1..] {
            let [a, b] = [first, second].map(|place| &all[place]);
            let both = crossed_partitions(&[a.partition.clone(), b.partition.clone()]);
            let among = a.among.saturating_mul(b.among);
            all.extend(both.map(|both| Candidate {
                among,
                parents: vec![first, second],
                ..Candidate::of(both)
            }));
        }
    }
    all.push(Candidate::of(undivided("", set.inputs.rows())));
    all
}

/// Those of a suspect that the errors differ by come first. Then the surely worst do: the lowest upper end of the
/// interval. `marks` has every row, in order.
pub(super) fn ranked(case: &Case, marks: &Marks, candidates: &[Candidate]) -> Result<Vec<Found>, Error> {
    let (Case { dataset, classes, .. }, count) = (case, marks.rows.len());
    let of_class =
        [&vec![1.0; count], &marks.hits].map(|values| class_totals(values, &marks.classes, classes.len()));
    // How many independent rows each row of a class is worth.
    let worth: HashMap<usize, f64> = marks
        .cells(&undivided("", count))
        .iter()
        .map(|([class, _], cell)| (*class, cell.worth / cell.rows))
        .collect();
    let cells = Vec::from_iter(candidates.iter().map(|own| BTreeMap::from_iter(marks.cells(&own.partition))));
    // Pairs are many, and would make every single condition harder to show.
    let tests = [true, false].map(|is_single| {
        let own = candidates.iter().zip(&cells).filter(|(own, _)| own.parents.is_empty() == is_single);
        own.map(|(_, cells)| cells.len()).sum::<usize>()
    });
    let mut failing = Vec::new();
    for (candidate, own_cells) in candidates.iter().zip(&cells) {
        let mut first_rows = vec![0; candidate.partition.values.len()];
        candidate.partition.codes.iter().enumerate().for_each(|(row, &code)| first_rows[code] = row);
        let among = tests[usize::from(!candidate.parents.is_empty())].saturating_mul(candidate.among);
        for (&[class, value], cell) in own_cells {
            let Cell { rows, share, .. } = *cell;
            let is_whole = candidate.partition.values.len() == 1;
            let all =
                of_class.each_ref().map(|totals| if is_whole { totals.iter().sum() } else { totals[class] });
            let rest = |[all_rows, all_hits]: [f64; 2]| (all_hits - share * rows) / (all_rows - rows);
            let is_worse = |all @ [all_rows, _]: [f64; 2], among| {
                let usual = Interval::of_share(rest(all), (all_rows - rows) * worth[&class]).low;
                share <= rest(all) - LEAST_SHORTFALL && falls_short(share, cell.worth, usual, among)
            };
            // Each of two conditions must add to the other.
            let adds_to = |&parent: &usize| {
                let Cell { rows, share, .. } =
                    cells[parent][&[class, candidates[parent].partition.codes[first_rows[value]]]];
                is_worse([rows, share * rows], 1)
            };
            if rows >= LEAST_ROWS
                && is_worse(all, if candidate.is_followed { 1 } else { among })
                && candidate.parents.iter().all(adds_to)
            {
                failing.push((
                    candidate,
                    [class, value],
                    Interval::of_share(share, cell.worth),
                    rest(all),
                    among,
                ));
            }
        }
    }
    failing.sort_by(|a, b| b.0.is_followed.cmp(&a.0.is_followed).then(a.2.high.total_cmp(&b.2.high)));

    let (places, identities) = (dataset.places(), dataset.identities());
    let mut found: Vec<Found> = Vec::new();
    for (candidate, [class, value], accuracy, others, among) in failing.into_iter().take(10 * MOST_SLICES) {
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
        let parts = candidate.parents.iter().map(|&parent| &candidates[parent].partition);
        let name = match &Vec::from_iter(parts.map(|own| &own.values[own.codes[rows[0]]]))[..] {
            [first, second] => {
                let is_listed = [first, second].iter().all(|own| own.contains('='));
                let second = if is_listed { (*second).clone() } else { having(second) };
                format!("{} and {second}", name_of(&classes[class], first))
            }
            _ => name_of(&classes[class], &candidate.partition.values[value]),
        };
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
        found.push(Found { slice, rows, among });
    }
    Ok(found)
}

/// For each of so many `rows`, the rank of the first of `slices` that has it, or NaN.
pub(crate) fn first_of_each_row(slices: &[Found], rows: usize) -> Vec<f64> {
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

/// The words or columns that go most with the mistakes of each of some versions, if inputs have names.
pub(super) fn telling_inputs<'a>(versions: impl Iterator<Item = &'a Marks<'a>>) -> Vec<usize> {
    let of_version = |marks: &Marks| {
        let (set, sample) = (marks.set, marks.part(marks.set.rows.sample(SAMPLE)));
        let surprises = centred_within(&linalg::column(&sample.hits), &sample.classes);
        // An input may make one class easier and another harder, which would cancel.
        let signed = |class: usize| {
            Matrix::from_fn(sample.rows.len(), 1, |row, _| {
                surprises[(row, 0)] * f64::from(sample.classes[row] == class)
            })
        };
        let by_class = (0..set.outcomes.count.min(MOST_INPUTS)).map(signed);
        let targets = by_class.fold(surprises.clone(), |all, own| linalg::hstack(&all, &own));
        let correlations = set.block(&sample.rows).correlations(&targets);
        largest(&Vec::from_iter(correlations.row_iter().map(|row| row.norm_max())), MOST_INPUTS)
    };
    let has_names =
        |marks: &&Marks| marks.set.inputs.width() > 0 && shows_terms(marks.set) && !marks.set.is_embedding();
    versions.filter(has_names).flat_map(of_version).collect()
}

/// Of a word, or of an input whose column cannot be read again.
fn of_input(set: &TrainingSet, input: usize) -> Partition {
    let (name, column) = (set.names[input].clone(), set.block(&set.all_rows()).columns(&[input]));
    let column = column.col_as_slice(0);
    let (values, codes) =
        match set.form() == Form::Text || column.iter().all(|&value| value == 0.0 || value == 1.0) {
            true => (
                vec![format!("lacks {name}"), format!("has {name}")],
                column.iter().map(|&own| usize::from(own != 0.0)).collect(),
            ),
            false => {
                let (values, codes) = thirds(column);
                (values.iter().map(|value| format!("{name}={value}")).collect(), codes)
            }
        };
    Partition { name, values, codes }
}
