//! What would make any model look better than it is: a column that gives the label away, and copies of rows.

use std::ops::Range;

use causalrep_data::{Dataset, Form, RowKey, originals};
use causalrep_metrics::linalg::Operator;

use super::wording::quoted;
use crate::rows::TrainingSet;

const ROWS: [usize; 2] = [50, 4096];
const MOST_VALUES: usize = 1 << 22;
/// Sorted by a column that gives it away, the label changes from row to row under this share as much as it would
/// in a random order.
const MOST_CHANGE: f64 = 0.05;
/// Fewer copies change no figure much.
const NOTED_SHARE: f64 = 0.05;

/// A note, if the label all but follows from any one column.
pub(crate) fn columns(set: &TrainingSet) -> Option<String> {
    let sources: Vec<(String, Range<usize>)> = match set.form() {
        Form::Table => set.preprocessor.sources(),
        Form::Array => set.names.iter().cloned().zip((0..).map(|input| input..input + 1)).collect(),
        _ => return None,
    };
    let sample = set.rows.sample(ROWS[1].min(MOST_VALUES / sources.len().max(1)));
    let rows: Vec<usize> = sample.iter().copied().filter(|&row| set.is_original(row)).collect();
    if rows.len() < ROWS[0] || !set.has_labels {
        return None;
    }
    // A number is its column's first input, and a category is which of them is set.
    let mut values = vec![vec![(0, 0.0); rows.len()]; sources.len()];
    let source_of: Vec<usize> = sources
        .iter()
        .enumerate()
        .flat_map(|(place, (_, inputs))| inputs.clone().map(move |_| place))
        .collect();
    for (place, &row) in rows.iter().enumerate() {
        set.inputs.visit(row, |input, value| {
            if let Some(&source) =
                source_of.get(input).filter(|&&own| value != 0.0 && values[own][place].1 == 0.0)
            {
                values[source][place] = (input - sources[source].1.start, value);
            }
        });
    }
    let labels = set.outcomes.of(&rows);
    let at_random = 2.0 * labels.moments()[1].iter().sum::<f64>() * rows.len() as f64;
    let change = |pair: &[usize]| match set.outcomes.values {
        Some(_) => (labels[(pair[0], 0)] - labels[(pair[1], 0)]).powi(2),
        None => 2.0 * f64::from(set.outcomes.classes[rows[pair[0]]] != set.outcomes.classes[rows[pair[1]]]),
    };
    let gives_away = |values: &Vec<(usize, f32)>| {
        let mut order: Vec<usize> = (0..rows.len()).collect();
        order.sort_by(|&a, &b| values[a].0.cmp(&values[b].0).then(values[a].1.total_cmp(&values[b].1)));
        order.windows(2).map(change).sum::<f64>() < MOST_CHANGE * at_random
    };
    let found: Vec<&String> =
        sources.iter().zip(&values).filter(|(_, own)| gives_away(own)).map(|((name, _), _)| name).collect();
    (!found.is_empty()).then(|| {
        format!(
            "{} {} alone gives the label away. If it will not be known when you predict, list it in `data.ignore`.",
            if found.len() == 1 { "The column" } else { "Each of the columns" },
            quoted(found.into_iter())
        )
    })
}

/// Notes on copies among the training rows, and of them in the evaluation splits.
pub(super) fn copies(set: &TrainingSet, dataset: &Dataset) -> Vec<String> {
    let Some(own) = &set.originals else { return Vec::new() };
    let is_noted = |count: usize, rows: usize| count as f64 >= NOTED_SHARE * rows as f64;
    let count = (0..own.len()).filter(|&row| !set.is_original(row)).count();
    let among_training = is_noted(count, own.len())
        .then(|| format!("{count} training rows are copies of others. Each set of copies was kept on one side of every split."));
    let is_divided = dataset.provenance.places.as_ref().is_some_and(|[_, aside]| !aside.is_empty());
    if is_divided || dataset.splits.is_empty() {
        return Vec::from_iter(among_training);
    }
    let trained = RowKey::all(set.inputs, Some(&dataset.train.labels));
    let of_splits = dataset.splits.iter().filter_map(|split| {
        let keys = RowKey::all(&split.examples.inputs, Some(&split.examples.labels));
        let originals = originals(&[&trained[..], &keys].concat());
        let count = originals[trained.len()..].iter().filter(|&&original| original < trained.len()).count();
        is_noted(count, keys.len()).then(|| {
            format!(
                "{count} rows of the split `{}` are copies of training rows, which flatters its figures.",
                split.name
            )
        })
    });
    among_training.into_iter().chain(of_splits).collect()
}
