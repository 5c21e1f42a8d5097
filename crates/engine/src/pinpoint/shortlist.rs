//! Keeps one version of each thing that was found several times. It measures how alike two candidates are,
//! and the policy says which stays.

use causalrep_metrics::{Matrix, r_squared};
use causalrep_models::centred_within;
use causalrep_runs::config::PinpointerKind;

use super::SAMPLE;
use super::candidate::link;
use super::evidence::Finding;
use super::factor::ConfounderFactor;
use super::policy::{self, MOST_ADOPTED, MOST_LISTED, Policy, Survivor};
use super::sources::two_valued::Direction;
use crate::error::Error;
use crate::rows::{TrainingSet, pick};

/// The distinct two-valued directions that the policy adopts, then the best few of the rest. Only those that
/// get so far are measured on every row.
pub(super) fn of_directions(
    set: &TrainingSet,
    mut directions: Vec<Direction>,
    policy: Policy,
) -> Result<Vec<ConfounderFactor>, Error> {
    let factor_of =
        |direction: &Direction| Ok::<_, Error>(ConfounderFactor::new(direction.candidate(set)?, policy));
    let mut chosen = Chosen::default();
    let mut unremovable = Vec::new();
    directions.sort_by(|a, b| a.split.index.total_cmp(&b.split.index));
    // Those that can be removed come first: a mixture of two of them could only be weighted against.
    for direction in directions.iter().filter(|direction| policy::is_promising(&direction.split)) {
        if chosen.factors.len() == MOST_ADOPTED || chosen.covers(direction) {
            continue;
        }
        let factor = factor_of(direction)?;
        if factor.treatment().in_use() && policy::is_removable(&factor.finding) {
            chosen.add(direction, factor);
        } else if factor.treatment().in_use() {
            unremovable.push((direction, factor));
        }
    }
    for (direction, factor) in unremovable {
        if chosen.factors.len() < MOST_ADOPTED && chosen.lacks(direction)? {
            chosen.add(direction, factor);
        }
    }

    let adopted = chosen.factors.len();
    let promise = |direction: &Direction| direction.split.link / direction.split.index;
    directions.sort_by(|a, b| promise(b).total_cmp(&promise(a)));
    for direction in directions.iter().filter(|direction| policy::is_worth_listing(&direction.split)) {
        if chosen.factors.len() < adopted + MOST_LISTED && chosen.lacks(direction)? {
            let mut factor = factor_of(direction)?;
            factor.revise(|evidence| evidence.adopted_before = adopted);
            chosen.add(direction, factor);
        }
    }
    Ok(chosen.factors)
}

#[derive(Default)]
struct Chosen {
    factors: Vec<ConfounderFactor>,
    sides: Vec<Matrix>,
}

impl Chosen {
    fn add(&mut self, direction: &Direction, factor: ConfounderFactor) {
        self.sides.push(direction.sides.clone());
        self.factors.push(factor);
    }

    /// Whether the input nearest to `direction` belongs to a factor in use.
    fn covers(&self, direction: &Direction) -> bool {
        let mut in_use = self.factors.iter().filter(|factor| factor.treatment().in_use());
        in_use.any(|factor| direction.nearest.is_some_and(|input| factor.own_inputs().contains(&input)))
    }

    fn lacks(&self, direction: &Direction) -> Result<bool, Error> {
        let differs = |new: bool, other| Ok(new && !policy::is_same(link(other, &direction.sides)?));
        self.sides.iter().try_fold(!self.covers(direction), differs)
    }
}

/// `factors`, with one version of anything that both the leading directions and the two-valued search found.
pub(super) fn without_repeats(
    set: &TrainingSet,
    factors: Vec<ConfounderFactor>,
    policy: Policy,
) -> Result<Vec<ConfounderFactor>, Error> {
    let is_leading = |factor: &ConfounderFactor| matches!(factor.finding, Finding::Leading { .. });
    let Some(leading) = factors.iter().find(|factor| is_leading(factor) && factor.treatment().in_use())
    else {
        return Ok(factors);
    };
    let rows = set.rows.sample(SAMPLE);
    let (columns, classes, ones) =
        (leading.columns(rows), pick(&set.outcomes.classes, rows), vec![1.0; rows.len()]);
    let survivor = |factor: &ConfounderFactor| {
        if factor.source != PinpointerKind::TwoValued {
            return Ok(Survivor::Both);
        }
        let own = factor.columns(rows);
        let [own_left, left] = [&own, &columns].map(|columns| centred_within(columns, &classes));
        let shared = [r_squared(&own, &columns, &ones)?[0], r_squared(&own_left, &left, &ones)?[0]];
        Ok(policy.survivor(&leading.evidence(), &factor.evidence(), shared))
    };
    let survivors = factors.iter().map(survivor).collect::<Result<Vec<_>, Error>>()?;

    let mut kept = Vec::new();
    for (mut factor, &survivor) in factors.into_iter().zip(&survivors) {
        if is_leading(&factor) && survivors.contains(&Survivor::TwoValued) {
            factor.revise(|evidence| evidence.is_superseded = true);
        }
        if survivor != Survivor::Leading {
            kept.push(factor);
        }
    }
    Ok(kept)
}
