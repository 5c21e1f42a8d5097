//! Nearest-row queries, on a k-d tree whose nodes are wide enough for the compiler to vectorise.

use rayon::prelude::*;

use super::scaled::Scaled;

/// The rows in a leaf, and the children of any other node.
const LANES: usize = 16;
/// The rows that decide which column to split.
const SAMPLE: usize = 24;
/// Fewer rows than this are not worth another thread.
const PARALLEL_ROWS: usize = 2048;

type Lanes = [f32; LANES];

/// Scaled rows, grouped with their neighbours. Single precision rules rows out, and double measures the rest.
pub(super) struct Tree {
    width: usize,
    /// Row by row.
    values: Vec<f64>,
    /// For each leaf and column, the values of its rows.
    leaves: Vec<Lanes>,
    /// For each height, node and column, the least and the largest value in each child.
    boxes: Vec<Vec<[Lanes; 2]>>,
}

/// A row of a [`Tree`], and its squared distance from some point.
#[derive(Clone, Copy)]
pub(super) struct Neighbour {
    pub row: usize,
    pub distance: f64,
}

impl Tree {
    /// Holds `rows`, of which there is at least one. Once `hurry` is true, queries stay right but get slower.
    pub fn new(codes: &Scaled, rows: Vec<usize>, hurry: &(impl Fn() -> bool + Sync)) -> Self {
        let width = codes.width();
        let mut rows: Vec<(f64, usize)> = rows.into_iter().map(|row| (0.0, row)).collect();
        group(codes, &mut rows, hurry);
        let mut values = vec![0.0; rows.len() * width];
        let mut leaves = vec![[f32::INFINITY; LANES]; rows.len().div_ceil(LANES) * width];
        let parts =
            (leaves.par_chunks_mut(width), values.par_chunks_mut(LANES * width), rows.par_chunks(LANES));
        parts.into_par_iter().with_min_len(PARALLEL_ROWS / LANES).for_each(|(leaf, values, rows)| {
            for (column, lanes) in leaf.iter_mut().enumerate() {
                for (lane, &(_, row)) in rows.iter().enumerate() {
                    values[lane * width + column] = codes.get(row, column);
                    lanes[lane] = values[lane * width + column] as f32;
                }
            }
        });
        let mut boxes = vec![enclose(&leaves, width, |values| [values, values])];
        while let Some(below) = boxes.last().filter(|below| below.len() > width) {
            boxes.push(enclose(below, width, |[low, high]| [low, high]));
        }
        Self { width, values, leaves, boxes }
    }

    /// The values of a row.
    pub fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.width..][..self.width]
    }

    /// How far `row` is from `point`.
    fn neighbour(&self, row: usize, point: &[f64]) -> Neighbour {
        Neighbour { row, distance: self.row(row).iter().zip(point).map(|(a, b)| (a - b) * (a - b)).sum() }
    }

    /// The row nearest to `point`, or else the first found whose squared distance is at most `enough`.
    pub fn nearest(&self, point: &[f64], enough: f64) -> Neighbour {
        self.improve(point, 0, enough, 0)
    }

    /// As [`Self::nearest`], but it starts from `row` and scans some `leaves` before it settles for `enough`.
    pub fn improve(&self, point: &[f64], row: usize, enough: f64, leaves: usize) -> Neighbour {
        let (found, rough) = (self.neighbour(row, point), point.iter().map(|&x| x as f32).collect());
        let mut query = Query { tree: self, point, rough, enough, leaves, found, limit: 0.0 };
        query.accept(found);
        query.visit(self.boxes.len() - 1, 0);
        query.found
    }
}

struct Query<'a> {
    tree: &'a Tree,
    point: &'a [f64],
    rough: Vec<f32>,
    enough: f64,
    /// How many more to scan before settling.
    leaves: usize,
    found: Neighbour,
    /// A row that single precision puts this far away, squared, is no nearer than the one found.
    limit: f32,
}

impl Query<'_> {
    fn accept(&mut self, found: Neighbour) {
        // The rounding of the values, and then of their sum.
        let (width, rounding) = (self.point.len() as f64, f64::from(f32::EPSILON));
        let limit =
            (found.distance.sqrt() + rounding * width.sqrt()).powi(2) * (1.0 + rounding * (width + 4.0));
        (self.found, self.limit) = (found, limit as f32);
    }

    fn visit(&mut self, height: usize, node: usize) {
        let distances = to_boxes(&self.tree.boxes[height][node * self.tree.width..], &self.rough);
        // Floats that are not negative order as their bits do; the lowest bits make way for the lane.
        let mut keys: [i32; LANES] =
            std::array::from_fn(|lane| (distances[lane].to_bits() as usize & !(LANES - 1) | lane) as i32);
        while self.leaves > 0 || self.found.distance > self.enough {
            let key = keys.into_iter().fold(i32::MAX, i32::min) as usize;
            let lane = key % LANES;
            if key - lane >= self.limit.to_bits() as usize {
                return;
            }
            keys[lane] = i32::MAX;
            match height {
                0 => self.scan(node * LANES + lane),
                _ => self.visit(height - 1, node * LANES + lane),
            }
        }
    }

    fn scan(&mut self, leaf: usize) {
        self.leaves = self.leaves.saturating_sub(1);
        let distances = to_rows(&self.tree.leaves[leaf * self.tree.width..], &self.rough);
        if distances.iter().fold(false, |any, &distance| any | (distance < self.limit)) {
            for (lane, distance) in distances.into_iter().enumerate() {
                if distance < self.limit
                    && let neighbour = self.tree.neighbour(leaf * LANES + lane, self.point)
                    && neighbour.distance < self.found.distance
                {
                    self.accept(neighbour);
                }
            }
        }
    }
}

// Inlined, these two are not vectorised.
#[inline(never)]
fn to_rows(leaf: &[Lanes], point: &[f32]) -> Lanes {
    leaf.iter().zip(point).fold([0.0; LANES], |sums, (values, x)| {
        std::array::from_fn(|lane| sums[lane] + (x - values[lane]) * (x - values[lane]))
    })
}

#[inline(never)]
fn to_boxes(node: &[[Lanes; 2]], point: &[f32]) -> Lanes {
    node.iter().zip(point).fold([0.0; LANES], |sums, ([low, high], &x)| {
        std::array::from_fn(|lane| {
            let offset = x - lesser(greater(x, low[lane]), high[lane]);
            sums[lane] + offset * offset
        })
    })
}

// Unlike the floats' own `min` and `max`, each of these is one instruction.
pub(super) fn lesser<T: PartialOrd>(a: T, b: T) -> T {
    if a < b { a } else { b }
}

pub(super) fn greater<T: PartialOrd>(a: T, b: T) -> T {
    if a > b { a } else { b }
}

/// Orders rows so that each node's are neighbours. The floats are room for sort keys.
fn group(codes: &Scaled, rows: &mut [(f64, usize)], hurry: &(impl Fn() -> bool + Sync)) {
    let large = rows.len() >= PARALLEL_ROWS;
    if rows.len() <= LANES || large && hurry() {
        return;
    }
    let variance = |column: usize| {
        let sample = rows.iter().step_by(rows.len().div_ceil(SAMPLE)).map(|&(_, row)| codes.get(row, column));
        let (count, sum, squares) = sample.fold((0.0, 0.0, 0.0), |(n, a, b), x| (n + 1.0, a + x, b + x * x));
        (column, squares - sum * sum / count)
    };
    let widest = (0..codes.width()).map(variance).max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(j, _)| j);
    rows.iter_mut().for_each(|(key, row)| *key = codes.raw(*row, widest));
    let child = LANES.pow((rows.len() - 1).ilog(LANES));
    let middle = rows.len().div_ceil(child) / 2 * child;
    rows.select_nth_unstable_by(middle, |a, b| a.0.total_cmp(&b.0));
    let (left, right) = rows.split_at_mut(middle);
    if large {
        rayon::join(|| group(codes, left, hurry), || group(codes, right, hurry));
    } else {
        group(codes, left, hurry);
        group(codes, right, hurry);
    }
}

/// The boxes of the nodes above `children`. A missing child is infinitely far from everything.
fn enclose<T>(children: &[T], width: usize, ends: impl Fn(&T) -> [&Lanes; 2]) -> Vec<[Lanes; 2]> {
    let empty = [[f32::INFINITY; LANES], [f32::NEG_INFINITY; LANES]];
    let mut boxes = vec![empty; (children.len() / width).div_ceil(LANES) * width];
    for (child, columns) in children.chunks(width).enumerate() {
        for ([low, high], column) in boxes[child / LANES * width..].iter_mut().zip(columns) {
            let [lows, highs] = ends(column);
            low[child % LANES] = lows.iter().copied().fold(f32::INFINITY, lesser);
            high[child % LANES] =
                highs.iter().copied().filter(|&x| x <= 1.0).fold(f32::NEG_INFINITY, greater);
        }
    }
    boxes
}
