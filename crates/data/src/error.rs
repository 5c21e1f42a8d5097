use std::path::{Path, PathBuf};

/// Why a dataset could not be read, made or downloaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DataError {
    /// A file or folder is missing, unreadable or malformed.
    #[error("{}: {problem}", path.display())]
    File {
        /// The file or folder.
        path: PathBuf,
        /// The cause and the fix.
        problem: String,
    },
    /// The request cannot be met from the data at hand.
    #[error("{0}")]
    Unavailable(String),
    /// A model could not be downloaded.
    #[error("{0}")]
    Transfer(String),
    /// No mirror delivered a file whole.
    #[error(
        "could not download {name}:\n  {}\nRun the command again, or get the files another way and set `data.dir` to their folder",
        attempts.join("\n  ")
    )]
    Download {
        /// The file.
        name: String,
        /// What went wrong at each mirror.
        attempts: Vec<String>,
    },
}

impl DataError {
    /// A [`Self::File`].
    pub fn file(path: &Path, problem: impl Into<String>) -> Self {
        Self::File { path: path.to_owned(), problem: problem.into() }
    }
}
