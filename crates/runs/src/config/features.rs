//! How f is shaped, scored, trained and read out.

use super::{choices, section};

section! {
    /// `[representation]`
    Representation {
        /// The family of networks.
        kind: RepresentationKind = RepresentationKind::Auto,
        /// The channels of each convolution.
        channels: Vec<usize> = vec![32, 32],
        /// The widths of the dense layers; the default depends on `kind`.
        hidden: Option<Vec<usize>> = None,
        /// The number of features; the default depends on `kind`.
        features: Option<usize> = None,
    }
}

impl Representation {
    /// `hidden`, or its default for this kind.
    pub fn hidden_widths(&self) -> Vec<usize> {
        match self.kind {
            RepresentationKind::Conv => self.hidden.clone().unwrap_or_else(|| vec![64]),
            RepresentationKind::Mlp | RepresentationKind::Auto => {
                self.hidden.clone().unwrap_or_else(|| vec![256, 256])
            }
            _ => Vec::new(),
        }
    }

    /// Whether a plain network of this kind is one linear map.
    pub fn is_one_layer(&self) -> bool {
        self.hidden_widths().is_empty() && (self.kind != RepresentationKind::Conv || self.channels.is_empty())
    }

    /// `features`, or its default for this kind and this many columns of outcomes.
    pub fn feature_count(&self, outcomes: usize) -> usize {
        // Linear features beyond one for each outcome could only be copies.
        self.features.unwrap_or(if self.kind == RepresentationKind::Linear {
            outcomes
        } else {
            outcomes.max(20)
        })
    }
}

choices! {
    /// `representation.kind`
    RepresentationKind {
        /// `conv` for images, `linear` for text and embeddings, else `mlp`.
        Auto,
        /// Strided convolutions, then dense layers.
        Conv,
        /// Dense layers.
        Mlp,
        /// One linear map.
        Linear,
        /// Convex combinations of the inputs: the paper's Eq 27.
        Convex,
        /// A selection of the inputs: the paper's Eq 28.
        Subset,
    }
}

section! {
    /// `[objective]`
    Objective {
        /// The score to maximise.
        form: Form = Form::PartialR2,
        /// Added to the mean Gram matrix of the standardised features.
        ridge: f64 = 1.0,
        /// λ: the strength of the R² penalty.
        positivity: f64 = 1.0,
        /// α: the strength of the L2 penalty.
        l2: f64 = 5e-5,
        /// Whether rows are weighted by P(label) / P(label | confounder): yes, except for a number with an observed one.
        weighted: Option<bool> = None,
        /// The largest weight of a row.
        max_weight: f64 = 50.0,
        /// Whether a two-valued factor's own inputs are kept out of f.
        remove: bool = true,
        /// Whether a factor's direction is projected out of dense inputs: by default for embeddings, unless that costs accuracy.
        erase: Option<bool> = None,
        /// Whether each class counts equally.
        balance: Balance = Balance::Auto,
    }
}

impl Objective {
    /// `weighted`, or its usual default.
    pub fn is_weighted(&self) -> bool {
        self.weighted.unwrap_or(true)
    }
}

choices! {
    /// `objective.balance`
    Balance {
        /// As `classes` for a model that adjusts for a shortcut, else as `none`.
        Auto,
        /// Each class counts equally.
        Classes,
        /// Each class counts by its size.
        None,
    }
}

choices! {
    /// `objective.form`
    Form {
        /// −½ log(1 − partial R²).
        PartialR2,
        /// The paper's Eq 67.
        Eq67,
        /// The paper's Eq 21.
        Eq21,
        /// The paper's Eq 20, by alternating steps.
        Softmax,
    }
}

section! {
    /// `[training]`
    Training {
        /// The most gradient steps.
        steps: usize = 3000,
        /// Rows in a step.
        batch_size: usize = 128,
        /// Adam's step size.
        learning_rate: f64 = 0.003,
        /// The largest random shift of a training image, in pixels.
        shift: usize = 1,
        /// Whether half of the training images are mirrored left to right.
        flip: bool = false,
        /// The decay of the running average of the weights.
        averaging: f64 = 0.99,
        /// The share of training rows held out for early stopping.
        validation_share: f64 = 0.2,
        /// Steps between validations.
        check_every: usize = 100,
        /// Validations without a gain before stopping.
        patience: usize = 5,
        /// Whether cross-validation tunes a linear model, and chooses between it and any hidden layers. By default
        /// yes, except for pixels and where the config sets a key of the network or its loss.
        cross_validate: Option<bool> = None,
        /// How many of the pretrained encoder's last blocks are then fine-tuned.
        encoder_blocks: usize = 0,
        /// The most steps of that.
        encoder_steps: usize = 300,
        /// Its learning rate.
        encoder_learning_rate: f64 = 1e-4,
    }
}

section! {
    /// `[readout]`
    Readout {
        /// The model of the label given f.
        kind: ReadoutKind = ReadoutKind::Logistic,
        /// Its penalty, on standardised features.
        ridge: f64 = 0.1,
    }
}

choices! {
    /// `readout.kind`
    ReadoutKind {
        /// Least squares on one-hot labels.
        Linear,
        /// Multinomial logistic regression.
        Logistic,
    }
}
