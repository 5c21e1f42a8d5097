//! CelebA: faces sampled so that one attribute predicts another in training and misleads afterwards.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use causalrep_data::pictures::{self, Picture};
use causalrep_data::{
    DataError, Dataset, Dense, Examples, Featurising, Images, Inputs, Items, Labels, Preprocessor,
    Provenance, Split, Stream, Target, stream,
};
use rand::seq::SliceRandom;

use super::attributes::{Attributes, image_number};
use super::origin::Origin;
use super::{check, check_rows, check_share, rounded, shortcut};

const ORIGIN: Origin = Origin {
    name: "CelebA",
    makers: "Liu, Luo, Wang and Tang, 2015",
    address: "https://mmlab.ie.cuhk.edu.hk/projects/CelebA.html (for non-commercial research only)",
    layout: "list_attr_celeba.txt (or .csv), and img_align_celeba.zip or the folder img_align_celeba",
};
/// The official partitions, by image number. No person is in two of them.
const TRAINING: (&str, RangeInclusive<u32>) = ("training", 1..=162_770);
const VALIDATION: (&str, RangeInclusive<u32>) = ("validation", 162_771..=182_637);
const TEST: (&str, RangeInclusive<u32>) = ("test", 182_638..=u32::MAX);

const HELD_OUT: (&str, RangeInclusive<u32>) = ("validation or test", 162_771..=u32::MAX);
/// A rare group of a natural test split is topped up to this size, which takes in all of CelebA's held-out blond men.
const TOPPED_UP: usize = 400;

/// A recipe for the paper's CelebA task.
#[derive(Debug, Clone)]
pub struct Celeba {
    /// The folder with the images and the attribute table, or one up to two above it.
    pub dir: PathBuf,
    /// The attribute to predict.
    pub target: String,
    /// The attribute that serves as a shortcut.
    pub spurious: String,
    /// How often a training face has both attributes or neither.
    pub agreement: f64,
    /// The most faces in training, and in each split.
    pub rows: usize,
    /// If set, faces are taken as they come, and the one split, `test`, has this many and a top-up of rare groups.
    pub natural_test_rows: Option<usize>,
    /// The side of the central square that is kept, in pixels.
    pub crop: usize,
    /// Whether to evaluate on the official validation partition in place of the test one.
    pub tuning: bool,
    /// Whether training is told the spurious attribute, as the observed column `shortcut`.
    pub observe_shortcut: bool,
}

#[derive(Clone, Copy)]
struct Face<'a> {
    number: u32,
    picture: &'a Picture,
    label: usize,
    group: usize,
}

/// One partition's faces by label and group, each cell shuffled. Samples take the start of each cell.
struct Cells<'a>([[Vec<Face<'a>>; 2]; 2]);

impl Celeba {
    /// Samples the training rows and the splits `test`, `balanced` and `ood`.
    pub fn load(&self, options: &Featurising, seed: u64) -> Result<Dataset, DataError> {
        check_share("agreement", self.agreement)?;
        check_rows(self.rows)?;
        check(self.crop > 0, "`data.crop` is 0; give the side of the square to keep, up to 178 pixels")?;
        let table = ORIGIN.find(&self.dir, &["list_attr_celeba.txt", "list_attr_celeba.csv"])?;
        let table = Attributes::read(&table)?;
        let target = table.find(&self.target, "data.target")?;
        let spurious = table.find(&self.spurious, "data.spurious")?;
        check(target != spurious, "`data.target` and `data.spurious` are the same attribute; change one")?;
        let [classes, groups] =
            [target, spurious].map(|at| vec![format!("not {}", table.names[at]), table.names[at].clone()]);

        let images = ORIGIN.find(&self.dir, &["img_align_celeba", "img_align_celeba.zip"])?;
        let pictures: BTreeMap<u32, Picture> = (pictures::list(&images)?.into_iter())
            .filter_map(|picture| Some((image_number(&picture.name())?, picture)))
            .collect();
        let faces = pictures.iter().filter_map(|(&number, picture)| {
            let values = table.faces.get(&number)?;
            Some(Face { number, picture, label: values[target].into(), group: values[spurious].into() })
        });
        let mut random = stream(seed, "celeba");
        let mut partition = |(name, numbers): (&str, RangeInclusive<u32>)| {
            let cells = Cells::new(faces.clone().filter(|face| numbers.contains(&face.number)), &mut random);
            let Some(label) = cells.0.iter().position(|row| row.iter().all(Vec::is_empty)) else {
                return Ok(cells);
            };
            let (class, first) = (&classes[label], numbers.start());
            let problem =
                format!("has no `{class}` face in the {name} partition, which starts at image {first}");
            Err(ORIGIN.missing(&images, &problem))
        };
        let training = partition(TRAINING)?;
        let testing = partition(match (self.natural_test_rows, self.tuning) {
            (Some(_), _) => HELD_OUT,
            (None, true) => VALIDATION,
            (None, false) => TEST,
        })?;

        let mut notes = Vec::new();
        let mut sample = |name: &str, cells: &Cells<'_>, agreement| {
            self.counts(cells, agreement, name, [&classes, &groups], &mut notes)
        };
        let mut splits = Vec::new();
        let mut train;
        if let Some(rows) = self.natural_test_rows {
            train = training.all();
            train.shuffle(&mut random);
            let spare = train.split_off(self.rows.min(train.len()));
            let pool = if self.tuning { spare } else { testing.all() };
            check(!pool.is_empty(), "no training face is left for `data.tuning`; lower `data.rows`")?;
            splits.push(("test", topped_up(pool, rows)));
        } else {
            train = training.take(sample("training", &training, self.agreement)?);
            train.shuffle(&mut random);
            let agreements = [("test", self.agreement), ("balanced", 0.5), ("ood", 1.0 - self.agreement)];
            for (name, agreement) in agreements {
                let counts = sample(&format!("the split `{name}`"), &testing, agreement)?;
                splits.push((name, testing.take(counts)));
            }
        }

        let (preprocessor, inputs, previews) = Preprocessor::fit_items(&self.items(&train), options)?;
        Ok(Dataset {
            description: format!(
                "{}, {} with {} as the shortcut, {}{}",
                ORIGIN.credit(),
                classes[1],
                groups[1],
                describe(&train),
                match (self.tuning, self.natural_test_rows) {
                    (false, _) => "",
                    (true, None) => ", evaluated on the validation partition",
                    (true, Some(_)) => ", evaluated on other training faces",
                }
            ),
            notes,
            target: Target::Classes(classes),
            train: Examples { inputs, labels: labels(&train) },
            observed: shortcut(self.observe_shortcut, &groups, &group_codes(&train)),
            weights: None,
            provenance: Provenance::of_shortcut(&groups, &group_codes(&train)),
            attributes: groups,
            previews,
            splits: self.decode(&splits, &preprocessor, options)?,
            preprocessor,
        })
    }

    /// How many faces of each cell make a balanced sample at `agreement`. A cell with too few shrinks.
    fn counts(
        &self,
        cells: &Cells,
        agreement: f64,
        name: &str,
        [classes, groups]: [&[String]; 2],
        notes: &mut Vec<String>,
    ) -> Result<[[usize; 2]; 2], DataError> {
        let half = self.rows / 2;
        let agreeing = ((half as f64 * agreement).round() as usize).min(half);
        let (mut counts, mut short) = ([[0; 2]; 2], Vec::new());
        for label in 0..2 {
            for group in 0..2 {
                let wanted = if label == group { agreeing } else { half - agreeing };
                let found = wanted.min(cells.0[label][group].len());
                if found < wanted {
                    short.push(format!(
                        "{found} of {wanted} that are {} and {}",
                        classes[label], groups[group]
                    ));
                }
                counts[label][group] = found;
            }
            let class = &classes[label];
            let problem = format!("no `{class}` face is left for {name}; move `data.agreement` towards 0.5");
            check(counts[label] != [0, 0], problem)?;
        }
        if !short.is_empty() {
            notes.push(format!("Too few faces were found for {name}, which has {}.", short.join("; ")));
        }
        Ok(counts)
    }

    fn items(&self, faces: &[Face]) -> Items {
        let side = u32::try_from(self.crop).unwrap_or(u32::MAX);
        Items::Pictures(faces.iter().map(|face| face.picture.clone().cropped(side)).collect())
    }

    /// The splits share most of their faces, so each is decoded once.
    fn decode(
        &self,
        splits: &[(&str, Vec<Face>)],
        preprocessor: &Preprocessor,
        options: &Featurising,
    ) -> Result<Vec<Split>, DataError> {
        let mut all: Vec<Face> = splits.iter().flat_map(|(_, faces)| faces).copied().collect();
        all.sort_by_key(|face| face.number);
        all.dedup_by_key(|face| face.number);
        let decoded = preprocessor.apply_items(&self.items(&all), options.for_splits())?;
        let row_of = |face: &Face| all.partition_point(|other| other.number < face.number);
        let splits = splits.iter().map(|(name, faces)| {
            let rows: Vec<usize> = faces.iter().map(row_of).collect();
            let inputs = match &decoded {
                Inputs::Images(images) => {
                    let bytes = rows.iter().flat_map(|&row| images.image(row).into_owned()).collect();
                    Inputs::Images(Images::new(images.shape(), bytes)?)
                }
                embeddings => Inputs::Dense(Dense::new(embeddings.width(), embeddings.batch(&rows))?),
            };
            Ok(Split {
                name: (*name).to_owned(),
                description: describe(faces),
                examples: Examples { inputs, labels: labels(faces) },
                attributes: group_codes(faces),
            })
        });
        splits.collect()
    }
}

impl<'a> Cells<'a> {
    fn new(faces: impl Iterator<Item = Face<'a>>, random: &mut Stream) -> Self {
        let mut cells: [[Vec<Face>; 2]; 2] = Default::default();
        faces.for_each(|face| cells[face.label][face.group].push(face));
        cells.iter_mut().flatten().for_each(|cell| cell.shuffle(random));
        Self(cells)
    }

    /// In the order of their numbers.
    fn all(&self) -> Vec<Face<'a>> {
        let mut faces = self.take([[usize::MAX; 2]; 2]);
        faces.sort_by_key(|face| face.number);
        faces
    }

    fn take(&self, counts: [[usize; 2]; 2]) -> Vec<Face<'a>> {
        let cells = self.0.iter().flatten().zip(counts.into_iter().flatten());
        cells.flat_map(|(cell, count)| cell.iter().take(count)).copied().collect()
    }
}

/// `rows` of `faces`, then more of any group that has few. No seed changes them, so each is embedded only once.
fn topped_up(mut faces: Vec<Face>, rows: usize) -> Vec<Face> {
    faces.shuffle(&mut stream(0, "celeba test"));
    let mut counts = [[0; 2]; 2];
    let is_taken = |(place, face): &(usize, Face)| {
        counts[face.label][face.group] += 1;
        *place < rows || counts[face.label][face.group] <= TOPPED_UP
    };
    faces.into_iter().enumerate().filter(is_taken).map(|(_, face)| face).collect()
}

fn labels(faces: &[Face]) -> Labels {
    Labels::Classes(faces.iter().map(|face| face.label).collect())
}

fn group_codes(faces: &[Face]) -> Vec<usize> {
    faces.iter().map(|face| face.group).collect()
}

/// The agreement that `faces` have, which differs from the one asked for when a cell shrank.
fn describe(faces: &[Face]) -> String {
    let agreeing = faces.iter().filter(|face| face.label == face.group).count();
    format!("agreement {}", rounded(agreeing as f64 / faces.len() as f64))
}
