use causalrep_report::ReportError;
use causalrep_runs::{ConfigError, StoreError};

/// Why a sweep could not be carried out.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SweepError {
    /// The sweep or one of its configs has a mistake.
    #[error(transparent)]
    Config(#[from] ConfigError),
    /// The request is well formed, but these runs or this machine cannot meet it.
    #[error("{0}")]
    Unsuitable(String),
    /// Its folder could not be used.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// A process could not be started, or Slurm did not answer.
    #[error("{0}")]
    Launch(String),
    /// A signal came, and the runs have saved and stopped. It has the shell's exit code for that signal.
    #[error("Stopped, and the runs are saved. To go on, repeat the command.")]
    Stopped(u8),
    /// The page could not be made.
    #[error(transparent)]
    Report(#[from] ReportError),
}

impl SweepError {
    /// Whether the request was at fault, as against a sweep that failed on the way.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Store(error) => !matches!(error, StoreError::Write { .. }),
            _ => matches!(self, Self::Config(_) | Self::Unsuitable(_)),
        }
    }
}
