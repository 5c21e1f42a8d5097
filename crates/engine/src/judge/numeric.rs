//! The checks of `outcome` for a numeric label, where always predicting its mean stands for chance.

use causalrep_data::Partition;
use causalrep_metrics::evaluation::Regressed;
use causalrep_runs::metrics::{Group, Status};

use super::marks::Marks;
use super::outcome::{MORE_OF_A_KIND, NO_GROUP, trailing};
use super::verdict::{Finding, finding};
use super::wording::having;
use crate::error::Error;
use crate::linear::lead_in_errors;
use crate::model::HeldOut;
use crate::rows::{TrainingSet, pick};

/// Against the mean, and against the `plain` model on the same rows under `weights` that leave a shortcut no use.
pub(super) fn accuracy(
    set: &TrainingSet,
    own: &HeldOut,
    plain: Option<[&Marks; 2]>,
    weights: &[f64],
) -> Result<Finding, Error> {
    let (labels, subjects) = (set.outcomes.of(&own.rows), set.subjects.pick(&own.rows));
    let regressed = Regressed::new(
        own.predictions.col_as_slice(0),
        labels.col_as_slice(0),
        &vec![0; own.rows.len()],
        subjects,
    )?;
    let Some(r2) = regressed.figures(&mut set.random("bootstrap"))?.remove("r2") else {
        return Ok((
            Status::NotApplicable,
            "This does not apply, since the held-out rows all have one label.".into(),
        ));
    };
    let fact = format!("On held-out rows, R² is {r2:.2}, where predicting the mean gives 0.");
    if r2.low <= 0.0 {
        let fact = format!("The model is no better than chance. {fact}");
        return Ok(finding(Status::Warning, fact, "add rows, or inputs that say more about the label"));
    }
    Ok(plain.and_then(|both| trailing(both, weights)).unwrap_or((Status::Ok, fact)))
}

/// Whether, with one value of one of the `partitions`, the model's errors are no smaller than those of the mean.
pub(super) fn groups(marks: &Marks, partitions: &[Partition]) -> Finding {
    let set = marks.set;
    let tests: usize = partitions.iter().map(|partition| partition.values.len()).sum();
    let mut groups = Vec::new();
    for partition in partitions {
        let mut members = vec![Vec::new(); partition.values.len()];
        marks.rows.iter().enumerate().for_each(|(place, &row)| members[partition.codes[row]].push(place));
        for (value, places) in partition.values.iter().zip(members).filter(|(_, places)| places.len() > 1) {
            let rows = pick(&marks.rows, &places);
            let own = Vec::from_iter(places.iter().map(|&place| 1.0 - marks.hits[place]));
            let of_mean = Vec::from_iter(set.outcomes.of(&rows).col(0).iter().map(|label| label * label));
            let subjects = set.subjects.pick(&rows);
            // Among many small groups, some do badly by luck.
            let lag = lead_in_errors(&of_mean, &own, &vec![1.0; rows.len()], &subjects);
            let counts = subjects.count() >= Group::FEW
                || (subjects.count() > 2 && lag > (4.0 + 2.0 * (tests as f64).ln()).sqrt());
            let share = 1.0 - own.iter().sum::<f64>() / of_mean.iter().sum::<f64>();
            groups.extend((counts && share.is_finite()).then_some((having(value), share, rows.len())));
        }
    }
    let Some((name, share, rows)) = groups.into_iter().min_by(|a, b| a.1.total_cmp(&b.1)) else {
        return (Status::NotApplicable, NO_GROUP.into());
    };
    let figures = format!("an R² of {share:.2} about the mean of all rows, on {rows} held-out ones");
    match share > 0.0 {
        true => (
            Status::Ok,
            format!("Where there are enough rows to judge, it does worst on those {name}: {figures}."),
        ),
        false => finding(
            Status::Warning,
            format!("The model is no better than chance for the rows {name}: {figures}."),
            MORE_OF_A_KIND,
        ),
    }
}
