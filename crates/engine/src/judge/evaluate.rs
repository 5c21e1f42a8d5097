//! Scores a trained method. This is the only place that reads the evaluation splits' rows.

use std::collections::BTreeMap;

use causalrep_data::{Dataset, Labels, Split, Target};
use causalrep_metrics::{classification, linalg, regression};
use causalrep_runs::metrics::{Group, Scores, SplitSummary, ValueGroup};

use crate::error::Error;
use crate::model::Model;

pub(crate) fn scores(model: &Model, dataset: &Dataset) -> Result<BTreeMap<String, Scores>, Error> {
    dataset.splits.iter().map(|split| Ok((split.name.clone(), on_split(model, dataset, split)?))).collect()
}

fn on_split(model: &Model, dataset: &Dataset, split: &Split) -> Result<Scores, Error> {
    let outputs = model.outputs(&split.examples.inputs)?;
    let classes = if let Target::Classes(names) = &dataset.target { &names[..] } else { &[] };
    Ok(match &split.examples.labels {
        Labels::Classes(labels) => {
            let found = classification(&linalg::argmax(&outputs), labels, &split.attributes)?;
            let groups = found.groups.iter().map(|group| Group {
                label: classes[group.label].clone(),
                attribute: dataset.attributes[group.attribute].clone(),
                rows: group.rows,
                accuracy: group.accuracy,
            });
            Scores::Classes {
                accuracy: found.accuracy,
                balanced_accuracy: found.balanced_accuracy,
                worst_group_accuracy: found.worst_group_accuracy,
                groups: groups.collect(),
            }
        }
        Labels::Values(labels) => {
            let found = regression(outputs.col_as_slice(0), labels, &split.attributes)?;
            let groups = (found.groups.iter()).map(|&(attribute, rows, rmse)| ValueGroup {
                attribute: dataset.attributes[attribute].clone(),
                rows,
                rmse,
            });
            Scores::Values { r2: found.r2, rmse: found.rmse, groups: groups.collect() }
        }
    })
}

pub(crate) fn splits(dataset: &Dataset) -> Vec<SplitSummary> {
    (dataset.splits.iter())
        .map(|split| SplitSummary {
            name: split.name.clone(),
            description: split.description.clone(),
            rows: split.attributes.len(),
        })
        .collect()
}
