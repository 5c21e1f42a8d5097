//! The pages of a sweep, and of the paper's studies.

use askama::Template;
use causalrep_runs::plot::{Panel, Scatter};
use causalrep_runs::reproduction::{Claim, CodeView, Reproduction, Strip};
use causalrep_runs::summary::Summary;

use crate::gallery::Body;
use crate::{CodeGallery, ReportError};

/// The table has the rest.
const MOST_PANELS: usize = 24;
/// The supports of a code are drawn for each pair of so many latents, those that vary most.
const DRAWN_LATENTS: usize = 4;

#[derive(Template)]
#[template(path = "sweep.html")]
struct SweepPage<'a> {
    summary: &'a Summary,
    panels: Vec<Panel>,
    hidden_panels: usize,
}

#[derive(Template)]
#[template(path = "reproduction.html")]
struct ReproductionPage<'a> {
    reproduction: &'a Reproduction,
}

/// The report of a sweep, as HTML.
pub fn render_sweep(summary: &Summary) -> Result<String, ReportError> {
    let (panels, hidden_panels) = summary.panels(MOST_PANELS);
    Ok(SweepPage { summary, panels, hidden_panels }.render()?)
}

/// The paper's figures beside ours, as HTML.
pub fn render_reproduction(reproduction: &Reproduction) -> Result<String, ReportError> {
    Ok(ReproductionPage { reproduction }.render()?)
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
