//! The checks of a run or an audit.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The outcome of the checks, from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// There was nothing for a check to test. A verdict as a whole never has this.
    NotApplicable,
    /// No check failed. This does not show that the effect is identified.
    Ok,
    /// An assumption holds only weakly.
    Warning,
    /// An assumption fails, so the features have no causal reading.
    NotIdentified,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The checks and their worst outcome.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    /// The worst status of any check.
    pub status: Status,
    /// The findings of the checks that warn or fail.
    pub reasons: Vec<String>,
    /// Every check.
    pub checks: Vec<Check>,
}

impl Verdict {
    /// Sums up `checks`, each a name, a status and a finding.
    pub fn of(checks: impl IntoIterator<Item = (&'static str, (Status, String))>) -> Self {
        let checks: Vec<Check> = (checks.into_iter())
            .map(|(name, (status, finding))| Check { name: name.into(), status, finding })
            .collect();
        let failed = checks.iter().filter(|check| check.status > Status::Ok);
        Self {
            status: checks.iter().map(|check| check.status).fold(Status::Ok, Status::max),
            reasons: failed.map(|check| check.finding.clone()).collect(),
            checks,
        }
    }

    /// The first of its worst checks, unless it is `ok`.
    pub fn worst(&self) -> Option<&Check> {
        self.checks.iter().find(|check| check.status == self.status && self.status > Status::Ok)
    }
}

/// One question put to the training data.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Check {
    /// What was asked, in a word.
    pub name: String,
    /// Its outcome.
    pub status: Status,
    /// What was found and, if it warns or fails, the next step.
    pub finding: String,
}

impl Check {
    /// What a `finding` says was found, and its next step, which is empty if it has none.
    pub fn parts(finding: &str) -> (&str, &str) {
        finding
            .rsplit_once(" Next: ")
            .map_or((finding, ""), |(fact, next)| (fact, next.trim_end_matches('.')))
    }
}
