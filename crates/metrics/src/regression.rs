use std::collections::BTreeMap;

use crate::NumericError;

/// How well predictions match a continuous label.
#[derive(Debug, Clone, PartialEq)]
pub struct Regression {
    /// The share of the labels' variance that is explained; `None` if they have none.
    pub r2: Option<f64>,
    /// The root of the mean squared error.
    pub rmse: f64,
    /// Each attribute that has rows, their number, and their RMSE.
    pub groups: Vec<(usize, usize, f64)>,
}

/// Scores `predictions` against `labels`, overall and for each attribute.
pub fn regression(
    predictions: &[f64],
    labels: &[f64],
    attributes: &[usize],
) -> Result<Regression, NumericError> {
    NumericError::check_at_least("rows to score", 1, labels.len())?;
    NumericError::check_size("predictions", labels.len(), predictions.len())?;
    NumericError::check_size("attributes", labels.len(), attributes.len())?;
    let mut tallies: BTreeMap<usize, (usize, f64)> = BTreeMap::new();
    for ((prediction, label), &attribute) in predictions.iter().zip(labels).zip(attributes) {
        let (rows, squares) = tallies.entry(attribute).or_default();
        *rows += 1;
        *squares += (prediction - label).powi(2);
    }
    let (rows, squares) = (labels.len() as f64, tallies.values().map(|tally| tally.1).sum::<f64>());
    let mean = labels.iter().sum::<f64>() / rows;
    let spread: f64 = labels.iter().map(|label| (label - mean).powi(2)).sum();
    let groups =
        tallies.into_iter().map(|(key, (rows, squares))| (key, rows, (squares / rows as f64).sqrt()));
    Ok(Regression {
        r2: labels.iter().any(|&label| label != labels[0]).then(|| 1.0 - squares / spread),
        rmse: (squares / rows).sqrt(),
        groups: groups.collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_match_a_sum_by_hand_and_a_constant_label_has_no_r2() {
        // The errors are 1, 0 and 2, and the labels' squares about their mean sum to 8.
        let scores = regression(&[2.0, 3.0, 3.0], &[1.0, 3.0, 5.0], &[4, 4, 0]).unwrap();
        assert_eq!((scores.r2, scores.rmse), (Some(1.0 - 5.0 / 8.0), (5.0_f64 / 3.0).sqrt()));
        assert_eq!(scores.groups, [(0, 1, 2.0), (4, 2, 0.5_f64.sqrt())]);
        assert_eq!(regression(&[0.0; 3], &[0.1; 3], &[0; 3]).unwrap().r2, None);
    }
}
