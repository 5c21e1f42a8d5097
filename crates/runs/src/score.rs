//! What `causalrep score` measures of a code. A run of autoencoders stores the same for each method.

pub use causalrep_metrics::disentanglement::{MEASURES, Measure, Supervised, headline_measures};
use serde::{Deserialize, Serialize};

use crate::Brief;

/// A code's scores, as `causalrep score --json` prints them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ScoredFile {
    /// The version of this format.
    pub format: u32,
    /// The file of codes.
    pub file: String,
    /// Decides the probes, the shuffles and the rows that predictors are tested on.
    pub seed: u64,
    /// The scores.
    #[serde(flatten)]
    pub score: Score,
}

impl ScoredFile {
    /// As indented JSON.
    pub fn to_json(&self) -> String {
        // Nothing in it can fail to serialise: its maps are structs.
        serde_json::to_string_pretty(self).unwrap_or_default()
    }
}

/// The scores of one code. Every distance is Euclidean and unsquared, on columns scaled to [0, 1].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// The number of rows.
    pub rows: usize,
    /// The columns that were scored. Every list and index below follows these.
    pub columns: Vec<Column>,
    /// The others.
    pub dropped: Vec<DroppedColumn>,
    /// Absent with fewer than two columns.
    #[serde(flatten)]
    pub support: Option<Support>,
    /// Absent unless the true factors were given.
    #[serde(flatten)]
    pub supervised: Option<Supervised>,
    /// What the reader should know of how it was measured, a sentence each.
    pub notes: Vec<String>,
}

impl Score {
    /// A pair with a smaller excess is not named.
    const NOTABLE_EXCESS: f64 = 0.05;

    /// What its IOSS says, and the next step.
    pub fn brief(&self) -> Brief {
        let Some(support) = &self.support else {
            return Brief::new(
                ["The IOSS is undefined: it needs two columns that vary.".into()],
                "score a wider code",
            );
        };
        let (found, next) = match support.standing() {
            Standing::Above => (
                "The IOSS is above what independent columns give, so some combinations of the columns' values never occur",
                "look at the worst pairs, whose columns probably mix the same factors",
            ),
            Standing::Within => (
                "The IOSS is not above what independent columns give",
                "see what each column does, since a code can mix its factors and still score well",
            ),
            Standing::Undecided => (
                "Time ran out before it was clear whether the IOSS is above what independent columns give",
                "give it a larger budget of time, or score fewer columns",
            ),
        };
        let notable = support.pairs.first().filter(|pair| pair.ioss - pair.shuffled > Self::NOTABLE_EXCESS);
        let pair = notable.and_then(|Pair { columns, ioss, shuffled, .. }| {
            let [first, second] = columns.map(|column| self.columns.get(column).map(|column| &column.name));
            Some(format!(
                " The worst pair is {:.40} and {:.40}: {ioss:.3} against {shuffled:.3}.",
                first?, second?
            ))
        });
        let others = if self.columns.len() > 2 { " No single pair stands out." } else { "" };
        Brief::new([format!("{found}.{}", pair.as_deref().unwrap_or(others))], next)
    }
}

/// Where an IOSS stands against its reference.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// Above it.
    Above,
    /// Not above it.
    Within,
    /// Time ran out, and the intervals allow either.
    Undecided,
}

impl Support {
    /// A score is above its reference if it is so by this many of the shuffles' deviations,
    pub const DEVIATIONS: f64 = 3.0;
    /// and by this much, since a few shuffles of discrete columns may all score alike.
    pub const LEAST_MARGIN: f64 = 0.01;

    /// Against what independent columns give.
    pub fn standing(&self) -> Standing {
        let margin = (Self::DEVIATIONS * self.shuffled.sd).max(Self::LEAST_MARGIN);
        if self.ioss > self.shuffled.upper + margin {
            Standing::Above
        } else if self.ioss_upper <= self.shuffled.mean + margin {
            Standing::Within
        } else {
            Standing::Undecided
        }
    }
}

/// A column that was scored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// Its name.
    pub name: String,
    /// Its place in the code, counted from 0.
    pub index: usize,
    /// Its standard deviation.
    pub sd: f64,
    /// Its kurtosis: 1.8 if uniform, 3 if Gaussian, and far more with outliers.
    pub kurtosis: f64,
}

/// A column that was left out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct DroppedColumn {
    /// Its name.
    pub name: String,
    /// Why.
    pub reason: DropReason,
}

/// Why a column was left out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DropReason {
    /// It has one value.
    Constant,
    /// It hardly varies.
    Collapsed,
}

/// The scores that need no ground truth. Lower is better for each.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Support {
    /// Definition 10 on the sample: the largest gap that was found.
    pub ioss: f64,
    /// A certified bound on it; equal to `ioss` unless time ran out.
    pub ioss_upper: f64,
    /// Where that gap is, in the columns' own units.
    pub emptiest: Vec<f64>,
    /// The same score with each column shuffled on its own.
    pub shuffled: Reference,
    /// The paper's estimator.
    pub estimator: Estimator,
    /// Each pair of columns, or the most dependent of too many; the one furthest above its reference first.
    pub pairs: Vec<Pair>,
    /// The total correlation of a Gaussian with the code's covariance; absent if that is singular.
    pub total_correlation: Option<f64>,
    /// That Gaussian's Wasserstein dependency.
    pub wasserstein_dependency: f64,
}

/// What independent columns with the same values score.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reference {
    /// The mean of the largest gaps found.
    pub mean: f64,
    /// Their standard deviation.
    pub sd: f64,
    /// The mean of the certified bounds; equal to `mean` unless time ran out.
    pub upper: f64,
    /// The number of shuffles.
    pub shuffles: usize,
}

/// IOSS from uniform probes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Estimator {
    /// The number of probes.
    pub probes: usize,
    /// The largest distance from a probe to its nearest row.
    pub ioss: f64,
    /// The share that the quantile form trims from each edge of the box, and from the distances.
    pub trim: f64,
    /// The quantile form.
    pub trimmed: f64,
}

/// Two columns, on their own.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pair {
    /// Indices into [`Score::columns`], the smaller first.
    pub columns: [usize; 2],
    /// Their exact IOSS.
    pub ioss: f64,
    /// Its mean with the two shuffled.
    pub shuffled: f64,
    /// Where the gap is, in the columns' own units.
    pub emptiest: [f64; 2],
}
