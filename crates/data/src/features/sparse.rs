//! A sparse matrix as inputs. Centring would fill it in, so each column is only scaled.

use serde::{Deserialize, Serialize};

use crate::error::DataError;
use crate::read::array_file::{ArrayFile, ArrayRow};
use crate::survey::moments::Standard;

/// A column with fewer entries says nothing of other rows, and in a hashed matrix most are such.
const LEAST_ENTRIES: u8 = 2;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct SparseScaling {
    /// Of the matrix.
    pub width: usize,
    /// The columns that are inputs, in order, each with the largest size of its training values.
    pub kept: Vec<(u32, f32)>,
    /// Whether no value was negative, so that the columns can be read as the terms of a text are.
    pub counts: bool,
}

impl SparseScaling {
    /// Fits to the rows of `file` for which `is_training`. `None` if no column is kept.
    pub fn fit(file: &ArrayFile, is_training: impl Fn(usize) -> bool) -> Result<Option<Self>, DataError> {
        let (mut columns, mut counts) = (vec![(0_u8, 0.0_f32); file.width()], true);
        file.each_row(|row, values| {
            for (column, value) in values.entries().filter(|_| is_training(row)) {
                let (entries, largest) = &mut columns[column as usize];
                (*entries, *largest) = (entries.saturating_add(1), largest.max(value.abs()));
                counts &= value > 0.0;
            }
            Ok(())
        })?;
        let kept = (0..).zip(columns).filter(|(_, (entries, _))| *entries >= LEAST_ENTRIES);
        let kept = kept.map(|(column, (_, largest))| (column, largest)).collect();
        Ok(Some(Self { width: file.width(), kept, counts }).filter(Self::is_sound))
    }

    pub fn is_sound(&self) -> bool {
        self.kept.is_sorted_by(|a, b| a.0 < b.0)
            && self.kept.last().is_some_and(|last| (last.0 as usize) < self.width)
    }

    pub fn standard(&self, input: usize) -> Standard {
        Standard { mean: 0.0, sd: self.kept[input].1.into() }
    }

    /// The inputs of `row` that are not zero, with their values.
    pub fn apply(&self, row: ArrayRow) -> impl Iterator<Item = (u32, f32)> {
        row.entries().filter_map(|(column, value)| {
            let input = self.kept.binary_search_by_key(&column, |kept| kept.0).ok()?;
            Some((input as u32, self.standard(input).within(Standard::CLIP, value.into())))
        })
    }
}
