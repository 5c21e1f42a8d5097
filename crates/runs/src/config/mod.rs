//! The keys of a config and their defaults. `docs/config.md` is the reference.

mod auto;
mod autoencoders;
mod check;
mod data;
mod declare;
mod features;
pub(crate) mod keys;
mod load;
mod method;
mod one_or_more;
mod overrides;
mod paths;
mod pinpointer;
mod rivals;
mod schema;
mod source;
mod suggest;
pub mod sweep;
mod views;

pub use auto::Auto;
pub use autoencoders::{Decoder, Disentangling, Likelihood, Penalty, RecipeKind, Vae, VaeKind};
pub use causalrep_data::pictures::Fit;
pub use causalrep_data::table::{ColumnSchema, ColumnType};
pub use data::{
    ColorFollows, ColumnEntry, Corpus, Data, DataKind, Describe, Folds, Precision, Sampling, Shortcut, Task,
};
use declare::{choices, section};
pub use features::{
    Balance, Form, Objective, Readout, ReadoutKind, Representation, RepresentationKind, Training,
};
pub use method::Method;
pub use one_or_more::OneOrMore;
pub use pinpointer::{FactorId, Pinpointer, PinpointerKind};
pub use rivals::Rivals;
pub use suggest::closest;
pub use views::Views;

section! {
    /// An experiment.
    Config {
        /// The version of this format.
        format: u32 = crate::format::CONFIG,
        /// Decides every random draw.
        seed: u64 = 0,
        /// Where to train.
        backend: Backend = Backend::Auto,
        /// Whether features are learnt from views of each row, and labels reach only the linear head.
        unsupervised: bool = false,
        /// What to train: `causal-rep` and its baselines, or autoencoders alone.
        methods: Option<Vec<Method>> = None,
        /// The dataset.
        #[serde(serialize_with = "data::own_keys")]
        data: Data = Data::default(),
        /// How the confounder is found.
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
        /// How autoencoders train.
        disentangling: Disentangling = Disentangling::default(),
        /// The penalties of the published autoencoders.
        penalty: Penalty = Penalty::default(),
        /// What the report shows.
        report: Report = Report::default(),
        /// Whether it was written with a key of the network, and with no `training.cross_validate`.
        #[doc(hidden)]
        #[serde(skip)]
        sets_network: bool = false,
        /// What its run should say of how it was read.
        #[doc(hidden)]
        #[serde(skip)]
        notes: Vec<String> = Vec::new(),
    }
}

section! {
    /// `[report]`
    Report {
        /// Whether it quotes rows: their texts, pictures and keys.
        examples: bool = true,
    }
}

impl Config {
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
                    "data.weights",
                    "data.folds",
                ],
                "is read only by \"causal-rep\"; remove it (autoencoders read [vae] and `data.factors`)",
            ),
            (
                !disentangles,
                &["disentangling", "penalty", "data.factors", "vae.scoring_seconds"],
                "is read only by autoencoders; remove it, or set `methods = [\"box-vae\"]`",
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
                &[
                    "readout",
                    "data.test",
                    "data.eval",
                    "data.test_share",
                    "data.groups",
                    "data.weights",
                    "data.folds",
                ],
                "needs a label; remove it, or set `data.label` (or `data.task`, if folders give the classes)",
            ),
        ];
        let foreign = lists.into_iter().filter(|(applies, ..)| *applies);
        foreign.flat_map(|(_, keys, advice)| keys.iter().map(move |&key| (key, advice))).collect()
    }

    /// `training.cross_validate`, or else what the keys that were set imply. `None` leaves it to the data.
    pub fn cross_validate(&self) -> Option<bool> {
        let Representation { kind, hidden, features, .. } = &self.representation;
        let names_network = !matches!(kind, RepresentationKind::Auto | RepresentationKind::Linear);
        // These show that they are set in a config that was changed in code, too.
        let is_set = hidden.is_some() || features.is_some() || self.objective.weighted.is_some();
        let is_off = self.sets_network || is_set || names_network || self.bars_cross_validation().is_some();
        self.training.cross_validate.or(is_off.then_some(false))
    }

    /// `data.words`, or its default. Only a linear model that is tuned on labels weighs words against an embedding.
    pub fn keeps_words(&self) -> bool {
        let is_suited =
            !self.disentangles() && self.cross_validate() != Some(false) && self.training.encoder_blocks == 0;
        self.data.encoder.is_some() && self.data.kind.reads_text() && self.data.words.unwrap_or(is_suited)
    }

    /// The setting, if any, that no cross-validated linear model can follow.
    pub(crate) fn bars_cross_validation(&self) -> Option<String> {
        let (form, kind) = (self.objective.form, self.representation.kind);
        match kind {
            _ if self.unsupervised => Some("unsupervised = true".into()),
            _ if !self.objective.is_weighted() => Some("objective.weighted = false".into()),
            _ if form != Form::PartialR2 => Some(format!("objective.form = \"{form}\"")),
            RepresentationKind::Convex | RepresentationKind::Subset => {
                Some(format!("representation.kind = \"{kind}\""))
            }
            _ => None,
        }
    }

    /// The same without what only the verdict reads, for telling whether two configs train alike.
    #[must_use]
    pub fn as_trained(&self) -> Self {
        let mut config = self.clone();
        config.pinpointer.confirmed = false;
        config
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
        table.insert("format".into(), crate::format::CONFIG.into());
        match self.cross_validate() {
            Some(choice) => keys::insert(&mut table, "training.cross_validate", choice.into()),
            // Written out, a default would count as set when it is read again.
            None => {
                let usual = toml::Table::try_from(Self::default())?;
                for key in keys::NETWORK_KEYS {
                    if keys::get(&table, key) == keys::get(&usual, key) {
                        keys::remove(&mut table, key);
                    }
                }
            }
        }
        let idle = (!self.methods().iter().any(|method| method.is_rival())).then_some("rivals");
        for key in self.foreign_keys().into_iter().map(|(key, _)| key).chain(idle) {
            keys::remove(&mut table, key);
        }
        Ok(table)
    }
}

choices! {
    /// Where tensors live.
    Backend {
        /// A real GPU if there is one and the work is large, else `cpu`.
        Auto,
        /// The fastest CPU backend.
        Cpu,
        /// burn-ndarray.
        Ndarray,
        /// burn-wgpu, on any adapter.
        Gpu,
    }
}
