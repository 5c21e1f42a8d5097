//! Names a factor of texts by the passage that one side has, or else by the words that each side has more of.

use std::borrow::Cow;
use std::collections::HashMap;

use causalrep_data::masked;

use super::{Name, sides};
use crate::pinpoint::SAMPLE;
use crate::pinpoint::factor::ConfounderFactor;
use crate::rows::TrainingSet;

/// One side "has" a word if the share of its texts with it is this much above the other's.
const HAS: f64 = 0.7;
/// The passage grows by a word while this share of the texts with it have that word too.
const KEPT: f64 = 0.9;
const MOST_PASSAGE_WORDS: usize = 6;
/// If one side's words stand out this many times as much, the other side is merely the rest.
const ONE_SIDED: f64 = 2.0;
const SHOWN: usize = 3;
const RUNNERS_UP: usize = 12;
/// Longer "words" are links or data.
const MOST_WORD_BYTES: usize = 40;

/// Some texts as runs of word numbers. A word lies between spaces, so "NNTP-Posting-Host" is one.
struct Sample<'a> {
    rows: Vec<usize>,
    documents: Vec<Vec<usize>>,
    /// The commonest spelling of each word.
    spellings: Vec<&'a str>,
}

pub(super) fn name(set: &TrainingSet, texts: &[String], factors: &[&ConfounderFactor]) -> Vec<Option<Name>> {
    let shuffled = set.rows.fit.iter().chain(&set.rows.validation).copied();
    let rows: Vec<usize> = shuffled.filter(|&row| !texts[row].is_empty()).take(SAMPLE).collect();
    let texts = Vec::from_iter(rows.iter().map(|&row| masked(&texts[row])));
    let sample = Sample::new(rows, &texts);
    factors.iter().map(|factor| sample.name(set, factor)).collect()
}

impl<'a> Sample<'a> {
    /// With a text for each of the `rows`.
    fn new(rows: Vec<usize>, texts: &'a [Cow<str>]) -> Self {
        let mut numbers = HashMap::new();
        // Of each spelling: its word's number, and how often it occurs.
        let mut seen: HashMap<&str, (usize, usize)> = HashMap::new();
        let mut document = |text: &'a str| {
            let words = text.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
            let number = |word: &'a str| {
                let (number, count) = seen.entry(word).or_insert_with(|| {
                    let next = numbers.len();
                    (*numbers.entry(word.to_lowercase()).or_insert(next), 0)
                });
                *count += 1;
                *number
            };
            words.filter(|word| (1..=MOST_WORD_BYTES).contains(&word.len())).map(number).collect()
        };
        let documents = texts.iter().map(|text| document(text)).collect();
        let mut commonest = vec![(0, ""); numbers.len()];
        for (spelling, (number, count)) in seen {
            commonest[number] = commonest[number].max((count, spelling));
        }
        let spellings = commonest.into_iter().map(|(_, spelling)| spelling).collect();
        Self { rows, documents, spellings }
    }

    fn name(&self, set: &TrainingSet, factor: &ConfounderFactor) -> Option<Name> {
        let (sides, count) = sides(factor);
        let side_of = |place: usize| sides[self.rows[place]];
        let plain = self.shares(&side_of, count, &|_| 0);
        let lead = |word: usize| plain[1][word] - plain[0][word];
        let best = (0..self.spellings.len() * usize::from(count == 2))
            .max_by(|&a, &b| lead(a).abs().total_cmp(&lead(b).abs()))
            .filter(|&word| lead(word).abs() >= HAS && factor.values.is_some());
        if let Some(word) = best {
            let side = usize::from(lead(word) > 0.0);
            let passage = self.passage(word, |place| side_of(place) == Some(side));
            let text = format!("has {}", self.spelt(passage.into_iter().take(MOST_PASSAGE_WORDS)).join(" "));
            let tied =
                (0..self.spellings.len()).filter(|&other| lead(other) * lead(word).signum() >= HAS / 2.0);
            return Some(Name::of_one_side(side, text, self.spelt(tied)));
        }
        let shares = self.shares(&side_of, count, &|place| set.outcomes.classes[self.rows[place]]);
        let best_words = |own: &Vec<f64>| {
            let lead = |word: usize| {
                let mean = shares.iter().map(|other| other[word]).sum::<f64>() / count as f64;
                // Against its noise, so that the commonest words do not always win.
                (own[word] - mean) / (mean + 0.01).sqrt()
            };
            let mut order: Vec<(f64, usize)> = (0..own.len()).map(|word| (lead(word), word)).collect();
            order.sort_by(|a, b| b.0.total_cmp(&a.0));
            let words = self.spelt(order.iter().take(RUNNERS_UP).map(|&(_, word)| word));
            let strength: f64 = order.iter().take(SHOWN).map(|(lead, _)| lead).sum();
            (words.iter().map(|word| word.to_lowercase()).collect::<Vec<_>>(), strength)
        };
        let (ranked, strengths): (Vec<_>, Vec<_>) = shares.iter().map(best_words).unzip();
        if count < 2 || self.spellings.is_empty() {
            return None;
        }
        let name = Name::of_sides(&ranked, if count == 2 { SHOWN } else { 1 });
        Some(match (0..2).find(|&side| count == 2 && strengths[side] > ONE_SIDED * strengths[1 - side]) {
            Some(side) => {
                Name::of_one_side(side, format!("about {}", name.sides[side]), ranked[side].clone())
            }
            None => name,
        })
    }

    fn spelt(&self, words: impl Iterator<Item = usize>) -> Vec<String> {
        words.map(|word| self.spellings[word].to_owned()).collect()
    }

    /// For each side, the share of its texts that have each word. Its classes count equally, unless they are tiny.
    fn shares(
        &self,
        side_of: &dyn Fn(usize) -> Option<usize>,
        count: usize,
        class_of: &dyn Fn(usize) -> usize,
    ) -> Vec<Vec<f64>> {
        let cells =
            || (0..self.rows.len()).filter_map(|place| Some((place, (side_of(place)?, class_of(place)))));
        let mut sizes = HashMap::new();
        cells().for_each(|(_, cell)| *sizes.entry(cell).or_insert(0.0) += 1.0);
        let mut shares = vec![vec![0.0; self.spellings.len()]; count];
        let mut totals = vec![f64::MIN_POSITIVE; count];
        let mut last_seen = vec![usize::MAX; self.spellings.len()];
        for (place, cell @ (side, _)) in cells() {
            let weight = f64::max(sizes[&cell], 50.0).recip();
            totals[side] += weight;
            for &word in &self.documents[place] {
                if std::mem::replace(&mut last_seen[word], place) != place {
                    shares[side][word] += weight;
                }
            }
        }
        shares
            .iter()
            .zip(totals)
            .map(|(shares, total)| shares.iter().map(|sum| sum / total).collect())
            .collect()
    }

    /// The words around `word` in nearly all of the texts that are `wanted` and have it.
    fn passage(&self, word: usize, wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        let documents: Vec<&Vec<usize>> =
            (0..self.rows.len()).filter(|&place| wanted(place)).map(|place| &self.documents[place]).collect();
        let having = |run: &[usize]| {
            documents.iter().filter(|text| text.windows(run.len()).any(|own| own == run)).count()
        };
        let least = KEPT * having(&[word]) as f64;
        let mut passage = vec![word];
        while passage.len() < 8 * MOST_PASSAGE_WORDS {
            let around = |run: &&[usize]| run.starts_with(&passage) || run.ends_with(&passage);
            let runs = documents.iter().flat_map(|text| text.windows(passage.len() + 1).filter(around));
            let Some(longer) = runs.take(16).find(|run| having(run) as f64 >= least) else { break };
            passage = longer.to_vec();
        }
        passage
    }
}
