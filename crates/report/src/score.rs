//! The page of a scored code.

use askama::Template;
use causalrep_runs::score::{Column, DropReason, Score, ScoredFile, Standing, Support};

use crate::ReportError;
use crate::heat::HeatMap;
use crate::number::{fixed, interval, largest, measured};
use crate::support::{self, Cloud, SupportPlot};

/// Every pair of ten columns.
const MOST_PLOTS: usize = 45;
const OPEN_PLOTS: usize = 4;
const MOST_COLUMNS: usize = 50;

#[derive(Template)]
#[template(path = "score.html")]
struct Page<'a> {
    file: &'a str,
    seed: u64,
    score: &'a Score,
    pairs: Option<HeatMap<'a>>,
    plots: Vec<SupportPlot<'a>>,
    factors: Vec<HeatMap<'a>>,
}

impl Page<'_> {
    /// The columns to list: all, or those with the heaviest tails.
    fn columns(&self) -> Vec<&Column> {
        let kurtoses: Vec<f64> = self.score.columns.iter().map(|column| column.kurtosis).collect();
        largest(&kurtoses, MOST_COLUMNS).into_iter().map(|place| &self.score.columns[place]).collect()
    }
}

/// The lengths in percent of the bars of the score and its reference: each to the gap found, and to the bound.
fn bars(Support { ioss, ioss_upper, shuffled, .. }: &Support) -> [[u8; 2]; 2] {
    let percent =
        |value: f64| (100.0 * value / ioss_upper.max(shuffled.upper)).round().clamp(0.0, 100.0) as u8;
    [[*ioss, *ioss_upper].map(percent), [shuffled.mean, shuffled.upper].map(percent)]
}

/// The report of a scored file, as HTML. `cloud` holds all of its rows.
pub fn render_score(scores: &ScoredFile, cloud: &Cloud) -> Result<String, ReportError> {
    let score = &scores.score;
    let page = Page {
        file: &scores.file,
        seed: scores.seed,
        score,
        pairs: HeatMap::of_pairs(score),
        plots: support::plots(score, cloud, MOST_PLOTS)?,
        factors: HeatMap::of_factors(score),
    };
    Ok(page.render()?)
}
