//! Which rows of the training file are set aside.

use std::sync::Arc;

use rand::RngExt;

use crate::{RowKey, originals, stream};

/// What a row of the training file is used for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Train,
    Test,
    /// Set aside, but of a class that no training row has.
    Unused,
}

/// The fate of every row to come.
pub(super) trait Fates: Iterator<Item = Fate> + Clone {}

impl<T: Iterator<Item = Fate> + Clone> Fates for T {}

/// Sets aside one row at random from each run of `1 / share`. This gives the share to within a row without
/// knowing how many follow, and draws evenly from a file that is sorted by class. If it is `given` which rows
/// to set aside, nothing is drawn.
pub(super) fn draw(share: f64, seed: u64, given: Option<Arc<[bool]>>) -> impl Fates {
    let mut random = stream(seed, "test-share");
    let (mut runs, mut end, mut chosen) = (0.0, 0, usize::MAX);
    (0..).map(move |row: usize| {
        if row == end && share > 0.0 {
            runs += 1.0;
            end = ((runs / share).round() as usize).max(row + 1);
            chosen = random.random_range(row..end);
        }
        let is_aside = given.as_ref().map_or(row == chosen, |given| given.get(row) == Some(&true));
        if is_aside { Fate::Test } else { Fate::Train }
    })
}

/// Which rows to set aside so that each copy shares the fate of its original, unless that is so already. There are
/// `keys` for the training rows and for the test rows, and `labels` for all rows or none.
pub(super) fn regrouped(fates: &[Fate], keys: [Vec<RowKey>; 2], labels: &[u64]) -> Option<Arc<[bool]>> {
    let [mut train, mut test] = keys.map(Vec::into_iter);
    let key = |(row, fate): (usize, &Fate)| {
        let key = match fate {
            Fate::Train => train.next(),
            Fate::Test => test.next(),
            Fate::Unused => None,
        };
        RowKey {
            inputs: key.map_or(row as u64, |key| key.inputs),
            label: labels.get(row).copied().unwrap_or(0),
        }
    };
    let originals = originals(&Vec::from_iter(fates.iter().enumerate().map(key)));
    let is_split = originals.iter().zip(fates).any(|(&original, fate)| fates[original] != *fate);
    is_split.then(|| originals.iter().map(|&original| fates[original] != Fate::Train).collect())
}

/// The numbers of the rows whose fate is `fate`.
pub(super) fn rows(fates: &[Fate], fate: Fate) -> Vec<usize> {
    (0..fates.len()).filter(|&row| fates[row] == fate).collect()
}
