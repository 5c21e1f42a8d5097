//! What has been measured of a candidate, as plain numbers. It is all that the policy sees of the data.

use causalrep_metrics::Dependence;

use crate::linear::Duel;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Evidence {
    pub finding: Finding,
    /// How many two-valued directions were in use before this one was weighed.
    pub adopted_before: usize,
    /// Whether another factor says the same thing better.
    pub is_superseded: bool,
    /// Whether it was found by an audited model's predictions, in place of the label.
    pub is_from_predictions: bool,
    /// The share of rows whose label it all but decides. Measured only if it would otherwise be used.
    pub without_overlap: Option<f64>,
    /// Whether it says no more of the label than chance would.
    pub is_unlinked: bool,
    /// For groups within the classes: the share of resamples in which adjusting won the contest.
    pub contest: Option<f64>,
    /// How a model that was trained against it did.
    pub trial: Option<Trial>,
    pub instruction: Option<Instruction>,
    /// The words or columns that it rests on. Measured once the factors have their numbers, so it changes none.
    pub loadings: Option<Loadings>,
}

impl Evidence {
    /// The share of resamples in which adjusting beat the plain model.
    pub fn steadiness(&self) -> Option<f64> {
        self.contest.or(self.trial.map(|trial| trial.against_plain.steadiness))
    }

    /// As its source leaves it.
    pub fn of(finding: Finding) -> Self {
        Self {
            finding,
            adopted_before: 0,
            is_superseded: false,
            is_from_predictions: false,
            without_overlap: None,
            is_unlinked: false,
            contest: None,
            trial: None,
            instruction: None,
            loadings: None,
        }
    }
}

/// What a source measured.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Finding {
    /// A factor model's leading directions.
    Leading {
        /// The ratio of eigenvalues that sets them apart from the rest.
        gap: f64,
        directions: usize,
        is_ppca: bool,
        /// The clusters that stand in for them, if any do.
        clusters: Option<Separation>,
    },
    /// The principal directions that a predictive check chose.
    Predictive,
    TwoValued(Split, RemovalCost),
    /// A column of a table that the config does not name.
    Column,
    /// A column that the config names.
    Observed,
    Topics,
    Errors {
        /// The Mahalanobis distance between its farthest groups.
        apart: f64,
    },
    WithinClass {
        /// The same, between its nearest.
        apart: f64,
    },
    /// The config describes it by words, a pattern or phrases.
    Described {
        /// Whether some inputs merely repeat it.
        has_inputs: bool,
    },
}

/// A model that was trained against a factor, on held-out rows under weights that leave the factor no use.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Trial {
    /// Its lead over a constant, in standard errors.
    pub over_chance: f64,
    pub against_plain: Duel,
    /// Whether a tie keeps the factor. Leaving out a mark pays even where no training row could show it. Clear
    /// clusters are evidence in themselves, a contest decides on groups, and the config may have asked for its source.
    pub is_favoured: bool,
}

/// What a discrete factor rests on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Loadings {
    Words {
        /// How many words come with it, nearly always.
        block: usize,
    },
    Columns {
        /// How many it explains a good part of.
        followers: usize,
        /// Whether the nearest one takes exactly two values,
        is_two_valued: bool,
        /// and whether another is its opposite.
        is_one_hot: bool,
        /// How many take two values and are no copy of that one.
        other_two_valued: usize,
    },
}

/// How well some clusters stand in for the directions that they were fitted to.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Separation {
    /// The expected share of rows in the wrong cluster, against always guessing the largest.
    pub uncertainty: f64,
    /// The share of the directions' variance that lies between the clusters.
    pub explained: f64,
}

/// How a direction splits the rows in two.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Split {
    /// 1 for exactly two values and 3 for a normal variable; the worse of fitted and held-out rows.
    pub index: f64,
    /// Its R² with the label.
    pub link: f64,
    /// Whether it was fitted on the principal directions, and not on a few inputs.
    pub is_broad: bool,
    /// Whether the inputs take values between black and white.
    pub among_greys: bool,
}

/// What it would take to leave out the inputs that show a two-valued factor.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct RemovalCost {
    /// How many inputs are tied to it; in text, how many single words.
    pub tied: usize,
    /// Given the factor, their share of what all inputs say of the label.
    pub lost_signal: f64,
    /// Given the factor, their share of all inputs' variance.
    pub lost_variance: f64,
    /// How well the other inputs still predict it. Not measured if the loss is too large anyway, or if
    /// no input, or every input, would go.
    pub leak: Option<Dependence>,
}

/// What the config says of a factor.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Instruction {
    Keep,
    Drop,
}
