//! How images of 16 bits, masks and transparent images become opaque bytes without losing what they show.
//!
//! One rendering is chosen for the whole training set, so that an image's own values never change its scale.

use image::DynamicImage;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::decode::Upright;
use super::{Picture, evenly_spaced};
use crate::error::DataError;

/// Shapes that are lighter than this would fade into white.
const LIGHT: f64 = 0.85;
/// An image is a shape on a clear ground if this share of it is clear.
const CLEAR: f64 = 0.1;
/// Images with no brighter byte look black, as masks of labels do.
const DARK: u8 = 32;

/// The default takes the top byte of 16 bits, and lays an image over white.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rendering {
    /// The 16-bit values that are black and white.
    levels: Option<[u16; 2]>,
    /// The byte that is white.
    white: Option<u8>,
    is_over_black: bool,
    /// Whether 1 is white in any lossless image that has no brighter byte.
    stretches_each_mask: bool,
}

/// What one image shows.
struct Look {
    /// Of its values, if they have 16 bits.
    range: Option<[u16; 2]>,
    /// Otherwise its brightest byte.
    brightest: Option<u8>,
    lightness: Option<f64>,
}

impl Rendering {
    /// For the training `pictures`. If a sample shows a narrow range, all are looked at, so that none is clipped.
    pub fn fit(pictures: &[Picture]) -> Result<Self, DataError> {
        let sampled = Self::of(evenly_spaced(pictures).collect())?;
        if sampled.levels.is_none() && sampled.white.is_none() {
            Ok(sampled)
        } else {
            Self::of(pictures.iter().collect())
        }
    }

    fn of(pictures: Vec<&Picture>) -> Result<Self, DataError> {
        let look = |picture: &Picture| {
            let image = picture.upright()?.image;
            let is_plain = !is_deep(&image) && !image.color().has_alpha();
            let brightest =
                image.as_bytes().iter().copied().max().map(|byte| if is_plain { byte } else { u8::MAX });
            Ok(Look { range: range(&image), brightest, lightness: lightness(&image) })
        };
        // Collected in two steps, so that the error does not depend on the threads.
        let seen = pictures.into_par_iter().map(look).collect::<Vec<_>>();
        let seen = seen.into_iter().collect::<Result<Vec<_>, DataError>>()?;
        let range = seen.iter().filter_map(|look| look.range).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        let shapes = Vec::from_iter(seen.iter().filter_map(|look| look.lightness));
        Ok(Self {
            levels: range.filter(|[low, high]| (1..u16::MAX / 2).contains(&(high - low))),
            white: seen
                .iter()
                .filter_map(|look| look.brightest)
                .max()
                .filter(|byte| (1..DARK).contains(byte)),
            is_over_black: 2 * shapes.iter().filter(|&&lightness| lightness > LIGHT).count() > shapes.len(),
            stretches_each_mask: false,
        })
    }

    /// A sentence on each way in which it is not the default.
    pub(crate) fn notes(&self) -> impl Iterator<Item = String> {
        let range = |kind: &str, low: u16, high: u16| {
            format!("The {kind} use only {low} to {high}, so that range is read as black to white.")
        };
        let over_black =
            || "The transparent images show light shapes, so they are laid over black.".to_owned();
        let deep = self.levels.map(|[low, high]| range("16-bit images", low, high));
        let dark = self.white.map(|white| range("images", 0, white.into()));
        [deep, dark, self.is_over_black.then(over_black)].into_iter().flatten()
    }

    /// Whether it is the default.
    pub fn is_usual(&self) -> bool {
        *self == Self::default()
    }

    /// Grey or RGB, of 8 bits.
    pub(super) fn apply(self, Upright { mut image, is_lossless }: Upright) -> DynamicImage {
        let color = image.color();
        let is_mask =
            self.stretches_each_mask && is_lossless && image.as_bytes().iter().all(|&byte| byte <= 1);
        match (self.white.or(is_mask.then_some(1)), &mut image) {
            (Some(white), DynamicImage::ImageLuma8(pixels)) => stretch(pixels, white),
            (Some(white), DynamicImage::ImageRgb8(pixels)) => stretch(pixels, white),
            _ => {}
        }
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
                let over = if self.is_over_black { over_black } else { over_white };
                image::RgbImage::from_fn(rgba.width(), rgba.height(), |x, y| over(rgba[(x, y)].0).into())
                    .into()
            }
        }
    }
}

fn stretch(bytes: &mut [u8], white: u8) {
    bytes.iter_mut().for_each(|byte| *byte = (f32::from(*byte) * 255.0 / f32::from(white) + 0.5) as u8);
}

fn over_white([red, green, blue, alpha]: [u8; 4]) -> [u8; 3] {
    [red, green, blue].map(|value| 255 - ((u32::from(255 - value) * u32::from(alpha) + 127) / 255) as u8)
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
