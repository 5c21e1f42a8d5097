//! Audits a model by its predictions alone: what they follow within a class, and where they fail.

use causalrep_data::{Dataset, Labels, Predictions};
use causalrep_metrics::Between;
use causalrep_metrics::linalg::{self, Matrix};
use causalrep_runs::audit::{AuditedModel, ModelStatus, Reliance};

use super::slices::{self, Candidate, Found};
use crate::error::Error;
use crate::judge::{Marks, Scorer, groups_by};
use crate::linear::Folds;
use crate::pinpoint::Confounder;
use crate::rows::{TrainingSet, class_totals, crossed_partitions, largest, pick, undivided};

/// Enough for any gap that matters to be plain, and quick to shuffle.
const MOST_TESTED: usize = 20_000;
const LEAST_GAP: f64 = 0.05;
const LEVEL: f64 = 0.01;
/// With three for each group, a χ² that none of thousands of inputs reaches by chance.
const BY_CHANCE: f64 = 25.0;
const MOST_GROUPS: usize = 64;

/// With the slices as they were found, in the same order.
pub(super) fn of(
    dataset: &Dataset,
    set: &TrainingSet,
    (confounder, classes): (&Confounder, &[String]),
    predictions: &Predictions,
) -> Result<(AuditedModel, Vec<Found>), Error> {
    let probabilities =
        predictions.probabilities.as_ref().map(|all| linalg::from_rows(all, set.outcomes.count));
    let marks = marks(set, &predictions.labels, probabilities.as_ref())?;
    let mut tested = Folds::order(set);
    tested.truncate(MOST_TESTED);
    let sample = marks.part(&tested);

    let mut candidates = candidates(dataset, confounder);
    let tests = candidates.iter().filter(|candidate| candidate.may_be_shortcut).count();
    let mut shortcuts = Vec::new();
    for candidate in candidates.iter_mut().filter(|candidate| candidate.may_be_shortcut) {
        let groups = pick(&candidate.partition.codes, &tested);
        let gap = sample.gap(&groups)?;
        candidate.is_relied_on = gap >= LEAST_GAP
            && sample.differ(&groups, tests)?
            && !is_explained_away(&sample, &groups, &predictions.labels)?;
        let name = candidate.partition.name.clone();
        shortcuts.push(Reliance { name, factor: candidate.factor, gap, relies: candidate.is_relied_on });
    }
    shortcuts.sort_by(|a, b| b.relies.cmp(&a.relies).then(b.gap.total_cmp(&a.gap)));

    let found = slices::ranked(&marks, (dataset, classes), candidates)?;
    let all = undivided("all", marks.rows.len());
    let groups = crossed_partitions(&dataset.provenance.groups).unwrap_or(all);
    let scorer = Scorer::new(dataset, set.random("bootstrap")).on_training_rows();
    let compared = scorer.compare(
        &predictions.labels,
        probabilities.as_ref(),
        &dataset.train.labels,
        &groups,
        set.subjects.clone(),
    )?;
    let audited = AuditedModel {
        status: if shortcuts.iter().any(|one| one.relies) {
            ModelStatus::Relies
        } else {
            ModelStatus::NoneFound
        },
        scores: scorer.scores(&compared, None, (&groups, groups_by(&groups)))?,
        shortcuts,
        slices: found.iter().map(|found| found.slice.clone()).collect(),
    };
    Ok((audited, found))
}

/// Of every training row, in order.
fn marks<'a>(
    set: &'a TrainingSet,
    predicted: &Labels,
    probabilities: Option<&Matrix>,
) -> Result<Marks<'a>, Error> {
    match (predicted, &set.outcomes.values) {
        (Labels::Values(values), Some((labels, standardiser))) => {
            let predicted = standardiser.apply(&linalg::column(values));
            let errors = &predicted - labels;
            let usual = linalg::mean_square(&errors, &set.equal_weights())[0].sqrt();
            Ok(Marks {
                set,
                rows: set.all_rows(),
                classes: set.outcomes.classes.clone(),
                hits: errors.col(0).iter().map(|error| f64::from(error.abs() <= usual)).collect(),
                leanings: linalg::residuals(&predicted, labels, &set.equal_weights())?
                    .col_as_slice(0)
                    .to_vec(),
            })
        }
        (Labels::Classes(classes), None) => {
            Ok(Marks::of_classes(set, set.all_rows(), classes, probabilities))
        }
        _ => Err(Error::System("classes were compared with numbers".into())),
    }
}

/// Every factor, then the named groups that are none of them.
fn candidates(dataset: &Dataset, confounder: &Confounder) -> Vec<Candidate> {
    let factors = confounder.factors.iter().zip(1..).map(|(factor, number)| Candidate {
        factor: Some(number),
        may_be_shortcut: factor.may_be_shortcut(),
        is_found: !factor.is_given(),
        ..Candidate::of(factor.partition())
    });
    let mut all: Vec<Candidate> = factors.collect();
    for groups in &dataset.provenance.groups {
        if !all.iter().any(|other| other.may_be_shortcut && other.partition.name == groups.name) {
            all.push(Candidate { may_be_shortcut: true, ..Candidate::of(groups.clone()) });
        }
    }
    all
}

/// If the groups add to the label, then within a class they go with its other causes, and so with any sound model's
/// predictions. Over all rows, such a model's predictions do not differ by group, though the label does. A shortcut
/// that now misleads can cancel the cause alike, but only if the inputs show it.
fn is_explained_away(marks: &Marks, groups: &[usize], predicted: &Labels) -> Result<bool, Error> {
    let set = marks.set;
    let differs = |values: Vec<f64>, level| {
        Between::differ(
            (&values, &vec![0; groups.len()], groups),
            &marks.subjects(),
            level,
            &mut set.random("shuffles"),
        )
    };
    let sizes = class_totals(&vec![1.0; groups.len()], &marks.classes, set.outcomes.count);
    let commonest = largest(&sizes, 1);
    let is_commonest = |classes: &[usize]| {
        Vec::from_iter(marks.rows.iter().map(|&row| f64::from(commonest.contains(&classes[row]))))
    };
    let [labels, predictions] = match predicted {
        Labels::Classes(classes) => [is_commonest(&set.outcomes.classes), is_commonest(classes)],
        Labels::Values(values) => {
            [set.outcomes.of(&marks.rows).col_as_slice(0).to_vec(), pick(values, &marks.rows)]
        }
    };
    Ok(differs(labels, LEVEL / 10.0)? && !differs(predictions, LEVEL)? && !is_in_inputs(marks, groups)?)
}

fn is_in_inputs(marks: &Marks, groups: &[usize]) -> Result<bool, Error> {
    let count = groups.iter().max().map_or(0, |last| last + 1).min(MOST_GROUPS);
    let columns = Matrix::from_fn(groups.len(), count, |row, group| f64::from(groups[row] == group));
    let most = marks.set.block(&marks.rows).explained(&columns)?.into_iter().fold(0.0, f64::max);
    Ok(most * marks.subjects().count() as f64 > BY_CHANCE + 3.0 * count as f64)
}
