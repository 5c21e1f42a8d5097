//! What the config says of a run's factors, carried to one of its folds. There, the same name or number may be another
//! factor's, so they are known by their values.

use causalrep_metrics::linalg;
use causalrep_runs::config::PinpointerKind;

use super::SAMPLE;
use super::candidate::{Candidate, Values, link};
use super::confounder::Confounder;
use super::evidence::{Finding, Instruction};
use super::factor::ConfounderFactor;
use super::policy::{self, Policy};
use crate::error::Error;
use crate::rows::{TrainingSet, pick};

/// The factors of the whole run, and its row for each of the fold's training rows.
#[derive(Clone, Copy)]
pub(crate) struct Instructed<'a> {
    pub whole: &'a Confounder,
    pub rows: &'a [usize],
}

impl Instructed<'_> {
    /// A confirmed shortcut that the fold's search missed is added, with the values that the whole run found.
    pub(super) fn apply(
        self,
        set: &TrainingSet,
        factors: &mut Vec<ConfounderFactor>,
        policy: Policy,
    ) -> Result<(), Error> {
        let sample = set.rows.sample(SAMPLE);
        for told in &self.whole.factors {
            let Some(instruction) = told.evidence().instruction else { continue };
            let columns = told.columns(&pick(self.rows, sample));
            let mut alike = Vec::new();
            for (place, factor) in factors.iter().enumerate() {
                let own = factor.columns(sample);
                let link = link(&columns, &own)?;
                let is_given_alike =
                    told.is_given() && factor.is_given() && factor.name.text == told.name.text;
                let is_found_alike =
                    !told.is_given() && own.ncols() == columns.ncols() && policy::is_same(link);
                // Refusing what the plain model leans on refuses the broad clusters behind it.
                let is_refused_alike =
                    instruction == Instruction::Drop && told.is_leaning() && factor.is_leaning();
                alike.extend((is_given_alike || is_found_alike || is_refused_alike).then_some((place, link)));
            }
            let place = match alike.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)) {
                Some((place, _)) => place,
                None if instruction == Instruction::Drop => continue,
                None => {
                    factors.push(ConfounderFactor::new(self.candidate(told), policy));
                    factors.len() - 1
                }
            };
            factors[place].revise(|evidence| evidence.instruction = Some(instruction));
        }
        Ok(())
    }

    fn candidate(self, told: &Candidate) -> Candidate {
        let (source, description) = (PinpointerKind::Observed, told.description.clone());
        let candidate = match &told.values {
            Some(Values { codes, names }) => {
                let values = Values::new(&pick(codes, self.rows), |code| names[code].clone());
                Candidate::discrete(source, Finding::Observed, description, values)
            }
            None => Candidate::continuous(
                source,
                Finding::Observed,
                description,
                linalg::select(&told.scores, self.rows),
            ),
        };
        candidate.named(told.name.clone())
    }
}
