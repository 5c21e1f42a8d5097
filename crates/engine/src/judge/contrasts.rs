//! The stored model beside the plain one, on the rows that a summary speaks of.

use causalrep_data::{Dataset, Labels};
use causalrep_metrics::linalg;
use causalrep_runs::config::{Folds, Method};
use causalrep_runs::metrics::{ConfounderSummary, Contrast, Metrics, Scores};

use super::evaluate::{Scorer, pick_labels};
use super::groups::Groups;
use crate::error::Error;
use crate::model::HeldOut;
use crate::pinpoint::Confounder;
use crate::rows::TrainingSet;

/// On training rows that the models did not see. The `plain` predictions are of the same rows.
pub(super) fn held_out(
    dataset: &Dataset,
    set: &TrainingSet,
    confounder: &Confounder,
    own: &HeldOut,
    plain: Option<&HeldOut>,
) -> Result<Contrast, Error> {
    let scorer = Scorer::new(dataset, set.random("bootstrap")).on_training_rows();
    let labels = pick_labels(&dataset.train.labels, &own.rows);
    let groups = Groups::of_training(dataset, confounder).pick(&own.rows);
    let compare = |HeldOut { rows, predictions, .. }: &HeldOut| {
        let predicted = match &set.outcomes.values {
            Some((_, label)) => Labels::Values(
                predictions.col(0).iter().map(|own| label.mean[0] + label.scale[0] * own).collect(),
            ),
            None => Labels::Classes(linalg::argmax(predictions)),
        };
        scorer.compare(&predicted, None, &labels, &groups.partition, set.subjects.pick(rows))
    };
    let plain = plain.map(compare).transpose()?;
    Ok(Contrast {
        rows: "held-out training rows".into(),
        own: scorer.scores(&compare(own)?, plain.as_ref(), &groups)?,
        plain: plain.map(|plain| scorer.scores(&plain, None, &groups)).transpose()?,
    })
}

/// On the unseen folds, or else on the split where the plain model does worst. With that split's name.
pub(super) fn tested(metrics: &Metrics) -> Option<(&str, Contrast)> {
    let own = metrics.methods.get(&metrics.judged)?;
    let plain =
        metrics.methods.get(&Method::Erm).filter(|_| differs_from_plain(metrics.judged, &metrics.confounder));
    let merit = |scores: &Scores| match scores {
        Scores::Classes { worst_group_accuracy, accuracy, .. } => Some(worst_group_accuracy + accuracy),
        Scores::Values { r2, .. } => *r2,
    };
    let fair = metrics.splits.iter().filter(|split| split.shared_rows == 0);
    let merits =
        fair.filter_map(|split| Some((&split.name[..], merit(plain.unwrap_or(own).get(&split.name)?)?)));
    let name = match metrics.folds.is_empty() {
        true => merits.min_by(|a, b| a.1.total_cmp(&b.1))?.0,
        false => Folds::SPLIT,
    };
    let plain = plain.and_then(|plain| plain.get(name)).cloned();
    Some((name, Contrast { rows: format!("the split `{name}`"), own: own.get(name)?.clone(), plain }))
}

/// With nothing to adjust for, `causal-rep` is the plain model but for chance.
pub(super) fn differs_from_plain(judged: Method, confounder: &ConfounderSummary) -> bool {
    judged != Method::Erm && (confounder.is_acted_on() || !judged.uses_confounder())
}
