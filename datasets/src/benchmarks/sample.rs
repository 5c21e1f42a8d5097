//! Balanced training and test rows from a stream of reviews, keeping only the texts that may be used.

use std::collections::{BinaryHeap, HashSet};

use causalrep_data::{Stream, stream};
use rand::RngExt;
use sha2::{Digest, Sha256};

use super::corpus::{Review, Role};

/// Enough to measure an accuracy to half a point.
const MAX_TEST_ROWS: usize = 10_000;
/// One text in this many is held out.
const FOLDS: u64 = 5;

/// A hash of a text that ignores case and spacing. Parts chosen by it depend on no seed or file order.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Fingerprint(u64);

impl Fingerprint {
    pub fn of(text: &str) -> Self {
        let mut hash = Sha256::new();
        text.to_lowercase().split_whitespace().for_each(|word| {
            hash.update(word);
            hash.update(" ");
        });
        let digest = hash.finalize();
        Self(u64::from_le_bytes(std::array::from_fn(|i| digest[i])))
    }

    fn is_test(self) -> bool {
        self.0.is_multiple_of(FOLDS)
    }

    /// Whether this training row stands in for a test row while tuning.
    pub fn is_validation(self) -> bool {
        (self.0 / FOLDS).is_multiple_of(FOLDS)
    }
}

/// For each class, the texts of lowest rank.
struct Lowest {
    each: usize,
    classes: [BinaryHeap<(u128, String)>; 2],
}

impl Lowest {
    fn new(rows: usize) -> Self {
        Self { each: rows / 2, classes: Default::default() }
    }

    fn offer(&mut self, rank: u128, text: &str, label: usize) {
        let heap = &mut self.classes[label];
        if heap.len() < self.each {
            heap.push((rank, text.to_owned()));
        } else if let Some(mut highest) = heap.peek_mut().filter(|highest| rank < highest.0) {
            *highest = (rank, text.to_owned());
        }
    }

    /// The classes in turn, until the smaller runs out.
    fn balanced(self) -> Vec<Review> {
        let [negative, positive] = self.classes.map(BinaryHeap::into_sorted_vec);
        negative.into_iter().zip(positive).flat_map(|(bad, good)| [(bad.1, 0), (good.1, 1)]).collect()
    }
}

pub(super) struct Sampler {
    tuning: bool,
    random: Stream,
    seen: HashSet<Fingerprint>,
    train: Lowest,
    test: Lowest,
    pub duplicates: usize,
}

impl Sampler {
    pub fn new(rows: usize, tuning: bool, seed: u64) -> Self {
        Self {
            tuning,
            random: stream(seed, "review sample"),
            seen: HashSet::new(),
            train: Lowest::new(rows),
            test: Lowest::new(MAX_TEST_ROWS),
            duplicates: 0,
        }
    }

    pub fn offer(&mut self, text: &str, label: usize, role: Role) {
        let fingerprint = Fingerprint::of(text);
        if !self.seen.insert(fingerprint) {
            self.duplicates += 1;
            return;
        }
        let trains = role == Role::Train || (role == Role::Any && !fingerprint.is_test());
        let tests = if self.tuning { trains && fingerprint.is_validation() } else { !trains };
        if tests {
            // Spare rows rank last, so that the makers' own test rows are always in.
            self.test.offer(u128::from(role == Role::Spare) << 64 | u128::from(fingerprint.0), text, label);
        } else if trains {
            self.train.offer(self.random.random(), text, label);
        }
    }

    /// The training rows and the test rows.
    pub fn finish(self) -> [Vec<Review>; 2] {
        [self.train.balanced(), self.test.balanced()]
    }
}
