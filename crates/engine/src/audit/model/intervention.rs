//! Edits rows, asks the model again, and measures the probabilities of causation.
//!
//! A row and its edit are the two potential outcomes, so what the paper can only bound from data is here a count.

use std::collections::HashMap;

use causalrep_data::{Item, Partition, Predictions, Stream};
use causalrep_metrics::{Estimate, Interval, Subjects};
use causalrep_report::{Exhibit, precise};
use causalrep_runs::audit::{EditKind, Flip, Intervention};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::Case;
use super::answers::Answers;
use super::edits::{Edit, Pair};
use super::examples;
use super::gaps::Gap;
use super::hand::{Hand, Question, Reader};
use super::round::Round;
use super::sample::Sample;
use super::suspects::{Role, Suspect};
use crate::error::Error;
use crate::judge::wording::{class_name, having, rows_called};
use crate::rows::pick;

/// The rows that a listed candidate gets, and the fewest that are worth asking about.
const OF_LISTED: usize = 250;
const LEAST_ROWS: usize = 10;
/// A batch has at most so many values, or pictures.
const BATCH: [usize; 2] = [1 << 24, 512];
const EXAMPLES: usize = 3;
const STAGE: &str = "edited rows";

pub(super) struct Outcome {
    pub intervention: Intervention,
    /// By how much the edit outdoes the harmless one.
    pub effect: Estimate,
    /// How many effects that is the largest of.
    among: usize,
    pub is_whole: bool,
    pub is_of_own_column: bool,
    shown: Vec<Exhibit>,
}

impl Outcome {
    /// Whether its effect is beyond chance, and at least this `least`.
    pub fn counts(&self, least: f64) -> bool {
        self.effect.value >= least && self.effect.limits(self.among)[0] > 0.0
    }

    /// An exact edit that counts outranks any shift, which moves more than the suspect.
    pub fn strongest(all: Vec<Self>, least: f64) -> Option<Self> {
        let rank = |own: &Self| own.counts(least) && own.intervention.edit != EditKind::Shift;
        all.into_iter()
            .rev()
            .max_by(|a, b| rank(a).cmp(&rank(b)).then(a.effect.value.total_cmp(&b.effect.value)))
    }

    pub fn into_parts(self) -> (Intervention, Vec<Exhibit>) {
        (self.intervention, self.shown)
    }
}

/// The outcome of each edit of each suspect, and how many edited rows the model was asked about.
pub(super) fn of_each(
    case: &Case,
    hand: (&Hand, &Reader),
    predictions: &Predictions,
    suspects: &[Suspect],
    gaps: &[Gap],
) -> Result<(Vec<Vec<Outcome>>, usize), Error> {
    let mut outcomes = Vec::from_iter(suspects.iter().map(|_| Vec::new()));
    let Some(originals) = case.originals.filter(|_| !suspects.is_empty()) else { return Ok((outcomes, 0)) };
    case.monitor.begin("choosing edits");
    let (sample, mut edits) = (Sample::new(case, originals)?, Vec::new());
    for (place, (suspect, gap)) in suspects.iter().zip(gaps).enumerate() {
        edits.extend(
            Edit::all(&sample, suspect, hand, gap.unexplained.is_some())?
                .into_iter()
                .map(|edit| (place, edit)),
        );
    }
    // What can decide the status comes first, and shares four fifths of the budget if anything else wants the rest.
    edits.sort_by_key(|(place, _)| suspects[*place].role == Role::Listed);
    let deciding = edits.partition_point(|(place, _)| suspects[*place].role != Role::Listed);
    let (budget, mut planned) = (case.options.budget, 0);
    let mut plan = Vec::new();
    for (turn, (place, edit)) in edits.iter().enumerate() {
        let rounds = if suspects[*place].partition.values.len() > 2 { 2 } else { 1 };
        let (share, most) = match turn < deciding {
            true => {
                ((budget - if deciding < edits.len() { budget / 5 } else { 0 }) / deciding, sample.rows.len())
            }
            false => (
                ((budget - planned) / (edits.len() - turn)).max(8 * LEAST_ROWS).min(budget - planned),
                OF_LISTED,
            ),
        };
        let rows = (share / (2 * rounds)).min(most).min(sample.rows.len());
        if rows >= LEAST_ROWS {
            planned += 2 * rounds * rows;
            plan.push((*place, edit, rows));
        }
    }
    let mut asker =
        Asker { case, hand, sample: &sample, answers: Answers::new(case, predictions), asked: [0, planned] };
    for (place, edit, rows) in plan {
        outcomes[place].push(asker.measure(&suspects[place], edit, rows, &gaps[place])?);
    }
    Ok((outcomes, planned))
}

struct Asker<'a> {
    case: &'a Case<'a>,
    hand: (&'a Hand<'a>, &'a Reader<'a>),
    sample: &'a Sample<'a>,
    answers: Answers,
    /// Rows so far, and in all.
    asked: [usize; 2],
}

impl Asker<'_> {
    fn measure(&mut self, suspect: &Suspect, edit: &Edit, count: usize, gap: &Gap) -> Result<Outcome, Error> {
        let (sample, partition) = (self.sample, &suspect.partition);
        let codes = pick(&partition.codes, &sample.rows);
        let subjects = sample.set.subjects.pick(&sample.rows[..count]);
        let random = &mut sample.set.random(&format!("edits of {}", partition.name));
        let first = self.round(edit, &codes, count, None, random)?;
        let (value, class) = first.strongest(&codes, |value| edit.is_presence(value));
        // Of many values few rows were given this one, and it was chosen by them, so it gets a round of its own.
        let second = (partition.values.len() > 2)
            .then(|| self.round(edit, &codes, count, Some(value), random))
            .transpose()?;
        let round = second.as_ref().unwrap_or(&first);

        let [flips, harmless] = [&first.after, &first.harmless].map(|after| first.flips(after));
        let excess = Vec::from_iter(flips.iter().zip(&harmless).map(|(own, harmless)| own - harmless));
        let [own, beyond] = round.net(&codes, (value, class), edit.kind() == EditKind::Passage);
        let [any, own, beyond] = [excess, own, beyond].map(|values| Estimate::of_mean(&values, &subjects));
        // A harmless edit that pulls the other way adds nothing to the edit's own pull.
        let net = if beyond.value < own.value { beyond } else { own };
        let mut effect = if net.value > any.value { net } else { any };
        if edit.kind() == EditKind::Shift {
            // Its direction comes from the rows that go against the suspect, and is no surer than their gap.
            effect = effect.with_error(gap.error);
        }

        let has_value = |place: usize| codes[place] == value;
        let is_decided = |place: usize| {
            let [with, without] =
                if has_value(place) { [&round.before, &round.after] } else { [&round.after, &round.before] };
            with[place] == class && without[place] != class
        };
        let share_among = |is_among: &dyn Fn(usize) -> bool| {
            let places = Vec::from_iter((0..count).filter(|&place| is_among(place)));
            let hits = Vec::from_iter(places.iter().map(|&place| f64::from(is_decided(place))));
            (!places.is_empty()).then(|| share(&hits, &subjects.pick(&places)))
        };
        let pn = share_among(&|place| has_value(place) && round.before[place] == class);
        let ps = share_among(&|place| !has_value(place) && round.before[place] != class);
        let mut shown = Vec::from_iter((0..count).filter(|&place| is_decided(place)));
        shown.sort_by_key(|&place| has_value(place));
        shown.truncate(EXAMPLES);

        let mut intervention = Intervention {
            edit: edit.kind(),
            finding: String::new(),
            rows: count,
            flips: share(&flips, &subjects),
            harmless: share(&harmless, &subjects),
            effect: effect.interval(),
            value: partition.values[value].clone(),
            class: self.answers.names[class].clone(),
            pns: share(&Vec::from_iter((0..count).map(|place| f64::from(is_decided(place)))), &subjects),
            pn,
            ps,
            examples: self.examples(partition, &codes, round, &shown),
        };
        intervention.finding = self.finding(edit.action(partition, value), &intervention);
        let exhibit = |(&place, flip): (&usize, &Flip)| {
            examples::before_and_after(sample, place, &edit.apply(sample, &codes, round.pairs[place])?, flip)
        };
        let shown =
            shown.iter().zip(&intervention.examples).map(exhibit).collect::<Result<Vec<_>, Error>>()?;
        let (among, is_of_own_column) = (self.answers.names.len(), edit.is_of_own_column(suspect));
        Ok(Outcome {
            intervention,
            effect,
            among,
            is_whole: edit.is_whole(),
            is_of_own_column,
            shown: shown.into_iter().flatten().collect(),
        })
    }

    fn finding(&self, action: String, found: &Intervention) -> String {
        let (rows, class) = (rows_called(self.sample.set).to_lowercase(), class_name(&found.class));
        let percent = |share: Interval| format!("{:.0}%", 100.0 * share.value);
        let effect = match (found.ps, found.pn) {
            _ if found.flips.value == 0.0 => {
                return format!("{action}, or the reverse, changes none of {} predictions.", found.rows);
            }
            (Some(ps), pn) if pn.is_none_or(|pn| 2.0 * ps.value >= pn.value) => {
                format!("{action} turns {} of the other {rows} into {class}", percent(ps))
            }
            (_, Some(pn)) => format!(
                "Of the {rows} {} that are predicted as {class}, {} are not once that is changed",
                having(&found.value),
                percent(pn)
            ),
            _ => format!("{action} changes {} of the predictions", percent(found.flips)),
        };
        match found.edit {
            EditKind::Swap if found.harmless.value == 0.0 => format!("{effect}."),
            _ => format!(
                "{effect}, while a harmless edit changes {} of the predictions.",
                percent(found.harmless)
            ),
        }
    }

    fn examples(&self, partition: &Partition, codes: &[usize], round: &Round, places: &[usize]) -> Vec<Flip> {
        let (Answers { names, numbers, .. }, identities) = (&self.answers, self.case.dataset.identities());
        let flip = |&place: &usize| {
            let (Pair { row, donor }, own) = (round.pairs[place], self.sample.rows[place]);
            Flip {
                row: self.sample.places[row] + 1,
                key: identities.keys().map(|keys| keys[own].clone()),
                values: [row, donor].map(|row| partition.values[codes[row]].clone()),
                predictions: match numbers {
                    Some((all, _)) => [all[own], round.numbers[place]].map(precise),
                    None => [round.before[place], round.after[place]].map(|class| names[class].clone()),
                },
            }
        };
        places.iter().map(flip).collect()
    }

    /// Gives each of the first `count` rows another value: the `wanted` one, if it lacks that.
    fn round(
        &mut self,
        edit: &Edit,
        codes: &[usize],
        count: usize,
        wanted: Option<usize>,
        random: &mut Stream,
    ) -> Result<Round, Error> {
        let sample = self.sample;
        let mut pools = HashMap::<_, Vec<usize>>::new();
        let mut draw = |row: usize, value: usize, has_it: bool, random: &mut Stream| {
            // A mark's place may hold some of the cause, which a donor of the same class disturbs least.
            let class = (edit.kind() == EditKind::Mark).then_some(sample.classes[row]);
            let pool = pools.entry((value, has_it, class)).or_insert_with(|| {
                let all = Vec::from_iter((0..codes.len()).filter(|&other| (codes[other] == value) == has_it));
                let alike =
                    Vec::from_iter(all.iter().copied().filter(|&other| Some(sample.classes[other]) == class));
                if alike.is_empty() { all } else { alike }
            });
            pool.choose(random).copied().unwrap_or(row)
        };
        let mut edits = Vec::new();
        for (row, &own) in codes.iter().enumerate().take(count) {
            let (value, has_it) =
                wanted.filter(|&value| value != own).map_or((own, false), |value| (value, true));
            let pair = Pair { row, donor: draw(row, value, has_it, random) };
            edits
                .extend([(pair, None), (pair, Some((draw(row, own, true, random), random.random::<u64>())))]);
        }

        let is_of_pictures = matches!(sample.contents[0].item, Item::Picture(_));
        let size =
            if is_of_pictures { BATCH[1] } else { (BATCH[0] / sample.originals.width().max(1)).max(2) };
        let (mut classes, mut numbers) = (Vec::new(), Vec::new());
        for batch in edits.chunks(size) {
            self.case.monitor.check_stop()?;
            self.case.monitor.show(STAGE, self.asked, None);
            let rows = batch.par_iter().map(|&(pair, harmless)| match harmless {
                Some((twin, seed)) => {
                    edit.apply_harmless(sample, codes, (pair, twin), &mut Stream::seed_from_u64(seed))
                }
                None => edit.apply(sample, codes, pair),
            });
            let donors =
                batch.iter().map(|(pair, harmless)| sample.places[harmless.map_or(pair.donor, |_| pair.row)]);
            let question = Question {
                places: batch.iter().map(|(pair, _)| sample.places[pair.row]).collect(),
                rows: rows.collect::<Result<_, _>>()?,
                change: edit.change(sample, donors.collect()),
            };
            let (own, their_numbers) =
                self.answers.of(&self.hand.0.ask(question, sample.originals, self.hand.1)?);
            classes.extend(own);
            numbers.extend(their_numbers);
            self.asked[0] += batch.len();
            self.case.monitor.show(STAGE, self.asked, None);
        }
        Ok(Round {
            pairs: edits.iter().step_by(2).map(|(pair, _)| *pair).collect(),
            before: pick(&self.answers.classes, &sample.rows[..count]),
            after: classes.iter().step_by(2).copied().collect(),
            harmless: classes.iter().skip(1).step_by(2).copied().collect(),
            numbers: numbers.into_iter().step_by(2).collect(),
        })
    }
}

fn share(hits: &[f64], subjects: &Subjects) -> Interval {
    let [share, worth] = subjects.share(hits, &vec![0; hits.len()], &[1.0]);
    Interval::of_share(share, worth)
}
