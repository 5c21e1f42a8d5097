//! The parts of a piece of advice that depend on how the user gave us their data.

use causalrep_data::is_collection;

use crate::config::{Data, DataKind};

/// Where the rows came from, which decides what the user can do and how they would write it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Advice {
    /// A file with columns, which may be of texts or of pictures' paths.
    #[default]
    Table,
    /// A folder of pictures.
    Pictures,
    /// A folder of documents.
    Documents,
    /// A file of arrays.
    Array,
    /// A dataset that causalrep knows by its name.
    Published,
    /// Anything that was passed to the Python package.
    Python,
}

impl Advice {
    /// For the user who gave this `data`.
    pub fn of(data: &Data) -> Self {
        let is_folder = data.train.as_deref().and_then(<[_]>::first).is_some_and(|path| is_collection(path));
        match data.kind {
            _ if data.held.is_some() => Self::Python,
            DataKind::Images if is_folder => Self::Pictures,
            DataKind::Text if is_folder => Self::Documents,
            DataKind::Array => Self::Array,
            kind if kind.reads_files() => Self::Table,
            _ => Self::Published,
        }
    }

    /// One thing's spelling for the `command`, or in `python`.
    pub fn spelt<T>(self, command: T, python: T) -> T {
        if self == Self::Python { python } else { command }
    }

    /// A config's `key`.
    pub fn key(self, key: &str) -> String {
        self.spelt(format!("`{key}`"), format!("`config[\"{key}\"]`"))
    }

    /// A config's `key` with a `value` that TOML and Python write alike.
    pub fn setting(self, key: &str, value: &str) -> String {
        self.spelt(format!("`{key} = {value}`"), format!("`config={{\"{key}\": {value}}}`"))
    }

    /// How to tell training what a shortcut is.
    pub fn naming(self) -> &'static str {
        match self {
            Self::Table => "name its column in `pinpointer.columns`, with `pinpointer.kind = \"observed\"`",
            Self::Pictures => "describe its values in `pinpointer.phrases`",
            Self::Documents => "give its words in `pinpointer.words`",
            Self::Array => {
                "save its values with the inputs in an .npz file, and name that entry in `pinpointer.columns`, with \
                 `pinpointer.kind = \"observed\"`"
            }
            Self::Published => "put its name from the list of candidates in `pinpointer.shortcuts`",
            Self::Python => "pass its values as `confounders`",
        }
    }

    /// The same of one that the rows already have a value of, such as a group.
    pub fn naming_a_column(self) -> &'static str {
        self.spelt("name it in `pinpointer.columns`, with `pinpointer.kind = \"observed\"`", self.naming())
    }

    /// How to have a model's audit test something that the search did not find.
    pub fn suspecting(self) -> String {
        match self {
            Self::Table => "name any column that you suspect as a group, with `--groups`".into(),
            Self::Python => "pass anything that you suspect as `groups`".into(),
            _ => format!("if you suspect something, {}", self.naming()),
        }
    }

    /// How to keep an input from the model.
    pub fn ignoring(self) -> &'static str {
        match self {
            Self::Python => "drop it from `X`",
            Self::Array => "leave it out of the array",
            _ => "list it in `data.ignore`",
        }
    }

    /// How to use the plain model of a run.
    pub fn plain(self) -> &'static str {
        self.spelt("use that one, with `--method erm`", "use that one, which is `plain_`")
    }
}
