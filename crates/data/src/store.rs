//! Preprocessed values: in memory, or past a size in a file that has no name and goes with the process.
//!
//! The file is read and not mapped, so it counts against no kind of memory limit. The system caches what it can.

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::sync::{Arc, OnceLock};
use std::{fs, io};

use bytemuck::Pod;
use crc32fast::Hasher;
use positioned_io::ReadAt;

use crate::cache::cache_dir;
use crate::error::DataError;

const LIMIT_VARIABLE: &str = "CAUSALREP_INPUT_MB";
const DEFAULT_LIMIT_MB: usize = 256;
const WRITE_BUFFER: usize = 1 << 20;

#[derive(Debug, Clone)]
pub(crate) enum Store<T> {
    Memory(Vec<T>),
    Disk(Arc<Spilled>),
}

#[derive(Debug)]
pub(crate) struct Spilled {
    file: File,
    values: usize,
    checksum: u32,
    failure: OnceLock<String>,
}

impl<T: Pod> Store<T> {
    pub fn len(&self) -> usize {
        match self {
            Self::Memory(values) => values.len(),
            Self::Disk(spilled) => spilled.values,
        }
    }

    /// Row number `row`, of `width` values. If the disk fails it is zeros, and [`Self::check_reads`] says so.
    pub fn row(&self, row: usize, width: usize) -> Cow<'_, [T]> {
        if let Self::Memory(values) = self {
            return Cow::Borrowed(&values[row * width..][..width]);
        }
        let mut values = vec![T::zeroed(); width];
        self.copy(row * width, &mut values);
        Cow::Owned(values)
    }

    /// Fills `target` with the values from `start` on.
    pub fn copy(&self, start: usize, target: &mut [T]) {
        match self {
            Self::Memory(values) => target.copy_from_slice(&values[start..][..target.len()]),
            Self::Disk(spilled) => {
                let offset = (start * size_of::<T>()) as u64;
                if let Err(error) = spilled.file.read_exact_at(offset, bytemuck::cast_slice_mut(target)) {
                    spilled.failure.get_or_init(|| error.to_string());
                }
            }
        }
    }

    pub fn check_reads(&self) -> Result<(), DataError> {
        match self {
            Self::Disk(spilled) => spilled.failure.get().map_or(Ok(()), |cause| Err(unusable(cause))),
            Self::Memory(_) => Ok(()),
        }
    }

    pub fn checksum(&self) -> u32 {
        match self {
            Self::Memory(values) => crc32fast::hash(bytemuck::cast_slice(values)),
            Self::Disk(spilled) => spilled.checksum,
        }
    }
}

impl<T: Pod + PartialEq> PartialEq for Store<T> {
    fn eq(&self, other: &Self) -> bool {
        self.row(0, self.len()) == other.row(0, other.len())
    }
}

/// A [`Store`] being filled.
pub(crate) enum Filling<T> {
    Memory(Vec<T>),
    Disk { file: BufWriter<File>, values: usize, checksum: Hasher },
}

impl<T: Pod> Filling<T> {
    /// With room for `rows` of `width` values, which decide where they are kept.
    pub fn new(rows: usize, width: usize) -> Result<Self, DataError> {
        if rows.saturating_mul(width).saturating_mul(size_of::<T>())
            <= megabytes_in(LIMIT_VARIABLE, DEFAULT_LIMIT_MB)?
        {
            return reserved(rows, width).map(Self::Memory);
        }
        // Not the temporary folder, which is often in memory itself.
        let folder = cache_dir()?;
        let file =
            fs::create_dir_all(&folder).and_then(|()| tempfile::tempfile_in(&folder)).map_err(unusable)?;
        Ok(Self::Disk {
            file: BufWriter::with_capacity(WRITE_BUFFER, file),
            values: 0,
            checksum: Hasher::new(),
        })
    }

    pub fn extend(&mut self, new: &[T]) -> Result<(), DataError> {
        match self {
            Self::Memory(values) => values.extend_from_slice(new),
            Self::Disk { file, values, checksum } => {
                *values += new.len();
                checksum.update(bytemuck::cast_slice(new));
                file.write_all(bytemuck::cast_slice(new)).map_err(unusable)?;
            }
        }
        Ok(())
    }

    /// The values added since the last call.
    pub fn take(&mut self) -> Result<Store<T>, DataError> {
        Ok(match std::mem::replace(self, Self::Memory(Vec::new())) {
            Self::Memory(values) => Store::Memory(values),
            Self::Disk { file, values, checksum } => {
                let file = file.into_inner().map_err(io::Error::from).map_err(unusable)?;
                Store::Disk(Arc::new(Spilled {
                    file,
                    values,
                    checksum: checksum.finalize(),
                    failure: OnceLock::new(),
                }))
            }
        })
    }
}

/// In bytes: the megabytes that an environment `variable` gives, or else the `default`.
pub fn megabytes_in(variable: &str, default: usize) -> Result<usize, DataError> {
    let megabytes = match std::env::var_os(variable).filter(|text| !text.is_empty()) {
        Some(text) => text.to_string_lossy().trim().parse().map_err(|_| {
            DataError::Unavailable(format!("{variable} is {text:?}; give a whole number of megabytes"))
        })?,
        None => default,
    };
    Ok(megabytes.saturating_mul(1 << 20))
}

fn unusable(cause: impl std::fmt::Display) -> DataError {
    let problem = format!(
        "cannot hold the inputs during the run ({cause}); set CAUSALREP_CACHE to a folder with room, or raise {LIMIT_VARIABLE} to keep them in memory"
    );
    cache_dir().map_or_else(|error| error, |folder| DataError::file(&folder, problem))
}

/// Room for exactly `rows` rows, so that a large file is never held twice while a vector grows.
pub fn reserved<T>(rows: usize, width: usize) -> Result<Vec<T>, DataError> {
    let mut values = Vec::new();
    values.try_reserve_exact(rows.saturating_mul(width)).map_err(|_| {
        DataError::Unavailable(format!(
            "{rows} rows of {width} inputs do not fit in memory; use fewer of either"
        ))
    })?;
    Ok(values)
}
