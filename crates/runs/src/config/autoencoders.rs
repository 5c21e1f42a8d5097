//! `[vae]`, `[disentangling]` and `[penalty]`.

use super::{Config, Method, choices, section};

section! {
    /// `[vae]`. The defaults are those beside `causal-rep`; a run of autoencoders alone has others.
    Vae {
        /// The family of networks.
        kind: VaeKind = VaeKind::Mlp,
        /// The size of the code.
        latents: usize = 64,
        /// The channels of each of the encoder's convolutions, which the decoder mirrors.
        channels: Vec<usize> = vec![16, 32, 32],
        /// The encoder's hidden widths, which the decoder mirrors.
        hidden: Vec<usize> = vec![256],
        /// p(x | z).
        likelihood: Likelihood = Likelihood::Gaussian,
        /// The variance of the Gaussian likelihood.
        variance: f64 = 0.05,
        /// Gradient steps.
        steps: usize = 400,
        /// Rows in a step.
        batch_size: usize = 128,
        /// Adam's step size.
        learning_rate: f64 = 0.002,
        /// The time that the exact IOSS of one code may take, before it is given as an interval.
        scoring_seconds: f64 = 1.0,
    }
}

impl Vae {
    /// The defaults that a loaded config has when its methods are all autoencoders, under the published recipe.
    pub fn for_disentangling() -> Self {
        let (hidden, likelihood) = (vec![256, 256], Likelihood::Auto);
        Self { latents: 10, hidden, likelihood, steps: 5000, batch_size: 64, ..Self::default() }
    }

    /// The same under the annealed recipe.
    pub fn for_annealing() -> Self {
        Self { hidden: vec![128, 128], steps: 2400, learning_rate: 0.003, ..Self::for_disentangling() }
    }
}

section! {
    /// `[disentangling]`
    Disentangling {
        /// How the autoencoders train: `annealed`, unless the run has convolutions.
        recipe: Option<RecipeKind> = None,
        /// What predicting the mean row costs at the end, in nats. More opens more latents.
        detail: f64 = 170.0,
        /// The decoder that the code is trained with.
        decoder: Decoder = Decoder::Auto,
        /// The starts of `box-vae`.
        starts: usize = 4,
    }
}

choices! {
    /// `disentangling.recipe`
    RecipeKind {
        /// A falling KL weight that is derived from the data, on the rows' principal components.
        Annealed,
        /// A fixed KL weight, on whole rows.
        Published,
    }
}

choices! {
    /// `disentangling.decoder`
    Decoder {
        /// For images, the one under which a plain VAE has the lower loss. Else `dense`.
        Auto,
        /// Dense layers.
        Dense,
        /// One small network that gives each pixel from the code and the pixel's place.
        Broadcast,
        /// The same on a grid that the code moves, scales and turns, with an encoder that looks at the object alone.
        Pose,
    }
}

impl Config {
    /// `disentangling.recipe`, or its default for this run.
    pub fn recipe(&self) -> RecipeKind {
        let is_published = self.vae.kind == VaeKind::Conv;
        self.disentangling.recipe.unwrap_or(if is_published {
            RecipeKind::Published
        } else {
            RecipeKind::Annealed
        })
    }

    /// As [`Self::recipe`], but `box-vae` has only one.
    pub fn recipe_of(&self, method: Method) -> RecipeKind {
        match method {
            Method::BoxVae => RecipeKind::Annealed,
            _ => self.recipe(),
        }
    }

    /// `[vae]` as the annealed recipe reads it.
    pub fn dense_vae(&self) -> Vae {
        Vae { kind: VaeKind::Mlp, ..self.vae.clone() }
    }
}

choices! {
    /// `vae.kind`
    VaeKind {
        /// Dense layers.
        Mlp,
        /// Strided convolutions, then dense layers.
        Conv,
    }
}

choices! {
    /// `vae.likelihood`
    Likelihood {
        /// `bernoulli` for images, else `gaussian`.
        Auto,
        /// For values from 0 to 1.
        Bernoulli,
        /// With the variance `vae.variance`.
        Gaussian,
    }
}

section! {
    /// `[penalty]`. Each weight is against the negative ELBO of one row.
    Penalty {
        /// β of `beta-vae`; 1 is the plain VAE.
        beta_vae: f64 = 2.0,
        /// γ of `factor-vae`.
        factor_vae: f64 = 3.0,
        /// β of `beta-tcvae`; 1 is the plain VAE.
        beta_tcvae: f64 = 2.0,
        /// λ of `ioss-vae`.
        ioss_vae: f64 = 10.0,
        /// γ of `hfs`.
        hfs: f64 = 0.01,
        /// The probes that `ioss-vae` draws in each step.
        probes: usize = 10_000,
        /// The share that it trims from the edges of the box, and from the distances.
        trim: f64 = 0.01,
        /// The hidden widths of the critic of `factor-vae`.
        critic: Vec<usize> = vec![128, 128, 128],
    }
}
