//! Lloyd's algorithm, from a k-means++ start.

use causalrep_metrics::linalg::{self, Matrix, Operator};
use rand::distr::weighted::WeightedIndex;
use rand::{Rng, RngExt};

/// `[columns, count]`: the centres after so many `steps`. `x` has at least one row.
pub fn centres(x: &Matrix, count: usize, steps: usize, random: &mut impl Rng) -> Matrix {
    let mut seeds = vec![random.random_range(0..x.nrows())];
    let mut distances = vec![f64::INFINITY; x.nrows()];
    let squares = Vec::from_iter(x.row_iter().map(|row| row.squared_norm_l2()));
    while let Some(&last) = seeds.last().filter(|_| seeds.len() < count) {
        let products = x.times(&x.subrows(last, 1).transpose().to_owned());
        for (row, distance) in distances.iter_mut().enumerate() {
            *distance = distance.min((squares[row] + squares[last] - 2.0 * products[(row, 0)]).max(0.0));
        }
        // This fails only when every row already is a centre.
        let Ok(far_rows) = WeightedIndex::new(&distances) else { break };
        seeds.push(random.sample(&far_rows));
    }
    let mut centres = linalg::select(x, &seeds).transpose().to_owned();
    for _ in 0..steps {
        let members = linalg::one_hot(&nearest(x, &centres), seeds.len());
        let sums = x.transposed_times(&members);
        for (cluster, size) in members.col_iter().map(|column| column.sum()).enumerate() {
            if size > 0.0 {
                centres.col_mut(cluster).copy_from(sums.col(cluster) / size);
            }
        }
    }
    centres
}

/// The place of the nearest of the `centres` to each row of `x`.
fn nearest(x: &Matrix, centres: &Matrix) -> Vec<usize> {
    let halves = Vec::from_iter(centres.col_iter().map(|centre| centre.squared_norm_l2() / 2.0));
    linalg::argmax(&linalg::minus(&x.times(centres), &halves))
}

/// The cluster of each row of `x`, under `count`. They are fitted to the `sample`, which has at least one row.
pub fn k_means(
    x: &Matrix,
    sample: &[usize],
    [count, steps]: [usize; 2],
    random: &mut impl Rng,
) -> Vec<usize> {
    nearest(x, &centres(&linalg::select(x, sample), count, steps, random))
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn blobs_are_found_in_rows_beyond_the_sample_and_equal_rows_are_one_cluster() {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(0);
        let x = Matrix::from_fn(300, 3, |i, j| 20.0 * f64::from(i % 3 == j) + random.random::<f64>());
        let found = k_means(&x, &Vec::from_iter(0..100), [3, 8], &mut random);
        assert!((0..300).all(|row| (0..3).all(|first| (found[row] == found[first]) == (row % 3 == first))));
        assert_eq!(k_means(&Matrix::ones(4, 2), &[0, 1, 2], [3, 8], &mut random), [0; 4]);
    }
}
