//! Which rows belong together. Rows of one subject are not independent, so every split, resampling and standard
//! error goes through this type, and moves them as one.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::sync::Arc;

use rand::{Rng, RngExt};

/// The patient, speaker or author of each row.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Subjects {
    /// Numbered as they first appear. `None` if each row is its own.
    codes: Option<Arc<[usize]>>,
    rows: usize,
    count: usize,
}

impl Subjects {
    /// So many `rows`, each its own subject.
    pub fn separate(rows: usize) -> Self {
        Self { codes: None, rows, count: rows }
    }

    /// Rows with equal `names` are one subject.
    pub fn of<T: Hash + Eq>(names: impl IntoIterator<Item = T>) -> Self {
        let mut known = HashMap::new();
        let code = |name| {
            let next = known.len();
            *known.entry(name).or_insert(next)
        };
        let codes: Arc<[usize]> = names.into_iter().map(code).collect();
        let (rows, count) = (codes.len(), known.len());
        Self { codes: Some(codes).filter(|_| count < rows), rows, count }
    }

    /// Rows that are together in either are one subject.
    #[must_use]
    pub fn joined(&self, other: &Self) -> Self {
        if self.are_rows() || other.are_rows() {
            return if other.are_rows() { self.clone() } else { other.clone() };
        }
        let mut parents = Vec::from_iter(0..self.count + other.count);
        let root = |parents: &mut Vec<usize>, mut node: usize| {
            while parents[node] != node {
                parents[node] = parents[parents[node]];
                node = parents[node];
            }
            node
        };
        for row in 0..self.rows.min(other.rows) {
            let [own, theirs] =
                [self.code(row), self.count + other.code(row)].map(|node| root(&mut parents, node));
            parents[theirs] = own;
        }
        Self::of((0..self.rows).map(|row| root(&mut parents, self.code(row))))
    }

    /// Those of some `rows`.
    #[must_use]
    pub fn pick(&self, rows: &[usize]) -> Self {
        if self.are_rows() {
            Self::separate(rows.len())
        } else {
            Self::of(rows.iter().map(|&row| self.code(row)))
        }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of subjects.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Whether no two rows share a subject.
    pub fn are_rows(&self) -> bool {
        self.codes.is_none()
    }

    /// The number of the subject of `row`.
    pub fn code(&self, row: usize) -> usize {
        self.codes.as_ref().map_or(row, |codes| codes[row])
    }

    /// For each row, the value that `draw` gave its subject, at the subject's first row.
    pub fn each<T: Copy>(&self, mut draw: impl FnMut(usize) -> T) -> Vec<T> {
        let mut drawn = Vec::with_capacity(self.count);
        let of_row = |row: usize| {
            if self.code(row) == drawn.len() {
                drawn.push(draw(row));
            }
            drawn[self.code(row)]
        };
        (0..self.rows).map(of_row).collect()
    }

    /// The `rows` of the subjects that come first, until there are as many as `wanted`, and the rest. Of two or
    /// more subjects, the rest has at least one.
    pub fn divide(&self, rows: &[usize], wanted: usize) -> [Vec<usize>; 2] {
        let own = self.pick(rows);
        let sizes = own.sizes();
        let before = sizes.iter().scan(0.0, |total, size| Some(std::mem::replace(total, *total + size)));
        let taken =
            before.take_while(|&total| total < wanted as f64).count().min(own.count.saturating_sub(1));
        [true, false].map(|is_first| {
            (0..rows.len())
                .filter(|&place| (own.code(place) < taken) == is_first)
                .map(|place| rows[place])
                .collect()
        })
    }

    /// A hand for each of `rows`, whose subjects are dealt in turn to so many `hands`.
    pub fn deal(&self, rows: &[usize], hands: usize) -> Vec<usize> {
        let own = self.pick(rows);
        (0..rows.len()).map(|place| own.code(place) % hands.max(1)).collect()
    }

    /// For each row, whether its subject has any of the rows that `is_marked`.
    pub fn touching(&self, is_marked: impl Fn(usize) -> bool) -> Vec<bool> {
        let marks = self.sums(&Vec::from_iter((0..self.rows).map(|row| f64::from(is_marked(row)))));
        (0..self.rows).map(|row| marks[self.code(row)] > 0.0).collect()
    }

    /// How many times a bootstrap resample has each row.
    pub(crate) fn resample(&self, random: &mut impl Rng) -> Vec<u32> {
        let mut counts = vec![0; self.count];
        (0..self.count).for_each(|_| counts[random.random_range(0..self.count)] += 1);
        match &self.codes {
            Some(codes) => codes.iter().map(|&code| counts[code]).collect(),
            None => counts,
        }
    }

    /// Of each subject's `values`.
    pub fn sums(&self, values: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.count];
        values.iter().zip(0..self.rows).for_each(|(value, row)| sums[self.code(row)] += value);
        sums
    }

    /// The standard error of a sum of `terms`, one for each row, whose mean is zero.
    pub fn error_of_sum(&self, terms: &[f64]) -> f64 {
        self.widening() * self.sums(terms).iter().map(|sum| sum * sum).sum::<f64>().sqrt()
    }

    /// The number of each subject's rows.
    pub fn sizes(&self) -> Vec<f64> {
        self.sums(&vec![1.0; self.rows])
    }

    /// The first of `rows` of each subject.
    pub fn one_each(&self, rows: &[usize]) -> Vec<usize> {
        let mut is_seen = vec![false; self.count];
        rows.iter().copied().filter(|&row| !std::mem::replace(&mut is_seen[self.code(row)], true)).collect()
    }

    /// Kish's count of the subjects, whose rows have these `weights`: fewer than there are, unless they weigh the same.
    pub(crate) fn effective_count(&self, weights: &[f64]) -> f64 {
        let sums = self.sums(weights);
        sums.iter().sum::<f64>().powi(2) / sums.iter().map(|sum| sum * sum).sum::<f64>()
    }

    /// `of_rows` is the sum of `terms` in standard errors, were the rows independent. This is the same for the
    /// subjects, on the normal scale; each term is its row's weight times a value.
    pub fn in_errors(&self, of_rows: f64, terms: &[f64], weights: &[f64]) -> f64 {
        if self.are_rows() {
            return of_rows;
        }
        let [sum, total] = [terms, weights].map(|values| values.iter().sum::<f64>());
        let left_out = |(term, weight): (f64, f64)| (term - weight * sum / total) / (1.0 - weight / total);
        let squares: f64 =
            self.sums(terms).into_iter().zip(self.sums(weights)).map(|own| left_out(own).powi(2)).sum();
        let freedom = self.effective_count(weights) - 1.0;
        // Wallace's bound on the normal quantile of Student's t.
        let z = ((freedom - 0.5) * (sum * sum / squares / freedom).ln_1p()).sqrt();
        if z.is_nan() { 0.0 } else { z.min(of_rows.abs()).copysign(of_rows) }
    }

    /// The mean of the shares of `hits` in some `cells`, which have these `weights`, and how many independent rows
    /// would give it as precisely.
    pub fn share(&self, hits: &[f64], cells: &[usize], weights: &[f64]) -> [f64; 2] {
        let mut tallies = vec![[0.0; 2]; weights.len()];
        let add = |[rows, sum]: &mut [f64; 2], hit: f64| (*rows, *sum) = (*rows + 1.0, *sum + hit);
        cells.iter().zip(hits).for_each(|(&cell, &hit)| add(&mut tallies[cell], hit));
        let present = || tallies.iter().zip(weights).filter(|([rows, _], _)| *rows > 0.0);
        let total: f64 = present().map(|(_, weight)| weight).sum();
        let share = present().map(|([rows, sum], weight)| weight * sum / rows).sum::<f64>() / total;
        let rows = total * total / present().map(|([rows, _], weight)| weight * weight / rows).sum::<f64>();
        if self.are_rows() {
            return [share, rows];
        }
        let mut parts = BTreeMap::new();
        for (row, (&cell, &hit)) in cells.iter().zip(hits).enumerate() {
            add(parts.entry((self.code(row), cell)).or_insert([0.0; 2]), hit);
        }
        // The jackknife's: how far the mean moves without each subject.
        let mut moves = vec![0.0; self.count];
        for ((subject, cell), [own_rows, own_sum]) in
            parts.into_iter().filter(|((_, cell), _)| weights[*cell] > 0.0)
        {
            let [rows, sum] = tallies[cell];
            let others = if rows > own_rows { (sum - own_sum) / (rows - own_rows) } else { 0.5 };
            moves[subject] += weights[cell] / total * (sum / rows - others);
        }
        let of_rows = Vec::from_iter(cells.iter().map(|&cell| weights[cell] / tallies[cell][0]));
        [share, self.worth(share, moves.iter().map(|own| own * own).sum(), &of_rows).min(rows)]
    }

    /// How many independent rows would give a `share` this `variance`. Few subjects, or few misses, say little of how
    /// alike a subject's rows are, so this leans towards each subject's being one row.
    pub(crate) fn worth(&self, share: f64, variance: f64, weights: &[f64]) -> f64 {
        const PRIOR: f64 = 0.5;
        let least = self.effective_count(weights);
        ((least * share * (1.0 - share) + PRIOR) / (least * variance + PRIOR / least)).max(least)
    }

    /// What a bootstrap's interval must be widened by, since it takes the subjects at hand for all that there are.
    pub(crate) fn widening(&self) -> f64 {
        if self.are_rows() {
            return 1.0;
        }
        let count = self.effective_count(&vec![1.0; self.rows]).max(2.0);
        // Subjects' errors have heavy tails, which leave their variance about a third of its degrees of freedom.
        let freedom = ((count - 1.0) / 3.0).max(1.0);
        // The series of Student's 97.5% quantile over the normal one.
        (count / (count - 1.0)).sqrt()
            * (1.0 + 1.21 / freedom + 1.44 / freedom.powi(2) + 1.3 / freedom.powi(3))
    }
}
