//! The folds of a cross-validation. The first is the run's own held-out rows, so that a network can be compared on it.

use causalrep_data::{Form, Inputs};

use super::MOST_HELD;
use crate::rows::{Holdout, TrainingSet, pick};

const COUNT: usize = 5;
/// Of the rows outside the first fold; the fewer, the wider they are.
const ROWS: [usize; 2] = [2000, 16_384];

#[derive(Clone)]
pub(crate) struct Folds {
    /// A start of [`Self::order`].
    pub rows: Vec<usize>,
    /// The fold of each of those.
    pub of_place: Vec<usize>,
    pub count: usize,
}

impl Folds {
    /// Every training row, the held-out ones first.
    pub fn order(set: &TrainingSet) -> Vec<usize> {
        [&set.rows.validation[..], &set.rows.fit].concat()
    }

    /// Rows of each class, and the heavy ones of `weights`, are dealt evenly over the later folds.
    pub(super) fn new(set: &TrainingSet, weights: &[f64]) -> Self {
        let first = set.rows.validation.len();
        let most = match set.inputs {
            Inputs::Sparse(_) if set.form() != Form::Embedding => ROWS[1],
            _ => (MOST_HELD / set.width_before_words()).saturating_sub(first).clamp(ROWS[0], ROWS[1]),
        };
        let rows = [&set.rows.validation, set.rows.sample(most)].concat();
        let mut dealt: Vec<usize> = (first..rows.len()).collect();
        let class = |place: usize| set.outcomes.classes[rows[place]];
        dealt.sort_by(|&a, &b| class(a).cmp(&class(b)).then(weights[rows[a]].total_cmp(&weights[rows[b]])));
        let mut of_place = vec![0; rows.len()];
        let hands = set.subjects.deal(&pick(&rows, &dealt), COUNT - 1);
        dealt.iter().zip(hands).for_each(|(&place, hand)| of_place[place] = 1 + hand);
        Self { count: of_place.iter().max().map_or(0, |last| last + 1), rows, of_place }
    }

    /// The places in `rows` of those in `fold`.
    pub fn places(&self, fold: usize) -> Vec<usize> {
        (0..self.rows.len()).filter(|&place| self.of_place[place] == fold).collect()
    }

    /// `fold` held out from the others.
    pub fn holdout(&self, fold: usize) -> Holdout {
        let part = |is_held: bool| {
            let places = (0..self.rows.len()).filter(|&place| (self.of_place[place] == fold) == is_held);
            places.map(|place| self.rows[place]).collect()
        };
        Holdout { fit: part(false), validation: part(true) }
    }
}
