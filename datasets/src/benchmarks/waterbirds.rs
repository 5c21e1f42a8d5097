//! Waterbirds: in training, most birds are on the background that they are known for.

use std::path::{Path, PathBuf};

use causalrep_data::pictures::{Picture, picture_named};
use causalrep_data::table::{Table, TableOptions};
use causalrep_data::{
    DataError, Dataset, Examples, Featurising, Items, Labels, Preprocessor, Provenance, Split, Target,
};

use super::origin::Origin;
use super::shortcut;

const ORIGIN: Origin = Origin {
    name: "Waterbirds",
    makers: "Sagawa, Koh, Hashimoto and Liang, 2020",
    address: "https://github.com/kohpangwei/group_DRO (for non-commercial research only)",
    layout: "metadata.csv, or train.csv, val.csv and test.csv with the columns path, label and background",
};
/// In the order of the official `split` column.
const PARTS: [&str; 3] = ["train", "val", "test"];

/// Waterbirds in its official layout, or with a table for each split.
#[derive(Debug, Clone)]
pub struct Waterbirds {
    /// The folder with the tables, or the one above it.
    pub dir: PathBuf,
    /// Whether to evaluate on the validation split in place of the test one.
    pub tuning: bool,
    /// Whether training is told the background, as the observed column `shortcut`.
    pub observe_shortcut: bool,
}

/// Labels and backgrounds are 0 for land and 1 for water.
#[derive(Default)]
struct Birds {
    pictures: Vec<Picture>,
    labels: Vec<usize>,
    backgrounds: Vec<usize>,
}

impl Waterbirds {
    /// Reads the training rows and the split `test`.
    pub fn load(&self, options: &Featurising) -> Result<Dataset, DataError> {
        let part = if self.tuning { 1 } else { 2 };
        let train = self.read(0)?;
        let test = self.read(part)?;
        let (preprocessor, inputs, previews) =
            Preprocessor::fit_items(&Items::Pictures(train.pictures), options)?;
        let backgrounds = ["on land", "on water"].map(String::from).to_vec();
        let split = Split {
            name: "test".into(),
            description: format!("its {} split", PARTS[part]),
            examples: Examples {
                inputs: preprocessor.apply_items(&Items::Pictures(test.pictures), options.for_splits())?,
                labels: Labels::Classes(test.labels),
            },
            attributes: test.backgrounds,
        };
        Ok(Dataset {
            description: format!("{}, {} training images", ORIGIN.credit(), train.labels.len()),
            notes: Vec::new(),
            target: Target::Classes(["landbird", "waterbird"].map(String::from).to_vec()),
            train: Examples { inputs, labels: Labels::Classes(train.labels) },
            observed: shortcut(self.observe_shortcut, &backgrounds, &train.backgrounds),
            weights: None,
            provenance: Provenance::of_shortcut(&backgrounds, &train.backgrounds),
            attributes: backgrounds,
            previews,
            splits: vec![split],
            preprocessor,
        })
    }

    fn read(&self, part: usize) -> Result<Birds, DataError> {
        let own_table = format!("{}.csv", PARTS[part]);
        let path = [self.dir.join(&own_table), self.dir.join("birds").join(&own_table)];
        let birds = match path.into_iter().find(|path| path.is_file()) {
            Some(path) => read_table(&path, ["path", "label", "background"], None)?,
            None => {
                let path = ORIGIN.find(&self.dir, &["metadata.csv"])?;
                read_table(&path, ["img_filename", "y", "place"], Some(part))?
            }
        };
        match birds.labels.contains(&0) && birds.labels.contains(&1) {
            true => Ok(birds),
            false => Err(ORIGIN.missing(&self.dir, &format!("lacks a class in its {} split", PARTS[part]))),
        }
    }
}

/// With a `part`, only the rows whose `split` is that number.
fn read_table(path: &Path, names: [&str; 3], part: Option<usize>) -> Result<Birds, DataError> {
    let mut table = Table::open(path, &TableOptions::default(), &names.map(String::from))?;
    let [file, label, background] = names.map(|name| table.find(name, "data.dir"));
    let [file, label, background] = [file?, label?, background?];
    let split = part.map(|_| table.find("split", "data.dir")).transpose()?;
    let mut birds = Birds::default();
    while table.advance()? {
        let code = |column: usize, spellings: &[&[&str]]| {
            let cell = table.cell(column).to_lowercase();
            spellings.iter().position(|known| known.contains(&cell.as_str())).ok_or_else(|| {
                table.error(Some(column), format!("expected one of {}", spellings.concat().join(", ")))
            })
        };
        if split.map(|column| code(column, &[&["0"], &["1"], &["2"]])).transpose()? != part {
            continue;
        }
        birds.labels.push(code(label, &[&["0", "landbird"], &["1", "waterbird"]])?);
        birds.backgrounds.push(code(background, &[&["0", "land"], &["1", "water"]])?);
        let picture = picture_named(table.cell(file), path);
        birds.pictures.push(picture.map_err(|problem| table.error(Some(file), problem))?);
    }
    Ok(birds)
}
