//! What has been measured of a candidate, as plain numbers. It is all that the policy sees of the data.

use causalrep_metrics::Dependence;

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
    /// What a model trained against it added to it. Kept only for the factor that is blamed for a failure.
    pub signal: Option<Dependence>,
    pub instruction: Option<Instruction>,
    /// The words or columns that it rests on. Measured once the factors have their numbers, so it changes none.
    pub loadings: Option<Loadings>,
}

impl Evidence {
    /// As its source leaves it.
    pub fn of(finding: Finding) -> Self {
        Self {
            finding,
            adopted_before: 0,
            is_superseded: false,
            is_from_predictions: false,
            without_overlap: None,
            signal: None,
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
    /// With how its commonest value lies apart from the others, unless that is one class and no more.
    Errors(Option<Grouping>),
    WithinClass(Grouping),
    /// The config describes it by words, a pattern or phrases.
    Described {
        /// Whether some inputs merely repeat it.
        has_inputs: bool,
    },
}

/// How two groups lie within the classes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Grouping {
    /// The Mahalanobis distance between them.
    pub apart: f64,
    /// The rows in the middle third of the way between them, as a share of the smaller group.
    pub crowding: f64,
    /// Their multiple correlation with the label,
    pub correlation: f64,
    /// and that in standard errors.
    pub correlation_z: f64,
    /// The rows that disagree with their label. For two classes, the smallest cell of class and group.
    pub least: usize,
    /// How surely anything but they and earlier groups tells the classes apart, in standard errors.
    pub other_signal_z: f64,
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
