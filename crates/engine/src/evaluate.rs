//! Scores a trained method. This is the only place that reads the evaluation splits' rows.

use std::collections::BTreeMap;

use causalrep_data::Dataset;
use causalrep_metrics::classification;
use causalrep_runs::metrics::{Group, Scores, SplitSummary};

use crate::Error;
use crate::methods::Classifier;

pub(crate) fn scores(
    classifier: &dyn Classifier,
    dataset: &Dataset,
) -> Result<BTreeMap<String, Scores>, Error> {
    let mut by_split = BTreeMap::new();
    for split in &dataset.splits {
        let found = classification(
            &classifier.classify(&split.examples.images)?,
            &split.examples.labels,
            &split.attributes,
        )?;
        let groups = found.groups.iter().map(|group| Group {
            label: dataset.classes[group.label].clone(),
            attribute: dataset.attributes[group.attribute].clone(),
            rows: group.rows,
            accuracy: group.accuracy,
        });
        let scores = Scores {
            accuracy: found.accuracy,
            balanced_accuracy: found.balanced_accuracy,
            worst_group_accuracy: found.worst_group_accuracy,
            groups: groups.collect(),
        };
        by_split.insert(split.name.clone(), scores);
    }
    Ok(by_split)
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
