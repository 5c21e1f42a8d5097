//! Each autoencoder as a choice of parts.

use causalrep_objectives::Scaling;
use causalrep_runs::config::{SupportPenalty, SupportVae};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Penalty {
    /// FactorVAE's.
    Critic,
    /// β-TCVAE's.
    TotalCorrelation,
    /// The paper's.
    Ioss,
    Hausdorff(Scaling),
}

/// What becomes of the trained code's axes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Axes {
    AsTrained,
    /// `vae-ica`
    Independent,
    /// `support-vae`
    SmallestBox,
    /// `box-vae`
    Box,
}

pub(crate) struct Recipe {
    /// The weight of the KL term.
    pub(super) beta: f64,
    /// With its weight.
    pub(super) penalty: Option<(Penalty, f64)>,
    pub(super) axes: Axes,
    /// The other fields are those of `[support_vae]`, and off for the published methods.
    pub(super) penalty_rows: usize,
    pub(super) growth: f64,
    pub(super) flatten: f64,
}

impl Recipe {
    pub fn plain(beta: f64) -> Self {
        Self { beta, penalty: None, penalty_rows: 0, growth: 0.0, flatten: 0.0, axes: Axes::AsTrained }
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

    pub fn support(settings: &SupportVae) -> Self {
        let SupportVae { beta, weight, penalty_rows, growth, flatten, turn, .. } = *settings;
        let penalty = match settings.penalty {
            SupportPenalty::None => None,
            SupportPenalty::Ranks => Some(Penalty::Hausdorff(Scaling::Ranks)),
            SupportPenalty::Standardised => Some(Penalty::Hausdorff(Scaling::Standardised)),
            SupportPenalty::TotalCorrelation => Some(Penalty::TotalCorrelation),
        };
        let axes = if turn { Axes::SmallestBox } else { Axes::AsTrained };
        Self { beta, penalty: penalty.map(|penalty| (penalty, weight)), axes, penalty_rows, growth, flatten }
    }
}
