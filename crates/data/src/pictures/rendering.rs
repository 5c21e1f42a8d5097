//! How images of 16 bits, and transparent ones, become opaque bytes without losing what they show.

use image::DynamicImage;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Picture, decode, evenly_spaced};
use crate::error::DataError;
use crate::notes::Notes;

/// Shapes that are lighter than this would fade into white.
const LIGHT: f64 = 0.85;
/// An image is a shape on a clear ground if this share of it is clear.
const CLEAR: f64 = 0.1;

/// The default takes the top byte of 16 bits, and lays an image over white.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rendering {
    /// The 16-bit values that are black and white.
    levels: Option<[u16; 2]>,
    is_over_black: bool,
}

impl Rendering {
    /// For the training `pictures`, by a sample of them.
    pub(crate) fn fit(pictures: &[Picture], notes: &Notes) -> Result<Self, DataError> {
        let look = |picture: &Picture| {
            let image = decode::upright(&picture.bytes()?).map_err(|problem| picture.error(problem))?;
            Ok((range(&image), lightness(&image)))
        };
        let sample = Vec::from_iter(evenly_spaced(pictures));
        let seen = sample
            .into_par_iter()
            .map(look)
            .collect::<Vec<_>>()
            .into_iter()
            .collect::<Result<Vec<_>, DataError>>()?;
        let range =
            seen.iter().filter_map(|(range, _)| *range).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        let levels = range.filter(|[low, high]| (1..u16::MAX / 2).contains(&(high - low)));
        if let Some([low, high]) = levels {
            notes.add(format!(
                "The 16-bit images use only {low} to {high}, so that range is read as black to white."
            ));
        }
        let shapes = Vec::from_iter(seen.iter().filter_map(|(_, lightness)| *lightness));
        let is_over_black = 2 * shapes.iter().filter(|&&lightness| lightness > LIGHT).count() > shapes.len();
        if is_over_black {
            notes.add("The transparent images show light shapes, so they are laid over black.".into());
        }
        Ok(Self { levels, is_over_black })
    }

    /// Whether it is the default.
    pub fn is_usual(&self) -> bool {
        *self == Self::default()
    }

    /// Grey or RGB, of 8 bits.
    pub(super) fn apply(self, mut image: DynamicImage) -> DynamicImage {
        let color = image.color();
        if let Some([low, high]) = self.levels.filter(|_| is_deep(&image)) {
            let stretch = |value: u16| {
                (f32::from(value.saturating_sub(low)) * 65535.0 / f32::from(high.saturating_sub(low))) as u16
            };
            let mut pixels = image.into_rgba16();
            pixels
                .pixels_mut()
                .for_each(|pixel| pixel.0[..3].iter_mut().for_each(|value| *value = stretch(*value)));
            image = pixels.into();
        }
        match (color.has_alpha(), color.has_color()) {
            (false, false) => image.into_luma8().into(),
            (false, true) => image.into_rgb8().into(),
            (true, _) => {
                let rgba = image.into_rgba8();
                let over = if self.is_over_black { over_black } else { decode::over_white };
                image::RgbImage::from_fn(rgba.width(), rgba.height(), |x, y| over(rgba[(x, y)].0).into())
                    .into()
            }
        }
    }
}

fn over_black([red, green, blue, alpha]: [u8; 4]) -> [u8; 3] {
    [red, green, blue].map(|value| ((u32::from(value) * u32::from(alpha) + 127) / 255) as u8)
}

fn is_deep(image: &DynamicImage) -> bool {
    image.color().bytes_per_pixel() == 2 * image.color().channel_count()
}

/// Of the values of a 16-bit image.
fn range(image: &DynamicImage) -> Option<[u16; 2]> {
    let values = is_deep(image).then(|| image.to_rgb16())?;
    Some([*values.iter().min()?, *values.iter().max()?])
}

/// From 0 to 1, of the darkest channel of a shape on a clear ground.
fn lightness(image: &DynamicImage) -> Option<f64> {
    let pixels = image.color().has_alpha().then(|| image.to_rgba8())?;
    let (mut light, mut cover) = (0.0, 0.0);
    for &image::Rgba([red, green, blue, alpha]) in pixels.pixels() {
        light += f64::from(red.min(green).min(blue)) * f64::from(alpha);
        cover += 255.0 * f64::from(alpha);
    }
    (cover > 0.0 && cover < (1.0 - CLEAR) * 255.0 * 255.0 * pixels.pixels().len() as f64)
        .then(|| light / cover)
}
