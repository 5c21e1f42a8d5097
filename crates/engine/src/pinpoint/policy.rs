//! What to adjust for. Every threshold and rule is in this module, and nothing here reads a row.
//!
//! [`Policy::decide`] turns a candidate's [`Evidence`] into a treatment and its reason. The other functions
//! choose between candidates, or say that a costly measurement would change nothing.

mod causes;

use causalrep_data::Form;
use causalrep_metrics::Dependence;
use causalrep_runs::config::{Pinpointer, PinpointerKind};
use causalrep_runs::metrics::Treatment;

use super::evidence::{Evidence, Finding, Instruction, RemovalCost, Separation, Split, Trial};
use crate::linear::SURE;
pub(super) use causes::{COUNTED, IN_BLOCK};

// Leading directions. All images have some, and without a shortcut they hold the true cause. So using them
// needs a gap in the spectrum, well-separated clusters, or some of each.

/// Clusters must explain this much of the directions to stand in for them.
const LEAST_EXPLAINED: f64 = 0.65;
/// Clusters this uncertain need no gap; ten colours share three directions and leave none.
const MOST_UNCERTAINTY: f64 = 0.03;
/// Beside a gap of `CLUSTERED_GAP`, they may be this uncertain.
const MOST_UNCERTAINTY_WITH_GAP: f64 = 0.1;
const CLUSTERED_GAP: f64 = 2.5;
/// The gap that directions need without clusters. Grey digits and clothes mostly stay under it.
const CONTINUOUS_GAP: f64 = 4.0;

// Two-valued directions.

/// Past this index, a direction is not taken for a shortcut. Grey digit pairs mostly score above it.
const MOST_INDEX: f64 = 1.3;
/// Past this one, it is not even listed. A uniform variable scores 1.8.
const MOST_LISTED_INDEX: f64 = 2.2;
const EXACT_INDEX: f64 = 1.005;
/// A weaker link to the label misleads a network very little: this is an agreement of 0.66.
const LEAST_LINK: f64 = 0.1;
/// One word or column alone needs more, since it may well be a cause. Words of sentiment stay under 0.15.
const LEAST_LONE_LINK: f64 = 0.25;
/// Two candidates that share more of their variance are one.
const SAME: f64 = 0.5;
pub(super) const MOST_ADOPTED: usize = 12;
/// Beside those in use.
pub(super) const MOST_LISTED: usize = 5;

// The inputs that a two-valued factor lies in.

/// An input shows the factor past this χ², of one degree of freedom. A million unrelated ones would hardly reach it.
pub(super) const SIGNIFICANT: f64 = 30.0;
/// The factor explains this much of an input that is tied to it,
pub(super) const TIED: f64 = 0.5;
/// of one that merely repeats it,
pub(super) const REPEATED: f64 = 0.9;
/// and of a word that it puts into many documents.
pub(super) const INSERTED: f64 = 0.25;
/// The share of the signal, and of the variance, that may go with those inputs.
const MOST_LOST: f64 = 0.25;
/// The other inputs still show the factor if they predict it this well, with this certainty.
const LEAK: Dependence = Dependence { correlation: 0.15, z: 4.0 };

// Any factor.

/// Past this share of rows whose label the confounder decides, nothing is identified.
pub(crate) const MOST_WITHOUT_OVERLAP: f64 = 0.5;
/// Words that the user names are only removed, with no weights, once they decide the label in this share of the rows.
const THIN_OVERLAP: f64 = 0.02;

// Groups within the classes, and the contest.

/// Groups are distinct if they are this many standard deviations apart. EM cuts one normal group into two that are 3 to 4 apart.
const DISTINCT: f64 = 4.5;
/// Nothing natural lies farther apart among pixels, so it is enough for a source that the config asks for.
const AMONG_PIXELS: f64 = 3.0;
/// The plain model stays unless the adjusted ones win this share of the resamples.
const WON: f64 = 0.95;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Decision {
    pub treatment: Treatment,
    /// One or two sentences for the user.
    pub reason: String,
}

/// What the rules need to know of the config and the kind of data.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Policy {
    form: Form,
    /// The config asks for a factor model in its own right, and not as a part of `auto`.
    names_model: bool,
    /// The config gives the number of directions or of clusters.
    fixes_model: bool,
    wants_clusters: bool,
    searches_ppca: bool,
    /// The config describes the shortcut, and names no source.
    is_told: bool,
    removes_inputs: bool,
    /// An audit conditions on a factor; it removes no input.
    audits: bool,
}

/// The case for using a factor, or the case against it.
pub(super) type Case = Result<String, String>;

/// Which to keep of the leading directions and a two-valued one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Survivor {
    Both,
    Leading,
    TwoValued,
}

impl Policy {
    pub fn new(pinpointer: &Pinpointer, form: Form, removes_inputs: bool) -> Self {
        use PinpointerKind::{Auto, Mixture, Ppca, TwoValued, Vae};
        let uses = |kind| pinpointer.uses(kind);
        let spells_out_auto = uses(TwoValued) && !uses(Auto) && form != Form::Table;
        Self {
            form,
            names_model: uses(Vae) || uses(Mixture) || (uses(Ppca) && !spells_out_auto),
            fixes_model: pinpointer.directions.0.is_some() || pinpointer.clusters.0.is_some(),
            wants_clusters: uses(Mixture) || pinpointer.clusters.0.is_some(),
            searches_ppca: uses(Auto) || uses(Ppca),
            is_told: pinpointer.kind[..] == [Auto]
                && (pinpointer.searches_texts() || !pinpointer.phrases.is_empty()),
            removes_inputs,
            audits: false,
        }
    }

    pub fn for_audit(self) -> Self {
        Self { audits: true, ..self }
    }

    /// The first rule that applies decides.
    pub fn decide(&self, evidence: &Evidence) -> Decision {
        let decision = |treatment, reason| Decision { treatment, reason };
        let case = match evidence.instruction {
            Some(Instruction::Drop) => {
                return decision(Treatment::Dropped, "`pinpointer.causes` has it.".into());
            }
            Some(Instruction::Keep) => Ok("`pinpointer.shortcuts` has it.".into()),
            None if evidence.is_superseded => {
                Err("Another candidate describes the same thing better.".into())
            }
            None if evidence.is_from_predictions => {
                Err("The model's predictions point to it. Training would not adopt it from these rows."
                    .into())
            }
            None if self.is_told && !self.is_demanded(evidence) => {
                Err("The config describes the shortcut, so other candidates are only listed.".into())
            }
            None => self.case(evidence).and_then(|reason| self.objection(evidence).map_or(Ok(reason), Err)),
        };
        let mut reason = match case {
            Ok(reason) => reason,
            Err(reason) => return decision(Treatment::Listed, reason),
        };
        if !self.is_demanded(evidence) {
            if let Some(decision) = self.refusal(evidence) {
                return decision;
            }
            let said = |share: f64| {
                format!(" Adjusting beat the plain model in {:.0}% of resamples.", 100.0 * share)
            };
            reason.extend(evidence.steadiness().map(said));
        }
        let is_thin = evidence.without_overlap.is_some_and(|share| share > THIN_OVERLAP);
        if evidence.finding == (Finding::Described { has_inputs: true })
            && is_thin
            && self.removes_inputs
            && !self.audits
        {
            reason += " It all but decides some labels, so its words are left out, and no rows are weighted.";
            return decision(Treatment::Removed, reason);
        }
        if is_removable(&evidence.finding) && self.removes_inputs && !self.audits {
            reason += " It lies in a few inputs, which can be left out at little cost.";
            return decision(Treatment::Removed, reason);
        }
        decision(Treatment::Adjusted, reason)
    }

    /// Why a factor that looks like a shortcut is not used unasked, if it is not.
    fn refusal(&self, evidence: &Evidence) -> Option<Decision> {
        // Broad clusters stand behind these groups, so it is no failure that they are not used themselves.
        let is_shown = matches!(evidence.finding, Finding::WithinClass { .. });
        let refused = |treatment, reason: &str| {
            Some(Decision {
                treatment: if is_shown { Treatment::Listed } else { treatment },
                reason: reason.into(),
            })
        };
        if evidence.is_unlinked && !self.audits && !self.is_asked_for(evidence) {
            return refused(
                Treatment::Listed,
                "It does not go with the label, so it cannot mislead a model.",
            );
        }
        // Adjusting for the cause itself would leave only noise.
        if let Some(share) = evidence.without_overlap.filter(|&share| share > MOST_WITHOUT_OVERLAP) {
            let decides = format!("It all but decides the label in {:.0}% of the rows", 100.0 * share);
            return match self.audits {
                true => refused(Treatment::Adjusted, &format!("{decides}, and an audit conditions on it.")),
                false => refused(Treatment::DecidesLabel, &format!("{decides}, so it may be the cause.")),
            };
        }
        match evidence.trial.filter(|trial| !passes(trial))? {
            Trial { over_chance, .. } if over_chance >= SURE => refused(
                Treatment::Listed,
                "Even where it says nothing of the label, the plain model did as well as an adjusted one.",
            ),
            _ => refused(
                Treatment::HoldsSignal,
                "A model trained against it was no better than chance, so it may be the cause.",
            ),
        }
    }

    /// Whether the config names its source as the confounder's model.
    pub fn is_asked_for(&self, evidence: &Evidence) -> bool {
        match evidence.finding {
            Finding::Leading { .. } => self.names_model,
            finding => matches!(finding, Finding::Topics | Finding::Errors { .. }),
        }
    }

    /// Whether the config settles its treatment, so that no evidence can.
    pub fn is_demanded(&self, evidence: &Evidence) -> bool {
        let is_fixed = self.fixes_model && matches!(evidence.finding, Finding::Leading { .. });
        let is_given = matches!(evidence.finding, Finding::Observed | Finding::Described { .. });
        is_fixed || is_given || evidence.instruction.is_some()
    }

    /// Whether it is in use unasked, though it is one column that may as well be the cause.
    pub fn is_doubtful(&self, evidence: &Evidence) -> bool {
        let is_in_use = self.decide(evidence).treatment.in_use();
        is_in_use && !self.is_demanded(evidence) && evidence.loadings.is_some_and(causes::is_one_column)
    }

    /// Whether training would adjust for it, on these rows or on others where it went with the label.
    pub fn may_be_shortcut(&self, evidence: &Evidence) -> bool {
        let is_guess = evidence.is_from_predictions && evidence.loadings.is_some_and(causes::is_one_column);
        let elsewhere = Evidence { is_from_predictions: false, is_unlinked: false, ..*evidence };
        !is_guess && self.decide(&elsewhere).treatment.in_use()
    }

    /// Whether it would be in use, but that it may well be a cause.
    pub fn holds_back(&self, evidence: &Evidence) -> bool {
        !self.decide(evidence).treatment.in_use()
            && self.decide(&Evidence { loadings: None, ..*evidence }).treatment.in_use()
    }

    /// The case against a factor that the search found in a few words or columns.
    fn objection(&self, evidence: &Evidence) -> Option<String> {
        let is_unasked = match evidence.finding {
            // `auto` never looks for these in a table, so there the config has asked for them.
            Finding::TwoValued(..) => self.form != Form::Table,
            Finding::WithinClass { .. } | Finding::Errors { .. } => true,
            Finding::Leading { .. } => !self.names_model && !self.fixes_model,
            _ => false,
        };
        causes::objection(evidence.loadings.filter(|_| is_unasked)?).map(String::from)
    }

    pub fn removes_inputs(&self) -> bool {
        self.removes_inputs
    }

    fn case(&self, evidence: &Evidence) -> Case {
        match evidence.finding {
            Finding::Leading { gap, clusters, .. } => self.case_of_leading(gap, clusters),
            Finding::TwoValued(split, removal) => {
                self.case_of_two_valued(split, removal, evidence.adopted_before)
            }
            Finding::Column => {
                Err("Any column of a table may be a cause, so only you can call it a shortcut.".into())
            }
            Finding::Observed => Ok("`pinpointer.columns` names it.".into()),
            Finding::Described { .. } => Ok("The config describes it.".into()),
            Finding::WithinClass { apart } => self.case_of_groups(apart, evidence.contest),
            Finding::Errors { apart } => {
                let least = if matches!(self.form, Form::Images(_)) { AMONG_PIXELS } else { DISTINCT };
                let groups = format!("its groups are {apart:.1} standard deviations apart");
                match apart >= least {
                    true => Ok(format!("`pinpointer.kind` asks for this source, and {groups}.")),
                    false => Err(format!("It is not distinct enough: {groups}.")),
                }
            }
            Finding::Topics => Ok("`pinpointer.kind` asks for this source.".into()),
            Finding::Predictive => Ok(
                "No shortcut was evident, so the audit conditions on the directions that fit held-out rows."
                    .into(),
            ),
        }
    }

    fn case_of_groups(&self, apart: f64, contest: Option<f64>) -> Case {
        let won = |share: f64| format!("Adjusting won {:.0}% of resamples", 100.0 * share);
        match contest {
            Some(share) if !is_won(share) => {
                Err(format!("{}, which is a tie with the plain model.", won(share)))
            }
            // Words are far from normal, so their distance says nothing.
            _ if are_distinct(apart) && self.form != Form::Text => Ok(format!(
                "The plain model leans on these groups, which are {apart:.1} standard deviations apart."
            )),
            Some(share) => Err(format!(
                "{}. The plain model leans most on this, but its groups are not distinct, so it is only a hint.",
                won(share)
            )),
            None => Err("Its groups are not distinct.".into()),
        }
    }

    fn case_of_leading(&self, gap: f64, clusters: Option<Separation>) -> Case {
        if self.fixes_model {
            return Ok("`pinpointer.directions` or `pinpointer.clusters` asks for it.".into());
        }
        let distrust = match self.form {
            _ if self.names_model => None,
            Form::Images(_) => None,
            Form::Array | Form::Embedding if clusters.is_some() => None,
            Form::Array | Form::Embedding => {
                Some("It has no clear clusters, and an array's strongest direction is often the cause.")
            }
            Form::Table => Some("A table's strongest direction is often the cause."),
            Form::Text => Some("A text's strongest direction is usually its length."),
        };
        match (distrust, clusters) {
            (Some(reason), _) => Err(reason.into()),
            (None, Some(_)) if self.wants_clusters => Ok("`pinpointer.kind` asks for clusters.".into()),
            (None, Some(Separation { explained, .. })) => Ok(format!(
                "The rows fall into clear clusters, which explain {:.0}% of the strongest variation.",
                100.0 * explained
            )),
            (None, None) if gap >= CONTINUOUS_GAP => Ok(format!(
                "It has {gap:.1} times the variance of the next direction, and {CONTINUOUS_GAP} is enough."
            )),
            (None, None) => Err(format!(
                "It has no clear clusters, and only {gap:.1} times the variance of the next direction; \
                 {CONTINUOUS_GAP} is needed."
            )),
        }
    }

    fn case_of_two_valued(&self, split: Split, removal: RemovalCost, adopted_before: usize) -> Case {
        let Split { index, link, is_broad, among_greys } = split;
        if !is_promising(&split) {
            return Err(match index <= MOST_INDEX {
                true => {
                    format!("Its link to the label is under {LEAST_LINK}, too weak to mislead a model much.")
                }
                false => "It does not split the rows cleanly in two.".into(),
            });
        }
        // Any input of a black-and-white image takes two values, and those of a digit nearly do. So a direction
        // of a few inputs must also stand apart from the rest of the row.
        let stands_apart = is_broad || can_drop(&removal);
        let objection = match self.form {
            Form::Images(_) if stands_apart || (index <= EXACT_INDEX && among_greys) => None,
            Form::Images(_) => {
                Some("It is a few pixels that go with the rest of the image, as part of a shape does.".into())
            }
            _ if removal.tied == 1 && link < LEAST_LONE_LINK => Some(format!(
                "One word or column may well be a cause, so it needs a link of {LEAST_LONE_LINK}."
            )),
            Form::Text if removal.tied > 0 || link >= LEAST_LONE_LINK => None,
            Form::Text => Some(format!("No word is tied to it, so it needs a link of {LEAST_LONE_LINK}.")),
            Form::Table | Form::Array | Form::Embedding if stands_apart => None,
            Form::Table | Form::Array | Form::Embedding => {
                Some("It is a few columns that go with the rest of the row, as part of a cause would.".into())
            }
        };
        match objection {
            Some(reason) => Err(reason),
            None if adopted_before >= MOST_ADOPTED => {
                Err(format!("{MOST_ADOPTED} cleaner splits are in use already."))
            }
            None => {
                Ok(format!("It splits the rows cleanly in two, and goes with the label (link {link:.2})."))
            }
        }
    }

    /// Whether these clusters stand in for leading directions with this `gap`.
    pub fn accepts_clusters(&self, gap: f64, clusters: Separation) -> bool {
        let stands_out = gap >= CLUSTERED_GAP || self.fixes_model;
        let most_uncertainty = if stands_out { MOST_UNCERTAINTY_WITH_GAP } else { MOST_UNCERTAINTY };
        self.wants_clusters
            || (clusters.explained >= LEAST_EXPLAINED && clusters.uncertainty <= most_uncertainty)
    }

    /// Whether clusters are worth a search on many rows, given the best that a few rows showed.
    pub fn may_have_clusters(&self, glanced: &[Separation]) -> bool {
        let is_near = |clusters: &Separation| {
            clusters.explained >= 0.75 * LEAST_EXPLAINED
                && clusters.uncertainty <= 1.5 * MOST_UNCERTAINTY_WITH_GAP
        };
        self.wants_clusters || glanced.iter().any(is_near)
    }

    /// The `leading` directions, which are in use, explain these shares of the `two_valued` one: in all rows, and within
    /// the classes.
    pub fn survivor(
        &self,
        leading: &Evidence,
        two_valued: &Evidence,
        [shared, within]: [f64; 2],
    ) -> Survivor {
        // Any two things that go with the label go with each other. If that is all, neither is a better version of the other.
        match (is_same(shared), is_same(within)) {
            (false, _) => return Survivor::Both,
            (true, false) if is_removable(&two_valued.finding) => return Survivor::Both,
            (true, false) => return Survivor::Leading,
            (true, true) => {}
        }
        let Finding::Leading { directions: 1, clusters, .. } = leading.finding else {
            return Survivor::Leading;
        };
        // Dropping a few inputs costs less than weighting, and two values adjust better than a score.
        let is_better = is_removable(&two_valued.finding) || clusters.is_none();
        match is_better && self.decide(two_valued).treatment.in_use() && !self.is_demanded(leading) {
            true => Survivor::TwoValued,
            false => Survivor::Leading,
        }
    }

    /// Training may go without a confounder, but Algorithm 1 may not. So an audit falls back on the directions
    /// of a predictive check, unless something more definite is in use or the config says what to use.
    pub fn needs_fallback(&self, factors: &[Evidence]) -> bool {
        let is_open = |evidence: &Evidence| {
            let is_vague = matches!(evidence.finding, Finding::Leading { is_ppca: true, clusters: None, .. });
            !self.is_demanded(evidence) && (is_vague || !self.decide(evidence).treatment.in_use())
        };
        self.searches_ppca && factors.iter().all(is_open)
    }
}

/// Of groups this many standard deviations `apart`.
pub(super) fn are_distinct(apart: f64) -> bool {
    apart >= DISTINCT
}

/// Whether the adjusted models, with this `share` of a contest's resamples, take the plain one's place.
pub(super) fn is_won(share: f64) -> bool {
    share >= WON
}

/// Whether they win more of them than the plain ones do.
pub(super) fn is_ahead(share: f64) -> bool {
    share > 1.0 - share
}

/// A tie goes to the plain model, unless the factor is favoured.
pub(super) fn passes(trial: &Trial) -> bool {
    trial.over_chance >= SURE && trial.against_plain.lead >= if trial.is_favoured { -SURE } else { SURE }
}

/// Whether a direction could be adopted, whatever inputs it lies in.
pub(super) fn is_promising(split: &Split) -> bool {
    split.index <= MOST_INDEX && split.link >= LEAST_LINK
}

pub(super) fn is_worth_listing(split: &Split) -> bool {
    split.index <= MOST_LISTED_INDEX
}

/// Whether a `link` on so many `rows` of so many `classes` is within three standard errors of none.
pub(super) fn is_unlinked(link: f64, rows: usize, classes: usize) -> bool {
    (link * rows as f64).sqrt() < ((classes - 1) as f64).sqrt() + 2.0
}

/// Whether two candidates with this R² between them are one.
pub(super) fn is_same(shared: f64) -> bool {
    shared >= SAME
}

pub(super) fn loses_little(removal: &RemovalCost) -> bool {
    removal.lost_signal <= MOST_LOST && removal.lost_variance <= MOST_LOST
}

/// Whether leaving out some inputs leaves nothing of the factor. The other inputs then have the very
/// distribution that weighting aims at, and every row still counts in full.
pub(super) fn is_removable(finding: &Finding) -> bool {
    matches!(finding, Finding::TwoValued(_, removal) if can_drop(removal))
}

fn can_drop(removal: &RemovalCost) -> bool {
    let leaks = |leak: Dependence| leak.correlation > LEAK.correlation && leak.z > LEAK.z;
    loses_little(removal) && removal.leak.is_some_and(|leak| !leaks(leak))
}

#[cfg(test)]
mod tests;
