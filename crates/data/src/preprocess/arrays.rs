//! Arrays as inputs: images if they look like images, else flattened and standardised.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use super::pixels::{PixelScale, Raster, kept_shape};
use super::scaling::{Moments, Scaling};
use super::{Encoding, listed};
use crate::array::{self, Array, Element};
use crate::store::Filling;
use crate::{DataError, Dense, ImageShape, Images, Inputs, Preprocessor, pictures};

/// About how many values are read at once.
const CHUNK_VALUES: usize = 1 << 20;
/// A row is held whole, and so are statistics of each of its values.
const MAX_ROW_VALUES: usize = 1 << 24;
/// Bytes, or values from 0 to 1, in this many columns are taken for pixels and share one scale.
const PIXEL_COLUMNS: usize = 50;

/// An array of inputs, which can be read more than once.
pub(crate) struct ArrayFile {
    path: PathBuf,
    /// "" in an .npy file.
    entry: String,
    element: Element,
    pub rows: usize,
    pub row_shape: Vec<usize>,
}

impl ArrayFile {
    /// The entry `name`; with none, `x`, or the only matrix or stack of images that is not among the entries `taken`.
    pub fn open(path: &Path, name: Option<&str>, taken: &[&str]) -> Result<Self, DataError> {
        let entries = array::entries(path)?;
        let free: Vec<_> = entries.iter().filter(|entry| !taken.contains(&entry.name.as_str())).collect();
        let matrices: Vec<_> = free.iter().filter(|entry| entry.shape.len() > 1).collect();
        let stacks: Vec<_> = matrices.iter().copied().filter(|entry| entry.shape.len() > 2).collect();
        let matrices = if stacks.len() == 1 { stacks } else { matrices };
        let x = free.iter().find(|entry| entry.name.eq_ignore_ascii_case("x"));
        let entry = match (name, x, &free[..], &matrices[..]) {
            _ if entries.iter().all(|entry| entry.name.is_empty()) => "",
            (Some(name), ..) => name,
            (_, Some(entry), ..) | (_, _, [entry], _) | (_, _, _, &[entry]) => &entry.name,
            _ => {
                let names = listed(&entries.iter().map(|entry| &entry.name).collect::<Vec<_>>());
                let problem =
                    format!("has no entry `x`; set `data.array` to the one of {names} that holds the inputs");
                return Err(DataError::file(path, problem));
            }
        };
        let array = Array::open(path, Some(entry).filter(|entry| !entry.is_empty()))?;
        let (&rows, row_shape) = array.shape().split_first().unwrap_or((&0, &[]));
        let (path, entry) = (path.to_owned(), entry.to_owned());
        let file = Self { path, entry, element: array.element(), rows, row_shape: row_shape.to_vec() };
        if taken.contains(&file.entry.as_str()) {
            Err(file.error("holds the inputs, so it cannot also be the label, a group or observed"))
        } else if matches!(file.element, Element::Text) {
            Err(file.error("holds text, but inputs must be numbers"))
        } else if rows == 0 || file.width() == 0 {
            Err(file.error("is empty"))
        } else if file.width() > MAX_ROW_VALUES {
            Err(file.error(format!("has rows of shape {row_shape:?}, past the limit of {MAX_ROW_VALUES} values in a row; save smaller ones")))
        } else {
            Ok(file)
        }
    }

    fn width(&self) -> usize {
        self.row_shape.iter().fold(1, |width, &axis| width.saturating_mul(axis))
    }

    fn error(&self, problem: impl Display) -> DataError {
        let entry =
            if self.entry.is_empty() { "the array".into() } else { format!("entry `{}`", self.entry) };
        DataError::file(&self.path, format!("{entry} {problem}"))
    }

    /// Calls `take` with the number and values of each row, all finite.
    pub fn each_row(
        &self,
        mut take: impl FnMut(usize, &[f32]) -> Result<(), DataError>,
    ) -> Result<(), DataError> {
        let mut array = Array::open(&self.path, Some(self.entry.as_str()).filter(|entry| !entry.is_empty()))?;
        let (width, mut row) = (self.width(), 0);
        while row < self.rows {
            let chunk = array.read((CHUNK_VALUES / width).clamp(1, self.rows - row))?;
            if chunk.len() < width {
                return Err(self.error(format!("ends after {row} of its {} rows", self.rows)));
            }
            for values in chunk.chunks_exact(width) {
                if let Some(column) = values.iter().position(|value| !value.is_finite()) {
                    return Err(self.error(format!(
                        "has {} at row {row}, column {column} (counting from 0); fill it in, or remove the row",
                        values[column]
                    )));
                }
                take(row, values)?;
                row += 1;
            }
        }
        Ok(())
    }
}

impl Preprocessor {
    /// For a dataset that makes its own rows of `width` numbers: fits to the first of `parts`, and scales them all.
    pub(crate) fn fit_generated<const N: usize>(
        mut parts: [Vec<f32>; N],
        width: usize,
    ) -> Result<(Self, Vec<Inputs>), DataError> {
        let scaling = parts
            .first()
            .and_then(|values| Scaling::fit_rows(values, width))
            .ok_or_else(|| DataError::Unavailable("there are too few rows; raise `data.rows`".into()))?;
        parts.iter_mut().for_each(|values| scaling.apply(values));
        let inputs = parts.into_iter().map(|values| Dense::new(width, values).map(Inputs::Dense));
        Ok((Self::new(Encoding::Array { shape: vec![width], scaling }), inputs.collect::<Result<_, _>>()?))
    }

    /// Fits to the rows of `file` for which `is_training`.
    pub(crate) fn fit_array(
        file: &ArrayFile,
        is_training: impl Fn(usize) -> bool,
        resolution: Option<usize>,
    ) -> Result<Self, DataError> {
        let (raster, bytes) = (Raster::new(&file.row_shape), matches!(file.element, Element::Byte));
        let (mut columns, mut low, mut high) = (Vec::new(), f32::INFINITY, f32::NEG_INFINITY);
        file.each_row(|row, values| {
            if is_training(row) {
                (low, high) = values.iter().fold((low, high), |(low, high), &v| (low.min(v), high.max(v)));
                if !(bytes && raster.is_some()) {
                    columns.resize(values.len(), Moments::default());
                    columns.iter_mut().zip(values).for_each(|(column, &value)| column.add(value.into()));
                }
            }
            Ok(())
        })?;
        let constant = || file.error("is the same in every training row, so there is nothing to learn from");
        let encoding = match raster.filter(|_| low >= 0.0 && high <= 255.0) {
            Some(_) if low == high => return Err(constant()),
            Some(raster) => {
                let scale = PixelScale { floats: matches!(file.element, Element::Float), to_255: high > 1.2 };
                Encoding::Images { shape: kept_shape(raster.shape(), resolution)?, scale: Some(scale) }
            }
            None => {
                let pixel_like = (bytes || (low >= 0.0 && high <= 1.0)) && columns.len() >= PIXEL_COLUMNS;
                let scaling = Scaling::fit(&columns, pixel_like).ok_or_else(constant)?;
                Encoding::Array { shape: file.row_shape.clone(), scaling }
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
    Flat { scaling: &'a Scaling, values: Filling<f32> },
    Images { raster: Raster, to_255: bool, shape: ImageShape, bytes: Filling<u8> },
}

impl<'a> ArrayEncoder<'a> {
    /// With room for `rows`.
    pub fn new(preprocessor: &'a Preprocessor, file: &'a ArrayFile, rows: usize) -> Result<Self, DataError> {
        let found = &file.row_shape;
        let rows = match &preprocessor.encoding {
            Encoding::Array { shape, scaling } => {
                if file.width() != scaling.width() || (found.len() > 1 && shape.len() > 1 && found != shape) {
                    return Err(
                        file.error(format!("has rows of shape {found:?}, but training had {shape:?}"))
                    );
                }
                Rows::Flat { scaling, values: Filling::new(rows, scaling.width())? }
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
    pub fn push(&mut self, row: usize, new: &[f32]) -> Result<(), DataError> {
        match &mut self.rows {
            Rows::Flat { scaling, values } => {
                let mut scaled = new.to_vec();
                scaling.apply(&mut scaled);
                values.extend(&scaled)
            }
            Rows::Images { raster, to_255, shape, bytes } => {
                let image = raster.bytes(new, *to_255).map_err(|value| {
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
            Rows::Flat { scaling, values } => {
                Dense::stored(scaling.width(), values.take()?).map(Inputs::Dense)
            }
            Rows::Images { shape, bytes, .. } => Images::stored(*shape, bytes.take()?).map(Inputs::Images),
        }
    }
}
