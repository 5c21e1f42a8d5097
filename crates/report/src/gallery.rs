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
    Images { png_base64: String, count: usize },
    Pictures(Vec<(Picture, Option<Caption>)>),
    Texts(Vec<(String, Option<Caption>)>),
    Rows { columns: Vec<String>, rows: Vec<(Vec<String>, Caption)> },
    Terms(Vec<Term>),
}

/// Which row an example is, and what was made of it.
#[derive(Debug, Clone)]
pub struct Caption {
    /// Its file's name, its id or its number.
    pub name: String,
    /// Its label, if it has one.
    pub label: Option<String>,
    /// What the model predicts, if there is one.
    pub prediction: Option<String>,
    /// Whether that is another class than its label.
    pub is_mistake: bool,
}

/// One picture, ready for a page.
#[derive(Debug, Clone)]
pub struct Picture {
    /// Of the file, as a media type has it.
    pub(crate) format: &'static str,
    pub(crate) base64: String,
}

impl Picture {
    /// A JPEG file.
    pub fn photo(file: &[u8]) -> Self {
        Self { format: "jpeg", base64: base64::engine::general_purpose::STANDARD.encode(file) }
    }

    /// An image of `[height, width, channels]`, as for [`Exhibit::images`].
    pub fn pixels(shape: [usize; 3], image: &[u8]) -> Result<Self, ReportError> {
        Ok(Self { format: "png", base64: joined(shape, &[image])? })
    }
}

impl Exhibit {
    /// Some documents.
    pub fn texts(caption: String, texts: Vec<(String, Option<Caption>)>) -> Self {
        Self { caption, body: Body::Texts(texts) }
    }

    /// Some pictures, each on its own.
    pub fn pictures(caption: String, pictures: Vec<(Picture, Option<Caption>)>) -> Self {
        Self { caption, body: Body::Pictures(pictures) }
    }

    /// Some `rows` of a table, each with a cell for each of the `columns`.
    pub fn rows(caption: String, columns: Vec<String>, rows: Vec<(Vec<String>, Caption)>) -> Self {
        Self { caption, body: Body::Rows { columns, rows } }
    }

    /// Some words or columns.
    pub fn terms(caption: String, terms: Vec<Term>) -> Self {
        Self { caption, body: Body::Terms(terms) }
    }

    /// Joins `images` of `[height, width, channels]`: grey, red and green, or RGB.
    pub fn images(caption: String, shape: [usize; 3], images: &[&[u8]]) -> Result<Self, ReportError> {
        Ok(Self { caption, body: Body::Images { png_base64: joined(shape, images)?, count: images.len() } })
    }
}

/// `images` side by side, as a PNG file in base 64.
fn joined([height, width, channels]: [usize; 3], images: &[&[u8]]) -> Result<String, ReportError> {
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
    png_base64([width * images.len(), height], &bytes, |encoder| encoder.set_color(colour))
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
