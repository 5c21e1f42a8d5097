//! Rows that the caller holds in memory. They are read as a file of the same rows would be.

use std::sync::Arc;

use super::inputs::Sparse;
use crate::error::DataError;

/// A table, and perhaps an array of inputs to go with it. Clones share the rows.
#[derive(Clone)]
pub struct Held {
    pub(crate) rows: usize,
    pub(crate) columns: Arc<[(String, Column)]>,
    pub(crate) array: Option<Arc<HeldArray>>,
    /// The classes that the numbers of the label stand for.
    pub(crate) classes: Arc<[String]>,
    /// Of the array's columns, if they have any.
    pub(crate) names: Arc<[String]>,
}

/// A column of a table.
#[derive(Debug)]
pub enum Column {
    /// NaN is missing.
    Numbers(Vec<f64>),
    /// Read as the cells of a CSV file are.
    Cells(Vec<String>),
    /// Strings, as in a Parquet file; "" is missing.
    Strings(Vec<String>),
    /// The names of categories.
    Categories(Vec<String>),
    /// Lengths of time, spelt as Python spells them.
    Durations(Vec<String>),
    /// Vectors; `None` is missing.
    Lists(Vec<Option<Vec<f64>>>),
}

/// An array of inputs.
#[derive(Debug)]
pub enum HeldArray {
    /// The shape of a row, and the values in C order.
    Floats(Vec<usize>, Vec<f32>),
    /// The same, at full precision.
    Doubles(Vec<usize>, Vec<f64>),
    /// The same, of bytes or booleans.
    Bytes(Vec<usize>, Vec<u8>),
    /// A sparse matrix.
    Sparse(Sparse),
}

impl HeldArray {
    pub(crate) fn row_shape(&self) -> Vec<usize> {
        match self {
            Self::Floats(shape, _) | Self::Doubles(shape, _) | Self::Bytes(shape, _) => shape.clone(),
            Self::Sparse(rows) => vec![rows.width()],
        }
    }

    fn has_rows(&self, rows: usize) -> bool {
        let values = self.row_shape().into_iter().fold(rows, usize::saturating_mul);
        match self {
            Self::Floats(_, floats) => floats.len() == values,
            Self::Doubles(_, doubles) => doubles.len() == values,
            Self::Bytes(_, bytes) => bytes.len() == values,
            Self::Sparse(sparse) => sparse.rows() == rows,
        }
    }
}

impl Held {
    /// `columns` and any `array` must each have `rows` rows.
    pub fn new(
        rows: usize,
        columns: Vec<(String, Column)>,
        array: Option<HeldArray>,
    ) -> Result<Self, DataError> {
        let has_rows = |(_, column): &(String, Column)| match column {
            Column::Numbers(numbers) => numbers.len() == rows,
            Column::Lists(lists) => lists.len() == rows,
            Column::Cells(texts)
            | Column::Strings(texts)
            | Column::Categories(texts)
            | Column::Durations(texts) => texts.len() == rows,
        };
        if !columns.iter().all(has_rows) || array.as_ref().is_some_and(|array| !array.has_rows(rows)) {
            return Err(DataError::Unavailable(format!("the inputs and columns must each have {rows} rows")));
        }
        Ok(Self {
            rows,
            columns: columns.into(),
            array: array.map(Arc::new),
            classes: Arc::default(),
            names: Arc::default(),
        })
    }

    /// For a label that is a place in `classes`. Unlike cells, these names are kept exactly as they are.
    #[must_use]
    pub fn with_classes(self, classes: Vec<String>) -> Self {
        Self { classes: classes.into(), ..self }
    }

    /// With a name for each column of its array.
    #[must_use]
    pub fn with_names(self, names: Vec<String>) -> Self {
        Self { names: names.into(), ..self }
    }
}

impl PartialEq for Held {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.columns, &other.columns)
    }
}

impl std::fmt::Debug for Held {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Held").field("rows", &self.rows).finish_non_exhaustive()
    }
}
