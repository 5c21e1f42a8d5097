//! What factors and features respond to: images, texts or terms.

use base64::Engine;
use causalrep_runs::metrics::Term;

use crate::ReportError;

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
    Images { png_base64: String, count: usize },
    Texts(Vec<String>),
    Terms(Vec<Term>),
}

impl Exhibit {
    /// Some documents.
    pub fn texts(caption: String, texts: Vec<String>) -> Self {
        Self { caption, body: Body::Texts(texts) }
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
        let png_base64 = base64::engine::general_purpose::STANDARD.encode(file);
        Ok(Self { caption, body: Body::Images { png_base64, count: images.len() } })
    }
}
