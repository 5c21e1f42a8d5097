//! dSprites, rendered or read.

use std::path::Path;

use causalrep_data::DSPRITES_COLUMNS as NAMES;
use causalrep_data::{DataError, ImageShape};

use super::archive::{Archive, Axis, Take, full_grid};
use super::geometry::{SIDE, render};
use super::npz::Npz;

const AXES: [Axis; 6] =
    [(NAMES[0], 1), (NAMES[1], 3), (NAMES[2], 6), (NAMES[3], 40), (NAMES[4], 32), (NAMES[5], 32)];

/// The whole set, with no file.
pub(super) fn rendered() -> Archive {
    let levels = full_grid(&AXES);
    let of_rows = levels.clone();
    let read = move |rows: &[usize], take: Take| {
        rows.iter().for_each(|&row| take(row, &render(of_rows.as_chunks().0[row])));
        Ok(())
    };
    let shape = ImageShape { height: SIDE, width: SIDE, channels: 1 };
    Archive { path: None, axes: &AXES, levels, shape, read: Box::new(read) }
}

/// The published file, or a subset of it with or without the column of the constant colour.
pub(super) fn open(path: &Path) -> Result<Archive, DataError> {
    let npz = Npz::open(path, "imgs", 1)?;
    let (axes, levels) = npz.levels("latents_classes", &[&AXES, &AXES[1..]])?;
    Ok(npz.archive(axes, levels, true))
}
