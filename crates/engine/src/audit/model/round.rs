//! What one round of edits did to the predictions.

use std::collections::BTreeMap;

use super::edits::Pair;

/// The first rows of the sample, each edited once.
pub(super) struct Round {
    pub pairs: Vec<Pair>,
    /// The predicted class of each: as it is, edited, and harmlessly edited.
    pub before: Vec<usize>,
    pub after: Vec<usize>,
    pub harmless: Vec<usize>,
    /// The predicted number of each once it is edited.
    pub numbers: Vec<f64>,
}

impl Round {
    /// For each row, 1 if giving it the `value` brings the `class`, or taking the value away loses it, and −1 for the
    /// reverse. Then the same less the harmless edit's pull, which `only_adds` or else goes the edit's own way.
    pub fn net(&self, codes: &[usize], (value, class): (usize, usize), only_adds: bool) -> [Vec<f64>; 2] {
        let of_pair = |(place, Pair { row, donor }): (usize, &Pair)| {
            let towards = f64::from(codes[*donor] == value) - f64::from(codes[*row] == value);
            let pull =
                |after: &[usize]| f64::from(after[place] == class) - f64::from(self.before[place] == class);
            let own = towards * pull(&self.after);
            (own, own - if only_adds { towards.abs() } else { towards } * pull(&self.harmless))
        };
        <(Vec<_>, Vec<_>)>::from_iter(self.pairs.iter().enumerate().map(of_pair)).into()
    }

    pub fn flips(&self, after: &[usize]) -> Vec<f64> {
        self.before.iter().zip(after).map(|(before, after)| f64::from(before != after)).collect()
    }

    /// The value and the class with the most net flips. Of two that mirror one another, the one that `is_natural`, and
    /// then the one that adding the value brings more often.
    pub fn strongest(&self, codes: &[usize], is_natural: impl Fn(usize) -> bool) -> (usize, usize) {
        let mut counts = BTreeMap::<_, [i64; 2]>::new();
        for (place, &Pair { row, donor }) in self.pairs.iter().enumerate() {
            for (value, towards) in [(codes[donor], 1), (codes[row], -1)] {
                for (class, sign) in [(self.after[place], 1), (self.before[place], -1)] {
                    let [net, added] = counts.entry((value, class)).or_default();
                    *net += towards * sign;
                    *added += sign * i64::from(towards > 0);
                }
            }
        }
        let has_natural = counts.keys().any(|&(value, _)| is_natural(value));
        let allowed = counts.into_iter().filter(|((value, _), _)| is_natural(*value) || !has_natural);
        allowed.max_by_key(|&(_, count)| count).map_or((0, 0), |(key, _)| key)
    }
}
