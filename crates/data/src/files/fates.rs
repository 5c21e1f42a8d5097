//! Which rows of the training file are set aside.

use rand::RngExt;

use crate::stream;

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
/// knowing how many follow, and draws evenly from a file that is sorted by class.
pub(super) fn draw(share: f64, seed: u64) -> impl Fates {
    let mut random = stream(seed, "test-share");
    let (mut runs, mut end, mut chosen) = (0.0, 0, usize::MAX);
    (0..).map(move |row: usize| {
        if row == end && share > 0.0 {
            runs += 1.0;
            end = ((runs / share).round() as usize).max(row + 1);
            chosen = random.random_range(row..end);
        }
        if row == chosen { Fate::Test } else { Fate::Train }
    })
}

/// The numbers of the rows whose fate is `fate`.
pub(super) fn rows(fates: &[Fate], fate: Fate) -> Vec<usize> {
    (0..fates.len()).filter(|&row| fates[row] == fate).collect()
}
