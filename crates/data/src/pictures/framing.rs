//! Images as pretrained encoders expect them, and as reports show them.

use image::DynamicImage;
use image::codecs::jpeg::JpegEncoder;
use image::imageops::FilterType;

use super::pillow::{Axis, resized};

/// [`Resampler::ImageCrate`] cuts a longer strip first, as it would be enlarged only to be thrown away.
const MAX_ASPECT: u32 = 4;
const THUMBNAIL_QUALITY: u8 = 75;

/// How an image becomes a square.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Framing {
    /// That of the square.
    pub side: u32,
    /// What the shorter side is resized to before the centre is cut out. With none, the image is squashed whole.
    pub shorter_side: Option<u32>,
    /// Of the margins, where they cannot be equal.
    pub rounding: Rounding,
    /// Or else bilinear.
    pub bicubic: bool,
    /// Whose filters resize it.
    pub resampler: Resampler,
}

/// An implementation of the bilinear and bicubic filters. They differ by enough to move an encoder's features.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Resampler {
    /// Pillow's, which pretrained encoders were trained on.
    #[default]
    Pillow,
    /// The `image` crate's, for the stored models that were trained on it.
    ImageCrate,
}

/// Where half a pixel goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    /// As in transformers.
    Down,
    /// As in torchvision.
    ToEven,
}

impl Framing {
    /// Across and down, for an image of this size.
    fn axes(self, width: u32, height: u32) -> [Axis; 2] {
        let side = u64::from(self.side);
        [width, height].map(|length| {
            let Some(scaled) = self.shorter_side else { return Axis::whole(self.side) };
            let length = u64::from(length) * side.max(scaled.into()) / u64::from(width.min(height));
            let margin = match self.rounding {
                Rounding::Down => (length - side) / 2,
                Rounding::ToEven => ((length - side) as f64 / 2.0).round_ties_even() as u64,
            };
            Axis { length, kept: margin..margin + side }
        })
    }

    pub(super) fn apply(self, image: DynamicImage) -> Vec<u8> {
        if self.resampler == Resampler::ImageCrate {
            return self.by_image_crate(image);
        }
        let [across, down] = self.axes(image.width(), image.height());
        resized(&image.into_rgb8(), &across, &down, self.bicubic)
    }

    fn by_image_crate(self, mut image: DynamicImage) -> Vec<u8> {
        let longest = image.width().min(image.height()).saturating_mul(MAX_ASPECT);
        let [width, height] = [image.width(), image.height()].map(|length| length.min(longest));
        if (width, height) != (image.width(), image.height()) {
            image = image.crop_imm((image.width() - width) / 2, (image.height() - height) / 2, width, height);
        }
        let [across, down] = self.axes(width, height);
        let filter = if self.bicubic { FilterType::CatmullRom } else { FilterType::Triangle };
        let whole = image.resize_exact(across.length as u32, down.length as u32, filter);
        whole
            .crop_imm(across.kept.start as u32, down.kept.start as u32, self.side, self.side)
            .into_rgb8()
            .into_raw()
    }
}

/// The whole of `image` as a JPEG file, shrunk until it fits a square of `side`.
pub(super) fn thumbnail(image: DynamicImage, side: u32) -> Result<Vec<u8>, String> {
    let longer = u64::from(image.width().max(image.height()).max(side));
    let [width, height] = [image.width(), image.height()]
        .map(|length| (u64::from(length) * u64::from(side) / longer).max(1) as u32);
    let pixels = resized(&image.into_rgb8(), &Axis::whole(width), &Axis::whole(height), true);
    let mut file = Vec::new();
    let mut encoder = JpegEncoder::new_with_quality(&mut file, THUMBNAIL_QUALITY);
    encoder
        .encode(&pixels, width, height, image::ExtendedColorType::Rgb8)
        .map_err(|error| error.to_string())?;
    Ok(file)
}
