//! A model's predictions of training rows that it did not see.

use causalrep_metrics::linalg::{self, Matrix};

use crate::rows::pick;

#[derive(Debug, Clone)]
pub(crate) struct HeldOut {
    pub rows: Vec<usize>,
    /// For each of them: the logit of each class, or the standardised label.
    pub predictions: Matrix,
    /// Whether they are of every fold, and not only of the rows that early stopping looked at.
    pub is_cross_validated: bool,
}

impl HeldOut {
    /// Both on the rows that they start with alike, if there are any.
    pub fn in_common(first: &Self, second: &Self) -> Option<[Self; 2]> {
        let count = first.rows.iter().zip(&second.rows).take_while(|(a, b)| a == b).count();
        (count > 0).then(|| [first, second].map(|own| own.at(&Vec::from_iter(0..count))))
    }

    fn at(&self, places: &[usize]) -> Self {
        Self {
            rows: pick(&self.rows, places),
            predictions: linalg::select(&self.predictions, places),
            ..*self
        }
    }
}
