//! What factors and features respond to: images, texts or terms.

use base64::Engine;
use causalrep_runs::metrics::Term;

use crate::ReportError;

/// Five bits of each colour look much the same as eight, and halve the size of a picture.
const COLOUR_BITS: u8 = 0b1111_1000;

/// The exhibits of a run's report, each list in the order of the metrics.
#[derive(Debug, Clone, Default)]
pub struct Gallery {
    /// The values or directions of each factor.
    pub factors: Vec<Vec<Exhibit>>,
    /// Each direction of f.
    pub directions: Vec<Exhibit>,
    /// Each feature.
    pub features: Vec<Exhibit>,
}

/// Something to look at, with a caption.
#[derive(Debug, Clone)]
pub struct Exhibit {
    pub(crate) caption: String,
    pub(crate) body: Body,
}

#[derive(Debug, Clone)]
pub(crate) enum Body {
    Images {
        png_base64: String,
        count: usize,
    },
    /// JPEG files in base 64.
    Photos(Vec<String>),
    Texts(Vec<String>),
    Terms(Vec<Term>),
}

impl Exhibit {
    /// Some documents.
    pub fn texts(caption: String, texts: Vec<String>) -> Self {
        Self { caption, body: Body::Texts(texts) }
    }

    /// Some JPEG files.
    pub fn photos(caption: String, files: &[Vec<u8>]) -> Self {
        let encoded = files.iter().map(|file| base64::engine::general_purpose::STANDARD.encode(file));
        Self { caption, body: Body::Photos(encoded.collect()) }
    }

    /// Some words or columns.
    pub fn terms(caption: String, terms: Vec<Term>) -> Self {
        Self { caption, body: Body::Terms(terms) }
    }

    /// Joins `images` of `[height, width, channels]`: grey, red and green, or RGB.
    pub fn images(
        caption: String,
        [height, width, channels]: [usize; 3],
        images: &[&[u8]],
    ) -> Result<Self, ReportError> {
        let mut bytes = Vec::new();
        for line in 0..height {
            for image in images {
                for pixel in image.chunks_exact(channels.max(1)).skip(line * width).take(width) {
                    match *pixel {
                        [red, green, blue, ..] => {
                            bytes.extend([red, green, blue].map(|level| level & COLOUR_BITS))
                        }
                        [red, green] => bytes.extend([red, green, 0]),
                        _ => bytes.push(pixel[0]),
                    }
                }
            }
        }
        let colour = if channels > 1 { png::ColorType::Rgb } else { png::ColorType::Grayscale };
        let png_base64 =
            png_base64([width * images.len(), height], &bytes, |encoder| encoder.set_color(colour))?;
        Ok(Self { caption, body: Body::Images { png_base64, count: images.len() } })
    }
}

/// A picture for a `data:` address. `describe` says what its bytes mean.
pub(crate) fn png_base64(
    [width, height]: [usize; 2],
    bytes: &[u8],
    describe: impl FnOnce(&mut png::Encoder<'_, &mut Vec<u8>>),
) -> Result<String, ReportError> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width as u32, height as u32);
    describe(&mut encoder);
    encoder.write_header()?.write_image_data(bytes)?;
    Ok(base64::engine::general_purpose::STANDARD.encode(file))
}
