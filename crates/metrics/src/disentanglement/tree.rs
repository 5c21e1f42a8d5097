//! One tree of DCI's forests. Splits are exact, since bins would blur a factor with hundreds of levels.

use std::ops::Range;

use rand::{Rng, RngExt};

use super::column::{BINS, mean};
use crate::{Matrix, linalg};

/// The share of the rows that a tree sees: as many as a bootstrap would draw.
const BAG: f64 = 0.632;
/// Deeper trees would spread importance over the noise that they fit.
const DEPTH: u32 = 8;
/// Classes that are too many for that depth get this much more than they need.
const SPARE_DEPTH: u32 = 2;
const LEAF_ROWS: usize = 5;
/// With few rows, leaves shrink until each level could fill about this many.
const LEAVES_PER_LEVEL: usize = 4;
/// Splits whose gains differ by less than this share have tied.
const TIE: f64 = 1e-9;

/// A row's place in one column.
#[derive(Clone, Copy)]
struct Entry {
    row: u32,
    /// The same for equal values.
    rank: u32,
}

/// The rows that all trees share: first those to fit, then those to predict.
pub(super) struct Sample {
    codes: Matrix,
    fitted: usize,
    /// For each column, the fitted rows in rising order.
    sorted: Vec<Vec<Entry>>,
    /// `n log n`, for each count of rows.
    n_log_n: Vec<f64>,
}

impl Sample {
    pub fn new(codes: &Matrix, rows: &[usize], fitted: usize) -> Self {
        let codes = linalg::select(codes, rows);
        let sorted = (0..codes.ncols()).map(|j| {
            let (values, mut order) = (codes.col_as_slice(j), Vec::from_iter(0..fitted));
            order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
            let ties = order.chunk_by(|&a, &b| values[a] == values[b]).zip(0..);
            ties.flat_map(|(rows, rank)| rows.iter().map(move |&row| Entry { row: row as u32, rank }))
                .collect()
        });
        let n_log_n = (0..=fitted).map(|n| n as f64 * (n.max(1) as f64).ln()).collect();
        Self { sorted: sorted.collect(), codes, fitted, n_log_n }
    }
}

/// What DCI needs of a tree; its splits are not kept.
pub(super) struct Tree {
    /// The squared error or the entropy that each column's splits removed.
    pub gains: Vec<f64>,
    /// For each held-out row.
    pub predictions: Vec<f64>,
}

impl Tree {
    /// `targets` are numbers, or else count from 0 up to `classes`.
    pub fn grow(sample: &Sample, targets: &[f64], classes: Option<usize>, random: &mut impl Rng) -> Self {
        let in_bag: Vec<bool> = (0..sample.fitted).map(|_| random.random_bool(BAG)).collect();
        let bag = |all: &Vec<Entry>| all.iter().copied().filter(|entry| in_bag[entry.row as usize]).collect();
        let held_out: Vec<usize> = (sample.fitted..targets.len()).collect();
        let levels = classes.unwrap_or(BINS);
        let mut grower = Grower {
            sample,
            targets,
            classes,
            leaf_rows: (sample.fitted / (LEAVES_PER_LEVEL * levels)).clamp(1, LEAF_ROWS),
            sorted: sample.sorted.iter().map(bag).collect(),
            counts: vec![[0; 2]; levels],
            goes_left: vec![false; sample.fitted],
            tree: Self { gains: vec![0.0; sample.sorted.len()], predictions: vec![0.0; held_out.len()] },
        };
        let depth = DEPTH.max(levels.next_power_of_two().ilog2() + SPARE_DEPTH);
        grower.grow(0..grower.sorted[0].len(), held_out, depth);
        grower.tree
    }

    /// The mean of numbers, or the commonest of `classes`.
    pub fn guess(mut targets: Vec<f64>, classes: Option<usize>) -> f64 {
        if classes.is_none() {
            return mean(targets.into_iter());
        }
        targets.sort_unstable_by(f64::total_cmp);
        targets.chunk_by(|a, b| a == b).max_by_key(|same| same.len()).map_or(0.0, |same| same[0])
    }
}

#[derive(Clone, Copy, Default)]
struct Split {
    gain: f64,
    left_rows: usize,
}

struct Grower<'a> {
    sample: &'a Sample,
    targets: &'a [f64],
    classes: Option<usize>,
    leaf_rows: usize,
    /// A node's rows lie in the same range of each list, in that column's order.
    sorted: Vec<Vec<Entry>>,
    /// Each class's rows to the left and the right of a split.
    counts: Vec<[usize; 2]>,
    goes_left: Vec<bool>,
    tree: Tree,
}

impl Grower<'_> {
    fn grow(&mut self, node: Range<usize>, held_out: Vec<usize>, depth: u32) {
        let targets: Vec<f64> =
            self.sorted[0][node.clone()].iter().map(|entry| self.targets[entry.row as usize]).collect();
        let is_open =
            depth > 0 && node.len() >= 2 * self.leaf_rows && targets.iter().any(|&t| t != targets[0]);
        let splits = if is_open { self.best_splits(&node, &targets) } else { Vec::new() };
        let gain = splits.iter().fold(0.0, |best, split| split.gain.max(best));
        let tied: Vec<usize> = (0..splits.len()).filter(|&j| splits[j].gain > gain * (1.0 - TIE)).collect();
        // The rows beside a split choose among ties, since the order of the columns must not.
        let beside =
            |j: usize| [1, 0].map(|back| self.sorted[j][node.start + splits[j].left_rows - back].row);
        let Some(column) = tied.iter().copied().min_by_key(|&j| beside(j)) else {
            let guess = Tree::guess(targets, self.classes);
            held_out.iter().for_each(|row| self.tree.predictions[row - self.sample.fitted] = guess);
            return;
        };
        // Sharing the credit keeps the first of two equal columns from seeming to hold the factor alone.
        tied.iter().for_each(|&j| self.tree.gains[j] += gain / tied.len() as f64);

        let (middle, values) =
            (node.start + splits[column].left_rows, self.sample.codes.col_as_slice(column));
        let [below, above] = beside(column).map(|row| values[row as usize]);
        let (left, right) = held_out.into_iter().partition(|&row| values[row] <= below.midpoint(above));
        self.partition(&node, column, middle);
        self.grow(node.start..middle, left, depth - 1);
        self.grow(middle..node.end, right, depth - 1);
    }

    /// Each column's best split of a node that has these `targets`.
    fn best_splits(&mut self, node: &Range<usize>, targets: &[f64]) -> Vec<Split> {
        let (rows, n_log_n) = (node.len(), &self.sample.n_log_n);
        let lists = self.sorted.iter().map(|list| &list[node.clone()]);
        if self.classes.is_none() {
            let centre = mean(targets.iter().copied());
            let best = lists.map(|list| {
                let mut sum = 0.0;
                best_split(list, self.leaf_rows, |row, left| {
                    sum += self.targets[row] - centre;
                    sum * sum * rows as f64 / (left * (rows - left)) as f64
                })
            });
            return best.collect();
        }
        let best = lists.map(|list| {
            targets.iter().for_each(|&class| self.counts[class as usize] = [0; 2]);
            targets.iter().for_each(|&class| self.counts[class as usize][1] += 1);
            let mut sum = n_log_n[rows];
            best_split(list, self.leaf_rows, |row, left| {
                let counts = &mut self.counts[self.targets[row] as usize];
                let [before, after] = *counts;
                *counts = [before + 1, after - 1];
                sum += n_log_n[before + 1] - n_log_n[before] + n_log_n[after - 1] - n_log_n[after];
                sum - n_log_n[left] - n_log_n[rows - left]
            })
        });
        best.collect()
    }

    /// Moves the rows that come before `middle` in `column` to the front of the node in every list.
    fn partition(&mut self, node: &Range<usize>, column: usize, middle: usize) {
        for place in node.clone() {
            self.goes_left[self.sorted[column][place].row as usize] = place < middle;
        }
        let mut before = Vec::with_capacity(node.len());
        for list in &mut self.sorted {
            before.clear();
            before.extend_from_slice(&list[node.clone()]);
            let mut next = [middle, node.start];
            for &entry in &before {
                let place = &mut next[usize::from(self.goes_left[entry.row as usize])];
                list[*place] = entry;
                *place += 1;
            }
        }
    }
}

/// `move_left` takes each row in turn with the number now on the left, and gives the gain of splitting there.
fn best_split(list: &[Entry], leaf_rows: usize, mut move_left: impl FnMut(usize, usize) -> f64) -> Split {
    let mut best = Split::default();
    for left_rows in 1..=list.len() - leaf_rows {
        let (last, next) = (list[left_rows - 1], list[left_rows]);
        let gain = move_left(last.row as usize, left_rows);
        if gain > best.gain * (1.0 + TIE) && left_rows >= leaf_rows && last.rank != next.rank {
            best = Split { gain, left_rows };
        }
    }
    best
}
