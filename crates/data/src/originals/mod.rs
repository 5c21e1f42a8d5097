//! The training file's rows as they are written, which is how someone else's model reads them.

mod file;

pub use self::file::OriginalFile;
use crate::array::{Array, Element};
use crate::error::DataError;
use crate::features::Preprocessor;
use crate::features::pixels::Raster;
use crate::paths::is_collection;
use crate::pictures::Picture;
use crate::read::array_file::{ArrayFile, ArrayRow};
use crate::read::files::{FileKind, Files};
use crate::read::folders::Folders;
use crate::read::items::Items;
use crate::read::roles::{Needs, Roles};
use crate::rows::{Held, ImageShape, Images};
use crate::survey::items::ItemKind;
use crate::table::TableOptions;

const NEEDS: Needs = Needs { label: true, groups_key: "data.groups" };

/// One row.
#[derive(Debug, Clone)]
pub struct Original {
    /// Its cells in [`Originals::columns`].
    pub cells: Vec<String>,
    /// What it has besides.
    pub item: Item,
}

/// The part of a row that is no cell.
#[derive(Debug, Clone)]
pub enum Item {
    /// Of a table, or of a sparse matrix.
    Nothing,
    /// A document.
    Text(String),
    /// An image file.
    Picture(Picture),
    /// A row of an array.
    Values(Vec<f64>),
}

/// How an array stores its numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Number {
    Byte,
    Integer,
    Float,
    Double,
}

/// Rows that can be read again.
pub struct Originals<'a> {
    /// A table's columns, but for the label and the column of texts or pictures.
    pub columns: Vec<String>,
    /// The name of that last column.
    item_column: Option<String>,
    /// The shape of an array's rows, and its type.
    array: Option<(Vec<usize>, Number)>,
    source: Source<'a>,
}

enum Source<'a> {
    /// With the places of the columns, and of any column of texts or pictures.
    Table(Box<Files>, Vec<usize>, Option<(ItemKind, usize)>),
    Folders(Box<Files>, ItemKind),
    Array(ArrayFile),
    Images(&'a Images),
    Items(Items),
}

impl<'a> Originals<'a> {
    /// Those of `files`, to which the `preprocessor` was fitted.
    pub fn of_files(files: &Files, preprocessor: &Preprocessor) -> Result<Self, DataError> {
        // The notes were taken when the files were first read.
        let table = TableOptions { notes: Default::default(), ..files.table.clone() };
        let (files, input) = (Box::new(Files { table, ..files.clone() }), preprocessor.input.as_deref());
        let kind = match files.kind {
            FileKind::Array => return Self::of_array(&files, input),
            FileKind::Table => None,
            FileKind::Images => Some(ItemKind::Pictures),
            FileKind::Text => Some(ItemKind::Texts),
        };
        let item_column =
            kind.map(|kind| input.unwrap_or(if kind == ItemKind::Texts { "text" } else { "path" }).into());
        if let Some(kind) = kind.filter(|_| files.held.is_none() && is_collection(&files.train.inputs)) {
            return Ok(Self {
                columns: Vec::new(),
                item_column,
                array: None,
                source: Source::Folders(files, kind),
            });
        }
        let Roles { table, .. } = Roles::of_training(&files, NEEDS)?;
        let item = kind
            .zip(input)
            .map(|(kind, name)| table.find(name, kind.key()).map(|own| (kind, own)))
            .transpose()?;
        let label = files.label.as_ref().map(|name| table.find(name, "data.label")).transpose()?;
        let is_kept = |&place: &usize| Some(place) != label && Some(place) != item.map(|(_, own)| own);
        let places = Vec::from_iter((0..table.columns().len()).filter(is_kept));
        let columns = places.iter().map(|&place| table.columns()[place].clone()).collect();
        Ok(Self { columns, item_column, array: None, source: Source::Table(files, places, item) })
    }

    /// For a dataset that makes its own images.
    pub fn of_images(images: &'a Images) -> Self {
        let ImageShape { height, width, channels } = images.shape();
        let array = Some((vec![height, width, channels], Number::Byte));
        Self { columns: Vec::new(), item_column: None, array, source: Source::Images(images) }
    }

    /// For a published dataset's texts or pictures.
    pub fn of_items(items: Items) -> Self {
        let item_column = Some(if matches!(items, Items::Texts(_)) { "text" } else { "path" }.into());
        Self { columns: Vec::new(), item_column, array: None, source: Source::Items(items) }
    }

    fn of_array(files: &Files, entry: Option<&str>) -> Result<Self, DataError> {
        let path = &files.train.inputs;
        let (file, is_wide) = match &files.held {
            Some(Held { rows, array: Some(array), .. }) => (ArrayFile::held(path, *rows, array)?, true),
            _ => (ArrayFile::open(path, entry, &[])?, Array::open(path, entry)?.is_wide()),
        };
        let number = match file.element {
            Element::Byte => Number::Byte,
            Element::Integer => Number::Integer,
            _ if is_wide => Number::Double,
            _ => Number::Float,
        };
        let array = Some((file.row_shape.clone(), number)).filter(|_| !file.is_sparse());
        Ok(Self { columns: Vec::new(), item_column: None, array, source: Source::Array(file) })
    }

    /// The number of cells or values in a row.
    pub fn width(&self) -> usize {
        self.array.as_ref().map_or(self.columns.len(), |(shape, _)| shape.iter().product())
    }

    /// If an array's rows are images: their shape, and the pixel that each value is of.
    pub fn pixels(&self) -> Option<(ImageShape, Vec<usize>)> {
        let raster = Raster::new(&self.array.as_ref()?.0)?;
        Some((raster.shape(), (0..self.width()).map(|value| raster.pixel_of(value)).collect()))
    }

    /// Whether an array holds only whole numbers.
    pub fn are_whole(&self) -> bool {
        matches!(self.array, Some((_, Number::Byte | Number::Integer)))
    }

    /// The rows at these distinct `places` of the file, in that order.
    pub fn read(&self, places: &[usize]) -> Result<Vec<Original>, DataError> {
        let turns = std::collections::HashMap::<usize, usize>::from_iter(places.iter().copied().zip(0..));
        let mut found = vec![None; places.len()];
        self.each(&|place| turns.contains_key(&place), &mut |place, row| {
            found[turns[&place]] = Some(row);
            Ok(())
        })?;
        let changed = || {
            DataError::Unavailable("the data changed while it was being read; run the command again".into())
        };
        found.into_iter().collect::<Option<_>>().ok_or_else(changed)
    }

    /// Calls `take` with the place and the contents of each row that `is_wanted`, in order.
    pub fn each(
        &self,
        is_wanted: &dyn Fn(usize) -> bool,
        take: &mut dyn FnMut(usize, Original) -> Result<(), DataError>,
    ) -> Result<(), DataError> {
        let mut take_item = |place: usize, item: &dyn Fn() -> Item| match is_wanted(place) {
            true => take(place, Original { cells: Vec::new(), item: item() }),
            false => Ok(()),
        };
        match &self.source {
            Source::Images(images) => (0..images.count()).try_for_each(|row| {
                take_item(row, &|| Item::Values(images.image(row).iter().map(|&byte| byte.into()).collect()))
            }),
            Source::Array(file) => file.each_row(|row, values| {
                take_item(row, &|| match values {
                    ArrayRow::Dense(values) => {
                        Item::Values(values.iter().map(|&value| value.into()).collect())
                    }
                    ArrayRow::Wide(values) => Item::Values(values.to_vec()),
                    ArrayRow::Sparse(..) => Item::Nothing,
                })
            }),
            Source::Items(items) => {
                (0..items.len()).try_for_each(|row| take_item(row, &|| Item::of(items, row)))
            }
            Source::Folders(files, kind) => {
                let items = Folders::new(files, *kind, NEEDS).training()?.0;
                (0..items.len()).try_for_each(|row| take_item(row, &|| Item::of(&items, row)))
            }
            Source::Table(files, places, item) => {
                let Roles { sheet, mut table, .. } = Roles::of_training(files, NEEDS)?;
                let mut row = 0;
                while table.advance()? {
                    if is_wanted(row) {
                        let mut own = Item::Nothing;
                        if let Some((kind, column)) = *item {
                            let mut items = Items::empty(kind);
                            items.push_cell(&table, column, &sheet.path)?;
                            own = Item::of(&items, 0);
                        }
                        let cells = places.iter().map(|&place| table.text(place).into_owned()).collect();
                        table.excuse_row();
                        take(row, Original { cells, item: own })?;
                    }
                    row += 1;
                }
                Ok(())
            }
        }
    }
}

impl Item {
    fn of(items: &Items, row: usize) -> Self {
        match items {
            Items::Texts(texts) => Self::Text(texts[row].clone()),
            Items::Pictures(pictures) => Self::Picture(pictures[row].clone()),
        }
    }
}
