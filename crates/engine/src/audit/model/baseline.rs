//! A model against an earlier version, on the same groups and slices.

use std::collections::{BTreeMap, HashSet};

use causalrep_metrics::Estimate;
use causalrep_metrics::evaluation::Figures;
use causalrep_runs::audit::{Baseline, Change};
use causalrep_runs::metrics::Scores;

use super::Case;
use super::slices::{Found, LEAST_ROWS, name_of};
use super::suspects::Suspect;
use crate::judge::Marks;
use crate::rows::{pick, undivided};

pub(super) fn of(scores: Scores, change: Figures, mut parts: Vec<Change>) -> Baseline {
    parts.sort_by(|a, b| b.is_worse.cmp(&a.is_worse).then(a.change.high.total_cmp(&b.change.high)));
    Baseline { regression: parts.iter().any(|part| part.is_worse), scores, change, parts }
}

/// How the hits went from the first of the `marks` to the second. Both have every row, in order.
pub(super) fn parts<'a>(
    case: &Case,
    [before, after]: [&Marks; 2],
    suspects: &[Suspect],
    slices: impl Iterator<Item = &'a Found>,
) -> Vec<Change> {
    let whole = undivided("", after.rows.len());
    let mut parts = vec![(Baseline::WHOLE.to_owned(), after.rows.clone(), 1)];
    for partition in
        [&whole].into_iter().chain(suspects.iter().filter(|own| own.is_shortcut()).map(|own| &own.partition))
    {
        let mut cells = BTreeMap::<_, Vec<usize>>::new();
        after
            .rows
            .iter()
            .for_each(|&row| cells.entry([after.classes[row], partition.codes[row]]).or_default().push(row));
        let named = |([class, value], rows): ([usize; 2], _)| {
            (name_of(&case.classes[class], &partition.values[value]), rows, 1)
        };
        parts.extend(cells.into_iter().map(named));
    }
    // A slice was picked from many for being bad in one version, so a change in it needs more evidence.
    parts.extend(slices.map(|found| (found.slice.name.clone(), found.rows.clone(), found.among)));
    let mut seen = HashSet::new();
    parts.retain(|(name, rows, _)| rows.len() as f64 >= LEAST_ROWS && seen.insert(name.clone()));

    let tests = parts.len();
    let compare = |(place, (name, rows, among)): (usize, (String, Vec<usize>, usize))| {
        let [earlier, now] = [before, after].map(|marks| pick(&marks.hits, &rows));
        let changes = Vec::from_iter(now.iter().zip(&earlier).map(|(now, earlier)| now - earlier));
        let change = Estimate::of_mean(&changes, &case.set.subjects.pick(&rows));
        let least = if place == 0 { case.options.tolerance.unwrap_or(0.0) } else { case.options.least_gap() };
        let [before, after] = [earlier, now].map(|hits| hits.iter().sum::<f64>() / rows.len() as f64);
        let is_worse = change.value <= -least && change.limits(tests.max(among))[1] < 0.0;
        Change { name, rows: rows.len(), before, after, change: change.interval(), is_worse }
    };
    parts.into_iter().enumerate().map(compare).collect()
}
