//! The images that were drawn, each read and resized once.

use std::borrow::Cow;
use std::collections::HashSet;

use causalrep_data::pictures::{Fit, reshape};
use causalrep_data::reserved;
use causalrep_data::{DataError, ImageShape, Images};

use super::archive::Archive;

/// Some rows of an archive.
pub(super) struct Gathered {
    /// Distinct and ascending.
    rows: Vec<usize>,
    images: Images,
}

impl Gathered {
    pub fn read(archive: &Archive, mut rows: Vec<usize>, side: usize) -> Result<Self, DataError> {
        rows.sort_unstable();
        rows.dedup();
        let shape = ImageShape { height: side, width: side, ..archive.shape };
        let mut bytes = reserved(rows.len(), shape.values())?;
        bytes.resize(rows.len() * shape.values(), 0);
        let mut missing = rows.len();
        (archive.read)(&rows, &mut |row, pixels| {
            let image = reshape(pixels, archive.shape, shape, Fit::Whole);
            if let (Ok(place), true) = (rows.binary_search(&row), image.len() == shape.values()) {
                bytes[place * image.len()..][..image.len()].copy_from_slice(&image);
                missing = missing.saturating_sub(1);
            }
        })?;
        if missing > 0 {
            return Err(archive.error("changed while it was being read; run the command again".into()));
        }
        Ok(Self { rows, images: Images::new(shape, bytes)? })
    }

    /// The images of `rows`, which must be among those read.
    pub fn images(&self, rows: &[usize]) -> Result<Images, DataError> {
        let mut bytes = reserved(rows.len(), self.images.shape().values())?;
        rows.iter().for_each(|&row| bytes.extend_from_slice(&self.image(row)));
        Images::new(self.images.shape(), bytes)
    }

    /// Tells whether a row's pixels differ from those of each of `others`.
    pub fn differs_from<'a>(&'a self, others: &[usize]) -> impl Fn(&usize) -> bool + use<'a> {
        let others: HashSet<usize> = others.iter().copied().collect();
        let seen: HashSet<_> = others.into_iter().map(|row| self.image(row)).collect();
        move |&row| !seen.contains(&self.image(row))
    }

    fn image(&self, row: usize) -> Cow<'_, [u8]> {
        self.images.image(self.rows.partition_point(|&other| other < row))
    }
}
