//! The pages of a sweep, and of the paper's studies.

use askama::Template;
use causalrep_runs::Brief;
use causalrep_runs::metrics::{Interval, Shift};
use causalrep_runs::plot::{Panel, Scatter};
use causalrep_runs::reproduction::{Claim, CodeView, Reproduction, Strip};
use causalrep_runs::summary::{Figure, Standing, Summary};

use crate::gallery::Body;
use crate::lanes::Lanes;
use crate::prose::prose;
use crate::{CodeGallery, ReportError, Tile};

/// The table has the rest.
const MOST_PANELS: usize = 24;
const MOST_TILES: usize = 4;
/// The supports of a code are drawn for each pair of so many latents, those that vary most.
const DRAWN_LATENTS: usize = 4;

#[derive(Template)]
#[template(path = "sweep.html")]
struct SweepPage<'a> {
    summary: &'a Summary,
    brief: Brief,
    tiles: Vec<Tile>,
    standings: Option<Lanes>,
    panels: Vec<Panel>,
    hidden_panels: usize,
}

#[derive(Template)]
#[template(path = "reproduction.html")]
struct ReproductionPage<'a> {
    reproduction: &'a Reproduction,
    brief: Brief,
}

/// The report of a sweep, as HTML.
pub fn render_sweep(summary: &Summary) -> Result<String, ReportError> {
    let (panels, hidden_panels) = summary.panels(MOST_PANELS);
    let ranked = summary.standings();
    let tiles = ranked.first().map(|best| tiles(summary, best)).unwrap_or_default();
    let (brief, standings) = (summary.brief(), Lanes::of_standings(summary, &ranked));
    Ok(SweepPage { summary, brief, tiles, standings, panels, hidden_panels }.render()?)
}

/// The best row beside the plain model: by the figure that it is judged by, and then by the table's first others.
fn tiles(summary: &Summary, &Standing { row: best, figure: judged, .. }: &Standing) -> Vec<Tile> {
    let plain = summary.plain_beside(best);
    let tile = |(column, figure): (usize, &Figure)| {
        let own = best.figures.get(column)?.as_ref()?;
        let (label, rows) = (figure.measure_in_words(), format!("on `{}`", figure.split));
        let Some(before) = plain.and_then(|plain| plain.figures.get(column)?.as_ref()) else {
            return Some(Tile::new(&label, own.mean, rows));
        };
        let tile = Tile::new(&label, own.mean, format!("{rows}, from the plain model to {}", best.method));
        let gain = if figure.rises() { own.mean - before.mean } else { before.mean - own.mean };
        let outcome = own.sd.zip(before.sd).map(|(first, second)| {
            Shift::of(&Interval { value: gain, low: gain - first - second, high: gain + first + second })
        });
        Some(tile.after(before.mean, outcome))
    };
    let mut figures = Vec::from_iter(summary.figures.iter().enumerate());
    figures.sort_by_key(|&(_, figure)| figure != judged);
    figures.into_iter().filter_map(tile).take(MOST_TILES).collect()
}

/// The paper's figures beside ours, as HTML.
pub fn render_reproduction(reproduction: &Reproduction) -> Result<String, ReportError> {
    Ok(ReproductionPage { reproduction, brief: reproduction.brief() }.render()?)
}

impl CodeGallery {
    /// What the page of the paper's studies shows of it.
    pub fn view(self, title: String) -> CodeView {
        let mut latents =
            Vec::from_iter((0..self.cloud.width).map(|j| (j + 1, Vec::from_iter(self.cloud.column(j)))));
        let squares = |values: &[f64]| {
            let mean = values.iter().sum::<f64>() / values.len() as f64;
            values.iter().map(|value| (value - mean).powi(2)).sum::<f64>()
        };
        latents.sort_by(|a, b| squares(&b.1).total_cmp(&squares(&a.1)));
        latents.truncate(DRAWN_LATENTS);
        let pairs =
            latents.iter().enumerate().flat_map(|(place, b)| latents[..place].iter().map(move |a| (a, b)));
        let supports = pairs.map(|(a, b)| Scatter::of(format!("z{}, z{}", a.0, b.0), [&a.1, &b.1])).collect();
        let strips = self.traversals.into_iter().filter_map(|exhibit| match exhibit.body {
            Body::Images { png_base64, count } => {
                Some(Strip { caption: exhibit.caption, images: count, png_base64 })
            }
            _ => None,
        });
        CodeView { title, supports, traversals: strips.collect() }
    }
}
