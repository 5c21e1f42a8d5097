//! Images and a table whose generative factors are known, sampled so that those factors are correlated.

mod archive;
mod cars;
mod gather;
mod geometry;
mod grid;
mod locate;
mod mixed;
mod norb;
mod npz;
mod sampling;
mod scene;
mod sprites;

use std::path::PathBuf;

use causalrep_data::wording::thousands;
use causalrep_data::{DataError, Inputs, Preprocessor, Sample, Unlabelled, stream};

use self::gather::Gathered;
use self::grid::Grid;
pub use self::mixed::MixedSources;
pub use self::sampling::{Sampling, paper_levels};

/// The name and the description of each evaluation split.
const SPLITS: [[&str; 2]; 2] = [["test", "sampled as in training"], ["independent", "independent factors"]];
const MAX_ROWS: usize = 2_000_000;
const MAX_RESOLUTION: usize = 256;
const MAX_PIXEL_BYTES: u64 = 16 << 30;

/// A set of images with an image for each combination of its factors.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FactorSet {
    /// White shapes: shape, scale, orientation, x and y.
    Dsprites,
    /// Rendered cars: elevation, azimuth and car.
    Cars3d,
    /// A robot arm: colour, shape, size, camera, background, horizontal and vertical.
    Mpi3d,
    /// Photographed toys: category, elevation, azimuth and lighting.
    Smallnorb,
    /// A generated room: the hues of its floor, wall and object, and the object's scale, shape and position.
    Scene {
        /// Whether the hues go round the circle, and not from red to blue.
        has_full_hues: bool,
    },
}

impl FactorSet {
    /// Its name in a config, in `causalrep data fetch` and in the cache.
    fn key(self) -> &'static str {
        match self {
            Self::Dsprites => "dsprites",
            Self::Cars3d => "cars3d",
            Self::Mpi3d => "mpi3d",
            Self::Smallnorb => "smallnorb",
            Self::Scene { .. } => "scene",
        }
    }

    fn title(self) -> &'static str {
        match self {
            Self::Dsprites => "dSprites",
            Self::Cars3d => "Cars3D",
            Self::Mpi3d => "MPI3D",
            Self::Smallnorb => "smallNORB",
            Self::Scene { .. } => "Generated colour scene",
        }
    }
}

/// How to sample a [`FactorSet`].
#[derive(Debug, Clone, PartialEq)]
pub struct Factored {
    /// The images.
    pub set: FactorSet,
    /// Their file, or a folder that holds it. `None` renders dSprites, and looks for the others in the cache.
    pub dir: Option<PathBuf>,
    /// How the factors depend on each other.
    pub sampling: Sampling,
    /// The number of training images, drawn with replacement.
    pub rows: usize,
    /// The number of images in each evaluation split.
    pub test_rows: usize,
    /// The side of an image.
    pub resolution: usize,
}

impl Factored {
    /// The training images and two splits: "test", sampled as they are, and "independent".
    ///
    /// The splits come from a fifth of the factors' combinations that training never draws, and none of
    /// their images has the pixels of a training image.
    pub fn load(&self, seed: u64) -> Result<Unlabelled, DataError> {
        self.check()?;
        let mut notes = Vec::new();
        let archive = locate::open(self.set, self.dir.as_deref(), &mut notes)?;
        let grid = Grid::new(&archive)?;
        let [train, test, independent] = self.draw(&grid, seed)?;
        let gathered = Gathered::read(&archive, [&train[..], &test, &independent].concat(), self.resolution)?;
        let is_new = gathered.differs_from(&train);
        let sampled = self.sampling.description();
        let mut splits = Vec::new();
        for ([name, description], mut rows) in SPLITS.into_iter().zip([test, independent]) {
            rows.retain(&is_new);
            rows.truncate(self.test_rows);
            if rows.len() < self.test_rows {
                let count = thousands(rows.len());
                if rows.len() < self.test_rows.div_ceil(10) {
                    return Err(DataError::Unavailable(format!(
                        "only {count} images drawn for the split `{name}` differ from every training \
                         image; raise `data.resolution`, or correlate the factors less"
                    )));
                }
                notes.push(format!(
                    "The split `{name}` has only {count} images, as the others equal training images."
                ));
            }
            splits.push(Sample {
                name: name.into(),
                description: description.into(),
                inputs: Inputs::Images(gathered.images(&rows)?),
                factors: Some(grid.factors(&rows)),
            });
        }
        let (images, side) = (gathered.images(&train)?, self.resolution);
        Ok(Unlabelled {
            identities: Default::default(),
            description: format!(
                "{} ({}): {} images at {side} x {side}, {sampled}; mean pairwise correlation {:.2}",
                self.set.title(),
                archive.origin(),
                thousands(self.rows),
                // Adding zero turns -0 into 0.
                (grid.factors(&train).mean_correlation() * 100.0).round() / 100.0 + 0.0,
            ),
            notes,
            preprocessor: Preprocessor::for_images(images.shape()),
            train: Inputs::Images(images),
            splits,
        })
    }

    /// The archive's rows for training, and more than enough for each split, as some will be copies.
    fn draw(&self, grid: &Grid, seed: u64) -> Result<[Vec<usize>; 3], DataError> {
        let random = &mut stream(seed, "factors");
        let (training, reserved) = grid.divide(&mut stream(seed, "reserved-cells"));
        let candidates = self.test_rows + self.test_rows / 4 + 100;
        let (train, test) = match self.sampling.draw(grid, self.rows + candidates, random)? {
            Some(wanted) => {
                let (train, test) = wanted.cells.split_at(self.rows);
                (training.nearest(train, &wanted.tied, random), reserved.nearest(test, &wanted.tied, random))
            }
            None => (training.uniform(self.rows, random), reserved.uniform(candidates, random)),
        };
        let independent = reserved.uniform(candidates, &mut stream(seed, "independent-factors"));
        Ok([train, test, independent].map(|cells| grid.rows(&cells, random)))
    }

    fn check(&self) -> Result<(), DataError> {
        let sizes = [
            ("rows", self.rows, MAX_ROWS),
            ("test_rows", self.test_rows, MAX_ROWS),
            ("resolution", self.resolution, MAX_RESOLUTION),
        ];
        for (key, value, most) in sizes {
            if !(1..=most).contains(&value) {
                let problem = format!("`data.{key}` is {value}; give 1 to {}", thousands(most));
                return Err(DataError::Unavailable(problem));
            }
        }
        let channels = if matches!(self.set, FactorSet::Dsprites | FactorSet::Smallnorb) { 1 } else { 3 };
        let images = (self.rows + 2 * self.test_rows) as u64;
        if images * (self.resolution.pow(2) * channels) as u64 > MAX_PIXEL_BYTES {
            let fix = "lower `data.rows`, `data.test_rows` or `data.resolution`";
            return Err(DataError::Unavailable(format!(
                "the images would be past the limit of 16 GiB; {fix}"
            )));
        }
        self.sampling.check()
    }
}
