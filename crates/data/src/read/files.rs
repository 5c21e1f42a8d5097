//! Where the user's rows are, and what each column is for.

use std::path::PathBuf;
use std::sync::Arc;

use crate::rows::Held;
use crate::table::TableOptions;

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

/// What a row of the training file is used for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subset {
    /// Training.
    Train,
    /// The split "test".
    Test,
    /// Neither.
    Unused,
}

/// How the training file is divided, beyond [`Files::test_share`]. None of these columns or entries is an input.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Splitting {
    /// The one whose rows stay together, or [`Self::NONE`]. By default, an id that recurs.
    pub subject: Option<String>,
    /// The one that says which rows are set aside, or [`Self::NONE`]. By default, one that evidently does.
    pub column: Option<String>,
    /// The one that is each row's key. By default, an evident id.
    pub id: Option<String>,
    /// The one that becomes [`Provenance::folds`](crate::Provenance::folds).
    pub folds: Option<String>,
    /// Whether copies of a row stay on one side.
    pub groups_copies: bool,
    /// Whether no row is tested on, so that those which a column marks for that are not used.
    pub tests_none: bool,
    /// For one fold: the use of each row, which then is not chosen.
    pub given: Option<Arc<[Subset]>>,
}

impl Splitting {
    /// In place of a column: there is none, whatever the file suggests.
    pub const NONE: &str = "none";

    /// The subject, the split and the id, as far as they are named.
    pub(crate) fn named(&self) -> impl Iterator<Item = &String> {
        [&self.subject, &self.column, &self.id].into_iter().flatten().filter(|name| *name != Self::NONE)
    }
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
    /// Whether the rows are audited, and not trained on. A group may then have any values, and a table needs no inputs.
    pub is_audited: bool,
    /// How to read tables.
    pub table: TableOptions,
}

impl Files {
    pub(crate) fn is_categorical(&self, name: &str) -> bool {
        self.categorical.iter().any(|listed| listed.trim().to_lowercase() == name.to_lowercase())
    }
}

/// Where the rows' pictures or texts are.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Shown {
    /// A column of the training table, or an entry of its archive. It is never an input.
    Column(String),
    /// A file with a line for each row, or a table that has an evident column of them.
    File(PathBuf),
}
