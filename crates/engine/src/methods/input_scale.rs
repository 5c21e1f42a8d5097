//! What each input is multiplied by before a network reads it.

use causalrep_data::Form;
use causalrep_metrics::linalg::{Matrix, Operator};

use crate::pinpoint::Adjustment;
use crate::rows::TrainingSet;

/// 0 for the inputs that `adjustment` removes. With `weigh_terms`, a term of a text is scaled by how
/// unevenly it falls over the classes (the naive Bayes log-count ratio), so that telling terms are
/// learnt sooner than rare accidents.
pub(super) fn of(set: &TrainingSet, adjustment: &Adjustment, weigh_terms: bool) -> Option<Vec<f32>> {
    let weigh_terms = weigh_terms && set.form() == Form::Text;
    if !weigh_terms && adjustment.removed.is_empty() {
        return None;
    }
    let mut scale = vec![1.0; set.inputs.width()];
    adjustment.removed.iter().for_each(|&column| scale[column] = 0.0);
    if !weigh_terms {
        return Some(scale);
    }
    let rows = &set.rows.fit;
    let classes = set.outcomes.count;
    let members = Matrix::from_fn(rows.len(), classes, |i, class| {
        if set.outcomes.classes[rows[i]] == class { adjustment.weights[rows[i]] } else { 0.0 }
    });
    let counts = set.block(rows).transposed_times(&members);
    let total = |class| {
        counts
            .col_as_slice(class)
            .iter()
            .zip(&scale)
            .map(|(count, &kept)| (count + 1.0) * f64::from(kept))
            .sum()
    };
    let totals: Vec<f64> = (0..classes).map(total).collect();
    let log_shares = Matrix::from_fn(classes, scale.len(), |class, term| {
        ((counts[(term, class)] + 1.0) / totals[class].max(1.0)).ln()
    });
    let [_, variances] = log_shares.moments();
    // For two classes, twice the standard deviation is the size of the difference.
    Some(scale.iter().zip(variances).map(|(kept, variance)| kept * 2.0 * variance.sqrt() as f32).collect())
}
