//! The pages of runs, audits, scores and sweeps: one file each, with no scripts and no network.
//!
//! Each `render` function takes stored results and, for a run or an audit, the [`Exhibit`]s that the engine chose.

mod audit;
mod bars;
mod curves;
mod disentanglement;
mod gallery;
mod heat;
mod number;
mod plot;
mod quotes;
mod scale;
mod score;
mod support;
mod sweep;

use askama::Template;
use causalrep_runs::LogLine;
use causalrep_runs::config::Method;
use causalrep_runs::metrics::{
    FeatureScore, Group, GroupsBy, Metrics, Scores, SplitSummary, Status, Treatment,
};

pub use audit::{AuditGallery, render_audit};
use bars::BarChart;
use curves::{Curve, StageCurves};
pub use disentanglement::{CodeGallery, render_disentanglement};
use gallery::Body;
pub use gallery::{Exhibit, Gallery};
pub use quotes::without_rows;
pub use score::render_score;
pub use support::Cloud;
pub use sweep::{render_reproduction, render_sweep};

/// The most values, and the most classes, in a factor's table of counts.
const MOST_COUNTED: usize = 30;

/// Why a report could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReportError {
    /// A picture's bytes do not fit its size.
    #[error("could not encode a picture for the report: {0}")]
    Picture(#[from] png::EncodingError),
    /// The page could not be filled in.
    #[error("could not write the report: {0}")]
    Page(#[from] askama::Error),
}

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    metrics: &'a Metrics,
    gallery: &'a Gallery,
    charts: Vec<BarChart>,
    stages: Vec<StageCurves>,
    spectrum: Option<Curve>,
}

impl Page<'_> {
    /// A method's scores in the order of the splits.
    fn scores(&self, method: &Method) -> Vec<(&str, &Scores)> {
        let of = |name: &String| self.metrics.methods.get(method)?.get(name);
        self.metrics.splits.iter().filter_map(|split| Some((split.name.as_str(), of(&split.name)?))).collect()
    }

    fn directions(&self) -> impl Iterator<Item = (&FeatureScore, &Exhibit)> {
        self.metrics.representation.directions.iter().zip(&self.gallery.directions)
    }

    fn features(&self) -> impl Iterator<Item = (&FeatureScore, &Exhibit)> {
        self.metrics.representation.features.iter().zip(&self.gallery.features)
    }

    /// Each method's scores on `split`.
    fn on(&self, split: &SplitSummary) -> Vec<(&Method, &Scores)> {
        self.metrics
            .methods
            .iter()
            .filter_map(|(method, splits)| Some((method, splits.get(&split.name)?)))
            .collect()
    }

    fn worst_group(&self, split: &SplitSummary) -> Option<&Group> {
        self.metrics.methods.get(&self.metrics.judged)?.get(&split.name)?.worst_group()
    }
}

fn explain(treatment: &Treatment, is_audit: bool) -> &'static str {
    match treatment {
        Treatment::Adjusted | Treatment::Removed if is_audit => "Taken for a shortcut.",
        Treatment::Adjusted => "Adjusted for.",
        Treatment::Removed => "Removed: its inputs are kept from the model.",
        Treatment::Listed => "A candidate only.",
        Treatment::DecidesLabel => "Not used: it decides the label.",
        Treatment::HoldsSignal => "Not used: it may be the cause.",
        Treatment::Dropped => "Not used, as the config asks.",
    }
}

/// The report of a run, as HTML.
pub fn render(metrics: &Metrics, log: &[LogLine], gallery: &Gallery) -> Result<String, ReportError> {
    let first = metrics.methods.values().flat_map(|splits| splits.values()).next();
    let titles: &[&str] = match first {
        Some(Scores::Classes { groups_by: Some(GroupsBy::Nothing), .. }) => {
            &["Accuracy", "Worst-class accuracy"]
        }
        Some(Scores::Classes { .. }) => &["Accuracy", "Worst-group accuracy"],
        Some(Scores::Values { .. }) => &["R²"],
        None => &[],
    };
    let page = Page {
        metrics,
        gallery,
        charts: (0..).zip(titles).map(|(figure, title)| BarChart::new(title, metrics, figure)).collect(),
        stages: curves::of_stages(log, &metrics.selection.kept_steps),
        spectrum: curves::of_spectrum(&metrics.confounder),
    };
    Ok(quotes::with_notice(page.render()?))
}
