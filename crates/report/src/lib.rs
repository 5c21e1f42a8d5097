//! `report.html`: one file, with no scripts and no network.

mod bars;
mod curves;
mod gallery;
mod scale;

use askama::Template;
use causalrep_runs::LogLine;
use causalrep_runs::config::Method;
use causalrep_runs::metrics::{FeatureScore, Metrics, Scores, Status};

use bars::BarChart;
use curves::{Curve, StageCurves};
pub use gallery::{Gallery, Strip};

/// Groups with fewer rows are marked, since their accuracy is mostly noise.
const SMALL_GROUP: usize = 30;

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
    charts: [BarChart; 2],
    stages: Vec<StageCurves>,
    spectrum: Curve,
}

impl Page<'_> {
    /// A method's scores in the order of the splits.
    fn scores(&self, method: &Method) -> Vec<(&str, &Scores)> {
        let of = |name: &String| self.metrics.methods.get(method)?.get(name);
        self.metrics.splits.iter().filter_map(|split| Some((split.name.as_str(), of(&split.name)?))).collect()
    }

    fn directions(&self) -> impl Iterator<Item = (&FeatureScore, &Strip)> {
        self.metrics.representation.directions.iter().zip(&self.gallery.directions)
    }

    fn features(&self) -> impl Iterator<Item = (&FeatureScore, &Strip)> {
        self.metrics.representation.features.iter().zip(&self.gallery.features)
    }

    fn headline(&self) -> &'static str {
        match self.metrics.verdict.status {
            Status::Ok => {
                "No check failed. One dataset cannot tell a shortcut from a cause, so look at what was adjusted for below."
            }
            Status::Warning => {
                "An assumption holds only weakly. Read the findings before trusting the features."
            }
            Status::NotIdentified => {
                "An assumption fails, so the features and their PNS scores have no causal reading."
            }
        }
    }
}

/// The report of a run, as HTML.
pub fn render(metrics: &Metrics, log: &[LogLine], gallery: &Gallery) -> Result<String, ReportError> {
    let page = Page {
        metrics,
        gallery,
        charts: [
            BarChart::new("Accuracy", metrics, |scores| scores.accuracy),
            BarChart::new("Worst-group accuracy", metrics, |scores| scores.worst_group_accuracy),
        ],
        stages: curves::of_stages(log, &metrics.selection.kept_steps),
        spectrum: curves::of_spectrum(&metrics.confounder),
    };
    Ok(page.render()?)
}
