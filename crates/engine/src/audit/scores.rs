//! Theorem 7's conditions, and the scores of the features that meet them.

use causalrep_data::Target;
use causalrep_metrics::audit::{pns_scores, redundancy};
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_metrics::r_squared;
use causalrep_runs::Config;
use causalrep_runs::audit::{AuditedFeature, AuditedRepresentation, PredictiveCheck};
use causalrep_runs::metrics::{ConfounderSummary, Status, Treatment, Verdict};

use super::bounds::bounds;
use super::subject::Features;
use crate::error::Error;
use crate::judge::leftover;
use crate::judge::verdict::{self, Finding, finding};
use crate::judge::wording::quoted;
use crate::monitor::Monitor;
use crate::pinpoint::Confounder;
use crate::rows::{TrainingSet, pick};

const RESAMPLES: usize = 200;
/// The share of a feature that C explains, past which positivity is weak, and past which it fails.
const EXPLAINED: [f64; 2] = [0.9, 0.99];
/// Past this share explained by the other features and C, a feature never varies on its own.
const REDUNDANT: f64 = 0.9999;
/// Rows for each coefficient, under which the outcome model is weak, and under which it fails.
const ROWS_PER_COEFFICIENT: [f64; 2] = [10.0, 2.0];
/// If more of a named column than this is guesswork, only the rows that have it are used.
const MOST_GUESSED: f64 = 0.02;
const NO_CONFOUNDER: &str = "This does not apply, since there is no confounder.";

pub(super) fn of(
    set: &TrainingSet,
    (config, monitor): (&Config, &Monitor),
    target: &Target,
    (confounder, summary): (&Confounder, &ConfounderSummary),
    features: Features,
    predictive_check: Option<PredictiveCheck>,
) -> Result<AuditedRepresentation, Error> {
    let given = features.rows.len();
    let Features { description, names, rows, values } = where_known(confounder, features)?;
    let mut pinpointed = verdict::pinpointed(summary, set.advice);
    if rows.len() < given {
        monitor.note(format!(
            "The scores use only the {} rows that have a value for the confounder.",
            rows.len()
        ));
        pinpointed.0 = pinpointed.0.min(Status::Warning);
    }
    let guess = guess(confounder, config);
    let columns = confounder.columns(&rows);
    let count = names.len();
    let [mean, variances] = values.moments();
    let varies: Vec<bool> =
        (0..count).map(|j| values.col(j).iter().any(|&value| value != values[(0, j)])).collect();
    let values = Matrix::from_fn(rows.len(), count, |i, j| {
        if varies[j] { (values[(i, j)] - mean[j]) / variances[j].sqrt() } else { 0.0 }
    });
    let explained = r_squared(&values, &columns, &vec![1.0; rows.len()])?;
    let scored: Vec<usize> = (0..count).filter(|&j| varies[j] && explained[j] <= EXPLAINED[1]).collect();
    let kept = Matrix::from_fn(rows.len(), scored.len(), |i, k| values[(i, scored[k])]);
    let redundant: Vec<bool> = if scored.is_empty() {
        Vec::new()
    } else {
        redundancy(&kept, &columns)?.iter().map(|&share| share > REDUNDANT).collect()
    };

    let degenerate = (0..count).filter(|&j| !varies[j]).count() + redundant.iter().filter(|&&is| is).count();
    let rows_each = rows.len() as f64 / (count + columns.ncols()) as f64;
    let key = set.advice.key("pinpointer.shortcuts");
    let next =
        &format!("confirm a candidate in {key}, or if you know the confounder, {}", set.advice.naming());
    let confirmed = match &guess {
        Some(guess) => finding(Status::Warning, guess, next),
        None => (Status::Ok, "The config says what the confounder is.".into()),
    };
    let mut checks = vec![
        ("confirmed", confirmed),
        ("pinpointability", pinpointed),
        ("positivity", positivity(&explained, summary.adjusted)),
        ("observability", observability(degenerate, count, rows_each)),
        ("overlap", overlap(summary, set.outcomes.values.is_none())),
    ];
    checks.extend(
        (rows.len() == given)
            .then(|| leftover::check(set, confounder, false))
            .transpose()?
            .map(|found| ("adjustment", found)),
    );
    let verdict = Verdict::of(checks);
    let pooled = verdict.checks.iter().find(|check| check.name == "adjustment" && check.status > Status::Ok);
    let caveat = guess.or(pooled.map(|check| check.finding.clone()));
    let identified = verdict.status != Status::NotIdentified && !scored.is_empty();
    let mut random = set.random("bootstrap");
    let scores = identified
        .then(|| {
            pns_scores(
                &kept,
                &columns,
                &set.outcomes.of(&rows),
                &set.subjects.pick(&rows),
                RESAMPLES,
                &mut random,
            )
        })
        .transpose()?;

    let mut features = Vec::new();
    for (j, name) in names.into_iter().enumerate() {
        let found = scores.as_ref().zip(scored.binary_search(&j).ok());
        let (status, reason) = match found {
            None if !varies[j] => (Status::NotIdentified, Some("it is constant")),
            None if explained[j] > EXPLAINED[1] => {
                (Status::NotIdentified, Some("the confounder determines it"))
            }
            None => (Status::NotIdentified, Some("a check failed")),
            Some((_, k)) if redundant[k] => (Status::Warning, Some("the other features determine it")),
            Some(_) if explained[j] > EXPLAINED[0] => {
                (Status::Warning, Some("the confounder nearly determines it"))
            }
            Some(_) => (Status::Ok, None),
        };
        features.push(AuditedFeature {
            name,
            status,
            reason: reason.map(String::from),
            r2_with_confounder: explained[j],
            rank: found.map(|(scores, k)| {
                let is_ahead = |other: &usize| {
                    (scores.partial_r2[*other].value, k) > (scores.partial_r2[k].value, *other)
                };
                1 + (0..scored.len()).filter(is_ahead).count()
            }),
            partial_r2: found.map(|(scores, k)| scores.partial_r2[k]),
            conditional_pns: found.filter(|&(_, k)| !redundant[k]).map(|(scores, k)| scores.conditional[k]),
            unconditional_pns: found.map(|(scores, k)| scores.unconditional[k]),
            bounds: found
                .map(|_| bounds(set, target, &rows, values.col_as_slice(j), &columns, caveat.clone()))
                .transpose()?
                .flatten(),
        });
    }
    let joint_pns = scores.map(|scores| scores.joint);
    Ok(AuditedRepresentation {
        description,
        rows: rows.len(),
        verdict,
        predictive_check,
        joint_pns,
        features,
    })
}

/// A guess at the confounder leaves some of it in the scores, and no resampling would show that.
fn where_known(confounder: &Confounder, features: Features) -> Result<Features, Error> {
    let in_use = confounder.with(Treatment::in_use);
    let guessed = in_use.iter().filter(|factor| factor.uncertainty > MOST_GUESSED);
    let known: Vec<&Vec<bool>> = guessed.filter_map(|factor| factor.known.as_ref()).collect();
    let Features { rows, values, .. } = &features;
    let places: Vec<usize> =
        (0..rows.len()).filter(|&place| known.iter().all(|known| known[rows[place]])).collect();
    if places.is_empty() {
        return Err(Error::Unsuitable(
            "no audited row has a value in every one of `pinpointer.columns`; fill some in".into(),
        ));
    }
    Ok(Features { rows: pick(rows, &places), values: linalg::select(values, &places), ..features })
}

/// What the scores rest on, unless the user has said what the confounder is.
fn guess(confounder: &Confounder, config: &Config) -> Option<String> {
    let unasked = confounder.unasked(&config.pinpointer);
    let what = match (unasked.is_empty(), confounder.with(Treatment::in_use).is_empty()) {
        (true, false) => return None,
        (true, true) => "nothing confounds the features and the label".into(),
        (false, _) => format!("the confounder is {}", quoted(unasked.iter().map(|factor| &factor.name.text))),
    };
    Some(format!(
        "These figures rest on an unconfirmed guess: that {what}. If that is wrong, a shortcut scores as a cause."
    ))
}

fn overlap(summary: &ConfounderSummary, has_classes: bool) -> Finding {
    if !summary.adjusted {
        return (Status::NotApplicable, NO_CONFOUNDER.into());
    }
    let share = 100.0 * summary.share_without_overlap;
    let fact = format!("The label all but follows from the confounder in {share:.0}% of the rows.");
    let single_source = verdict::single_source(summary).filter(|_| has_classes);
    single_source.unwrap_or_else(|| finding(verdict::grade_overlap(summary), fact, verdict::MORE_OVERLAP))
}

fn positivity(explained: &[f64], has_confounder: bool) -> Finding {
    let largest = explained.iter().copied().fold(0.0, f64::max);
    let count = explained.len();
    let (status, fact) = match explained.iter().filter(|&&share| share > EXPLAINED[1]).count() {
        _ if !has_confounder => (Status::NotApplicable, NO_CONFOUNDER.into()),
        0 => (
            verdict::grade(largest, EXPLAINED),
            format!("The confounder explains at most {:.0}% of a feature.", 100.0 * largest),
        ),
        failed => (
            if failed == count { Status::NotIdentified } else { Status::Warning },
            format!("The confounder determines {failed} of {count} features, so they get no score."),
        ),
    };
    finding(status, fact, "take a feature that it explains for a shortcut, or add rows where the two differ")
}

fn observability(degenerate: usize, count: usize, rows_each: f64) -> Finding {
    match verdict::grade(-rows_each, ROWS_PER_COEFFICIENT.map(|least| -least)) {
        Status::Ok if degenerate == 0 => (Status::Ok, "Every feature varies apart from the others.".into()),
        Status::Ok => {
            let fact = format!(
                "{degenerate} of {count} features are constant or follow from the others, so they have no conditional score."
            );
            finding(Status::Warning, fact, "leave those out")
        }
        status => {
            let fact = format!("There are only {rows_each:.1} rows for each coefficient.");
            finding(status, fact, "audit fewer features, or more rows")
        }
    }
}
