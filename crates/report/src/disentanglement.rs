//! The page of a run of autoencoders.

use std::collections::BTreeMap;

use askama::Template;
use causalrep_runs::config::Method;
use causalrep_runs::disentanglement::{CodeScores, Disentanglement};
use causalrep_runs::metrics::SplitSummary;
use causalrep_runs::score::Score;
use causalrep_runs::{Brief, LogLine};

use crate::bars::BarChart;
use crate::curves::{self, StageCurves};
use crate::gallery::Body;
use crate::heat::HeatMap;
use crate::number::{fixed, interval, measured};
use crate::prose::prose;
use crate::support::{self, Cloud, SupportPlot};
use crate::{Exhibit, ReportError, Tile};

const MOST_PLOTS: usize = 4;
const MOST_TRAVERSALS: usize = 32;

/// What there is to see of one autoencoder.
#[derive(Debug, Clone, Default)]
pub struct CodeGallery {
    /// Its posterior means on the first split.
    pub cloud: Cloud,
    /// Some rows, and what it makes of them.
    pub reconstructions: Vec<Exhibit>,
    /// What moving each active latent alone does.
    pub traversals: Vec<Exhibit>,
}

#[derive(Template)]
#[template(path = "disentanglement.html")]
struct Page<'a> {
    results: &'a Disentanglement,
    brief: &'a Brief,
    tiles: Vec<Tile>,
    /// The stored method comes first.
    sections: Vec<Section<'a>>,
    stages: Vec<StageCurves>,
}

/// One method's part of the page.
struct Section<'a> {
    method: Method,
    reconstructions: &'a [Exhibit],
    traversals: &'a [Exhibit],
    /// These, the chart and the plots are of the first split.
    notes: &'a [String],
    kl: Option<BarChart>,
    plots: Vec<SupportPlot<'a>>,
    /// From the last split that has factors, which is the one least like the training rows.
    factors: Option<(&'a str, HeatMap<'a>)>,
}

impl<'a> Section<'a> {
    fn new(
        method: Method,
        results: &'a Disentanglement,
        gallery: Option<&'a CodeGallery>,
    ) -> Result<Self, ReportError> {
        let on = |split: &'a SplitSummary| Some((split.name.as_str(), scores_of(results, method, split)?));
        let first = results.splits.first().and_then(on);
        let plots = match first.zip(gallery) {
            Some(((_, scores), gallery)) => support::plots(&scores.score, &gallery.cloud, MOST_PLOTS)?,
            None => Vec::new(),
        };
        let factors = (results.splits.iter().rev().filter_map(on)).find_map(|(split, scores)| {
            Some((split, HeatMap::of_factors(&scores.score).into_iter().next()?))
        });
        Ok(Self {
            method,
            reconstructions: gallery.map_or(&[], |gallery| &gallery.reconstructions),
            traversals: gallery.map_or(&[], |gallery| &gallery.traversals),
            notes: first.map_or(&[], |(_, scores)| &scores.score.notes),
            kl: first.map(|(_, scores)| BarChart::of_kl(scores)),
            plots,
            factors,
        })
    }
}

fn scores_of<'a>(
    results: &'a Disentanglement,
    method: Method,
    split: &SplitSummary,
) -> Option<&'a CodeScores> {
    results.methods.get(&method)?.get(&split.name)
}

impl Page<'_> {
    fn scores(&self, split: &SplitSummary) -> Vec<(Method, &CodeScores)> {
        let of = |method| Some((method, scores_of(self.results, method, split)?));
        self.sections.iter().filter_map(|section| of(section.method)).collect()
    }

    fn first_split(&self) -> &str {
        self.results.splits.first().map_or("", |split| &split.name)
    }

    fn has_factors(&self, split: &SplitSummary) -> bool {
        self.scores(split).iter().any(|(_, scores)| scores.score.supervised.is_some())
    }

    fn time_ran_out(&self) -> bool {
        (self.results.methods.values().flat_map(BTreeMap::values))
            .filter_map(|scores| scores.score.support.as_ref())
            .any(|support| {
                support.ioss_upper > support.ioss || support.shuffled.upper > support.shuffled.mean
            })
    }
}

fn largest_kurtosis(score: &Score) -> f64 {
    score.columns.iter().map(|column| column.kurtosis).fold(f64::NAN, f64::max)
}

/// Of the stored model on the last split, which is the one least like the training rows.
fn tiles(results: &Disentanglement) -> Vec<Tile> {
    let last =
        results.splits.last().and_then(|split| Some((split, scores_of(results, results.stored, split)?)));
    let Some((split, CodeScores { fit, score })) = last else { return Vec::new() };
    let active = Tile::of_text("Active latents", score.columns.len(), format!("of {}", fit.kl.len()));
    [active].into_iter().chain(crate::score::tiles(score, &format!(", on `{}`", split.name))).collect()
}

/// The report of a run of autoencoders, as HTML.
pub fn render_disentanglement(
    results: &Disentanglement,
    brief: &Brief,
    log: &[LogLine],
    galleries: &BTreeMap<Method, CodeGallery>,
) -> Result<String, ReportError> {
    let mut methods: Vec<Method> = results.methods.keys().copied().collect();
    methods.sort_by_key(|&method| method != results.stored);
    let section = |method| Section::new(method, results, galleries.get(&method));
    let page = Page {
        results,
        brief,
        tiles: tiles(results),
        sections: methods.into_iter().map(section).collect::<Result<_, _>>()?,
        stages: curves::of_stages(log, &results.selection.kept_steps),
    };
    Ok(crate::quotes::with_notice(page.render()?))
}
