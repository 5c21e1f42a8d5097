//! `[pinpointer]`

use std::fmt;
use std::path::PathBuf;

use super::check::{Checked, distinct, require, within};
use super::{Auto, OneOrMore, choices, section};

const MAX_WORDS: usize = 10_000;
const MAX_PHRASES: usize = 32;

section! {
    /// `[pinpointer]`
    Pinpointer {
        /// Where shortcuts are looked for.
        kind: OneOrMore<PinpointerKind> = OneOrMore(vec![PinpointerKind::Auto]),
        /// How many leading directions the confounder is made from.
        directions: Auto = Auto(None),
        /// How many values those directions take; 1 keeps them continuous.
        clusters: Auto = Auto(None),
        /// The number of topics.
        topics: usize = 10,
        /// The observed confounders.
        columns: OneOrMore<String> = OneOrMore(Vec::new()),
        /// Keep their values on this many rows only.
        labelled_rows: Option<usize> = None,
        /// The shortcut is that a text has one of these words or phrases.
        words: OneOrMore<String> = OneOrMore(Vec::new()),
        /// The shortcut is that a text matches this regular expression.
        pattern: Option<String> = None,
        /// The shortcut is which of these describes an image best.
        phrases: Vec<String> = Vec::new(),
        /// The SigLIP model that reads `phrases` and names shortcuts in photographs, or "none".
        namer: String = Pinpointer::NAMER.into(),
        /// A file of words, one on a line, from which those names are chosen.
        word_list: Option<PathBuf> = None,
        /// Candidates to adjust for whatever the evidence, by their names or numbers in the report.
        shortcuts: OneOrMore<FactorId> = OneOrMore(Vec::new()),
        /// Candidates never to adjust for.
        causes: OneOrMore<FactorId> = OneOrMore(Vec::new()),
        /// Whatever the search adopts is a shortcut, so the verdict need not warn of what adjusting for it costs.
        confirmed: bool = false,
    }
}

impl Pinpointer {
    /// The default `namer`.
    pub const NAMER: &str = "google/siglip-base-patch16-224";

    /// Whether `namer` is a model.
    pub fn has_namer(&self) -> bool {
        !self.namer.eq_ignore_ascii_case("none")
    }

    /// Each key that settles candidates, whether it calls them shortcuts, and those candidates.
    pub fn instructions(&self) -> [(&'static str, bool, &[FactorId]); 2] {
        [("pinpointer.shortcuts", true, &self.shortcuts), ("pinpointer.causes", false, &self.causes)]
    }

    /// Whether it has `words` or a `pattern`.
    pub fn searches_texts(&self) -> bool {
        !self.words.is_empty() || self.pattern.is_some()
    }

    /// Whether `kind` names this source.
    pub fn uses(&self, kind: PinpointerKind) -> bool {
        self.kind.contains(&kind)
    }

    pub(super) fn check(&self) -> Checked {
        use PinpointerKind::{Mixture, Observed, Ppca, Vae};
        require("pinpointer.kind", !self.kind.is_empty(), "is empty; use \"none\" to adjust for nothing")?;
        distinct("pinpointer.kind", &self.kind)?;
        let models = [Vae, Ppca, Mixture].into_iter().filter(|&kind| self.uses(kind)).count();
        require("pinpointer.kind", models <= 1, "may have only one of \"vae\", \"ppca\" and \"mixture\"")?;
        let (observes, named) = (self.uses(Observed), !self.columns.is_empty());
        require("pinpointer.kind", named || !observes, "is \"observed\"; add `columns = [\"<name>\"]`")?;
        let unused = "is used only by `kind = \"observed\"`; add that, or remove this key";
        require("pinpointer.columns", observes || !named, unused)?;
        require("pinpointer.columns", self.columns.len() <= 16, "is too long; use at most 16")?;
        distinct("pinpointer.columns", &self.columns)?;
        if let Some(rows) = self.labelled_rows {
            require("pinpointer.labelled_rows", observes || !self.phrases.is_empty(), unused)?;
            within("pinpointer.labelled_rows", rows, 20..=100_000_000)?;
        }
        within("pinpointer.topics", self.topics, 2..=64)?;
        self.check_descriptions()?;
        self.check_instructions()
    }

    fn check_descriptions(&self) -> Checked {
        use PinpointerKind::{Phrases, Words};
        let has_words = self.searches_texts() || !self.uses(Words);
        require("pinpointer.kind", has_words, "is \"words\"; add `words = [\"<word>\"]` or a `pattern`")?;
        let has_phrases = !self.phrases.is_empty() || !self.uses(Phrases);
        require("pinpointer.kind", has_phrases, "is \"phrases\"; add `phrases`")?;
        let too_many = format!("is too long; use at most {MAX_WORDS}");
        require("pinpointer.words", self.words.len() <= MAX_WORDS, too_many)?;
        let count =
            format!("needs 2 to {MAX_PHRASES}, such as [\"a photo of a forest\", \"a photo of the sea\"]");
        require("pinpointer.phrases", self.phrases.len() != 1 && self.phrases.len() <= MAX_PHRASES, count)?;
        distinct("pinpointer.phrases", &self.phrases)?;
        let is_blank = self.phrases.iter().any(|phrase| phrase.trim().is_empty());
        require("pinpointer.phrases", !is_blank, "has an empty one; remove it")?;
        let is_unused = self.phrases.is_empty() && self.word_list.is_none();
        let needed = "is \"none\", but `phrases` and `word_list` need a model; remove one or the other";
        require("pinpointer.namer", self.has_namer() || is_unused, needed)
    }

    fn check_instructions(&self) -> Checked {
        for (key, _, factors) in self.instructions() {
            for factor in factors {
                if let FactorId::Number(number) = factor {
                    within(key, *number, 1..=100)?;
                }
            }
        }
        let is_twice = self.causes.iter().any(|cause| self.shortcuts.contains(cause));
        require("pinpointer.causes", !is_twice, "has a candidate that `shortcuts` has too; remove one")
    }
}

/// A candidate, as the config refers to it.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(untagged, expecting = "expected a candidate's name in quotes, or its number")]
pub enum FactorId {
    /// Its number in the report.
    Number(usize),
    /// Its name.
    Name(String),
}

impl fmt::Display for FactorId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Name(name) => write!(f, "{name:?}"),
        }
    }
}

choices! {
    /// `pinpointer.kind`
    PinpointerKind {
        /// Whichever of `ppca`, `two-valued` and `within-class` suit the data; for a table, candidates only.
        Auto,
        /// A variational autoencoder.
        Vae,
        /// Probabilistic PCA.
        Ppca,
        /// A Gaussian mixture on the principal directions: the confounder is always discrete.
        Mixture,
        /// The search for directions that take two values.
        TwoValued,
        /// A topic model.
        Topics,
        /// Columns of the data.
        Observed,
        /// The cross-fitted predictions of a simple model.
        Errors,
        /// No source.
        None,
        /// Broad clusters, and the groups inside each class that the plain model leans on.
        WithinClass,
        /// `words` or `pattern`, which need not be named here.
        Words,
        /// `phrases`, which need not be named here.
        Phrases,
    }
}
