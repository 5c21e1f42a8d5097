//! The verdict on one of the paper's claims, as `reproduction.json` has it.

use std::fmt;

use serde::{Deserialize, Serialize};

/// One claim of the paper's experiments, and what our runs make of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    /// In a sentence.
    pub claim: String,
    /// The verdict.
    pub status: ClaimStatus,
    /// Its table or figure in the paper.
    pub place: String,
    /// The study that tests it.
    pub study: String,
    /// Which of that study's figures the next four fields give.
    pub figure: String,
    /// By the paper's method.
    pub ours: Option<Measured>,
    /// By our default method, if that is another.
    pub default: Option<Measured>,
    /// What the paper prints; empty if nothing.
    pub paper: String,
    /// What its authors' released runs give; likewise.
    pub released: String,
    /// What decides the verdict.
    pub tests: Vec<Test>,
    /// Why our run can settle it neither way.
    pub limit: Option<String>,
}

/// How far a claim holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ClaimStatus {
    /// Every test is sure, on data like the paper's.
    Reproduced,
    /// Neither that nor the next.
    Partly,
    /// A test fails and none is sure, on such data.
    NotReproduced,
    /// No test was measured.
    NotRun,
}

/// One comparison that a claim implies.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Test {
    /// An inequality between figures.
    pub rule: String,
    /// By how far it holds.
    pub lead: Option<Measured>,
    /// What that says of it.
    pub support: Support,
}

/// Whether an inequality holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Support {
    /// Over the whole interval.
    Sure,
    /// For the means alone.
    Likely,
    /// Not for the means.
    Fails,
    /// One of its figures is missing.
    Unmeasured,
}

/// A mean over seeds or trials.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Measured {
    /// The mean.
    pub mean: f64,
    /// Student's 95% interval, unless there was only one run.
    pub interval: Option<[f64; 2]>,
}

impl Claim {
    /// The heading of each of [`Self::figures`].
    pub const SOURCES: [&str; 4] = ["ours [95%]", "our default", "in the paper", "authors' files"];

    /// Its figure from each source, as text.
    pub fn figures(&self) -> [String; 4] {
        let [ours, default] =
            [self.ours, self.default].map(|own| own.map_or(String::new(), |own| own.to_string()));
        [ours, default, self.paper.clone(), self.released.clone()]
    }

    /// How many of `claims` have each verdict.
    pub fn tally(claims: &[Self]) -> String {
        use ClaimStatus::*;
        let [whole, partly, not, unrun] = [Reproduced, Partly, NotReproduced, NotRun]
            .map(|status| claims.iter().filter(|claim| claim.status == status).count());
        format!(
            "Claims of the paper: {whole} reproduced, {partly} partly, {not} not reproduced and {unrun} not run."
        )
    }
}

impl fmt::Display for ClaimStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Reproduced => "reproduced",
            Self::Partly => "partly",
            Self::NotReproduced => "not-reproduced",
            Self::NotRun => "not-run",
        })
    }
}

impl fmt::Display for Support {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Sure => "holds",
            Self::Likely => "holds on average, but not surely",
            Self::Fails => "fails",
            Self::Unmeasured => "was not measured",
        })
    }
}

impl fmt::Display for Measured {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = if self.mean.abs() < 10.0 { 3 } else { 1 };
        write!(f, "{:.decimals$}", self.mean)?;
        self.interval.map_or(Ok(()), |[low, high]| write!(f, " [{low:.decimals$}, {high:.decimals$}]"))
    }
}
