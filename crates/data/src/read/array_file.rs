//! The array that holds the inputs, in a file or in memory, as a stream of rows.

use std::borrow::Cow;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::array::{self, Array, Element};
use crate::error::DataError;
use crate::rows::HeldArray;
use crate::wording::listed;

/// About how many values are read at once.
const CHUNK_VALUES: usize = 1 << 20;
/// A row is held whole, and so are statistics of each of its values.
const MAX_ROW_VALUES: usize = 1 << 24;

/// One row of an array.
#[derive(Clone, Copy)]
pub(crate) enum ArrayRow<'a> {
    Dense(&'a [f32]),
    Wide(&'a [f64]),
    /// Its width, and its entries.
    Sparse(usize, &'a [(u32, f32)]),
}

impl<'a> ArrayRow<'a> {
    pub fn dense(self) -> Cow<'a, [f32]> {
        match self {
            Self::Dense(values) => values.into(),
            Self::Wide(values) => values.iter().map(|&value| value as f32).collect(),
            Self::Sparse(width, entries) => {
                let mut values = vec![0.0; width];
                entries.iter().for_each(|&(column, value)| values[column as usize] = value);
                values.into()
            }
        }
    }

    /// Each column whose value is not zero, with that value.
    pub fn entries(self) -> impl Iterator<Item = (u32, f32)> {
        let (values, entries) = match self {
            Self::Sparse(_, entries) => (Cow::default(), entries),
            _ => (self.dense(), &[][..]),
        };
        (0..values.len())
            .map(move |column| (column as u32, values[column]))
            .chain(entries.iter().copied())
            .filter(|&(_, value)| value != 0.0)
    }

    /// Calls `take` with each column and its value, at full precision only if `is_wide`.
    pub fn visit(self, is_wide: bool, mut take: impl FnMut(usize, f64)) {
        match self {
            Self::Wide(values) if is_wide => {
                values.iter().enumerate().for_each(|(column, &value)| take(column, value))
            }
            _ => self.dense().iter().enumerate().for_each(|(column, &value)| take(column, value.into())),
        }
    }

    fn first_not_finite(self) -> Option<(usize, f32)> {
        match self {
            Self::Dense(_) | Self::Wide(_) => {
                self.dense().iter().copied().enumerate().find(|(_, value)| !value.is_finite())
            }
            Self::Sparse(_, entries) => entries
                .iter()
                .map(|&(column, value)| (column as usize, value))
                .find(|(_, value)| !value.is_finite()),
        }
    }
}

/// An array of inputs, which can be read more than once.
pub(crate) struct ArrayFile {
    pub(crate) path: PathBuf,
    /// "" in an .npy file.
    pub(crate) entry: String,
    /// If set, `path` is only a name for it.
    held: Option<Arc<HeldArray>>,
    pub(crate) element: Element,
    pub rows: usize,
    pub row_shape: Vec<usize>,
}

impl ArrayFile {
    /// The entry `name`; with none, `x`, or the only matrix or stack of images that is not among the entries `taken`.
    pub fn open(path: &Path, name: Option<&str>, taken: &[&str]) -> Result<Self, DataError> {
        let entries = array::entries(path)?;
        let free: Vec<_> = entries.iter().filter(|entry| !taken.contains(&entry.name.as_str())).collect();
        let matrices: Vec<_> = free.iter().filter(|entry| entry.shape.len() > 1).collect();
        let stacks: Vec<_> = matrices.iter().copied().filter(|entry| entry.shape.len() > 2).collect();
        let matrices = if stacks.len() == 1 { stacks } else { matrices };
        let x = free.iter().find(|entry| entry.name.eq_ignore_ascii_case("x"));
        let entry = match (name, x, &free[..], &matrices[..]) {
            _ if entries.iter().all(|entry| entry.name.is_empty()) => "",
            (Some(name), ..) => name,
            (_, Some(entry), ..) | (_, _, [entry], _) | (_, _, _, &[entry]) => &entry.name,
            _ => {
                let names = listed(&entries.iter().map(|entry| &entry.name).collect::<Vec<_>>());
                let problem =
                    format!("has no entry `x`; set `data.array` to the one of {names} that holds the inputs");
                return Err(DataError::file(path, problem));
            }
        };
        let array = Array::open(path, Some(entry).filter(|entry| !entry.is_empty()))?;
        let (&rows, row_shape) = array.shape().split_first().unwrap_or((&0, &[]));
        let (path, entry) = (path.to_owned(), entry.to_owned());
        let file =
            Self { path, entry, held: None, element: array.element(), rows, row_shape: row_shape.to_vec() };
        if taken.contains(&file.entry.as_str()) {
            return Err(file.error("holds the inputs, so it cannot also be the label, a group or observed"));
        }
        file.checked()
    }

    pub fn held(name: &Path, rows: usize, array: &Arc<HeldArray>) -> Result<Self, DataError> {
        let element = if matches!(**array, HeldArray::Bytes(..)) { Element::Byte } else { Element::Float };
        let (path, held) = (name.to_owned(), Some(array.clone()));
        Self { path, entry: String::new(), held, element, rows, row_shape: array.row_shape() }.checked()
    }

    fn checked(self) -> Result<Self, DataError> {
        if matches!(self.element, Element::Text) {
            Err(self.error("holds text, but inputs must be numbers"))
        } else if self.rows == 0 || self.width() == 0 {
            Err(self.error("is empty"))
        } else if self.width() > MAX_ROW_VALUES {
            let shape = &self.row_shape;
            Err(self.error(format!("has rows of shape {shape:?}, past the limit of {MAX_ROW_VALUES} values in a row; save smaller ones")))
        } else {
            Ok(self)
        }
    }

    pub(crate) fn is_sparse(&self) -> bool {
        matches!(self.held.as_deref(), Some(HeldArray::Sparse(_)))
    }

    pub(crate) fn width(&self) -> usize {
        self.row_shape.iter().fold(1, |width, &axis| width.saturating_mul(axis))
    }

    pub(crate) fn error(&self, problem: impl Display) -> DataError {
        let entry =
            if self.entry.is_empty() { "the array".into() } else { format!("entry `{}`", self.entry) };
        DataError::file(&self.path, format!("{entry} {problem}"))
    }

    /// Calls `take` with the number and values of each row, all finite.
    pub fn each_row(
        &self,
        mut take: impl FnMut(usize, ArrayRow) -> Result<(), DataError>,
    ) -> Result<(), DataError> {
        let mut take = |row: usize, values: ArrayRow| match values.first_not_finite() {
            Some((column, value)) => Err(self.error(format!(
                "has {value} at row {row}, column {column} (counting from 0); fill it in, or remove the row"
            ))),
            None => take(row, values),
        };
        let (width, mut rows) = (self.width(), 0..self.rows);
        match self.held.as_deref() {
            None => self.each_stored_row(&mut take),
            Some(HeldArray::Floats(_, values)) => {
                rows.try_for_each(|row| take(row, ArrayRow::Dense(&values[row * width..][..width])))
            }
            Some(HeldArray::Doubles(_, values)) => {
                rows.try_for_each(|row| take(row, ArrayRow::Wide(&values[row * width..][..width])))
            }
            Some(HeldArray::Bytes(_, bytes)) => rows.try_for_each(|row| {
                let values: Vec<f32> =
                    bytes[row * width..][..width].iter().map(|&byte| byte.into()).collect();
                take(row, ArrayRow::Dense(&values))
            }),
            Some(HeldArray::Sparse(sparse)) => {
                rows.try_for_each(|row| take(row, ArrayRow::Sparse(width, sparse.row(row))))
            }
        }
    }

    fn each_stored_row(
        &self,
        mut take: impl FnMut(usize, ArrayRow) -> Result<(), DataError>,
    ) -> Result<(), DataError> {
        let mut array = Array::open(&self.path, Some(self.entry.as_str()).filter(|entry| !entry.is_empty()))?;
        let (width, mut row) = (self.width(), 0);
        while row < self.rows {
            let count = (CHUNK_VALUES / width).clamp(1, self.rows - row);
            let (narrow, wide) = match array.is_wide() {
                true => (Vec::new(), array.read_narrowable(count)?),
                false => (array.read(count)?, Vec::new()),
            };
            if narrow.len() + wide.len() < width {
                return Err(self.error(format!("ends after {row} of its {} rows", self.rows)));
            }
            for values in narrow
                .chunks_exact(width)
                .map(ArrayRow::Dense)
                .chain(wide.chunks_exact(width).map(ArrayRow::Wide))
            {
                take(row, values)?;
                row += 1;
            }
        }
        Ok(())
    }
}
