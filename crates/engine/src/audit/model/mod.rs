//! Audits a model: what its predictions follow, and where they fail.
//!
//! The `suspects` are the named groups and the candidates. Predictions alone show `gaps` between their values, of which
//! `case_mix` may explain some. A model in `hand` is also asked about rows under `edits`, which is an `intervention`.
//! `status` weighs the two. `slices` ranks where it fails, and `baseline` compares it with an earlier version.

mod answers;
mod baseline;
mod case_mix;
mod columns;
mod edits;
mod examples;
mod gaps;
mod hand;
mod intervention;
mod round;
mod sample;
mod slices;
mod status;
pub(super) mod summary;
mod suspects;

use causalrep_data::{Dataset, Labels, Originals, Predictions};
use causalrep_metrics::linalg::{self, Matrix};
use causalrep_report::Exhibit;
use causalrep_runs::audit::{AuditedModel, Followed, ModelStatus};

pub(super) use self::examples::of_slices;
pub use self::hand::{Change, HeldModel, Question};
pub(super) use self::hand::{Hand, Reader};
use self::intervention::Outcome;
pub(super) use self::slices::{Found, first_of_each_row};
use self::suspects::{Role, Suspect};
use super::options::AuditOptions;
use crate::error::Error;
use crate::judge::{Compared, Groups, Marks, Scorer};
use crate::monitor::Monitor;
use crate::pinpoint::Confounder;
use crate::rows::TrainingSet;

/// What every part of a model's audit works on.
pub(super) struct Case<'a> {
    pub dataset: &'a Dataset,
    pub set: &'a TrainingSet<'a>,
    /// The name of each class, or the range of each bin of the label.
    pub classes: &'a [String],
    /// `None` for a dataset that is generated.
    pub originals: Option<&'a Originals<'a>>,
    pub options: &'a AuditOptions,
    pub monitor: &'a Monitor,
}

pub(super) struct Judged {
    pub model: AuditedModel,
    /// Its slices as they were found.
    pub slices: Vec<Found>,
    /// For each of its interventions, some rows before and after.
    pub edits: Vec<Vec<Exhibit>>,
}

/// One version of a model, on every training row.
struct Version<'a> {
    predictions: &'a Predictions,
    probabilities: Option<Matrix>,
    marks: Marks<'a>,
}

pub(super) fn of(
    case: &Case,
    confounder: &Confounder,
    (predictions, earlier): (&Predictions, Option<&Predictions>),
    hand: Option<(&Hand, &Reader)>,
) -> Result<Judged, Error> {
    let Case { dataset, set, monitor, .. } = *case;
    monitor.begin("testing the predictions");
    let version = Version::new(set, predictions, predictions)?;
    let earlier = earlier.map(|earlier| Version::new(set, earlier, predictions)).transpose()?;
    let leaks = suspects::leaks(set, &predictions.labels);
    let telling = slices::telling_inputs([&version].into_iter().chain(&earlier).map(|own| &own.marks));
    let columns = columns::Partitions::of(case, confounder, &leaks, &telling)?;
    let suspects = suspects::all((dataset, set), confounder, &leaks, &columns)?;
    let gaps = gaps::of_each(case, &version, &suspects)?;

    let (outcomes, edited_rows) = match hand {
        Some(hand) => {
            let (outcomes, rows) = intervention::of_each(case, hand, predictions, &suspects, &gaps)?;
            (outcomes, Some(rows))
        }
        None => (suspects.iter().map(|_| Vec::new()).collect(), None),
    };
    let (mut shortcuts, mut listed) = (Vec::new(), Vec::new());
    for ((suspect, gap), outcomes) in suspects.iter().zip(&gaps).zip(outcomes) {
        if suspect.role == Role::Listed {
            let Suspect { partition, factor, .. } = suspect;
            let (intervention, shown) =
                Outcome::strongest(outcomes, case.options.least_gap()).map(Outcome::into_parts).unzip();
            listed.push((
                Followed { name: partition.name.clone(), factor: *factor, gap: gap.size, intervention },
                shown,
            ));
        } else {
            shortcuts.push((suspect.role, status::of(case, suspect, gap, hand.map(|_| outcomes))));
        }
    }
    let mut shortcuts = status::without_needless_crossing(shortcuts);
    shortcuts.sort_by(|(a, _), (b, _)| a.status.cmp(&b.status).then(b.gap.total_cmp(&a.gap)));
    let pull = |one: &Followed| one.intervention.as_ref().map_or(one.gap, |own| own.effect.value);
    listed.sort_by(|(a, _), (b, _)| pull(b).total_cmp(&pull(a)));

    monitor.begin("looking for slices");
    let is_followed = |suspect: &Suspect| {
        shortcuts
            .iter()
            .any(|(one, _)| one.name == suspect.partition.name && one.status <= ModelStatus::Differs)
    };
    let candidates = slices::candidates(set, &suspects, is_followed, (&telling, &columns));
    let found = slices::ranked(case, &version.marks, &candidates)?;

    let groups = &Groups::of_training(dataset, confounder);
    let scorer = Scorer::new(dataset, set.random("bootstrap")).on_training_rows();
    let compare = |Version { predictions, probabilities, .. }: &Version| -> Result<Compared, Error> {
        let labels = &dataset.train.labels;
        scorer.compare(
            &predictions.labels,
            probabilities.as_ref(),
            labels,
            &groups.partition,
            set.subjects.clone(),
        )
    };
    let compared = compare(&version)?;
    let against = |earlier: Version| {
        let (before, its_slices) = (compare(&earlier)?, slices::ranked(case, &earlier.marks, &candidates)?);
        let parts = baseline::parts(
            case,
            [&earlier.marks, &version.marks],
            &suspects,
            found.iter().chain(&its_slices),
        );
        let change = scorer.lead(&compared, &before, &mut set.random("bootstrap"))?;
        Ok::<_, Error>(baseline::of(scorer.scores(&before, None, groups)?, change, parts))
    };
    let baseline = earlier.map(against).transpose()?;

    let (shortcuts, shown): (Vec<_>, Vec<_>) = shortcuts.into_iter().unzip();
    let (listed, more_shown): (Vec<_>, Vec<_>) = listed.into_iter().unzip();
    let model = AuditedModel {
        status: shortcuts.iter().map(|one| one.status).min().unwrap_or(ModelStatus::Untested),
        scores: scorer.scores(&compared, None, groups)?,
        leaks,
        shortcuts,
        listed,
        slices: found.iter().map(|found| found.slice.clone()).collect(),
        edited_rows,
        baseline,
    };
    Ok(Judged { model, slices: found, edits: shown.into_iter().chain(more_shown).flatten().collect() })
}

impl<'a> Version<'a> {
    /// A number is right if it is off by no more than the RMSE of the `yardstick`.
    fn new(
        set: &'a TrainingSet,
        predictions: &'a Predictions,
        yardstick: &Predictions,
    ) -> Result<Self, Error> {
        let probabilities =
            predictions.probabilities.as_ref().map(|all| linalg::from_rows(all, set.outcomes.count));
        let marks = match (&predictions.labels, &yardstick.labels, &set.outcomes.values) {
            (Labels::Values(own), Labels::Values(usual), Some((labels, standardiser))) => {
                let [own, usual] = [own, usual].map(|values| standardiser.apply(&linalg::column(values)));
                let usual = linalg::mean_square(&(usual - labels), &set.equal_weights())[0].sqrt();
                Marks {
                    set,
                    rows: set.all_rows(),
                    classes: set.outcomes.classes.clone(),
                    hits: (&own - labels)
                        .col(0)
                        .iter()
                        .map(|error| f64::from(error.abs() <= usual))
                        .collect(),
                    leanings: linalg::residuals(&own, labels, &set.equal_weights())?.col_as_slice(0).to_vec(),
                }
            }
            (Labels::Classes(classes), _, None) => {
                Marks::of_classes(set, set.all_rows(), classes, probabilities.as_ref())
            }
            _ => return Err(Error::System("classes were compared with numbers".into())),
        };
        Ok(Self { predictions, probabilities, marks })
    }
}
