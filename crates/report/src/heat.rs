//! Matrices as shaded tables: pairs of columns, and columns by factors.

use std::collections::BTreeSet;

use causalrep_runs::score::{Pair, Score, Supervised};

use crate::number::largest;

/// The most rows or columns that a matrix shows.
const MOST: usize = 20;
/// A smaller excess never gets the full shade, so that chance does not look alarming.
const LARGE_EXCESS: f64 = 0.3;
/// Longer headings are turned on their side.
const LONGEST_UPRIGHT: usize = 5;

pub(crate) struct HeatMap<'a> {
    pub title: String,
    /// The colour, as a place in the legend.
    pub series: usize,
    pub headings: Vec<&'a str>,
    pub rows: Vec<(&'a str, Vec<Option<f64>>)>,
    /// The value that gets the full shade.
    full: f64,
}

impl<'a> HeatMap<'a> {
    /// The lower triangle of each pair's excess over its reference, for the columns of the worst pairs.
    pub fn of_pairs(score: &'a Score) -> Option<Self> {
        let is_known = |pair: &&Pair| pair.columns.iter().all(|&column| column < score.columns.len());
        let pairs = score.support.as_ref()?.pairs.iter().filter(is_known);
        let mut shown = BTreeSet::new();
        for column in pairs.clone().flat_map(|pair| pair.columns) {
            if shown.len() < MOST {
                shown.insert(column);
            }
        }
        let shown: Vec<usize> = shown.into_iter().collect();
        let names: Vec<&str> = shown.iter().map(|&column| score.columns[column].name.as_str()).collect();
        let mut cells = vec![vec![None; shown.len().checked_sub(1)?]; shown.len()];
        for pair in pairs {
            if let [Ok(a), Ok(b)] = pair.columns.map(|column| shown.binary_search(&column))
                && a != b
            {
                cells[a.max(b)][a.min(b)] = Some(pair.ioss - pair.shuffled);
            }
        }
        let mut title = "Each pair's IOSS, less that of the pair shuffled".to_owned();
        if shown.len() < score.columns.len() {
            title += &format!(" (the {} of {} columns in the worst pairs)", shown.len(), score.columns.len());
        }
        Some(Self {
            title,
            series: 5,
            full: cells.iter().flatten().flatten().copied().fold(LARGE_EXCESS, f64::max),
            headings: names[..names.len() - 1].to_vec(),
            rows: names.into_iter().zip(cells).skip(1).collect(),
        })
    }

    /// Mutual information and importance, by column and factor.
    pub fn of_factors(score: &'a Score) -> Vec<Self> {
        let Some(Supervised { factors, information, importance, .. }) = &score.supervised else {
            return Vec::new();
        };
        let strongest = |row: &Vec<f64>| row.iter().copied().fold(0.0, f64::max);
        let strengths: Vec<f64> = information.iter().take(score.columns.len()).map(strongest).collect();
        let (shown, headings) = (largest(&strengths, MOST), &factors[..factors.len().min(MOST)]);
        let mut cuts = String::new();
        if strengths.len() > MOST {
            cuts += &format!(" (the {MOST} most informative of {} columns)", strengths.len());
        }
        if factors.len() > MOST {
            cuts += &format!(" (the first {MOST} of {} factors)", factors.len());
        }
        let map = |(title, matrix): (&str, &Vec<Vec<f64>>)| {
            let row = |&column: &usize| {
                let cells = (0..headings.len()).map(|factor| matrix.get(column)?.get(factor).copied());
                (score.columns[column].name.as_str(), cells.collect())
            };
            Self {
                title: format!("{title}{cuts}"),
                series: 0,
                headings: headings.iter().map(String::as_str).collect(),
                rows: shown.iter().map(row).collect(),
                full: 1.0,
            }
        };
        let matrices = [
            ("Mutual information, as a share of the factor's entropy", information),
            ("Share in predicting the factor", importance),
        ];
        matrices.into_iter().filter(|_| !shown.is_empty()).map(map).collect()
    }

    /// How strongly to colour `value`, in percent. The limit keeps the figures readable.
    pub fn shade(&self, value: &f64) -> u8 {
        ((value / self.full).clamp(0.0, 1.0) * 80.0) as u8
    }

    pub fn has_long_headings(&self) -> bool {
        self.headings.iter().any(|heading| heading.chars().count() > LONGEST_UPRIGHT)
    }
}
