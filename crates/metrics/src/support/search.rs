//! Best-first branch and bound, in rounds whose work does not depend on the number of threads.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::cell::{Cell, Outcome};
use super::climb::climb;
use super::plane;
use super::scaled::Scaled;
use super::space::{Deadline, Space, Spot, to_beat};
use super::tree::Tree;
use crate::{Matrix, NumericError};

/// The boxes divided in one round.
const BATCH: usize = 256;
/// With this many columns there is a climb for each box. Their number falls with the square of the columns, as
/// the search becomes likely to finish without them.
const CLIMBING_COLUMNS: usize = 160;
/// The relaxation's memory grows with the square of the columns, and its time with their cube.
const MOST_COLUMNS: usize = 1024;
/// With more bytes than this in open boxes, the search goes depth first, which opens few more.
const MEMORY: usize = 64 << 20;

/// The widest gap in the support: Definition 10 of the paper, on the sample.
#[derive(Debug, Clone, PartialEq)]
pub struct Gap {
    /// The widest found.
    pub lower: f64,
    /// No gap is wider, to within 1e-9. Equal to `lower` if the search finished.
    pub upper: f64,
    /// An observed value of each column, in the caller's units, that together are `lower` from every row.
    pub emptiest: Vec<f64>,
}

/// The largest distance from a point of the product of the columns' values to its nearest row.
///
/// It stops at the end of `budget`, though never before the columns are sorted. A search that finishes gives
/// the same result for any number of threads and any order of the rows. It takes up to 1,024 columns.
pub fn ioss(codes: &Matrix, budget: Option<Duration>) -> Result<Gap, NumericError> {
    let deadline = Deadline(budget.and_then(|budget| Instant::now().checked_add(budget)));
    NumericError::check_size("columns at most", codes.ncols().min(MOST_COLUMNS), codes.ncols())?;
    let codes = Scaled::new(codes)?;
    let distinct = |column| {
        let mut levels = codes.sorted(column);
        levels.dedup();
        levels.shrink_to_fit();
        levels
    };
    let levels: Vec<Vec<f64>> = (0..codes.width()).into_par_iter().map(distinct).collect();
    let (best, bound) = match &levels[..] {
        [xs, ys] => plane::search(&codes, [xs, ys], deadline),
        _ => search(&codes, levels, deadline),
    };
    let bound = if bound > to_beat(best.distance) { bound } else { best.distance };
    Ok(Gap { lower: best.distance.sqrt(), upper: bound.sqrt(), emptiest: codes.unscale(&best.point) })
}

/// The emptiest point found, and a bound on the squared gap in what was left unsearched.
fn search(codes: &Scaled, levels: Vec<Vec<f64>>, deadline: Deadline) -> (Spot, f64) {
    let (width, rows) = (codes.width(), codes.distinct_rows());
    let mut best = Spot { point: vec![0.0; width], distance: 0.0 };
    if levels.iter().try_fold(1, |size: usize, levels| size.checked_mul(levels.len())) == Some(rows.len()) {
        return (best, 0.0);
    }
    let space = &Space { levels, tree: Tree::new(codes, rows, &|| deadline.passed()), deadline };
    best.distance = space.tree.nearest(&best.point, 0.0).distance;
    let mut open = BinaryHeap::from([Open { urgency: 0, cell: Cell::whole(space) }]);
    let (mut seed, mut round) = (0, 0);
    while !open.is_empty() && !deadline.passed() {
        let target = to_beat(best.distance);
        let cells =
            std::iter::from_fn(|| open.pop()).map(|open| open.cell).filter(|cell| cell.bound > target);
        let cells: Vec<Cell> = cells.take(BATCH).collect();
        let climbs = cells.len() * width.min(CLIMBING_COLUMNS).pow(2) / CLIMBING_COLUMNS.pow(2);
        let seeds = seed..(seed + climbs).max(1);
        (seed, round) = (seeds.end, round + 1);
        let (climbed, outcomes): (Vec<Option<Spot>>, Vec<Outcome>) = rayon::join(
            || seeds.into_par_iter().map(|seed| climb(space, &best, seed as u64)).collect(),
            || cells.into_par_iter().map(|cell| cell.divide(space, best.distance)).collect(),
        );
        let urgency = if open.len() * Cell::bytes(width) > MEMORY { round } else { 0 };
        let mut spots = climbed;
        for Outcome { parts, spot } in outcomes {
            spots.push(spot);
            open.extend(parts.into_iter().flatten().map(|cell| Open { urgency, cell }));
        }
        best = spots.into_iter().flatten().fold(best, Spot::emptier);
    }
    (best, open.iter().map(|open| open.cell.bound).fold(0.0, f64::max))
}

/// A box in the queue: the most urgent comes first, and then the one with the highest bound.
struct Open {
    urgency: usize,
    cell: Cell,
}

impl Ord for Open {
    fn cmp(&self, other: &Self) -> Ordering {
        self.urgency.cmp(&other.urgency).then(self.cell.bound.total_cmp(&other.cell.bound))
    }
}

impl PartialOrd for Open {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Open {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Open {}
