//! Names a factor of photographs by the words that fit a few images of one value better than those of the others.

use causalrep_data::pictures::Picture;
use causalrep_metrics::linalg;

use super::{Describer, Name, sides};
use crate::error::Error;
use crate::pinpoint::factor::ConfounderFactor;
use crate::rows::{TrainingSet, take_evenly};

/// The model takes a quarter of a second for an image, so it sees few: this many of each factor in use,
const IMAGES_IN_USE: usize = 32;
/// this many of each of the first few others,
const IMAGES_LISTED: usize = 16;
const MOST_LISTED: usize = 3;
/// and at least this many of each value.
const LEAST_IMAGES: usize = 4;
const MOST_VALUES: usize = 12;
const RUNNERS_UP: usize = 6;

/// For the first of `factors`, which start with those in use.
pub(super) fn name(
    set: &TrainingSet,
    pictures: &[Picture],
    factors: &[&ConfounderFactor],
    describer: &dyn Describer,
) -> Result<Vec<Option<Name>>, Error> {
    let Some(vocabulary) = describer.vocabulary()?.filter(|_| !factors.is_empty()) else {
        return Ok(Vec::new());
    };
    let in_use = factors.iter().filter(|factor| factor.treatment().in_use()).count();
    let samples: Vec<Vec<Vec<usize>>> =
        factors.iter().take(in_use + MOST_LISTED).map(|factor| sample(set, factor)).collect();
    let chosen: Vec<Picture> = samples.iter().flatten().flatten().map(|&row| pictures[row].clone()).collect();
    let phrases: Vec<String> = vocabulary.iter().map(|word| format!("a photo of a {word}")).collect();
    let similarities = match describer.similarities(&chosen, &phrases) {
        Ok(similarities) => similarities,
        Err(error) => return describer.failed(error).map(|()| Vec::new()),
    };

    let mut places = 0..;
    let mut mean = |rows: &Vec<usize>| {
        let own: Vec<usize> = places.by_ref().take(rows.len()).collect();
        linalg::mean(&linalg::select(&similarities, &own), &vec![1.0; own.len()])
    };
    let name = |sample: &Vec<Vec<usize>>| {
        let means: Vec<Vec<f64>> = sample.iter().map(&mut mean).collect();
        let best_words = |own: &Vec<f64>| {
            let lead = |word: usize| means.iter().map(|other| own[word] - other[word]).sum::<f64>();
            let mut order: Vec<usize> = (0..vocabulary.len()).collect();
            order.sort_by(|&a, &b| lead(b).total_cmp(&lead(a)));
            order.into_iter().take(RUNNERS_UP).map(|word| vocabulary[word].clone()).collect()
        };
        (means.len() > 1).then(|| Name::of_sides(&Vec::from_iter(means.iter().map(best_words)), 1))
    };
    Ok(samples.iter().map(name).collect())
}

/// Some rows of each value, evenly from the classes, so that the name is not the label's.
fn sample(set: &TrainingSet, factor: &ConfounderFactor) -> Vec<Vec<usize>> {
    let (sides, count) = sides(factor);
    let images = if factor.treatment().in_use() { IMAGES_IN_USE } else { IMAGES_LISTED };
    let of_value = |value: usize| {
        let rows = set.rows.fit.iter().chain(&set.rows.validation).filter(|&&row| sides[row] == Some(value));
        take_evenly(rows, (images / count).max(LEAST_IMAGES), |row| set.outcomes.classes[row])
    };
    let sample: Vec<Vec<usize>> = (0..count).map(of_value).collect();
    if count > MOST_VALUES || sample.iter().any(Vec::is_empty) { Vec::new() } else { sample }
}
