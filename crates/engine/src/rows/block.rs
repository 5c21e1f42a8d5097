//! Statistics of the input columns over some rows, without holding those rows as floats.

use std::cell::OnceCell;

use causalrep_data::Inputs;
use causalrep_metrics::linalg::{self, Matrix, Operator};

use crate::error::Error;

/// Values held as floats at once.
const CHUNK_VALUES: usize = 1 << 19;
/// A column that varies less than this is constant but for rounding.
const LEAST_VARIANCE: f64 = 1e-10;

pub(crate) struct Block<'a> {
    inputs: &'a Inputs,
    pub rows: &'a [usize],
    moments: OnceCell<[Vec<f64>; 2]>,
}

impl<'a> Block<'a> {
    pub fn new(inputs: &'a Inputs, rows: &'a [usize]) -> Self {
        Self { inputs, rows, moments: OnceCell::new() }
    }

    pub fn variances(&self) -> &[f64] {
        &self.measured()[1]
    }

    /// The distinct input columns `wanted`.
    pub fn columns(&self, wanted: &[usize]) -> Matrix {
        let mut places = vec![None; self.inputs.width()];
        wanted.iter().enumerate().for_each(|(place, &column)| places[column] = Some(place));
        let mut found = Matrix::zeros(self.rows.len(), wanted.len());
        for (i, &row) in self.rows.iter().enumerate() {
            self.inputs.visit(row, |column, value| {
                if let Some(place) = places[column] {
                    found[(i, place)] = value.into();
                }
            });
        }
        found
    }

    /// The correlation of each input column with each of `targets`: `[inputs, targets]`.
    pub fn correlations(&self, targets: &Matrix) -> Matrix {
        let [mean, spread] = targets.moments();
        let sums = self.transposed_times(&linalg::minus(targets, &mean));
        let variances = self.variances();
        let rows = self.rows.len() as f64;
        Matrix::from_fn(sums.nrows(), sums.ncols(), |j, k| {
            let varies = variances[j].min(spread[k]) > LEAST_VARIANCE;
            if varies { sums[(j, k)] / rows / (variances[j] * spread[k]).sqrt() } else { 0.0 }
        })
    }

    /// The share of each input column's variance that `regressors` explain together.
    pub fn explained(&self, regressors: &Matrix) -> Result<Vec<f64>, Error> {
        let correlations = self.correlations(&linalg::whitened(regressors)?);
        Ok(correlations.row_iter().map(|row| row.squared_norm_l2()).collect())
    }

    fn measured(&self) -> &[Vec<f64>; 2] {
        self.moments.get_or_init(|| {
            let [mut means, mut variances] = [(); 2].map(|()| vec![0.0; self.inputs.width()]);
            for &row in self.rows {
                self.inputs.visit(row, |column, value| {
                    means[column] += f64::from(value);
                    variances[column] += f64::from(value).powi(2);
                });
            }
            for (mean, variance) in means.iter_mut().zip(&mut variances) {
                *mean /= self.rows.len() as f64;
                *variance = (*variance / self.rows.len() as f64 - *mean * *mean).max(0.0);
            }
            [means, variances]
        })
    }

    /// Calls `take` with the place of each chunk's first row, and the chunk's values.
    fn for_each_chunk(&self, mut take: impl FnMut(usize, &[f64])) {
        let size = CHUNK_VALUES.div_ceil(self.inputs.width());
        for (index, rows) in self.rows.chunks(size).enumerate() {
            take(index * size, &self.inputs.batch(rows).into_iter().map(f64::from).collect::<Vec<_>>());
        }
    }
}

impl Operator for Block<'_> {
    fn size(&self) -> [usize; 2] {
        [self.rows.len(), self.inputs.width()]
    }

    fn times(&self, right: &Matrix) -> Matrix {
        // Sparse products work on transposes, whose columns are contiguous.
        if let Inputs::Sparse(_) = self.inputs {
            let mut sums = Matrix::zeros(right.ncols(), self.rows.len());
            let right = right.transpose().to_owned();
            for (i, &row) in self.rows.iter().enumerate() {
                let sum = sums.col_as_slice_mut(i);
                self.inputs.visit(row, |column, value| add(sum, value, right.col_as_slice(column)));
            }
            return sums.transpose().to_owned();
        }
        let mut found = Matrix::zeros(self.rows.len(), right.ncols());
        self.for_each_chunk(|first, values| {
            let part = linalg::product(linalg::row_major(values, right.nrows()), right.as_ref());
            found.subrows_mut(first, part.nrows()).copy_from(part);
        });
        found
    }

    fn transposed_times(&self, right: &Matrix) -> Matrix {
        let width = self.inputs.width();
        if let Inputs::Sparse(_) = self.inputs {
            let mut sums = Matrix::zeros(right.ncols(), width);
            let right = right.transpose().to_owned();
            for (i, &row) in self.rows.iter().enumerate() {
                let part = right.col_as_slice(i);
                self.inputs.visit(row, |column, value| add(sums.col_as_slice_mut(column), value, part));
            }
            return sums.transpose().to_owned();
        }
        let mut sums = Matrix::zeros(width, right.ncols());
        self.for_each_chunk(|first, values| {
            let chunk = linalg::row_major(values, width);
            sums += linalg::product(chunk.transpose(), right.subrows(first, chunk.nrows()));
        });
        sums
    }

    fn moments(&self) -> [Vec<f64>; 2] {
        self.measured().clone()
    }
}

fn add(sums: &mut [f64], times: f32, values: &[f64]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += f64::from(times) * value);
}

/// The places of the `count` values of largest size, largest first.
pub(crate) fn largest(values: &[f64], count: usize) -> Vec<usize> {
    let mut places: Vec<usize> = (0..values.len()).filter(|&place| values[place] != 0.0).collect();
    places.sort_by(|&a, &b| values[b].abs().total_cmp(&values[a].abs()));
    places.truncate(count);
    places
}

#[cfg(test)]
mod tests {
    use causalrep_data::{Dense, Sparse, stream};
    use rand::RngExt;

    use super::*;

    #[test]
    fn dense_and_sparse_rows_multiply_as_their_matrix_does() {
        // Wide enough for several chunks.
        let mut random = stream(0, "block");
        let width = 70_000;
        let rows = [11, 2, 5, 7, 0, 1, 3, 9, 10];
        let values: Vec<f32> = (0..12 * width).map(|_| random.random_range(-3.0_f32..1.0).max(0.0)).collect();
        let mut sparse = Sparse::new(width);
        for row in values.chunks(width) {
            sparse.push((0..).zip(row.iter().copied()).filter(|entry| entry.1 != 0.0));
        }
        let x = linalg::select(&linalg::from_rows(&values, width), &rows);
        let [right, left] = [width, rows.len()].map(|size| Matrix::from_fn(size, 2, |_, _| random.random()));
        for inputs in [Inputs::Sparse(sparse), Inputs::Dense(Dense::new(width, values).unwrap())] {
            let block = Block::new(&inputs, &rows);
            assert!((block.times(&right) - x.times(&right)).norm_max() < 1e-8);
            assert!((block.transposed_times(&left) - x.transposed_times(&left)).norm_max() < 1e-10);
            let first = block.columns(&largest(block.variances(), 3));
            let expected = causalrep_metrics::r_squared(&first, &left, &[1.0; 9]).unwrap()[0];
            assert!(
                (block.explained(&left).unwrap()[largest(block.variances(), 1)[0]] - expected).abs() < 1e-6
            );
        }
    }
}
