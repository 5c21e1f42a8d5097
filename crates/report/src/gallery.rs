//! Sample images, embedded as PNG.

use base64::Engine;

use crate::ReportError;

/// The pictures of a report.
#[derive(Debug, Clone, Default)]
pub struct Gallery {
    /// Images along each direction of C, and from each of its clusters.
    pub confounder: Vec<Strip>,
    /// The extremes of each direction of f, in the order of the metrics.
    pub directions: Vec<Strip>,
    /// The extremes of each feature, in the order of the metrics.
    pub features: Vec<Strip>,
}

/// Images side by side, with a caption.
#[derive(Debug, Clone)]
pub struct Strip {
    pub(crate) caption: String,
    pub(crate) png_base64: String,
    pub(crate) count: usize,
}

impl Strip {
    /// Joins `images` of `[height, width, channels]`: grey, red and green, or RGB.
    pub fn new(
        caption: String,
        [height, width, channels]: [usize; 3],
        images: &[&[u8]],
    ) -> Result<Self, ReportError> {
        let mut rgb = Vec::new();
        for line in 0..height {
            for image in images {
                for pixel in image.chunks_exact(channels.max(1)).skip(line * width).take(width) {
                    rgb.extend(match *pixel {
                        [red, green, blue, ..] => [red, green, blue],
                        [red, green] => [red, green, 0],
                        _ => [pixel[0]; 3],
                    });
                }
            }
        }
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, (width * images.len()) as u32, height as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.write_header()?.write_image_data(&rgb)?;
        Ok(Self {
            caption,
            png_base64: base64::engine::general_purpose::STANDARD.encode(file),
            count: images.len(),
        })
    }
}
