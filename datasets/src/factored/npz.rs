//! Sets kept as an array of bytes, which is streamed past the rows that were drawn.

use std::path::{Path, PathBuf};

use causalrep_data::array::{self, Array, Element};
use causalrep_data::wording::listed;
use causalrep_data::{DataError, ImageShape};

use super::archive::{Archive, Axis, Take, checked_levels, full_grid};

const MAX_SIDE: usize = 1024;
/// About ten times the largest set, MPI3D.
const MAX_ROWS: usize = 10_000_000;

/// The images of an archive.
pub(super) struct Npz {
    path: PathBuf,
    entry: &'static str,
    rows: usize,
    shape: ImageShape,
}

impl Npz {
    pub fn open(path: &Path, entry: &'static str, channels: usize) -> Result<Self, DataError> {
        let array = open_entry(path, entry)?;
        let stored = match *array.shape() {
            [rows, height, width] => Some((rows, ImageShape { height, width, channels: 1 })),
            [rows, height, width, channels] => Some((rows, ImageShape { height, width, channels })),
            _ => None,
        };
        let fits = |&(rows, shape): &(usize, ImageShape)| {
            rows <= MAX_ROWS && shape.height.max(shape.width) <= MAX_SIDE && shape.channels == channels
        };
        let Some((rows, shape)) = stored.filter(fits).filter(|_| array.element() == Element::Byte) else {
            let problem = format!(
                "entry `{entry}` has the shape {:?}, but must hold bytes (uint8) of the shape (images, height, \
                 width, {channels}), with up to 10,000,000 images of up to 1,024 pixels a side",
                array.shape()
            );
            return Err(DataError::file(path, problem));
        };
        Ok(Self { path: path.to_owned(), entry, rows, shape })
    }

    /// The one of `layouts` that has as many axes as `entry` has columns, and the levels in that entry.
    pub fn levels(
        &self,
        entry: &str,
        layouts: &[&'static [Axis]],
    ) -> Result<(&'static [Axis], Vec<u8>), DataError> {
        let mut array = open_entry(&self.path, entry)?;
        let refuse = |problem: String| DataError::file(&self.path, format!("entry `{entry}`: {problem}"));
        let Some(axes) = layouts.iter().find(|axes| array.shape() == [self.rows, axes.len()]) else {
            let expected: Vec<_> =
                layouts.iter().map(|axes| format!("{:?}", [self.rows, axes.len()])).collect();
            return Err(refuse(format!(
                "it has the shape {:?}, but the images need {}; check `data.kind`",
                array.shape(),
                expected.join(" or ")
            )));
        };
        Ok((axes, checked_levels(array.read_wide(self.rows)?.into_iter(), axes).map_err(refuse)?))
    }

    /// `binary`: whether a pixel is black if 0 and otherwise white.
    pub fn archive(self, axes: &'static [Axis], levels: Vec<u8>, binary: bool) -> Archive {
        let (path, shape) = (Some(self.path.clone()), self.shape);
        let read = move |rows: &[usize], take: Take| {
            let mut array = Array::open(&self.path, Some(self.entry))?;
            let (mut wanted, mut row) = (rows.iter().peekable(), 0);
            // To the end, where the checksum is compared.
            while let block @ [_, ..] = &mut array.next_bytes()?[..] {
                for image in block.chunks_exact_mut(shape.values()) {
                    if wanted.next_if_eq(&&row).is_some() {
                        if binary {
                            image.iter_mut().for_each(|byte| *byte = (*byte).min(1) * 255);
                        }
                        take(row, image);
                    }
                    row += 1;
                }
            }
            Ok(())
        };
        Archive { path, axes, levels, shape, read: Box::new(read) }
    }
}

/// MPI3D has no labels: a row's number gives its factors, and the number of rows their levels.
pub(super) fn mpi3d(path: &Path) -> Result<Archive, DataError> {
    const fn axes(kinds: usize) -> [Axis; 7] {
        [
            ("colour", kinds),
            ("shape", kinds),
            ("size", 2),
            ("camera", 3),
            ("background", 3),
            ("horizontal", 40),
            ("vertical", 40),
        ]
    }
    let npz = Npz::open(path, "images", 3)?;
    let axes: &[Axis] = match npz.rows {
        1_036_800 => &const { axes(6) },
        460_800 => &const { axes(4) },
        rows => {
            let problem = format!(
                "it has {rows} images, but MPI3D has 1,036,800 or 460,800, and only their order gives their \
                 factors; use a whole file, or set `data.kind = \"array\"`"
            );
            return Err(DataError::file(path, problem));
        }
    };
    Ok(npz.archive(axes, full_grid(axes), false))
}

fn open_entry(path: &Path, name: &str) -> Result<Array, DataError> {
    let names: Vec<String> = array::entries(path)?.into_iter().map(|entry| entry.name).collect();
    if names.iter().any(|other| other == name) {
        return Array::open(path, Some(name));
    }
    let found = if names == [""] { "one unnamed array".to_owned() } else { listed(&names) };
    Err(DataError::file(
        path,
        format!("it has no entry `{name}`, only {found}; check `data.kind` and `data.dir`"),
    ))
}
