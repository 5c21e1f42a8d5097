//! The axes in which a code fits the smallest box.
//!
//! Support is independent when the rows fill the box of their columns' ranges. A linear map scales the
//! rows' volume by its determinant, so the best one has the least product of ranges over determinant.
//! An outlier can only widen a range, and the map can be undone, so neither outliers nor collapse pay.

use std::f64::consts::PI;

use causalrep_metrics::Matrix;
use rayon::prelude::*;

/// Directions tried in the plane of two columns. Even, so that both columns are among them.
const ANGLES: usize = 60;
const MOST_SWEEPS: usize = 6;

/// The `[d, d]` map of `codes` to new columns, found two columns at a time. Its own columns have length 1.
///
/// A range runs between the means of the `tail` share of rows at each end. A pair is moved only if
/// its box shrinks by `least_gain`, so that a round cloud keeps the axes it came with.
pub fn smallest_box(codes: &Matrix, tail: f64, least_gain: f64) -> Matrix {
    let (rows, width) = codes.shape();
    let mut map = Matrix::identity(width, width);
    let mut codes = codes.clone();
    let ends = ((tail * rows as f64) as usize).clamp(1, (rows / 2).max(1));
    for _ in 0..MOST_SWEEPS * usize::from(rows > 2) {
        let mut moved = false;
        for pair in (0..width).flat_map(|second| (0..second).map(move |first| [first, second])) {
            let Some(turn) = best_turn(pair.map(|j| codes.col_as_slice(j)), ends, least_gain) else {
                continue;
            };
            for matrix in [&mut codes, &mut map] {
                for i in 0..matrix.nrows() {
                    let [a, b] = pair.map(|j| matrix[(i, j)]);
                    pair.iter().zip(turn).for_each(|(&j, [x, y])| matrix[(i, j)] = a * x + b * y);
                }
            }
            moved = true;
        }
        if !moved {
            break;
        }
    }
    let lengths: Vec<f64> = map.col_iter().map(|column| column.norm_l2()).collect();
    Matrix::from_fn(width, width, |i, j| map[(i, j)] / lengths[j])
}

/// The two directions whose ranges bound the least area, each nearest the column that it replaces.
fn best_turn(columns: [&[f64]; 2], ends: usize, least_gain: f64) -> Option<[[f64; 2]; 2]> {
    let ranges = columns.map(|column| range(column.to_vec(), ends));
    if !ranges.iter().all(|range| range.is_normal()) {
        return None;
    }
    let angle = |step: usize| PI * step as f64 / ANGLES as f64;
    let direction = |step| [angle(step).cos() / ranges[0], angle(step).sin() / ranges[1]];
    let along = |[x, y]: [f64; 2]| columns[0].iter().zip(columns[1]).map(|(a, b)| a * x + b * y).collect();
    let widths: Vec<f64> =
        (0..ANGLES).into_par_iter().map(|step| range(along(direction(step)), ends)).collect();
    let area = |[a, b]: [usize; 2]| widths[a] * widths[b] / angle(b - a).sin();
    let pairs = (0..ANGLES).flat_map(|b| (0..b).map(move |a| [a, b]));
    let mut best = pairs.min_by(|&one, &other| area(one).total_cmp(&area(other)))?;
    // The present axes bound an area of 1. A vanishing one means that the columns are copies.
    if !(1e-3..1.0 - least_gain).contains(&area(best)) {
        return None;
    }
    best.sort_by_key(|step| std::cmp::Reverse(step.abs_diff(ANGLES / 2)));
    Some(best.map(direction))
}

fn range(mut values: Vec<f64>, ends: usize) -> f64 {
    let (count, mean) = (values.len(), |values: &[f64]| values.iter().sum::<f64>() / ends as f64);
    values.select_nth_unstable_by(ends - 1, f64::total_cmp);
    values[ends..].select_nth_unstable_by(count - 2 * ends, f64::total_cmp);
    mean(&values[count - ends..]) - mean(&values[..ends])
}

#[cfg(test)]
mod tests {
    use causalrep_metrics::linalg;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn it_undoes_a_mixing_of_correlated_factors_that_fill_a_box() {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(0);
        // Half of the rows lie on the diagonal, so decorrelating would find other axes.
        let rows = (0..4000).flat_map(|row| {
            let own: [f64; 3] = random.random();
            if row % 2 == 0 { own } else { [own[0]; 3] }
        });
        let factors = linalg::from_rows(&rows.collect::<Vec<_>>(), 3);
        let mixing = linalg::from_rows(&[1.0, 0.4, -0.3, -0.5, 2.0, 0.3, 0.2, -0.6, 0.9], 3);
        let undone = &mixing * smallest_box(&(&factors * &mixing), 0.01, 0.01);
        for column in undone.col_iter() {
            assert!(column.norm_max() > 0.99 * column.norm_l2(), "{undone:?}");
        }
    }

    #[test]
    fn constant_columns_copies_and_tiny_samples_are_left_alone() {
        let codes = Matrix::from_fn(50, 3, |i, j| if j == 2 { 7.0 } else { i as f64 });
        assert_eq!(smallest_box(&codes, 0.01, 0.0), Matrix::identity(3, 3));
        assert_eq!(smallest_box(&Matrix::zeros(1, 2), 0.01, 0.0), Matrix::identity(2, 2));
    }
}
