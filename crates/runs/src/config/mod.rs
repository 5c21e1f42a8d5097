//! The keys of a config and their defaults. `docs/config.md` is the reference.

mod auto;
mod autoencoders;
mod check;
mod data;
mod declare;
mod features;
mod load;
mod method;
mod one_or_more;
mod pinpointer;
mod rivals;
mod schema;
mod source;
mod suggest;
pub mod sweep;
mod views;

pub use auto::Auto;
pub use autoencoders::{
    Decoder, Disentangling, Likelihood, Penalty, RecipeKind, SupportPenalty, SupportVae, Vae, VaeKind,
};
pub use data::{ColorFollows, Corpus, Data, DataKind, Folds, Sampling, Shortcut, Task};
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
        format: u32 = 1,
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
        /// The `support-vae` method.
        support_vae: SupportVae = SupportVae::default(),
    }
}

impl Config {
    /// The latest version. It differs from 1 only in how rows are prepared for a pretrained encoder, so only a
    /// config with one is given it.
    pub const FORMAT: u32 = 2;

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
                &["disentangling", "penalty", "support_vae", "data.factors", "vae.scoring_seconds"],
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
                    "data.split",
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

    /// This config, to go on with a run that stored `begun`. A run keeps its format and its backend, and one from before
    /// `training.cross_validate`, `data.group_copies` or `[disentangling]` keeps the defaults of its time.
    #[must_use]
    pub fn resuming(&self, begun: &Self) -> Self {
        let mut config = self.clone();
        config.format = self.format.min(begun.format);
        if self.backend == Backend::Auto {
            config.backend = begun.backend;
        }
        // Until they were bounded by the last hidden layer, each class had a feature.
        let widest = begun.representation.hidden_widths().last().map(|&width| width.max(20));
        if widest.is_some() && begun.representation.features > widest {
            config.representation.features = self.representation.features.or(begun.representation.features);
        }
        if begun.data.group_copies.is_none() && self.data.kind.reads_files() {
            config.data.group_copies.get_or_insert(false);
            config.data.is_format_1 = true;
        }
        if begun.disentangling.recipe.is_none() && self.disentangles() {
            config.resume_published(begun);
        }
        if begun.training.cross_validate.is_none() && !self.disentangles() {
            config.training.cross_validate.get_or_insert(false);
            config.objective.erase.get_or_insert(false);
            if self.objective.balance == Balance::Auto {
                config.objective.balance = Balance::None;
            }
        }
        config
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
