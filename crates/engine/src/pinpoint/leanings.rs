//! The factors that show what the plain model leans on, from a contest against broad clusters.

use causalrep_metrics::linalg;

use super::balance::Balance;
use super::broad::Broad;
use super::factor::{ConfounderFactor, joint_columns};
use super::policy::{self, Policy};
use super::scores::{ROWS, Scores};
use super::sources::within_class;
use super::treatments::SHORTCUT;
use super::trial::Accused;
use crate::error::Error;
use crate::linear::{Recipe, Role};
use crate::monitor::Monitor;
use crate::rows::TrainingSet;

const MOST: usize = 3;

/// The first, whether it is in use or not, and then each further one that is. If the first has distinct groups, they
/// may decide the contest anew.
pub(super) fn find(
    set: &TrainingSet,
    (broad, scores): (&mut Broad, &Scores),
    (policy, max_weight): (Policy, f64),
    monitor: &Monitor,
) -> Result<Vec<ConfounderFactor>, Error> {
    let rows = broad.contest.rows()[..broad.contest.rows().len().min(ROWS)].to_vec();
    let [plain, adjusted] = [Role::Plain, Role::Adjusted]
        .map(|role| broad.contest.best_of(set, role).subrows(0, rows.len()).to_owned());
    let usual = Recipe::plain(set.balanced_weights());
    let mut factors: Vec<ConfounderFactor> = Vec::new();
    while factors.len() < MOST && factors.iter().all(|factor| factor.treatment().in_use()) {
        let known = Vec::from_iter(&factors);
        let others = linalg::hstack(&adjusted, &joint_columns(&known, &rows));
        let guesses = within_class::leaning(set, &rows, [&plain, &others], broad.contest.referee())?;
        let values = Vec::from_iter(known.iter().filter_map(|factor| factor.values.as_ref()));
        let Some(candidate) = within_class::find(set, scores, (&rows, &guesses), &values)? else { break };
        let mut factor = ConfounderFactor::new(candidate, policy);
        factor.measure_link(set)?;
        factor.find_loadings(set)?;
        // The groups come from how the adjusted models differ from the plain ones, which is noise if they are behind.
        if factor.treatment().in_use() && policy::is_ahead(broad.steadiness) {
            let all = Vec::from_iter(known.iter().copied().chain([&factor]));
            let balance = Balance::of(set, &all, max_weight)?;
            let recipe = balance.weighted(set, &usual);
            // A further one must add to the earlier ones.
            let rival = Balance::of(set, &known, max_weight)?.weighted(set, &usual);
            // Its groups may be just the exceptions to those, which the joint weights would then no longer count as rare.
            let either =
                recipe.weights.iter().zip(&rival.weights).map(|(joint, earlier)| joint.max(*earlier));
            let referee = if known.is_empty() { recipe.weights.clone() } else { either.collect() };
            let accused = Accused { referee, recipe, rival, is_favoured: known.is_empty() };
            let trial = accused.tried(set, monitor)?;
            factor.revise(|evidence| evidence.trial = Some(trial));
            if known.is_empty() && factor.treatment().in_use() {
                // Their weights cut the link whole, and those of broad clusters only in part.
                let mut contest = broad.contest.clone().judged_by(accused.referee);
                contest.enter(set, balance.recipes(set, &usual, SHORTCUT), monitor)?;
                broad.steadiness = contest.steadiness(set);
            }
        }
        factor.revise(|evidence| evidence.contest = Some(broad.steadiness));
        if !factor.treatment().in_use() && !factors.is_empty() {
            break;
        }
        factors.push(factor);
    }
    Ok(factors)
}
