//! CelebA: faces sampled so that one attribute predicts another in training and misleads afterwards.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use causalrep_data::pictures::{self, Picture};
use causalrep_data::{
    DataError, Dataset, Dense, Examples, Featurising, Images, Inputs, Items, Labels, Preprocessor,
    Provenance, Split, Target, stream,
};
use rand::seq::SliceRandom;

use super::attributes::{Attributes, image_number};
use super::faces::{Cells, Counts, Face, topped_up, wanted};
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
const ALL: (&str, RangeInclusive<u32>) = ("training, validation or test", 1..=u32::MAX);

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
    /// Whether training and test faces come from the official partitions. If not, they are different faces from all of
    /// CelebA, and a person may be in both.
    pub official_split: bool,
    /// The side of the central square that is kept, in pixels.
    pub crop: usize,
    /// Whether to evaluate on the official validation partition in place of the test one.
    pub tuning: bool,
    /// Whether training is told the spurious attribute, as the observed column `shortcut`.
    pub observe_shortcut: bool,
}

impl Celeba {
    /// Samples the training rows and the splits `test`, `balanced` and `ood`.
    pub fn load(&self, options: &Featurising, seed: u64) -> Result<Dataset, DataError> {
        check_share("agreement", self.agreement)?;
        check_rows(self.rows)?;
        check(self.crop > 0, "`data.crop` is 0; give the side of the square to keep, up to 178 pixels")?;
        check(
            self.official_split || !(self.tuning || self.natural_test_rows.is_some()),
            "`data.tuning` and `data.natural` need the official partitions; remove them, or `data.official_split`",
        )?;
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
        let (mut half, mut notes) = (self.rows / 2, Vec::new());
        let [training, testing] = if self.official_split {
            let held_out = match (self.natural_test_rows, self.tuning) {
                (Some(_), _) => HELD_OUT,
                (None, true) => VALIDATION,
                (None, false) => TEST,
            };
            [partition(TRAINING)?, partition(held_out)?]
        } else {
            let (all, mut listed) = (partition(ALL)?, Counts::default());
            table
                .faces
                .values()
                .for_each(|own| listed[usize::from(own[target])][usize::from(own[spurious])] += 1);
            // With only some of the images at hand, fewer faces keep the agreement. A cell that CelebA itself lacks stays short.
            let fillable =
                all.0.as_flattened().iter().zip(listed.as_flattened()).filter(|(_, listed)| **listed >= half);
            if let Some(fewest) =
                fillable.map(|(cell, _)| cell.len()).min().filter(|fewest| (1..half).contains(fewest))
            {
                half = fewest;
                notes.push(format!("Only {half} of the images have the rarest pair of attributes, so each class has at most that many faces."));
            }
            all.divided(wanted(half, self.agreement), half)
        };

        let mut sample = |name: &str, cells: &Cells<'_>, agreement| {
            counts(cells, wanted(half, agreement), name, [&classes, &groups], &mut notes)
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

/// How many of the `wanted` faces each cell has.
fn counts(
    cells: &Cells,
    wanted: Counts,
    name: &str,
    [classes, groups]: [&[String]; 2],
    notes: &mut Vec<String>,
) -> Result<Counts, DataError> {
    let (mut counts, mut short) = (Counts::default(), Vec::new());
    for label in 0..2 {
        for group in 0..2 {
            let wanted = wanted[label][group];
            let found = wanted.min(cells.0[label][group].len());
            if found < wanted {
                short.push(format!("{found} of {wanted} that are {} and {}", classes[label], groups[group]));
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
