//! What each method needs, and how it trains. A method that is missing here does not compile.

use causalrep_data::Observed;
use causalrep_runs::Config;
use causalrep_runs::config::{Method, Rivals};

use super::autoencoders::{Axes, Penalty, Recipe};
use super::learner::Learner;
use super::rivals::{dfr, dro, eiil, jtt, xrm};
use super::unsupervised::Pretext;
use super::{causal_rep, erm};
use crate::error::Error;
use crate::model::Model;
use crate::pinpoint::Confounder;

// Each takes the method's name, under which its stages are logged and draw their random numbers.
pub(super) type OnLabels = fn(&Learner, &str, &Rivals) -> Result<Model, Error>;
pub(super) type OnGroups = fn(&Learner, &str, &Rivals, &[Observed], Option<&Model>) -> Result<Model, Error>;
pub(super) type OnConfounder = fn(&Learner, &str, &Confounder) -> Result<Model, Error>;

pub(super) enum Needs {
    /// The confounder, which it may change. The run trains it first, and again if need be.
    Retraining,
    /// The label alone.
    Labels(OnLabels),
    /// The true groups, and the `erm` model if the run has one.
    Groups(OnGroups),
    /// The confounder.
    Confounder(OnConfounder),
    /// The run's VAE, whose code it reads out.
    Vae(Weights),
    /// Views of the rows. A label reaches only its read-out.
    Views(Pretext, Weights),
    /// No label at all.
    RowsAlone(Recipe),
}

pub(super) fn needs(method: Method, config: &Config) -> Needs {
    let penalty = &config.penalty;
    match method {
        Method::CausalRep if config.unsupervised => Needs::Views(Pretext::CausalRep, Weights::AsCausalRep),
        Method::CausalRep => Needs::Retraining,
        Method::Erm => Needs::Labels(|learner, name, _| erm::network(learner, name)),
        Method::Linear => Needs::Labels(|learner, name, _| erm::linear(learner, name)),
        Method::ErmWeighted => Needs::Confounder(erm::weighted),
        Method::Eq67Unweighted => Needs::Confounder(causal_rep::eq67_unweighted),

        Method::Jtt => Needs::Labels(jtt::train),
        Method::Eiil => Needs::Labels(eiil::train),
        Method::Xrm => Needs::Labels(xrm::train),
        Method::GroupDro => Needs::Groups(|learner, name, rivals, groups, _| {
            dro::on_true_groups(learner, name, rivals, groups)
        }),
        Method::Dfr => Needs::Groups(dfr::train),

        Method::CausalRepUnweighted => Needs::Views(Pretext::CausalRep, Weights::Plain),
        Method::Contrastive => Needs::Views(Pretext::InfoNce, Weights::Plain),
        Method::ContrastiveWeighted => Needs::Views(Pretext::InfoNce, Weights::AgainstAll),
        Method::SubjectId => Needs::Views(Pretext::NameSubject, Weights::Plain),
        Method::SubjectIdWeighted => Needs::Views(Pretext::NameSubject, Weights::AgainstAll),
        Method::Untrained => Needs::Views(Pretext::None, Weights::Plain),
        Method::UntrainedWeighted => Needs::Views(Pretext::None, Weights::AgainstAll),

        Method::Vae if config.disentangles() => Needs::RowsAlone(Recipe::plain(1.0)),
        Method::Vae => Needs::Vae(Weights::Plain),
        Method::VaeWeighted => Needs::Vae(Weights::AgainstAll),
        Method::BetaVae => Needs::RowsAlone(Recipe::plain(penalty.beta_vae)),
        Method::FactorVae => Needs::RowsAlone(Recipe::penalised(Penalty::Critic, penalty.factor_vae)),
        Method::BetaTcvae => {
            Needs::RowsAlone(Recipe::penalised(Penalty::TotalCorrelation, penalty.beta_tcvae - 1.0))
        }
        Method::IossVae => Needs::RowsAlone(Recipe::penalised(Penalty::Ioss, penalty.ioss_vae)),
        Method::Hfs => Needs::RowsAlone(Recipe::penalised(Penalty::Hausdorff, penalty.hfs)),
        Method::VaeIca => Needs::RowsAlone(Recipe::turned(Axes::Independent)),
        // No valid config has `support-vae`.
        Method::BoxVae | Method::SupportVae => Needs::RowsAlone(Recipe::turned(Axes::Box)),
    }
}

/// The row weights of a read-out.
#[derive(Clone, Copy)]
pub(super) enum Weights {
    Plain,
    /// Against the factors that are adjusted for, since the features cannot see the removed ones.
    AsCausalRep,
    /// Against every factor in use.
    AgainstAll,
}

impl Weights {
    pub fn of(self, learner: &Learner, confounder: &Confounder) -> Result<Vec<f64>, Error> {
        match self {
            Self::Plain => Ok(learner.set.plain_weights()),
            Self::AsCausalRep => {
                Ok(confounder.adjustment(learner.set, learner.objective.is_weighted()).weights)
            }
            Self::AgainstAll => confounder.weights_against_all(learner.set),
        }
    }
}
