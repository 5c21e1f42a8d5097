//! Distributions over the combinations of levels.

use std::ops::RangeInclusive;

use causalrep_data::DataError;
use causalrep_data::spelling::{closest, folded};
use causalrep_data::wording::{listed, shown};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use super::grid::Grid;

const CORRELATIONS: RangeInclusive<f64> = 0.0..=0.999;
const SPREADS: RangeInclusive<f64> = 0.01..=100.0;
/// The paper clips this share of its Gaussian values at each end.
const CLIPPED: f64 = 0.1;

/// How the factors of the training images depend on each other.
#[derive(Debug, Clone, PartialEq)]
pub enum Sampling {
    /// Every combination is as likely as any other.
    Independent,
    /// As in [`paper_levels`].
    Paper {
        /// Of each two of the underlying Gaussians: 0 to 0.999.
        correlation: f64,
    },
    /// Roth et al. 2023: the density is the product over pairs of `exp(-(a - b)² / (2 spread²))`, with each
    /// factor scaled to `[0, 1]`.
    Pairs {
        /// The names of the factors in each pair, in any letter case.
        pairs: Vec<[String; 2]>,
        /// 0.01 to 100; a smaller one correlates them more.
        spread: f64,
    },
    /// As [`Self::Pairs`], between one factor and each of the others.
    Confounder {
        /// The name of that factor.
        factor: String,
        /// 0.01 to 100.
        spread: f64,
    },
}

/// Draws from the whole grid, of which an archive may lack some.
pub(super) struct Wanted {
    pub cells: Vec<usize>,
    /// Whether each factor depends on another.
    pub tied: Vec<bool>,
}

/// The factors that go together.
pub(super) struct Ties {
    pairs: Vec<[usize; 2]>,
    spread: f64,
}

impl Ties {
    /// From 0 to 1, where each factor has this `position` from 0 to 1.
    pub fn density(&self, position: impl Fn(usize) -> f64) -> f64 {
        let gaps: f64 = self.pairs.iter().map(|&[a, b]| (position(a) - position(b)).powi(2)).sum();
        (-gaps / (2.0 * self.spread * self.spread)).exp()
    }
}

impl Sampling {
    pub(super) fn check(&self) -> Result<(), DataError> {
        let (key, value, range) = match self {
            Self::Independent => return Ok(()),
            Self::Paper { correlation } => ("correlation", correlation, CORRELATIONS),
            Self::Pairs { spread, .. } | Self::Confounder { spread, .. } => ("spread", spread, SPREADS),
        };
        if range.contains(value) {
            return Ok(());
        }
        let (least, most) = range.into_inner();
        Err(DataError::Unavailable(format!(
            "`data.{key}` is {value:?}; give a number from {least} to {most}"
        )))
    }

    pub(super) fn description(&self) -> String {
        let name = |name: &String| folded(name.trim());
        match self {
            Self::Independent => "independent factors".into(),
            Self::Paper { correlation } => format!("factors correlated as in the paper ({correlation})"),
            Self::Pairs { pairs, spread } => {
                let pairs: Vec<_> =
                    pairs.iter().map(|[a, b]| format!("{} with {}", name(a), name(b))).collect();
                format!("correlating {} (spread {spread})", pairs.join(" and "))
            }
            Self::Confounder { factor, spread } => {
                format!("correlating {} with every other factor (spread {spread})", name(factor))
            }
        }
    }

    /// Among the factors with these `names`; `None` if it is not by pairs.
    pub(super) fn ties(&self, names: &[&str]) -> Result<Option<Ties>, DataError> {
        Ok(match self {
            Self::Independent | Self::Paper { .. } => None,
            Self::Pairs { pairs, spread } => Some(Ties { pairs: find_pairs(names, pairs)?, spread: *spread }),
            Self::Confounder { factor, spread } => {
                let shared = find(names, factor, "data.confounder")?;
                let others = (0..names.len()).filter(|&other| other != shared);
                Some(Ties { pairs: others.map(|other| [shared, other]).collect(), spread: *spread })
            }
        })
    }

    /// `count` cells, or `None` if all are equally likely.
    pub(super) fn draw(
        &self,
        grid: &Grid,
        count: usize,
        random: &mut impl Rng,
    ) -> Result<Option<Wanted>, DataError> {
        let width = grid.factors.len();
        if let Self::Paper { correlation } = self {
            let levels: Vec<usize> = grid.factors.iter().map(|factor| factor.levels.len()).collect();
            let rows = paper_levels(&levels, *correlation, count, random);
            let cells = rows.chunks_exact(width).map(|row| grid.cell(row)).collect();
            return Ok(Some(Wanted { cells, tied: vec![true; width] }));
        }
        let names: Vec<&str> = grid.factors.iter().map(|factor| factor.name).collect();
        let Some(ties) = self.ties(&names)? else { return Ok(None) };
        let tied = (0..width).map(|factor| ties.pairs.as_flattened().contains(&factor)).collect();
        Ok(Some(Wanted { cells: paired_cells(grid, &ties, count, random), tied }))
    }
}

fn paired_cells(grid: &Grid, ties: &Ties, count: usize, random: &mut impl Rng) -> Vec<usize> {
    // The first cell has the weight 1, so the total cannot underflow.
    let mut total = 0.0;
    let cumulative = (0..grid.cells()).map(|cell| {
        total += ties.density(|factor| grid.factors[factor].position(grid.factors[factor].index(cell)));
        total
    });
    let cumulative: Vec<f64> = cumulative.collect();
    let mut draw = || {
        let point = random.random::<f64>() * total;
        cumulative.partition_point(|&sum| sum < point)
    };
    (0..count).map(|_| draw()).collect()
}

/// Each pair once.
fn find_pairs(names: &[&str], written: &[[String; 2]]) -> Result<Vec<[usize; 2]>, DataError> {
    let mut pairs = Vec::new();
    for [first, second] in written {
        let (a, b) = (find(names, first, "data.pairs")?, find(names, second, "data.pairs")?);
        if a == b {
            let name = names[a];
            return Err(DataError::Unavailable(format!(
                "`data.pairs` pairs `{name}` with itself; name two different factors"
            )));
        }
        pairs.push([a.min(b), a.max(b)]);
    }
    pairs.sort_unstable();
    pairs.dedup();
    if pairs.is_empty() {
        return Err(DataError::Unavailable(format!(
            "`data.pairs` is empty; list pairs of {}",
            listed(names)
        )));
    }
    Ok(pairs)
}

fn find(names: &[&str], name: &str, key: &str) -> Result<usize, DataError> {
    let wanted = folded(name.trim());
    names.iter().position(|&known| known == wanted).ok_or_else(|| {
        let hint = closest(&wanted, names).map_or(".".into(), |near| format!("; did you mean `{near}`?"));
        DataError::Unavailable(format!(
            "there is no factor `{}` (`{key}`){hint} The factors are {}",
            shown(name),
            listed(names)
        ))
    })
}

/// The paper's correlated factors, row by row, each under its count in `levels`.
///
/// Gaussians with one `correlation` (held to 0 to 1) between each two are clipped to their pooled 10th and
/// 90th percentiles, scaled column by column to their range, and cut into levels of equal width.
pub fn paper_levels(levels: &[usize], correlation: f64, rows: usize, random: &mut impl Rng) -> Vec<usize> {
    let correlation = if correlation.is_nan() { 0.0 } else { correlation.clamp(0.0, 1.0) };
    let (shared, own) = (correlation.sqrt(), (1.0 - correlation).sqrt());
    let mut values = Vec::new();
    for _ in 0..rows {
        let common = shared * random.sample::<f64, _>(StandardNormal);
        values.extend(levels.iter().map(|_| common + own * random.sample::<f64, _>(StandardNormal)));
    }
    if values.is_empty() {
        return Vec::new();
    }
    let mut pooled = values.clone();
    let [low, high] = [CLIPPED, 1.0 - CLIPPED].map(|share| {
        let rank = (share * (values.len() - 1) as f64).round() as usize;
        *pooled.select_nth_unstable_by(rank, f64::total_cmp).1
    });
    let mut ranges = vec![(high, low); levels.len()];
    for (place, value) in values.iter_mut().enumerate() {
        *value = value.clamp(low, high);
        let (least, most) = &mut ranges[place % levels.len()];
        (*least, *most) = (least.min(*value), most.max(*value));
    }
    let level = |(value, (&count, &(least, most))): (&f64, (&usize, &(f64, f64)))| {
        // A constant column gives NaN, which the cast makes level 0.
        (((value - least) / (most - least) * count as f64) as usize).min(count.saturating_sub(1))
    };
    values.iter().zip(levels.iter().zip(&ranges).cycle()).map(level).collect()
}
