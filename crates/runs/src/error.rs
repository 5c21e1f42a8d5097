use std::path::{Path, PathBuf};

/// A mistake in a config or a `--set`.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {problem}{}", excerpt.as_ref().map(|line| format!("\n  {line}")).unwrap_or_default())]
pub struct ConfigError {
    pub(crate) place: String,
    pub(crate) problem: String,
    pub(crate) excerpt: Option<String>,
}

impl ConfigError {
    pub(crate) fn at(place: impl Into<String>, problem: impl Into<String>) -> Self {
        Self { place: place.into(), problem: problem.into(), excerpt: None }
    }
}

/// Why a run could not be stored or opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// The folder asked for cannot take a new run.
    #[error("{}: {problem}; choose another --out", path.display())]
    Unusable {
        /// The folder.
        path: PathBuf,
        /// Why not.
        problem: String,
    },
    /// The name that the user gave cannot take a file.
    #[error("{}: {problem}; choose another name", path.display())]
    Unfit {
        /// The file.
        path: PathBuf,
        /// Why not.
        problem: String,
    },
    /// A file of the user's is in the way.
    #[error("{}: already exists, and was left as it is; choose another name, or add --force", path.display())]
    Exists {
        /// The file.
        path: PathBuf,
    },
    /// A file could not be written.
    #[error("{}: cannot be written ({cause}); check the free space and the folder's permissions", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        cause: String,
    },
    /// A stored file is missing, damaged or from a later release.
    #[error("{}: cannot be opened: {problem}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
}

impl StoreError {
    /// A reason why `path` cannot take what was asked of it.
    pub fn unusable(path: &Path, problem: impl Into<String>) -> Self {
        Self::Unusable { path: path.to_owned(), problem: problem.into() }
    }

    /// A failure to make, list or write in the folder `path`.
    pub fn bad_folder(path: &Path, error: &std::io::Error) -> Self {
        Self::unusable(path, format!("cannot be used as a folder ({error})"))
    }

    /// A failure to write `path`.
    pub fn write(path: &Path, cause: impl ToString) -> Self {
        Self::Write { path: path.to_owned(), cause: cause.to_string() }
    }

    /// A failure to open `path`.
    pub fn read(path: &Path, problem: impl ToString) -> Self {
        Self::Read { path: path.to_owned(), problem: problem.to_string() }
    }
}
