//! A run's finding and next step, in a few plain sentences and a few large figures.

use causalrep_data::Dataset;
use causalrep_metrics::Interval;
use causalrep_report::{Opening, Tile};
use causalrep_runs::Brief;
use causalrep_runs::metrics::{Check, ConfounderSummary, Contrast, Metrics, Scores, Shift, Treatment};

use super::contrasts;
use super::verdict::with;
use super::wording::{link, names};
use crate::pinpoint::Confounder;
use crate::rows::TrainingSet;

const WORST: &str = "worst_group_accuracy";

/// The verdict of `metrics` starts with so many `first` checks, which decide what every other figure is worth.
pub(super) fn of(
    (dataset, set): (&Dataset, &TrainingSet),
    confounder: &Confounder,
    metrics: &Metrics,
    held_out: Option<&Contrast>,
    first: usize,
) -> Opening {
    let (split, tested) = contrasts::tested(metrics).unzip();
    // Test rows lead, unless they lack the plain model or the groups, and so cannot show what was gained.
    let shows = |contrast: &Contrast| [contrast.plain.is_some(), contrast.own.has_groups()];
    let lead = held_out.into_iter().chain(&tested).max_by_key(|contrast| shows(contrast));
    let other = tested.iter().chain(held_out).find(|&other| Some(other) != lead);

    let said = lead.into_iter().chain(tested.iter().filter(|&tested| Some(tested) != lead));
    let result = said.filter_map(sentence).chain(split.and_then(|split| with_shared_rows(metrics, split)));
    let brief = Brief { result: Vec::from_iter(result).join(" "), ..brief(set, confounder, metrics, first) };

    let mut tiles = Vec::from_iter(lead.and_then(worst_tile).into_iter().chain(lead.and_then(overall_tile)));
    // A gain where the shortcut misleads is paid for where it still works. Test rows of the training file show that already.
    let shows_cost = |held_out: &Contrast| held_out.plain.is_some() && !dataset.provenance.is_drawn;
    tiles.extend(other.filter(|&other| Some(other) != held_out || shows_cost(other)).and_then(overall_tile));
    Opening { brief, tiles, contrast: lead.cloned(), advice: set.advice }
}

fn brief(set: &TrainingSet, searched: &Confounder, metrics: &Metrics, first: usize) -> Brief {
    let (confounder, first) = (&metrics.confounder, &metrics.verdict.checks[..first]);
    let is_used = metrics.judged.uses_confounder();
    let found = match shortcut(set, confounder) {
        Some(found) if is_used => format!("{found} {}", action(confounder)),
        Some(found) => found,
        None if confounder.against_clusters && is_used => {
            let shown = searched
                .shortcuts()
                .first()
                .map(|own| format!(" \"{}\" stands for them here.", own.name.text));
            format!(
                "No single shortcut was evident. Rows were weighted against broad clusters of the inputs, which did better \
                 where those say nothing of the label.{}",
                shown.unwrap_or_default()
            )
        }
        None => "No shortcut was evident, so nothing was adjusted for.".into(),
    };
    let facts = first.iter().map(|check| Check::parts(&check.finding).0.to_owned()).chain([found]);
    let brief =
        Brief { caution: "No check failed.".into(), ..Brief::new(facts, if_all_is_well(set, metrics)) };
    match metrics.verdict.worst() {
        // What it found has been said.
        Some(check) if first.contains(check) => Brief { caution: String::new(), ..brief.warning_of(check) },
        Some(check) => brief.warning_of(check),
        None => brief,
    }
}

fn if_all_is_well(set: &TrainingSet, metrics: &Metrics) -> String {
    if !set.observed.is_empty() && set.has_labels && metrics.folds.is_empty() {
        format!("see how it does on a source that it has not seen, with {}", set.advice.key("data.folds"))
    } else if metrics.confounder.adjusted {
        "look at what the report shows of the shortcut, to be sure that it is not the very thing that you want to predict"
            .into()
    } else {
        format!("if you know of a shortcut, {}", set.advice.naming())
    }
}

/// What the factors in use are, if there are any.
pub(crate) fn shortcut(set: &TrainingSet, confounder: &ConfounderSummary) -> Option<String> {
    let in_use = with(confounder, Treatment::in_use);
    let strongest = in_use.iter().max_by(|a, b| a.link.total_cmp(&b.link))?;
    let named =
        format!("The shortcut{} {}.", if in_use.len() == 1 { " is" } else { "s are" }, names(&in_use));
    Some([named].into_iter().chain(link(set, confounder, strongest)).collect::<Vec<_>>().join(" "))
}

fn action(confounder: &ConfounderSummary) -> &'static str {
    match with(confounder, |treatment| treatment == Treatment::Adjusted).is_empty() {
        true => "That was removed from the inputs.",
        false => "That was adjusted for.",
    }
}

/// The figure with this `key`, and its lead over the plain model.
fn figure(contrast: &Contrast, key: &str) -> Option<(f64, Option<Interval>)> {
    let [own, lead] = contrast.own.figures();
    Some((own.get(key)?.value, lead.get(key).copied().filter(|_| contrast.plain.is_some())))
}

fn sentence(contrast @ Contrast { rows, own, .. }: &Contrast) -> Option<String> {
    let change = |key| figure(contrast, key).map(change);
    Some(match own.worst_group() {
        None => format!("On {rows}, R² {}.", change("r2")?),
        Some(group) if own.has_groups() => {
            format!(
                "On {rows}, the worst group {} ({group}), and accuracy {}.",
                change(WORST)?,
                change("accuracy")?
            )
        }
        Some(_) => format!("On {rows}, accuracy {}.", change("accuracy")?),
    })
}

fn with_shared_rows(metrics: &Metrics, split: &str) -> Option<String> {
    let all = metrics.splits.iter().find(|all| all.shared_rows > 0 && all.name == format!("{split}-all"))?;
    let (count, value) =
        (all.shared_rows, metrics.methods.get(&metrics.judged)?.get(&all.name)?.headline()[0].1);
    Some(format!("With the {count} rows that share a subject or a copy with training, it is {value:.2}."))
}

/// As in "rose from 0.62 to 0.90". A lead that may be chance is no rise and no fall.
fn change((own, lead): (f64, Option<Interval>)) -> String {
    let before = lead.map(|lead| (Shift::of(&lead), format!("{:.2}", own - lead.value)));
    match before.filter(|(_, plain)| *plain != format!("{own:.2}")) {
        Some((Shift::Rise, plain)) => format!("rose from {plain} to {own:.2}"),
        Some((Shift::Fall, plain)) => format!("fell from {plain} to {own:.2}"),
        Some((Shift::Chance, plain)) => format!("is {own:.2}, within chance of the plain model's {plain}"),
        None => format!("is {own:.2}"),
    }
}

fn tile(contrast: &Contrast, key: &str, label: &str, note: String) -> Option<Tile> {
    let (own, lead) = figure(contrast, key)?;
    Some(Tile::with_lead(label, own, lead.as_ref(), note))
}

fn worst_tile(contrast @ Contrast { rows, own, .. }: &Contrast) -> Option<Tile> {
    tile(contrast, WORST, own.worst_is_called(), format!("on {rows}, where it is now {}", own.worst_group()?))
}

fn overall_tile(contrast: &Contrast) -> Option<Tile> {
    let (key, label) = match contrast.own {
        Scores::Classes { .. } => ("accuracy", "Accuracy"),
        Scores::Values { .. } => ("r2", "R²"),
    };
    tile(contrast, key, label, format!("on {}", contrast.rows))
}
