//! The keys of a config and their defaults. `docs/config.md` is the reference.

mod auto;
mod check;
mod load;
mod suggest;

use std::fmt;
use std::path::PathBuf;

use serde::de::value::StringDeserializer;
use serde::{Deserialize, Deserializer, Serialize};

pub use auto::Auto;
pub use suggest::closest;

/// Declares a table of the config with each key's default beside it. Unknown keys are refused.
macro_rules! section {
    ($(#[$meta:meta])* $name:ident { $($(#[$key_meta:meta])* $key:ident: $kind:ty = $default:expr,)* }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields, expecting = "a table of keys")]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$key_meta])* pub $key: $kind,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($key: $default,)* }
            }
        }
    };
}

/// Declares a key's choices. They are written in kebab case, and read in any letter case.
macro_rules! choices {
    ($(#[$meta:meta])* $name:ident { $($(#[$choice_meta:meta])* $choice:ident,)* }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum $name { $($(#[$choice_meta])* $choice,)* }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                #[derive(Deserialize)]
                #[serde(rename_all = "kebab-case")]
                enum Exact { $($choice,)* }
                let word = String::deserialize(deserializer)?.to_lowercase();
                let exact = Exact::deserialize(StringDeserializer::<D::Error>::new(word))?;
                Ok(match exact { $(Exact::$choice => Self::$choice,)* })
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(f)
            }
        }
    };
}

section! {
    /// An experiment.
    Config {
        /// The version of this format.
        format: u32 = Config::FORMAT,
        /// Decides every random draw.
        seed: u64 = 0,
        /// Where to train.
        backend: Backend = Backend::Auto,
        /// What to train. The verdict is about `causal-rep`, so it is always among them.
        methods: Vec<Method> = vec![Method::CausalRep, Method::Erm, Method::Vae],
        /// The dataset.
        data: Data = Data::default(),
        /// How C is found.
        pinpointer: Pinpointer = Pinpointer::default(),
        /// The VAE of the `vae` pinpointer and the `vae` method.
        vae: Vae = Vae::default(),
        /// The network f, which the baselines share.
        representation: Representation = Representation::default(),
        /// The CAUSAL-REP loss.
        objective: Objective = Objective::default(),
        /// How f and the baselines are trained.
        training: Training = Training::default(),
        /// The prediction from f.
        readout: Readout = Readout::default(),
    }
}

impl Config {
    /// The version that this release writes.
    pub const FORMAT: u32 = 1;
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
    /// A way to get from images to predictions.
    Method {
        /// CAUSAL-REP as `[objective]` describes it.
        CausalRep,
        /// The same network, trained by cross-entropy.
        Erm,
        /// A logistic read-out on the VAE's code.
        Vae,
        /// A control: `erm` with CAUSAL-REP's row weights.
        ErmWeighted,
        /// A control: the paper's Eq 67 with no row weights.
        Eq67Unweighted,
    }
}

section! {
    /// `[data]`
    Data {
        /// The kind of dataset.
        kind: DataKind = DataKind::ColoredMnist,
        /// A folder in MNIST's layout.
        dir: Option<PathBuf> = None,
        /// The digits of each class.
        classes: Vec<Vec<u8>> = vec![vec![3], vec![8]],
        /// How often a training image has its class's colour.
        agreement: f64 = 0.9,
        /// How often a label is wrong.
        label_noise: f64 = 0.25,
        /// The side of an image in pixels.
        resolution: usize = 14,
        /// What the colour agrees with.
        color_follows: ColorFollows = ColorFollows::Label,
        /// More agreements to evaluate at.
        extra_agreements: Vec<f64> = Vec::new(),
    }
}

choices! {
    /// `data.kind`
    DataKind {
        /// MNIST with a colour as the shortcut.
        ColoredMnist,
    }
}

choices! {
    /// `data.color_follows`
    ColorFollows {
        /// The noisy label.
        Label,
        /// The digit's true class.
        Digit,
        /// Grey images.
        Nothing,
    }
}

section! {
    /// `[pinpointer]`
    Pinpointer {
        /// The factor model.
        kind: PinpointerKind = PinpointerKind::Vae,
        /// How many of its leading directions C is made from.
        directions: Auto = Auto(None),
        /// How many values C takes; 1 keeps it continuous.
        clusters: Auto = Auto(None),
    }
}

choices! {
    /// `pinpointer.kind`
    PinpointerKind {
        /// A variational autoencoder.
        Vae,
        /// Probabilistic PCA.
        Ppca,
        /// A Gaussian mixture on the principal directions: C is always discrete.
        Mixture,
    }
}

section! {
    /// `[vae]`
    Vae {
        /// The size of the code.
        latents: usize = 64,
        /// The encoder's hidden widths, which the decoder mirrors.
        hidden: Vec<usize> = vec![256],
        /// The variance of the Gaussian likelihood.
        variance: f64 = 0.05,
        /// Gradient steps.
        steps: usize = 400,
        /// Rows in a step.
        batch_size: usize = 128,
        /// Adam's step size.
        learning_rate: f64 = 0.002,
    }
}

section! {
    /// `[representation]`
    Representation {
        /// The family of networks.
        kind: RepresentationKind = RepresentationKind::Conv,
        /// The channels of each convolution.
        channels: Vec<usize> = vec![32, 32],
        /// The widths of the dense layers; the default depends on `kind`.
        hidden: Option<Vec<usize>> = None,
        /// The number of features.
        features: usize = 20,
    }
}

impl Representation {
    /// `hidden`, or its default for this kind.
    pub fn hidden_widths(&self) -> Vec<usize> {
        self.hidden.clone().unwrap_or_else(|| match self.kind {
            RepresentationKind::Conv => vec![64],
            RepresentationKind::Mlp => vec![256, 256],
        })
    }
}

choices! {
    /// `representation.kind`
    RepresentationKind {
        /// Strided convolutions, then dense layers.
        Conv,
        /// Dense layers.
        Mlp,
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
