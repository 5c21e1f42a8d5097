//! Texts and pictures, as a table has them.

use std::path::Path;

use crate::error::DataError;
use crate::pictures::{Picture, picture_named};
use crate::survey::items::ItemKind;
use crate::table::{Kind, Table};

/// Rows that are not numbers yet.
#[derive(Debug, Clone)]
pub enum Items {
    /// Documents.
    Texts(Vec<String>),
    /// Image files.
    Pictures(Vec<Picture>),
}

impl Items {
    pub(crate) fn empty(kind: ItemKind) -> Self {
        match kind {
            ItemKind::Texts => Self::Texts(Vec::new()),
            ItemKind::Pictures => Self::Pictures(Vec::new()),
        }
    }

    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Texts(texts) => texts.len(),
            Self::Pictures(pictures) => pictures.len(),
        }
    }

    /// Adds the text in `column` of the current row, or the picture that it names, relative to the file `path`.
    pub(crate) fn push_cell(&mut self, table: &Table, column: usize, path: &Path) -> Result<(), DataError> {
        let cell = table.cell(column);
        match self {
            Self::Texts(_) if table.kind(column) == Kind::Picture => {
                return Err(table
                    .error(Some(column), "it holds images, not text; train with `data.kind = \"images\"`"));
            }
            Self::Texts(texts) => texts.push(table.text(column).into_owned()),
            Self::Pictures(pictures) => {
                let named =
                    || picture_named(cell, path).map_err(|problem| table.error(Some(column), problem));
                pictures.push(table.picture(column).map_or_else(named, Ok)?);
            }
        }
        Ok(())
    }
}
