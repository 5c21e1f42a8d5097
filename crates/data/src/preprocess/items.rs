//! Texts and pictures as inputs: terms, pixels or an encoder's embeddings.

use std::borrow::Cow;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::pixels::{kept_shape, note_cropping};
use super::scaling::Scaling;
use super::vocabulary::{Corpus, Vocabulary};
use super::{Encoding, Sheet, quoted};
use crate::pictures::{self, Picture, Rendering};
use crate::spelling::listed;
use crate::table::{Kind, Table, TableOptions, shards};
use crate::{DataError, Dense, Embedder, Featurising, Inputs, Items, Preprocessor, Previews};

/// The rows that are looked at to find the column of texts or paths.
const SAMPLE_ROWS: usize = 200;

/// What a row is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ItemKind {
    Texts,
    Pictures,
}

impl ItemKind {
    /// The config key that names the column.
    pub fn key(self) -> &'static str {
        match self {
            Self::Texts => "data.text",
            Self::Pictures => "data.path",
        }
    }

    pub fn none(self) -> Items {
        match self {
            Self::Texts => Items::Texts(Vec::new()),
            Self::Pictures => Items::Pictures(Vec::new()),
        }
    }

    /// The one column outside `taken` that evidently holds such items, by the rows for which `sampled`.
    pub fn detect(
        self,
        sheet: &Sheet,
        taken: &[usize],
        mut sampled: impl FnMut() -> bool,
    ) -> Result<usize, DataError> {
        let mut table = sheet.open()?;
        let names = table.columns().to_vec();
        let free: Vec<usize> =
            (0..names.len()).filter(|c| !taken.contains(c) && !names[*c].is_empty()).collect();
        let (mut votes, mut rows) = (vec![0; names.len()], 0);
        while rows < SAMPLE_ROWS && table.advance()? {
            if sampled() {
                rows += 1;
                free.iter()
                    .for_each(|&column| votes[column] += usize::from(self.resembles(table.cell(column))));
            }
        }
        let likely: Vec<usize> = free.iter().copied().filter(|&column| 2 * votes[column] > rows).collect();
        let named = |column: &&usize| self == Self::Texts && names[**column].eq_ignore_ascii_case("text");
        match (&free[..], free.iter().find(named), &likely[..]) {
            ([column], ..) | (_, Some(column), _) | (_, _, [column]) => Ok(*column),
            _ => {
                let choices = if likely.is_empty() { free } else { likely };
                let choices = listed(&choices.iter().map(|&column| &names[column]).collect::<Vec<_>>());
                let (key, what) = (self.key(), if self == Self::Texts { "text" } else { "image paths" });
                let problem = match choices.is_empty() {
                    true => format!("has no column left to hold the {what}"),
                    false => format!(
                        "it is unclear which column holds the {what}; set `{key}` to one of {choices}"
                    ),
                };
                Err(DataError::file(&sheet.path, problem))
            }
        }
    }

    fn resembles(self, cell: &str) -> bool {
        match self {
            // Chinese, Japanese and Thai put no spaces between words.
            Self::Texts => {
                cell.split_whitespace().filter(|word| word.contains(char::is_alphabetic)).count() >= 3
                    || cell.chars().filter(|&c| c >= '\u{e00}').count() >= 6
            }
            Self::Pictures => pictures::is_picture(Path::new(cell)),
        }
    }
}

/// Refuses a `path` that is no file or folder, and matches no shards.
pub(crate) fn check_exists(path: &Path) -> Result<(), DataError> {
    match path.metadata() {
        Err(error) if shards(path).is_empty() => {
            Err(DataError::file(path, format!("cannot be read: {error}")))
        }
        _ => Ok(()),
    }
}

/// Whether `path` is a folder or a zip, rather than one file of rows.
pub(crate) fn is_collection(path: &Path) -> bool {
    path.is_dir() || path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip"))
}

/// The picture that `cell` names, relative to the `file` that has it; or the problem and its fix.
pub(crate) fn picture_named(cell: &str, file: &Path) -> Result<Picture, String> {
    let dir = file.parent().unwrap_or(file);
    // A table saved on Windows separates folders with backslashes.
    let spellings = [dir.join(cell), dir.join(cell.replace('\\', "/"))];
    spellings.into_iter().find(|path| path.is_file()).map(Picture::file).ok_or_else(|| {
        let path = if cell.len() < 300 { dir.join(cell).display().to_string() } else { quoted(cell) };
        match cell {
            "" => "the image's path is missing; fill it in, or remove the row".to_owned(),
            _ => format!("there is no file {path}; paths are relative to the table's folder"),
        }
    })
}

/// Whether `path` is an image, holds some, or is a table with their paths: in `column`, if that is given.
pub fn holds_pictures(path: &Path, options: &TableOptions, column: Option<&str>) -> Result<bool, DataError> {
    check_exists(path)?;
    if is_collection(path) || pictures::is_picture(path) {
        return Ok(pictures::list(path).is_ok_and(|found| !found.is_empty()));
    }
    // Lines of prose need not be a table, and the reader will say what is wrong with anything else.
    let Ok(mut table) = Table::open(path, options, &Vec::from_iter(column.map(String::from))) else {
        return Ok(false);
    };
    let named = column.map(|name| table.find(name, "--column")).transpose()?;
    let names_one = |cell: &str| pictures::is_picture(Path::new(cell));
    let mut places = named.map_or(0..table.columns().len(), |place| place..place + 1);
    let has_row = table.advance().unwrap_or(false);
    Ok(places.any(|place| names_one(&table.columns()[place]) || (has_row && names_one(table.cell(place)))))
}

impl Items {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Texts(texts) => texts.len(),
            Self::Pictures(pictures) => pictures.len(),
        }
    }

    /// Adds the text in `column` of the current row, or the picture that it names, relative to the file `path`.
    pub(crate) fn push_cell(&mut self, table: &Table, column: usize, path: &Path) -> Result<(), DataError> {
        let cell = table.cell(column);
        match self {
            Self::Texts(_) if table.kind(column) == Kind::Picture => {
                return Err(table
                    .error(Some(column), "it holds images, not text; train with `data.kind = \"images\"`"));
            }
            Self::Texts(texts) => texts.push(cell.to_owned()),
            Self::Pictures(pictures) => {
                let named =
                    || picture_named(cell, path).map_err(|problem| table.error(Some(column), problem));
                pictures.push(table.picture(column).map_or_else(named, Ok)?);
            }
        }
        Ok(())
    }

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
        let encoding = Encoding::Embedding { of, scaling: Scaling::unit(width) };
        Self { input: column, is_unscaled: true, ..Self::new(encoding) }
    }

    /// Fits to the training rows `items`, and gives their inputs.
    pub(crate) fn fit_items(
        items: &Items,
        options: &Featurising,
    ) -> Result<(Self, Inputs, Previews), DataError> {
        Self::fit_and_free(Cow::Borrowed(items), options, &TableOptions::default())
    }

    /// As [`Self::fit_items`], freeing owned texts as soon as they are cut into words.
    pub(crate) fn fit_and_free(
        items: Cow<Items>,
        options: &Featurising,
        TableOptions { notes, is_format_1, .. }: &TableOptions,
    ) -> Result<(Self, Inputs, Previews), DataError> {
        let rendering = match &*items {
            Items::Pictures(pictures) if !is_format_1 => Rendering::fit(pictures, notes)?,
            _ => Rendering::default(),
        };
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
                let inputs = Inputs::Dense(Dense::new(width, values)?);
                (Encoding::Embedding { of: items.kind(), scaling }, inputs, items.previews())
            }
            (Items::Texts(texts), None) => {
                let corpus = Corpus::new(texts, !is_format_1);
                let previews = Previews::of_documents(texts, options.keeps_texts);
                drop(items);
                let (vocabulary, rows) = Vocabulary::fit(corpus, options)?;
                (Encoding::Text(vocabulary), Inputs::Sparse(rows), previews)
            }
            (Items::Pictures(pictures), None) => {
                let natural = pictures::natural_shape(pictures)?;
                let shape = kept_shape(natural, options.resolution)?;
                note_cropping(natural, shape, notes);
                let previews = if natural.width > shape.width { items.previews() } else { Previews::Inputs };
                let images = pictures::decode_all(pictures, shape)?;
                (Encoding::Images { shape, scale: None }, Inputs::Images(images), previews)
            }
        };
        Ok((Self { rendering, ..Self::new(encoding) }, inputs, previews))
    }

    /// The inputs of other rows.
    pub(crate) fn apply_items(
        &self,
        items: &Items,
        embedder: Option<&dyn Embedder>,
    ) -> Result<Inputs, DataError> {
        let items = &*Items::rendered(Cow::Borrowed(items), self.rendering);
        match (&self.encoding, items) {
            (Encoding::Text(vocabulary), Items::Texts(texts)) => {
                Ok(Inputs::Sparse(vocabulary.index().rows(texts)))
            }
            (Encoding::Images { shape, .. }, Items::Pictures(pictures)) => {
                pictures::decode_all(pictures, *shape).map(Inputs::Images)
            }
            (Encoding::Embedding { of, scaling }, _) if *of == items.kind() => {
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
                Dense::new(width, values).map(Inputs::Dense)
            }
            _ => Err(DataError::Unavailable(format!("the model reads {}", self.accepted()))),
        }
    }
}
