//! The methods, and which of them go together in a run.

use super::check::{Checked, distinct, require};
use super::{Config, DataKind, choices};

choices! {
    /// A way to get from inputs to predictions, or to a code.
    Method {
        /// CAUSAL-REP as `[objective]` describes it.
        CausalRep,
        /// Unsupervised CAUSAL-REP's features, with no row weights in the linear head.
        CausalRepUnweighted,
        /// The same network, trained by cross-entropy or squared error.
        Erm,
        /// Logistic or linear regression on the inputs as they are.
        Linear,
        /// A plain VAE; where there is a label, with a linear head on its code.
        Vae,
        /// That code, read out with CAUSAL-REP's row weights.
        VaeWeighted,
        /// A control: `erm` with CAUSAL-REP's row weights.
        ErmWeighted,
        /// A control: the paper's Eq 67 with no row weights.
        Eq67Unweighted,
        /// Just Train Twice (Liu et al. 2021).
        Jtt,
        /// GroupDRO on the environments of EIIL (Creager et al. 2021).
        Eiil,
        /// GroupDRO on the environments of XRM (Pezeshki et al. 2024).
        Xrm,
        /// GroupDRO on the true groups (Sagawa et al. 2020).
        GroupDro,
        /// Deep feature reweighting, on the true groups (Kirichenko et al. 2023).
        Dfr,
        /// Features trained on views by InfoNCE.
        Contrastive,
        /// The same, read out with CAUSAL-REP's row weights.
        ContrastiveWeighted,
        /// Features trained to name the row that a view comes from.
        SubjectId,
        /// The same, read out with CAUSAL-REP's row weights.
        SubjectIdWeighted,
        /// The features of a network that was never trained.
        Untrained,
        /// The same, read out with CAUSAL-REP's row weights.
        UntrainedWeighted,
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
        /// What `box-vae` replaced. Stored models and results have it, and no config can.
        #[schemars(skip)]
        SupportVae,
        /// A VAE whose prior is a box times a learned tilt, from several starts.
        BoxVae,
        /// A plain VAE, then independent component analysis of its code.
        VaeIca,
    }
}

/// What a method learns from, which decides the runs that it can be part of.
#[derive(Clone, Copy, PartialEq)]
enum Family {
    /// The label or, in an unsupervised run, views; against the confounder.
    CausalRep,
    /// The label alone.
    Plain,
    /// The label, with something of CAUSAL-REP's against the confounder.
    Control,
    /// The label, and groups that it finds or is told.
    Rival { reads_groups: bool },
    /// Views of each row.
    Views,
    /// The rows alone.
    Autoencoder,
    /// The features of that method, with other row weights in the linear head.
    Reweighting(Method),
}

impl Method {
    fn family(self) -> Family {
        match self {
            Self::CausalRep => Family::CausalRep,
            Self::Erm | Self::Linear => Family::Plain,
            Self::ErmWeighted | Self::Eq67Unweighted => Family::Control,
            Self::Jtt | Self::Eiil | Self::Xrm => Family::Rival { reads_groups: false },
            Self::GroupDro | Self::Dfr => Family::Rival { reads_groups: true },
            Self::Contrastive | Self::SubjectId | Self::Untrained => Family::Views,
            Self::Vae
            | Self::BetaVae
            | Self::FactorVae
            | Self::BetaTcvae
            | Self::IossVae
            | Self::Hfs
            | Self::SupportVae
            | Self::BoxVae
            | Self::VaeIca => Family::Autoencoder,
            Self::CausalRepUnweighted => Family::Reweighting(Self::CausalRep),
            Self::VaeWeighted => Family::Reweighting(Self::Vae),
            Self::ContrastiveWeighted => Family::Reweighting(Self::Contrastive),
            Self::SubjectIdWeighted => Family::Reweighting(Self::SubjectId),
            Self::UntrainedWeighted => Family::Reweighting(Self::Untrained),
        }
    }

    /// Whether it can be part of a run of autoencoders.
    pub fn is_autoencoder(self) -> bool {
        self.family() == Family::Autoencoder
    }

    /// Whether it reads `[rivals]`.
    pub fn is_rival(self) -> bool {
        matches!(self.family(), Family::Rival { .. })
    }

    /// Whether it trains on the true groups.
    pub fn reads_groups(self) -> bool {
        self.family() == Family::Rival { reads_groups: true }
    }

    /// Whether its training or its linear head depends on the confounder.
    pub fn uses_confounder(self) -> bool {
        matches!(self.family(), Family::CausalRep | Family::Control | Family::Reweighting(_))
    }

    /// The method that trains its features: itself, unless only their linear heads differ.
    pub fn features_of(self) -> Self {
        if let Family::Reweighting(method) = self.family() { method } else { self }
    }

    fn needs_views(self) -> bool {
        self == Self::CausalRepUnweighted || self.features_of().family() == Family::Views
    }
}

impl Config {
    /// `methods`, or its default for this kind of run.
    pub fn methods(&self) -> Vec<Method> {
        use Method::*;
        self.methods.clone().unwrap_or_else(|| match self.data.kind {
            _ if self.lacks_labels() => vec![CausalRep],
            _ if self.unsupervised => vec![CausalRep, ContrastiveWeighted, UntrainedWeighted],
            DataKind::ColoredMnist => vec![CausalRep, Erm, Vae],
            kind if kind.has_factors() => vec![BoxVae, Vae],
            _ => vec![CausalRep, Erm],
        })
    }

    /// The method whose model the run stores: `causal-rep`, or else the first.
    pub fn stored_method(&self) -> Method {
        let methods = self.methods();
        methods
            .first()
            .copied()
            .filter(|_| !methods.contains(&Method::CausalRep))
            .unwrap_or(Method::CausalRep)
    }

    /// Whether the run trains autoencoders alone.
    pub fn disentangles(&self) -> bool {
        !self.unsupervised && self.methods().iter().all(|method| method.is_autoencoder())
    }

    /// Whether the run is unsupervised and has no label for a linear head either.
    pub fn lacks_labels(&self) -> bool {
        self.unsupervised && !self.data.names_labels()
    }

    pub(super) fn check_methods(&self) -> Checked {
        let methods = self.methods();
        let kind = self.data.kind;
        let stored = self.stored_method();
        let refuse =
            |wrong: &dyn Fn(Method) -> bool, why: &str| match methods.iter().find(|&&method| wrong(method)) {
                Some(method) => require("methods", false, format!("has \"{method}\", {why}")),
                None => Ok(()),
            };
        distinct("methods", &methods)?;
        refuse(
            &|method| method == Method::SupportVae,
            "which has been removed; write \"box-vae\" in its place",
        )?;
        require("methods", !methods.is_empty(), "lacks \"causal-rep\", or any other method; add one")?;
        if self.disentangles() {
            let problem = format!("lacks \"causal-rep\", which kind = \"{kind}\" is for; add it");
            return require("methods", kind.reads_files() || kind.has_factors(), problem);
        }
        let problem = format!("does not apply to kind = \"{kind}\", which is for autoencoders; remove it");
        require("unsupervised", !(self.unsupervised && kind.has_factors()), problem)?;
        let problem = format!("but kind = \"{kind}\" has no label; use \"box-vae\"");
        refuse(&|method| kind.has_factors() && !method.is_autoencoder(), &problem)?;
        refuse(
            &|method| method.is_autoencoder() && method != Method::Vae,
            "which uses no label, beside methods of another kind; train them in two runs",
        )?;
        refuse(
            &|method| method == stored && method.features_of() == Method::Vae,
            "whose linear head cannot be stored; add \"causal-rep\", or put another method first",
        )?;
        if !self.unsupervised {
            refuse(&Method::needs_views, "which learns from views; add `unsupervised = true`")?;
            return refuse(
                &|method| method.reads_groups() && kind.reads_files() && self.data.groups.is_empty(),
                "which trains on group labels; name their columns in `data.groups`",
            );
        }
        refuse(
            &|method| {
                !method.needs_views() && !matches!(method.features_of(), Method::CausalRep | Method::Vae)
            },
            "which trains on labels; remove it, or remove `unsupervised`",
        )?;
        refuse(
            &|method| method != stored && self.lacks_labels(),
            "but with no label there is nothing to compare it on; keep one method, or set `data.label`",
        )
    }
}
