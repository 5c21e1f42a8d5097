//! The searches behind the support penalties. They run on the host, without gradients, and give rows.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Rows compared at once: enough to fill a vector register twice.
const LANES: usize = 16;

/// The rows of `column` from its least value to its largest.
pub(crate) fn order(column: &[f32]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..column.len()).collect();
    order.sort_by(|&a, &b| column[a].total_cmp(&column[b]));
    order
}

/// Rows in blocks, column by column, filled up with copies of the last.
struct Blocks {
    width: usize,
    rows: usize,
    values: Vec<[f32; LANES]>,
}

impl Blocks {
    fn new(columns: &[&[f32]]) -> Self {
        let rows = columns[0].len();
        let block = |start: usize| {
            columns.iter().map(move |column| std::array::from_fn(|lane| column[(start + lane).min(rows - 1)]))
        };
        Self { width: columns.len(), rows, values: (0..rows).step_by(LANES).flat_map(block).collect() }
    }

    /// The squared distances from `point` to the rows of each block.
    fn distances<'a>(&'a self, point: &'a [f32]) -> impl Iterator<Item = [f32; LANES]> + 'a {
        self.values.chunks_exact(self.width).map(move |block| {
            let mut sums = [0.0; LANES];
            for (values, at) in block.iter().zip(point) {
                sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += (value - at) * (value - at));
            }
            sums
        })
    }

    /// The squared distance to the nearest row, unless that is under `floor`.
    fn gap(&self, point: &[f32], floor: f32) -> Option<f32> {
        let mut least = [f32::INFINITY; LANES];
        for sums in self.distances(point) {
            if floor > 0.0 && sums.iter().fold(false, |near, &sum| near | (sum < floor)) {
                return None;
            }
            least
                .iter_mut()
                .zip(sums)
                .for_each(|(least, sum)| *least = if sum < *least { sum } else { *least });
        }
        least.into_iter().reduce(f32::min)
    }

    fn nearest(&self, point: &[f32]) -> usize {
        let distances = self.distances(point).flatten().take(self.rows).enumerate();
        distances.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(row, _)| row)
    }
}

/// The probe that only `skipped` others exceed in distance from the rows, and its nearest row.
pub(crate) fn ranked_probe(columns: &[&[f32]], probes: &[f32], skipped: usize) -> (usize, usize) {
    let (blocks, width) = (Blocks::new(columns), columns.len());
    // Positive floats are ordered as their bits are.
    let (mut farthest, mut floor) = (BinaryHeap::new(), 0.0);
    for (index, probe) in probes.chunks_exact(width).enumerate() {
        let Some(gap) = blocks.gap(probe, floor) else { continue };
        farthest.push(Reverse((gap.to_bits(), index)));
        if farthest.len() > skipped + 1 {
            farthest.pop();
            floor = farthest.peek().map_or(floor, |least| f32::from_bits(least.0.0));
        }
    }
    let probe = farthest.peek().map_or(0, |least| least.0.1);
    (probe, blocks.nearest(&probes[probe * width..][..width]))
}

/// Of the points that take one value from each column, the one farthest from every row: the two rows
/// that its values come from, and its nearest row. `orders` are the columns' [`order`].
pub(crate) fn emptiest_pair(columns: [&[f32]; 2], orders: [&[usize]; 2]) -> [usize; 3] {
    let (blocks, last) = (Blocks::new(&columns), columns[0].len() - 1);
    let at = |places: [usize; 2]| [0, 1].map(|axis| columns[axis][orders[axis][places[axis]]]);
    let gap = |places| blocks.gap(&at(places), 0.0).map_or(0.0, f32::sqrt);
    let corners = [[0, 0], [0, last], [last, 0], [last, last]].map(|places| (gap(places), places));
    let mut best =
        corners.into_iter().fold(corners[0], |best, corner| if corner.0 > best.0 { corner } else { best });
    let mut boxes = vec![([0_usize, 0], [last, last])];
    while let Some((low, high)) = boxes.pop() {
        let middle = [0, 1].map(|axis| low[axis].midpoint(high[axis]));
        let (found, [from, centre, to]) = (gap(middle), [low, middle, high].map(at));
        if found > best.0 {
            best = (found, middle);
        }
        // No point of a box is farther from the rows than its middle is, plus the way there.
        let reach = [0, 1].map(|axis| (centre[axis] - from[axis]).max(to[axis] - centre[axis]));
        if found + reach[0].hypot(reach[1]) > best.0 && best.0.is_finite() {
            let axis = usize::from(reach[1] > reach[0]);
            let (mut end, mut start) = (high, low);
            (end[axis], start[axis]) = (middle[axis], middle[axis] + 1);
            if start[axis] <= high[axis] {
                boxes.extend([(low, end), (start, high)]);
            }
        }
    }
    [orders[0][best.1[0]], orders[1][best.1[1]], blocks.nearest(&at(best.1))]
}
