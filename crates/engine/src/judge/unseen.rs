//! The check of `data.folds`: whether the model holds on a part of the rows that it has not seen.

use causalrep_data::{Dataset, Target};
use causalrep_metrics::Interval;
use causalrep_runs::Advice;
use causalrep_runs::config::{Folds, Method};
use causalrep_runs::metrics::{Fold, Group, Metrics, Scores, Status};

use super::verdict::{Finding, finding};

/// `None` if there were no folds.
pub(super) fn check(metrics: &Metrics, dataset: &Dataset, advice: Advice) -> Option<Finding> {
    let (key, measure, chance) = match &dataset.target {
        Target::Classes(names) => ("balanced_accuracy", "balanced accuracy", (names.len() as f64).recip()),
        Target::Continuous => ("r2", "R²", 0.0),
    };
    let scores =
        metrics.methods.get(&metrics.judged)?.get(Folds::SPLIT).filter(|_| !metrics.folds.is_empty())?;
    let [own, lead] = scores.figures().map(|figures| figures.get(key).copied());
    let pooled = own?;
    let overall = format!("{measure} is {pooled:.2}, where chance gives {chance:.2}");
    let Some(column) = dataset.provenance.folds.as_ref().map(|folds| &folds.name) else {
        let holds = pooled.low > chance;
        let fact = format!(
            "In cross-validation the model is {}better than chance. Its {overall}.",
            if holds { "" } else { "no " }
        );
        return Some(finding(
            if holds { Status::Ok } else { Status::Warning },
            fact,
            "add rows, or inputs that say more about the label",
        ));
    };
    let figure = |fold: &Fold| {
        fold.methods.get(&metrics.judged).and_then(|own: &Scores| own.figures()[0].get(key)).copied()
    };
    let mut sites: Vec<(&Fold, Interval)> =
        metrics.folds.iter().filter_map(|fold| Some((fold, figure(fold)?))).collect();
    // Among many small sites, some do badly by luck.
    let fails = |(fold, own): &(&Fold, Interval)| {
        own.value <= chance && (fold.rows >= Group::FEW || own.high < chance)
    };
    sites.sort_by(|a, b| fails(b).cmp(&fails(a)).then(a.1.value.total_cmp(&b.1.value)));
    let failed = sites.iter().filter(|site| fails(site)).count();
    let worst = sites
        .first()
        .map(|(fold, own)| format!(" The worst is {}, with {own:.2} on {} rows.", fold.name, fold.rows));
    let worst = worst.unwrap_or_default();
    let next =
        format!("add rows from more values of {column}, or leave out the inputs that differ between them");
    Some(match lead.filter(|lead| lead.high < 0.0) {
        _ if failed > 0 || pooled.low <= chance => {
            let count = if failed > 0 {
                format!(" It is no better than chance at {failed} of {}.", sites.len())
            } else {
                String::new()
            };
            finding(
                Status::Warning,
                format!("The model does not hold at an unseen {column}. Overall, {overall}.{count}{worst}"),
                &next,
            )
        }
        Some(lead) => finding(
            Status::Warning,
            format!(
                "At an unseen {column} the plain model is better. Overall, {overall}, and the lead over {} is {lead:.2}.{worst}",
                Method::Erm
            ),
            advice.plain(),
        ),
        None => (Status::Ok, format!("The model holds at an unseen {column}. Overall, {overall}.{worst}")),
    })
}
