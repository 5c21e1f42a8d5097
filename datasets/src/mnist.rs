//! Finding and reading the four files of MNIST, or of any set in its layout.

use std::fs;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use causalrep_data::{DataError, ImageShape, Images, cache_dir};

use crate::idx;

const NAMES: [&str; 4] = [
    "train-images-idx3-ubyte",
    "train-labels-idx1-ubyte",
    "t10k-images-idx3-ubyte",
    "t10k-labels-idx1-ubyte",
];
const EMBEDDED: [&[u8]; 4] = [
    include_bytes!("../mnist-3-8/train-images-idx3-ubyte.gz"),
    include_bytes!("../mnist-3-8/train-labels-idx1-ubyte.gz"),
    include_bytes!("../mnist-3-8/t10k-images-idx3-ubyte.gz"),
    include_bytes!("../mnist-3-8/t10k-labels-idx1-ubyte.gz"),
];
const EMBEDDED_DIGITS: [u8; 2] = [3, 8];
/// torchvision keeps the files in `MNIST/raw`, two folders down.
const SEARCH_DEPTH: usize = 2;

/// Grey images, labelled by digit.
#[derive(Debug, Clone)]
pub struct Digits {
    /// The images.
    pub images: Images,
    /// The digit in each.
    pub labels: Vec<usize>,
}

/// Both halves of MNIST.
#[derive(Debug, Clone)]
pub struct Mnist {
    /// The `train` files.
    pub train: Digits,
    /// The `t10k` files.
    pub test: Digits,
}

impl Mnist {
    /// Reads `dir` if given; else the embedded subset if it has all of `digits`; else the cache.
    pub fn locate(dir: Option<&Path>, digits: &[u8]) -> Result<Self, DataError> {
        if let Some(dir) = dir {
            return Self::from_dir(dir);
        }
        let Some(digit) = digits.iter().find(|digit| !EMBEDDED_DIGITS.contains(digit)) else {
            return Self::embedded();
        };
        let cached = cache_dir()?.join("mnist");
        if NAMES.iter().all(|name| cached.join(format!("{name}.gz")).is_file()) {
            return Self::from_dir(&cached);
        }
        Err(DataError::Unavailable(format!(
            "digit {digit} needs the full MNIST, and only its 3s and 8s are built in; \
             run `causalrep data fetch mnist`, or set `data.dir` to a local copy"
        )))
    }

    /// The 3s and 8s compiled into the binary.
    pub fn embedded() -> Result<Self, DataError> {
        Self::read(|file| Ok((EMBEDDED[file], NAMES[file].into())))
    }

    /// Reads a folder in MNIST's layout, gzipped or not.
    pub fn from_dir(dir: &Path) -> Result<Self, DataError> {
        Self::read(|file| {
            let path = find(dir, NAMES[file])?;
            match File::open(&path) {
                Ok(opened) => Ok((BufReader::new(opened), path)),
                Err(error) => Err(DataError::file(&path, format!("cannot be opened ({error})"))),
            }
        })
    }

    /// `open` gives the contents and the path of `NAMES[i]`.
    fn read<R: BufRead>(open: impl Fn(usize) -> Result<(R, PathBuf), DataError>) -> Result<Self, DataError> {
        let half = |first: usize| {
            let (source, images_path) = open(first)?;
            let ([count, height, width], bytes) = idx::read(source, &images_path)?;
            let (source, labels_path) = open(first + 1)?;
            let ([labelled], labels) = idx::read(source, &labels_path)?;
            if labelled != count {
                let images = images_path.display();
                let problem =
                    format!("has {labelled} labels, but {images} has {count} images; use files of one set");
                return Err(DataError::file(&labels_path, problem));
            }
            let images = Images::new(ImageShape { height, width, channels: 1 }, bytes)?;
            Ok(Digits { images, labels: labels.into_iter().map(usize::from).collect() })
        };
        Ok(Self { train: half(0)?, test: half(2)? })
    }
}

/// The file `name` in `dir` or, failing that, in the one nearest folder below that has it.
fn find(dir: &Path, name: &str) -> Result<PathBuf, DataError> {
    let list = |folder: &Path| -> std::io::Result<Vec<PathBuf>> {
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect()
    };
    let mut level = list(dir).map_err(|error| {
        DataError::file(
            dir,
            format!("cannot be listed ({error}); set `data.dir` to the folder with MNIST's four files"),
        )
    })?;
    for depth in 0..=SEARCH_DEPTH {
        level.sort();
        let matches: Vec<_> =
            level.iter().filter(|path| is_spelling_of(name, path) && path.is_file()).collect();
        if let Some(&first) = matches.first() {
            let Some(other) = matches.iter().find(|path| path.parent() != first.parent()) else {
                return Ok(first.clone());
            };
            let (first, other) = (first.display(), other.display());
            return Err(DataError::file(
                dir,
                format!("holds both {first} and {other}; set `data.dir` to one set's folder"),
            ));
        }
        if depth < SEARCH_DEPTH {
            level = level.iter().filter_map(|path| list(path).ok()).flatten().collect();
        }
    }
    Err(DataError::file(
        dir,
        format!("has no {name} or {name}.gz; set `data.dir` to the folder with MNIST's four files"),
    ))
}

/// Unpacking tools turn `train-images-idx3-ubyte.gz` into `train-images.idx3-ubyte`, among others.
fn is_spelling_of(name: &str, path: &Path) -> bool {
    let spelling =
        path.file_name().unwrap_or_default().to_string_lossy().to_lowercase().replace(['.', '_'], "-");
    spelling.strip_suffix("-gz").unwrap_or(&spelling) == name
}
