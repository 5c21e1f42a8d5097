//! A model's audit in a few plain sentences.

use causalrep_runs::audit::{AuditedModel, Baseline, Leak, ModelStatus, Reliance};
use causalrep_runs::config::PinpointerKind;
use causalrep_runs::metrics::FactorSummary;
use causalrep_runs::{Advice, Brief};

use crate::judge::wording::quoted;

/// The finding, then the next step. `adjusted_for` are the factors that causalrep trained the model against.
pub(crate) fn of(
    model: &AuditedModel,
    candidates: &[FactorSummary],
    adjusted_for: &[String],
    advice: Advice,
) -> Brief {
    let gravest = Vec::from_iter(model.shortcuts.iter().filter(|one| one.status == model.status));
    let names = quoted(gravest.iter().map(|one| &one.name));
    let is_leak = |one: &Reliance| model.leaks.iter().any(|leak| leak.name == one.name);
    let finding = match (model.status, &gravest[..]) {
        (_, []) => "No shortcut was found or named, so the model is untested.".into(),
        (ModelStatus::Relies, _) => format!("The model relies on {names}."),
        (ModelStatus::Differs, _) => format!("The model's errors differ by {names}."),
        (ModelStatus::NoneFound, _) => format!("The model is not found to rely on {names}."),
        _ => format!("The model could not be tested against {names}."),
    };
    // Where nothing was found, the weakest test is the one to quote.
    let limit = |one: &&&Reliance| one.smallest_gap.unwrap_or(0.0);
    let quoted_one = gravest.iter().rev().max_by(|a, b| limit(a).total_cmp(&limit(b)));
    let reason = quoted_one.map(|one| match gravest.len() {
        1 => one.reason.clone(),
        _ => format!("Take \"{}\". {}", one.name, one.reason),
    });
    let followed = model.listed.first().filter(|_| gravest.is_empty()).map(|one| match &one.intervention {
        Some(found) => {
            format!("Its predictions follow \"{}\" most, which may be a cause. {}", one.name, found.finding)
        }
        None => format!(
            "Its predictions follow \"{}\" most (a gap of {:.2}), which may be a cause.",
            one.name, one.gap
        ),
    });
    let worst = model.slices.first().map(|slice| {
        format!(
            "It fails most on {}: it is right on {:.2} of those {} rows, against {:.2} of the others.",
            slice.name, slice.accuracy.value, slice.rows, slice.others
        )
    });
    let was_adjusted =
        |one: &&Reliance| adjusted_for.iter().any(|name| *name == one.name || one.factor.is_some());
    let is_candidate = |one: &&Reliance| {
        candidates.iter().any(|own| own.name == one.name && own.source != PinpointerKind::Observed)
    };
    let has_model = model.edited_rows.is_some();
    let with_model = advice.spelt(
        "give the audit the model itself, with `--model`",
        "give the audit the model itself, as `model`",
    );
    let next = match model.status {
        ModelStatus::Relies if gravest.iter().all(was_adjusted) => {
            "this model was already trained against that, so add training rows that go against it, or remove the inputs that carry it".into()
        }
        ModelStatus::Relies => {
            let how = match gravest.iter().all(is_candidate) {
                true => format!("put its name in {}", advice.key("pinpointer.shortcuts")),
                false => advice.naming_a_column().into(),
            };
            format!(
                "look at the examples. If that is a shortcut, train against it: {how}. If this model was trained so, add rows \
                 that go against it"
            )
        }
        ModelStatus::Differs if !has_model => format!("{with_model}, so that it can change the inputs and ask again"),
        ModelStatus::Differs => "check whether these error rates are acceptable for each group".into(),
        ModelStatus::Untested if gravest.iter().any(|one| is_leak(one)) => {
            "if that column will not be known when you predict, train without it; if it is a shortcut, name it as a group".into()
        }
        ModelStatus::Untested if gravest.is_empty() => advice.suspecting(),
        ModelStatus::Untested if !has_model => {
            format!("{with_model}, which needs no row that goes against a shortcut, or add such rows")
        }
        ModelStatus::Untested => "add rows that go against it".into(),
        _ => format!("it may still rely on something else, so {}", advice.suspecting()),
    };
    let facts =
        [leak(&model.leaks), Some(finding), reason, followed, worst, model.baseline.as_ref().map(comparison)];
    Brief::new(facts.into_iter().flatten(), next)
}

fn leak(leaks: &[Leak]) -> Option<String> {
    let what = match leaks.iter().any(|leak| leak.decides_predictions) {
        true => "both the label and the predictions",
        false => "the label",
    };
    let subject = if leaks.len() == 1 { "The column" } else { "Each of the columns" };
    (!leaks.is_empty())
        .then(|| format!("{subject} {} alone decides {what}.", quoted(leaks.iter().map(|leak| &leak.name))))
}

fn comparison(baseline: &Baseline) -> String {
    match baseline.parts.first().filter(|part| part.is_worse) {
        Some(part) => format!(
            "It is worse than the baseline on {}: right on {:.2} of those {} rows, down from {:.2}.",
            part.name, part.after, part.rows, part.before
        ),
        None => "It is not surely worse than the baseline on any group or slice.".into(),
    }
}
