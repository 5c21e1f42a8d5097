//! What a page says under an example: which row it is, its label, and what the model predicts.

use causalrep_data::{Dataset, Identities, Labels, Previews, Target, masked};
use causalrep_report::{Caption, precise};

pub(crate) struct Captions<'a> {
    dataset: &'a Dataset,
    places: Vec<usize>,
    identities: Identities,
    /// Of every training row, with the names of any classes. Absent with no model, or with no label.
    predictions: Option<(&'a Target, &'a Labels)>,
}

impl<'a> Captions<'a> {
    pub fn new(dataset: &'a Dataset, predictions: Option<(&'a Target, &'a Labels)>) -> Self {
        Self { dataset, places: dataset.places(), identities: dataset.identities(), predictions }
    }

    /// Of a training row, which has a label only if `has_labels`.
    pub fn of(&self, row: usize, has_labels: bool) -> Caption {
        let Dataset { target, train, previews, .. } = self.dataset;
        let key = self.identities.keys().map(|keys| &keys[row][..]);
        let name = row_name(key, self.places[row] + 1, matches!(previews, Previews::Pictures(_)));
        let label = has_labels.then(|| named(target, &train.labels, row));
        let prediction = self.predictions.map(|(target, labels)| named(target, labels, row));
        let is_mistake = matches!(target, Target::Classes(_)) && prediction.is_some() && prediction != label;
        Caption { name, label, prediction, is_mistake }
    }
}

/// The end of its `key`, since the folders before that may be private, or else its `number` in the file.
pub(crate) fn row_name(key: Option<&str>, number: usize, is_picture: bool) -> String {
    let Some(key) = key else { return format!("row {number}") };
    match key.rsplit_once(['/', '\\']) {
        // A long number is part of many a file's name, and is no reason to mask it.
        Some((_, file)) => file.into(),
        None if is_picture => key.into(),
        None => masked(key).into(),
    }
}

fn named(target: &Target, labels: &Labels, row: usize) -> String {
    match (labels, target) {
        (Labels::Values(values), _) => precise(values[row]),
        (Labels::Classes(classes), Target::Classes(names)) => names[classes[row]].clone(),
        (Labels::Classes(classes), Target::Continuous) => classes[row].to_string(),
    }
}
