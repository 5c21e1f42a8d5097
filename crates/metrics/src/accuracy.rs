use std::collections::BTreeMap;

use crate::NumericError;

/// The rows that share a label and a value of the shortcut.
#[derive(Debug, Clone, PartialEq)]
pub struct GroupScore {
    /// Their label.
    pub label: usize,
    /// Their value of the shortcut.
    pub attribute: usize,
    /// How many there are.
    pub rows: usize,
    /// The share of them predicted correctly.
    pub accuracy: f64,
}

/// How well predictions match labels.
#[derive(Debug, Clone, PartialEq)]
pub struct Classification {
    /// The share of rows predicted correctly.
    pub accuracy: f64,
    /// The mean of the accuracies of the classes present.
    pub balanced_accuracy: f64,
    /// The lowest accuracy of any group.
    pub worst_group_accuracy: f64,
    /// Every group that has rows.
    pub groups: Vec<GroupScore>,
}

/// Scores `predictions` against `labels`, overall and in each group of label and attribute.
pub fn classification(
    predictions: &[usize],
    labels: &[usize],
    attributes: &[usize],
) -> Result<Classification, NumericError> {
    NumericError::check_at_least("rows to score", 1, labels.len())?;
    NumericError::check_size("predictions", labels.len(), predictions.len())?;
    NumericError::check_size("attributes", labels.len(), attributes.len())?;
    let correct: Vec<bool> =
        predictions.iter().zip(labels).map(|(prediction, label)| prediction == label).collect();
    let classes = accuracy_by(labels.iter(), &correct);
    let groups: Vec<GroupScore> = accuracy_by(labels.iter().zip(attributes), &correct)
        .into_iter()
        .map(|((&label, &attribute), rows, accuracy)| GroupScore { label, attribute, rows, accuracy })
        .collect();
    Ok(Classification {
        accuracy: correct.iter().filter(|&&hit| hit).count() as f64 / labels.len() as f64,
        balanced_accuracy: classes.iter().map(|&(_, _, accuracy)| accuracy).sum::<f64>()
            / classes.len() as f64,
        worst_group_accuracy: groups.iter().map(|group| group.accuracy).fold(1.0, f64::min),
        groups,
    })
}

/// Each key with its number of rows and its accuracy.
fn accuracy_by<K: Ord>(keys: impl Iterator<Item = K>, correct: &[bool]) -> Vec<(K, usize, f64)> {
    let mut tallies: BTreeMap<K, (usize, usize)> = BTreeMap::new();
    for (key, &hit) in keys.zip(correct) {
        let (rows, hits) = tallies.entry(key).or_default();
        *rows += 1;
        *hits += usize::from(hit);
    }
    tallies.into_iter().map(|(key, (rows, hits))| (key, rows, hits as f64 / rows as f64)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_match_a_count_by_hand_and_empty_groups_are_absent() {
        let scores = classification(&[0, 0, 1, 0, 1, 0], &[0, 0, 0, 0, 1, 1], &[0, 0, 0, 1, 1, 1]).unwrap();
        assert_eq!(scores.accuracy, 4.0 / 6.0);
        assert_eq!(scores.balanced_accuracy, (0.75 + 0.5) / 2.0);
        assert_eq!(scores.worst_group_accuracy, 0.5);
        let groups: Vec<_> =
            scores.groups.iter().map(|g| (g.label, g.attribute, g.rows, g.accuracy)).collect();
        assert_eq!(groups, [(0, 0, 3, 2.0 / 3.0), (0, 1, 1, 1.0), (1, 1, 2, 0.5)]);
    }

    #[test]
    fn no_rows_or_unequal_lengths_are_errors() {
        assert!(classification(&[], &[], &[]).is_err());
        assert!(classification(&[0], &[0, 1], &[0, 0]).is_err());
    }
}
