//! `reproduction.json`: the paper's figures beside ours.

use serde::{Deserialize, Serialize};

use crate::plot::{Panel, Scatter};
use crate::summary::Spread;

/// Every study that has been run in a folder.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reproduction {
    /// The version of this format.
    pub format: u32,
    /// In the paper's order.
    pub studies: Vec<Study>,
}

/// One table or figure of the paper, or a few that share their runs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Study {
    /// What `causalrep reproduce` calls it.
    pub name: String,
    /// Its heading, with its numbers in the paper.
    pub title: String,
    /// How our protocol differs from the paper's or its code's.
    pub note: String,
    /// How much was run, in words. Empty if nothing was.
    pub size: String,
    /// Each dataset that was not at hand, and how to get it.
    pub not_run: Vec<String>,
    /// How many of its runs failed.
    pub failures: usize,
    /// What names a row.
    pub header: Vec<String>,
    /// The figures.
    pub rows: Vec<Comparison>,
    /// Ours, drawn.
    pub panels: Vec<Panel>,
    /// Rows of scatter plots.
    pub scatters: Vec<Vec<Scatter>>,
    /// The page of its sweep, from the folder of this file.
    pub page: Option<String>,
}

impl Study {
    /// How much of `studies` was run, and the next step.
    pub fn finding(studies: &[Self]) -> String {
        let is_whole =
            |study: &&Self| !study.size.is_empty() && study.not_run.is_empty() && study.failures == 0;
        let whole = studies.iter().filter(is_whole).count();
        let next = match whole == studies.len() {
            true => {
                "read each study's note on how its protocol differs from the paper's, then compare the figures"
            }
            false => "give `--data` the datasets that the others name, and `--retry` any runs that failed",
        };
        format!("Studies that ran in full: {whole} of {}. Next: {next}.", studies.len())
    }

    /// Whether any row has a published figure or, if not `published`, lacks one.
    pub fn has_rows(&self, published: bool) -> bool {
        self.rows.iter().any(|row| row.is_published() == published)
    }
}

/// One figure from three sources.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// A cell for each of [`Study::header`].
    pub names: Vec<String>,
    /// What the paper prints; empty if nothing.
    pub paper: String,
    /// What its authors' released runs give; likewise.
    pub released: String,
    /// Ours as text.
    pub ours: String,
    /// Ours, if it is a number.
    pub spread: Option<Spread>,
}

impl Comparison {
    /// Our figure alone.
    pub fn new(names: Vec<String>, spread: Option<Spread>) -> Self {
        Self { names, ours: spread.as_ref().map_or("-".into(), Spread::to_string), spread, ..Self::default() }
    }

    /// Whether there is a published figure to compare with.
    pub fn is_published(&self) -> bool {
        !(self.paper.is_empty() && self.released.is_empty())
    }
}
