//! Each autoencoder as a choice of parts.

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Penalty {
    /// FactorVAE's.
    Critic,
    /// β-TCVAE's.
    TotalCorrelation,
    /// The paper's.
    Ioss,
    /// That of HFS.
    Hausdorff,
}

/// What becomes of the trained code's axes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Axes {
    AsTrained,
    /// `vae-ica`
    Independent,
    /// `box-vae`
    Box,
}

pub(crate) struct Recipe {
    /// The weight of the KL term.
    pub(super) beta: f64,
    /// With its weight.
    pub(super) penalty: Option<(Penalty, f64)>,
    pub(super) axes: Axes,
}

impl Recipe {
    pub fn plain(beta: f64) -> Self {
        Self { beta, penalty: None, axes: Axes::AsTrained }
    }

    pub fn turned(axes: Axes) -> Self {
        Self { axes, ..Self::plain(1.0) }
    }

    /// Whether it trains as the plain VAE does.
    pub(super) fn is_plain(&self) -> bool {
        self.beta == 1.0 && self.penalty.is_none()
    }

    pub fn penalised(penalty: Penalty, weight: f64) -> Self {
        Self { penalty: Some((penalty, weight)), ..Self::plain(1.0) }
    }
}
