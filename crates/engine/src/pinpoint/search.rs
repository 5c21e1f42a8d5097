//! Runs the sources that the config names, and puts their candidates before the policy.

use std::cell::{Cell, OnceCell};

use causalrep_data::Form;
use causalrep_runs::Config;
use causalrep_runs::audit::PredictiveCheck;
use causalrep_runs::config::{Pinpointer, PinpointerKind};
use causalrep_runs::metrics::Treatment;

use super::balance::Balance;
use super::basis::{Basis, MODEL_WIDTH, SEARCH_WIDTH};
use super::broad::Broad;
use super::candidate::{Candidate, link};
use super::confounder::Confounder;
use super::evidence::{Finding, Instruction};
use super::factor::ConfounderFactor;
use super::instructed::Instructed;
use super::names::{self, Describer};
use super::policy::{self, Policy};
use super::scores::{self, Scores};
use super::sources::{
    clusters, described, directions, errors, leading, observed, predictive, table_columns, topics,
    two_valued, within_class,
};
use super::{SAMPLE, direction, leanings, shortlist};
use crate::error::Error;
use crate::linear::has_closed_form;
use crate::model::VaeCode;
use crate::monitor::Monitor;
use crate::rows::{TrainingSet, Words, pick};

/// The sources that read the words beside an embedding, in its place.
const OF_WORDS: [PinpointerKind; 2] = [PinpointerKind::TwoValued, PinpointerKind::Words];

/// One way of finding candidates.
struct Source {
    /// Of factors that go equally with the label, those of the lower turn are numbered first.
    turn: u8,
    /// How many principal directions it needs, should it ask for them.
    width: usize,
    find: Find,
}

/// It is shown what the sources of earlier turns have found.
type Find = fn(&Search, PinpointerKind, &[ConfounderFactor]) -> Result<Vec<ConfounderFactor>, Error>;

impl Source {
    fn of(kind: PinpointerKind) -> Self {
        let source = |turn, width, find| Self { turn, width, find };
        match kind {
            PinpointerKind::Observed => source(0, MODEL_WIDTH, |search, _, _| search.observed()),
            PinpointerKind::TwoValued => source(1, SEARCH_WIDTH, |search, _, _| search.two_valued()),
            PinpointerKind::Vae | PinpointerKind::Ppca | PinpointerKind::Mixture => {
                source(2, SEARCH_WIDTH, |search, kind, _| search.leading(kind))
            }
            // What is left of `auto` on a table.
            PinpointerKind::Auto => {
                source(3, 0, |search, _, _| Ok(search.decided(table_columns::find(search.set)?)))
            }
            PinpointerKind::Topics => source(4, 0, |search, _, _| {
                Ok(search.decided([topics::find(search.set, search.settings.topics)?]))
            }),
            PinpointerKind::Errors => source(5, MODEL_WIDTH, |search, _, _| {
                Ok(search.decided([errors::find(search.set, search.basis()?)?]))
            }),
            PinpointerKind::None => source(6, 0, |_, _, _| Ok(Vec::new())),
            PinpointerKind::Words => source(7, 0, |search, _, _| {
                Ok(search.decided(described::in_texts(search.set, search.settings)?))
            }),
            PinpointerKind::Phrases => source(8, MODEL_WIDTH, |search, _, _| {
                let Search { set, settings, describer, .. } = *search;
                Ok(search.decided([described::in_images(set, settings, describer, || search.basis())?]))
            }),
            PinpointerKind::WithinClass => {
                source(9, scores::WIDTH, |search, _, earlier| search.leanings(earlier))
            }
        }
    }
}

/// The sources of `settings` in their turns, with `auto` spelt out.
fn kinds(settings: &Pinpointer, set: &TrainingSet, blends: bool) -> Vec<PinpointerKind> {
    use PinpointerKind::{Auto, Mixture, Phrases, Ppca, TwoValued, Vae, WithinClass, Words};
    let mut kinds = settings.kind.to_vec();
    if settings.uses(Auto) {
        let has_classes = set.has_labels && set.outcomes.values.is_none();
        let contests = has_classes && (set.is_flat() || (set.form() == Form::Text && blends));
        // In an embedding, the strongest direction is as often the cause, and the contest finds any that is not.
        let is_replaced = contests && set.is_embedding();
        kinds.retain(|&kind| kind != Auto || (set.form() == Form::Table && !is_replaced));
        kinds.extend((set.form() != Form::Table).then_some(TwoValued));
        kinds.extend(
            (!is_replaced && ![Vae, Ppca, Mixture].into_iter().any(|model| settings.uses(model)))
                .then_some(Ppca),
        );
        kinds.extend(contests.then_some(WithinClass));
    }
    kinds.extend(settings.searches_texts().then_some(Words));
    kinds.extend((!settings.phrases.is_empty()).then_some(Phrases));
    kinds.retain(|&kind| kind != WithinClass || set.has_labels);
    kinds.sort_by_key(|&kind| Source::of(kind).turn);
    kinds.dedup();
    kinds
}

pub(crate) struct Search<'a> {
    set: &'a TrainingSet<'a>,
    settings: &'a Pinpointer,
    kinds: Vec<PinpointerKind>,
    policy: Policy,
    /// Whether left and right do not matter in an image.
    mirrors: bool,
    max_weight: f64,
    vae: Option<VaeCode<'a>>,
    describer: &'a dyn Describer,
    monitor: &'a Monitor,
    /// Whether the model is one that can be a blend of linear ones.
    blends: bool,
    /// Whether it is that, or is solved for under row weights. Only such a model is weighted against broad clusters.
    takes_clusters: bool,
    /// In a fold, what stands in for the config's instructions.
    instructed: Option<Instructed<'a>>,
    basis: OnceCell<Basis>,
    eigenvalues: OnceCell<Vec<f64>>,
    scores: OnceCell<Option<Scores>>,
    broad: Cell<Option<Broad>>,
}

impl<'a> Search<'a> {
    /// `vae` is there if the config names it as a source.
    pub fn new(
        set: &'a TrainingSet<'a>,
        config: &'a Config,
        vae: Option<VaeCode<'a>>,
        (describer, monitor): (&'a dyn Describer, &'a Monitor),
    ) -> Self {
        let Config { pinpointer, representation, objective, training, views, .. } = config;
        let blends = training.cross_validate == Some(true);
        Self {
            set,
            settings: pinpointer,
            kinds: kinds(pinpointer, set, blends),
            policy: Policy::new(pinpointer, set.form(), objective.remove),
            mirrors: training.flip || views.flip == Some(true),
            max_weight: objective.max_weight,
            vae,
            describer,
            monitor,
            blends,
            takes_clusters: blends
                || (objective.is_weighted() && has_closed_form(set, representation, objective)),
            scores: OnceCell::new(),
            broad: Cell::new(None),
            instructed: None,
            basis: OnceCell::new(),
            eigenvalues: OnceCell::new(),
        }
    }

    pub fn in_fold(self, instructed: Option<Instructed<'a>>) -> Self {
        Self { instructed, ..self }
    }

    pub fn find(&self) -> Result<Confounder, Error> {
        // An audit of predictions needs no inputs.
        if self.set.inputs.width() == 0 {
            return Confounder::new(
                self.set,
                Vec::new(),
                Vec::new(),
                (None, false),
                (self.policy, self.max_weight),
            );
        }
        let (mut factors, mut ranks) = self.among_words()?;
        let is_apart =
            |kind: &PinpointerKind| self.set.preprocessor.words_beside().is_some() && OF_WORDS.contains(kind);
        let kinds = Vec::from_iter(self.kinds.iter().copied().filter(|kind| !is_apart(kind)));
        self.gather(&kinds, &mut factors, &mut ranks)?;
        let mut ranked = Vec::from_iter(ranks.into_iter().zip(factors));
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut factors = Vec::from_iter(ranked.into_iter().map(|(_, factor)| factor));
        names::give(self.set, &mut factors, self.describer)?;
        match self.instructed {
            Some(instructed) => instructed.apply(self.set, &mut factors, self.policy)?,
            None => self.apply_instructions(&mut factors)?,
        }
        let eigenvalues = self.eigenvalues.get().cloned().unwrap_or_default();
        let mut confounder = Confounder::new(
            self.set,
            factors,
            eigenvalues,
            (self.broad.take(), self.takes_clusters),
            (self.policy, self.max_weight),
        )?;
        confounder.try_unasked(self.set, self.monitor)?;
        let in_use = confounder.with(Treatment::in_use);
        let is_named = in_use.iter().any(|factor| factor.source == PinpointerKind::Observed);
        if self.blends && is_named && self.set.outcomes.values.is_some() {
            confounder.is_regressed_out = direction::adds_to_label(self.set, &in_use, self.basis()?)?;
        }
        Ok(confounder)
    }

    /// Adds what these `kinds` of source find to the `factors`, each with its rank.
    fn gather(
        &self,
        kinds: &[PinpointerKind],
        factors: &mut Vec<ConfounderFactor>,
        ranks: &mut Vec<f64>,
    ) -> Result<(), Error> {
        // What the user describes is listed even if a search found it too, and `within-class` gives way to any other.
        let (searches, others): (Vec<_>, Vec<_>) = kinds.iter().partition(|kind| {
            !matches!(kind, PinpointerKind::Words | PinpointerKind::Phrases | PinpointerKind::WithinClass)
        });
        let mut found = Vec::new();
        for kind in searches {
            found.extend((Source::of(kind).find)(self, kind, &[])?);
        }
        let mut found = shortlist::without_repeats(self.set, found, self.policy)?;
        ranks.extend(self.measure(&mut found)?);
        factors.extend(found);
        for kind in others {
            let mut found = (Source::of(kind).find)(self, kind, factors)?;
            ranks.extend(self.measure(&mut found)?);
            factors.extend(found);
        }
        Ok(())
    }

    /// The factors of any words beside an embedding, and their ranks. The embedding shows them too, so to leave their
    /// words out is never enough.
    fn among_words(&self) -> Result<(Vec<ConfounderFactor>, Vec<f64>), Error> {
        let (mut factors, mut ranks) = (Vec::new(), Vec::new());
        let Some(words) = Words::of(self.set, &self.set.all_rows()) else { return Ok((factors, ranks)) };
        let kinds = Vec::from_iter(self.kinds.iter().copied().filter(|kind| OF_WORDS.contains(kind)));
        let search = Search {
            set: &words.alone(self.set),
            kinds: kinds.clone(),
            policy: Policy::new(self.settings, Form::Text, false),
            basis: OnceCell::new(),
            eigenvalues: OnceCell::new(),
            scores: OnceCell::new(),
            broad: Cell::new(None),
            ..*self
        };
        search.gather(&kinds, &mut factors, &mut ranks)?;
        Ok((factors.into_iter().map(|factor| factor.shifted(words.first)).collect(), ranks))
    }

    fn two_valued(&self) -> Result<Vec<ConfounderFactor>, Error> {
        let is_contested = self.kinds.contains(&PinpointerKind::WithinClass) && self.set.is_embedding();
        let is_unasked = is_contested && !self.settings.uses(PinpointerKind::TwoValued);
        if is_unasked && self.set.form() == Form::Embedding {
            return Ok(Vec::new());
        }
        let mut factors =
            shortlist::of_directions(self.set, two_valued::find(self.set, self.basis()?)?, self.policy)?;
        // Of an embedding, all that the contest would miss is a column that has been added to it.
        factors.retain(|factor| {
            !is_unasked || (policy::is_removable(&factor.finding) && !factor.proxies.repeating.is_empty())
        });
        Ok(factors)
    }

    /// Holds the contest against broad clusters, unless one of the `earlier` factors stands in its place.
    fn leanings(&self, earlier: &[ConfounderFactor]) -> Result<Vec<ConfounderFactor>, Error> {
        // Clusters would adjust for a word or a column that is left to the user.
        let is_left = |factor: &ConfounderFactor| factor.is_held_back() && self.set.form() != Form::Embedding;
        if earlier.iter().any(|factor| factor.treatment().in_use() || is_left(factor)) {
            return Ok(Vec::new());
        }
        let Some(scores) = self.scores()? else { return Ok(Vec::new()) };
        let Some(mut broad) = Broad::of(self.set, scores, self.max_weight, self.monitor)? else {
            return Ok(Vec::new());
        };
        let factors =
            leanings::find(self.set, (&mut broad, scores), (self.policy, self.max_weight), self.monitor)?;
        // The user can refuse the clusters only by a factor's name.
        self.broad.set(Some(broad).filter(|_| !factors.is_empty() || self.set.descriptions.is_some()));
        Ok(factors)
    }

    fn scores(&self) -> Result<Option<&Scores>, Error> {
        if let Some(scores) = self.scores.get() {
            return Ok(scores.as_ref());
        }
        let scores = Scores::of(self.set, || self.basis())?;
        Ok(self.scores.get_or_init(|| scores).as_ref())
    }

    /// Groups within the classes that a model's `predicted` classes follow, and that say nothing of the label here.
    fn followed(
        &self,
        predicted: &[usize],
        known: &[ConfounderFactor],
    ) -> Result<Option<ConfounderFactor>, Error> {
        let Some(scores) = self.scores()? else { return Ok(None) };
        let guesses = within_class::predicted(&pick(predicted, &scores.sample));
        let shortcuts = known.iter().filter(|factor| factor.may_be_shortcut());
        let values = Vec::from_iter(shortcuts.filter_map(|factor| factor.values.as_ref()));
        let found = within_class::find(self.set, scores, (&scores.sample, &guesses), &values)?;
        let Some(mut factor) = self.decided(found).pop() else { return Ok(None) };
        factor.revise(|evidence| evidence.is_from_predictions = true);
        factor.measure_link(self.set)?;
        Ok((factor.may_be_shortcut() && factor.evidence().is_unlinked).then_some(factor))
    }

    /// As [`Self::find`], with the same numbers, for Algorithm 1. With the check, if it fell back on one.
    pub fn find_for_audit(&self) -> Result<(Confounder, Option<PredictiveCheck>), Error> {
        let policy = self.policy.for_audit();
        let mut confounder = self.find()?;
        confounder.factors.iter_mut().for_each(ConfounderFactor::decide_for_audit);
        let evidence: Vec<_> = confounder.factors.iter().map(ConfounderFactor::evidence).collect();
        if !policy.needs_fallback(&evidence) {
            return Ok((confounder, None));
        }
        for factor in confounder.factors.iter_mut().filter(|factor| factor.treatment().in_use()) {
            factor.revise(|evidence| evidence.is_superseded = true);
        }
        let (check, candidate) = predictive::find(self.set, self.basis()?)?;
        let name = || names::Name::exact("the principal directions".into());
        confounder
            .factors
            .extend(candidate.map(|candidate| ConfounderFactor::new(candidate.named(name()), policy)));
        Ok((confounder, Some(check)))
    }

    /// As [`Self::find`], with the same numbers, and then any shortcuts that a model's `predicted` classes point to.
    /// Rows that were balanced for a test hide those from a search by the label.
    pub fn find_for_model(&self, predicted: &[usize]) -> Result<Confounder, Error> {
        let mut confounder = self.find()?;
        let factors = &mut confounder.factors;
        if self.kinds.contains(&PinpointerKind::TwoValued)
            && self.set.form() != Form::Embedding
            && predicted.iter().any(|&class| class != predicted[0])
        {
            let mut relabelled = self.set.clone();
            relabelled.outcomes.classes = predicted.to_vec();
            let directions = two_valued::find(&relabelled, self.basis()?)?;
            for mut factor in shortlist::of_directions(&relabelled, directions, self.policy)? {
                factor.find_loadings(self.set)?;
                factor.revise(|evidence| evidence.is_from_predictions = true);
                factor.measure_link(self.set)?;
                if !factor.may_be_shortcut() || !factor.evidence().is_unlinked {
                    continue;
                }
                match self.place_among(&factor, factors)? {
                    Some(place) if factors[place].may_be_shortcut() => {}
                    // The search by the label only listed it. It keeps its number.
                    Some(place) => factors[place] = factor,
                    None => factors.push(factor),
                }
            }
        }
        if self.kinds.contains(&PinpointerKind::WithinClass) && self.set.is_embedding() {
            factors.extend(self.followed(predicted, factors)?);
        }
        names::give(self.set, factors, self.describer)?;
        Ok(confounder)
    }

    /// Of the `known` shortcut, or else the listed factor with as many values, that is the same as `factor`.
    fn place_among(
        &self,
        factor: &ConfounderFactor,
        known: &[ConfounderFactor],
    ) -> Result<Option<usize>, Error> {
        let rows = self.set.rows.sample(SAMPLE);
        let columns = factor.columns(rows);
        let mut same = Vec::new();
        for (place, other) in known.iter().enumerate() {
            let others = other.columns(rows);
            let is_comparable = other.may_be_shortcut() || others.ncols() == columns.ncols();
            if is_comparable && policy::is_same(link(&columns, &others)?) {
                same.push(place);
            }
        }
        Ok(same.into_iter().min_by_key(|&place| !known[place].may_be_shortcut()))
    }

    /// Fitted when it is first needed.
    fn basis(&self) -> Result<&Basis, Error> {
        if let Some(basis) = self.basis.get() {
            return Ok(basis);
        }
        let fixed = self.settings.directions.0.map_or(0, |count| count + 1);
        // The clusters of words have directions of their own.
        let needs =
            |kind: &&PinpointerKind| **kind != PinpointerKind::WithinClass || self.set.form() != Form::Text;
        let width =
            self.kinds.iter().filter(needs).map(|&kind| Source::of(kind).width).fold(fixed, usize::max);
        let basis = Basis::fit(self.set, width, self.mirrors)?;
        Ok(self.basis.get_or_init(|| basis))
    }

    fn decided(&self, candidates: impl IntoIterator<Item = Candidate>) -> Vec<ConfounderFactor> {
        candidates.into_iter().map(|candidate| ConfounderFactor::new(candidate, self.policy)).collect()
    }

    fn observed(&self) -> Result<Vec<ConfounderFactor>, Error> {
        let find = |column| observed::find(self.set, column, self.settings.labelled_rows, || self.basis());
        Ok(self.decided(self.set.observed.iter().map(find).collect::<Result<Vec<_>, _>>()?))
    }

    fn leading(&self, kind: PinpointerKind) -> Result<Vec<ConfounderFactor>, Error> {
        let count = self.settings.directions.0;
        let directions = match self.vae {
            Some(code) => directions::of_code(self.set, code, count)?,
            None => directions::of_inputs(self.set, self.basis()?, count),
        };
        self.eigenvalues.get_or_init(|| directions.eigenvalues.clone());
        // Most tables have no clusters, and a full search for them would take longer than the training.
        let glanced =
            (self.set.form() == Form::Table).then(|| clusters::at_a_glance(self.set, &directions.scores));
        if glanced.transpose()?.flatten().is_some_and(|found| !self.policy.may_have_clusters(&found)) {
            return Ok(self.decided([leading::candidate(kind, directions, None)]));
        }
        let mut clusterings =
            leading::clusterings(self.set, &directions, self.settings.clusters.0)?.into_iter();
        let clusters =
            clusterings.find(|clusters| self.policy.accepts_clusters(directions.gap, clusters.separation));
        Ok(self.decided([leading::candidate(kind, directions, clusters)]))
    }

    /// Observed columns come first, as the config lists them; then the rest by their link, with mere candidates last.
    fn rank(&self, factor: &ConfounderFactor) -> Result<f64, Error> {
        Ok(match factor.source == PinpointerKind::Observed {
            true => f64::INFINITY,
            false => factor.link(self.set)? + f64::from(factor.treatment() != Treatment::Listed),
        })
    }

    /// Completes their evidence, and gives their ranks. One that only its loadings hold back, such as a single word,
    /// stays among the first, since it is the likeliest to be named as a shortcut.
    fn measure(&self, factors: &mut [ConfounderFactor]) -> Result<Vec<f64>, Error> {
        self.measure_overlap(factors)?;
        let ranks = factors.iter().map(|factor| self.rank(factor)).collect();
        self.measure_loadings(factors)?;
        ranks
    }

    /// Of the factors whose treatment may depend on it.
    fn measure_overlap(&self, factors: &mut [ConfounderFactor]) -> Result<(), Error> {
        for factor in factors.iter_mut().filter(|factor| factor.treatment().in_use()) {
            if !factor.is_demanded() || matches!(factor.finding, Finding::Described { .. }) {
                let share = Balance::of(self.set, &[factor], self.max_weight)?.share_without_overlap;
                factor.revise(|evidence| evidence.without_overlap = Some(share));
                factor.measure_link(self.set)?;
            }
        }
        Ok(())
    }

    /// Of the factors that were found, and not given.
    fn measure_loadings(&self, factors: &mut [ConfounderFactor]) -> Result<(), Error> {
        let is_found =
            |factor: &&mut ConfounderFactor| !factor.is_demanded() && factor.finding != Finding::Column;
        factors.iter_mut().filter(is_found).try_for_each(|factor| factor.find_loadings(self.set))
    }

    /// They come last, so that they change no factor's number or name.
    fn apply_instructions(&self, factors: &mut [ConfounderFactor]) -> Result<(), Error> {
        let mut instructions = vec![None; factors.len()];
        for (key, is_shortcut, ids) in self.settings.instructions() {
            let instruction = if is_shortcut { Instruction::Keep } else { Instruction::Drop };
            for id in ids {
                let place = names::find(factors, key, id)?;
                if instructions[place].replace(instruction).is_some_and(|other| other != instruction) {
                    return Err(Error::Unsuitable(format!(
                        "`{key}` has {id}, which the config calls a shortcut too; remove one"
                    )));
                }
            }
        }
        for (factor, instruction) in factors.iter_mut().zip(instructions) {
            factor.revise(|evidence| evidence.instruction = instruction);
        }
        Ok(())
    }
}
