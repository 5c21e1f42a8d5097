use std::time::Instant;

use super::tree::Tree;

/// A box is dropped once it cannot widen the gap by more than this.
const TOLERANCE: f64 = 1e-9;

/// The leaves scanned for a row that need only be near a point. The very nearest takes far longer to find.
pub(super) const LEAVES: usize = 12;

/// What every part of a search reads.
pub(super) struct Space {
    /// Each column's distinct scaled values, smallest first. The search is over their product.
    pub levels: Vec<Vec<f64>>,
    pub tree: Tree,
    pub deadline: Deadline,
}

#[derive(Clone, Copy)]
pub(super) struct Deadline(pub Option<Instant>);

impl Deadline {
    pub fn passed(self) -> bool {
        self.0.is_some_and(|end| Instant::now() >= end)
    }
}

/// A point of the product, and its squared distance from the nearest row.
#[derive(Clone)]
pub(super) struct Spot {
    pub point: Vec<f64>,
    pub distance: f64,
}

impl Spot {
    /// The one further from its nearest row; in a tie, `self`.
    pub fn emptier(self, other: Self) -> Self {
        if other.distance > self.distance { other } else { self }
    }
}

/// The squared distance that a point must exceed to count as emptier than one at `distance`.
pub(super) fn to_beat(distance: f64) -> f64 {
    (distance.sqrt() + TOLERANCE).powi(2)
}

/// How many of two or more `levels` lie in the lower half of their range.
pub(super) fn halfway(levels: &[f64]) -> usize {
    let middle = levels[0].midpoint(levels[levels.len() - 1]);
    levels.partition_point(|&level| level <= middle).min(levels.len() - 1)
}

/// The one of `levels` that is nearest to `value`.
pub(super) fn snap(levels: &[f64], value: f64) -> f64 {
    let above = levels.partition_point(|&level| level < value).min(levels.len() - 1);
    let (below, above) = (levels[above.saturating_sub(1)], levels[above]);
    if value - below < above - value { below } else { above }
}
