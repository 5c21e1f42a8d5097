//! Copies of Python's arrays, which it is then free to change while the engine works.

use std::path::PathBuf;

use causalrep_engine::bindings::{self, Column, Held, HeldArray, Sparse};
use causalrep_engine::{Config, Error};
use pyo3::buffer::{Element, PyBuffer};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::worker::exception;

/// A table, and perhaps an array of inputs.
#[pyclass(frozen, module = "causalrep._native")]
pub(crate) struct Rows(pub Held);

/// Rows in memory, or a path.
#[derive(FromPyObject)]
pub(crate) enum Source {
    Held(Py<Rows>),
    Path(PathBuf),
}

impl Source {
    pub fn rows(&self) -> causalrep_engine::Rows {
        match self {
            Self::Held(rows) => causalrep_engine::Rows::Held(rows.get().0.clone()),
            Self::Path(path) => causalrep_engine::Rows::File(path.clone()),
        }
    }

    /// For training on it.
    pub fn config(&self, settings: &[String]) -> Result<Config, Error> {
        match self {
            Self::Held(rows) => bindings::config(settings, rows.get().0.clone()),
            Self::Path(folder) => bindings::folder_config(settings, folder),
        }
    }
}

/// For `numpy.frombuffer`.
pub(crate) fn buffer<'py>(py: Python<'py>, values: &[impl bytemuck::Pod]) -> Bound<'py, PyByteArray> {
    PyByteArray::new(py, bytemuck::cast_slice(values))
}

#[derive(FromPyObject)]
enum Array<'py> {
    /// The width, then the `indptr`, `indices` and `data` of a CSR matrix.
    Sparse(usize, Bound<'py, PyAny>, Bound<'py, PyAny>, Bound<'py, PyAny>),
    /// The shape of a row, whether the values are bytes, and the values.
    Dense(Vec<usize>, bool, Bound<'py, PyAny>),
}

#[derive(FromPyObject)]
enum Cells<'py> {
    /// What they are, and each one's text.
    Texts(String, Vec<String>),
    /// Each one's length, or -1 for a gap, and all their values.
    Lists(Bound<'py, PyAny>, Bound<'py, PyAny>),
    Numbers(Bound<'py, PyAny>),
}

impl Cells<'_> {
    fn column(self) -> PyResult<Column> {
        Ok(match self {
            Self::Numbers(numbers) => Column::Numbers(values(&numbers)?),
            Self::Texts(kind, texts) => match kind.as_str() {
                "strings" => Column::Strings(texts),
                "categories" => Column::Categories(texts),
                "durations" => Column::Durations(texts),
                _ => Column::Cells(texts),
            },
            Self::Lists(lengths, all) => {
                let mut all = values::<f64>(&all)?.into_iter();
                let list = |length: i64| Some(all.by_ref().take(length.try_into().ok()?).collect());
                Column::Lists(values(&lengths)?.into_iter().map(list).collect())
            }
        })
    }
}

#[pymethods]
impl Rows {
    #[new]
    fn new(
        rows: usize,
        columns: Vec<(String, Cells)>,
        array: Option<Array>,
        classes: Vec<String>,
        names: Vec<String>,
    ) -> PyResult<Self> {
        let column = |(name, cells): (String, Cells)| Ok((name, cells.column()?));
        let array = array.map(|array| match array {
            Array::Sparse(width, starts, columns, data) => {
                sparse(width, &values(&starts)?, &values(&columns)?, &values(&data)?)
            }
            Array::Dense(shape, true, bytes) => Ok(HeldArray::Bytes(shape, values(&bytes)?)),
            Array::Dense(shape, false, floats) => match values(&floats) {
                Ok(floats) => Ok(HeldArray::Floats(shape, floats)),
                Err(_) => Ok(HeldArray::Doubles(shape, values(&floats)?)),
            },
        });
        let held =
            Held::new(rows, columns.into_iter().map(column).collect::<PyResult<_>>()?, array.transpose()?);
        Ok(Self(held.map_err(|error| exception(error.into()))?.with_classes(classes).with_names(names)))
    }
}

/// The values of a NumPy array, in C order.
pub(crate) fn values<T: Element + Copy>(array: &Bound<PyAny>) -> PyResult<Vec<T>> {
    PyBuffer::get(array)?.to_vec(array.py())
}

fn sparse(width: usize, starts: &[u64], columns: &[u32], data: &[f32]) -> PyResult<HeldArray> {
    let mut rows = Sparse::new(width);
    for bounds in starts.windows(2) {
        let span = bounds[0] as usize..bounds[1] as usize;
        let row = columns.get(span.clone()).zip(data.get(span));
        let (columns, data) = row.ok_or_else(|| PyValueError::new_err("the sparse matrix is damaged"))?;
        rows.push(columns.iter().copied().zip(data.iter().copied()));
    }
    Ok(HeldArray::Sparse(rows))
}
