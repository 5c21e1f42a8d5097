//! Bar charts: methods by split, and the KL of each latent.

use causalrep_runs::disentanglement::CodeScores;
use causalrep_runs::metrics::{Metrics, Scores};

use crate::number::largest;
use crate::scale::{Scale, Tick};

const LEFT: f64 = 36.0;
const BAR: f64 = 36.0;
const GAP: f64 = 30.0;
/// The coordinates of the foot and the top of the axis.
const VERTICAL: [f64; 2] = [190.0, 16.0];
const MOST_LATENTS: usize = 16;

pub(crate) struct BarChart {
    pub title: String,
    pub width: f64,
    pub ticks: Vec<Tick>,
    pub labels: Vec<Tick>,
    pub bars: Vec<Bar>,
}

pub(crate) struct Bar {
    /// The method's place in the legend.
    pub series: usize,
    pub x: f64,
    pub y: f64,
    pub height: f64,
    pub value: f64,
}

impl BarChart {
    /// Each method on each split. The second chart is left out unless it is of the same kind of group on all of them.
    pub fn of_splits(metrics: &Metrics) -> Vec<Self> {
        let all = || metrics.methods.values().flat_map(|splits| splits.values());
        let titles: &[&str] = match all().next() {
            Some(Scores::Values { .. }) => &["R²"],
            Some(_) if all().all(Scores::has_groups) => &["Accuracy", "Worst-group accuracy"],
            Some(_) if !all().any(Scores::has_groups) => &["Accuracy", "Worst-class accuracy"],
            Some(_) => &["Accuracy"],
            None => &[],
        };
        (0..).zip(titles).map(|(figure, title)| Self::new(title, metrics, figure)).collect()
    }

    /// Draws figure number `figure` of each headline. An R² under 0 gets no bar.
    fn new(title: &str, metrics: &Metrics, figure: usize) -> Self {
        let scale = Scale::covering([0.0, 1.0], VERTICAL);
        let group = metrics.methods.len().max(3) as f64 * BAR + GAP;
        let (mut labels, mut bars) = (Vec::new(), Vec::new());
        for (index, split) in metrics.splits.iter().enumerate() {
            let centre = LEFT + (index as f64 + 0.5) * group;
            labels.push(Tick { at: centre, label: split.name.clone() });
            for (series, scores) in metrics.methods.values().enumerate() {
                let Some(value) = scores
                    .get(&split.name)
                    .map(|scores| scores.headline()[figure].1)
                    .filter(|value| value.is_finite())
                else {
                    continue;
                };
                let x = centre + (series as f64 - metrics.methods.len() as f64 / 2.0) * BAR;
                bars.push(Bar {
                    series,
                    x,
                    y: scale.at(value.max(0.0)),
                    height: VERTICAL[0] - scale.at(value.max(0.0)),
                    value,
                });
            }
        }
        let width = LEFT + labels.len() as f64 * group;
        Self { title: title.into(), width, ticks: scale.ticks(), labels, bars }
    }

    /// Draws each latent's KL divergence, in grey if the latent is not active.
    pub fn of_kl(CodeScores { fit, score }: &CodeScores) -> Self {
        let scale = Scale::covering(fit.kl.iter().copied().chain([0.0, 1.0]), VERTICAL);
        let (mut labels, mut bars) = (Vec::new(), Vec::new());
        for (place, latent) in largest(&fit.kl, MOST_LATENTS).into_iter().enumerate() {
            let (x, value) = (LEFT + place as f64 * BAR, fit.kl[latent]);
            labels.push(Tick { at: x + BAR / 2.0, label: format!("z{}", latent + 1) });
            let series = if score.columns.iter().any(|column| column.index == latent) { 0 } else { 2 };
            let y = scale.at(value.max(0.0));
            bars.extend(y.is_finite().then_some(Bar { series, x, y, height: scale.at(0.0) - y, value }));
        }
        let mut title = "Nats from the prior; grey latents are not active".to_owned();
        if fit.kl.len() > MOST_LATENTS {
            title += &format!(" (the {MOST_LATENTS} largest of {})", fit.kl.len());
        }
        Self { title, width: LEFT + labels.len() as f64 * BAR, ticks: scale.ticks(), labels, bars }
    }
}
