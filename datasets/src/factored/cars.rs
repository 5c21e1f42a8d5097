//! Cars3D: a MATLAB file for each car, loose or in the published .tar.gz, or one .npz of them all.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use causalrep_data::wording::file_name;
use causalrep_data::{DataError, ImageShape, inflation};
use matfile::{MatFile, NumericData};
use rayon::prelude::*;

use super::archive::{Archive, Axis, Take, full_grid};
use super::npz::Npz;

const ELEVATIONS: usize = 4;
const AZIMUTHS: usize = 24;
const CARS: usize = 183;
const AXES: [Axis; 3] = [("elevation", ELEVATIONS), ("azimuth", AZIMUTHS), ("car", CARS)];
const SIDE: usize = 128;
const SHAPE: ImageShape = ImageShape { height: SIDE, width: SIDE, channels: 3 };
/// A car's file has under 1 MiB, and 6 MiB if it is saved without compression.
const MAX_FILE_BYTES: u64 = 16 << 20;
/// How many cars are inflated at once.
const BATCH: usize = 16;

/// Whether `path` is named as `car_001_mesh.mat` is.
pub(super) fn is_car(path: &Path) -> bool {
    let name = file_name(path).to_lowercase();
    name.starts_with("car_") && name.ends_with(".mat")
}

/// An .npz with `images` and their `factors`: elevation, azimuth and car.
pub(super) fn from_npz(path: &Path) -> Result<Archive, DataError> {
    let npz = Npz::open(path, "images", 3)?;
    let (axes, levels) = npz.levels("factors", &[&AXES])?;
    Ok(npz.archive(axes, levels, false))
}

/// Cars' files, found in `dir`.
pub(super) fn from_files(dir: &Path, files: Vec<PathBuf>) -> Result<Archive, DataError> {
    open(dir, Store::Files(files))
}

/// A tar, gzipped or not.
pub(super) fn from_tar(path: &Path) -> Result<Archive, DataError> {
    open(path, Store::Tar(path.to_owned()))
}

enum Store {
    Files(Vec<PathBuf>),
    Tar(PathBuf),
}

type Visit<'a> = &'a mut dyn FnMut(PathBuf, &mut dyn Read) -> Result<(), DataError>;

impl Store {
    /// Gives the path and the contents of each car's file.
    fn each(&self, visit: Visit) -> Result<(), DataError> {
        let opened =
            |path: &Path| File::open(path).map(BufReader::new).map_err(|error| unreadable(path, error));
        let path = match self {
            Self::Files(files) => {
                return files.iter().try_for_each(|file| visit(file.clone(), &mut opened(file)?));
            }
            Self::Tar(path) => path,
        };
        // The tar crate's messages quote raw bytes of the file.
        let damaged = |_| {
            DataError::file(
                path,
                "it is cut short, or is not a .tar.gz; check `data.dir`, or get a fresh copy",
            )
        };
        let mut archive = tar::Archive::new(inflation::inflated(opened(path)?).map_err(damaged)?);
        for entry in archive.entries().map_err(damaged)? {
            let mut entry = entry.map_err(damaged)?;
            let name = file_name(&entry.path().map_err(damaged)?);
            if is_car(Path::new(&name)) && entry.header().entry_type().is_file() {
                visit(path.join(name), &mut entry)?;
            }
        }
        Ok(())
    }
}

fn open(path: &Path, store: Store) -> Result<Archive, DataError> {
    let mut names = Vec::new();
    store.each(&mut |file, _| {
        names.push(file);
        Ok(())
    })?;
    // By name, which is the order of the published list.txt.
    names.sort();
    names.dedup();
    let count = names.len();
    if !(1..=CARS).contains(&count) {
        let problem = format!("it holds {count} files such as car_001_mesh.mat, but Cars3D has 1 to {CARS}");
        return Err(DataError::file(path, problem + "; check `data.dir`"));
    }
    let read = move |rows: &[usize], take: Take| {
        let mut rows_by_file: BTreeMap<&PathBuf, Vec<usize>> = BTreeMap::new();
        rows.iter().for_each(|&row| rows_by_file.entry(&names[row % count]).or_default().push(row));
        let mut batch = Vec::new();
        store.each(&mut |path, contents| {
            let Some(rows) = rows_by_file.remove(&path) else { return Ok(()) };
            let mut bytes = Vec::new();
            contents
                .take(MAX_FILE_BYTES)
                .read_to_end(&mut bytes)
                .map_err(|error| unreadable(&path, error))?;
            batch.push(Car { path, bytes, rows });
            if batch.len() == BATCH { hand_over(&std::mem::take(&mut batch), count, take) } else { Ok(()) }
        })?;
        hand_over(&batch, count, take)
    };
    let levels = full_grid(&[AXES[0], AXES[1], ("car", count)]);
    Ok(Archive { path: Some(path.to_owned()), axes: &AXES, levels, shape: SHAPE, read: Box::new(read) })
}

/// A car's file, and the rows that are wanted of it.
struct Car {
    path: PathBuf,
    bytes: Vec<u8>,
    rows: Vec<usize>,
}

impl Car {
    /// The image of each row, among `cars` cars.
    fn images(&self, cars: usize) -> Result<Vec<Vec<u8>>, DataError> {
        let refuse = |problem: &str| DataError::file(&self.path, format!("{problem}; get a fresh copy"));
        let file = MatFile::parse(&self.bytes[..])
            .map_err(|_| refuse("it is cut short, or is not a MATLAB version 5 file of up to 16 MiB"))?;
        let array =
            file.find_by_name("im").filter(|array| array.size() == &[SIDE, SIDE, 3, AZIMUTHS, ELEVATIONS]);
        let pixels = match array.map(|array| array.data()) {
            Some(NumericData::UInt8 { real, .. }) if real.len() == SHAPE.values() * AZIMUTHS * ELEVATIONS => {
                real
            }
            _ => return Err(refuse("it has no array `im` of 128 x 128 x 3 x 24 x 4 bytes")),
        };
        let image = |&row: &usize| {
            let (elevation, azimuth) = (row / cars / AZIMUTHS, row / cars % AZIMUTHS);
            // MATLAB's first axis changes fastest.
            let view = &pixels[(elevation * AZIMUTHS + azimuth) * SHAPE.values()..];
            (0..SHAPE.values())
                .map(|at| view[(at % 3 * SIDE + at / 3 % SIDE) * SIDE + at / 3 / SIDE])
                .collect()
        };
        Ok(self.rows.iter().map(image).collect())
    }
}

fn hand_over(batch: &[Car], cars: usize, take: Take) -> Result<(), DataError> {
    let images: Vec<_> = batch.par_iter().map(|car| car.images(cars)).collect();
    for (car, images) in batch.iter().zip(images) {
        car.rows.iter().zip(images?).for_each(|(&row, image)| take(row, &image));
    }
    Ok(())
}

fn unreadable(path: &Path, error: io::Error) -> DataError {
    DataError::file(path, format!("it cannot be read ({error}); get a fresh copy"))
}
