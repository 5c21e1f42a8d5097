//! Streaming new rows from a file to a trained model.

use std::path::Path;

use super::arrays::ArrayEncoder;
use super::columns::Columns;
use super::table_encoder::TableEncoder;
use super::unlike::Watch;
use super::{Embedder, Encoding, Preprocessor};
use crate::array::is_array;
use crate::documents::{read_document, text_files};
use crate::error::DataError;
use crate::notes::Notes;
use crate::paths::{check_exists, is_collection};
use crate::pictures::{self, Picture, is_picture};
use crate::read::array_file::{ArrayFile, ArrayRow};
use crate::read::items::Items;
use crate::rows::{Dense, Held, Inputs, Sparse};
use crate::survey::items::ItemKind;
use crate::table::{Cell, Kind, Sheet, Table, TableOptions, extension};
use crate::text::Charset;
use crate::wording::{file_name, quoted};

/// The most rows, and about the most dense values, that are handed over at once.
const BATCH_ROWS: usize = 4_096;
const BATCH_VALUES: usize = 1 << 24;
/// The rows that are looked at to tell a table from lines of text.
const SAMPLE_ROWS: usize = 50;

type Take<'a> = &'a mut dyn FnMut(Inputs, Option<Vec<String>>) -> Result<(), DataError>;

/// The cells of the column that names the rows, if there is one.
struct Ids {
    column: Option<usize>,
    cells: Vec<String>,
}

impl Ids {
    fn new(sheet: &Sheet, table: &Table) -> Result<Self, DataError> {
        let named = sheet.options.id.as_ref().map(|name| table.find(name, "--id")).transpose()?;
        Ok(Self {
            column: named.or_else(|| table.find(sheet.options.key.as_ref()?, "").ok()),
            cells: Vec::new(),
        })
    }

    fn push(&mut self, table: &Table) {
        self.cells.extend(self.column.map(|column| table.text(column).into_owned()));
    }

    /// Those added since the last call.
    fn take(&mut self) -> Option<Vec<String>> {
        self.column.map(|_| std::mem::take(&mut self.cells))
    }
}

impl Preprocessor {
    /// Streams a file, folder or image of new rows to `take`, in order, a few thousand at a time. Labels may be
    /// absent. Rows that are files, such as pictures, come with their names, and so do a table's if `options` name an id. A file with no rows is an error.
    pub fn read(
        &self,
        path: &Path,
        options: &TableOptions,
        embedder: Option<&dyn Embedder>,
        take: Take,
    ) -> Result<(), DataError> {
        check_exists(path)?;
        self.watching(path, options, take, |options, take| self.read_path(path, options, embedder, take))
    }

    /// The cells of the column `name` in new rows, if they are a table that has it. Any `held` rows stand in for `path`.
    pub fn cells(
        &self,
        (path, held): (&Path, Option<&Held>),
        options: &TableOptions,
        name: &str,
    ) -> Result<Option<Vec<String>>, DataError> {
        // Its notes are made when the rows are read.
        let options = TableOptions { notes: Notes::default(), ..self.as_trained(options) };
        let sheet = match held {
            Some(held) if held.columns.is_empty() => return Ok(None),
            Some(held) => Sheet::held(path, held, &options),
            None if is_collection(path) || is_picture(path) || is_array(path) => return Ok(None),
            None => Sheet::new(path, &options, Vec::new(), self.layout.as_ref())?,
        };
        let (mut table, mut cells) = (sheet.open()?, Vec::new());
        let Ok(column) = table.find(name, "") else { return Ok(None) };
        while table.advance()? {
            cells.push(match table.number(column) {
                Cell::Number(value) if table.kind(column) == Kind::Untyped => value.to_string(),
                _ => table.text(column).into_owned(),
            });
        }
        Ok(Some(cells))
    }

    fn as_trained(&self, options: &TableOptions) -> TableOptions {
        TableOptions {
            missing: options.missing.clone().or(self.missing.clone()),
            // An image's results come with its name, so they need no line for a gap.
            keeps_empty_rows: !matches!(
                self.encoding,
                Encoding::Images(_) | Encoding::Embedding { of: ItemKind::Pictures, .. }
            ),
            charset: Charset::named(self.charset.as_deref()),
            ..options.clone()
        }
    }

    /// Has `read` give the rows of `path`, as training read its own, and notes how they are unlike those.
    fn watching(
        &self,
        path: &Path,
        options: &TableOptions,
        take: Take,
        read: impl FnOnce(&TableOptions, Take) -> Result<(), DataError>,
    ) -> Result<(), DataError> {
        let (mut watch, mut rows) = (Watch::new(self), 0);
        read(&self.as_trained(options), &mut |inputs: Inputs, names| {
            rows += inputs.rows();
            watch.add(&inputs);
            if inputs.rows() == 0 { Ok(()) } else { take(inputs, names) }
        })?;
        watch.note(&file_name(path), || self.names(), &options.notes);
        if rows == 0 { Err(DataError::file(path, "has no rows")) } else { Ok(()) }
    }

    fn read_path(
        &self,
        path: &Path,
        options: &TableOptions,
        embedder: Option<&dyn Embedder>,
        take: Take,
    ) -> Result<(), DataError> {
        let files = is_collection(path) || is_picture(path);
        if options.id.is_some() && (files || is_array(path)) {
            return Err(DataError::file(path, "is not a table, so it has no column of ids; leave out --id"));
        }
        match &self.encoding {
            _ if is_array(path) && !files && self.array_width().is_none() => {
                Err(self.wrong_kind(path, "an array"))
            }
            _ if is_array(path) && !files => self.read_array(&self.open_array(path, &[])?, options, take),
            Encoding::Images(_) | Encoding::Embedding { of: ItemKind::Pictures, .. } if files => {
                pictures::list(path)?.chunks(self.batch_rows()).try_for_each(|batch| {
                    self.hand_over(&Items::Pictures(batch.to_vec()), None, embedder, take)
                })
            }
            Encoding::Text(_) | Encoding::Embedding { .. } if path.is_dir() => {
                text_files(path)?.chunks(BATCH_ROWS).try_for_each(|batch| {
                    let texts = batch.iter().map(|file| read_document(file, options));
                    let inputs =
                        self.apply_items(&Items::Texts(texts.collect::<Result<_, _>>()?), embedder)?;
                    take(inputs, Some(batch.iter().map(|file| file.display().to_string()).collect()))
                })
            }
            _ if files => Err(self.wrong_kind(path, "an image, a folder or a zip")),
            Encoding::Table(columns) => self.read_sheet(
                Sheet::new(path, options, columns.expected(), self.layout.as_ref())?,
                embedder,
                take,
            ),
            Encoding::Array(_) | Encoding::Sparse(_) => self.read_sheet(
                Sheet::new(path, options, Vec::from_iter(options.id.clone()), None)?,
                embedder,
                take,
            ),
            _ => self.read_sheet(self.item_sheet(path, options)?, embedder, take),
        }
    }

    /// As [`Self::read`], for rows in memory. `name` stands for them in errors.
    pub fn read_held(
        &self,
        name: &Path,
        held: &Held,
        options: &TableOptions,
        embedder: Option<&dyn Embedder>,
        take: Take,
    ) -> Result<(), DataError> {
        self.watching(name, options, take, |options, take| match &held.array {
            _ if held.rows == 0 => Ok(()),
            Some(array) => self.read_array(&ArrayFile::held(name, held.rows, array)?, options, take),
            None => {
                let expected = if let Encoding::Table(columns) = &self.encoding {
                    columns.expected()
                } else {
                    Vec::new()
                };
                self.read_sheet(Sheet { expected, ..Sheet::held(name, held, options) }, embedder, take)
            }
        })
    }

    fn read_sheet(&self, sheet: Sheet, embedder: Option<&dyn Embedder>, take: Take) -> Result<(), DataError> {
        match &self.encoding {
            Encoding::Table(columns) => self.read_table(columns, &sheet, take),
            Encoding::Array(flat) => self.read_numbers(&sheet, take, |values| {
                let rows = values
                    .chunks(flat.scaling.width())
                    .map(|row| flat.inputs(ArrayRow::Wide(row), sheet.options.white));
                let rows = rows.collect::<Result<Vec<_>, _>>();
                let rows =
                    rows.map_err(|problem| DataError::file(&sheet.path, format!("it has {problem}")))?;
                Dense::new(flat.width(), rows.concat()).map(Inputs::Dense)
            }),
            Encoding::Sparse(scaling) => self.read_numbers(&sheet, take, |values| {
                let values = Vec::from_iter(
                    values.iter().map(|&value| if value.is_nan() { 0.0 } else { value as f32 }),
                );
                let mut rows = Sparse::new(self.width());
                values.chunks(scaling.width).for_each(|row| rows.push(scaling.apply(ArrayRow::Dense(row))));
                Ok(Inputs::Sparse(rows))
            }),
            Encoding::Text(_) => self.read_column(ItemKind::Texts, sheet, embedder, take),
            Encoding::Images(_) => self.read_column(ItemKind::Pictures, sheet, embedder, take),
            Encoding::Embedding { of, .. } => self.read_column(*of, sheet, embedder, take),
        }
    }

    /// What the model reads, for a message.
    pub(super) fn accepted(&self) -> &'static str {
        match self.encoding {
            Encoding::Table(_) => "a table with the columns that it was trained on",
            Encoding::Array(_) | Encoding::Sparse(_) => "an array, or a table of numbers",
            Encoding::Images(_) => "an image, a folder, zip or array of images, or a table of their paths",
            Encoding::Embedding { of: ItemKind::Pictures, .. } => {
                "an image, a folder or zip of images, or a table of their paths"
            }
            _ => {
                "a table with a text column, a .txt file with a document on each line, or a folder of .txt files"
            }
        }
    }

    pub(super) fn wrong_kind(&self, path: &Path, found: &str) -> DataError {
        DataError::file(path, format!("is {found}, but the model reads {}", self.accepted()))
    }

    fn batch_rows(&self) -> usize {
        if self.is_sparse() { BATCH_ROWS } else { self.dense_batch_rows() }
    }

    fn dense_batch_rows(&self) -> usize {
        (BATCH_VALUES / self.array_width().unwrap_or(self.width())).clamp(1, BATCH_ROWS)
    }

    fn hand_over(
        &self,
        items: &Items,
        ids: Option<Vec<String>>,
        embedder: Option<&dyn Embedder>,
        take: Take,
    ) -> Result<(), DataError> {
        let names = match items {
            Items::Pictures(pictures) if ids.is_none() => Some(pictures.iter().map(Picture::name).collect()),
            _ => ids,
        };
        if items.len() == 0 { Ok(()) } else { take(self.apply_items(items, embedder)?, names) }
    }

    fn read_array(&self, file: &ArrayFile, options: &TableOptions, take: Take) -> Result<(), DataError> {
        let (mut encoder, batch) = (ArrayEncoder::new(self, file, 0, options.white)?, self.batch_rows());
        file.each_row(|row, values| {
            encoder.push(row, values)?;
            if (row + 1) % batch == 0 { take(encoder.take()?, None) } else { Ok(()) }
        })?;
        take(encoder.take()?, None)
    }

    fn read_table(&self, columns: &Columns, sheet: &Sheet, take: Take) -> Result<(), DataError> {
        let mut table = sheet.open()?;
        let mut encoder = TableEncoder::new(columns, sheet, &mut table, 0)?;
        let (batch, mut rows, mut ids) = (self.batch_rows(), 0, Ids::new(sheet, &table)?);
        while table.advance()? {
            encoder.push(&table)?;
            ids.push(&table);
            rows += 1;
            if rows % batch == 0 {
                take(encoder.take()?, ids.take())?;
            }
        }
        encoder.note_unseen(sheet);
        take(encoder.take()?, ids.take())
    }

    /// A table in place of an array: its columns in order, but for an index. A row of empty cells is all NaN.
    fn read_numbers(
        &self,
        sheet: &Sheet,
        take: Take,
        encode: impl Fn(Vec<f64>) -> Result<Inputs, DataError>,
    ) -> Result<(), DataError> {
        let (mut table, width, batch) =
            (sheet.open()?, self.array_width().unwrap_or(1), self.dense_batch_rows());
        let mut ids = Ids::new(sheet, &table)?;
        let is_input = |&column: &usize| {
            !table.columns()[column].is_empty()
                && table.kind(column) != Kind::Index
                && ids.column != Some(column)
        };
        let columns = Vec::from_iter((0..table.columns().len()).filter(is_input));
        if columns.len() != width {
            let problem = format!("has {} columns, but the training array had {width}", columns.len());
            return Err(DataError::file(
                &sheet.path,
                problem + "; give those alone, in order and with no label",
            ));
        }
        loop {
            let mut values = Vec::new();
            while values.len() < batch * width && table.advance()? {
                ids.push(&table);
                if width > 1
                    && sheet.held.is_none()
                    && columns.iter().all(|&column| table.number(column) == Cell::Missing)
                {
                    values.resize(values.len() + width, f64::NAN);
                    continue;
                }
                for &column in &columns {
                    let Cell::Number(value) = table.number(column) else {
                        let cell = quoted(&table.text(column));
                        return Err(table.error(Some(column), format!("{cell} is not a number; correct it")));
                    };
                    values.push(value);
                }
            }
            let last = values.len() < batch * width;
            take(encode(values)?, ids.take())?;
            if last {
                return Ok(());
            }
        }
    }

    /// The texts, or the pictures named, in a column of a table.
    fn read_column(
        &self,
        kind: ItemKind,
        mut sheet: Sheet,
        embedder: Option<&dyn Embedder>,
        take: Take,
    ) -> Result<(), DataError> {
        let mut table = sheet.open()?;
        // A bare list of paths looks as if its first were a header.
        if kind == ItemKind::Pictures && table.columns().iter().any(|name| is_picture(Path::new(name))) {
            sheet.options.header = Some(false);
            table = sheet.open()?;
        }
        let column = match &self.input {
            _ if table.columns().len() == 1 && (!table.has_header() || sheet.held.is_some()) => 0,
            // Paths are known by sight, whatever their column is called.
            Some(name) if kind == ItemKind::Texts || table.find(name, kind.key()).is_ok() => {
                sheet.locate(&table, std::slice::from_ref(name))?[0]
            }
            _ => kind.detect(&sheet, &[], || true)?,
        };
        let (mut items, batch, mut ids) = (Items::empty(kind), self.batch_rows(), Ids::new(&sheet, &table)?);
        while table.advance()? {
            items.push_cell(&table, column, &sheet.path)?;
            ids.push(&table);
            if items.len() == batch {
                self.hand_over(
                    &std::mem::replace(&mut items, Items::empty(kind)),
                    ids.take(),
                    embedder,
                    take,
                )?;
            }
        }
        self.hand_over(&items, ids.take(), embedder, take)
    }

    /// How to read a file of texts or paths. A .txt file has one on each line, unless it is evidently a table.
    fn item_sheet(&self, path: &Path, options: &TableOptions) -> Result<Sheet, DataError> {
        let name = self.input.clone().unwrap_or_else(|| "text".into());
        let sheet =
            |options: &TableOptions| Sheet::new(path, options, vec![name.clone()], self.layout.as_ref());
        if extension(path) != "txt" {
            return sheet(options);
        }
        let mut header = false;
        let tabs = TableOptions { separator: options.separator.or(Some('\t')), ..options.clone() };
        for sheet in [sheet(options), sheet(&tabs)].into_iter().flatten() {
            let Ok(mut table) = sheet.open() else { continue };
            let Ok(column) = table.find(&name, "data.text") else { continue };
            let width = table.columns().len();
            header |= width == 1 && table.has_header();
            // Sentences have commas too, so a headerless table shows by its tabs or its numbers.
            let mut numbers = true;
            for _ in 0..SAMPLE_ROWS {
                match table.advance() {
                    Ok(true) => {
                        numbers &= (0..width).all(|c| c == column || !matches!(table.number(c), Cell::Text))
                    }
                    Ok(false) => break,
                    Err(_) => numbers = false,
                }
            }
            if width > 1 && (table.has_header() || sheet.options.separator.is_some() || numbers) {
                return Ok(sheet);
            }
        }
        let header = options.header.or(Some(header));
        let names = (header == Some(true)).then(|| vec![name.clone()]);
        Sheet::new(
            path,
            &TableOptions { separator: Some('\n'), header, names, ..options.clone() },
            Vec::new(),
            None,
        )
    }
}
