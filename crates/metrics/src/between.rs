//! Whether a value differs between groups inside each stratum, and by how much.

use std::collections::BTreeMap;

use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use crate::{NumericError, Subjects};

/// A group with this many rows counts half as much as a large one.
const SMALL: f64 = 10.0;
/// A difference is put down to chance once this many shuffles have matched it.
const MOST_MATCHES: usize = 10;

/// Some values, by stratum and then by group. Strata with one group are left out.
#[derive(Debug, Clone)]
pub struct Between(Vec<Stratum>);

#[derive(Debug, Clone)]
struct Stratum {
    /// Less their mean, one group after another.
    values: Vec<f64>,
    sizes: Vec<usize>,
}

impl Between {
    /// With a value, a stratum and a group for each row.
    pub fn new(values: &[f64], strata: &[usize], groups: &[usize]) -> Result<Self, NumericError> {
        NumericError::check_size("strata", values.len(), strata.len())?;
        NumericError::check_size("groups", values.len(), groups.len())?;
        let mut cells: BTreeMap<usize, BTreeMap<usize, Vec<f64>>> = BTreeMap::new();
        for ((&value, &stratum), &group) in values.iter().zip(strata).zip(groups) {
            cells.entry(stratum).or_default().entry(group).or_default().push(value);
        }
        let stratum = |groups: BTreeMap<usize, Vec<f64>>| {
            let all = groups.values().flatten();
            let mean = all.clone().sum::<f64>() / all.clone().count() as f64;
            Stratum {
                values: all.map(|value| value - mean).collect(),
                sizes: groups.values().map(Vec::len).collect(),
            }
        };
        Ok(Self(cells.into_values().filter(|groups| groups.len() > 1).map(stratum).collect()))
    }

    /// Twice the standard deviation of the groups' means, less what noise adds: for two groups, the distance between them.
    pub fn gap(&self) -> f64 {
        let variance =
            self.0.iter().map(Stratum::variance_of_means).sum::<f64>() / self.0.len().max(1) as f64;
        2.0 * variance.max(0.0).sqrt()
    }

    /// Whether the `values` of these `groups` differ within the `strata` more than all but a `level` share of
    /// rearrangements of whole `subjects` do.
    pub fn differ(
        (values, strata, groups): (&[f64], &[usize], &[usize]),
        subjects: &Subjects,
        level: f64,
        random: &mut dyn Rng,
    ) -> Result<bool, NumericError> {
        NumericError::check_size("subjects", values.len(), subjects.rows())?;
        let whole = Self::new(values, strata, groups)?;
        if subjects.are_rows() {
            return Ok(whole.outlasts_shuffles(level, random));
        }
        let mut cells = Vec::new();
        let firsts = subjects.each(|row| {
            cells.push((strata[row], groups[row]));
            (strata[row], groups[row])
        });
        if firsts.into_iter().ne(strata.iter().copied().zip(groups.iter().copied())) {
            return Ok(outlasts_flips((values, strata, groups), subjects, level, random));
        }
        let sizes = subjects.sizes();
        let means = Vec::from_iter(subjects.sums(values).iter().zip(sizes).map(|(sum, size)| sum / size));
        let (strata, groups): (Vec<_>, Vec<_>) = cells.into_iter().unzip();
        Ok(Self::new(&means, &strata, &groups)?.outlasts_shuffles(level, random))
    }

    fn outlasts_shuffles(mut self, level: f64, random: &mut dyn Rng) -> bool {
        let totals: Vec<f64> = self.0.iter().map(Stratum::squares).collect();
        let explained = |strata: &[Stratum]| -> f64 {
            let varying = strata.iter().zip(&totals).filter(|(_, total)| **total > 1e-12);
            varying
                .map(|(stratum, total)| stratum.squares_between() / total * stratum.values.len() as f64)
                .sum()
        };
        is_rarely_matched(explained(&self.0), level, || {
            self.0.iter_mut().for_each(|stratum| stratum.values.shuffle(random));
            explained(&self.0)
        })
    }
}

fn is_rarely_matched(found: f64, level: f64, mut rearranged: impl FnMut() -> f64) -> bool {
    let tries = 0..(MOST_MATCHES as f64 / level.max(1e-4)) as usize;
    // One that merely sums in another order is a match.
    tries.filter(|_| rearranged() >= found * (1.0 - 1e-9)).nth(MOST_MATCHES - 1).is_none()
}

/// A subject with rows in several groups cannot change places with another, so the signs of its deviations are
/// flipped together: the wild cluster bootstrap.
fn outlasts_flips(
    (values, strata, groups): (&[f64], &[usize], &[usize]),
    subjects: &Subjects,
    level: f64,
    random: &mut dyn Rng,
) -> bool {
    let [strata, cells] = [Subjects::of(strata), Subjects::of(strata.iter().zip(groups))];
    let ones = vec![1.0; values.len()];
    let (of_strata, of_cells, sums) = (strata.sums(&ones), cells.sums(&ones), strata.sums(values));
    let deviation = |row: usize| values[row] - sums[strata.code(row)] / of_strata[strata.code(row)];
    let deviations = Vec::from_iter((0..values.len()).map(deviation));
    let between = |values: &[f64]| {
        let squares = |parts: &Subjects, sizes: &[f64]| -> f64 {
            parts.sums(values).iter().zip(sizes).map(|(sum, size)| sum * sum / size).sum()
        };
        squares(&cells, &of_cells) - squares(&strata, &of_strata)
    };
    let found = between(&deviations);
    // A large subject pulls its stratum's mean towards itself, which shrinks its own deviations.
    let parts = Subjects::of((0..values.len()).map(|row| (subjects.code(row), strata.code(row))));
    let sizes = parts.sizes();
    let rest = |row: usize| (1.0 - sizes[parts.code(row)] / of_strata[strata.code(row)]).max(f64::EPSILON);
    let deviations = Vec::from_iter(deviations.iter().enumerate().map(|(row, own)| own / rest(row).sqrt()));
    found > 1e-12
        && is_rarely_matched(found, level, || {
            let signs = subjects.each(|_| if random.random() { 1.0 } else { -1.0 });
            between(&Vec::from_iter(signs.iter().zip(&deviations).map(|(sign, own)| sign * own)))
        })
}

impl Stratum {
    /// Each group's size and mean.
    fn groups(&self) -> impl Iterator<Item = [f64; 2]> + Clone {
        self.sizes.iter().scan(0, |start, &size| {
            *start += size;
            Some([size as f64, self.values[*start - size..*start].iter().sum::<f64>() / size as f64])
        })
    }

    fn squares(&self) -> f64 {
        self.values.iter().map(|value| value * value).sum()
    }

    fn squares_between(&self) -> f64 {
        self.groups().map(|[size, mean]| size * mean * mean).sum()
    }

    /// Groups count nearly equally, since a shortcut shows in the small ones.
    fn variance_of_means(&self) -> f64 {
        let noise =
            (self.squares() - self.squares_between()) / (self.values.len() - self.sizes.len()).max(1) as f64;
        let total: f64 = self.groups().map(|[size, _]| size / (size + SMALL)).sum();
        let weighted = self.groups().map(|[size, mean]| [size / (size + SMALL) / total, size, mean]);
        let centre: f64 = weighted.clone().map(|[weight, _, mean]| weight * mean).sum();
        weighted
            .map(|[weight, size, mean]| weight * ((mean - centre).powi(2) - (1.0 - weight) * noise / size))
            .sum()
    }
}
