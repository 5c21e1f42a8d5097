//! A checksum of a dataset as it was read, so that a run is not resumed on another.
//!
//! It has two parts: of the numbers that are trained and tested on, and of what those stand for.

use crc32fast::Hasher;

use super::dataset::{Dataset, Unlabelled};
use crate::features::Preprocessor;
use crate::read::previews::Previews;
use crate::rows::{Identities, Inputs, Labels, Observed, ObservedValues, Target};
use crate::wording::file_name;

fn add(sum: &mut Hasher, words: impl IntoIterator<Item = u64>) {
    words.into_iter().for_each(|word| sum.update(&word.to_le_bytes()));
}

fn add_places(sum: &mut Hasher, places: &[usize]) {
    add(sum, places.iter().map(|&place| place as u64));
}

fn add_numbers(sum: &mut Hasher, numbers: &[f64]) {
    add(sum, numbers.iter().map(|number| number.to_bits()));
}

fn add_texts(sum: &mut Hasher, texts: impl IntoIterator<Item = impl AsRef<[u8]>>) {
    for text in texts {
        add(sum, [text.as_ref().len() as u64]);
        sum.update(text.as_ref());
    }
}

/// Starts the second part. The `parts` are who the rows are, with their numbers.
fn meaning(preprocessor: &Preprocessor, parts: &[(&Identities, usize)]) -> Hasher {
    let mut sum = Hasher::new();
    add_texts(&mut sum, serde_json::to_vec(preprocessor));
    add_texts(&mut sum, parts.iter().flat_map(|(identities, _)| identities.keys().unwrap_or_default()));
    let subjects = Identities::subjects_of(parts);
    add(&mut sum, (0..subjects.rows()).map(|row| subjects.code(row) as u64));
    sum
}

fn finish<'a>(mut sum: Hasher, all: impl Iterator<Item = &'a Inputs>, meaning: Hasher) -> String {
    for inputs in all {
        add(&mut sum, [inputs.rows() as u64, inputs.width() as u64, inputs.checksum().into()]);
    }
    format!("{:08x}-{:08x}", sum.finalize(), meaning.finalize())
}

impl Dataset {
    /// The training rows, then each split's.
    pub fn all_inputs(&self) -> impl Iterator<Item = &Inputs> {
        [&self.train.inputs].into_iter().chain(self.splits.iter().map(|split| &split.examples.inputs))
    }

    /// Of every row and all that is known of it, of the columns `more`, and of the contents of another `file`.
    pub fn fingerprint(&self, more: &[Observed], file: &[u8]) -> String {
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
        let mut meaning = self.meaning(more);
        meaning.update(file);
        finish(sum, self.all_inputs(), meaning)
    }

    fn meaning(&self, more: &[Observed]) -> Hasher {
        let (own, provenance) = (self.identities(), &self.provenance);
        let identities = [&own].into_iter().chain(provenance.splits.iter().map(|split| &split.identities));
        let mut sum =
            meaning(&self.preprocessor, &Vec::from_iter(identities.zip(self.all_inputs().map(Inputs::rows))));
        if let Target::Classes(names) = &self.target {
            add_texts(&mut sum, names);
        }
        add_texts(&mut sum, &self.attributes);
        add_places(&mut sum, &self.places());
        for partition in provenance.groups.iter().chain(&provenance.folds) {
            add_texts(&mut sum, &partition.values);
            add_places(&mut sum, &partition.codes);
        }
        for column in self.observed.iter().chain(more) {
            if let ObservedValues::Categories { names, .. } = &column.values {
                add_texts(&mut sum, names);
            }
        }
        add_texts(&mut sum, self.previews.texts().unwrap_or_default());
        if let Previews::Pictures(pictures) = &self.previews {
            add_texts(&mut sum, pictures.iter().map(|picture| file_name(picture.name().as_ref())));
        }
        sum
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
        finish(sum, self.all_inputs(), meaning(&self.preprocessor, &[(&self.identities, self.train.rows())]))
    }
}
