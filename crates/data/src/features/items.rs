//! Texts and pictures as inputs: terms, pixels or an encoder's embeddings.

use std::borrow::Cow;

use super::pixels::{Pictured, kept_shape};
use super::scaling::Scaling;
use super::vocabulary::{Corpus, Vocabulary};
use super::{Embedder, Encoding, Featurising, Preprocessor};
use crate::error::DataError;
use crate::notes::Notes;
use crate::pictures::{self, Rendering};
use crate::read::items::Items;
use crate::read::previews::Previews;
use crate::rows::{Dense, Inputs, Sparse};
use crate::survey::items::ItemKind;

impl Items {
    fn rendered(items: Cow<Self>, rendering: Rendering) -> Cow<Self> {
        match &*items {
            Self::Pictures(pictures) if !rendering.is_usual() => Cow::Owned(Self::Pictures(
                pictures.iter().map(|picture| picture.clone().rendered(rendering)).collect(),
            )),
            _ => items,
        }
    }

    fn kind(&self) -> ItemKind {
        if matches!(self, Self::Texts(_)) { ItemKind::Texts } else { ItemKind::Pictures }
    }

    fn embedded(&self, embedder: &dyn Embedder) -> Result<Vec<f32>, DataError> {
        let values = match self {
            Self::Texts(texts) => embedder.texts(texts)?,
            Self::Pictures(pictures) => embedder.pictures(pictures)?,
        };
        let (rows, width) = (self.len(), embedder.width());
        if width == 0 || values.len() != rows * width || values.iter().any(|value| !value.is_finite()) {
            return Err(DataError::Unavailable(format!(
                "the pretrained encoder did not give {width} finite numbers for each of {rows} rows; \
                 its weights may be damaged"
            )));
        }
        Ok(values)
    }

    /// Their `embeddings`, each followed by its text's `words` if there are any.
    fn beside(&self, embeddings: Dense, words: Option<&Vocabulary>) -> Inputs {
        let (Self::Texts(texts), Some(words)) = (self, words) else { return Inputs::Dense(embeddings) };
        let (terms, first) = (words.index().rows(texts), embeddings.width());
        let mut rows = Sparse::new(first + terms.width());
        for row in 0..texts.len() {
            let shifted = terms.row(row).iter().map(|&(term, value)| (first as u32 + term, value));
            rows.push((0..).zip(embeddings.row(row).iter().copied()).chain(shifted));
        }
        Inputs::Sparse(rows)
    }

    fn previews(&self) -> Previews {
        match self {
            Self::Texts(texts) => Previews::Texts(texts.clone()),
            Self::Pictures(pictures) => Previews::Pictures(pictures.clone()),
        }
    }
}

impl Preprocessor {
    /// Reads texts, or else pictures, and gives an encoder's embeddings of `width` as they are. `column` has
    /// them in a table.
    pub fn for_embedding(of_texts: bool, width: usize, column: Option<String>) -> Self {
        let of = if of_texts { ItemKind::Texts } else { ItemKind::Pictures };
        let encoding = Encoding::Embedding { of, scaling: Scaling::unit(width), words: None };
        Self { input: column, is_unscaled: true, ..Self::new(encoding) }
    }

    /// The same for a model's own rows, prepared as in training; `None` unless it reads embeddings.
    pub fn unscaled(&self) -> Option<Self> {
        matches!(self.encoding, Encoding::Embedding { .. })
            .then(|| Self { is_unscaled: true, ..self.clone() })
    }

    /// Fits to the training rows `items`, and gives their inputs.
    pub fn fit_items(items: &Items, options: &Featurising) -> Result<(Self, Inputs, Previews), DataError> {
        Self::fit_and_free(Cow::Borrowed(items), options, &Notes::default())
    }

    /// As [`Self::fit_items`], freeing owned texts as soon as they are cut into words.
    pub(crate) fn fit_and_free(
        items: Cow<Items>,
        options: &Featurising,
        notes: &Notes,
    ) -> Result<(Self, Inputs, Previews), DataError> {
        let rendering = match &*items {
            Items::Pictures(pictures) => Rendering::fit(pictures)?,
            _ => Rendering::default(),
        };
        notes.extend(rendering.notes());
        let items = Items::rendered(items, rendering);
        let (encoding, inputs, previews) = match (&*items, options.embedder) {
            _ if items.len() == 0 => return Err(DataError::Unavailable("there are no training rows".into())),
            (_, Some(embedder)) => {
                let (mut values, width) = (items.embedded(embedder)?, embedder.width());
                let scaling = Scaling::fit_rows(&values, width).ok_or_else(|| {
                    DataError::Unavailable(
                        "every training row has the same embedding; are they all alike?".into(),
                    )
                })?;
                scaling.apply(&mut values);
                let words = match &*items {
                    Items::Texts(texts) if options.keeps_words => {
                        Vocabulary::of(&Corpus::new(texts), options)
                    }
                    _ => None,
                };
                let inputs = items.beside(Dense::new(width, values)?, words.as_ref());
                (Encoding::Embedding { of: items.kind(), scaling, words }, inputs, items.previews())
            }
            (Items::Texts(texts), None) => {
                let corpus = Corpus::new(texts);
                let previews = Previews::of_documents(texts, options.keeps_texts);
                drop(items);
                let (vocabulary, rows) = Vocabulary::fit(corpus, options)?;
                (Encoding::Text(vocabulary), Inputs::Sparse(rows), previews)
            }
            (Items::Pictures(pictures), None) => {
                let natural = pictures::natural_shape(pictures)?;
                let shape = kept_shape(natural, options.resolution)?;
                let previews = if natural.width > shape.width { items.previews() } else { Previews::Inputs };
                let model = Pictured::new(shape, options.fit);
                let images = model.decode(pictures)?;
                (Encoding::Images(model), Inputs::Images(images), previews)
            }
        };
        Ok((Self { rendering, ..Self::new(encoding) }, inputs, previews))
    }

    /// The inputs of other rows.
    pub fn apply_items(&self, items: &Items, embedder: Option<&dyn Embedder>) -> Result<Inputs, DataError> {
        let items = &*Items::rendered(Cow::Borrowed(items), self.rendering);
        match (&self.encoding, items) {
            (Encoding::Text(vocabulary), Items::Texts(texts)) => {
                Ok(Inputs::Sparse(vocabulary.index().rows(texts)))
            }
            (Encoding::Images(model), Items::Pictures(pictures)) => {
                model.decode(pictures).map(Inputs::Images)
            }
            (Encoding::Embedding { of, scaling, words }, _) if *of == items.kind() => {
                let width = scaling.width();
                let embedder = embedder.filter(|embedder| embedder.width() == width).ok_or_else(|| {
                    DataError::Unavailable(format!(
                        "the model needs the pretrained encoder that it was trained with, which gives {width} numbers"
                    ))
                })?;
                let mut values = if items.len() == 0 { Vec::new() } else { items.embedded(embedder)? };
                if !self.is_unscaled {
                    scaling.apply(&mut values);
                }
                Ok(items.beside(Dense::new(width, values)?, words.as_ref()))
            }
            _ => Err(DataError::Unavailable(format!("the model reads {}", self.accepted()))),
        }
    }
}
