//! All that a run against shortcuts measured, as `metrics.json` has it.

use std::collections::BTreeMap;

use causalrep_data::{Dataset, subjects_of};
use causalrep_metrics::linalg;
use causalrep_report::{Gallery, Opening};
use causalrep_runs::Config;
use causalrep_runs::config::Method;
use causalrep_runs::metrics::{Metrics, Selection, Verdict};

use super::captions::Captions;
use super::evaluate::{self, Scorer, Tested};
use super::factors::confounder_summary;
use super::groups::Groups;
use super::inspect::{self, Sample};
use super::row_table::RowTable;
use super::{checks, leaks, readings, summary, unseen, validation};
use crate::error::Error;
use crate::linear::has_closed_form;
use crate::methods::Models;
use crate::pinpoint::Confounder;
use crate::rows::TrainingSet;
use crate::setup::Loaded;
use crate::training::{Trainer, Viewer};

/// What training left to judge.
pub(crate) struct Trained<'a> {
    pub confounder: &'a Confounder,
    /// Those of the config's methods, and perhaps `erm` as well.
    pub models: &'a Models,
    /// The evaluation splits as the stored model sees them, if its encoder was fine-tuned.
    pub tuned: Option<&'a Dataset>,
    /// The predictions of `data.folds`.
    pub folds: Option<Tested>,
    pub foreign: &'a [Foreign],
}

/// Predictions of an evaluation split that were made elsewhere.
pub struct Foreign {
    /// What to call their model.
    pub name: String,
    /// The split's name.
    pub split: String,
    /// Row by row: the probability of each class, or the predicted value.
    pub outputs: Vec<f64>,
}

/// A run's results, and what its page and its `rows.csv` show besides.
pub(crate) struct Judgement {
    pub metrics: Metrics,
    pub opening: Opening,
    pub gallery: Gallery,
    pub rows: RowTable,
}

pub(crate) fn results(
    loaded: &Loaded<Dataset>,
    set: &TrainingSet,
    trainer: &Trainer,
    trained: Trained,
    fingerprint: String,
) -> Result<Judgement, Error> {
    let Loaded { config, dataset, .. } = loaded;
    let Trained { confounder, models, tuned, folds, foreign } = trained;
    let judged = config.stored_method();
    let weighted = config.objective.is_weighted() && !confounder.is_regressed_out;
    let stored = models.get(&judged).ok_or_else(|| Error::System(format!("{judged} was not trained")))?;
    let held_out = stored.for_checks().features(set.inputs, &set.rows.validation)?;
    let sample = if set.has_labels {
        Sample::of_labels(set, confounder, weighted, stored, held_out.clone())?
    } else {
        let viewer = Viewer::new(set, trainer.feed(stored.scale.as_deref()), &config.views);
        Sample::of_views(set, confounder, &viewer, stored)?
    };
    let mut rows = RowTable::of_training(dataset);
    let mut predicted = None;
    if set.has_labels {
        let mut outputs = set.for_all_rows(|rows| stored.predictions(set.inputs, rows))?;
        if set.outcomes.values.is_none() {
            linalg::softmax(&mut outputs);
        }
        rows.outputs(&dataset.target, &outputs);
        predicted = Some(evaluate::decided(&outputs, &dataset.train.labels));
    }
    let captions = Captions::new(dataset, predicted.as_ref().map(|labels| (&dataset.target, labels)));
    let (representation, gallery) = inspect::inspect(set, &captions, confounder, sample, held_out)?;
    let adjustment = confounder.adjustment(set, weighted);
    let summary = confounder_summary(dataset, set, confounder, &adjustment)?;
    let log = trainer.monitor.record().log.clone();
    let checked = checks::all(loaded, set, (confounder, &summary), (models, &representation), &log)?;

    let asked = || models.iter().filter(|(method, _)| config.methods().contains(method));
    let mut validation = BTreeMap::new();
    let mut top_inputs = BTreeMap::new();
    let weights = confounder.weights_against_all(set)?;
    for (&method, model) in asked().filter(|_| set.has_labels) {
        validation.insert(method, validation::of(set, model, &weights)?);
        top_inputs.extend(inspect::top_inputs(set, model)?.map(|terms| (method, terms)));
    }
    let (mut tested, mut readings) = (Vec::new(), Vec::new());
    for (place, split) in dataset.splits.iter().enumerate() {
        let seen_by = |method| tuned.filter(|_| method == judged).map_or(split, |tuned| &tuned.splits[place]);
        let outputs =
            asked().map(|(&method, model)| Ok((method, evaluate::outputs(model, seen_by(method))?)));
        let read = readings::of_split(dataset, place, set, confounder)?;
        let groups = Groups::of_split(dataset, split, confounder, &read);
        readings.push(read);
        tested.push(Tested::of(loaded, place, groups, outputs.collect::<Result<_, Error>>()?));
    }
    tested.extend(folds);

    rows.confounder(dataset, confounder, &adjustment.weights);
    let scorer = Scorer::new(dataset, set.random("bootstrap"));
    let mut methods = BTreeMap::from_iter(validation.keys().map(|&method| (method, BTreeMap::new())));
    let (mut splits, mut folds) = (Vec::new(), Vec::new());
    for (place, tested) in tested.iter().enumerate() {
        for (summary, by_method) in tested.scores(&scorer)? {
            for (method, scores) in by_method {
                methods.entry(method).or_default().insert(summary.name.clone(), scores);
            }
            splits.push(summary);
        }
        folds.extend(tested.by_fold(&scorer)?);
        rows.add_split(dataset, tested, judged);
        readings.get(place).into_iter().for_each(|read| rows.factors(read));
    }

    let mut others = BTreeMap::<String, BTreeMap<_, _>>::new();
    for Foreign { name, split, outputs } in foreign {
        let (width, own) = (set.outcomes.width(), tested.iter_mut().find(|own| own.summary.name == *split));
        let own = own.filter(|own| own.places.len() * width == outputs.len());
        let own = own.ok_or_else(|| {
            Error::Unsuitable(format!("the predictions of {name} do not fit the split `{split}`"))
        })?;
        // In the place of the method that has a lead over the plain model.
        own.outputs.retain(|&method, _| method == Method::Erm);
        own.outputs.insert(Method::CausalRep, linalg::from_rows(outputs, width));
        for (summary, mut scores) in own.scores(&scorer)? {
            others
                .entry(name.clone())
                .or_default()
                .extend(scores.remove(&Method::CausalRep).map(|own| (summary.name, own)));
        }
    }

    let is_told =
        |method: &Method| method.reads_groups() || (method.uses_confounder() && !set.observed.is_empty());
    let with_group_labels: Vec<Method> = models.keys().copied().filter(is_told).collect();
    let named = subjects_of(&[(set.inputs, &dataset.identities())], set.preprocessor, false);
    let copies = leaks::copies(set, named.count());
    let record = trainer.monitor.record();
    let mut metrics = Metrics {
        format: causalrep_runs::format::METRICS,
        summary: String::new(),
        dataset: dataset.description.clone(),
        fingerprint,
        notes: dataset.notes.iter().chain(&copies).chain(&record.notes).cloned().collect(),
        seed: set.seed,
        device: trainer.compute.label(),
        judged,
        verdict: Verdict::of([]),
        splits,
        methods,
        others,
        folds,
        validation,
        selection: Selection {
            estimator: Some(stored.estimator),
            contest: stored.contest.clone(),
            rule: selection_rule(config, set, models.keys().any(|method| method.is_rival())),
            used_group_labels: !with_group_labels.is_empty(),
            with_group_labels,
            kept_steps: record.kept_steps.clone(),
        },
        confounder: summary,
        representation,
        top_inputs,
    };
    // These decide what every other figure is worth, so the summary opens with them.
    let first = [
        ("leak", leaks::columns(set)),
        ("test", leaks::splits(&metrics.splits)),
        ("folds", unseen::check(&metrics, dataset, set.advice)),
    ];
    let first = Vec::from_iter(first.into_iter().filter_map(|(name, found)| Some((name, found?))));
    let count = first.len();
    metrics.verdict = Verdict::of(first.into_iter().chain(checked.checks));
    let opening = summary::of((dataset, set), confounder, &metrics, checked.held_out.as_ref(), count);
    metrics.summary = opening.brief.to_string();
    Ok(Judgement { metrics, opening, gallery, rows })
}

fn selection_rule(config: &Config, set: &TrainingSet, has_rivals: bool) -> String {
    let is_solved = !config.unsupervised && has_closed_form(set, &config.representation, &config.objective);
    let score = if config.unsupervised {
        "the loss on their views, which needs no label"
    } else if has_rivals {
        "the partial R² given the shortcut for CAUSAL-REP, the accuracy of its own worst group for GroupDRO, else the log-likelihood"
    } else {
        "the partial R² given the shortcut for CAUSAL-REP, the log-likelihood for the baselines"
    };
    let choice = match config.training.cross_validate {
        Some(true) => {
            "Cross-validation on the training rows chooses a linear model's penalty and its treatment of any shortcut, and whether hidden layers do better. "
        }
        _ if is_solved => {
            "Cross-validation on the training rows chooses the penalty of CAUSAL-REP's linear features. "
        }
        _ => "",
    };
    format!(
        "{choice}Each network keeps the weights that scored best on held-out training rows: {score}. No test rows are used."
    )
}
