use std::cmp::Ordering;

use rand::Rng;
use rand::seq::SliceRandom;

use super::column::on_unit_scale;
use crate::Matrix;

/// The steps in which a distance from the middle of a column is counted.
const STEPS: f64 = (1 << 20) as f64;

/// A random order of the rows of `codes` that does not depend on the order they came in. Apart from ties,
/// neither does it depend on the order or the scale of the columns. `labels` tell equal rows apart.
pub fn drawn_order(codes: &Matrix, labels: &[&[f64]], random: &mut impl Rng) -> Vec<usize> {
    let columns = || (0..codes.ncols()).map(|j| codes.col_as_slice(j));
    // Whole numbers, so that the sum is the same in any order.
    let mut keys = vec![0_u64; codes.nrows()];
    for column in columns() {
        for (key, share) in keys.iter_mut().zip(on_unit_scale(column).0) {
            *key += ((share - 0.5).abs() * STEPS).round() as u64;
        }
    }
    let by_values = |a: usize, b: usize| {
        let mut orders = columns()
            .chain(labels.iter().copied())
            .map(|values| values.get(a).zip(values.get(b)).map_or(Ordering::Equal, |(a, b)| a.total_cmp(b)));
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    };
    let mut rows: Vec<usize> = (0..codes.nrows()).collect();
    rows.sort_unstable_by(|&a, &b| keys[a].cmp(&keys[b]).then_with(|| by_values(a, b)));
    rows.shuffle(random);
    rows
}
