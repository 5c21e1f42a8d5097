//! What to adjust for. Every threshold and rule is in this module, and nothing here reads a row.
//!
//! [`Policy::decide`] turns a candidate's [`Evidence`] into a treatment and its reason. The other functions
//! choose between candidates, or say that a costly measurement would change nothing.

mod causes;
mod groups;

use causalrep_data::Form;
use causalrep_metrics::Dependence;
use causalrep_runs::config::{Pinpointer, PinpointerKind};
use causalrep_runs::metrics::Treatment;

use super::evidence::{Evidence, Finding, Grouping, Instruction, RemovalCost, Separation, Split};
pub(super) use causes::{COUNTED, IN_BLOCK};
pub(super) use groups::{
    MOST_GROUPS_LISTED, are_groups_worth_listing, are_one_group, case_of_groups, is_a_division,
    is_same_division, is_whole,
};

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
/// Under this many standard errors, a model is not shown to add anything to the confounder.
pub(crate) const LEAST_SIGNAL_Z: f64 = 3.0;
/// On few rows, a correlation above this may fall short of that, but is no sign that there is no signal.
const LEAST_SIGNAL_CORRELATION: f64 = 0.2;
/// A mark or boilerplate is given back only if the signal is shown to be under this, by two standard errors.
const RULED_OUT: f64 = 0.15;
/// Words that the user names are only removed, with no weights, once they decide the label in this share of the rows.
const THIN_OVERLAP: f64 = 0.02;

// Erasing.

/// Unasked, factors are erased only if they have at most this share of the inputs' directions,
const MOST_ERASED: f64 = 0.25;
/// and unless that leaves under this share of what a model gains over a constant, by this many standard errors.
const LEAST_LEFT_BY_ERASING: f64 = 0.7;
const ERASING_COSTS_Z: f64 = 3.0;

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
            // Adjusting for the cause itself would leave only noise.
            if let Some(share) = evidence.without_overlap.filter(|&share| share > MOST_WITHOUT_OVERLAP) {
                let decides = format!("It all but decides the label in {:.0}% of the rows", 100.0 * share);
                return match self.audits {
                    true => {
                        decision(Treatment::Adjusted, format!("{decides}, and an audit conditions on it."))
                    }
                    false => decision(Treatment::DecidesLabel, format!("{decides}, so it may be the cause.")),
                };
            }
            if let Some(Dependence { correlation, .. }) = evidence.signal.filter(lacks_signal) {
                let reason = format!(
                    "A model trained against it added nothing to it (partial correlation {correlation:.2}), \
                     so it may be the cause."
                );
                return decision(Treatment::HoldsSignal, reason);
            }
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
        let finding = match evidence.finding {
            Finding::WithinClass(grouping) => {
                Finding::WithinClass(Grouping { correlation: 1.0, correlation_z: f64::MAX, ..grouping })
            }
            finding => finding,
        };
        let is_guess = evidence.is_from_predictions && evidence.loadings.is_some_and(causes::is_one_column);
        !is_guess
            && self.decide(&Evidence { finding, is_from_predictions: false, ..*evidence }).treatment.in_use()
    }

    /// The case against a factor that the search found in a few words or columns.
    fn objection(&self, evidence: &Evidence) -> Option<String> {
        let is_unasked = match evidence.finding {
            // `auto` never looks for these in a table, so there the config has asked for them.
            Finding::TwoValued(..) => self.form != Form::Table,
            Finding::WithinClass(_) | Finding::Errors(_) => true,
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
            Finding::WithinClass(grouping) => case_of_groups(grouping, evidence.adopted_before),
            Finding::Errors(grouping) => groups::case_of_errors(grouping, self.form),
            Finding::Topics => Ok("`pinpointer.kind` asks for this source.".into()),
            Finding::Predictive => Ok(
                "No shortcut was evident, so the audit conditions on the directions that fit held-out rows."
                    .into(),
            ),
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

    /// `shared` is the share of the `two_valued` direction that the `leading` ones, which are in use, explain.
    pub fn survivor(&self, leading: &Evidence, two_valued: &Evidence, shared: f64) -> Survivor {
        if !is_same(shared) {
            return Survivor::Both;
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

    /// The place of the factor to blame for this `signal` of a trained model, if it is too weak: the last
    /// one that the config did not ask for. One that was only removed comes after any that was weighted against.
    pub fn suspect(&self, factors: &[Evidence], signal: &Dependence) -> Option<usize> {
        let last = |treatment| {
            let is_suspect =
                |evidence| self.decide(evidence).treatment == treatment && !self.is_demanded(evidence);
            factors.iter().rposition(is_suspect)
        };
        // Marks and boilerplate are seldom causes, so for them it is not enough that no signal could be shown.
        let error = if signal.z == 0.0 { 0.0 } else { signal.correlation / signal.z };
        let is_open =
            matches!(self.form, Form::Images(_) | Form::Text) && signal.correlation + 2.0 * error > RULED_OUT;
        last(Treatment::Adjusted)
            .or(last(Treatment::Removed).filter(|_| !is_open))
            .filter(|_| lacks_signal(signal))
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

/// Whether factors with this many `directions` may be erased unasked from inputs of this `width`.
pub(super) fn may_erase(directions: usize, width: usize) -> bool {
    directions as f64 <= MOST_ERASED * width as f64
}

/// `left` is the share of a model's gain that erasing leaves, and `lead` the cost in standard errors.
pub(super) fn is_erasing_harmless(left: f64, lead: f64) -> bool {
    left >= LEAST_LEFT_BY_ERASING || lead < ERASING_COSTS_Z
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

/// Written so that a NaN lacks it.
fn lacks_signal(signal: &Dependence) -> bool {
    !(signal.z >= LEAST_SIGNAL_Z || signal.correlation > LEAST_SIGNAL_CORRELATION)
}

#[cfg(test)]
mod tests;
