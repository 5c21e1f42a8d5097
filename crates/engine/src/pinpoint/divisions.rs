//! Searches within the classes again and again, each time inside the groups that the policy has adopted.

use super::factor::ConfounderFactor;
use super::policy::{self, MOST_ADOPTED, Policy};
use super::sources::grouping::Division;
use super::sources::within_class::Space;
use crate::error::Error;
use crate::rows::{TrainingSet, crossed, pick};

const MOST_GROUPS: usize = 32;

/// The factors that the policy adopts beside the `earlier` ones, then the best few of the rest.
pub(super) fn find(
    set: &TrainingSet,
    earlier: &[ConfounderFactor],
    policy: Policy,
) -> Result<Vec<ConfounderFactor>, Error> {
    let space = Space::new(set)?;
    let in_use = earlier.iter().filter(|factor| factor.treatment().in_use());
    let given: Vec<Vec<usize>> =
        in_use.filter_map(|factor| Some(pick(&factor.values.as_ref()?.codes, &space.rows))).collect();
    let mut adopted: Vec<Division> = Vec::new();
    let mut splits = Vec::new();
    for _ in 0..MOST_ADOPTED {
        let known = [given.clone(), adopted.iter().map(|division| division.codes.clone()).collect()].concat();
        splits = space.splits(&known)?;
        splits.retain(|split| {
            policy::is_a_division(&split.grouping) && known.iter().all(|old| is_new(old, split))
        });
        splits.sort_by(|a, b| b.grouping.correlation.total_cmp(&a.grouping.correlation));
        let refinement = |split: &Division| {
            adopted
                .iter()
                .enumerate()
                .find_map(|(place, old)| Some((place, refined(&old.codes, &split.codes)?)))
        };
        let is_adopted = |split: &&Division| {
            let before = refinement(split).map_or(adopted.len(), |(place, _)| place);
            policy::case_of_groups(split.grouping, given.len() + before).is_ok()
        };
        let Some(split) = splits.iter().find(is_adopted) else { break };
        match refinement(split) {
            Some((place, codes)) => adopted[place].codes = codes,
            None => adopted.push(split.clone()),
        }
        splits.clear();
    }

    for place in 0..adopted.len() {
        let others = adopted.iter().enumerate().filter(|(other, _)| *other != place);
        let others: Vec<_> =
            given.iter().cloned().chain(others.map(|(_, other)| other.codes.clone())).collect();
        subdivide(&space, &mut adopted[place].codes, &others)?;
    }
    if let Some(codes) = as_one_shortcut(&space, &adopted)? {
        adopted.truncate(1);
        adopted[0].codes = codes;
    }
    let count = adopted.len();
    for split in splits.into_iter().filter(|split| policy::are_groups_worth_listing(&split.grouping)) {
        if adopted.len() < count + policy::MOST_GROUPS_LISTED
            && adopted.iter().all(|old| is_new(&old.codes, &split))
        {
            adopted.push(split);
        }
    }
    let factor = |(place, division): (usize, &Division)| {
        let mut factor = ConfounderFactor::new(space.candidate(division)?, policy);
        factor.revise(|evidence| evidence.adopted_before = given.len() + place.min(count));
        Ok(factor)
    };
    adopted.iter().enumerate().map(factor).collect()
}

/// A division that a model's `predicted` classes follow, and that none of the `earlier` factors is.
pub(super) fn followed(
    set: &TrainingSet,
    earlier: &[ConfounderFactor],
    predicted: &[usize],
    policy: Policy,
) -> Result<Option<ConfounderFactor>, Error> {
    let space = Space::new(set)?;
    let shortcuts = earlier.iter().filter(|factor| factor.may_be_shortcut());
    let known: Vec<Vec<usize>> =
        shortcuts.filter_map(|factor| Some(pick(&factor.values.as_ref()?.codes, &space.rows))).collect();
    for split in space.splits_like(predicted, &known)? {
        let mut factor = ConfounderFactor::new(space.candidate(&split)?, policy);
        factor.revise(|evidence| {
            evidence.adopted_before = known.len();
            evidence.is_from_predictions = true;
        });
        if factor.may_be_shortcut() && known.iter().all(|old| is_new(old, &split)) {
            return Ok(Some(factor));
        }
    }
    Ok(None)
}

/// Splits any group of `codes` that is really two. A search of all rows can miss that, since the rows of the other
/// groups lie between those two.
fn subdivide(space: &Space, codes: &mut [usize], others: &[Vec<usize>]) -> Result<(), Error> {
    let mut count = codes.iter().max().map_or(0, |last| last + 1);
    let mut value = 0;
    while value < count && count < MOST_GROUPS {
        let places: Vec<usize> = (0..codes.len()).filter(|&place| codes[place] == value).collect();
        let known: Vec<Vec<usize>> = others.iter().map(|other| pick(other, &places)).collect();
        let mut splits = space.part(&places).splits(&known)?;
        splits.retain(|split| policy::case_of_groups(split.grouping, 1).is_ok());
        splits.retain(|split| known.iter().all(|old| is_new(old, split)));
        let Some(split) =
            splits.iter().max_by(|a, b| a.grouping.correlation.total_cmp(&b.grouping.correlation))
        else {
            value += 1;
            continue;
        };
        places
            .iter()
            .zip(&split.codes)
            .filter(|(_, side)| **side == 1)
            .for_each(|(&place, _)| codes[place] = count);
        count += 1;
    }
    Ok(())
}

/// Splits in two can cut a shortcut of many values into several divisions, or one of its groups into two. So their
/// combinations that lie together are joined. If no more are left than one shortcut with as many directions has, gives them.
fn as_one_shortcut(space: &Space, adopted: &[Division]) -> Result<Option<Vec<usize>>, Error> {
    let values = |codes: &[usize]| codes.iter().max().map_or(1, |last| last + 1);
    let directions: usize = adopted.iter().map(|division| values(&division.codes) - 1).sum();
    let none = vec![0; space.rows.len()];
    let mut cells = adopted.iter().fold(none.clone(), |cells, division| crossed(&cells, &division.codes));
    if directions < 2 || values(&cells) > MOST_GROUPS {
        return Ok(None);
    }
    while values(&cells) > 2
        && let Some(([kept, joined], apart)) = space.closest_groups(&cells)?
        && policy::are_one_group(apart)
    {
        cells.iter_mut().filter(|cell| **cell == joined).for_each(|cell| *cell = kept);
        cells = crossed(&none, &cells);
    }
    Ok((values(&cells) <= directions + 1).then_some(cells))
}

/// For each value of `old`, how many of its rows are on each side of `split`.
fn counts(old: &[usize], split: &[usize]) -> Vec<[usize; 2]> {
    let mut counts = vec![[0; 2]; old.iter().max().map_or(0, |last| last + 1)];
    old.iter().zip(split).for_each(|(&value, &side)| counts[value][side] += 1);
    counts
}

fn is_new(old: &[usize], split: &Division) -> bool {
    let variation = |[low, high]: [usize; 2]| (low * high) as f64 / (low + high).max(1) as f64;
    let counts = counts(old, &split.codes);
    let whole = counts.iter().fold([0; 2], |[low, high], next| [low + next[0], high + next[1]]);
    !policy::is_same_division(1.0 - counts.into_iter().map(variation).sum::<f64>() / variation(whole))
}

/// If `split` leaves a value of `old` whole, it tells apart more values of the same shortcut: gives them all.
fn refined(old: &[usize], split: &[usize]) -> Option<Vec<usize>> {
    let whole_side =
        |[low, high]: [usize; 2]| policy::is_whole([low, high]).then_some(usize::from(high > low));
    let sides: Vec<Option<usize>> = counts(old, split).into_iter().map(whole_side).collect();
    let tidied: Vec<usize> =
        old.iter().zip(split).map(|(&value, &side)| sides[value].unwrap_or(side)).collect();
    sides.iter().any(Option::is_some).then(|| crossed(old, &tidied))
}
