//! What it cost to adjust for something that the user did not ask for. Only they can tell a shortcut from a cause.

use causalrep_metrics::evaluation::{Classified, Figures, Regressed};
use causalrep_metrics::linalg;
use causalrep_runs::metrics::Status;

use super::verdict::{Finding, finding, rulings};
use super::wording::quoted;
use crate::error::Error;
use crate::model::HeldOut;
use crate::pinpoint::ConfounderFactor;
use crate::rows::{TrainingSet, pick};

/// A cost is real if it is estimated over the first of these, or for an evident shortcut, may be over the second.
const REAL: [f64; 2] = [0.02, 0.05];
const MEASURES: [(&str, &str); 3] =
    [("accuracy", "accuracy"), ("balanced_accuracy", "balanced accuracy"), ("r2", "R²")];

/// `models` are the stored one and the plain one, on the same rows. One column always warns, whatever it cost.
pub(super) fn check(
    set: &TrainingSet,
    unasked: &[&ConfounderFactor],
    models: Option<&[HeldOut; 2]>,
) -> Result<Option<Finding>, Error> {
    let mut is_real = unasked.iter().any(|factor| factor.may_be_cause());
    let is_broad = unasked.iter().all(|factor| !factor.treatment().in_use());
    let mut cost = String::new();
    match models.filter(|_| !unasked.is_empty()) {
        Some(models) => {
            let [own, lead] = figures(set, models)?;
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
        None if !is_real => return Ok(None),
        None => {}
    }
    let names = quoted(unasked.iter().map(|factor| &factor.name.text));
    if !is_real {
        let names = if is_broad { "broad clusters" } else { &names };
        return Ok(Some((Status::Ok, format!("Adjusting for {names} cost next to nothing.{cost}"))));
    }
    let [shortcuts, causes] =
        rulings(set.advice, &Vec::from_iter(unasked.iter().map(|factor| &factor.name.text)));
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
    Ok(Some(finding(Status::Warning, fact, &next)))
}

/// Of the first model, and its lead over the second.
fn figures(set: &TrainingSet, models: &[HeldOut; 2]) -> Result<[Figures; 2], Error> {
    let rows = &models[0].rows;
    let (one_group, subjects) = (vec![0; rows.len()], set.subjects.pick(rows));
    let random = &mut set.random("bootstrap of the cost");
    Ok(if set.outcomes.values.is_some() {
        let labels = set.outcomes.of(rows);
        let [own, plain] = models.each_ref().map(|model| {
            Regressed::new(
                model.predictions.col_as_slice(0),
                labels.col_as_slice(0),
                &one_group,
                subjects.clone(),
            )
        });
        let own = own?;
        [own.figures(random)?, own.lead_over(&plain?, random)?]
    } else {
        let labels = pick(&set.outcomes.classes, rows);
        let [own, plain] = models.each_ref().map(|model| {
            Classified::new(&linalg::argmax(&model.predictions), &labels, &one_group, subjects.clone())
        });
        let own = own?;
        [own.figures(random)?, own.lead_over(&plain?, random)?]
    })
}
