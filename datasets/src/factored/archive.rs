//! What the readers of the four sets share.

use std::path::PathBuf;

use causalrep_data::wording::file_name;
use causalrep_data::{DataError, ImageShape};

/// A factor's name and its number of levels in the full set.
pub(super) type Axis = (&'static str, usize);

/// Receives a row's number and its image.
pub(super) type Take<'a> = &'a mut dyn FnMut(usize, &[u8]);

/// Gives the images of some rows, which are distinct and ascending, in any order.
pub(super) type Reader = Box<dyn Fn(&[usize], Take) -> Result<(), DataError>>;

/// A set whose factors are known and whose images are still unread.
pub(super) struct Archive {
    /// `None` if the images are rendered.
    pub path: Option<PathBuf>,
    pub axes: &'static [Axis],
    /// The level of each axis, row by row.
    pub levels: Vec<u8>,
    pub shape: ImageShape,
    pub read: Reader,
}

impl Archive {
    /// Where the images come from, in a word.
    pub fn origin(&self) -> String {
        self.path.as_deref().map_or_else(|| "rendered".to_owned(), file_name)
    }

    pub fn error(&self, problem: String) -> DataError {
        match &self.path {
            Some(path) => DataError::file(path, problem),
            None => DataError::Unavailable(problem),
        }
    }
}

/// Every combination of levels, row by row, with the last axis changing fastest.
pub(super) fn full_grid(axes: &[Axis]) -> Vec<u8> {
    let cells: usize = axes.iter().map(|&(_, count)| count).product();
    let (mut levels, mut row) = (Vec::with_capacity(cells * axes.len()), vec![0; axes.len()]);
    for _ in 0..cells {
        levels.extend_from_slice(&row);
        for (level, &(_, count)) in row.iter_mut().zip(axes).rev() {
            *level = if usize::from(*level) + 1 < count { *level + 1 } else { 0 };
            if *level > 0 {
                break;
            }
        }
    }
    levels
}

/// A file's factor `values` as levels of `axes`, row by row, or what is wrong with them.
pub(super) fn checked_levels(values: impl Iterator<Item = f64>, axes: &[Axis]) -> Result<Vec<u8>, String> {
    let level = |(place, value): (usize, f64)| {
        let (row, (name, count)) = (place / axes.len(), axes[place % axes.len()]);
        if value.fract() == 0.0 && (0.0..count as f64).contains(&value) {
            return Ok(value as u8);
        }
        let last = count - 1;
        Err(format!(
            "row {row} (counting from 0) has {value} as its {name}, whose levels are 0 to {last}; \
             check `data.kind`, or get a fresh copy"
        ))
    };
    values.enumerate().map(level).collect()
}
