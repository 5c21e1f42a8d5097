//! One step of branch and bound: bounding a box, then trimming and splitting it.

use super::relaxation::{Blend, Relaxation};
use super::space::{LEAVES, Space, Spot, halfway, snap, to_beat};

/// A box of the product that may still hold an emptier point.
#[derive(Clone)]
pub(super) struct Cell {
    /// No point of it is further than this, squared, from a row.
    pub bound: f64,
    /// The first and last level of each column.
    spans: Vec<[usize; 2]>,
    /// The rows that bounded its parent, which spare most queries.
    rows: Vec<usize>,
}

/// What is left of a box, and an emptier point if one was met in it.
#[derive(Default)]
pub(super) struct Outcome {
    pub parts: [Option<Cell>; 2],
    pub spot: Option<Spot>,
}

/// The most rows that a box inherits, and the most that it adds.
fn rows_kept(width: usize) -> usize {
    2 * width + 4
}

impl Cell {
    /// The whole product.
    pub fn whole(space: &Space) -> Self {
        let centre: Vec<f64> = space.levels.iter().map(|levels| levels[levels.len() - 1] / 2.0).collect();
        let row = space.tree.nearest(&centre, 0.0).row;
        let furthest = space.tree.row(row).iter().zip(&centre).map(|(x, centre)| (x - centre).abs() + centre);
        let spans = space.levels.iter().map(|levels| [0, levels.len() - 1]).collect();
        Self { bound: furthest.map(|side| side * side).sum(), spans, rows: vec![row] }
    }

    /// About how much memory one takes.
    pub fn bytes(width: usize) -> usize {
        size_of::<Self>() + (2 * width + rows_kept(width)) * size_of::<usize>()
    }

    fn levels<'a>(&self, space: &'a Space, column: usize) -> &'a [f64] {
        let [first, last] = self.spans[column];
        &space.levels[column][first..=last]
    }

    fn ends(&self, space: &Space) -> impl Iterator<Item = [f64; 2]> {
        self.spans.iter().zip(&space.levels).map(|(span, levels)| span.map(|level| levels[level]))
    }

    /// Rules out what cannot beat the squared gap `best`, and halves the rest.
    pub fn divide(mut self, space: &Space, best: f64) -> Outcome {
        if space.deadline.passed() {
            return Outcome { parts: [Some(self), None], spot: None };
        }
        let mut relaxation = Relaxation::new(self.ends(space), &space.tree, &self.rows);
        let spot = self.relax(space, &mut relaxation, best);
        let best = spot.as_ref().map_or(best, |spot| spot.distance);
        let (target, blend) = (to_beat(best), relaxation.blend());
        if !self.trim(space, &blend, target) {
            return Outcome { spot, ..Outcome::default() };
        }
        let Some(column) = self.loosest(space, &relaxation) else {
            return Outcome { spot: self.emptier(space, &blend.mean, best).or(spot), ..Outcome::default() };
        };
        self.rows = relaxation.nearest_rows(rows_kept(self.spans.len()));
        let mut upper = self.clone();
        upper.spans[column][0] += halfway(self.levels(space, column));
        self.spans[column][1] = upper.spans[column][0] - 1;
        let parts = [self, upper].map(|mut part| part.trim(space, &blend, target).then_some(part));
        Outcome { parts, spot }
    }

    /// The column to split, unless only one point is left: a wide one that the relaxation gets wrong.
    fn loosest(&self, space: &Space, relaxation: &Relaxation) -> Option<usize> {
        let columns = self.ends(space).zip(relaxation.errors()).enumerate();
        let scores =
            columns.filter(|(_, ([low, high], _))| low < high).map(|(column, ([low, high], error))| {
                let square = (high - low).powi(2) / 4.0;
                (column, square + error.min(square))
            });
        scores.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(column, _)| column)
    }

    /// Gives the relaxation the rows it lacks, until it rules the box out or is shown to be unable to.
    fn relax(&self, space: &Space, relaxation: &mut Relaxation, mut best: f64) -> Option<Spot> {
        let mut spot = None;
        for _ in 0..rows_kept(self.spans.len()) {
            let target = to_beat(best);
            let row = relaxation.solve(target);
            if relaxation.value() <= target {
                break;
            }
            let point = relaxation.point();
            let error: f64 = relaxation.errors().sum();
            let nearest = space.tree.improve(&point, row, best, LEAVES);
            if nearest.distance > best
                && let Some(emptier) = self.emptier(space, &point, best)
            {
                best = emptier.distance;
                spot = Some(emptier);
            }
            if nearest.row == row {
                break;
            }
            relaxation.add(&space.tree, nearest.row);
            if nearest.distance + error > target || space.deadline.passed() {
                relaxation.solve(target);
                break;
            }
        }
        spot
    }

    /// The point of the box nearest to `point`, if its squared gap is over `best`.
    fn emptier(&self, space: &Space, point: &[f64], best: f64) -> Option<Spot> {
        let point: Vec<f64> =
            point.iter().enumerate().map(|(j, &x)| snap(self.levels(space, j), x)).collect();
        let distance = space.tree.nearest(&point, best).distance;
        (distance > best).then_some(Spot { point, distance })
    }

    /// Cuts off each end that `blend` keeps within `target`, and says whether anything is left.
    fn trim(&mut self, space: &Space, blend: &Blend, target: f64) -> bool {
        let furthest = |[low, high]: [f64; 2], mean: f64| (mean - low).max(high - mean).powi(2);
        let sides = self.ends(space).zip(&blend.mean).map(|(ends, &mean)| furthest(ends, mean));
        let bound = blend.spread + sides.sum::<f64>();
        self.bound = self.bound.min(bound);
        if self.bound <= target {
            return false;
        }
        for (([first, last], levels), &mean) in self.spans.iter_mut().zip(&space.levels).zip(&blend.mean) {
            // The end further from the mean is what sets the bound, so it always stays.
            let (low, high) = (levels[*first], levels[*last]);
            let needed = furthest([low, high], mean) - (bound - target);
            let covered = |level: f64| (level - mean).powi(2) < needed;
            if covered(low) {
                *first += levels[*first..*last].partition_point(|&level| covered(level));
            } else if covered(high) {
                *last = *first + levels[*first + 1..=*last].partition_point(|&level| !covered(level));
            }
        }
        true
    }
}
