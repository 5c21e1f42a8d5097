//! From rows to inputs: a module for each kind of input, and the [`Preprocessor`] that a model stores.

mod array_statistics;
pub(crate) mod arrays;
pub(crate) mod columns;
mod flat;
mod items;
mod new_rows;
pub(crate) mod numeric;
pub(crate) mod pixels;
pub(crate) mod sameness;
mod scaling;
mod sparse;
pub(crate) mod table_encoder;
pub(crate) mod units;
mod unlike;
mod vocabulary;
mod white;
pub(crate) mod words;

use std::ops::Range;

use serde::{Deserialize, Deserializer, Serialize};

use self::columns::Columns;
use self::flat::Flat;
use self::pixels::Pictured;
use self::scaling::Scaling;
use self::sparse::SparseScaling;
use self::vocabulary::Vocabulary;
use crate::error::DataError;
use crate::pictures::{Fit, Picture, Rendering};
use crate::private::masked;
use crate::rows::ImageShape;
use crate::survey::items::ItemKind;
use crate::survey::moments::Standard;
use crate::table::Layout;

/// A frozen pretrained encoder.
pub trait Embedder: Send + Sync {
    /// The length of one embedding.
    fn width(&self) -> usize;
    /// The embeddings of `texts`, one after another; an error if this is an image encoder.
    fn texts(&self, texts: &[String]) -> Result<Vec<f32>, DataError>;
    /// The embeddings of `pictures`, one after another; an error if this is a text encoder.
    fn pictures(&self, pictures: &[Picture]) -> Result<Vec<f32>, DataError>;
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
    /// How much of an image a network of our own sees.
    pub fit: Fit,
    /// An encoder whose embeddings replace the terms or pixels.
    pub embedder: Option<&'a dyn Embedder>,
    /// Whether a text's terms follow its embedding, in place of being replaced by it.
    pub keeps_words: bool,
    /// Another one for the evaluation splits: the same, fine-tuned on the training rows.
    pub tuned: Option<&'a dyn Embedder>,
}

impl<'a> Featurising<'a> {
    /// The encoder of the evaluation splits.
    pub fn for_splits(&self) -> Option<&'a dyn Embedder> {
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
    /// An encoder's standardised embeddings, perhaps followed by the words and phrases of their texts.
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
    /// The column that named each training row.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) key: Option<String>,
    /// `data.missing`
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) missing: Option<Vec<String>>,
    /// The encoding of a text file that is not UTF-8, if training read one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) charset: Option<String>,
    #[serde(default, skip_serializing_if = "Rendering::is_usual")]
    rendering: Rendering,
    /// The name of each input of an array whose columns were named.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    names: Vec<String>,
    /// Whether embeddings are left as they are, not even clipped. No model is trained so.
    #[serde(skip)]
    is_unscaled: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Encoding {
    Table(Columns),
    Array(Flat),
    Sparse(SparseScaling),
    Images(Pictured),
    Text(Vocabulary),
    Embedding {
        of: ItemKind,
        scaling: Scaling,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        words: Option<Vocabulary>,
    },
}

fn validated<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Encoding, D::Error> {
    let encoding = Encoding::deserialize(deserializer)?;
    let sound = match &encoding {
        Encoding::Table(columns) => columns.is_sound(),
        Encoding::Array(flat) => flat.is_sound(),
        Encoding::Embedding { of, scaling, words } => {
            let is_sound = |words: &Vocabulary| *of == ItemKind::Texts && !words.terms().is_empty();
            scaling.width() > 0 && words.as_ref().is_none_or(is_sound)
        }
        Encoding::Sparse(scaling) => scaling.is_sound(),
        Encoding::Images(model) => pixels::is_sound(model.shape),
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
            key: None,
            missing: None,
            charset: None,
            rendering: Rendering::default(),
            names: Vec::new(),
            is_unscaled: false,
        }
    }

    /// For a dataset that makes its own images.
    pub fn for_images(shape: ImageShape) -> Self {
        Self::new(Encoding::Images(Pictured::new(shape, Fit::Whole)))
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
            Encoding::Array(_) | Encoding::Sparse(_) => Form::Array,
            Encoding::Images(model) => Form::Images(model.shape),
            Encoding::Text(_) => Form::Text,
            Encoding::Embedding { .. } => Form::Embedding,
        }
    }

    /// The column that named each training row, if one did.
    pub fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    /// The number of input columns.
    pub fn width(&self) -> usize {
        match &self.encoding {
            Encoding::Table(columns) => columns.width(),
            Encoding::Array(flat) => flat.width(),
            Encoding::Embedding { scaling, words, .. } => {
                scaling.width() + words.as_ref().map_or(0, |words| words.terms().len())
            }
            Encoding::Sparse(scaling) => scaling.kept.len(),
            Encoding::Images(model) => model.shape.values(),
            Encoding::Text(vocabulary) => vocabulary.terms().len(),
        }
    }

    /// The number of values in a row of the arrays that it reads; `None` if it reads none.
    pub fn array_width(&self) -> Option<usize> {
        match &self.encoding {
            Encoding::Array(flat) => Some(flat.scaling.width()),
            Encoding::Images(_) => Some(self.width()),
            Encoding::Sparse(scaling) => Some(scaling.width),
            _ => None,
        }
    }

    /// Whether it gives [`Inputs::Sparse`](crate::Inputs::Sparse).
    pub fn is_sparse(&self) -> bool {
        match &self.encoding {
            Encoding::Table(columns) => columns.is_sparse(),
            Encoding::Embedding { words, .. } => words.is_some(),
            encoding => matches!(encoding, Encoding::Text(_) | Encoding::Sparse(_)),
        }
    }

    /// The name of each input column: "age", "sex=Male", "age missing", "not good" or `x[3]`.
    pub fn names(&self) -> Vec<String> {
        match &self.encoding {
            _ if self.names.len() == self.width() => self.names.clone(),
            Encoding::Table(columns) => columns.input_names(),
            Encoding::Text(vocabulary) => vocabulary.terms().to_vec(),
            Encoding::Array(_) | Encoding::Sparse(_) => self.named_by(&|column| format!("x[{column}]")),
            Encoding::Embedding { scaling, words: Some(words), .. } => (0..scaling.width())
                .map(|column| format!("x[{column}]"))
                .chain(words.terms().to_vec())
                .collect(),
            _ => (0..self.width()).map(|column| format!("x[{column}]")).collect(),
        }
    }

    /// The inputs of an array, from the `name` of each of its columns.
    fn named_by(&self, name: &dyn Fn(usize) -> String) -> Vec<String> {
        match &self.encoding {
            Encoding::Array(flat) => flat.names(name),
            Encoding::Sparse(scaling) => {
                scaling.kept.iter().map(|&(column, _)| name(column as usize)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Calls an array's columns by these `names`, if there is one for each. What is private in them is masked.
    pub(crate) fn name_columns(&mut self, names: &[String]) {
        if self.array_width() == Some(names.len()) {
            self.names = self.named_by(&|column| masked(&names[column]).into_owned());
        }
    }

    /// If words follow an embedding: the place of the first, and what makes those inputs alone.
    pub fn words_beside(&self) -> Option<(usize, Self)> {
        let Encoding::Embedding { scaling, words: Some(words), .. } = &self.encoding else { return None };
        Some((scaling.width(), Self::new(Encoding::Text(words.clone()))))
    }

    /// The centre and scale of each column of an encoder's embeddings; empty for other data.
    pub fn embedding_scales(&self) -> &[Standard] {
        if let Encoding::Embedding { scaling, .. } = &self.encoding { scaling.columns() } else { &[] }
    }

    /// The names of the columns of a table that are read by their words.
    pub fn text_columns(&self) -> Vec<&str> {
        let Encoding::Table(columns) = &self.encoding else { return Vec::new() };
        let texts = columns.columns.iter().filter(|column| column.terms.is_some());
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
