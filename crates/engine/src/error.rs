use causalrep_data::DataError;
use causalrep_metrics::NumericError;
use causalrep_objectives::ObjectiveError;
use causalrep_report::ReportError;
use causalrep_runs::{ConfigError, StoreError};

/// Why a run did not finish.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The config has a mistake.
    #[error(transparent)]
    Config(#[from] ConfigError),
    /// The data could not be read or downloaded.
    #[error(transparent)]
    Data(#[from] DataError),
    /// The request is well formed, but this data, build or machine cannot meet it.
    #[error("{0}")]
    Unsuitable(String),
    /// The run directory could not be used.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// A loss or a score stopped being finite.
    #[error("{stage} diverged at step {step}: {what} is not finite; lower its `learning_rate`")]
    Diverged {
        /// The network being trained.
        stage: String,
        /// The step.
        step: usize,
        /// The term at fault.
        what: String,
    },
    /// The caller asked for it, through [`Progress::stop`](crate::Progress::stop).
    #[error("stopped on request")]
    Stopped {
        /// The run directory, which can be resumed. An audit has none.
        dir: Option<std::path::PathBuf>,
    },
    /// A statistic or a loss could not be computed.
    #[error(transparent)]
    Numeric(#[from] ObjectiveError),
    /// The report could not be made.
    #[error(transparent)]
    Report(#[from] ReportError),
    /// Whoever was reading standard output stopped.
    #[error("standard output was closed")]
    ClosedPipe,
    /// The system refused a resource, such as a thread.
    #[error("{0}")]
    System(String),
}

impl From<NumericError> for Error {
    fn from(error: NumericError) -> Self {
        Self::Numeric(error.into())
    }
}

impl Error {
    /// Whether the request was at fault, as against a run that failed on the way.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Data(error) => !matches!(error, DataError::Download { .. } | DataError::Transfer(_)),
            Self::Store(error) => !matches!(error, StoreError::Write { .. }),
            _ => matches!(self, Self::Config(_) | Self::Unsuitable(_)),
        }
    }
}
