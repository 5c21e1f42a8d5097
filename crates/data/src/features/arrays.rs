//! Arrays as inputs: images if they look like images, else flattened and standardised.

use std::path::Path;

use super::array_statistics::Statistics;
use super::flat::Flat;
use super::pixels::{Pictured, PixelScale, Raster, is_level, is_strip, kept_shape};
use super::scaling::Scaling;
use super::sparse::SparseScaling;
use super::white::White;
use super::{Encoding, Featurising, Preprocessor};
use crate::array::{self, Element};
use crate::error::DataError;
use crate::notes::Notes;
use crate::pictures;
use crate::read::array_file::{ArrayFile, ArrayRow};
use crate::rows::{Dense, Images, Inputs, Pixels, Sparse};
use crate::store::Filling;
use crate::survey::moments::Standard;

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
            Self::new(Encoding::Array(Flat { reach: Standard::CLIP, ..Flat::plain(vec![width], scaling) })),
            inputs.collect::<Result<_, _>>()?,
        ))
    }

    /// Fits to the rows of `file` for which `is_training`.
    pub(crate) fn fit_array(
        file: &ArrayFile,
        is_training: impl Fn(usize) -> bool,
        options: &Featurising,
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
        if options.resolution.is_none() && raster.take_if(|raster| is_strip(raster.shape())).is_some() {
            let shape = &file.row_shape;
            notes.add(format!("Rows of shape {shape:?} are too long for images, so they are flattened. If they are images, set `data.resolution`."));
        }
        let (mut low, mut high) = (f32::INFINITY, f32::NEG_INFINITY);
        let (mut has_unit_rows, mut are_levels) = (false, [true; 2]);
        let mut columns = Statistics::new(
            if bytes && raster.is_some() { 0 } else { file.width() },
            raster.is_none() && !bytes,
        );
        file.each_row(|row, values| {
            if is_training(row) {
                let dense = values.dense();
                (low, high) = dense.iter().fold((low, high), |(low, high), &v| (low.min(v), high.max(v)));
                if !bytes && low >= 0.0 {
                    has_unit_rows = has_unit_rows || White::of_row(&dense) == Some(White::One);
                    for (are_levels, white) in are_levels.iter_mut().zip([White::One, White::Byte]) {
                        *are_levels = *are_levels && dense.iter().all(|&value| is_level(value, white));
                    }
                }
                columns.add(values, false);
            }
            Ok(())
        })?;
        let white = White::of_training([low, high], has_unit_rows);
        let encoding = match raster.filter(|_| low >= 0.0 && high <= 255.0) {
            Some(_) if low == high => return Err(constant()),
            Some(raster) => {
                let to_255 = high > 1.2;
                let scale = PixelScale {
                    floats: matches!(file.element, Element::Float),
                    to_255,
                    is_checked: white == Some(White::Byte),
                    brightest: (!are_levels[usize::from(to_255)])
                        .then(|| high / if to_255 { 255.0 } else { 1.0 }),
                };
                let shape = kept_shape(raster.shape(), options.resolution)?;
                Encoding::Images(Pictured { scale: Some(scale), ..Pictured::new(shape, options.fit) })
            }
            None => {
                let is_wide = columns.refit_if_blurred(file, is_training)?;
                let is_many = file.width() >= PIXEL_COLUMNS;
                let pixel_like = (bytes || white == Some(White::One)) && is_many;
                let scaling = Scaling::fit(&columns.moments, pixel_like).ok_or_else(constant)?;
                let added = if pixel_like { Vec::new() } else { columns.added(notes) };
                let white = white.filter(|_| is_many);
                Encoding::Array(Flat {
                    is_wide,
                    added,
                    white,
                    ..Flat::plain(file.row_shape.clone(), scaling)
                })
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
    /// `data.white`
    white: Option<u8>,
    rows: Rows<'a>,
}

enum Rows<'a> {
    Flat {
        flat: &'a Flat,
        values: Filling<f32>,
    },
    Sparse {
        scaling: &'a SparseScaling,
        rows: Sparse,
    },
    /// One of the two is filled.
    Images {
        model: &'a Pictured,
        raster: Raster,
        bytes: Filling<u8>,
        floats: Filling<f32>,
    },
}

impl<'a> ArrayEncoder<'a> {
    /// With room for `rows`. `white` is that of the array, if the user has stated it.
    pub fn new(
        preprocessor: &'a Preprocessor,
        file: &'a ArrayFile,
        rows: usize,
        white: Option<u8>,
    ) -> Result<Self, DataError> {
        let found = &file.row_shape;
        let unlike =
            |shape: &[usize]| file.error(format!("has rows of shape {found:?}, but training had {shape:?}"));
        let rows = match &preprocessor.encoding {
            Encoding::Array(flat @ Flat { shape, scaling, .. }) => {
                if file.width() != scaling.width() || (found.len() > 1 && shape.len() > 1 && found != shape) {
                    return Err(unlike(shape));
                }
                Rows::Flat { flat, values: Filling::new(rows, flat.width())? }
            }
            Encoding::Sparse(scaling) if found[..] != [scaling.width] => {
                return Err(unlike(&[scaling.width]));
            }
            Encoding::Sparse(scaling) => Rows::Sparse { scaling, rows: Sparse::new(scaling.kept.len()) },
            Encoding::Images(model) => {
                let (width, floats) =
                    (model.shape.values(), if model.brightest().is_some() { rows } else { 0 });
                let (bytes, floats) = (Filling::new(rows - floats, width)?, Filling::new(floats, width)?);
                Rows::Images { model, raster: raster(model, file)?, bytes, floats }
            }
            _ => return Err(preprocessor.wrong_kind(&file.path, "an array")),
        };
        Ok(Self { file, white, rows })
    }

    /// Adds row number `row`.
    pub fn push(&mut self, row: usize, new: ArrayRow) -> Result<(), DataError> {
        let refuse =
            |problem: String| self.file.error(format!("has, in row {row} (counting from 0), {problem}"));
        match &mut self.rows {
            Rows::Flat { flat, values } => values.extend(&flat.inputs(new, self.white).map_err(refuse)?),
            Rows::Sparse { scaling, rows } => {
                rows.push(scaling.apply(new));
                Ok(())
            }
            Rows::Images { model, raster, bytes, floats } => {
                let (values, are_floats) = (new.dense(), self.file.element == Element::Float);
                // Training says nothing of the scale of another type of number.
                let trained = model.scale.filter(|scale| scale.to_255 && scale.floats == are_floats);
                if trained.is_some_and(|scale| scale.is_checked) && are_floats {
                    White::Byte.factor(&values, self.white).map_err(refuse)?;
                }
                let white = self.white.map(f32::from).or(trained.map(|_| 255.0));
                let levels = raster.levels(&values, white);
                let mut levels = levels.map_err(|value| {
                    refuse(format!("{value}, but pixels run from 0 to 1 or from 0 to 255"))
                })?;
                let Some(brightest) = model.brightest() else {
                    let image = Vec::from_iter(levels.iter().map(|level| (level * 255.0 + 0.5) as u8));
                    return bytes.extend(&pictures::reshape(&image, raster.shape(), model.shape, model.fit));
                };
                levels.iter_mut().for_each(|level| *level /= brightest);
                floats.extend(&pictures::reshape_floats(&levels, raster.shape(), model.shape, model.fit))
            }
        }
    }

    /// The rows added since the last call.
    pub fn take(&mut self) -> Result<Inputs, DataError> {
        match &mut self.rows {
            Rows::Flat { flat, values } => Dense::stored(flat.width(), values.take()?).map(Inputs::Dense),
            Rows::Sparse { scaling, rows } => {
                Ok(Inputs::Sparse(std::mem::replace(rows, Sparse::new(scaling.kept.len()))))
            }
            Rows::Images { model, bytes, floats, .. } => {
                let pixels = match model.brightest() {
                    Some(_) => Pixels::Floats(floats.take()?),
                    None => Pixels::Bytes(bytes.take()?),
                };
                Images::stored(model.shape, pixels).map(Inputs::Images)
            }
        }
    }
}

/// How the rows of `file` are images for `model`.
fn raster(model: &Pictured, file: &ArrayFile) -> Result<Raster, DataError> {
    let (found, channels) = (&file.row_shape, model.shape.channels);
    // One colour image on its own would otherwise pass for a stack of narrow grey ones.
    let lone = matches!(found[..], [_, 3 | 4]) && channels > 1;
    let raster = Raster::new(found)
        .filter(|_| !lone)
        .map(|own| if model.takes_alpha { own.with_alpha() } else { own });
    let problem = match raster {
        Some(raster) if (raster.shape().channels == 4) == (channels == 4) => return Ok(raster),
        Some(_) => format!("training had {channels} channels; give the same bands"),
        None => "training read images; give an array of shape (images, height, width) or (images, height, width, channels)".into(),
    };
    Err(file.error(format!("has rows of shape {found:?}, but {problem}")))
}
