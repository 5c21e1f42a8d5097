//! Arrays that hold images, and the size at which images are kept.

use serde::{Deserialize, Serialize};

use super::white::White;
use crate::error::DataError;
use crate::pictures::{self, Fit, Picture};
use crate::rows::{ImageShape, Images, Pixels};
use crate::store::Store;

/// The side that larger images are reduced to, unless the user chooses one.
pub(super) const DEFAULT_SIDE: usize = 32;
const MAX_SIDE: usize = 4_096;

pub(super) fn is_sound(ImageShape { height, width, channels }: ImageShape) -> bool {
    [height, width].iter().all(|side| (1..=MAX_SIDE).contains(side)) && (1..=4).contains(&channels)
}

/// The shape in which images of the shape `natural` are kept.
pub(super) fn kept_shape(natural: ImageShape, resolution: Option<usize>) -> Result<ImageShape, DataError> {
    let side = resolution.or((natural.height.max(natural.width) > DEFAULT_SIDE).then_some(DEFAULT_SIDE));
    let shape = side.map_or(natural, |side| ImageShape { height: side, width: side, ..natural });
    let problem = || DataError::Unavailable(format!("`data.resolution` must be from 1 to {MAX_SIDE}"));
    is_sound(shape).then_some(shape).ok_or_else(problem)
}

/// Whether rows of this shape are more like sequences: too large to keep as they are, and twice as long as wide.
pub(super) fn is_strip(ImageShape { height, width, .. }: ImageShape) -> bool {
    height.max(width) > DEFAULT_SIDE && height.max(width) >= 2 * height.min(width)
}

/// Whether `value` is one of a byte's levels on the scale of `white`, but for the rounding of `f32`.
pub(super) fn is_level(value: f32, white: White) -> bool {
    let level = value * (255.0 / white.value());
    (level - f32::from((level + 0.5) as u8)).abs() < 1e-4
}

/// How a network of our own takes images.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Pictured {
    pub shape: ImageShape,
    pub fit: Fit,
    /// If it was trained on an array.
    pub scale: Option<PixelScale>,
    /// Whether an array's fourth channel is transparency.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub takes_alpha: bool,
}

impl Pictured {
    pub fn new(shape: ImageShape, fit: Fit) -> Self {
        Self { shape, fit, scale: None, takes_alpha: false }
    }

    pub fn brightest(&self) -> Option<f32> {
        self.scale?.brightest
    }

    /// The inputs of image files.
    pub fn decode(&self, pictures: &[Picture]) -> Result<Images, DataError> {
        if self.shape.channels == 4 {
            return Err(DataError::Unavailable(
                "the model reads arrays of four bands, which no image file has".into(),
            ));
        }
        let images = pictures::decode_all(pictures, self.shape, self.fit)?;
        let Some(brightest) = self.brightest() else { return Ok(images) };
        let bytes = (0..images.count()).flat_map(|row| images.image(row).into_owned());
        let floats = bytes.map(|byte| f32::from(byte) / 255.0 / brightest).collect();
        Images::stored(self.shape, Pixels::Floats(Store::Memory(floats)))
    }
}

/// The range of the training array's pixels.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct PixelScale {
    pub floats: bool,
    /// Whether white was 255, rather than 1.
    pub to_255: bool,
    /// Whether no training row was on the scale of 1, so that a new one which is must be a mistake.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_checked: bool,
    /// If bytes would have rounded them: the largest, as a share of white. Pixels are then floats, and that is 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub brightest: Option<f32>,
}

/// How a row of an array is an image.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Raster {
    stored: ImageShape,
    channels_first: bool,
    /// Whether the last channel is transparency, and no band.
    has_alpha: bool,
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
        Some(Self { stored: ImageShape { height, width, channels }, channels_first, has_alpha: false })
    }

    /// With any fourth channel taken for transparency.
    pub fn with_alpha(self) -> Self {
        Self { has_alpha: self.stored.channels == 4, ..self }
    }

    pub fn shape(&self) -> ImageShape {
        ImageShape { channels: self.stored.channels - usize::from(self.has_alpha), ..self.stored }
    }

    /// The pixel that the stored `value` at this place is of.
    pub fn pixel_of(&self, value: usize) -> usize {
        if self.channels_first {
            value % (self.stored.height * self.stored.width)
        } else {
            value / self.stored.channels
        }
    }

    /// One image in [`Self::shape`], with 1 for white; or the value that is no pixel. Unless `white` settles it, the
    /// image's own values say whether white is 1 or 255, so that other rows have no bearing on it.
    pub fn levels(&self, values: &[f32], white: Option<f32>) -> Result<Vec<f32>, f32> {
        let own_white = if values.iter().any(|&value| value >= 2.0) { 255.0 } else { 1.0 };
        let white = white.unwrap_or(own_white);
        // Resampling overshoots a little; much more means another scale, such as -1 to 1.
        if let Some(&value) = values.iter().find(|&&value| value < -0.2 * own_white || value > 1.2 * white) {
            return Err(value);
        }
        let (pixels, channels) = (self.stored.height * self.stored.width, self.stored.channels);
        let (pixel_step, channel_step) = if self.channels_first { (1, pixels) } else { (channels, 1) };
        let mut levels = Vec::with_capacity(self.shape().values());
        for pixel in 0..pixels {
            let level = |channel: usize| values[pixel * pixel_step + channel * channel_step] / white;
            if self.has_alpha {
                let alpha = level(3).clamp(0.0, 1.0);
                levels.extend((0..3).map(|channel| level(channel).clamp(0.0, 1.0) * alpha + (1.0 - alpha)));
            } else {
                levels.extend((0..channels).map(level));
            }
        }
        Ok(levels)
    }
}
