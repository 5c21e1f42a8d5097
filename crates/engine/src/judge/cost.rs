//! What it cost to adjust for something that the user did not ask for. Only they can tell a shortcut from a cause.

use causalrep_runs::Advice;
use causalrep_runs::metrics::{Contrast, Status};

use super::verdict::{Finding, finding, rulings};
use super::wording::quoted;
use crate::pinpoint::ConfounderFactor;

/// A cost is real if it is estimated over the first of these, or for an evident shortcut, may be over the second.
const REAL: [f64; 2] = [0.02, 0.05];
const MEASURES: [(&str, &str); 3] =
    [("accuracy", "accuracy"), ("balanced_accuracy", "balanced accuracy"), ("r2", "R²")];

/// One column always warns, whatever it cost on the `held_out` rows.
pub(super) fn check(
    advice: Advice,
    unasked: &[&ConfounderFactor],
    held_out: Option<&Contrast>,
) -> Option<Finding> {
    let mut is_real = unasked.iter().any(|factor| factor.may_be_cause());
    let is_broad = unasked.iter().all(|factor| !factor.treatment().in_use());
    let mut cost = String::new();
    match held_out.filter(|contrast| contrast.plain.is_some() && !unasked.is_empty()) {
        Some(contrast) => {
            let [own, lead] = contrast.own.figures();
            let measured =
                MEASURES.iter().filter_map(|&(key, name)| Some((name, own.get(key)?.value, *lead.get(key)?)));
            is_real |= measured
                .clone()
                .any(|(.., lead)| -lead.value > REAL[0] || (!is_broad && -lead.low > REAL[1]));
            if let Some((name, own, lead)) = measured.clone().min_by(|a, b| a.2.value.total_cmp(&b.2.value)) {
                cost = format!(
                    " On held-out rows like the training rows, {name} went from {:.2} to {own:.2}.",
                    own - lead.value
                );
                let most = measured.map(|(.., lead)| -lead.low).fold(0.0, f64::max);
                if !is_broad && -lead.value <= REAL[0] && most > REAL[1] {
                    cost += &format!(" So few rows cannot rule out a cost of {most:.2}.");
                }
            }
        }
        None if !is_real => return None,
        None => {}
    }
    let names = quoted(unasked.iter().map(|factor| &factor.name.text));
    if !is_real {
        let names = if is_broad { "broad clusters" } else { &names };
        return Some((Status::Ok, format!("Adjusting for {names} cost next to nothing.{cost}")));
    }
    let [shortcuts, causes] =
        rulings(advice, &Vec::from_iter(unasked.iter().map(|factor| &factor.name.text)));
    let fact = match is_broad {
        true => {
            format!("The model leans less on {names} than the plain one does, and that may be a cause.{cost}")
        }
        false => format!(
            "The model was kept from using {names}, which looks like a shortcut but may be the cause.{cost}"
        ),
    };
    let next = format!(
        "if it is a shortcut, confirm that with {shortcuts}; if it is a cause, refuse it with {causes}"
    );
    Some(finding(Status::Warning, fact, &next))
}
