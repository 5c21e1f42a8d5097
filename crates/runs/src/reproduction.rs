//! `reproduction.json`: the paper's figures beside ours.

use serde::{Deserialize, Serialize};

pub use crate::claim::{Claim, ClaimStatus, Measured, Support, Test};
use crate::plot::{Panel, Scatter};
use crate::summary::Spread;

/// Every study that has been run in a folder.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reproduction {
    /// The version of this format.
    pub format: u32,
    /// Every claim of the paper's experiments, in its order.
    #[serde(default)]
    pub claims: Vec<Claim>,
    /// Likewise.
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
    /// The name and the page of each variant of that sweep.
    #[serde(default)]
    pub other_pages: Vec<[String; 2]>,
    /// Some of the autoencoders that it trained.
    #[serde(default)]
    pub codes: Vec<CodeView>,
}

/// What there is to see of a code of images.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CodeView {
    /// What it is a code of.
    pub title: String,
    /// Pairs of its latents.
    pub supports: Vec<Scatter>,
    /// What moving each latent alone does.
    pub traversals: Vec<Strip>,
}

/// Images side by side.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Strip {
    /// What they are.
    pub caption: String,
    /// How many there are.
    pub images: usize,
    /// All in one file.
    pub png_base64: String,
}

impl Reproduction {
    /// What became of the claims, and the next step.
    pub fn brief(&self) -> crate::Brief {
        let is_whole = |study: &Study| study.not_run.is_empty() && study.failures == 0;
        let next = match self.studies.iter().all(is_whole) {
            false => "give `--data` the datasets that are missing, and `--retry` any runs that failed",
            true if self.studies.iter().any(|study| study.size.starts_with("quick")) => {
                "add `--full`, since the quick size has too few seeds or steps to settle a claim"
            }
            true => "read each study's note on how its protocol differs from the paper's",
        };
        crate::Brief::new([Claim::tally(&self.claims)], next)
    }
}

impl Study {
    /// The one whose names, joined with ", ", are `name`.
    pub fn row(&self, name: &str) -> Option<&Comparison> {
        self.rows.iter().find(|row| row.names.join(", ") == name)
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
