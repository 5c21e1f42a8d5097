//! A pretrained encoder's embeddings of a file, for other tools.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use causalrep_data::pictures::{Picture, Rendering};
use causalrep_data::table::TableOptions;
use causalrep_data::{DataError, Embedder, Inputs, Notes, Preprocessor, holds_pictures};
use causalrep_metrics::linalg;
use causalrep_runs::Preparation;
use causalrep_runs::config::Precision;

use super::output::{MatrixWriter, Output};
use super::predictor::Predictor;
use crate::backend::Compute;
use crate::error::Error;
use crate::monitor::{Display, Progress};
use crate::setup::{Encoder, Request, table_overrides};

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
    /// What the encoder computes in, if not `auto`.
    pub precision: Option<Precision>,
    /// How a table is read, as for [`Predictor::set`](crate::Predictor::set).
    pub set: Vec<String>,
    notes: Notes,
}

impl EmbedOptions {
    /// What was guessed of the files that were read with these options, and what the encoder left out of them.
    pub fn take_notes(&self) -> Vec<String> {
        self.notes.take()
    }
}

/// Writes the embedding of each image or text of `input`, in order and unscaled: as `.npy` if the output is named so,
/// else as CSV. `encoder` is a Hugging Face id or a folder, and rows are prepared as its files say. Gives the number of
/// rows.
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
    let EmbedOptions { column, resolution, prefix, precision, set, notes } = options.clone();
    let table = TableOptions { notes, ..table_overrides(&set)? };
    // Before the download, so that nobody waits to hear of a mistake.
    let has_pictures = holds_pictures(input, &table, column.as_deref())?;
    output.check_free()?;
    let preparation = Preparation {
        resolution,
        prefix,
        precision: precision.unwrap_or(Precision::Auto),
        ..Preparation::default()
    };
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
    let reader = Preprocessor::for_embedding(reads_text, encoder.embedder().width(), column);
    let watched = Watched { encoder: &encoder, long: AtomicUsize::new(0), notes: &table.notes };
    let rows = write(&reader, &watched, input, &table, output).map_err(naming_the_option)?;
    if let (long @ 1.., Some(most)) = (watched.long.into_inner(), encoder.record.preparation.max_tokens) {
        table
            .notes
            .add(format!("{long} of the {rows} texts are cut at the encoder's {most} tokens. {AS_TRAINED}"));
    }
    Ok(rows)
}

const WRITTEN_ROWS: usize = 256;
const AS_TRAINED: &str = "Training does not leave that out, and `embed --run` prepares rows as a run did.";

/// An encoder, with what its own preparation leaves out.
struct Watched<'a> {
    encoder: &'a Encoder,
    /// The texts that were cut.
    long: AtomicUsize,
    notes: &'a Notes,
}

impl Embedder for Watched<'_> {
    fn width(&self) -> usize {
        self.encoder.embedder().width()
    }

    fn texts(&self, texts: &[String]) -> Result<Vec<f32>, DataError> {
        self.long.fetch_add(self.encoder.count_long(texts)?, Ordering::Relaxed);
        self.encoder.embedder().texts(texts)
    }

    fn pictures(&self, pictures: &[Picture]) -> Result<Vec<f32>, DataError> {
        if self.encoder.crops() {
            self.notes
                .add(format!("The encoder crops each image to its centre, without its edges. {AS_TRAINED}"));
        }
        if !Rendering::fit(pictures)?.is_usual() {
            self.notes.add(format!("The images are so dark or so faint that the encoder sees little of their contrast. {AS_TRAINED}"));
        }
        self.encoder.embedder().pictures(pictures)
    }
}

impl Predictor {
    /// As [`embed`], with this run's encoder and exactly its preparation of rows, followed by any terms that it reads. That is what
    /// its exported graph takes.
    pub fn embed(&self, input: &Path, output: &Output) -> Result<usize, Error> {
        let (reader, encoder) = self.preprocessor.unscaled().zip(self.encoder.as_ref()).ok_or_else(|| {
            Error::Unsuitable(
                "this run has no pretrained encoder; use `causalrep encode` for its features".into(),
            )
        })?;
        write(&reader, encoder.embedder(), input, &self.table, output)
    }
}

fn write(
    reader: &Preprocessor,
    embedder: &dyn Embedder,
    input: &Path,
    table: &TableOptions,
    output: &Output,
) -> Result<usize, Error> {
    let (first, width) = (embedder.width(), reader.width());
    let numbered = |stem: &'static str, count| (1..=count).map(move |number| format!("{stem}_{number}"));
    let names = numbered("embedding", first).chain(numbered("term", width.saturating_sub(first)));
    let mut writer = MatrixWriter::new(output, names.collect())?;
    let mut failure = None;
    let take = &mut |inputs: Inputs, names| {
        let names: Option<Vec<String>> = names;
        // Terms are written with their zeros, so a few rows at a time.
        let mut write = |rows: &[usize]| {
            let names =
                names.as_ref().map(|names| Vec::from_iter(rows.iter().map(|&row| names[row].clone())));
            writer.write(names, &linalg::from_rows(&inputs.batch(rows), width))
        };
        failure = Vec::from_iter(0..inputs.rows()).chunks(WRITTEN_ROWS).try_for_each(&mut write).err();
        // The reader has only its own errors to stop with.
        failure.as_ref().map_or(Ok(()), |error| Err(DataError::Unavailable(error.to_string())))
    };
    let read = reader.read(input, table, Some(embedder), take);
    failure.map_or(read.map_err(Error::from), Err)?;
    writer.finish()
}

/// The readers' advice is in terms of a config.
fn naming_the_option(mut error: Error) -> Error {
    if let Error::Data(DataError::File { problem, .. }) = &mut error {
        *problem = problem.replace("`data.text`", "--column").replace("`data.path`", "--column");
    }
    error
}
