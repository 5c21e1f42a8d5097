//! Divisions of the rows, and crossing one with another.

use causalrep_data::Partition;

/// So many `rows`, all with one `value`.
pub(crate) fn undivided(value: &str, rows: usize) -> Partition {
    Partition { name: String::new(), values: vec![value.into()], codes: vec![0; rows] }
}

/// A number for each pair of values that occurs.
pub(crate) fn crossed(first: &[usize], second: &[usize]) -> Vec<usize> {
    let pairs = || first.iter().zip(second);
    let mut distinct: Vec<_> = pairs().collect();
    distinct.sort_unstable();
    distinct.dedup();
    pairs().map(|pair| distinct.partition_point(|other| *other < pair)).collect()
}

/// A value for each combination of theirs that occurs, if there are any `partitions`.
pub(crate) fn crossed_partitions(partitions: &[Partition]) -> Option<Partition> {
    partitions.iter().cloned().reduce(|first, second| {
        let codes = crossed(&first.codes, &second.codes);
        let mut values = vec![String::new(); codes.iter().max().map_or(0, |last| last + 1)];
        for (row, &code) in codes.iter().enumerate() {
            if values[code].is_empty() {
                values[code] =
                    format!("{}, {}", first.values[first.codes[row]], second.values[second.codes[row]]);
            }
        }
        Partition { name: format!("{}, {}", first.name, second.name), values, codes }
    })
}
