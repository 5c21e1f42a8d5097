//! What it cost to adjust for a column that may be the cause.

use causalrep_runs::metrics::{Status, Validation};

use super::validation;
use crate::error::Error;
use crate::pinpoint::{Adjustment, Confounder};
use crate::rows::TrainingSet;

/// A warning, if such a column is in use unasked. `ours` and `plain` are the held-out scores of the stored model and
/// of `erm`; without `erm`, a plain regression stands in.
pub(super) fn check(
    set: &TrainingSet,
    confounder: &Confounder,
    ours: &Validation,
    plain: Option<&Validation>,
) -> Result<Option<(Status, String)>, Error> {
    let doubtful = confounder.factors.iter().filter(|factor| factor.may_be_cause());
    let names: Vec<String> = doubtful.map(|factor| format!("{:?}", factor.name.text)).collect();
    if names.is_empty() {
        return Ok(None);
    }
    let plain = match plain {
        Some(plain) => plain.score,
        None => {
            let tuned = Adjustment::none(set).problem(set).tune(None)?;
            let outputs = tuned.outputs.subrows(0, set.rows.validation.len()).to_owned();
            validation::of_predictions(set, &set.outcomes.predictions(&outputs), &set.equal_weights()).score
        }
    };
    let measure = if set.outcomes.values.is_some() { "R²" } else { "accuracy" };
    let cost = plain.zip(ours.score).map_or(String::new(), |(plain, ours)| {
        format!(" On held-out rows, {measure} went from {plain:.2} to {ours:.2}.")
    });
    let names = names.join(", ");
    let finding = format!(
        "The model does not use {names}, which looks like a shortcut but may be the cause.{cost} If it is a cause, set \
         `pinpointer.causes = [{names}]`; if it is a shortcut, confirm that with `pinpointer.shortcuts = [{names}]`."
    );
    Ok(Some((Status::Warning, finding)))
}
