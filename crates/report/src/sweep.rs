//! The pages of a sweep, and of the paper's studies.

use askama::Template;
use causalrep_runs::plot::Panel;
use causalrep_runs::reproduction::{Reproduction, Study};
use causalrep_runs::summary::Summary;

use crate::ReportError;

/// The table has the rest.
const MOST_PANELS: usize = 24;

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
