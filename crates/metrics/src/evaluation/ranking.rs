//! The area under the ROC curve: of each class against the rest, averaged over the classes that have rows.

use crate::{Interval, Matrix, Subjects};

#[derive(Debug, Clone)]
pub(super) struct Ranking {
    area: f64,
    /// What each row adds to the area, to first order: DeLong's components. They sum to zero.
    influences: Vec<f64>,
    /// The size of the smallest class.
    fewest: f64,
    /// Of each row, such that the classes weigh the same.
    weights: Vec<f64>,
}

impl Ranking {
    /// `None` unless two classes have rows.
    pub fn new(scores: &Matrix, labels: &[usize]) -> Option<Self> {
        let mut sizes = vec![0.0; scores.ncols()];
        labels.iter().for_each(|&label| sizes[label] += 1.0);
        let present: Vec<usize> = (0..sizes.len()).filter(|&class| sizes[class] > 0.0).collect();
        let count = Some(present.len() as f64).filter(|&count| count > 1.0)?;
        let fewest = present.iter().map(|&class| sizes[class]).fold(f64::MAX, f64::min);
        let weights = labels.iter().map(|&label| sizes[label].recip()).collect();
        let mut ranking = Self { area: 0.0, influences: vec![0.0; labels.len()], fewest, weights };
        for class in present {
            let sides = [labels.len() as f64 - sizes[class], sizes[class]];
            let side = |row: usize| usize::from(labels[row] == class);
            let placements = placements(scores.col_as_slice(class), side, sides);
            let own = (0..labels.len()).filter(|&row| side(row) == 1);
            let area = own.map(|row| placements[row]).sum::<f64>() / sides[1];
            ranking.area += area / count;
            for (row, influence) in ranking.influences.iter_mut().enumerate() {
                *influence += (placements[row] - area) / sides[side(row)] / count;
            }
        }
        Some(ranking)
    }

    /// The area in a resample that has each row so many times, to first order.
    pub fn of(&self, counts: &[u32]) -> f64 {
        self.area
            + self.influences.iter().zip(counts).map(|(part, &count)| part * f64::from(count)).sum::<f64>()
    }

    /// Wilson's, for as many rows as would give DeLong's variance. With few rows in a class, that variance is often
    /// far too small, so they count at most twice.
    pub fn interval(&self, subjects: &Subjects) -> Interval {
        let area = self.area.clamp(0.0, 1.0);
        let variance: f64 = self.influences.iter().map(|part| part * part).sum();
        let most = if self.fewest < 50.0 || variance == 0.0 { 2.0 * self.fewest } else { f64::MAX };
        let mut rows = (area * (1.0 - area) / variance).min(most);
        if !subjects.are_rows() {
            let variance = subjects.sums(&self.influences).iter().map(|part| part * part).sum();
            rows = rows.min(subjects.worth(area, variance, &self.weights));
        }
        Interval::of_share(area, rows)
    }
}

/// For each row, the share of the other side's rows that it is rightly ordered against. Ties count half.
fn placements(scores: &[f64], side: impl Fn(usize) -> usize, sizes: [f64; 2]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..scores.len()).collect();
    order.sort_unstable_by(|&a, &b| scores[a].total_cmp(&scores[b]));
    let mut placements = vec![0.0; scores.len()];
    let mut below = [0.0; 2];
    for tied in order.chunk_by(|&a, &b| scores[a] == scores[b]) {
        let mut here = [0.0; 2];
        tied.iter().for_each(|&row| here[side(row)] += 1.0);
        let passed = [0, 1].map(|side| (below[side] + here[side] / 2.0) / sizes[side]);
        tied.iter().for_each(|&row| placements[row] = [1.0 - passed[1], passed[0]][side(row)]);
        below = [below[0] + here[0], below[1] + here[1]];
    }
    placements
}
