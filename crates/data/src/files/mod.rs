//! From the user's files to a [`Dataset`], or to [`Unlabelled`] rows.

mod arrays;
mod assembly;
mod cells;
mod factors;
mod fates;
mod groups;
mod items;
mod label_free;
mod labelled;
mod labels;
mod marked_split;
mod predictions;
mod roles;
mod sameness;
mod shown;
mod tables;
mod unlabelled;
mod weights;

use std::path::PathBuf;
use std::sync::Arc;

use self::assembly::{Assembled, Purpose};
pub(crate) use self::assembly::{file_name, thousands};
pub(crate) use self::factors::FACTOR_ENTRIES;
pub use self::factors::{held_factors, read_factors};
use self::label_free::WithoutLabels;
use self::labelled::WithLabels;
pub use self::predictions::Predictions;
pub use self::shown::Shown;
use self::unlabelled::WithFactors;
use crate::preprocess::{ItemKind, check_exists};
use crate::table::{TableOptions, shards};
use crate::{DataError, Dataset, Featurising, Held, Notes, Unlabelled};

/// What the files hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    /// Columns of numbers and categories.
    Table,
    /// An .npy, .npz or safetensors file.
    Array,
    /// A folder for each class, or a table of paths.
    Images,
    /// A table with a text column, or a folder of .txt files for each class.
    Text,
}

/// Where some labelled rows are.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    /// The file or folder.
    pub inputs: PathBuf,
    /// For an array, a separate file of labels.
    pub labels: Option<PathBuf>,
}

/// How the training file is divided, beyond [`Files::test_share`].
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Splitting {
    /// Whether copies of a row stay on one side.
    pub groups_copies: bool,
    /// For each row, whether it is set aside as the split "test", in place of a random share.
    pub set_aside: Option<Arc<[bool]>>,
    /// The column or entry that becomes [`Provenance::folds`](crate::Provenance::folds). It is never an input.
    pub folds: Option<String>,
    /// The column that says which rows are set aside. It is never an input.
    pub column: Option<String>,
}

/// The user's own data.
#[derive(Debug, Clone, PartialEq)]
pub struct Files {
    /// What the files hold.
    pub kind: FileKind,
    /// The training rows.
    pub train: Source,
    /// If set, these are the training rows, and `train` is only their name.
    pub held: Option<Held>,
    /// The evaluation splits, by name.
    pub evaluation: Vec<(String, Source)>,
    /// If `evaluation` is empty, the share of `train` that is set aside as the split "test".
    pub test_share: f64,
    /// How that is done.
    pub splitting: Splitting,
    /// The label's column, or its entry (by default `y`). Folders by class need none.
    pub label: Option<String>,
    /// The column of texts or image paths, or the entry of inputs; `None` finds it if that is unambiguous.
    pub input: Option<String>,
    /// The columns or entries whose crossed values are the evaluation groups. They are never inputs.
    pub groups: Vec<String>,
    /// The columns or entries that become [`Dataset::observed`]. They are never inputs.
    pub observed: Vec<String>,
    /// The column or entry that becomes [`Dataset::weights`]. It is never an input.
    pub weights: Option<String>,
    /// Other columns that are not inputs.
    pub ignore: Vec<String>,
    /// Columns that hold categories even where they look like numbers.
    pub categorical: Vec<String>,
    /// Columns of a table that are read by their words, however short.
    pub texts: Vec<String>,
    /// Whether the label is a number; `None` makes it a class if it is text or has few distinct integers.
    pub continuous: Option<bool>,
    /// What a report shows for each row of a table or an array.
    pub show: Option<Shown>,
    /// How to read tables.
    pub table: TableOptions,
}

impl Files {
    /// Reads the files, and fits the preprocessing to the training rows alone.
    pub fn load(&self, options: &Featurising, seed: u64) -> Result<Dataset, DataError> {
        self.load_for::<WithLabels>(options, seed)
    }

    /// As [`Self::load`], for training rows that have no label. They are given one class, and none is set aside.
    pub fn load_label_free(&self, options: &Featurising, seed: u64) -> Result<Dataset, DataError> {
        Self { evaluation: Vec::new(), test_share: 0.0, ..self.clone() }
            .load_for::<WithoutLabels>(options, seed)
    }

    /// As [`Self::load`], for autoencoders. `factors` names columns or entries that are never inputs, and
    /// that only the evaluation splits carry. A label, or the folder that an image is in, is one more factor.
    pub fn load_unlabelled(
        &self,
        factors: &[String],
        options: &Featurising,
        seed: u64,
    ) -> Result<Unlabelled, DataError> {
        if self.kind == FileKind::Text && options.embedder.is_none() {
            let problem = "autoencoders read text only as embeddings; set `data.encoder`, for example to \
                           \"sentence-transformers/all-MiniLM-L6-v2\"";
            return Err(DataError::file(&self.train.inputs, problem));
        }
        let ignore = [&self.ignore[..], &self.groups, &self.observed].concat();
        let files = Self { groups: factors.to_vec(), observed: Vec::new(), ignore, ..self.clone() };
        files.load_for::<WithFactors>(options, seed)
    }

    fn load_for<P: Purpose>(&self, options: &Featurising, seed: u64) -> Result<P::Output, DataError> {
        self.check(options)?;
        let notes = Notes::default();
        let mut files =
            Self { table: TableOptions { notes: notes.clone(), ..self.table.clone() }, ..self.clone() };
        for Source { inputs, .. } in
            [&self.train].into_iter().chain(self.evaluation.iter().map(|(_, source)| source))
        {
            shards::incomplete(inputs, &shards(inputs)).into_iter().for_each(|note| notes.add(note));
        }
        if let Some(name) = self
            .splitting
            .column
            .as_ref()
            .filter(|_| self.splitting.set_aside.is_none() && self.test_share > 0.0)
        {
            files.splitting.set_aside = Some(marked_split::set_aside::<P>(&files, name)?);
        }
        let mut output = files.assemble::<P>(options, seed)?;
        P::notes(&mut output).splice(0..0, notes.take());
        Ok(output)
    }

    fn assemble<P: Purpose>(&self, options: &Featurising, seed: u64) -> Result<P::Output, DataError> {
        let share = if self.evaluation.is_empty() { self.test_share } else { 0.0 };
        let fates = fates::draw(share, seed, self.splitting.set_aside.clone());
        let assembled = match self.kind {
            FileKind::Table => tables::load::<P>(self, options, fates),
            FileKind::Array => arrays::load::<P>(self, options, fates),
            FileKind::Images => items::load::<P>(self, ItemKind::Pictures, options, fates),
            FileKind::Text => items::load::<P>(self, ItemKind::Texts, options, fates),
        };
        match assembled? {
            Assembled::Done(output) => Ok(output),
            Assembled::Regrouped(set_aside) => {
                let splitting = Splitting { set_aside: Some(set_aside), ..self.splitting.clone() };
                // The other rows may give other counts.
                self.table.notes.take();
                Self { splitting, ..self.clone() }.load_for::<P>(options, seed)
            }
        }
    }

    fn check(&self, options: &Featurising) -> Result<(), DataError> {
        let refuse = |problem: &str| Err(DataError::Unavailable(problem.into()));
        if !(0.0..1.0).contains(&self.test_share) {
            return refuse("`data.test_share` must be at least 0 and under 1");
        }
        if options.embedder.is_some() && matches!(self.kind, FileKind::Table | FileKind::Array) {
            return refuse(
                "a pretrained encoder reads only text or image files; remove it, or change `data.kind`",
            );
        }
        if self.held.as_ref().is_some_and(|held| held.array.is_some() != (self.kind == FileKind::Array)) {
            return refuse("`data.kind` does not suit these rows; remove it");
        }
        for source in self
            .held
            .is_none()
            .then_some(&self.train)
            .into_iter()
            .chain(self.evaluation.iter().map(|(_, source)| source))
        {
            let path = &source.inputs;
            check_exists(path)?;
            let array = crate::array::is_array(path) && !path.is_dir();
            let problem = match self.kind {
                FileKind::Array if !path.is_dir() && !crate::table::is_table(path) => continue,
                FileKind::Array => "is not an .npy, .npz or safetensors file; check `data.kind`",
                _ if array => "is an array; set `data.kind = \"array\"`",
                _ if source.labels.is_some() => "is not an array, so its labels cannot be in a separate file",
                FileKind::Table if path.is_dir() => {
                    "is a folder; name a table, or shards as in \"part-*.parquet\", or set `data.kind` to \"images\" or \"text\""
                }
                _ => continue,
            };
            return Err(DataError::file(path, problem));
        }
        Ok(())
    }

    fn is_categorical(&self, name: &str) -> bool {
        self.categorical.iter().any(|listed| listed.trim().to_lowercase() == name.to_lowercase())
    }
}
