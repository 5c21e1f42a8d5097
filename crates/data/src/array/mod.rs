//! Arrays from `.npy` (gzipped or not), `.npz` and safetensors files, streamed by rows.

mod container;
mod encoding;
mod npy;
mod npz;

use std::io;
use std::io::Read;
use std::path::{Path, PathBuf};

use self::container::Container;
use self::encoding::Encoding;
use crate::error::DataError;
use crate::wording::{listed, shown};

/// The most bytes converted at once, so that reading many rows needs no second copy of them.
const BLOCK_BYTES: usize = 1 << 20;

/// What an array holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Element {
    /// Unsigned bytes or booleans.
    Byte,
    /// Any other integers.
    Integer,
    /// Floating-point numbers.
    Float,
    /// Unicode or byte strings.
    Text,
}

/// One array of a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    /// Its name; empty in a `.npy`.
    pub name: String,
    /// The length of each axis.
    pub shape: Vec<usize>,
    /// What it holds.
    pub element: Element,
}

/// Whether `path` is named as an array file.
pub fn is_array(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    [".npy", ".npy.gz", ".npz", ".safetensors"].iter().any(|ending| name.ends_with(ending))
}

/// The arrays of a file, without those that [`Array::open`] declines: pickles, scalars and the like.
pub fn entries(path: &Path) -> Result<Vec<Entry>, DataError> {
    let usable = Container::open(path)?.usable()?;
    Ok(usable.into_iter().map(|(_, entry)| entry).collect())
}

/// How the values of an array are stored.
struct Layout {
    shape: Vec<usize>,
    encoding: Encoding,
    fortran: bool,
}

/// Why an array cannot be read.
enum Refusal {
    /// It is sound, but of no use as data. The other arrays of its file may be.
    Declined(String),
    /// The file is at fault.
    Damaged(String),
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self::Damaged(match error.kind() {
            io::ErrorKind::UnexpectedEof => "it is cut short".into(),
            _ => format!("it cannot be read ({error})"),
        })
    }
}

impl Refusal {
    fn at(self, path: &Path, name: &str) -> DataError {
        let place = if name.is_empty() { String::new() } else { format!("entry `{name}`: ") };
        match self {
            Self::Declined(problem) => DataError::file(path, format!("{place}{problem}")),
            Self::Damaged(cause) => {
                DataError::file(path, format!("{place}{cause}; save or copy the file again"))
            }
        }
    }
}

/// An array, read row by row. A row is everything under one index of the first axis.
pub struct Array {
    path: PathBuf,
    name: String,
    layout: Layout,
    source: Box<dyn Read>,
    /// All the bytes of a Fortran-ordered array, once it is first read.
    by_column: Vec<u8>,
    next_row: usize,
}

impl Array {
    /// Opens the entry `name`, or the only one. `name` is ignored for a `.npy`.
    pub fn open(path: &Path, name: Option<&str>) -> Result<Self, DataError> {
        let mut container = Container::open(path)?;
        let index = container.find(name)?;
        let name = container.name(index).to_owned();
        let (layout, source) = container.values(index).map_err(|refusal| refusal.at(path, &name))?;
        Ok(Self { path: path.to_owned(), name, layout, source, by_column: Vec::new(), next_row: 0 })
    }

    /// The length of each axis. There is at least one, and none is 0.
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// What it holds.
    pub fn element(&self) -> Element {
        self.layout.encoding.element()
    }

    /// Whether `f32` may not hold its numbers exactly.
    pub(crate) fn is_wide(&self) -> bool {
        self.layout.encoding.size > if self.element() == Element::Float { 4 } else { 2 }
    }

    /// Up to `rows` more rows in C order; empty at the end. NaN and infinities pass through.
    pub fn read(&mut self, rows: usize) -> Result<Vec<f32>, DataError> {
        self.expect_numbers()?;
        let (first, mut values) = (self.next_row, Vec::new());
        let end = first.saturating_add(rows).min(self.layout.shape[0]);
        while self.next_row < end {
            let bytes = self.block(end).map_err(|refusal| refusal.at(&self.path, &self.name))?;
            if let Err(value) = self.layout.encoding.append_numbers(&bytes, &mut values) {
                return Err(self.too_large(first + values.len() / self.width(), value));
            }
        }
        Ok(values)
    }

    fn too_large(&self, row: usize, value: f64) -> DataError {
        let row = row + 1;
        self.declined(format!(
            "row {row} holds {value:e}, past the range of 32-bit floats (3.4e38); rescale the values"
        ))
    }

    /// As [`Self::read_wide`], refusing what [`Self::read`] does.
    pub(crate) fn read_narrowable(&mut self, rows: usize) -> Result<Vec<f64>, DataError> {
        let (first, values) = (self.next_row, self.read_wide(rows)?);
        match values.iter().position(|&value| value.is_finite() && (value as f32).is_infinite()) {
            Some(place) => Err(self.too_large(first + place / self.width(), values[place])),
            None => Ok(values),
        }
    }

    /// As [`Self::read`], at full precision.
    pub fn read_wide(&mut self, rows: usize) -> Result<Vec<f64>, DataError> {
        self.expect_numbers()?;
        let (encoding, mut values) = (self.layout.encoding, Vec::new());
        let end = self.next_row.saturating_add(rows).min(self.layout.shape[0]);
        while self.next_row < end {
            let bytes = self.block(end).map_err(|refusal| refusal.at(&self.path, &self.name))?;
            encoding.append_wide(&bytes, &mut values);
        }
        Ok(values)
    }

    /// One or more further rows as they are stored, in C order; empty at the end.
    pub fn next_bytes(&mut self) -> Result<Vec<u8>, DataError> {
        match self.layout.shape[0] {
            rows if self.next_row == rows => Ok(Vec::new()),
            rows => self.block(rows).map_err(|refusal| refusal.at(&self.path, &self.name)),
        }
    }

    /// The values of a one-dimensional (or n x 1) array as text, for labels and groups.
    pub fn cells(mut self) -> Result<Vec<String>, DataError> {
        if self.width() != 1 {
            return Err(self.declined(format!(
                "it has the shape {:?}, but one value for each row is needed; save one column, or `array.argmax(1)` if it is one-hot",
                self.shape()
            )));
        }
        let (rows, encoding) = (self.layout.shape[0], self.layout.encoding);
        let mut cells = Vec::new();
        while self.next_row < rows {
            let bytes = self.block(rows).map_err(|refusal| refusal.at(&self.path, &self.name))?;
            for value in bytes.chunks_exact(encoding.size) {
                cells.push(encoding.text(value).ok_or_else(|| {
                    let cause = format!("row {} is not valid Unicode", cells.len() + 1);
                    Refusal::Damaged(cause).at(&self.path, &self.name)
                })?);
            }
        }
        Ok(cells)
    }

    fn expect_numbers(&self) -> Result<(), DataError> {
        let problem = "it holds strings where numbers are needed; save it as `array.astype('float32')`";
        if self.element() == Element::Text { Err(self.declined(problem.into())) } else { Ok(()) }
    }

    fn width(&self) -> usize {
        self.layout.shape[1..].iter().product()
    }

    fn declined(&self, problem: String) -> DataError {
        Refusal::Declined(problem).at(&self.path, &self.name)
    }

    /// The bytes, in C order, of one or more of the rows before `end`.
    fn block(&mut self, end: usize) -> Result<Vec<u8>, Refusal> {
        let (total, size) = (self.layout.shape[0], self.layout.encoding.size);
        let (first, row_bytes) = (self.next_row, self.width() * size);
        let rows = (BLOCK_BYTES / row_bytes).clamp(1, end - first);
        self.next_row += rows;
        if !self.layout.fortran {
            return self.take(rows * row_bytes, self.next_row == total);
        }
        if self.by_column.is_empty() {
            self.by_column = self.take(total * row_bytes, true)?;
        }
        let mut bytes = vec![0; rows * row_bytes];
        for (place, start) in fortran_starts(&self.layout.shape).into_iter().enumerate() {
            let column = self.by_column[(start + first) * size..].chunks_exact(size);
            for (row, value) in bytes.chunks_exact_mut(row_bytes).zip(column) {
                row[place * size..][..size].copy_from_slice(value);
            }
        }
        Ok(bytes)
    }

    fn take(&mut self, count: usize, is_last: bool) -> Result<Vec<u8>, Refusal> {
        // Grown as data arrives, so that a false header reserves nothing.
        let mut bytes = Vec::with_capacity(count.min(BLOCK_BYTES));
        if self.source.by_ref().take(count as u64).read_to_end(&mut bytes)? < count {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        // Reading past the end is also what makes gzip and zip compare their checksums.
        if is_last && self.source.read(&mut [0])? > 0 {
            return Err(Refusal::Damaged("it goes on after the values that its header gives".into()));
        }
        Ok(bytes)
    }
}

/// For each value of the first row, in C order, its index in Fortran order.
fn fortran_starts(shape: &[usize]) -> Vec<usize> {
    let (mut starts, mut stride) = (vec![0], shape[0]);
    for &length in &shape[1..] {
        starts = starts.iter().flat_map(|start| (0..length).map(move |step| start + step * stride)).collect();
        stride *= length;
    }
    starts
}

/// The name of the entry `wanted`, or else of the only one or the first of `usual`; "" for an .npy file.
pub(crate) fn choose_entry(path: &Path, wanted: Option<&str>, usual: &[&str]) -> Result<String, DataError> {
    let names: Vec<String> = entries(path)?.into_iter().map(|entry| entry.name).collect();
    let find = |name: &str| {
        let alike = || names.iter().find(|other| other.eq_ignore_ascii_case(name));
        names.iter().find(|other| *other == name).or_else(alike)
    };
    let found = match (wanted, &names[..]) {
        (_, [only]) if only.is_empty() || wanted.is_none() => Some(only),
        (Some(name), _) => find(name),
        (None, _) => usual.iter().find_map(|name| find(name)),
    };
    found.cloned().ok_or_else(|| {
        let problem = wanted
            .map_or("it holds several arrays".into(), |name| format!("it has no entry `{}`", shown(name)));
        DataError::file(path, format!("{problem}; name one of {}", listed(&names)))
    })
}
