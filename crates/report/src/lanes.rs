//! Charts with a line for each name: bars, or the dots and intervals of a forest plot. They are laid out by the style
//! sheet and not drawn, so that long names wrap on a narrow screen.

use std::collections::BTreeSet;

use causalrep_runs::audit::{AuditedModel, AuditedRepresentation};
use causalrep_runs::config::{Folds, Method};
use causalrep_runs::metrics::{Contrast, Group, GroupsBy, Interval, Metrics, Scores};
use causalrep_runs::summary::{Standing, Summary};

use crate::scale::{Scale, Tick};
use crate::tiles::shown;

/// More would push the next step off the first screen. The tables below have every one.
const MOST_AT_THE_TOP: usize = 8;
/// The colours of the stored model and the plain one, and of what has no status.
const OWN: usize = 0;
const PLAIN: usize = 1;
const GREY: usize = 2;

pub(crate) struct Lanes {
    pub title: String,
    /// Each series that is named, by its colour.
    pub legend: Vec<(usize, String)>,
    pub lanes: Vec<Lane>,
    pub is_forest: bool,
    scale: Scale,
}

pub(crate) struct Lane {
    pub name: String,
    pub note: String,
    pub marks: Vec<Mark>,
}

pub(crate) struct Mark {
    pub series: usize,
    pub value: Interval,
}

impl Mark {
    fn exact(series: usize, value: f64) -> Self {
        Self { series, value: Interval { value, low: value, high: value } }
    }

    pub fn label(&self) -> String {
        shown(self.value.value)
    }
}

impl Lanes {
    /// Bars from 0, on an axis that has room for `reach`.
    fn bars(title: String, legend: Vec<(usize, String)>, lanes: Vec<Lane>, reach: f64) -> Option<Self> {
        let values = lanes.iter().flat_map(|lane| &lane.marks).map(|mark| mark.value.value);
        let scale = Scale::covering(values.chain([0.0, reach]), [0.0, 100.0]);
        (!lanes.is_empty()).then_some(Self { title, legend, lanes, is_forest: false, scale })
    }

    fn forest(title: String, legend: Vec<(usize, String)>, lanes: Vec<Lane>) -> Option<Self> {
        let ends = lanes.iter().flat_map(|lane| &lane.marks).flat_map(|own| [own.value.low, own.value.high]);
        let scale = Scale::covering(ends, [0.0, 100.0]);
        (!lanes.is_empty()).then_some(Self { title, legend, lanes, is_forest: true, scale })
    }

    pub fn ticks(&self) -> Vec<Tick> {
        self.scale.ticks()
    }

    /// Where `value` lies along the axis, in per cent.
    pub fn at(&self, value: &f64) -> f64 {
        if value.is_finite() { self.scale.at(*value).clamp(0.0, 100.0) } else { 0.0 }
    }

    /// Each group before and after. `name` is that of the model which is judged.
    pub fn of_groups(Contrast { rows, own, plain }: &Contrast, name: &str) -> Option<Self> {
        let mut lanes = Vec::new();
        for (series, scores) in plain.iter().map(|plain| (PLAIN, plain)).chain([(OWN, own)]) {
            for (place, (name, rows, value)) in groups(scores).into_iter().enumerate() {
                if place == lanes.len() {
                    lanes.push(Lane { name, note: Group::size_in_words(rows), marks: Vec::new() });
                }
                lanes[place].marks.push(Mark::exact(series, value));
            }
        }
        let (measure, by, sign) = match own {
            Scores::Classes { groups_by: Some(GroupsBy::Nothing), .. } => ("Accuracy", "class", 1.0),
            Scores::Classes { groups_by: Some(GroupsBy::Shortcut), .. } => {
                ("Accuracy", "class and shortcut", 1.0)
            }
            Scores::Classes { .. } => ("Accuracy", "class and group", 1.0),
            Scores::Values { groups, .. } if groups.len() < 2 => return None,
            Scores::Values { .. } => ("RMSE", "group", -1.0),
        };
        let mut title = format!("{measure} by {by}, on {rows}");
        if lanes.len() > MOST_AT_THE_TOP {
            title += &format!(": the {MOST_AT_THE_TOP} worst of {}", lanes.len());
            lanes = worst_for_each_model(lanes, sign);
        }
        let legend = plain.iter().flat_map(|_| [(PLAIN, "plain model".into()), (OWN, name.into())]);
        Self::bars(title, legend.collect(), lanes, sign.max(0.0))
    }

    /// Each part that `data.folds` left out, and all of them together.
    pub fn of_folds(metrics: &Metrics) -> Option<Self> {
        let is_classes = matches!(metrics.folds.first()?.methods.values().next()?, Scores::Classes { .. });
        let (key, measure) =
            if is_classes { ("balanced_accuracy", "Balanced accuracy") } else { ("r2", "R²") };
        let marks = |of: &dyn Fn(&Method) -> Option<Interval>| {
            let mark = |(series, method)| Some(Mark { series, value: of(method)? });
            metrics.methods.keys().enumerate().filter_map(mark).collect()
        };
        let figure = |scores: &Scores| scores.figures()[0].get(key).copied();
        let mut lanes = Vec::from_iter(metrics.folds.iter().map(|fold| Lane {
            name: fold.name.clone(),
            note: format!("{} rows", fold.rows),
            marks: marks(&|method| figure(fold.methods.get(method)?)),
        }));
        lanes.push(Lane {
            name: "all parts".into(),
            note: format!("{} rows", metrics.folds.iter().map(|fold| fold.rows).sum::<usize>()),
            marks: marks(&|method| figure(metrics.methods.get(method)?.get(Folds::SPLIT)?)),
        });
        let legend = metrics.methods.keys().map(|method| metrics.name_of(method)).enumerate().collect();
        Self::forest(
            format!("{measure} on each part that was left out, with its 95% interval"),
            legend,
            lanes,
        )
    }

    /// How far a model's predictions differ by each thing that its audit tested.
    pub fn of_gaps(model: &AuditedModel) -> Option<Self> {
        let lane = |name: &String, note, series, gap| Lane {
            name: name.clone(),
            note,
            marks: vec![Mark::exact(series, gap)],
        };
        let tested =
            model.shortcuts.iter().map(|one| lane(&one.name, one.status.to_string(), PLAIN, one.gap));
        let listed = model.listed.iter().map(|one| lane(&one.name, "may be a cause".into(), GREY, one.gap));
        let title = "The gap between the values of each, among rows with the same label";
        Self::bars(title.into(), Vec::new(), tested.chain(listed).take(MOST_AT_THE_TOP).collect(), 1.0)
    }

    /// The features that say most about the label.
    pub fn of_features(audited: &AuditedRepresentation) -> Option<Self> {
        let lanes = audited.ranked().into_iter().filter_map(|feature| {
            let marks = vec![Mark { series: OWN, value: feature.partial_r2? }];
            Some(Lane { name: feature.name.clone(), note: String::new(), marks })
        });
        let title =
            "The share of the label that a feature explains beyond the confounder, with its 95% interval";
        Self::forest(title.into(), Vec::new(), lanes.take(MOST_AT_THE_TOP).collect())
    }

    /// The best rows of a sweep, each where it does worst.
    pub fn of_standings(summary: &Summary, standings: &[Standing]) -> Option<Self> {
        // As the plots below colour them.
        let methods = BTreeSet::from_iter(summary.rows.iter().map(|row| row.method));
        let lanes = standings.iter().take(MOST_AT_THE_TOP).map(|own| {
            let [low, high] = own.spread.bar();
            Lane {
                name: summary.names(own.row).join(", "),
                note: format!("on {}", own.figure.split),
                marks: vec![Mark {
                    series: methods.range(..own.row.method).count(),
                    value: Interval { value: own.spread.mean, low, high },
                }],
            }
        });
        let measure = standings.first()?.figure.measure_in_words();
        let title = format!("The best rows by {measure}, each on its worst split: mean ± sd over seeds");
        Self::forest(title, Vec::new(), lanes.collect())
    }
}

/// The name, the size and the figure of each group.
fn groups(scores: &Scores) -> Vec<(String, usize, f64)> {
    match scores {
        Scores::Classes { groups, .. } => {
            groups.iter().map(|own| (own.name(), own.rows, own.accuracy)).collect()
        }
        Scores::Values { groups, .. } => {
            groups.iter().map(|own| (own.attribute.clone(), own.rows, own.rmse)).collect()
        }
    }
}

/// As many of each model's worst as there is room for, so that the choice favours neither. `sign` is 1 if higher is better.
fn worst_for_each_model(lanes: Vec<Lane>, sign: f64) -> Vec<Lane> {
    let order = |model: usize| {
        let merit =
            |&place: &usize| lanes[place].marks.get(model).map_or(0.0, |mark| sign * mark.value.value);
        let mut places = Vec::from_iter(0..lanes.len());
        places.sort_by(|a, b| merit(a).total_cmp(&merit(b)));
        places
    };
    let orders = Vec::from_iter((0..lanes[0].marks.len()).map(order));
    let mut kept = BTreeSet::new();
    for place in (0..lanes.len()).flat_map(|rank| orders.iter().map(move |order| order[rank])) {
        kept.extend((kept.len() < MOST_AT_THE_TOP).then_some(place));
    }
    lanes.into_iter().enumerate().filter(|(place, _)| kept.contains(place)).map(|(_, lane)| lane).collect()
}
