//! From the bytes of an image file to upright pixels.

use std::io::Cursor;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};

use crate::inflation;

/// Above a photograph of 200 megapixels.
const MAX_DECODED_BYTES: u64 = 1 << 30;
const TOO_LARGE: &str = "its pixels are past the limit of 1 GiB for an image; save it smaller";

pub(super) struct Upright {
    pub image: DynamicImage,
    pub is_lossless: bool,
}

/// The image, or the problem and its fix.
pub(super) fn upright(bytes: &[u8]) -> Result<Upright, String> {
    let format = match image::guess_format(bytes) {
        Ok(ImageFormat::Jpeg) if !jpeg_is_whole(bytes) => {
            return Err("it is cut short; replace or remove it".into());
        }
        Ok(format @ (ImageFormat::Jpeg | ImageFormat::Png | ImageFormat::Bmp | ImageFormat::WebP)) => format,
        _ if bytes.is_empty() => return Err("it is empty; replace or remove it".into()),
        _ => {
            return Err(
                "it is not a JPEG, PNG, BMP or WebP image; convert it to one of these, or remove it".into()
            );
        }
    };
    let explain = |error: ImageError| match error {
        ImageError::Limits(_) => TOO_LARGE.into(),
        _ => format!("it cannot be decoded ({}); replace or remove it", error.to_string().trim()),
    };
    let mut limits = Limits::default();
    limits.max_alloc = Some(MAX_DECODED_BYTES);
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(explain)?;
    match decoder.total_bytes() {
        0 => return Err("it has no pixels; replace or remove it".into()),
        total if total > MAX_DECODED_BYTES => return Err(TOO_LARGE.into()),
        total => inflation::check(bytes.len() as u64, total)
            .map_err(|problem| problem + "; save it smaller, or remove it")?,
    }
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut image = DynamicImage::from_decoder(decoder).map_err(explain)?;
    image.apply_orientation(orientation);
    Ok(Upright { image, is_lossless: matches!(format, ImageFormat::Png | ImageFormat::Bmp) })
}

/// Whether the end marker follows the first scan. The decoder would paint a missing part grey.
fn jpeg_is_whole(bytes: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xda;
    const END: [u8; 2] = [0xff, 0xd9];
    // Segments are skipped whole, as a thumbnail inside one has markers of its own.
    let mut rest = bytes;
    loop {
        rest = match rest {
            [0xff, START_OF_SCAN, scans @ ..] => return scans.windows(2).rev().any(|pair| pair == END),
            [0xff, 0xc0..=0xcf | 0xdb..=0xfe, high, low, ..] => {
                rest.get(2 + usize::from(u16::from_be_bytes([*high, *low]))..).unwrap_or_default()
            }
            [_, after @ ..] => after,
            [] => return false,
        };
    }
}
