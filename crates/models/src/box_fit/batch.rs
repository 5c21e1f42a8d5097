//! A few short columns. A library's products would spend longer preparing for them than multiplying.

use causalrep_metrics::Matrix;

pub(super) const ROWS: usize = 256;
/// Sums that run side by side.
const LANES: usize = 16;

#[derive(Clone)]
pub(super) struct Batch(pub Vec<[f32; ROWS]>);

impl Batch {
    /// All rows of `x`, going round again to fill the last batch.
    pub fn cut(x: &Matrix) -> Vec<Self> {
        let column = |first: usize, j: usize| std::array::from_fn(|i| x[((first + i) % x.nrows(), j)] as f32);
        (0..x.nrows())
            .step_by(ROWS)
            .map(|first| Self((0..x.ncols()).map(|j| column(first, j)).collect()))
            .collect()
    }

    /// `self · map`, with the row `offset` added if there is one.
    pub fn times(&self, map: &Matrix, offset: Option<&Matrix>) -> Self {
        let column = |j: usize| {
            let mut sums = [offset.map_or(0.0, |offset| offset[(0, j)] as f32); ROWS];
            for (values, &weight) in self.0.iter().zip(map.col_as_slice(j)) {
                sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight as f32 * value);
            }
            sums
        };
        Self((0..map.ncols()).map(column).collect())
    }

    /// `selfᵀ · other`
    pub fn cross(&self, other: &Self) -> Matrix {
        Matrix::from_fn(self.0.len(), other.0.len(), |i, j| {
            let mut sums = [0.0_f32; LANES];
            for (left, right) in
                self.0[i].as_chunks::<LANES>().0.iter().zip(other.0[j].as_chunks::<LANES>().0)
            {
                (0..LANES).for_each(|lane| sums[lane] += left[lane] * right[lane]);
            }
            sums.iter().sum::<f32>().into()
        })
    }

    /// As a row.
    pub fn sums(&self) -> Matrix {
        Self(vec![[1.0; ROWS]]).cross(self)
    }

    pub fn map(mut self, change: impl Fn(f32) -> f32) -> Self {
        self.0.as_flattened_mut().iter_mut().for_each(|value| *value = change(*value));
        self
    }

    /// Each column with one of `other`, whose columns are taken in turn.
    pub fn join(mut self, other: &Self, join: impl Fn(f32, f32) -> f32) -> Self {
        for (own, other) in self.0.iter_mut().zip(other.0.iter().cycle()) {
            own.iter_mut().zip(other).for_each(|(own, &other)| *own = join(*own, other));
        }
        self
    }
}
