//! Arrays that hold images, and the size at which images are kept.

use serde::{Deserialize, Serialize};

use crate::error::DataError;
use crate::notes::Notes;
use crate::rows::ImageShape;

/// The side that larger images are reduced to, unless the user chooses one.
pub(super) const DEFAULT_SIDE: usize = 32;
const MAX_SIDE: usize = 4_096;

pub(super) fn is_sound(ImageShape { height, width, channels }: ImageShape) -> bool {
    [height, width].iter().all(|side| (1..=MAX_SIDE).contains(side)) && (1..=3).contains(&channels)
}

/// The shape in which images of the shape `natural` are kept.
pub(super) fn kept_shape(natural: ImageShape, resolution: Option<usize>) -> Result<ImageShape, DataError> {
    let side = resolution.or((natural.height.max(natural.width) > DEFAULT_SIDE).then_some(DEFAULT_SIDE));
    let shape = side.map_or(natural, |side| ImageShape { height: side, width: side, ..natural });
    let problem = || DataError::Unavailable(format!("`data.resolution` must be from 1 to {MAX_SIDE}"));
    is_sound(shape).then_some(shape).ok_or_else(problem)
}

/// Whether cropping to the aspect of `kept` loses half or more.
pub(super) fn is_mostly_cropped(natural: ImageShape, kept: ImageShape) -> bool {
    let stretch = (natural.width * kept.height) as f64 / (natural.height * kept.width) as f64;
    stretch.max(stretch.recip()) >= 2.0
}

pub(super) fn note_cropping(natural: ImageShape, kept: ImageShape, notes: &Notes) {
    if is_mostly_cropped(natural, kept) {
        let ImageShape { width, height, .. } = natural;
        notes.add(format!("Images of {width} x {height} are cropped to their central square, which loses half or more of each."));
    }
}

/// The range of the training array's pixels.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct PixelScale {
    pub floats: bool,
    /// Whether white was 255, rather than 1.
    pub to_255: bool,
}

/// How a row of an array is an image.
#[derive(Debug, Clone, Copy)]
pub(super) struct Raster {
    /// With a fourth channel for alpha.
    stored: ImageShape,
    channels_first: bool,
}

impl Raster {
    /// For rows of the shape HW, HWC or CHW.
    pub fn new(row: &[usize]) -> Option<Self> {
        let (height, width, channels, channels_first) = match *row {
            [height, width] => (height, width, 1, false),
            [height, width, channels @ 1..=4] => (height, width, channels, false),
            [channels @ 1..=4, height, width] => (height, width, channels, true),
            _ => return None,
        };
        Some(Self { stored: ImageShape { height, width, channels }, channels_first })
    }

    pub fn shape(&self) -> ImageShape {
        ImageShape { channels: self.stored.channels.min(3), ..self.stored }
    }

    /// One image as bytes in [`Self::shape`], or the value that is no pixel. Unless `to_255` settles it, the
    /// image's own values say whether white is 1 or 255, so that other rows have no bearing on it.
    pub fn bytes(&self, values: &[f32], to_255: bool) -> Result<Vec<u8>, f32> {
        let own_white = if values.iter().any(|&value| value >= 2.0) { 255.0 } else { 1.0 };
        let white = if to_255 { 255.0 } else { own_white };
        // Resampling overshoots a little; much more means another scale, such as -1 to 1.
        if let Some(&value) = values.iter().find(|&&value| value < -0.2 * own_white || value > 1.2 * white) {
            return Err(value);
        }
        let (pixels, channels) = (self.stored.height * self.stored.width, self.stored.channels);
        let (pixel_step, channel_step) = if self.channels_first { (1, pixels) } else { (channels, 1) };
        let mut bytes = Vec::with_capacity(self.shape().values());
        for pixel in 0..pixels {
            let level = |channel: usize| {
                (values[pixel * pixel_step + channel * channel_step] / white).clamp(0.0, 1.0)
            };
            let alpha = if channels == 4 { level(3) } else { 1.0 };
            let over_white = |channel| level(channel) * alpha + (1.0 - alpha);
            bytes.extend((0..channels.min(3)).map(|channel| (over_white(channel) * 255.0 + 0.5) as u8));
        }
        Ok(bytes)
    }
}
