//! The page of a scored code.

use askama::Template;
use causalrep_runs::Brief;
use causalrep_runs::score::{Column, DropReason, Score, ScoredFile, Standing, Support};

use crate::heat::HeatMap;
use crate::number::{fixed, interval, largest, measured};
use crate::prose::prose;
use crate::support::{self, Cloud, SupportPlot};
use crate::{ReportError, Tile};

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
    brief: Brief,
    tiles: Vec<Tile>,
    pairs: Option<HeatMap<'a>>,
    plots: Vec<SupportPlot<'a>>,
    factors: Vec<HeatMap<'a>>,
}

impl Page<'_> {
    fn tone(&self) -> &'static str {
        let is_above = self.score.support.as_ref().is_some_and(|own| own.standing() == Standing::Above);
        if is_above { "warning" } else { "neutral" }
    }

    /// The columns to list: all, or those with the heaviest tails.
    fn columns(&self) -> Vec<&Column> {
        let kurtoses: Vec<f64> = self.score.columns.iter().map(|column| column.kurtosis).collect();
        largest(&kurtoses, MOST_COLUMNS).into_iter().map(|place| &self.score.columns[place]).collect()
    }
}

/// The IOSS and its reference, and the main scores against any true factors. Each note ends with `rows`.
pub(crate) fn tiles(score: &Score, rows: &str) -> Vec<Tile> {
    let ioss = score.support.iter().flat_map(|Support { ioss, ioss_upper, shuffled, .. }| {
        let reference = interval(&shuffled.mean, &shuffled.upper);
        [
            Tile::of_text("IOSS", interval(ioss, ioss_upper), format!("lower is better{rows}")),
            Tile::of_text("Shuffled", reference, "the IOSS if the columns were independent"),
        ]
    });
    let known = score.supervised.iter().flat_map(|known| [("MIG", known.mig), ("DCI", known.dci)]);
    ioss.chain(
        known.map(|(label, value)| Tile::new(label, value, format!("higher is better, up to 1{rows}"))),
    )
    .collect()
}

/// The report of a scored file, as HTML. `cloud` holds all of its rows.
pub fn render_score(scores: &ScoredFile, cloud: &Cloud) -> Result<String, ReportError> {
    let score = &scores.score;
    let page = Page {
        file: &scores.file,
        seed: scores.seed,
        score,
        brief: score.brief(),
        tiles: tiles(score, ""),
        pairs: HeatMap::of_pairs(score),
        plots: support::plots(score, cloud, MOST_PLOTS)?,
        factors: HeatMap::of_factors(score),
    };
    Ok(page.render()?)
}
