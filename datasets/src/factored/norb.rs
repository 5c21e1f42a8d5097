//! smallNORB. Its .mat files are not MATLAB's: a magic number, little-endian sizes, then values.

use std::fs::File;
use std::io;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use causalrep_data::wording::file_name;
use causalrep_data::{DataError, ImageShape, inflation};

use super::archive::{Archive, Axis, Take, checked_levels};

/// Which of a category's ten toys is shown is left to chance.
const AXES: [Axis; 4] = [("category", 5), ("elevation", 9), ("azimuth", 18), ("lighting", 6)];
const PARTS: [&str; 3] = ["dat", "cat", "info"];
const BYTES: u32 = 0x1E3D_4C55;
const INTEGERS: u32 = 0x1E3D_4C54;
/// Each half has 24,300 pairs of images, 96 pixels a side.
const MAX_ROWS: usize = 1_000_000;
const MAX_SIDE: usize = 1024;

/// What the three files of the training or the testing half share: their path before `dat.mat.gz`.
pub(super) fn half(path: &Path) -> Option<PathBuf> {
    let name = file_name(path);
    let name = name.strip_suffix(".gz").unwrap_or(&name).strip_suffix(".mat")?;
    let start = PARTS.iter().find_map(|part| name.strip_suffix(part)).filter(|start| start.ends_with('-'))?;
    Some(path.with_file_name(start))
}

/// The `halves` found at `path`, joined, as the first of the two cameras saw them.
pub(super) fn open(path: &Path, halves: &[PathBuf]) -> Result<Archive, DataError> {
    let (mut levels, mut images, mut shape) = (Vec::new(), Vec::new(), None);
    for half in halves {
        let [dat, cat, info] = PARTS.map(|part| part_of(half, part));
        let (dat, cat, info) = (dat?, cat?, info?);
        let [rows, cameras, height, width] = Matrix::open(&dat, BYTES)?.sizes;
        let found = ImageShape { height, width, channels: 1 };
        if rows > MAX_ROWS
            || cameras != 2
            || height.max(width) > MAX_SIDE
            || *shape.get_or_insert(found) != found
        {
            let sizes = [rows, cameras, height, width];
            return Err(damaged(&dat, &format!("it has the sizes {sizes:?}, expected [24300, 2, 96, 96]")));
        }
        let categories = Matrix::open(&cat, INTEGERS)?.integers([rows])?;
        levels.extend(levels_of(&cat, &categories, &info)?);
        images.push((dat, rows));
    }
    let shape = shape.ok_or_else(|| damaged(path, "it holds no images"))?;
    let read = move |rows: &[usize], take: Take| {
        let (mut wanted, mut first) = (rows.iter().peekable(), 0);
        let mut pair = vec![0; 2 * shape.values()];
        for (path, count) in &images {
            let mut matrix = Matrix::<4>::open(path, BYTES)?;
            for row in first..first + count {
                matrix.fill(&mut pair)?;
                if wanted.next_if_eq(&&row).is_some() {
                    take(row, &pair[..shape.values()]);
                }
            }
            matrix.finish()?;
            first += count;
        }
        Ok(())
    };
    Ok(Archive { path: Some(path.to_owned()), axes: &AXES, levels, shape, read: Box::new(read) })
}

/// `info` has the toy, the elevation, twice the azimuth and the lighting.
fn levels_of(cat: &Path, categories: &[f64], info: &Path) -> Result<Vec<u8>, DataError> {
    checked_levels(categories.iter().copied(), &AXES[..1])
        .map_err(|problem| DataError::file(cat, problem))?;
    let poses = Matrix::open(info, INTEGERS)?.integers([categories.len(), 4])?;
    let rows = categories.iter().zip(poses.as_chunks().0);
    let values = rows
        .flat_map(|(&category, &[_, elevation, azimuth, light])| [category, elevation, azimuth / 2.0, light]);
    checked_levels(values, &AXES).map_err(|problem| DataError::file(info, problem))
}

fn part_of(half: &Path, part: &str) -> Result<PathBuf, DataError> {
    let [plain, gzipped] =
        ["", ".gz"].map(|end| half.with_file_name(format!("{}{part}.mat{end}", file_name(half))));
    let missing = DataError::file(
        &gzipped,
        "there is no such file, gzipped or not; put it beside the others, or run `causalrep data fetch smallnorb`",
    );
    [plain, gzipped].into_iter().find(|path| path.is_file()).ok_or(missing)
}

/// A file of `N` dimensions, after its header.
struct Matrix<'a, const N: usize> {
    path: &'a Path,
    sizes: [usize; N],
    source: Box<dyn Read>,
}

impl<'a, const N: usize> Matrix<'a, N> {
    fn open(path: &'a Path, magic: u32) -> Result<Self, DataError> {
        let source = File::open(path).and_then(|file| inflation::inflated(BufReader::new(file)));
        let mut matrix =
            Self { path, sizes: [0; N], source: source.map_err(|error| unreadable(path, &error))? };
        // The header always has room for three sizes.
        let mut header = vec![0; 4 * (2 + N.max(3))];
        matrix.fill(&mut header)?;
        let words: Vec<u32> = header.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        matrix.sizes = std::array::from_fn(|axis| words[2 + axis] as usize);
        if words[..2] != [magic, N as u32] || matrix.sizes.contains(&0) {
            return Err(damaged(path, "it does not start as this file of smallNORB does"));
        }
        Ok(matrix)
    }

    fn integers(mut self, sizes: [usize; N]) -> Result<Vec<f64>, DataError> {
        if self.sizes != sizes {
            let problem = format!("it has the sizes {:?}, but the images need {sizes:?}", self.sizes);
            return Err(damaged(self.path, &problem));
        }
        let mut bytes = vec![0; 4 * sizes.iter().product::<usize>()];
        self.fill(&mut bytes)?;
        self.finish()?;
        Ok(bytes.as_chunks().0.iter().map(|&word| f64::from(i32::from_le_bytes(word))).collect())
    }

    fn fill(&mut self, buffer: &mut [u8]) -> Result<(), DataError> {
        self.source.read_exact(buffer).map_err(|error| unreadable(self.path, &error))
    }

    /// Reading past the end is also what makes gzip compare its checksum.
    fn finish(mut self) -> Result<(), DataError> {
        match self.source.read(&mut [0]).map_err(|error| unreadable(self.path, &error))? {
            0 => Ok(()),
            _ => Err(damaged(self.path, "it goes on after the values that its header gives")),
        }
    }
}

fn unreadable(path: &Path, error: &io::Error) -> DataError {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => damaged(path, "it is cut short"),
        _ => damaged(path, &format!("it cannot be read ({error})")),
    }
}

fn damaged(path: &Path, cause: &str) -> DataError {
    DataError::file(path, format!("{cause}; get a fresh copy of the file"))
}
