//! From a user's rows to inputs.

mod amounts;
mod array_file;
mod array_statistics;
mod arrays;
mod columns;
mod dates;
mod items;
mod numeric;
mod omissions;
mod pixels;
mod profile;
mod read;
mod scaling;
mod sheet;
mod sparse;
mod table_encoder;
mod unlike;
mod vocabulary;
mod words;

use std::ops::Range;

use serde::{Deserialize, Deserializer, Serialize};

pub use amounts::Scale;
pub(crate) use array_file::ArrayFile;
pub(crate) use arrays::ArrayEncoder;
pub(crate) use columns::Columns;
pub use items::holds_pictures;
pub(crate) use items::{ItemKind, check_exists, is_collection, picture_named};
pub use numeric::{Numeric, NumericColumn};
pub(crate) use omissions::{Part, is_id_name, is_split_name};
pub(crate) use profile::{Listed, Profile, SENTENCE_WORDS};
pub use scaling::Standard;
pub(crate) use sheet::{Layout, Sheet};
pub(crate) use table_encoder::TableEncoder;
pub use words::{read_document, words};
pub(crate) use words::{text_files, word_count};

use self::pixels::PixelScale;
use self::scaling::Scaling;
use self::sparse::SparseScaling;
use self::vocabulary::Vocabulary;
use crate::pictures::{Picture, Rendering};
use crate::{DataError, ImageShape};

/// A frozen pretrained encoder.
pub trait Embedder: Send + Sync {
    /// The length of one embedding.
    fn width(&self) -> usize;
    /// The embeddings of `texts`, one after another; an error if this is an image encoder.
    fn texts(&self, texts: &[String]) -> Result<Vec<f32>, DataError>;
    /// The embeddings of `pictures`, one after another; an error if this is a text encoder.
    fn pictures(&self, pictures: &[Picture]) -> Result<Vec<f32>, DataError>;
}

/// Rows that are not numbers yet.
#[derive(Debug, Clone)]
pub enum Items {
    /// Documents.
    Texts(Vec<String>),
    /// Image files.
    Pictures(Vec<Picture>),
}

/// How texts and images become inputs.
#[derive(Clone, Copy)]
pub struct Featurising<'a> {
    /// The most words in a term.
    pub ngrams: usize,
    /// The fewest training documents that a term must occur in.
    pub min_documents: usize,
    /// How many of the most frequent terms are kept.
    pub max_terms: usize,
    /// Whether a term's value is its count, rather than 1.
    pub counts: bool,
    /// Whether every training text is kept beside its terms, to be searched.
    pub keeps_texts: bool,
    /// The side of an image. `None` keeps images of up to 32 pixels a side, and makes others 32 x 32.
    pub resolution: Option<usize>,
    /// An encoder whose embeddings replace the terms or pixels.
    pub embedder: Option<&'a dyn Embedder>,
    /// Another one for the evaluation splits: the same, fine-tuned on the training rows.
    pub tuned: Option<&'a dyn Embedder>,
}

impl<'a> Featurising<'a> {
    pub(crate) fn for_splits(&self) -> Option<&'a dyn Embedder> {
        self.tuned.or(self.embedder)
    }
}

/// What a [`Preprocessor`]'s inputs stand for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// Standardised numbers and one-hot categories.
    Table,
    /// The standardised values of an array.
    Array,
    /// Pixels, from image files or an array.
    Images(ImageShape),
    /// Words and phrases, or the columns of a sparse matrix of counts.
    Text,
    /// An encoder's standardised embeddings.
    Embedding,
}

/// What turns a user's rows into inputs. It is stored with the model, and refused on reading if damaged.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Preprocessor {
    #[serde(deserialize_with = "validated")]
    encoding: Encoding,
    /// The column of texts or paths, or the array entry, that training read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) input: Option<String>,
    /// The order of the training file's columns, if its header did not name them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) layout: Option<Layout>,
    /// `data.missing`
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) missing: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Rendering::is_usual")]
    rendering: Rendering,
    /// Whether embeddings are left as they are, not even clipped. No model is trained so.
    #[serde(skip)]
    is_unscaled: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Encoding {
    Table(Columns),
    Array {
        shape: Vec<usize>,
        scaling: Scaling,
        /// Whether values are centred before they are rounded to `f32`.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_wide: bool,
    },
    Sparse(SparseScaling),
    Images {
        shape: ImageShape,
        scale: Option<PixelScale>,
    },
    Text(Vocabulary),
    Embedding {
        of: ItemKind,
        scaling: Scaling,
    },
}

fn validated<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Encoding, D::Error> {
    let encoding = Encoding::deserialize(deserializer)?;
    let sound = match &encoding {
        Encoding::Table(columns) => columns.is_sound(),
        Encoding::Array { scaling, .. } | Encoding::Embedding { scaling, .. } => scaling.width() > 0,
        Encoding::Sparse(scaling) => scaling.is_sound(),
        Encoding::Images { shape, .. } => pixels::is_sound(*shape),
        Encoding::Text(vocabulary) => !vocabulary.terms().is_empty(),
    };
    if sound { Ok(encoding) } else { Err(serde::de::Error::custom("the stored preprocessing is damaged")) }
}

impl Preprocessor {
    fn new(encoding: Encoding) -> Self {
        Self {
            encoding,
            input: None,
            layout: None,
            missing: None,
            rendering: Rendering::default(),
            is_unscaled: false,
        }
    }

    /// Whether a release that knows only format 1 would read rows with it alike.
    pub fn suits_format_1(&self) -> bool {
        let is_known = match &self.encoding {
            Encoding::Table(columns) => columns.suits_format_1(),
            Encoding::Array { is_wide, .. } => !is_wide,
            Encoding::Text(vocabulary) => !vocabulary.keeps_emoji,
            _ => true,
        };
        is_known && self.missing.is_none() && self.rendering.is_usual()
    }

    /// For a dataset that makes its own images.
    pub fn for_images(shape: ImageShape) -> Self {
        Self::new(Encoding::Images { shape, scale: None })
    }

    /// For a table whose columns have been fitted.
    pub(crate) fn for_table(columns: Columns, layout: Option<Layout>) -> Self {
        Self { layout, ..Self::new(Encoding::Table(columns)) }
    }

    /// What the inputs stand for.
    pub fn form(&self) -> Form {
        match &self.encoding {
            Encoding::Table(_) => Form::Table,
            Encoding::Sparse(scaling) if scaling.counts => Form::Text,
            Encoding::Array { .. } | Encoding::Sparse(_) => Form::Array,
            Encoding::Images { shape, .. } => Form::Images(*shape),
            Encoding::Text(_) => Form::Text,
            Encoding::Embedding { .. } => Form::Embedding,
        }
    }

    /// The number of input columns.
    pub fn width(&self) -> usize {
        match &self.encoding {
            Encoding::Table(columns) => columns.width(),
            Encoding::Array { scaling, .. } | Encoding::Embedding { scaling, .. } => scaling.width(),
            Encoding::Sparse(scaling) => scaling.kept.len(),
            Encoding::Images { shape, .. } => shape.values(),
            Encoding::Text(vocabulary) => vocabulary.terms().len(),
        }
    }

    /// The number of values in a row of the arrays that it reads; `None` if it reads none.
    pub fn array_width(&self) -> Option<usize> {
        match &self.encoding {
            Encoding::Array { .. } | Encoding::Images { .. } => Some(self.width()),
            Encoding::Sparse(scaling) => Some(scaling.width),
            _ => None,
        }
    }

    /// Whether it gives [`Inputs::Sparse`](crate::Inputs::Sparse).
    pub fn is_sparse(&self) -> bool {
        match &self.encoding {
            Encoding::Table(columns) => columns.is_sparse(),
            encoding => matches!(encoding, Encoding::Text(_) | Encoding::Sparse(_)),
        }
    }

    /// The name of each input column: "age", "sex=Male", "age missing", "not good" or `x[3]`.
    pub fn names(&self) -> Vec<String> {
        match &self.encoding {
            Encoding::Table(columns) => columns.input_names(),
            Encoding::Text(vocabulary) => vocabulary.terms().to_vec(),
            Encoding::Sparse(scaling) => {
                scaling.kept.iter().map(|(column, _)| format!("x[{column}]")).collect()
            }
            _ => (0..self.width()).map(|column| format!("x[{column}]")).collect(),
        }
    }

    /// The centre and scale of each column of an encoder's embeddings; empty for other data.
    pub fn embedding_scales(&self) -> &[Standard] {
        if let Encoding::Embedding { scaling, .. } = &self.encoding { scaling.columns() } else { &[] }
    }

    /// The names of the columns of a table that are read by their words.
    pub fn text_columns(&self) -> Vec<&str> {
        let Encoding::Table(columns) = &self.encoding else { return Vec::new() };
        let texts = columns.0.iter().filter(|column| matches!(column.coding, columns::Coding::Terms(_)));
        texts.map(|column| column.name.as_str()).collect()
    }

    /// Each column of a table with the input columns made from it; empty for other data.
    pub fn sources(&self) -> Vec<(String, Range<usize>)> {
        match &self.encoding {
            Encoding::Table(columns) => columns.sources(),
            _ => Vec::new(),
        }
    }
}

/// Room for exactly `rows` rows, so that a large file is never held twice while a vector grows.
pub(crate) fn reserved<T>(rows: usize, width: usize) -> Result<Vec<T>, DataError> {
    let mut values = Vec::new();
    values.try_reserve_exact(rows.saturating_mul(width)).map_err(|_| {
        DataError::Unavailable(format!(
            "{rows} rows of {width} inputs do not fit in memory; use fewer of either"
        ))
    })?;
    Ok(values)
}

/// A cell as it is shown in a message.
pub(crate) fn quoted(cell: &str) -> String {
    format!("\"{}\"", crate::table::shown(cell))
}
