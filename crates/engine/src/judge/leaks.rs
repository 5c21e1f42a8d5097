//! What would make any model look better than it is: a column that gives the label away, and test rows that
//! training has as good as seen.

use std::ops::Range;

use causalrep_data::Form;
use causalrep_metrics::linalg::Operator;
use causalrep_runs::metrics::{SplitSummary, Status};

use super::verdict::{Finding, finding};
use super::wording::quoted;
use crate::rows::{Outcomes, TrainingSet};

const ROWS: [usize; 2] = [50, 4096];
const MOST_VALUES: usize = 1 << 22;
/// Sorted by a column that gives it away, the label changes from row to row under this share as much as it would
/// in a random order.
const MOST_CHANGE: f64 = 0.05;
/// Fewer copies change no figure much.
const NOTED_SHARE: f64 = 0.05;

/// A warning, if the label all but follows from any one column.
pub(crate) fn columns(set: &TrainingSet) -> Option<Finding> {
    let found = if set.has_labels { deciding(set, &set.outcomes) } else { Vec::new() };
    (!found.is_empty()).then(|| {
        let fact = format!(
            "{} {} alone gives the label away.",
            if found.len() == 1 { "The column" } else { "Each of the columns" },
            quoted(found.iter())
        );
        finding(
            Status::Warning,
            fact,
            &format!("if it will not be known when you predict, {}", set.advice.ignoring()),
        )
    })
}

/// The columns of a table or an array from each of which these `outcomes` all but follow.
pub(crate) fn deciding(set: &TrainingSet, outcomes: &Outcomes) -> Vec<String> {
    let sources: Vec<(String, Range<usize>)> = match set.form() {
        Form::Table => set.preprocessor.sources(),
        Form::Array => set.names.iter().cloned().zip((0..).map(|input| input..input + 1)).collect(),
        _ => return Vec::new(),
    };
    let sample = set.rows.sample(ROWS[1].min(MOST_VALUES / sources.len().max(1)));
    let rows = set.subjects.one_each(sample);
    if rows.len() < ROWS[0] {
        return Vec::new();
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
    let labels = outcomes.of(&rows);
    let at_random = 2.0 * labels.moments()[1].iter().sum::<f64>() * rows.len() as f64;
    let change = |pair: &[usize]| match outcomes.values {
        Some(_) => (labels[(pair[0], 0)] - labels[(pair[1], 0)]).powi(2),
        None => 2.0 * f64::from(outcomes.classes[rows[pair[0]]] != outcomes.classes[rows[pair[1]]]),
    };
    let gives_away = |values: &Vec<(usize, f32)>| {
        let mut order: Vec<usize> = (0..rows.len()).collect();
        order.sort_by(|&a, &b| values[a].0.cmp(&values[b].0).then(values[a].1.total_cmp(&values[b].1)));
        order.windows(2).map(change).sum::<f64>() < MOST_CHANGE * at_random
    };
    sources.into_iter().zip(&values).filter(|(_, own)| gives_away(own)).map(|((name, _), _)| name).collect()
}

/// A warning, if training has seen the subject or a copy of every row of a split.
pub(super) fn splits(splits: &[SplitSummary]) -> Option<Finding> {
    let split = splits.iter().find(|split| split.shared_rows == split.rows)?;
    let fact = format!(
        "Every row of the split `{}` shares a subject or a copy with training, so it says nothing of new ones.",
        split.name
    );
    let next = "test on other subjects; if the model is only for these, set `data.subject = \"none\"` and `data.group_copies = false`";
    Some(finding(Status::Warning, fact, next))
}

/// A note, if copies make fewer subjects of the training rows than the `named` ones.
pub(super) fn copies(set: &TrainingSet, named: usize) -> Option<String> {
    let count = named - set.subjects.count();
    (count as f64 >= NOTED_SHARE * named as f64).then(|| {
        format!("{count} training rows are copies of others. Each set of copies counts as one subject.")
    })
}
