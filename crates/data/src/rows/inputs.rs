//! What a network reads: rows of numbers, kept in the form that takes least memory.

use std::borrow::Cow;

use rayon::prelude::*;

use super::images::{Images, Pixels};
use crate::error::DataError;
use crate::store::Store;

const BYTE: f32 = 1.0 / 255.0;
/// The least of a batch that is worth handing to another thread.
const MIN_SHARED_VALUES: usize = 1 << 16;

/// Rows of `width` values.
#[derive(Debug, Clone, PartialEq)]
pub struct Dense {
    width: usize,
    values: Store<f32>,
}

impl Dense {
    /// Wraps `values`, which must hold a whole number of rows.
    pub fn new(width: usize, values: Vec<f32>) -> Result<Self, DataError> {
        Self::stored(width, Store::Memory(values))
    }

    pub(crate) fn stored(width: usize, values: Store<f32>) -> Result<Self, DataError> {
        if width == 0 || !values.len().is_multiple_of(width) {
            let count = values.len();
            return Err(DataError::Unavailable(format!("{count} values are not whole rows of {width}")));
        }
        Ok(Self { width, values })
    }

    pub(crate) fn width(&self) -> usize {
        self.width
    }

    /// The values of `row`.
    pub fn row(&self, row: usize) -> Cow<'_, [f32]> {
        self.values.row(row, self.width)
    }
}

/// Rows that are mostly zero.
#[derive(Debug, Clone, PartialEq)]
pub struct Sparse {
    width: usize,
    /// Row `i` is `entries[starts[i]..starts[i + 1]]`.
    starts: Vec<usize>,
    entries: Vec<(u32, f32)>,
}

impl Sparse {
    /// No rows yet, of `width` columns.
    pub fn new(width: usize) -> Self {
        Self { width, starts: vec![0], entries: Vec::new() }
    }

    /// Adds a row, given as distinct columns and their values. Columns past the width are left out.
    pub fn push(&mut self, row: impl IntoIterator<Item = (u32, f32)>) {
        let width = self.width;
        self.entries.extend(row.into_iter().filter(|&(column, _)| (column as usize) < width));
        self.starts.push(self.entries.len());
    }

    pub(crate) fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    pub(crate) fn width(&self) -> usize {
        self.width
    }

    /// The columns that `row` has, and their values.
    pub fn row(&self, row: usize) -> &[(u32, f32)] {
        &self.entries[self.starts[row]..self.starts[row + 1]]
    }
}

/// Preprocessed rows. Methods that take a row expect it to be under [`Self::rows`].
#[derive(Debug, Clone, PartialEq)]
pub enum Inputs {
    /// Pixels, which read as values from 0 to 1.
    Images(Images),
    /// Tables, arrays and embeddings.
    Dense(Dense),
    /// Text, and tables with many categories.
    Sparse(Sparse),
}

impl Inputs {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        match self {
            Self::Images(images) => images.count(),
            Self::Dense(dense) => dense.values.len() / dense.width,
            Self::Sparse(sparse) => sparse.rows(),
        }
    }

    /// The number of values in a row.
    pub fn width(&self) -> usize {
        match self {
            Self::Images(images) => images.shape().values(),
            Self::Dense(Dense { width, .. }) | Self::Sparse(Sparse { width, .. }) => *width,
        }
    }

    /// About how many numbers are held.
    pub fn values(&self) -> usize {
        match self {
            Self::Sparse(sparse) => (0..sparse.rows()).map(|row| 2 * sparse.row(row).len()).sum(),
            _ => self.rows() * self.width(),
        }
    }

    /// Calls `take(column, value)` for the values of `row`. Zeros may be skipped.
    pub fn visit(&self, row: usize, mut take: impl FnMut(usize, f32)) {
        match self {
            Self::Images(Images { pixels: Pixels::Floats(floats), .. }) => {
                floats
                    .row(row, self.width())
                    .iter()
                    .enumerate()
                    .for_each(|(column, &value)| take(column, value));
            }
            Self::Images(images) => (images.image(row).iter().enumerate())
                .for_each(|(column, &byte)| take(column, f32::from(byte) * BYTE)),
            Self::Dense(dense) => {
                dense.row(row).iter().enumerate().for_each(|(column, &value)| take(column, value));
            }
            Self::Sparse(sparse) => {
                sparse.row(row).iter().for_each(|&(column, value)| take(column as usize, value));
            }
        }
    }

    /// Fails if some rows are kept on disk, and one could not be read back.
    pub fn check_reads(&self) -> Result<(), DataError> {
        match self {
            Self::Images(Images { pixels: Pixels::Bytes(bytes), .. }) => bytes.check_reads(),
            Self::Images(Images { pixels: Pixels::Floats(floats), .. }) => floats.check_reads(),
            Self::Dense(dense) => dense.values.check_reads(),
            Self::Sparse(_) => Ok(()),
        }
    }

    pub(crate) fn checksum(&self) -> u32 {
        match self {
            Self::Images(Images { pixels: Pixels::Bytes(bytes), .. }) => bytes.checksum(),
            Self::Images(Images { pixels: Pixels::Floats(floats), .. }) => floats.checksum(),
            Self::Dense(dense) => dense.values.checksum(),
            Self::Sparse(sparse) => {
                let mut sum = crc32fast::Hasher::new();
                for row in 0..self.rows() {
                    let entries = sparse.row(row).iter().map(|&(column, value)| [column, value.to_bits()]);
                    sum.update(bytemuck::cast_slice(&Vec::from_iter(entries.chain([[u32::MAX; 2]]))));
                }
                sum.finalize()
            }
        }
    }

    /// The rows `rows` in full, one after another.
    pub fn batch(&self, rows: &[usize]) -> Vec<f32> {
        let mut batch = vec![0.0; rows.len() * self.width()];
        let width = self.width().max(1);
        if let (Self::Dense(dense), [first, ..]) = (self, rows)
            && rows.iter().copied().eq(*first..first + rows.len())
        {
            dense.values.copy(first * width, &mut batch);
            return batch;
        }
        rows.par_iter()
            .zip(batch.par_chunks_exact_mut(width))
            .with_min_len(MIN_SHARED_VALUES / width)
            .for_each(|(&row, target)| match self {
                Self::Images(Images { pixels: Pixels::Floats(floats), .. }) => {
                    floats.copy(row * width, target)
                }
                Self::Images(images) => widen(&images.image(row), target),
                Self::Dense(dense) => dense.values.copy(row * width, target),
                Self::Sparse(_) => self.visit(row, |column, value| target[column] = value),
            });
        batch
    }
}

/// Apart, so that the compiler knows that the two do not overlap, and vectorises it.
#[inline(never)]
fn widen(bytes: &[u8], values: &mut [f32]) {
    values.iter_mut().zip(bytes).for_each(|(value, &byte)| *value = f32::from(byte) * BYTE);
}
