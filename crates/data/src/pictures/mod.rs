//! Image files: JPEG, PNG, BMP and WebP, in folders or in zips.
//!
//! `listing` finds each [`Picture`], which is read only when it is needed. `decode` makes its pixels upright, and
//! `rendering` opaque; `resize` then fits them to a network of our own, and `framing` to a pretrained one or a report.

mod decode;
mod edited;
mod framing;
mod listing;
mod pillow;
mod rendering;
mod resize;

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::{fmt, io};

use image::DynamicImage;
use rayon::prelude::*;
use zip::ZipReadOptions;
use zip::read::ZipArchiveMetadata;

use self::decode::Upright;
use crate::error::DataError;
use crate::inflation;
use crate::rows::{ImageShape, Images, Pixels};
use crate::store::Filling;
pub use framing::{Framing, Resampler, Rounding};
pub use listing::{in_folders, is_picture, list, picture_named};
pub use rendering::Rendering;
pub(crate) use resize::reshape_floats;
pub use resize::{Fit, reshape, resize_by_area};

const MAX_FILE_BYTES: u64 = 512 << 20;
/// The longest side that a picture can be resized to.
const MAX_SIDE: usize = 8192;
/// About how much is decoded at once.
const CHUNK_BYTES: usize = 1 << 22;
/// How many pictures stand for them all.
const SAMPLE: usize = 100;

/// An image file, or an image in a zip or in a table.
#[derive(Clone)]
pub struct Picture {
    /// For a member of a zip, the zip's path followed by the member's name.
    path: Arc<PathBuf>,
    contents: Contents,
    crop: Option<u32>,
    rendering: Rendering,
}

#[derive(Clone)]
enum Contents {
    File,
    Member(Arc<Zip>, usize),
    Held(Arc<[u8]>),
}

/// A zip and its directory, which is parsed once.
struct Zip {
    path: PathBuf,
    directory: Arc<ZipArchiveMetadata>,
}

impl fmt::Debug for Picture {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Picture").field("path", &self.path).field("crop", &self.crop).finish()
    }
}

impl Picture {
    /// The image file at `path`, which is not opened yet.
    pub fn file(path: PathBuf) -> Self {
        Self { path: Arc::new(path), contents: Contents::File, crop: None, rendering: Rendering::default() }
    }

    /// The file of these `bytes`, which `path` only names.
    pub(crate) fn held(path: PathBuf, bytes: Arc<[u8]>) -> Self {
        Self { contents: Contents::Held(bytes), ..Self::file(path) }
    }

    pub(crate) fn rendered(self, rendering: Rendering) -> Self {
        Self { rendering, ..self }
    }

    /// How it is made opaque.
    pub fn rendering(&self) -> Rendering {
        self.rendering
    }

    /// Its path; in a zip, as `photos.zip/cats/1.jpg`.
    pub fn name(&self) -> String {
        self.path.display().to_string()
    }

    /// The contents of its file.
    pub fn bytes(&self) -> Result<Vec<u8>, DataError> {
        let bytes = self.first_bytes(MAX_FILE_BYTES + 1);
        let bytes = bytes.map_err(|error| self.error(format!("it cannot be read ({error})")))?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(self.error("it is past the limit of 512 MiB for an image; save it smaller".into()));
        }
        Ok(bytes)
    }

    /// Only its central square of `side` pixels, or the largest that fits.
    pub fn cropped(self, side: u32) -> Self {
        Self { crop: Some(side), ..self }
    }

    /// The side given to [`Self::cropped`].
    pub fn crop(&self) -> Option<u32> {
        self.crop
    }

    /// Its pixels: upright, opaque, and resized to `shape`.
    pub fn decode(&self, shape: ImageShape, fit: Fit) -> Result<Vec<u8>, DataError> {
        check(shape)?;
        let image = self.image()?;
        Ok(reshape(image.as_bytes(), shape_of(&image), shape, fit))
    }

    /// Its RGB pixels as a pretrained encoder expects them.
    pub fn decode_framed(&self, framing: Framing) -> Result<Vec<u8>, DataError> {
        check_framing(framing)?;
        Ok(framing.apply(self.image()?))
    }

    /// A JPEG file of it, at most `side` pixels wide and high.
    pub fn thumbnail(&self, side: u32) -> Result<Vec<u8>, DataError> {
        framing::thumbnail(self.image()?, side).map_err(|problem| self.error(problem))
    }

    /// Grey or RGB, of 8 bits.
    fn image(&self) -> Result<DynamicImage, DataError> {
        let image = self.rendering.apply(self.upright()?);
        let Some(side) = self.crop else { return Ok(image) };
        let side = side.max(1).min(image.width()).min(image.height());
        Ok(image.crop_imm((image.width() - side) / 2, (image.height() - side) / 2, side, side))
    }

    fn upright(&self) -> Result<Upright, DataError> {
        decode::upright(&self.bytes()?).map_err(|problem| self.error(problem))
    }

    fn first_bytes(&self, limit: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(limit.min(1 << 15) as usize);
        match &self.contents {
            Contents::Held(held) => held.take(limit).read_to_end(&mut bytes)?,
            Contents::File => File::open(&*self.path)?.take(limit).read_to_end(&mut bytes)?,
            Contents::Member(zip, index) => {
                // A handle for each read, so that threads do not share a position.
                let mut file = BufReader::new(File::open(&zip.path)?);
                let member = zip.directory.entry(*index)?.with_reader(&mut file, ZipReadOptions::new())?;
                inflation::check(member.compressed_size(), member.size()).map_err(io::Error::other)?;
                member.take(limit).read_to_end(&mut bytes)?
            }
        };
        Ok(bytes)
    }

    fn error(&self, problem: String) -> DataError {
        DataError::file(&self.path, problem)
    }
}

/// Decodes `pictures` in parallel. The error is that of the first one that fails.
pub fn decode_all(pictures: &[Picture], shape: ImageShape, fit: Fit) -> Result<Images, DataError> {
    check(shape)?;
    let mut bytes = Filling::new(pictures.len(), shape.values())?;
    for chunk in pictures.chunks((CHUNK_BYTES / shape.values()).max(rayon::current_num_threads())) {
        for pixels in chunk.par_iter().map(|picture| picture.decode(shape, fit)).collect::<Vec<_>>() {
            bytes.extend(&pixels?)?;
        }
    }
    Images::stored(shape, Pixels::Bytes(bytes.take()?))
}

/// The median height and width of an evenly spaced sample, with 1 channel if all of it is grey.
pub fn natural_shape(pictures: &[Picture]) -> Result<ImageShape, DataError> {
    let count = pictures.len().min(SAMPLE);
    let shapes = Vec::from_iter(evenly_spaced(pictures)).into_par_iter().map(|picture| {
        let image = picture.image()?;
        let is_grey = image.as_rgb8().is_none_or(|rgb| rgb.pixels().all(|p| p[0] == p[1] && p[1] == p[2]));
        Ok(ImageShape { channels: if is_grey { 1 } else { 3 }, ..shape_of(&image) })
    });
    // Collected in two steps, so that the error does not depend on the threads.
    let shapes = shapes.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>, DataError>>()?;
    let channels = shapes.iter().map(|shape| shape.channels).max();
    let channels = channels.ok_or_else(|| DataError::Unavailable("there are no images".into()))?;
    let median = |side: fn(&ImageShape) -> usize| {
        *shapes.iter().map(side).collect::<Vec<_>>().select_nth_unstable(count / 2).1
    };
    Ok(ImageShape { height: median(|shape| shape.height), width: median(|shape| shape.width), channels })
}

fn evenly_spaced(pictures: &[Picture]) -> impl Iterator<Item = &Picture> {
    let count = pictures.len().min(SAMPLE);
    (0..count).map(move |place| &pictures[place * pictures.len() / count])
}

fn shape_of(image: &DynamicImage) -> ImageShape {
    let channels = image.color().channel_count().into();
    ImageShape { height: image.height() as usize, width: image.width() as usize, channels }
}

fn check_framing(Framing { side, shorter_side, .. }: Framing) -> Result<(), DataError> {
    let square = |side: u32| ImageShape { height: side as usize, width: side as usize, channels: 3 };
    check(square(side)).and(check(square(shorter_side.unwrap_or(side))))
}

fn check(ImageShape { height, width, channels }: ImageShape) -> Result<(), DataError> {
    if [height, width].iter().all(|side| (1..=MAX_SIDE).contains(side)) && (1..=3).contains(&channels) {
        return Ok(());
    }
    Err(DataError::Unavailable(format!(
        "images cannot be made {width} x {height} with {channels} channels: the limits are 1 to {MAX_SIDE} pixels a side (`data.resolution`) and 1 to 3 channels"
    )))
}
