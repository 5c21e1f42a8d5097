//! `data.folds`: the whole of training again without each part of the rows, and each method's predictions of that part.

use std::collections::BTreeMap;

use causalrep_data::{Dataset, Labels, Partition};
use causalrep_metrics::Matrix;
use causalrep_metrics::linalg;
use causalrep_runs::config::{Folds, Method};
use causalrep_runs::metrics::SplitSummary;

use crate::backend::Compute;
use crate::error::Error;
use crate::judge::{self, Tested};
use crate::methods::{Learner, Models};
use crate::monitor::{Monitor, Progress};
use crate::rows::{TrainingSet, crossed_partitions, pick, undivided};
use crate::setup::{self, Loaded};
use crate::training::Trainer;

/// Finds the shortcut and trains every method.
pub(crate) type Learn<'a> = &'a dyn Fn(&Loaded<Dataset>, &Learner) -> Result<Models, Error>;

/// The pooled predictions, if the config asks for them. `set` has every row of the training file.
pub(crate) fn pooled(
    loaded: &Loaded<Dataset>,
    set: &TrainingSet,
    trainer: &Trainer,
    learn: Learn,
) -> Result<Option<Tested>, Error> {
    let Loaded { config, dataset, .. } = loaded;
    let (folds, description) = match (&config.data.folds, &dataset.provenance.folds) {
        (Some(Folds::Count(count)), _) => (dealt(set, *count), format!("{count}-fold cross-validation")),
        (_, Some(column)) => (column.clone(), format!("each {} left out in turn", column.name)),
        _ => return Ok(None),
    };
    let mut outputs: BTreeMap<Method, Matrix> = BTreeMap::new();
    let mut rows = Vec::new();
    for (fold, name) in folds.values.iter().enumerate() {
        let monitor = of_fold(trainer.monitor, [fold, folds.values.len()]);
        let set_aside = folds.codes.iter().map(|&code| code == fold).collect();
        let found =
            predict(loaded, set_aside, trainer.compute, &monitor, learn).map_err(|error| match error {
                Error::Stopped { .. } => {
                    Error::Stopped { dir: trainer.monitor.directory().map(|run| run.path().to_owned()) }
                }
                error if error.is_bad_input() => {
                    Error::Unsuitable(format!("`data.folds`, with {name} left out: {error}"))
                }
                error => error,
            });
        let (places, predicted) = found?;
        for (method, part) in predicted {
            let all = outputs.entry(method).or_insert_with(|| Matrix::zeros(folds.codes.len(), part.ncols()));
            places.iter().enumerate().for_each(|(place, &row)| all.row_mut(row).copy_from(part.row(place)));
        }
        rows.extend(places);
    }
    rows.sort_unstable();
    if rows.len() < folds.codes.len() {
        let count = folds.codes.len() - rows.len();
        trainer
            .monitor
            .note(format!("The split `folds` leaves out {count} rows, as no other fold has their class."));
    }
    let all = undivided("all", folds.codes.len());
    let groups =
        crossed_partitions(&dataset.provenance.groups).or(dataset.provenance.folds.clone()).unwrap_or(all);
    let [groups, folds] =
        [groups, folds].map(|whole| Partition { codes: pick(&whole.codes, &rows), ..whole });
    Ok(Some(Tested {
        summary: SplitSummary { name: Folds::SPLIT.into(), description, rows: rows.len() },
        labels: judge::pick_labels(&dataset.train.labels, &rows),
        outputs: outputs.into_iter().map(|(method, all)| (method, linalg::select(&all, &rows))).collect(),
        places: rows,
        groups,
        folds: Some(folds),
    })
    .filter(|tested| !tested.places.is_empty()))
}

/// Each class is dealt evenly, and a copy goes with its original.
fn dealt(set: &TrainingSet, count: usize) -> Partition {
    let mut rows = crate::linear::Folds::order(set);
    rows.sort_by_key(|&row| set.outcomes.classes[row]);
    let mut codes = vec![0; rows.len()];
    rows.iter().zip(set.deal(&rows, count)).for_each(|(&row, fold)| codes[row] = fold);
    Partition { name: "fold".into(), values: (1..=count).map(|fold| format!("fold {fold}")).collect(), codes }
}

/// It stores nothing, and shows all of a fold's stages as one step of the `whole` run's.
fn of_fold(whole: &Monitor, [step, steps]: [usize; 2]) -> Monitor {
    let display = whole.display.clone();
    Monitor::new(move |inner| {
        display(Progress { stage: Folds::SPLIT, step: step + 1, steps, kept_step: None, ..inner })
    })
}

/// The rows that were predicted, and each method's outputs with a column for each class of the `whole` dataset.
fn predict(
    whole: &Loaded<Dataset>,
    set_aside: Vec<bool>,
    compute: &Compute,
    monitor: &Monitor,
    learn: Learn,
) -> Result<(Vec<usize>, BTreeMap<Method, Matrix>), Error> {
    let loaded = setup::load_fold(whole, set_aside, compute, monitor)?;
    let Loaded { config, dataset, .. } = &loaded;
    let (Some([trained, tested]), Some(split)) = (&dataset.provenance.places, dataset.splits.first()) else {
        return Ok(Default::default());
    };
    let set = loaded.training_set()?;
    let trainer = loaded.trainer(&set, compute, monitor);
    let mut outputs = BTreeMap::new();
    for (method, model) in learn(&loaded, &Learner::new(&set, &trainer, config))? {
        let mut own = judge::outputs(&model, split)?;
        if let Labels::Classes(labels) = &whole.dataset.train.labels {
            let mut to_whole =
                Matrix::zeros(own.ncols(), crate::rows::Outcomes::width_of(&whole.dataset.target));
            set.outcomes
                .classes
                .iter()
                .zip(trained)
                .for_each(|(&class, &row)| to_whole[(class, labels[row])] = 1.0);
            own = linalg::product(own.as_ref(), to_whole.as_ref());
        }
        outputs.insert(method, own);
    }
    Ok((tested.clone(), outputs))
}
