//! The checks of what came out: how a model does on held-out training rows. `numeric` has those that differ for a number.

use causalrep_data::Partition;
use causalrep_metrics::evaluation::Classified;
use causalrep_metrics::{Interval, falls_short, linalg};
use causalrep_runs::config::Balance;
use causalrep_runs::metrics::{Group, Status};

use super::marks::{Cell, Marks};
use super::verdict::{Finding, finding};
use super::wording::{class_name, having};
use crate::error::Error;
use crate::linear::lead_in_errors;
use crate::pinpoint::ConfounderFactor;
use crate::rows::{pick, undivided};

/// No adjustment is perfect, so a model may be this much better where the shortcut helps than where it misleads.
const MOST_GAP: f64 = 0.1;
/// It trails the plain model if it is behind by the first of these, or by the second at two standard errors.
const BEHIND: [f64; 2] = [0.05, 0.03];
pub(super) const NO_GROUP: &str = "This does not apply, since no group has enough held-out rows to judge.";
pub(super) const MORE_OF_A_KIND: &str = "add rows of that kind, or inputs that say more about them";

fn chance(marks: &Marks) -> f64 {
    (marks.set.outcomes.count as f64).recip()
}

fn balanced_accuracy(marks: &Marks) -> Result<Interval, Error> {
    let guess = |(&class, &hit): (&usize, &f64)| if hit > 0.0 { class } else { usize::MAX };
    let guesses: Vec<usize> = marks.classes.iter().zip(&marks.hits).map(guess).collect();
    let classified = Classified::new(&guesses, &marks.classes, &marks.classes, marks.subjects())?;
    Ok(classified.figures(&mut marks.set.random("bootstrap"))?["balanced_accuracy"])
}

/// Empty if the classes are balanced already.
fn balancing(marks: &Marks) -> String {
    match marks.set.balance {
        Balance::None => format!(
            "; if a class is rare, set {}",
            marks.set.advice.setting("objective.balance", "\"classes\"")
        ),
        _ => String::new(),
    }
}

/// Against chance, and against the `plain` model on the same rows under `weights` that leave a shortcut no use.
pub(super) fn accuracy(marks: &Marks, plain: Option<[&Marks; 2]>, weights: &[f64]) -> Result<Finding, Error> {
    let balanced = balanced_accuracy(marks)?;
    let fact = format!(
        "On held-out rows, balanced accuracy is {balanced:.2}, where chance gives {:.2}.",
        chance(marks)
    );
    if balanced.low <= chance(marks) {
        let next = &format!("add rows, or inputs that say more about the label{}", balancing(marks));
        return Ok(finding(Status::Warning, format!("The model is no better than chance. {fact}"), next));
    }
    Ok(plain.and_then(|both| trailing(both, weights)).unwrap_or((Status::Ok, fact)))
}

/// A warning, if the `plain` model is better under these `weights`.
pub(super) fn trailing([own, plain]: [&Marks; 2], weights: &[f64]) -> Option<Finding> {
    let weights = pick(weights, &own.rows);
    let [own_mean, plain_mean] =
        [own, plain].map(|marks| linalg::mean(&linalg::column(&marks.hits), &weights)[0]);
    let is_sure = lead_in_errors(&own.hits, &plain.hits, &weights, &own.subjects()) > 2.0;
    let fact = format!(
        "The plain model is better even where no shortcut helps it: {plain_mean:.2} against {own_mean:.2} on held-out rows."
    );
    (plain_mean - own_mean > BEHIND[usize::from(is_sure)])
        .then(|| finding(Status::Warning, fact, &format!("{}, or add rows", own.set.advice.plain())))
}

/// Whether any class is at or under chance, as a whole or with one value of one of the `partitions`.
pub(super) fn groups(marks: &Marks, classes: &[String], partitions: &[Partition]) -> Result<Finding, Error> {
    let whole = undivided("", marks.set.inputs.rows());
    let mut groups = Vec::new();
    for partition in [&whole].into_iter().chain(partitions) {
        for ([class, value], cell) in marks.cells(partition) {
            let value = Some(&partition.values[value]).filter(|value| !value.is_empty());
            let name = [class_name(&classes[class])].into_iter().chain(value.map(|value| having(value)));
            groups.push((name.collect::<Vec<_>>().join(" "), cell, value.is_none()));
        }
    }
    // Among many small groups, some do badly by luck. One counts only if it is surely under the model's usual.
    let usual = balanced_accuracy(marks)?.low;
    let count = groups.len();
    groups.retain(|(_, cell, _)| {
        cell.worth.round() >= Group::FEW as f64 || falls_short(cell.share, cell.worth, usual, count)
    });
    let Some((name, Cell { share, rows, .. }, is_class)) =
        groups.into_iter().min_by(|a, b| a.1.share.total_cmp(&b.1.share))
    else {
        return Ok((Status::NotApplicable, NO_GROUP.into()));
    };
    let figures = format!("{share:.2} on {rows} held-out rows");
    Ok(match (share > chance(marks), is_class) {
        (true, _) => {
            (Status::Ok, format!("Where there are enough rows to judge, it does worst on {name}: {figures}."))
        }
        (false, is_class) => finding(
            Status::Warning,
            format!("The model is no better than chance for {name}: {figures}."),
            &if is_class {
                format!("add rows of that class{}", balancing(marks))
            } else {
                MORE_OF_A_KIND.into()
            },
        ),
    })
}

/// Whether the model is still better where one of the `partitions` agrees with the label than where it does not.
pub(super) fn reliance(
    marks: &Marks,
    partitions: &[Partition],
    in_use: &[&ConfounderFactor],
) -> Result<Finding, Error> {
    if partitions.is_empty() {
        return Ok((
            Status::NotApplicable,
            "This does not apply, since no shortcut was found or named.".into(),
        ));
    }
    let mut found = Vec::new();
    for partition in partitions {
        let agreement = marks.agreement(partition);
        let leanings = marks.means(&marks.leanings, &agreement);
        let [against, with] = marks.means(&marks.hits, &agreement);
        let is_large = marks.gap(&agreement)? > MOST_GAP && leanings[1] > leanings[0];
        // Too few rows may go against it to be sure, and then a wide gap must not pass.
        let follows =
            (is_large && marks.differ(&agreement, partitions.len())?) || leanings[1] - leanings[0] > MOST_GAP;
        found.extend((with - against).is_finite().then_some((follows, [against, with], &partition.name)));
    }
    let lead = |[against, with]: [f64; 2]| with - against;
    let Some((follows, [against, with], name)) =
        found.into_iter().max_by(|a, b| a.0.cmp(&b.0).then(lead(a.1).total_cmp(&lead(b.1))))
    else {
        return Ok((
            Status::NotApplicable,
            "This does not apply, since no held-out row goes against the shortcut.".into(),
        ));
    };
    let figures = match &marks.set.outcomes.values {
        Some((_, label)) => {
            let [against, with] = [against, with].map(|hits| (1.0 - hits).sqrt() * label.scale[0]);
            format!(
                "its RMSE is {with:.3} on the held-out rows where that agrees with the label, and {against:.3} on the others"
            )
        }
        None => format!(
            "it is right on {with:.2} of the held-out rows where that agrees with the label, and on {against:.2} of the others"
        ),
    };
    let fact = format!(
        "The model {} \"{name}\": {figures}.",
        if follows { "still follows" } else { "is not found to follow" }
    );
    let next = &match in_use.iter().any(|factor| factor.name.text == *name) {
        true => "add rows that go against it, or leave out the inputs that show it".into(),
        false => format!("if it is a shortcut, {}", marks.set.advice.naming_a_column()),
    };
    Ok(finding(if follows { Status::Warning } else { Status::Ok }, fact, next))
}
