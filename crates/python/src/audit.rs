//! Audits, in which the engine may ask the caller's model about edited rows.

use std::path::PathBuf;
use std::sync::{Arc, mpsc};

use causalrep_engine::bindings::{self, Change, Held, HeldModel, Item, Question};
use causalrep_engine::{AuditOptions, Output, Subject};
use causalrep_train::tables;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::rows::{Rows, values};
use crate::{Report, worker};

/// At most one of a run, some columns, some named features and a model's predictions.
type Audited<'py> = (
    Option<PathBuf>,
    Option<Vec<String>>,
    Option<(Vec<String>, Bound<'py, PyAny>)>,
    Option<Bound<'py, Rows>>,
);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Options<'py> {
    /// If the model is at hand: what asks it, the columns that it is given, and the factors that it was trained against.
    model: Option<(Bound<'py, PyAny>, Vec<String>, Vec<String>)>,
    baseline: Option<Bound<'py, Rows>>,
    threshold: Option<f64>,
    tolerance: Option<f64>,
    budget: Option<usize>,
}

/// Gives the report, and writes its rows to the new `rows_file`.
#[pyfunction]
pub(crate) fn audit(
    py: Python,
    settings: Vec<String>,
    rows: &Rows,
    subject: Audited,
    options: Options,
    rows_file: PathBuf,
    threads: usize,
) -> PyResult<Report> {
    let (run, columns, features, predictions) = subject;
    let (asker, questions) = mpsc::channel::<(Question, mpsc::Sender<Held>)>();
    let ask = Box::new(move |question| {
        let (sender, answer) = mpsc::channel();
        asker.send((question, sender)).ok().and_then(|()| answer.recv().ok())
    });
    let predictions = predictions.map(|rows| match (rows.get().0.clone(), options.model.clone()) {
        (predictions, Some((_, columns, adjusted_for))) => {
            Subject::HeldModel(Arc::new(HeldModel { predictions, columns, adjusted_for, ask }))
        }
        (predictions, None) => Subject::HeldPredictions(predictions),
    });
    let features = features.map(|(names, array)| values(&array).map(|values| Subject::Held(names, values)));
    let subject =
        run.map(Subject::Run).or(columns.map(Subject::Columns)).or(features.transpose()?).or(predictions);
    let mut own = AuditOptions::default();
    own.held_baseline = options.baseline.map(|rows| rows.get().0.clone());
    own.baseline = own.held_baseline.as_ref().map(|_| "baseline".into());
    (own.threshold, own.tolerance) = (options.threshold, options.tolerance);
    own.budget = options.budget.unwrap_or(own.budget);

    // On the caller's own thread, where its libraries keep their settings and Ctrl-C arrives.
    let serve = || {
        for ((question, sender), (model, ..)) in questions.try_iter().zip(options.model.iter().cycle()) {
            let _ = sender.send(answer(model, question)?);
        }
        Ok(())
    };
    let rows = rows.0.clone();
    worker::run_serving(py, threads, serve, move |stop| {
        let config = bindings::config(&settings, rows)?;
        let report = causalrep_engine::audit_with(&config, subject.as_ref(), &own, stop.on_progress())?;
        report.rows.write(&Output::New(rows_file))?;
        Ok((report.audit.to_json(), tables::audit(&report.audit), report.html))
    })
}

/// `model` takes what `_edits.edited` does.
fn answer(model: &Bound<PyAny>, Question { places, rows, change }: Question) -> PyResult<Held> {
    let py = model.py();
    let (kind, columns, contents) = match change {
        Change::Swap(columns, donors) => ("swap", columns, donors.into_bound_py_any(py)?),
        Change::Cells(columns) => {
            let cells =
                |&(_, place): &(String, usize)| Vec::from_iter(rows.iter().map(|row| &row.cells[place]));
            let contents = Vec::from_iter(columns.iter().map(cells)).into_bound_py_any(py)?;
            ("cells", columns.into_iter().map(|(name, _)| name).collect(), contents)
        }
        Change::Item | Change::Embedding => {
            let (mut texts, mut bytes) = (Vec::new(), Vec::new());
            for row in rows {
                match row.item {
                    Item::Text(text) => texts.push(text),
                    Item::Values(values) => bytes.extend(values.into_iter().flat_map(f64::to_ne_bytes)),
                    Item::Nothing | Item::Picture(_) => {}
                }
            }
            match texts.is_empty() {
                true => ("values", Vec::new(), PyBytes::new(py, &bytes).into_any()),
                false => ("texts", Vec::new(), texts.into_bound_py_any(py)?),
            }
        }
    };
    Ok(model.call1((places, kind, columns, contents))?.cast_into::<Rows>()?.get().0.clone())
}
