//! The keys of a config and their defaults. `docs/config.md` is the reference.

mod auto;
mod autoencoders;
mod check;
mod data;
mod declare;
mod load;
mod one_or_more;
mod source;
mod suggest;
pub mod sweep;

pub use auto::Auto;
pub use autoencoders::{Likelihood, Penalty, SupportPenalty, SupportVae, Vae, VaeKind};
pub use data::{ColorFollows, Corpus, Data, DataKind, Sampling, Shortcut, Task};
use declare::{choices, section};
pub use one_or_more::OneOrMore;
pub use suggest::closest;

section! {
    /// An experiment.
    Config {
        /// The version of this format.
        format: u32 = Config::FORMAT,
        /// Decides every random draw.
        seed: u64 = 0,
        /// Where to train.
        backend: Backend = Backend::Auto,
        /// What to train: `causal-rep` and its baselines, or autoencoders alone.
        methods: Option<Vec<Method>> = None,
        /// The dataset.
        #[serde(serialize_with = "data::own_keys")]
        data: Data = Data::default(),
        /// How C is found.
        pinpointer: Pinpointer = Pinpointer::default(),
        /// The VAE of the `vae` pinpointer, and of every method that is one.
        vae: Vae = Vae::default(),
        /// The network f, which the baselines share.
        representation: Representation = Representation::default(),
        /// The CAUSAL-REP loss.
        objective: Objective = Objective::default(),
        /// How f and the baselines are trained.
        training: Training = Training::default(),
        /// The prediction from f.
        readout: Readout = Readout::default(),
        /// The penalties of the published autoencoders.
        penalty: Penalty = Penalty::default(),
        /// The `support-vae` method.
        support_vae: SupportVae = SupportVae::default(),
    }
}

impl Config {
    /// The version that this release writes.
    pub const FORMAT: u32 = 1;

    /// `methods`, or its default for this kind of data.
    pub fn methods(&self) -> Vec<Method> {
        self.methods.clone().unwrap_or_else(|| match self.data.kind {
            DataKind::ColoredMnist => vec![Method::CausalRep, Method::Erm, Method::Vae],
            kind if kind.has_factors() => vec![Method::SupportVae, Method::Vae],
            _ => vec![Method::CausalRep, Method::Erm],
        })
    }

    /// Whether the run trains autoencoders on unlabelled rows, and not CAUSAL-REP on labelled ones.
    pub fn disentangles(&self) -> bool {
        !self.methods().contains(&Method::CausalRep)
    }

    /// The sections and `[data]` keys that only the other kind of run reads.
    fn foreign_keys(&self) -> &'static [&'static str] {
        if self.disentangles() {
            &["pinpointer", "representation", "objective", "training", "readout", "data.groups", "data.task"]
        } else {
            &["penalty", "support_vae", "data.factors", "vae.scoring_seconds"]
        }
    }

    /// The text of the config that a run stores.
    pub fn resolved(&self) -> Result<String, crate::ConfigError> {
        self.to_toml().map_err(|error| crate::ConfigError::at("config", error.to_string()))
    }

    /// Every key that the run reads, as TOML.
    pub(crate) fn to_toml(&self) -> Result<String, toml::ser::Error> {
        let mut table = toml::Table::try_from(self)?;
        for key in self.foreign_keys() {
            match key.split_once('.') {
                Some((section, key)) => {
                    table.get_mut(section).and_then(|keys| keys.as_table_mut()?.remove(key))
                }
                None => table.remove(*key),
            };
        }
        toml::to_string(&table)
    }
}

choices! {
    /// Where tensors live.
    Backend {
        /// A real GPU if there is one, else `cpu`.
        Auto,
        /// The fastest CPU backend.
        Cpu,
        /// burn-ndarray.
        Ndarray,
        /// burn-wgpu, on any adapter.
        Gpu,
    }
}

choices! {
    /// A way to get from inputs to predictions, or to a code.
    Method {
        /// CAUSAL-REP as `[objective]` describes it.
        CausalRep,
        /// The same network, trained by cross-entropy or squared error.
        Erm,
        /// Logistic or linear regression on the inputs as they are.
        Linear,
        /// A plain VAE; beside `causal-rep`, with a read-out on its code.
        Vae,
        /// A control: `erm` with CAUSAL-REP's row weights.
        ErmWeighted,
        /// A control: the paper's Eq 67 with no row weights.
        Eq67Unweighted,
        /// A VAE whose KL term weighs more (Higgins et al. 2017).
        BetaVae,
        /// A VAE less the total correlation that a critic finds (Kim and Mnih 2018).
        FactorVae,
        /// A VAE less the total correlation of each batch (Chen et al. 2018).
        BetaTcvae,
        /// The paper's Algorithm 3.
        IossVae,
        /// A VAE with the pairwise Hausdorff penalty (Roth et al. 2023).
        Hfs,
        /// A VAE fitted to the support of the data, as `[support_vae]` describes it.
        SupportVae,
    }
}

impl Method {
    /// Whether it trains without labels.
    pub fn is_autoencoder(self) -> bool {
        !matches!(self, Self::CausalRep | Self::Erm | Self::Linear | Self::ErmWeighted | Self::Eq67Unweighted)
    }
}

section! {
    /// `[pinpointer]`
    Pinpointer {
        /// The sources of C.
        kind: OneOrMore<PinpointerKind> = OneOrMore(vec![PinpointerKind::Auto]),
        /// How many leading directions of a factor model C is made from.
        directions: Auto = Auto(None),
        /// How many values those directions take; 1 keeps them continuous.
        clusters: Auto = Auto(None),
        /// The number of topics.
        topics: usize = 10,
        /// The observed confounders.
        columns: OneOrMore<String> = OneOrMore(Vec::new()),
        /// Keep their values on this many rows only.
        labelled_rows: Option<usize> = None,
        /// Factors to adjust for whatever the evidence, by their numbers in the report.
        keep: OneOrMore<usize> = OneOrMore(Vec::new()),
        /// Factors never to adjust for.
        drop: OneOrMore<usize> = OneOrMore(Vec::new()),
    }
}

impl Pinpointer {
    /// Whether `kind` names this source.
    pub fn uses(&self, kind: PinpointerKind) -> bool {
        self.kind.contains(&kind)
    }
}

choices! {
    /// `pinpointer.kind`
    PinpointerKind {
        /// `ppca` and `two-valued`; for a table, candidates only.
        Auto,
        /// A variational autoencoder.
        Vae,
        /// Probabilistic PCA.
        Ppca,
        /// A Gaussian mixture on the principal directions: C is always discrete.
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
    }
}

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
        /// Whether rows are weighted by P(y) / P(y | C).
        weighted: bool = true,
        /// The largest weight of a row.
        max_weight: f64 = 50.0,
        /// Whether a two-valued factor's own inputs are kept out of f.
        remove: bool = true,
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
