//! The keys of a config and their defaults. `docs/config.md` is the reference.

mod auto;
mod autoencoders;
mod check;
mod data;
mod declare;
mod load;
mod method;
mod one_or_more;
mod rivals;
mod schema;
mod source;
mod suggest;
pub mod sweep;
mod views;

pub use auto::Auto;
pub use autoencoders::{Likelihood, Penalty, SupportPenalty, SupportVae, Vae, VaeKind};
pub use data::{ColorFollows, Corpus, Data, DataKind, Sampling, Shortcut, Task};
use declare::{choices, section};
pub use method::Method;
pub use one_or_more::OneOrMore;
pub use rivals::Rivals;
pub use suggest::closest;
pub use views::Views;

section! {
    /// An experiment.
    Config {
        /// The version of this format.
        format: u32 = Config::FORMAT,
        /// Decides every random draw.
        seed: u64 = 0,
        /// Where to train.
        backend: Backend = Backend::Auto,
        /// Whether features are learnt from views of each row, and labels reach only the read-out.
        unsupervised: bool = false,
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
        /// How an unsupervised run changes its rows.
        views: Views = Views::default(),
        /// JTT, EIIL, XRM, GroupDRO and DFR.
        rivals: Rivals = Rivals::default(),
        /// The penalties of the published autoencoders.
        penalty: Penalty = Penalty::default(),
        /// The `support-vae` method.
        support_vae: SupportVae = SupportVae::default(),
    }
}

impl Config {
    /// The version that this release writes.
    pub const FORMAT: u32 = 1;

    /// The sections and keys that only other kinds of run read, and what to say if one is written.
    fn foreign_keys(&self) -> Vec<(&'static str, &'static str)> {
        let (disentangles, unsupervised) = (self.disentangles(), self.unsupervised);
        let lists: [(bool, &[&str], &str); 5] = [
            (
                disentangles,
                &[
                    "pinpointer",
                    "representation",
                    "objective",
                    "training",
                    "readout",
                    "rivals",
                    "data.groups",
                    "data.task",
                ],
                "is read only by \"causal-rep\"; remove it (autoencoders read [vae] and `data.factors`)",
            ),
            (
                !disentangles,
                &["penalty", "support_vae", "data.factors", "vae.scoring_seconds"],
                "is read only by autoencoders; remove it, or set `methods = [\"support-vae\"]`",
            ),
            (
                !unsupervised,
                &["views"],
                "is read only with `unsupervised = true`; add that, or remove this key",
            ),
            (
                unsupervised,
                &["rivals", "training.shift", "training.flip"],
                "is not read with `unsupervised = true`; remove it (rows are changed as [views] says)",
            ),
            (
                self.lacks_labels(),
                &["readout", "data.test", "data.eval", "data.test_share", "data.groups"],
                "needs a label; remove it, or set `data.label` (or `data.task`, if folders give the classes)",
            ),
        ];
        let foreign = lists.into_iter().filter(|(applies, ..)| *applies);
        foreign.flat_map(|(_, keys, advice)| keys.iter().map(move |&key| (key, advice))).collect()
    }

    /// The text of the config that a run stores.
    pub fn resolved(&self) -> Result<String, crate::ConfigError> {
        self.to_toml().map_err(|error| crate::ConfigError::at("config", error.to_string()))
    }

    /// Every key that the run reads, as TOML.
    pub(crate) fn to_toml(&self) -> Result<String, toml::ser::Error> {
        toml::to_string(&self.to_table()?)
    }

    pub(crate) fn to_table(&self) -> Result<toml::Table, toml::ser::Error> {
        let mut table = toml::Table::try_from(self)?;
        let idle = (!self.methods().iter().any(|method| method.is_rival())).then_some("rivals");
        for key in self.foreign_keys().into_iter().map(|(key, _)| key).chain(idle) {
            match key.split_once('.') {
                Some((section, key)) => {
                    table.get_mut(section).and_then(|keys| keys.as_table_mut()?.remove(key))
                }
                None => table.remove(key),
            };
        }
        Ok(table)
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
        /// Whether rows are weighted by P(y) / P(y | C): by default yes, unless the label is a number and C is observed.
        weighted: Option<bool> = None,
        /// The largest weight of a row.
        max_weight: f64 = 50.0,
        /// Whether a two-valued factor's own inputs are kept out of f.
        remove: bool = true,
    }
}

impl Objective {
    /// `weighted`, or its usual default.
    pub fn is_weighted(&self) -> bool {
        self.weighted.unwrap_or(true)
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
