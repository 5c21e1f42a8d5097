//! Writing rows of results as they come.

use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use causalrep_metrics::{Matrix, linalg};
use causalrep_runs::{NewFile, StoreError, as_text};
use rayon::prelude::*;

use crate::error::Error;

/// Room for any number of rows, so that the header can be written again once that is known.
const NPY_HEADER_BYTES: usize = 128;
/// The fewest rows that are worth spelling out on another thread.
const SHARED_ROWS: usize = 256;

/// Where results go. A file appears whole or not at all.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Output {
    /// Standard output.
    Stdout,
    /// A file that must not exist.
    New(PathBuf),
    /// A file that may.
    Replacing(PathBuf),
}

impl Output {
    pub(super) fn path(&self) -> &Path {
        match self {
            Self::Stdout => Path::new("standard output"),
            Self::New(path) | Self::Replacing(path) => path,
        }
    }

    /// The file beside this one that has another `extension`.
    pub(super) fn with_extension(&self, extension: &str) -> Result<Self, Error> {
        match self {
            Self::Stdout => {
                Err(Error::Unsuitable(format!("a {extension} goes beside this output; name a file")))
            }
            Self::New(path) => Ok(Self::New(path.with_extension(extension))),
            Self::Replacing(path) => Ok(Self::Replacing(path.with_extension(extension))),
        }
    }

    fn has_extension(&self, wanted: &str) -> bool {
        self.path().extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
    }

    fn open(&self) -> Result<Option<NewFile>, StoreError> {
        match self {
            Self::Stdout => Ok(None),
            _ => NewFile::for_user(self.path(), matches!(self, Self::Replacing(_))).map(Some),
        }
    }

    pub(crate) fn check_free(&self) -> Result<(), Error> {
        Ok(self.open().map(drop)?)
    }

    pub(crate) fn fill(&self, bytes: &[u8]) -> Result<(), Error> {
        match self.open()? {
            Some(file) => Ok(file.fill(bytes)?),
            None => io::stdout().write_all(bytes).map_err(|cause| self.failure(cause)),
        }
    }

    fn failure(&self, cause: io::Error) -> Error {
        if cause.kind() == io::ErrorKind::BrokenPipe {
            Error::ClosedPipe
        } else {
            StoreError::write(self.path(), cause).into()
        }
    }
}

pub(crate) struct CsvWriter<'a> {
    output: &'a Output,
    file: Option<NewFile>,
    /// Until it is written.
    header: Option<Vec<String>>,
    /// The heading of the rows' names.
    names: String,
}

impl<'a> CsvWriter<'a> {
    pub fn new(output: &'a Output, header: Vec<String>) -> Result<Self, Error> {
        let others = ["npy", "npz", "parquet", "json", "jsonl", "gz", "xlsx", "safetensors"];
        if others.iter().any(|extension| output.has_extension(extension)) {
            return Err(Error::Unsuitable(format!(
                "{}: this would be CSV; name it .csv or .tsv",
                output.path().display()
            )));
        }
        Ok(Self { output, file: output.open()?, header: Some(header), names: "file".into() })
    }

    /// Heads the rows' names with the `column` that they are from, if they are not files.
    pub fn name_rows_by(&mut self, column: Option<&str>) {
        column.into_iter().for_each(|column| self.names = as_text(column));
    }

    /// Writes `rows` rows, each with its name in front if there are `names`.
    pub fn write(
        &mut self,
        names: Option<Vec<String>>,
        rows: usize,
        cells: impl Fn(usize) -> Vec<String> + Sync,
    ) -> Result<(), Error> {
        let separator = if self.output.has_extension("tsv") { b'\t' } else { b',' };
        let mut write = || -> io::Result<()> {
            let mut chunk = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
            if let Some(header) = self.header.take() {
                chunk.write_record(names.as_ref().map(|_| self.names.clone()).into_iter().chain(header))?;
            }
            let lines: Vec<_> = (0..rows).into_par_iter().with_min_len(SHARED_ROWS).map(&cells).collect();
            for (row, cells) in lines.into_iter().enumerate() {
                chunk.write_record(
                    names.as_ref().map(|names| as_text(&names[row])).into_iter().chain(cells),
                )?;
            }
            let bytes = chunk.into_inner().map_err(csv::IntoInnerError::into_error)?;
            self.file.as_mut().map_or_else(|| io::stdout().write_all(&bytes), |file| file.write_all(&bytes))
        };
        write().map_err(|cause| self.output.failure(cause))
    }

    pub fn finish(mut self) -> Result<(), Error> {
        self.write(None, 0, |_| Vec::new())?;
        Ok(self.file.map_or(Ok(()), NewFile::finish)?)
    }
}

/// Rows of numbers: as `.npy` if the output is named so, else as CSV.
pub(crate) struct MatrixWriter<'a> {
    format: Format<'a>,
    rows: usize,
}

enum Format<'a> {
    Npy(NpyWriter<'a>),
    Csv(CsvWriter<'a>),
}

impl<'a> MatrixWriter<'a> {
    pub fn new(output: &'a Output, header: Vec<String>) -> Result<Self, Error> {
        let format = match NpyWriter::new(output, header.len())? {
            Some(writer) => Format::Npy(writer),
            None => Format::Csv(CsvWriter::new(output, header)?),
        };
        Ok(Self { format, rows: 0 })
    }

    /// As [`CsvWriter::name_rows_by`].
    pub fn name_rows_by(&mut self, column: Option<&str>) -> Result<(), Error> {
        match (&mut self.format, column) {
            (Format::Csv(writer), _) => writer.name_rows_by(column),
            (_, Some(_)) => {
                return Err(Error::Unsuitable("an .npy file has no room for --id; write .csv".into()));
            }
            _ => {}
        }
        Ok(())
    }

    /// Only CSV has room for the rows' `names`.
    pub fn write(&mut self, names: Option<Vec<String>>, rows: &Matrix) -> Result<(), Error> {
        self.rows += rows.nrows();
        let cells = |row: usize| rows.row(row).iter().map(|&value| (value as f32).to_string()).collect();
        match &mut self.format {
            Format::Npy(writer) => writer.write(rows),
            Format::Csv(writer) => writer.write(names, rows.nrows(), cells),
        }
    }

    /// Gives the number of rows.
    pub fn finish(self) -> Result<usize, Error> {
        match self.format {
            Format::Npy(writer) => writer.finish(self.rows)?,
            Format::Csv(writer) => writer.finish()?,
        }
        Ok(self.rows)
    }
}

struct NpyWriter<'a> {
    output: &'a Output,
    file: NewFile,
    width: usize,
}

impl<'a> NpyWriter<'a> {
    /// `None` unless the output is named `.npy`.
    pub fn new(output: &'a Output, width: usize) -> Result<Option<Self>, Error> {
        let Some(file) = output.has_extension("npy").then(|| output.open()).transpose()?.flatten() else {
            return Ok(None);
        };
        let mut writer = Self { output, file, width };
        writer.write_header(0)?;
        Ok(Some(writer))
    }

    fn write_header(&mut self, rows: usize) -> Result<(), Error> {
        let text = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({rows}, {}), }}", self.width);
        let length = NPY_HEADER_BYTES - 10;
        let header = [
            b"\x93NUMPY\x01\x00",
            &(length as u16).to_le_bytes()[..],
            format!("{text:0$}\n", length - 1).as_bytes(),
        ]
        .concat();
        self.file
            .rewind()
            .and_then(|()| self.file.write_all(&header))
            .map_err(|cause| self.output.failure(cause))
    }

    pub fn write(&mut self, rows: &Matrix) -> Result<(), Error> {
        let bytes: Vec<u8> =
            linalg::gather(rows, 0..rows.nrows()).into_iter().flat_map(f32::to_le_bytes).collect();
        self.file.write_all(&bytes).map_err(|cause| self.output.failure(cause))
    }

    pub fn finish(mut self, rows: usize) -> Result<(), Error> {
        self.write_header(rows)?;
        Ok(self.file.finish()?)
    }
}
