//! A checksum of a dataset as it was read, so that a run is not resumed on another.

use crc32fast::Hasher;

use super::dataset::{Dataset, Unlabelled};
use crate::rows::{Inputs, Labels, Observed, ObservedValues};

fn add(sum: &mut Hasher, words: impl IntoIterator<Item = u64>) {
    words.into_iter().for_each(|word| sum.update(&word.to_le_bytes()));
}

fn add_places(sum: &mut Hasher, places: &[usize]) {
    add(sum, places.iter().map(|&place| place as u64));
}

fn add_numbers(sum: &mut Hasher, numbers: &[f64]) {
    add(sum, numbers.iter().map(|number| number.to_bits()));
}

fn finish<'a>(mut sum: Hasher, all: impl Iterator<Item = &'a Inputs>) -> String {
    for inputs in all {
        add(&mut sum, [inputs.rows() as u64, inputs.width() as u64, inputs.checksum().into()]);
    }
    format!("{:08x}", sum.finalize())
}

impl Dataset {
    /// The training rows, then each split's.
    pub fn all_inputs(&self) -> impl Iterator<Item = &Inputs> {
        [&self.train.inputs].into_iter().chain(self.splits.iter().map(|split| &split.examples.inputs))
    }

    /// Of the inputs, labels and groups of every row, and of the columns `more`.
    pub fn fingerprint(&self, more: &[Observed]) -> String {
        let mut sum = Hasher::new();
        for examples in [&self.train].into_iter().chain(self.splits.iter().map(|split| &split.examples)) {
            match &examples.labels {
                Labels::Classes(classes) => add_places(&mut sum, classes),
                Labels::Values(values) => add_numbers(&mut sum, values),
            }
        }
        self.splits.iter().for_each(|split| add_places(&mut sum, &split.attributes));
        add_numbers(&mut sum, self.weights.as_deref().unwrap_or_default());
        for column in self.observed.iter().chain(more) {
            match &column.values {
                ObservedValues::Categories { codes, .. } => {
                    add(&mut sum, codes.iter().map(|code| code.map_or(u64::MAX, |code| code as u64)))
                }
                ObservedValues::Numbers(numbers) => {
                    add(&mut sum, numbers.iter().map(|number| number.map_or(u64::MAX, f64::to_bits)))
                }
            }
        }
        finish(sum, self.all_inputs())
    }
}

impl Unlabelled {
    /// The training rows, then each split's.
    pub fn all_inputs(&self) -> impl Iterator<Item = &Inputs> {
        [&self.train].into_iter().chain(self.splits.iter().map(|split| &split.inputs))
    }

    /// Of the inputs and factors of every row.
    pub fn fingerprint(&self) -> String {
        let mut sum = Hasher::new();
        self.splits
            .iter()
            .flat_map(|split| &split.factors)
            .for_each(|factors| add_numbers(&mut sum, &factors.values));
        finish(sum, self.all_inputs())
    }
}
