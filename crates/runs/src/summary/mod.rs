//! A sweep's `results.json`: each method's figures, over the seeds of each combination of values.

mod lead;
mod panels;

use serde::{Deserialize, Serialize};

use crate::config::{Method, closest};
use crate::score;
pub use lead::Standing;

/// The measures that a sweep can report, and whether a higher one is better.
fn measures() -> impl Iterator<Item = (&'static str, bool)> {
    OWN_MEASURES.into_iter().chain(score::MEASURES.iter().map(|measure| (measure.key, true)))
}

/// Those that need no true factors.
const OWN_MEASURES: [(&str, bool); 14] = [
    ("accuracy", true),
    ("balanced_accuracy", true),
    ("worst_group_accuracy", true),
    ("training_weighted_accuracy", true),
    ("auroc", true),
    ("calibration_error", false),
    ("r2", true),
    ("rmse", false),
    ("reconstruction", false),
    ("squared_error", false),
    ("negative_elbo", false),
    ("ioss", false),
    ("total_correlation", false),
    ("wasserstein_dependency", false),
];

/// The results of a sweep.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// The version of this format.
    pub format: u32,
    /// Its heading.
    pub title: String,
    /// The seeds of each combination.
    pub seeds: Vec<u64>,
    /// What varies from row to row.
    pub axes: Vec<Axis>,
    /// The keys whose value was chosen for each row.
    pub selected: Vec<String>,
    /// How, if there are any.
    pub rule: Option<String>,
    /// The columns.
    pub figures: Vec<Figure>,
    /// One for each method at each combination that has a finished run.
    pub rows: Vec<Row>,
    /// How many runs the sweep has.
    pub runs: usize,
    /// Those that ended without results.
    pub failures: Vec<Failure>,
}

impl Summary {
    /// The heading of each column of [`Self::cells`].
    pub fn header(&self) -> Vec<String> {
        let keys = self.axes.iter().map(|axis| axis.key.clone()).chain(["method".into()]);
        let figures = self.figures.iter().map(Figure::to_string);
        keys.chain(self.selected.iter().cloned())
            .chain(figures)
            .chain(["seeds", "verdicts"].map(String::from))
            .collect()
    }

    /// What names `row`: its value on each axis, its method, and its chosen settings.
    pub fn names(&self, row: &Row) -> Vec<String> {
        let values =
            self.axes.iter().zip(&row.places).filter_map(|(axis, &place)| axis.values.get(place).cloned());
        let mark = if row.used_group_labels { " (group labels)" } else { "" };
        values.chain([format!("{}{mark}", row.method)]).chain(row.chosen.iter().cloned()).collect()
    }

    /// `row` as text.
    pub fn cells(&self, row: &Row) -> Vec<String> {
        let figures = row.figures.iter().map(|spread| spread.as_ref().map_or("-".into(), Spread::to_string));
        let seeds = match row.runs.len() {
            finished if finished < self.seeds.len() => format!("{finished} of {}", self.seeds.len()),
            all => all.to_string(),
        };
        self.names(row).into_iter().chain(figures).chain([seeds, row.verdicts.clone()]).collect()
    }

    /// What a reader of the table must know.
    pub fn caption(&self) -> String {
        let failed = self.failures.len();
        let runs = self.runs;
        let failures = (failed > 0).then(|| format!("{failed} of {runs} runs failed, and are in no mean."));
        let parts = ["Mean ± sd over seeds.".to_owned()].into_iter().chain(self.rule.clone()).chain(failures);
        parts.collect::<Vec<_>>().join(" ")
    }
}

/// A key, or `case`, and its values as they were written.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    /// The key.
    pub key: String,
    /// Its values.
    pub values: Vec<String>,
}

/// A measure on a split.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    /// An evaluation split, or [`Self::WORST`].
    pub split: String,
    /// A key of `metrics.json`.
    pub measure: String,
}

impl Figure {
    /// Stands for the split on which a run does worst.
    pub const WORST: &str = "worst";
    /// The measure that a sweep leads with, if its table has it.
    pub const WORST_GROUP: &str = "worst_group_accuracy";

    /// Its measure, as a sentence has it.
    pub fn measure_in_words(&self) -> String {
        let known = score::MEASURES.iter().find(|known| known.key == self.measure);
        match self.measure.as_str() {
            Self::WORST_GROUP => "worst-group accuracy".into(),
            "r2" => "R²".into(),
            short @ ("auroc" | "rmse" | "ioss") => short.to_uppercase(),
            other => known.map_or_else(|| other.replace('_', " "), |known| known.label.into()),
        }
    }

    /// Reads `SPLIT.MEASURE`. The error says what is wrong with it.
    pub fn parse(text: &str) -> Result<Self, String> {
        let names: Vec<&str> = measures().map(|(name, _)| name).collect();
        match text.rsplit_once('.') {
            Some((split, measure)) if names.contains(&measure) => {
                Ok(Self { split: split.into(), measure: measure.into() })
            }
            parts => {
                let near = closest(parts.map_or(text, |(_, measure)| measure), names.iter().copied())
                    .unwrap_or("accuracy");
                Err(format!(
                    "has \"{text}\"; write a split and a measure, such as \"test.{near}\". The measures are: {}",
                    names.join(", ")
                ))
            }
        }
    }

    /// Whether a higher value is better.
    pub fn rises(&self) -> bool {
        measures().any(|(name, rises)| rises && name == self.measure)
    }
}

impl std::fmt::Display for Figure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}.{}", self.split, self.measure)
    }
}

/// One method at one combination of values.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// The place of its value on each axis.
    pub places: Vec<usize>,
    /// The method.
    pub method: Method,
    /// Whether its training was told a confounder's values.
    pub used_group_labels: bool,
    /// The value of each selected key.
    pub chosen: Vec<String>,
    /// Each figure, unless no run has it.
    pub figures: Vec<Option<Spread>>,
    /// The folders of its finished runs, from the sweep's own.
    pub runs: Vec<String>,
    /// How many had each verdict. Empty for a method that the verdict is not about.
    pub verdicts: String,
}

/// A figure over seeds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Spread {
    /// The mean.
    pub mean: f64,
    /// The sample standard deviation, if there are two values.
    pub sd: Option<f64>,
    /// How many runs have the figure.
    pub count: usize,
}

impl Spread {
    /// `None` if there are no values.
    pub fn of(values: &[f64]) -> Option<Self> {
        let count = values.len();
        let mean = values.iter().sum::<f64>() / count as f64;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        (count > 0).then(|| Self {
            mean,
            sd: (count > 1).then(|| (squares / (count - 1) as f64).sqrt()),
            count,
        })
    }

    /// The ends of its error bar: one sd each way.
    pub fn bar(&self) -> [f64; 2] {
        [-1.0, 1.0].map(|side| self.mean + side * self.sd.unwrap_or(0.0))
    }
}

impl std::fmt::Display for Spread {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let decimals = if self.mean.abs() < 10.0 { 3 } else { 1 };
        write!(f, "{:.decimals$}", self.mean)?;
        self.sd.map_or(Ok(()), |sd| write!(f, " ± {sd:.decimals$}"))
    }
}

/// A run that ended without results.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// Its values and seed.
    pub settings: String,
    /// Its last words, or how it ended.
    pub reason: String,
    /// Its log, from the sweep's folder.
    pub log: String,
}
