//! New rows, and their way to a stored model's inputs.

use std::path::{Path, PathBuf};

use causalrep_data::table::TableOptions;
use causalrep_data::{Column, DataError, Held, HeldArray, Inputs, Preprocessor};

use crate::error::Error;
use crate::setup::{Encoder, HELD_NAME};

/// Rows of the kind that training read.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Rows {
    /// Any file or folder that `causalrep predict` reads.
    File(PathBuf),
    /// Rows in memory.
    #[doc(hidden)]
    Held(Held),
}

impl Rows {
    /// Rows of this `shape`, one after another.
    pub fn of_numbers(shape: &[usize], values: Vec<f32>) -> Result<Self, Error> {
        let rows = values.len() / shape.iter().fold(1, |size, &axis| axis.saturating_mul(size)).max(1);
        Ok(Self::Held(Held::new(rows, Vec::new(), Some(HeldArray::Floats(shape.to_vec(), values)))?))
    }

    /// Documents, or the paths of pictures.
    pub fn of_texts(texts: Vec<String>) -> Result<Self, Error> {
        Ok(Self::Held(Held::new(texts.len(), vec![("text".into(), Column::Strings(texts))], None)?))
    }

    /// With rows that are held, the path is only their name.
    pub(crate) fn source(&self) -> (&Path, Option<&Held>) {
        match self {
            Self::File(path) => (path, None),
            Self::Held(held) => (HELD_NAME.as_ref(), Some(held)),
        }
    }
}

/// Calls `take` with the inputs of some rows at a time, and their names if they have any.
pub(super) fn stream(
    (preprocessor, encoder): (&Preprocessor, Option<&Encoder>),
    (input, held): (&Path, Option<&Held>),
    options: &TableOptions,
    take: &mut dyn FnMut(Inputs, Option<Vec<String>>) -> Result<(), Error>,
) -> Result<(), Error> {
    let (embedder, mut failure) = (encoder.map(Encoder::embedder), None);
    let take = &mut |inputs, names| {
        failure = take(inputs, names).err();
        // The reader has only its own errors to stop with.
        failure.as_ref().map_or(Ok(()), |error: &Error| Err(DataError::Unavailable(error.to_string())))
    };
    let read = match held {
        Some(held) => preprocessor.read_held(input, held, options, embedder, take),
        None => preprocessor.read(input, options, embedder, take),
    };
    failure.map_or(read.map_err(Error::from), Err)
}
