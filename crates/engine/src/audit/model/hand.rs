//! A model that can be asked about rows: a run, a command, or an object of the Python program.

use std::path::Path;
use std::process::{Command, Stdio};

use causalrep_data::table::TableOptions;
use causalrep_data::wording::shown;
use causalrep_data::{
    Column, DataError, Dataset, Dense, Held, Inputs, Item, Original, OriginalFile, Originals, Predicted,
    PredictionFormat, Predictions, Roster, Standard,
};
use causalrep_metrics::linalg;
use causalrep_runs::EncoderRecord;

use crate::apply::{Output, Predictor};
use crate::error::Error;

/// Of what a failed command wrote to its standard error.
const LAST_LINES: usize = 10;

/// Some edited rows.
#[derive(Debug, Clone)]
pub struct Question {
    /// The place in the file of the row that each was made from.
    pub places: Vec<usize>,
    /// The rows.
    pub rows: Vec<Original>,
    /// What differs from the file.
    pub change: Change,
}

/// The part of some rows that was edited.
#[derive(Debug, Clone)]
pub enum Change {
    /// These columns have the values of the rows at these places.
    Swap(Vec<String>, Vec<usize>),
    /// The cells of these columns, by name and by their place in a row.
    Cells(Vec<(String, usize)>),
    /// The text, the picture or the values.
    Item,
    /// The values are the embedding that stands for the text or the picture.
    Embedding,
}

/// A model of the calling program's. For the Python package.
pub struct HeldModel {
    /// Of the rows as they are.
    pub predictions: Held,
    /// The columns of a table that it is given.
    pub columns: Vec<String>,
    /// The factors that causalrep trained it against.
    pub adjusted_for: Vec<String>,
    /// `None` if the caller has failed or left.
    pub ask: Box<dyn Fn(Question) -> Option<Held> + Send + Sync>,
}

impl std::fmt::Debug for HeldModel {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("HeldModel").finish_non_exhaustive()
    }
}

pub(crate) enum Hand<'a> {
    /// With the factors that it was trained against.
    Run(Box<Predictor>, Vec<String>),
    Command(&'a [String]),
    Held(&'a HeldModel),
}

/// How to read what a model answers.
pub(crate) struct Reader<'a> {
    pub dataset: &'a Dataset,
    pub label: Option<&'a str>,
    pub format: PredictionFormat,
    /// What embedded the rows, if anything did.
    pub encoder: Option<&'a EncoderRecord>,
}

impl Reader<'_> {
    fn predicted(&self, is_edited: bool) -> Predicted<'_> {
        let Dataset { target, provenance, train, .. } = self.dataset;
        Predicted {
            target,
            codes: &provenance.codes,
            label: self.label,
            truth: (!is_edited).then_some(&train.labels),
        }
    }

    /// A file of predictions of the rows as they are, in any order that their keys allow.
    pub fn joined(
        &self,
        file: (&Path, Option<&Held>),
        format: &PredictionFormat,
    ) -> Result<Predictions, Error> {
        Ok(Predictions::read(file, format, self.predicted(false), &self.dataset.roster())?)
    }

    /// An earlier version's file is read as the model's is, or else by its own names, since it may lack those columns.
    pub fn baseline(&self, file: (&Path, Option<&Held>)) -> Result<Predictions, Error> {
        self.joined(file, &self.format)
            .or_else(|error| self.joined(file, &PredictionFormat::default()).map_err(|_| error))
    }

    fn in_turn(
        &self,
        file: (&Path, Option<&Held>),
        rows: usize,
        is_edited: bool,
    ) -> Result<Predictions, DataError> {
        Predictions::read(file, &self.format, self.predicted(is_edited), &Roster::in_turn(rows))
    }
}

impl Hand<'_> {
    pub fn of_run(mut predictor: Predictor, adjusted_for: Vec<String>) -> Self {
        // The rows reach it in a file of our own.
        let TableOptions { decimal, .. } = predictor.table;
        let encoding = Some("utf-8".into());
        predictor.table = TableOptions {
            separator: Some(','),
            header: Some(true),
            encoding,
            decimal,
            ..Default::default()
        };
        Self::Run(Box::new(predictor), adjusted_for)
    }

    pub fn adjusted_for(&self) -> &[String] {
        match self {
            Self::Run(_, names) => names,
            Self::Command(_) => &[],
            Self::Held(model) => &model.adjusted_for,
        }
    }

    /// Whether it may read this column of a table.
    pub(super) fn is_given(&self, column: &str) -> bool {
        match self {
            Self::Run(predictor, _) => {
                predictor.preprocessor.sources().iter().any(|(name, _)| name == column)
            }
            Self::Command(_) => true,
            Self::Held(model) => model.columns.iter().any(|name| name.trim() == column),
        }
    }

    /// Whether it can be asked about the embeddings that the audit has made, with no text or picture.
    pub(super) fn takes_embeddings(&self, reader: &Reader) -> bool {
        let Self::Run(predictor, _) = self else { return false };
        let own = predictor.encoder.as_ref().map(|encoder| &encoder.record);
        let is_alike = |(own, ours): (&EncoderRecord, &EncoderRecord)| {
            (&own.fingerprint, &own.preparation, own.tuned_blocks)
                == (&ours.fingerprint, &ours.preparation, None)
        };
        own.zip(reader.encoder).is_some_and(is_alike) && predictor.preprocessor.words_beside().is_none()
    }

    /// Of every audited row, as it is.
    pub fn predictions(&self, originals: &Originals, reader: &Reader) -> Result<Predictions, Error> {
        if let Self::Held(model) = self {
            return reader
                .joined(("the model's predictions".as_ref(), Some(&model.predictions)), &reader.format);
        }
        let places = reader.dataset.places();
        let is_wanted = |place| places.binary_search(&place).is_ok();
        let write = |file: &mut OriginalFile| originals.each(&is_wanted, &mut |_, row| file.push(&row));
        self.of_file((originals, places.len()), write, reader, false)
    }

    pub(super) fn ask(
        &self,
        question: Question,
        originals: &Originals,
        reader: &Reader,
    ) -> Result<Predictions, Error> {
        let count = question.rows.len();
        let answer = match (self, &question.change) {
            (Self::Held(model), _) => (model.ask)(question).ok_or(Error::Stopped { dir: None })?,
            (Self::Run(predictor, _), Change::Embedding) => of_embeddings(predictor, &question.rows)?,
            _ => {
                let write = |file: &mut OriginalFile| question.rows.iter().try_for_each(|row| file.push(row));
                return self.of_file((originals, count), write, reader, true);
            }
        };
        Ok(reader.in_turn(("the model's predictions of edited rows".as_ref(), Some(&answer)), count, true)?)
    }

    fn of_file(
        &self,
        (originals, count): (&Originals, usize),
        write: impl FnOnce(&mut OriginalFile) -> Result<(), DataError>,
        reader: &Reader,
        is_edited: bool,
    ) -> Result<Predictions, Error> {
        let folder =
            tempfile::tempdir().map_err(|error| Error::System(format!("no temporary folder: {error}")))?;
        let mut file = OriginalFile::new(originals, count, folder.path())?;
        write(&mut file)?;
        let (rows, answers) = (file.finish()?, folder.path().join("predictions.csv"));
        // Nobody could open the temporary files, so a message names what they were.
        let name = match self {
            Self::Command(words) => format!("the output of `{}`", shown(&words.join(" "))),
            _ => "the run's predictions".into(),
        };
        let renamed = |error| match error {
            DataError::File { path, problem } if path == answers => DataError::file(name.as_ref(), problem),
            DataError::File { path, problem } if path == rows => {
                DataError::file("the audited data".as_ref(), problem)
            }
            error => error,
        };
        match self {
            Self::Run(predictor, _) => match predictor.predict(&rows, &Output::New(answers.clone())) {
                Err(Error::Data(error)) => return Err(renamed(error).into()),
                done => drop(done?),
            },
            Self::Command(words) => run(words, &rows, &answers)?,
            Self::Held(_) => {}
        }
        let mut predictions = reader.in_turn((&answers, None), count, is_edited).map_err(renamed)?;
        predictions
            .notes
            .iter_mut()
            .for_each(|note| *note = note.replace(&*answers.to_string_lossy(), &name));
        Ok(predictions)
    }
}

/// No shell is involved, and the rows reach the command on its standard input alone.
fn run(words: &[String], rows: &Path, answers: &Path) -> Result<(), Error> {
    let [program, arguments @ ..] = words else {
        return Err(Error::Unsuitable("--model is empty; give a run's folder or a command".into()));
    };
    let start = || {
        let (input, output) = (std::fs::File::open(rows)?, std::fs::File::create(answers)?);
        Command::new(program).args(arguments).stdin(input).stdout(output).stderr(Stdio::piped()).output()
    };
    let done = start().map_err(|error| {
        let program = shown(program);
        Error::Unsuitable(format!(
            "--model: `{program}` is no run's folder, and cannot be started ({error}); check its name"
        ))
    })?;
    if done.status.success() {
        return Ok(());
    }
    let said = String::from_utf8_lossy(&done.stderr);
    let lines = Vec::from_iter(said.lines());
    Err(Error::Unsuitable(format!(
        "--model: `{}` failed ({}); it must read rows from its standard input, and print a prediction for each\n{}",
        shown(&words.join(" ")),
        done.status,
        lines[lines.len().saturating_sub(LAST_LINES)..].join("\n")
    )))
}

/// As the table that `predict` would write.
fn of_embeddings(predictor: &Predictor, rows: &[Original]) -> Result<Held, Error> {
    let scales = predictor.preprocessor.embedding_scales();
    let values =
        rows.iter().flat_map(|row| if let Item::Values(values) = &row.item { &values[..] } else { &[] });
    let scaled = values.zip(scales.iter().cycle()).map(|(&value, scale)| scale.within(Standard::CLIP, value));
    let inputs = Inputs::Dense(Dense::new(scales.len(), scaled.collect())?);
    let (readout, classes) = predictor.readout()?;
    let mut outputs = readout.apply(&predictor.features(&inputs, &Vec::from_iter(0..rows.len()))?);
    let mut names = Vec::from_iter(classes.iter().map(|class| format!("probability_{class}")));
    match classes {
        [] => names.push("prediction".into()),
        _ => drop(linalg::softmax(&mut outputs)),
    }
    let columns =
        names.into_iter().zip(0..).map(|(name, j)| (name, Column::Numbers(outputs.col_as_slice(j).to_vec())));
    Ok(Held::new(rows.len(), columns.collect(), None)?)
}
