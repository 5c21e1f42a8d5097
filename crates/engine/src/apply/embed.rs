//! A pretrained encoder's embeddings of a file, for other tools.

use std::path::Path;
use std::sync::Arc;

use causalrep_data::{DataError, Inputs, Preprocessor, holds_pictures};
use causalrep_metrics::linalg;
use causalrep_runs::Preparation;

use super::output::{MatrixWriter, Output};
use crate::backend::Compute;
use crate::error::Error;
use crate::monitor::{Display, Progress};
use crate::setup::{Request, table_overrides};

/// How rows are read and prepared for [`embed`].
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct EmbedOptions {
    /// A table's column of texts or image paths, if that is not evident.
    pub column: Option<String>,
    /// The side in pixels that an image encoder sees, in place of its own.
    pub resolution: Option<usize>,
    /// What is put before each text, in place of the encoder's default prompt.
    pub prefix: Option<String>,
    /// How a table is read, as for [`Predictor::set`](crate::Predictor::set).
    pub set: Vec<String>,
}

/// Writes the embedding of each image or text of `input`, in order and unscaled: as `.npy` if the output is named so,
/// else as CSV. `encoder` is a Hugging Face id or a folder. Gives the number of rows.
pub fn embed(
    input: &Path,
    encoder: &str,
    options: &EmbedOptions,
    compute: &Compute,
    output: &Output,
    progress: impl Fn(Progress) + Send + Sync + 'static,
) -> Result<usize, Error> {
    embed_watched(input, encoder, options, compute, output, &(Arc::new(progress) as Display))
}

fn embed_watched(
    input: &Path,
    name: &str,
    options: &EmbedOptions,
    compute: &Compute,
    output: &Output,
    display: &Display,
) -> Result<usize, Error> {
    let EmbedOptions { column, resolution, prefix, set } = options.clone();
    let table = table_overrides(&set)?;
    // Before the download, so that nobody waits to hear of a mistake.
    let has_pictures = holds_pictures(input, &table, column.as_deref())?;
    output.check_free()?;
    let preparation = Preparation { resolution, prefix, ..Preparation::default() };
    let request = Request {
        name,
        prefers_text: !has_pictures,
        commit: None,
        preparation,
        is_recorded: false,
        is_offline: false,
    };
    let encoder = request.open(compute.device(), display)?;

    let reads_text = encoder.record.preparation.max_tokens.is_some();
    let misfit = match reads_text {
        true => options.resolution.map(|_| "reads texts, so leave out --resolution"),
        false if !has_pictures => Some("reads images, and the data has none; name an encoder of texts"),
        false => options.prefix.as_ref().map(|_| "reads images, so leave out --prefix"),
    };
    if let Some(problem) = misfit {
        return Err(Error::Unsuitable(format!("the encoder `{name}` {problem}")));
    }
    let width = encoder.embedder().width();
    let mut writer =
        MatrixWriter::new(output, (1..=width).map(|number| format!("embedding_{number}")).collect())?;
    let mut failure = None;
    let take = &mut |inputs: Inputs, names| {
        let values = inputs.batch(&Vec::from_iter(0..inputs.rows()));
        failure = writer.write(names, &linalg::from_rows(&values, width)).err();
        // The reader has only its own errors to stop with.
        failure.as_ref().map_or(Ok(()), |error| Err(DataError::Unavailable(error.to_string())))
    };
    let reader = Preprocessor::for_embedding(reads_text, width, column);
    let read = reader.read(input, &table, Some(encoder.embedder()), take);
    failure.map_or(read.map_err(|error| naming_the_option(error).into()), Err)?;
    writer.finish()
}

/// The readers' advice is in terms of a config.
fn naming_the_option(mut error: DataError) -> DataError {
    if let DataError::File { problem, .. } = &mut error {
        *problem = problem.replace("`data.text`", "--column").replace("`data.path`", "--column");
    }
    error
}
