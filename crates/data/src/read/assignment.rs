//! Which rows of the training file are set aside.

use std::sync::Arc;

use rand::RngExt;

use crate::random::stream;
use crate::rows::{RowKey, originals};

/// What a row of the training file is used for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Subset {
    Train,
    Test,
    /// Set aside, but of a class that no training row has.
    Unused,
}

/// The subset that each row to come is in.
pub(crate) trait Assignment: Iterator<Item = Subset> + Clone {}

impl<T: Iterator<Item = Subset> + Clone> Assignment for T {}

/// Sets aside one row at random from each run of `1 / share`. This gives the share to within a row without
/// knowing how many follow, and draws evenly from a file that is sorted by class. If it is `given` which rows
/// to set aside, nothing is drawn.
pub(crate) fn draw(share: f64, seed: u64, given: Option<Arc<[bool]>>) -> impl Assignment {
    let mut random = stream(seed, "test-share");
    let (mut runs, mut end, mut chosen) = (0.0, 0, usize::MAX);
    (0..).map(move |row: usize| {
        if row == end && share > 0.0 {
            runs += 1.0;
            end = ((runs / share).round() as usize).max(row + 1);
            chosen = random.random_range(row..end);
        }
        let is_aside = given.as_ref().map_or(row == chosen, |given| given.get(row) == Some(&true));
        if is_aside { Subset::Test } else { Subset::Train }
    })
}

/// Which rows to set aside so that each copy is in the subset of its original, unless that is so already. There are
/// `keys` for the training rows and for the test rows, and `labels` for all rows or none.
pub(crate) fn regrouped(subsets: &[Subset], keys: [Vec<RowKey>; 2], labels: &[u64]) -> Option<Arc<[bool]>> {
    let [mut train, mut test] = keys.map(Vec::into_iter);
    let key = |(row, subset): (usize, &Subset)| {
        let key = match subset {
            Subset::Train => train.next(),
            Subset::Test => test.next(),
            Subset::Unused => None,
        };
        RowKey {
            inputs: key.map_or(row as u64, |key| key.inputs),
            label: labels.get(row).copied().unwrap_or(0),
        }
    };
    let originals = originals(&Vec::from_iter(subsets.iter().enumerate().map(key)));
    let is_split = originals.iter().zip(subsets).any(|(&original, subset)| subsets[original] != *subset);
    is_split.then(|| originals.iter().map(|&original| subsets[original] != Subset::Train).collect())
}

/// The numbers of the rows in `subset`.
pub(crate) fn rows(subsets: &[Subset], subset: Subset) -> Vec<usize> {
    (0..subsets.len()).filter(|&row| subsets[row] == subset).collect()
}
