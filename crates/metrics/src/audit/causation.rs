//! Tian and Pearl's bounds on the probabilities of causation of a binary feature `z` for an outcome `y`.

use rand::Rng;

use crate::interval::{Draws, TAIL};
use crate::{Interval, NumericError, Subjects};

/// The largest share of rows that may lie in strata where the feature has only one value.
const MAX_WITHOUT_OVERLAP: f64 = 0.05;

/// The range that the data leave for a probability.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bound {
    /// Its lower bound, which it equals if the feature never prevents the outcome.
    pub lower: Interval,
    /// Its upper bound.
    pub upper: f64,
}

/// How likely a feature is to be a cause of an outcome.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Causation {
    /// Necessity and sufficiency: the outcome occurs with the feature and not without.
    pub pns: Bound,
    /// Necessity: where both occur, the outcome would not without the feature.
    pub pn: Bound,
    /// Sufficiency: where neither occurs, the feature would bring the outcome.
    pub ps: Bound,
    /// `P(y | do z) − P(y | do ¬z)`, which may be negative.
    pub effect: f64,
}

/// Rows counted by feature, then by outcome.
type Counts = [[f64; 2]; 2];

/// Probabilities over the strata that have both values of the feature.
#[derive(Default)]
struct Adjusted {
    rows: f64,
    /// `P(z, y)`.
    joint: Counts,
    /// `P(y | do ¬z)` and `P(y | do z)`.
    forced: [f64; 2],
}

/// Bounds PNS, PN and PS, with `P(y | do z)` adjusted over `strata`: all equal, if nothing confounds.
///
/// Strata that lack a value of the feature are left out. `None` if they hold over 5% of the rows, or if no
/// row has both the feature and the outcome, or none has neither.
pub fn causation(
    feature: &[bool],
    outcome: &[bool],
    strata: &[usize],
    subjects: &Subjects,
    resamples: usize,
    random: &mut impl Rng,
) -> Result<Option<Causation>, NumericError> {
    let rows = feature.len();
    NumericError::check_at_least("rows", 1, rows)?;
    NumericError::check_size("outcomes", rows, outcome.len())?;
    NumericError::check_size("strata", rows, strata.len())?;
    NumericError::check_size("subjects", rows, subjects.rows())?;
    let mut distinct = strata.to_vec();
    distinct.sort_unstable();
    distinct.dedup();
    let places: Vec<usize> =
        strata.iter().map(|stratum| distinct.partition_point(|other| other < stratum)).collect();
    let adjust = |counts: &[u32]| {
        let mut tables = vec![Counts::default(); distinct.len()];
        for (row, &count) in counts.iter().enumerate() {
            tables[places[row]][usize::from(feature[row])][usize::from(outcome[row])] += f64::from(count);
        }
        Adjusted::over(&tables)
    };
    let all = adjust(&vec![1; rows]);
    let left_out = rows as f64 - all.rows;
    if left_out > MAX_WITHOUT_OVERLAP * rows as f64 || all.joint[0][0] == 0.0 || all.joint[1][1] == 0.0 {
        return Ok(None);
    }
    let draws = Draws::of(subjects, resamples, random, &|counts| Ok(adjust(counts).lower().to_vec()))?;
    let values = all.lower();
    // PNS is the largest of three bounds. Any may be high by chance, so their lower ends share the tail.
    let largest = |among: std::ops::Range<usize>| {
        let most = |end: &dyn Fn(usize) -> f64| among.clone().map(end).fold(0.0, f64::max).min(1.0);
        let tails = [TAIL / among.len() as f64, 1.0 - TAIL];
        Interval::around(most(&|at| values[at]), tails.map(|tail| most(&|at| draws[at].quantile(tail))))
    };
    let lower = [0..3, 3..4, 4..5].map(largest);
    // Where the bounds meet, rounding could cross them.
    let [pns, pn, ps] =
        [0, 1, 2].map(|at| Bound { lower: lower[at], upper: all.upper()[at].max(lower[at].value) });
    Ok(Some(Causation { pns, pn, ps, effect: all.forced[1] - all.forced[0] }))
}

impl Adjusted {
    fn over(strata: &[Counts]) -> Self {
        let overlapping = || strata.iter().filter(|table| table.iter().all(|arm| arm[0] + arm[1] > 0.0));
        let mut adjusted = Self { rows: overlapping().flatten().flatten().sum(), ..Self::default() };
        for table in overlapping() {
            let share = table.iter().flatten().sum::<f64>() / adjusted.rows;
            for (z, &[without, with]) in table.iter().enumerate() {
                adjusted.forced[z] += share * with / (with + without);
                adjusted.joint[z][0] += without / adjusted.rows;
                adjusted.joint[z][1] += with / adjusted.rows;
            }
        }
        adjusted
    }

    /// Three for PNS, then those of PN and PS. A resample with an empty denominator bounds nothing, and gives 0.
    fn lower(&self) -> [f64; 5] {
        let ([[neither, only_y], [_, both]], [off, on]) = (self.joint, self.forced);
        let (prevented, brought) = (both + only_y - off, on - both - only_y);
        [on - off, prevented, brought, share(prevented, both), share(brought, neither)]
    }

    fn upper(&self) -> [f64; 3] {
        let ([[neither, only_y], [only_z, both]], [off, on]) = (self.joint, self.forced);
        let pns = on.min(1.0 - off).min(both + neither).min(on - off + only_z + only_y);
        [pns, share(1.0 - off - neither, both), share(on - both, neither)]
    }
}

fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { (part / whole).clamp(0.0, 1.0) } else { 0.0 }
}
