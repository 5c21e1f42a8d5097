//! The shortcut as the user describes it: by words, by a pattern, or by phrases that describe images.

use std::collections::HashSet;

use causalrep_data::{Form, Observed, ObservedValues, Previews, words};
use causalrep_metrics::linalg;
use causalrep_runs::config::{Pinpointer, PinpointerKind};
use rayon::prelude::*;

use super::observed;
use crate::error::Error;
use crate::pinpoint::basis::Basis;
use crate::pinpoint::candidate::{Candidate, Values};
use crate::pinpoint::evidence::Finding;
use crate::pinpoint::loadings::without_ordinary_phrases;
use crate::pinpoint::names::{Describer, Name, listed, opposite};
use crate::pinpoint::proxies::{self, Proxies};
use crate::rows::{TrainingSet, take_evenly};

/// The images that are compared with the phrases. The rest are filled in, as that takes far less time.
const COMPARED_ROWS: usize = 256;

/// One candidate for `words`, and one for `pattern`, if the config has them.
pub fn in_texts(set: &TrainingSet, settings: &Pinpointer) -> Result<Vec<Candidate>, Error> {
    let key = if settings.words.is_empty() { "pattern" } else { "words" };
    let texts = set.previews.texts().ok_or_else(|| {
        Error::Unsuitable(format!(
            "`pinpointer.{key}` needs texts, and these rows have none; for your own embeddings, give them in `data.show`"
        ))
    })?;
    let of_words = (!settings.words.is_empty()).then(|| of_words(set, texts, &settings.words));
    let of_pattern = settings.pattern.as_ref().map(|pattern| of_pattern(set, texts, pattern));
    of_words.into_iter().chain(of_pattern).collect()
}

fn of_words(set: &TrainingSet, texts: &[String], given: &[String]) -> Result<Candidate, Error> {
    let tokens = |text: &str| words(text).split_whitespace().map(String::from).collect::<Vec<_>>();
    let wanted: HashSet<Vec<String>> = given.iter().map(|phrase| tokens(phrase)).collect();
    if let Some(blank) = given.iter().find(|phrase| tokens(phrase).is_empty()) {
        return Err(Error::Unsuitable(format!(
            "`pinpointer.words` has {blank:?}, which has no letter or digit; remove it, or use `pinpointer.pattern`"
        )));
    }
    let lengths: HashSet<usize> = wanted.iter().map(Vec::len).collect();
    let has_one = |text: &String| {
        let tokens = tokens(text);
        lengths.iter().any(|&length| tokens.windows(length).any(|run| wanted.contains(run)))
    };
    let name = format!("has {}", listed(given, ", "));
    let mut candidate = of_matches("words", name, texts.par_iter().map(has_one).collect())?;
    if let (Form::Text, Some(values)) = (set.form(), &candidate.values) {
        let (proxies, _) = proxies::measure(set, &values.codes)?;
        let mut terms: Vec<usize> = (0..set.names.len()).filter(|&j| has_one(&set.names[j])).collect();
        let mut certain: Vec<usize> =
            terms.iter().copied().filter(|&j| wanted.contains(&tokens(&set.names[j]))).collect();
        certain.extend(&proxies.repeating);
        certain.sort_unstable();
        terms.extend(&proxies.repeating);
        terms.sort_unstable();
        terms.dedup();
        candidate.proxies = Proxies::of(without_ordinary_phrases(set, &terms, &certain, &values.codes));
    }
    Ok(with_finding(candidate))
}

fn of_pattern(set: &TrainingSet, texts: &[String], pattern: &str) -> Result<Candidate, Error> {
    let regex = regex::Regex::new(pattern).map_err(|error| {
        Error::Unsuitable(format!("`pinpointer.pattern` is not a regular expression: {error}"))
    })?;
    let matches = texts.par_iter().map(|text| regex.is_match(text)).collect();
    let mut candidate = of_matches("pattern", format!("matches {pattern}"), matches)?;
    if let (Form::Text, Some(values)) = (set.form(), &candidate.values) {
        candidate.proxies = Proxies::of(proxies::measure(set, &values.codes)?.0.repeating);
    }
    Ok(with_finding(candidate))
}

fn of_matches(key: &str, name: String, matches: Vec<bool>) -> Result<Candidate, Error> {
    if !(matches.contains(&true) && matches.contains(&false)) {
        let count = if matches.contains(&true) { "every" } else { "no" };
        return Err(Error::Unsuitable(format!(
            "`pinpointer.{key}` is found in {count} training text, so there is nothing to adjust for; check its spelling"
        )));
    }
    let codes: Vec<usize> = matches.into_iter().map(usize::from).collect();
    let values = Values::new(&codes, |code| [opposite(&name), name.clone()][code].clone());
    let description = format!("the texts that `pinpointer.{key}` finds");
    let finding = Finding::Described { has_inputs: false };
    Ok(Candidate::discrete(PinpointerKind::Words, finding, description, values).named(Name::exact(name)))
}

fn with_finding(candidate: Candidate) -> Candidate {
    Candidate {
        finding: Finding::Described { has_inputs: !candidate.proxies.repeating.is_empty() },
        ..candidate
    }
}

/// Which of `settings.phrases` describes each image best.
pub fn in_images<'a>(
    set: &TrainingSet,
    settings: &Pinpointer,
    describer: &dyn Describer,
    basis: impl FnOnce() -> Result<&'a Basis, Error>,
) -> Result<Candidate, Error> {
    let Previews::Pictures(pictures) = set.previews else {
        return Err(Error::Unsuitable(
            "`pinpointer.phrases` needs image files of photographs; for your own embeddings, give them in `data.show`"
                .into(),
        ));
    };
    let phrases = &settings.phrases;
    let shuffled = set.rows.fit.iter().chain(&set.rows.validation);
    let rows = take_evenly(shuffled, settings.labelled_rows.unwrap_or(COMPARED_ROWS), |row| {
        set.outcomes.classes[row]
    });
    let chosen: Vec<_> = rows.iter().map(|&row| pictures[row].clone()).collect();
    let best = linalg::argmax(&describer.similarities(&chosen, phrases)?);
    if best.iter().all(|&phrase| phrase == best[0]) {
        return Err(Error::Unsuitable(format!(
            "of `pinpointer.phrases`, {:?} describes all of {} images best; reword them, so that they tell the images apart",
            phrases[best[0]],
            rows.len()
        )));
    }
    let mut codes = vec![None; pictures.len()];
    rows.iter().zip(best).for_each(|(&row, phrase)| codes[row] = Some(phrase));
    let column = Observed {
        name: "`pinpointer.phrases`".into(),
        values: ObservedValues::Categories { names: phrases.clone(), codes },
    };
    let candidate = Candidate {
        source: PinpointerKind::Phrases,
        finding: Finding::Described { has_inputs: false },
        description: format!("the best of `pinpointer.phrases`, from {} images", rows.len()),
        ..observed::find(set, &column, None, basis)?
    };
    Ok(candidate.named(Name::exact(listed(phrases, " ↔ "))))
}
