//! The columns of a table or an array as divisions of the rows, by their real values and ranges.

use std::collections::BTreeMap;
use std::ops::Range;

use causalrep_data::{Form, Item, ObservedValues, Original, Partition, Ranges};
use causalrep_runs::audit::Leak;

use super::Case;
use crate::error::Error;
use crate::pinpoint::Confounder;
use crate::rows::{TrainingSet, pick};

const RANGES: usize = 3;

/// The column of the table, or the `x[3]` of the array, that an `input` was made from. Words and pixels have none.
pub(super) fn column_of(
    set: &TrainingSet,
    sources: &[(String, Range<usize>)],
    input: usize,
) -> Option<String> {
    if set.form() == Form::Table {
        return sources.iter().find(|(_, inputs)| inputs.contains(&input)).map(|(name, _)| name.clone());
    }
    let name = set.names[input].split_inclusive(']').next()?;
    (matches!(set.form(), Form::Array | Form::Text) && place_in_array(name).is_some())
        .then(|| name.to_owned())
}

/// The 3 of `x[3]`.
pub(super) fn place_in_array(name: &str) -> Option<usize> {
    name.strip_prefix("x[")?.strip_suffix(']')?.parse().ok()
}

/// By their names.
pub(super) struct Partitions(BTreeMap<String, Partition>);

impl Partitions {
    /// Of the columns that are factors or `leaks`, or that some `inputs` are of. The file is read once for all.
    pub fn of(case: &Case, confounder: &Confounder, leaks: &[Leak], inputs: &[usize]) -> Result<Self, Error> {
        let Case { set, dataset, .. } = *case;
        let sources = set.preprocessor.sources();
        let of_inputs = inputs.iter().filter_map(|&input| column_of(set, &sources, input));
        let names = confounder
            .factors
            .iter()
            .filter(|factor| factor.is_given())
            .map(|factor| factor.name.text.clone());
        let mut names =
            Vec::from_iter(names.chain(leaks.iter().map(|leak| leak.name.clone())).chain(of_inputs));
        names.sort();
        names.dedup();

        let (mut all, mut ranges) = (BTreeMap::new(), Vec::new());
        let texts = set.preprocessor.text_columns();
        for name in
            names.into_iter().filter(|name| !texts.contains(&name.as_str()) && set.form() != Form::Text)
        {
            match (amounts(set, &name), sources.iter().find(|(own, _)| *own == name)) {
                (Some(amounts), _) => ranges.push((name, Ranges::of(&amounts, RANGES))),
                (None, Some((_, inputs))) => drop(all.insert(name.clone(), categories(set, name, inputs))),
                (None, None) => {}
            }
        }
        let Some(originals) = case.originals.filter(|_| !ranges.is_empty()) else { return Ok(Self(all)) };
        let mut ends = Vec::from_iter(ranges.iter().flat_map(|(_, ranges)| ranges.ends.concat()));
        ends.sort_unstable();
        ends.dedup();
        let rows = originals.read(&pick(&dataset.places(), &ends))?;
        for (name, ranges) in ranges {
            let place = originals.columns.iter().position(|column| *column == name);
            let cell = |row: usize| {
                let Original { cells, item } = &rows[ends.partition_point(|&other| other < row)];
                match (place, item, place_in_array(&name)) {
                    (Some(place), ..) => cells[place].clone(),
                    (_, Item::Values(values), Some(place)) => values[place].to_string(),
                    _ => "?".into(),
                }
            };
            all.insert(name.clone(), ranges.named(&name, cell));
        }
        Ok(Self(all))
    }

    pub fn named(&self, name: &str) -> Option<&Partition> {
        self.0.get(name)
    }
}

/// Of the column `name`, in any unit, if it holds amounts. A number's first input has the name of its column.
fn amounts(set: &TrainingSet, name: &str) -> Option<Vec<Option<f64>>> {
    if let Some(observed) = set.observed.iter().find(|own| own.name == name) {
        return if let ObservedValues::Numbers(numbers) = &observed.values {
            Some(numbers.clone())
        } else {
            None
        };
    }
    let input = |name: &str| set.names.iter().position(|own| own == name);
    let inputs = Vec::from_iter([input(name)?].into_iter().chain(input(&format!("{name} missing"))));
    let values = set.block(&set.all_rows()).columns(&inputs);
    let is_known = |row: usize| inputs.len() == 1 || values[(row, 1)] == 0.0;
    Some((0..values.nrows()).map(|row| is_known(row).then(|| values[(row, 0)])).collect())
}

fn categories(set: &TrainingSet, name: String, inputs: &Range<usize>) -> Partition {
    let mut codes = vec![inputs.len(); set.inputs.rows()];
    for (row, code) in codes.iter_mut().enumerate() {
        set.inputs.visit(row, |input, value| {
            if value != 0.0 && inputs.contains(&input) {
                *code = input - inputs.start;
            }
        });
    }
    Partition { name, values: set.names[inputs.clone()].to_vec(), codes }.pooled()
}
