//! Rows written out for a model: an array as `.npy`, and anything else as CSV, with pictures by their paths.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use npyz::{AutoSerialize, NpyWriter, WriteOptions, WriterBuilder};

use super::{Item, Number, Original, Originals};
use crate::error::DataError;

/// A file that is being written.
pub struct OriginalFile {
    path: PathBuf,
    rows: usize,
    format: Format,
}

type Npy<T> = NpyWriter<T, BufWriter<File>>;

enum Format {
    Csv(Box<csv::Writer<File>>),
    Bytes(Npy<u8>),
    Integers(Npy<i64>),
    Floats(Npy<f32>),
    Doubles(Npy<f64>),
}

fn npy<T: AutoSerialize>(file: File, shape: &[u64]) -> io::Result<Npy<T>> {
    WriteOptions::new().default_dtype().shape(shape).writer(BufWriter::new(file)).begin_nd()
}

fn failure(path: &Path, error: io::Error) -> DataError {
    DataError::file(path, format!("cannot be written ({error}); check the free space for temporary files"))
}

impl OriginalFile {
    /// For so many `rows` like these `originals`, in an empty `folder`.
    pub fn new(originals: &Originals, rows: usize, folder: &Path) -> Result<Self, DataError> {
        let path = folder.join(if originals.array.is_some() { "rows.npy" } else { "rows.csv" });
        let begin = || {
            let file = File::create(&path)?;
            let Some((row, number)) = &originals.array else {
                let mut writer = csv::Writer::from_writer(file);
                writer.write_record(originals.item_column.iter().chain(&originals.columns))?;
                return Ok(Format::Csv(Box::new(writer)));
            };
            let shape = Vec::from_iter([&rows].into_iter().chain(row).map(|&axis| axis as u64));
            Ok(match number {
                Number::Byte => Format::Bytes(npy(file, &shape)?),
                Number::Integer => Format::Integers(npy(file, &shape)?),
                Number::Float => Format::Floats(npy(file, &shape)?),
                Number::Double => Format::Doubles(npy(file, &shape)?),
            })
        };
        Ok(Self { format: begin().map_err(|error| failure(&path, error))?, path, rows: 0 })
    }

    /// Adds a row. Its cells are written as they are, since a model and no spreadsheet reads them.
    pub fn push(&mut self, Original { cells, item }: &Original) -> Result<(), DataError> {
        self.rows += 1;
        let (first, values) = match item {
            Item::Nothing => (None, &[][..]),
            Item::Text(text) => (Some(text.clone()), &[][..]),
            Item::Picture(picture) => {
                let path = picture.on_disk(&self.path.with_file_name(self.rows.to_string()))?;
                (Some(path.display().to_string()), &[][..])
            }
            Item::Values(values) => (None, &values[..]),
        };
        let values = values.iter().copied();
        let written = match &mut self.format {
            Format::Csv(writer) => writer.write_record(first.iter().chain(cells)).map_err(io::Error::from),
            Format::Bytes(writer) => writer.extend(values.map(|value| value as u8)),
            Format::Integers(writer) => writer.extend(values.map(|value| value as i64)),
            Format::Floats(writer) => writer.extend(values.map(|value| value as f32)),
            Format::Doubles(writer) => writer.extend(values),
        };
        written.map_err(|error| failure(&self.path, error))
    }

    /// Gives its path.
    pub fn finish(self) -> Result<PathBuf, DataError> {
        let finished = match self.format {
            Format::Csv(mut writer) => writer.flush(),
            Format::Bytes(writer) => writer.finish(),
            Format::Integers(writer) => writer.finish(),
            Format::Floats(writer) => writer.finish(),
            Format::Doubles(writer) => writer.finish(),
        };
        finished.map_err(|error| failure(&self.path, error)).map(|()| self.path)
    }
}
