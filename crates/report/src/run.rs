//! The page of a run against shortcuts.

use askama::Template;
use causalrep_runs::metrics::{
    Contrast, FeatureScore, Group, Metrics, Scores, SplitSummary, Status, Treatment,
};
use causalrep_runs::{Advice, Brief, LogLine};

use crate::bars::BarChart;
use crate::curves::{self, Curve, StageCurves};
use crate::gallery::Body;
use crate::lanes::Lanes;
use crate::prose::prose;
use crate::{Exhibit, Gallery, ReportError, Tile, quotes};

/// The first screen of a run's page: what was found, what was gained and what it cost, and what to do next.
#[derive(Debug, Clone, Default)]
pub struct Opening {
    /// In words.
    pub brief: Brief,
    /// In figures.
    pub tiles: Vec<Tile>,
    /// The scores to chart, group by group. Absent if there is no label.
    pub contrast: Option<Contrast>,
    /// For the page's own advice.
    pub advice: Advice,
}

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    metrics: &'a Metrics,
    opening: &'a Opening,
    gallery: &'a Gallery,
    groups: Option<Lanes>,
    folds: Option<Lanes>,
    /// With several splits or rivals, which the first screen leaves out.
    charts: Vec<BarChart>,
    stages: Vec<StageCurves>,
    spectrum: Option<Curve>,
}

impl Page<'_> {
    fn directions(&self) -> impl Iterator<Item = (&FeatureScore, &Exhibit)> {
        self.metrics.representation.directions.iter().zip(&self.gallery.directions)
    }

    fn features(&self) -> impl Iterator<Item = (&FeatureScore, &Exhibit)> {
        self.metrics.representation.features.iter().zip(&self.gallery.features)
    }

    /// The scores on `split` of each method, and then of any predictions that were made elsewhere.
    fn on(&self, split: &SplitSummary) -> Vec<(String, &Scores)> {
        let Metrics { methods, others, .. } = self.metrics;
        let own = methods.iter().map(|(method, splits)| (self.metrics.name_of(method), splits));
        own.chain(others.iter().map(|(name, splits)| (name.clone(), splits)))
            .filter_map(|(name, splits)| Some((name, splits.get(&split.name)?)))
            .collect()
    }

    fn has_classes(&self) -> bool {
        let mut all = self.metrics.methods.values().flat_map(|splits| splits.values());
        matches!(all.next(), Some(Scores::Classes { .. }))
    }

    fn worst_group(&self, split: &SplitSummary) -> Option<&Group> {
        self.metrics.methods.get(&self.metrics.judged)?.get(&split.name)?.worst_group()
    }
}

pub(crate) fn explain(treatment: &Treatment, is_audit: bool) -> &'static str {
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
pub fn render(
    metrics: &Metrics,
    opening: &Opening,
    log: &[LogLine],
    gallery: &Gallery,
) -> Result<String, ReportError> {
    let has_more = metrics.splits.len() > 1 || metrics.methods.len() > 2;
    let page = Page {
        metrics,
        opening,
        gallery,
        groups: opening.contrast.as_ref().and_then(|own| Lanes::of_groups(own, &metrics.judged.to_string())),
        folds: Lanes::of_folds(metrics),
        charts: if has_more { BarChart::of_splits(metrics) } else { Vec::new() },
        stages: curves::of_stages(log, &metrics.selection.kept_steps),
        spectrum: curves::of_spectrum(&metrics.confounder),
    };
    Ok(quotes::with_notice(page.render()?))
}
