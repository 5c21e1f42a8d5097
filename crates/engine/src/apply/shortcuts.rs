//! What the search found, for any trainer.

use std::path::Path;
use std::sync::Arc;

use causalrep_data::table::TableOptions;
use causalrep_data::{Labels, Target};
use causalrep_metrics::Matrix;
use causalrep_runs::{ModelFile, ModelKind, RunDir, StoreError};

use super::output::Output;
use super::predictor::{open_encoder, table_of};
use super::rows::{Rows, stream};
use crate::backend::Compute;
use crate::error::Error;
use crate::monitor::{Display, Progress};
use crate::pinpoint::{Assigned, Found, LinearErasure};
use crate::setup::Encoder;

/// The shortcuts that a run adjusts for. It holds no training row, and what it says of a row does not depend on the others.
///
/// ```no_run
/// use causalrep_engine::{Config, Labels, Rows, find_shortcuts};
///
/// let shortcuts = find_shortcuts(&Config::load("reviews.toml".as_ref(), &[])?, |_| ())?;
/// let rows = Rows::of_texts(vec!["A fine book.".into()])?;
/// println!("{:?}: {:?}", shortcuts.names(), shortcuts.assign(&rows)?);
/// println!("{:?}", shortcuts.weights(&rows, &Labels::Classes(vec![1]))?);
/// # Ok::<(), causalrep_engine::Error>(())
/// ```
pub struct Shortcuts {
    pub(crate) file: ModelFile,
    pub(crate) found: Found,
    target: Target,
    encoder: Option<Encoder>,
    table: TableOptions,
}

impl Shortcuts {
    /// Those of a run's folder, or of a file that [`Self::save`] wrote. `progress` hears of a pretrained encoder's work.
    pub fn open(
        path: &Path,
        compute: &Compute,
        progress: impl Fn(Progress) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let own = if path.is_dir() { RunDir::shortcuts_path(path) } else { path.to_owned() };
        let fix = "give a file of shortcuts, or a finished run that has one: runs of 0.1.0 and of autoencoders have none";
        Self::of_file(
            ModelFile::read_file(&own, fix)?,
            (path, None),
            compute,
            &(Arc::new(progress) as Display),
        )
    }

    /// `file` is from `path`, and its encoder in the folder `moved`, if that is known.
    pub(crate) fn of_file(
        file: ModelFile,
        (path, moved): (&Path, Option<&str>),
        compute: &Compute,
        display: &Display,
    ) -> Result<Self, Error> {
        let damaged = |problem| StoreError::Read { path: path.into(), problem };
        let ModelKind::Shortcuts { target, shortcuts } = &file.kind else {
            return Err(damaged("it is a model; give the folder of its run".into()).into());
        };
        Ok(Self {
            found: Found::load(&file, shortcuts, target).map_err(damaged)?,
            target: target.clone(),
            encoder: open_encoder(path, file.encoder.as_ref(), moved, compute.device(), display)?,
            table: if path.is_dir() { table_of(path) } else { TableOptions::default() },
            file,
        })
    }

    /// Writes it as one file.
    pub fn save(&self, output: &Output) -> Result<(), Error> {
        output.fill(&self.file.to_bytes().map_err(|error| Error::System(error.to_string()))?)
    }

    /// As the report has them. Empty if nothing was found.
    pub fn names(&self) -> Vec<&str> {
        self.found.factors.iter().map(|factor| factor.name.as_str()).collect()
    }

    /// For each shortcut, the names of its values. One that is a number has none.
    pub fn values(&self) -> Vec<&[String]> {
        self.found.factors.iter().map(|factor| &factor.values[..]).collect()
    }

    /// What [`Labels::Classes`] count among. Empty if the label is a number.
    pub fn classes(&self) -> &[String] {
        if let Target::Classes(names) = &self.target { names } else { &[] }
    }

    /// For each row and each shortcut: the place of its value among [`Self::values`], or else its score.
    ///
    /// A shortcut that is a named column is read from rows that have it. Any other is told from the inputs.
    pub fn assign(&self, rows: &Rows) -> Result<Vec<Vec<f64>>, Error> {
        self.each_row(rows, &|assigned, row| assigned.values.iter().map(|values| values[row]).collect())
    }

    /// For each row, the weight under which the shortcuts would say nothing of the label, were it a training row.
    pub fn weights(&self, rows: &Rows, labels: &Labels) -> Result<Vec<f64>, Error> {
        let is_known = match (labels, &self.target) {
            (Labels::Classes(classes), Target::Classes(names)) => {
                classes.iter().all(|&class| class < names.len())
            }
            (Labels::Values(values), Target::Continuous) => values.iter().all(|value| value.is_finite()),
            _ => false,
        };
        if !is_known {
            return Err(Error::Unsuitable(
                "the labels must be places among the classes of training or, if it had none, finite numbers"
                    .into(),
            ));
        }
        let (weights, classes) = (
            self.each_row(rows, &|assigned, row| line(&assigned.weights, row))?,
            self.found.classes_of(labels),
        );
        if weights.len() != classes.len() {
            return Err(Error::Unsuitable(format!(
                "there are {} rows and {} labels; give one for each",
                weights.len(),
                classes.len()
            )));
        }
        Ok(weights.iter().zip(classes).map(|(weights, class)| weights[class]).collect())
    }

    /// For each row and class, the log of how far the shortcuts raise its chance. A model that has these added to its logits in
    /// training, and not afterwards, gains nothing from the shortcuts.
    pub fn offsets(&self, rows: &Rows) -> Result<Vec<Vec<f64>>, Error> {
        if self.classes().is_empty() {
            return Err(Error::Unsuitable(
                "offsets are for classes, and this label is a number; use the weights".into(),
            ));
        }
        self.each_row(rows, &|assigned, row| line(&assigned.offsets, row))
    }

    /// What takes the shortcuts out of embeddings, or out of other rows of plain numbers.
    pub fn erasure(&self) -> Result<&LinearErasure, Error> {
        self.found.erasure.as_ref().ok_or_else(|| {
            Error::Unsuitable("only embeddings and rows of plain numbers can be erased from; use the weights, or search with an encoder".into())
        })
    }

    /// The embedding of each row by the encoder that the search used, as [`Self::erasure`] takes them.
    pub fn embed(&self, rows: &Rows) -> Result<Vec<Vec<f32>>, Error> {
        let unscaled = self.file.preprocessor.unscaled();
        let unscaled =
            unscaled.ok_or_else(|| Error::Unsuitable("the search used no pretrained encoder".into()))?;
        let (mut all, width) = (Vec::new(), unscaled.embedding_scales().len());
        stream((&unscaled, self.encoder.as_ref()), rows.source(), &self.table, &mut |inputs, _| {
            all.extend((0..inputs.rows()).map(|row| inputs.batch(&[row])[..width].to_vec()));
            Ok(())
        })?;
        Ok(all)
    }

    /// What was guessed of the rows read since the last call, and how they were unlike the training rows.
    pub fn take_notes(&self) -> Vec<String> {
        self.table.notes.take()
    }

    fn each_row(
        &self,
        rows: &Rows,
        take: &dyn Fn(&Assigned, usize) -> Vec<f64>,
    ) -> Result<Vec<Vec<f64>>, Error> {
        let (preprocessor, mut cells) = (&self.file.preprocessor, Vec::new());
        for factor in &self.found.factors {
            let own = factor.is_column.then(|| preprocessor.cells(rows.source(), &self.table, &factor.name));
            cells.push(own.transpose()?.flatten().unwrap_or_default());
        }
        let mut all = Vec::new();
        stream((preprocessor, self.encoder.as_ref()), rows.source(), &self.table, &mut |inputs, _| {
            let cells = Vec::from_iter(cells.iter().map(|own| own.get(all.len()..).unwrap_or_default()));
            let assigned = self.found.assign(&inputs, &cells);
            all.extend((0..inputs.rows()).map(|row| take(&assigned, row)));
            Ok(())
        })?;
        Ok(all)
    }
}

fn line(matrix: &Matrix, row: usize) -> Vec<f64> {
    matrix.row(row).iter().copied().collect()
}
