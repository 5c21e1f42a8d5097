//! `data.folds`: the whole of training again without each part of the rows, and each method's predictions of that part.

use std::collections::BTreeMap;
use std::sync::Arc;

use causalrep_data::{Dataset, Labels, Partition, Subset};
use causalrep_metrics::linalg::{self, Matrix};
use causalrep_runs::Config;
use causalrep_runs::config::{Folds, Method};
use causalrep_runs::metrics::SplitSummary;

use crate::backend::Compute;
use crate::error::Error;
use crate::judge::{self, Groups, Tested};
use crate::methods::{Learner, Models};
use crate::monitor::{Monitor, Progress};
use crate::pinpoint::{Confounder, Instructed};
use crate::rows::{Outcomes, TrainingSet, pick};
use crate::setup::{self, Loaded};
use crate::training::Trainer;

/// The inputs of the folds that stay in memory: 1 GiB. Any others are read again in their turn, and must be the same.
const MOST_HELD_VALUES: usize = 1 << 28;

/// Finds the shortcut and trains every method.
pub(crate) type Learn<'a> = &'a dyn Fn(&Loaded<Dataset>, &Learner, Instructed) -> Result<Models, Error>;

/// Every fold, read and checked before anything is trained.
pub(crate) struct Folded {
    /// Of the training rows.
    partition: Partition,
    description: String,
    folds: Vec<Fold>,
}

struct Fold {
    /// Of each row of the file.
    subsets: Arc<[Subset]>,
    fingerprint: String,
    loaded: Option<Loaded<Dataset>>,
}

impl Folded {
    /// If the config asks for folds. `whole` was loaded by the config as it was `written`.
    pub fn of(
        written: &Config,
        whole: &Loaded<Dataset>,
        set: &TrainingSet,
        compute: &Compute,
        monitor: &Monitor,
    ) -> Result<Option<Self>, Error> {
        let (partition, description) = match (&whole.config.data.folds, &whole.dataset.provenance.folds) {
            (Some(Folds::Count(count)), _) => (dealt(set, *count)?, format!("{count}-fold cross-validation")),
            (_, Some(column)) => (column.clone(), format!("each {} left out in turn", column.name)),
            _ => return Ok(None),
        };
        let quiet = &Monitor::new(|_| ());
        let (mut folds, mut shared) = (Vec::new(), 0);
        for (place, name) in partition.values.iter().enumerate() {
            let subsets = subsets(&whole.dataset, set, |row| partition.codes[row] == place);
            shared += set.inputs.rows() - subsets.iter().filter(|&&subset| subset != Subset::Unused).count();
            if !subsets.contains(&Subset::Train) {
                let problem = "every subject has rows there, so none is left to train on; if the model is for the same subjects, \
                               set `data.subject = \"none\"`";
                return Err(without(name, Error::Unsuitable(problem.into())));
            }
            let loaded = setup::load_fold(whole, subsets.clone(), compute, quiet).and_then(|loaded| {
                loaded.training_set().map(drop)?;
                Ok(loaded)
            });
            let loaded = loaded.map_err(|error| without(name, error))?;
            let is_held = (place + 1) * set.inputs.values() <= MOST_HELD_VALUES;
            folds.push(Fold {
                subsets,
                fingerprint: loaded.fingerprint(),
                loaded: is_held.then_some(loaded),
            });
            monitor.show("reading the folds", [place + 1, partition.values.len()], None);
        }
        if setup::load(written, compute, quiet)?.fingerprint() != whole.fingerprint() {
            return Err(changed());
        }
        if shared > 0 {
            monitor.note(format!(
                "Some subjects or copies are in several parts of `{}`, so the model for each part is trained without theirs.",
                partition.name
            ));
        }
        Ok(Some(Self { partition, description, folds }))
    }

    /// The pooled predictions. `confounder` is that of the `whole` run.
    pub fn pooled(
        self,
        whole: &Loaded<Dataset>,
        (set, confounder): (&TrainingSet, &Confounder),
        trainer: &Trainer,
        learn: Learn,
    ) -> Result<Option<Tested>, Error> {
        let Self { partition, description, folds } = self;
        let (dataset, count) = (&whole.dataset, partition.codes.len());
        let mut outputs: BTreeMap<Method, Matrix> = BTreeMap::new();
        let mut rows = Vec::new();
        for (place, (fold, name)) in folds.into_iter().zip(&partition.values).enumerate() {
            let monitor = of_fold(trainer.monitor, [place, partition.values.len()]);
            let found = fold.predict((whole, confounder), trainer.compute, &monitor, learn);
            let (tested, predicted) = found.map_err(|error| match error {
                Error::Stopped { .. } => {
                    Error::Stopped { dir: trainer.monitor.directory().map(|run| run.path().to_owned()) }
                }
                error => without(name, error),
            })?;
            for (method, part) in predicted {
                let all = outputs.entry(method).or_insert_with(|| Matrix::zeros(count, part.ncols()));
                tested
                    .iter()
                    .enumerate()
                    .for_each(|(place, &row)| all.row_mut(row).copy_from(part.row(place)));
            }
            rows.extend(tested);
        }
        rows.sort_unstable();
        if rows.len() < count {
            let left = count - rows.len();
            trainer
                .monitor
                .note(format!("The split `folds` leaves out {left} rows, as no other fold has their class."));
        }
        let sources = dataset.provenance.folds.clone().filter(|_| dataset.provenance.groups.is_empty());
        let groups =
            sources.map_or_else(|| Groups::of_training(dataset, confounder), Groups::named).pick(&rows);
        let folds = Partition { codes: pick(&partition.codes, &rows), ..partition };
        Ok((!rows.is_empty()).then(|| Tested {
            summary: SplitSummary {
                name: Folds::SPLIT.into(),
                description,
                rows: rows.len(),
                shared_rows: 0,
            },
            labels: judge::pick_labels(&dataset.train.labels, &rows),
            outputs: outputs.into_iter().map(|(method, all)| (method, linalg::select(&all, &rows))).collect(),
            places: pick(&dataset.places(), &rows),
            identities: dataset.identities().pick(&rows),
            subjects: set.subjects.pick(&rows),
            is_shared: vec![false; rows.len()],
            groups,
            folds: Some(folds),
        }))
    }
}

fn changed() -> Error {
    Error::Unsuitable("the training data changed while the run was reading it; run the command again".into())
}

/// An `error` of the fold that leaves out the part with this `name`.
fn without(name: &str, error: Error) -> Error {
    if error.is_bad_input() {
        Error::Unsuitable(format!("`data.folds`, with {name} left out: {error}"))
    } else {
        error
    }
}

/// The subjects of each class are dealt evenly.
fn dealt(set: &TrainingSet, count: usize) -> Result<Partition, Error> {
    let subjects = set.subjects.count();
    if count > subjects {
        return Err(Error::Unsuitable(format!(
            "`data.folds` is {count}, but there are only {subjects} subjects or rows; lower it"
        )));
    }
    let mut rows = crate::linear::Folds::order(set);
    rows.sort_by_key(|&row| set.outcomes.classes[row]);
    let mut codes = vec![0; rows.len()];
    rows.iter().zip(set.subjects.deal(&rows, count)).for_each(|(&row, fold)| codes[row] = fold);
    Ok(Partition {
        name: "fold".into(),
        values: (1..=count).map(|fold| format!("fold {fold}")).collect(),
        codes,
    })
}

/// For a fold that tests on some training rows, and so trains on no row of their subjects.
fn subsets(dataset: &Dataset, set: &TrainingSet, is_tested: impl Fn(usize) -> bool) -> Arc<[Subset]> {
    let mut subsets = vec![Subset::Unused; dataset.provenance.rows];
    for (row, (place, is_shared)) in
        dataset.places().into_iter().zip(set.subjects.touching(&is_tested)).enumerate()
    {
        subsets[place] = match (is_tested(row), is_shared) {
            (true, _) => Subset::Test,
            (_, true) => Subset::Unused,
            _ => Subset::Train,
        };
    }
    subsets.into()
}

/// It stores nothing, and shows all of a fold's stages as one step of the `whole` run's.
fn of_fold(whole: &Monitor, [step, steps]: [usize; 2]) -> Monitor {
    let display = whole.display.clone();
    Monitor::new(move |inner| {
        display(Progress { stage: Folds::SPLIT, step: step + 1, steps, kept_step: None, ..inner })
    })
}

impl Fold {
    /// The training rows of the `whole` run that were predicted, and each method's outputs with a column for each of its
    /// classes.
    fn predict(
        self,
        (whole, confounder): (&Loaded<Dataset>, &Confounder),
        compute: &Compute,
        monitor: &Monitor,
        learn: Learn,
    ) -> Result<(Vec<usize>, BTreeMap<Method, Matrix>), Error> {
        let again = || {
            let loaded = setup::load_fold(whole, self.subsets, compute, monitor)?;
            if loaded.fingerprint() == self.fingerprint { Ok(loaded) } else { Err(changed()) }
        };
        let loaded = self.loaded.map_or_else(again, Ok)?;
        let Loaded { config, dataset, .. } = &loaded;
        let (Some(places), Some(split)) = (&dataset.provenance.places, dataset.splits.first()) else {
            return Ok(Default::default());
        };
        let of_whole = whole.dataset.places();
        let [trained, tested] = places
            .each_ref()
            .map(|own| Vec::from_iter(own.iter().filter_map(|place| of_whole.binary_search(place).ok())));
        let set = loaded.training_set()?;
        let trainer = loaded.trainer(&set, compute, monitor);
        let mut outputs = BTreeMap::new();
        let instructed = Instructed { whole: confounder, rows: &trained };
        for (method, model) in learn(&loaded, &Learner::new(&set, &trainer, config), instructed)? {
            let mut own = judge::outputs(&model, split)?;
            if let Labels::Classes(labels) = &whole.dataset.train.labels {
                let mut to_whole = Matrix::zeros(own.ncols(), Outcomes::width_of(&whole.dataset.target));
                set.outcomes
                    .classes
                    .iter()
                    .zip(&trained)
                    .for_each(|(&class, &row)| to_whole[(class, labels[row])] = 1.0);
                own = linalg::product(own.as_ref(), to_whole.as_ref());
            }
            outputs.insert(method, own);
        }
        Ok((tested, outputs))
    }
}
