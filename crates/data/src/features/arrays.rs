//! Arrays as inputs: images if they look like images, else flattened and standardised.

use std::path::Path;

use super::array_statistics::Statistics;
use super::pixels::{PixelScale, Raster, is_mostly_cropped, kept_shape, note_cropping};
use super::scaling::Scaling;
use super::sparse::SparseScaling;
use super::{Encoding, Preprocessor};
use crate::array::{self, Element};
use crate::error::DataError;
use crate::notes::Notes;
use crate::pictures;
use crate::read::array_file::{ArrayFile, ArrayRow};
use crate::rows::{Dense, ImageShape, Images, Inputs, Sparse};
use crate::store::Filling;

/// Bytes, or values from 0 to 1, in this many columns are taken for pixels and share one scale.
const PIXEL_COLUMNS: usize = 50;

impl Preprocessor {
    /// For a dataset that makes its own rows of `width` numbers: fits to the first of `parts`, and scales them all.
    pub fn fit_generated<const N: usize>(
        mut parts: [Vec<f32>; N],
        width: usize,
    ) -> Result<(Self, Vec<Inputs>), DataError> {
        let scaling = parts
            .first()
            .and_then(|values| Scaling::fit_rows(values, width))
            .ok_or_else(|| DataError::Unavailable("there are too few rows; raise `data.rows`".into()))?;
        parts.iter_mut().for_each(|values| scaling.apply(values));
        let inputs = parts.into_iter().map(|values| Dense::new(width, values).map(Inputs::Dense));
        Ok((
            Self::new(Encoding::Array { shape: vec![width], scaling, is_wide: false }),
            inputs.collect::<Result<_, _>>()?,
        ))
    }

    /// Fits to the rows of `file` for which `is_training`.
    pub(crate) fn fit_array(
        file: &ArrayFile,
        is_training: impl Fn(usize) -> bool,
        resolution: Option<usize>,
        notes: &Notes,
    ) -> Result<Self, DataError> {
        let constant = || file.error("is the same in every training row, so there is nothing to learn from");
        if file.is_sparse() {
            let empty = || {
                file.error(
                    "has no column with entries in two training rows, so there is nothing to learn from",
                )
            };
            let scaling = SparseScaling::fit(file, &is_training)?.ok_or_else(empty)?;
            return Ok(Self::new(Encoding::Sparse(scaling)));
        }
        let bytes = matches!(file.element, Element::Byte);
        let mut raster = Raster::new(&file.row_shape);
        let is_strip = |raster: &mut Raster| {
            kept_shape(raster.shape(), None).is_ok_and(|kept| is_mostly_cropped(raster.shape(), kept))
        };
        if resolution.is_none() && raster.take_if(is_strip).is_some() {
            let shape = &file.row_shape;
            notes.add(format!("Rows of shape {shape:?} are too long for images, so they are flattened. If they are images, set `data.resolution`."));
        }
        let (mut low, mut high) = (f32::INFINITY, f32::NEG_INFINITY);
        let mut columns = Statistics::new(
            if bytes && raster.is_some() { 0 } else { file.width() },
            raster.is_none() && !bytes,
        );
        file.each_row(|row, values| {
            if is_training(row) {
                (low, high) =
                    values.dense().iter().fold((low, high), |(low, high), &v| (low.min(v), high.max(v)));
                columns.add(values, false);
            }
            Ok(())
        })?;
        let encoding = match raster.filter(|_| low >= 0.0 && high <= 255.0) {
            Some(_) if low == high => return Err(constant()),
            Some(raster) => {
                let scale = PixelScale { floats: matches!(file.element, Element::Float), to_255: high > 1.2 };
                let shape = kept_shape(raster.shape(), resolution)?;
                note_cropping(raster.shape(), shape, notes);
                Encoding::Images { shape, scale: Some(scale) }
            }
            None => {
                let is_wide = columns.refit_if_blurred(file, is_training)?;
                let pixel_like = (bytes || (low >= 0.0 && high <= 1.0)) && file.width() >= PIXEL_COLUMNS;
                let mut scaling = Scaling::fit(&columns.moments, pixel_like).ok_or_else(constant)?;
                if !pixel_like {
                    columns.resist_far_values(&mut scaling, notes);
                }
                Encoding::Array { shape: file.row_shape.clone(), scaling, is_wide }
            }
        };
        Ok(Self { input: Some(file.entry.clone()).filter(|entry| !entry.is_empty()), ..Self::new(encoding) })
    }

    /// The inputs in another file: the entry that training read, or else the evident one.
    pub(crate) fn open_array(&self, path: &Path, taken: &[&str]) -> Result<ArrayFile, DataError> {
        let entries = array::entries(path)?;
        let present = |name: &&str| entries.iter().any(|entry| entry.name == *name);
        // Among several entries, `x` is no stand-in for one that the user chose over it.
        let binding = |name: &&str| present(name) || (entries.len() > 1 && !name.eq_ignore_ascii_case("x"));
        ArrayFile::open(path, self.input.as_deref().filter(binding), taken)
    }
}

/// Gathers the encoded rows of one array.
pub(crate) struct ArrayEncoder<'a> {
    file: &'a ArrayFile,
    rows: Rows<'a>,
}

enum Rows<'a> {
    Flat { scaling: &'a Scaling, is_wide: bool, values: Filling<f32> },
    Sparse { scaling: &'a SparseScaling, rows: Sparse },
    Images { raster: Raster, to_255: bool, shape: ImageShape, bytes: Filling<u8> },
}

impl<'a> ArrayEncoder<'a> {
    /// With room for `rows`.
    pub fn new(preprocessor: &'a Preprocessor, file: &'a ArrayFile, rows: usize) -> Result<Self, DataError> {
        let found = &file.row_shape;
        let rows = match &preprocessor.encoding {
            Encoding::Array { shape, scaling, is_wide } => {
                if file.width() != scaling.width() || (found.len() > 1 && shape.len() > 1 && found != shape) {
                    return Err(
                        file.error(format!("has rows of shape {found:?}, but training had {shape:?}"))
                    );
                }
                Rows::Flat { scaling, is_wide: *is_wide, values: Filling::new(rows, scaling.width())? }
            }
            Encoding::Sparse(scaling) => {
                let width = scaling.width;
                if found[..] != [width] {
                    return Err(
                        file.error(format!("has rows of shape {found:?}, but training had [{width}]"))
                    );
                }
                Rows::Sparse { scaling, rows: Sparse::new(scaling.kept.len()) }
            }
            &Encoding::Images { shape, scale } => {
                // One colour image on its own would otherwise pass for a stack of narrow grey ones.
                let lone = matches!(found[..], [_, 3 | 4]) && shape.channels > 1;
                let raster = Raster::new(found).filter(|_| !lone).ok_or_else(|| {
                    file.error(format!(
                        "has rows of shape {found:?}, but training read images; give an array of shape \
                         (images, height, width) or (images, height, width, channels)"
                    ))
                })?;
                let floats = matches!(file.element, Element::Float);
                let to_255 = scale.is_some_and(|scale| scale.to_255 && scale.floats == floats);
                Rows::Images { raster, to_255, shape, bytes: Filling::new(rows, shape.values())? }
            }
            _ => return Err(preprocessor.wrong_kind(&file.path, "an array")),
        };
        Ok(Self { file, rows })
    }

    /// Adds row number `row`.
    pub fn push(&mut self, row: usize, new: ArrayRow) -> Result<(), DataError> {
        match &mut self.rows {
            Rows::Flat { scaling, is_wide: true, values } if let ArrayRow::Wide(wide) = new => {
                values.extend(&scaling.of_wide(wide))
            }
            Rows::Flat { scaling, values, .. } => {
                let mut scaled = new.dense().into_owned();
                scaling.apply(&mut scaled);
                values.extend(&scaled)
            }
            Rows::Sparse { scaling, rows } => {
                rows.push(scaling.apply(new));
                Ok(())
            }
            Rows::Images { raster, to_255, shape, bytes } => {
                let image = raster.bytes(&new.dense(), *to_255).map_err(|value| {
                    self.file.error(format!(
                        "has {value} in row {row} (counting from 0), but pixels run from 0 to 1 or from 0 to 255"
                    ))
                })?;
                bytes.extend(&pictures::reshape(&image, raster.shape(), *shape))
            }
        }
    }

    /// The rows added since the last call.
    pub fn take(&mut self) -> Result<Inputs, DataError> {
        match &mut self.rows {
            Rows::Flat { scaling, values, .. } => {
                Dense::stored(scaling.width(), values.take()?).map(Inputs::Dense)
            }
            Rows::Sparse { scaling, rows } => {
                Ok(Inputs::Sparse(std::mem::replace(rows, Sparse::new(scaling.kept.len()))))
            }
            Rows::Images { shape, bytes, .. } => Images::stored(*shape, bytes.take()?).map(Inputs::Images),
        }
    }
}
