//! Adds or removes the words that the texts of one value have, and the others lack.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use causalrep_data::{Item, Original, Stream, masked, words};
use rand::seq::IndexedRandom;

use super::{Pair, REPEATED, TIED};
use crate::audit::model::hand::Change;
use crate::audit::model::sample::Sample;
use crate::audit::model::suspects::Suspect;
use crate::rows::class_totals;

/// A common word belongs to a passage by the run of up to so many that it stands in.
const MOST_RUN: usize = 3;
const SHOWN_WORDS: usize = 8;
/// A rarer word is never known to be harmless.
const LEAST_USES: f64 = 10.0;

pub(in crate::audit::model) struct Passage {
    /// The place of the column of a table that has the texts.
    column: Option<usize>,
    texts: Vec<Text>,
    /// The uses of words that say nothing of the label: a text, and a place in it.
    idle: Vec<[usize; 2]>,
    /// What each value's texts have, if anything.
    names: Vec<Option<String>>,
}

/// A word lies between spaces, so "NNTP-Posting-Host:" is one.
struct Text {
    spans: Vec<Range<usize>>,
    words: Vec<usize>,
    /// The runs of words that are the passage.
    runs: Vec<Range<usize>>,
}

fn text_of(row: &Original, column: Option<usize>) -> &str {
    match (column, &row.item) {
        (Some(column), _) => &row.cells[column],
        (None, Item::Text(text)) => text,
        _ => "",
    }
}

impl Passage {
    /// `codes` are the sample's.
    pub fn of(sample: &Sample, suspect: &Suspect, codes: &[usize]) -> Option<Self> {
        let columns = sample.set.preprocessor.text_columns();
        let columns = columns.iter().map(|name| sample.originals.columns.iter().position(|own| own == name));
        let has_texts = matches!(sample.contents.first()?.item, Item::Text(_));
        columns
            .flatten()
            .map(Some)
            .chain(has_texts.then_some(None))
            .find_map(|own| Self::in_column(sample, suspect, codes, own))
    }

    fn in_column(sample: &Sample, suspect: &Suspect, codes: &[usize], column: Option<usize>) -> Option<Self> {
        let mut numbers = HashMap::new();
        let mut texts =
            Vec::from_iter(sample.contents.iter().map(|row| Text::new(text_of(row, column), &mut numbers)));
        let mut runs = tied_runs(&texts, codes, &sample.balanced(codes));
        if runs.is_empty() && !suspect.is_found {
            // Of the several words that the user has listed, each may be in few texts.
            let own = HashSet::<&str>::from_iter(
                suspect.own_inputs.iter().map(|&input| sample.set.names[input].as_str()),
            );
            let is_own = |spelling: &str| words(spelling).split_whitespace().any(|word| own.contains(word));
            runs.extend(numbers.iter().filter(|(spelling, _)| is_own(spelling)).map(|(_, &word)| vec![word]));
        }
        texts.iter_mut().for_each(|text| text.cover(&runs));

        let name = |value: usize| {
            let own = Vec::from_iter((0..texts.len()).filter(|&row| codes[row] == value));
            let mut counts = HashMap::<String, usize>::new();
            for (row, run) in
                own.iter().filter_map(|&row| Some((row, texts[row].runs.iter().max_by_key(|run| run.len())?)))
            {
                let spans = texts[row].spans[run.clone()].iter().take(SHOWN_WORDS);
                let words =
                    Vec::from_iter(spans.map(|span| &text_of(&sample.contents[row], column)[span.clone()]));
                *counts.entry(words.join(" ")).or_default() += 1;
            }
            let is_usual = counts.values().sum::<usize>() as f64 >= TIED * own.len() as f64;
            counts
                .into_iter()
                .max_by(|a, b| (a.1, &a.0).cmp(&(b.1, &b.0)))
                .filter(|_| is_usual)
                .map(|(words, _)| masked(&words).into_owned())
        };
        let names = Vec::from_iter((0..suspect.partition.values.len()).map(name));
        let idle = idle_uses(&texts, &sample.classes, numbers.len());
        names.iter().any(Option::is_some).then_some(Self { column, texts, idle, names })
    }

    pub fn of_value(&self, value: usize) -> Option<&str> {
        self.names[value].as_deref()
    }

    pub fn change(&self, sample: &Sample) -> Change {
        self.column.map_or(Change::Item, |place| {
            Change::Cells(vec![(sample.originals.columns[place].clone(), place)])
        })
    }

    pub fn apply(&self, sample: &Sample, Pair { row, donor }: Pair) -> Original {
        let given = self.texts[donor].runs.iter().map(|run| (run, self.quote(sample, donor, run)));
        self.edited(sample, Pair { row, donor }, &self.texts[row].runs, given)
    }

    /// Adds as many harmless words as the edit adds or removes, in the same places. Any that it removed might be the cause.
    pub fn apply_harmless(
        &self,
        sample: &Sample,
        Pair { row, donor }: Pair,
        random: &mut Stream,
    ) -> Original {
        let donor = if self.texts[donor].runs.is_empty() { row } else { donor };
        let mut word =
            |_| self.idle.choose(random).map(|&[text, word]| self.quote(sample, text, &(word..word + 1)));
        let runs = &self.texts[donor].runs;
        let given = Vec::from_iter(
            runs.iter().map(|run| Vec::from_iter(run.clone().filter_map(&mut word)).join(" ")),
        );
        self.edited(sample, Pair { row, donor }, &[], runs.iter().zip(given.iter().map(String::as_str)))
    }

    fn quote<'a>(&self, sample: &'a Sample, row: usize, run: &Range<usize>) -> &'a str {
        let spans = &self.texts[row].spans;
        &text_of(&sample.contents[row], self.column)[spans[run.start].start..spans[run.end - 1].end]
    }

    /// The row without the `removed` runs, and with some words where each of its donor's runs stands in the donor.
    fn edited<'a>(
        &self,
        sample: &Sample,
        Pair { row, donor }: Pair,
        removed: &[Range<usize>],
        given: impl IntoIterator<Item = (&'a Range<usize>, &'a str)>,
    ) -> Original {
        let [own, theirs] = [row, donor].map(|row| text_of(&sample.contents[row], self.column));
        let [spans, their_spans] = [row, donor].map(|row| &self.texts[row].spans);
        let start_of = |word: usize| spans.get(word).map_or(own.len(), |span| span.start);
        let mut changes =
            Vec::from_iter(removed.iter().map(|run| (start_of(run.start)..start_of(run.end), String::new())));
        for (run, words) in given {
            let after = their_spans.len() - run.end;
            let word = if run.start <= after {
                run.start.min(spans.len())
            } else {
                spans.len().saturating_sub(after)
            };
            // Never into the row's own passage, if that stays.
            let word =
                self.texts[row].runs.iter().find(|own| own.contains(&word)).map_or(word, |own| own.start);
            let before = &theirs[..their_spans[run.start].start];
            let starts_line = before.ends_with('\n') || (before.is_empty() && theirs.contains('\n'));
            let (at, space) = match start_of(word) {
                at if starts_line && at < own.len() => (own[..at].rfind('\n').map_or(0, |end| end + 1), '\n'),
                at => (at, if starts_line { '\n' } else { ' ' }),
            };
            changes.push((
                at..at,
                if at == own.len() { format!("{space}{words}") } else { format!("{words}{space}") },
            ));
        }
        changes.sort_by_key(|(span, _)| (span.start, span.end));
        let (mut text, mut done) = (String::new(), 0);
        for (span, words) in changes {
            text.extend([&own[done..span.start.max(done)], &words]);
            done = done.max(span.end);
        }
        text += &own[done..];
        if done == own.len() {
            text.truncate(text.trim_end().len());
        }
        let mut edited = sample.contents[row].clone();
        match self.column {
            Some(column) => edited.cells[column] = text,
            None => edited.item = Item::Text(text),
        }
        edited
    }
}

impl Text {
    /// `numbers` gives each word one, whatever its case and the marks around it.
    fn new(text: &str, numbers: &mut HashMap<String, usize>) -> Self {
        let offset = |word: &str| word.as_ptr().addr() - text.as_ptr().addr();
        let spans =
            Vec::from_iter(text.split_whitespace().map(|word| offset(word)..offset(word) + word.len()));
        let number = |span: &Range<usize>| {
            let (word, next) = (&text[span.clone()], numbers.len());
            let bare = Some(word.trim_matches(|letter: char| !letter.is_alphanumeric()))
                .filter(|bare| !bare.is_empty());
            *numbers.entry(bare.unwrap_or(word).to_lowercase()).or_insert(next)
        };
        Self { words: spans.iter().map(number).collect(), spans, runs: Vec::new() }
    }

    fn windows(&self) -> impl Iterator<Item = (usize, &[usize])> {
        (1..=MOST_RUN).flat_map(|length| self.words.windows(length).enumerate())
    }

    fn cover(&mut self, tied: &HashSet<Vec<usize>>) {
        let mut is_covered = vec![false; self.words.len()];
        self.windows()
            .filter(|(_, run)| tied.contains(*run))
            .for_each(|(start, run)| is_covered[start..][..run.len()].fill(true));
        let mut start = 0;
        for run in is_covered.chunk_by(|a, b| a == b) {
            self.runs.extend(run[0].then_some(start..start + run.len()));
            start += run.len();
        }
    }
}

/// The runs that most texts of one value have, and hardly any of the rest. `weights` add to 1 within a value.
fn tied_runs(texts: &[Text], codes: &[usize], weights: &[f64]) -> HashSet<Vec<usize>> {
    let count = codes.iter().max().map_or(0, |last| last + 1);
    let sizes = class_totals(&vec![1.0; codes.len()], codes, count);
    let present = sizes.iter().filter(|&&size| size > 0.0).count() as f64;
    // Each word of such a run is that common too, which leaves few runs to count.
    let shares = |is_counted: &dyn Fn(&[usize]) -> bool| {
        let mut shares = HashMap::<(&[usize], usize), (f64, f64)>::new();
        for ((text, &code), weight) in texts.iter().zip(codes).zip(weights) {
            for run in
                HashSet::<_>::from_iter(text.windows().map(|(_, run)| run).filter(|run| is_counted(run)))
            {
                let (share, rows) = shares.entry((run, code)).or_default();
                (*share, *rows) = (*share + weight, *rows + 1.0);
            }
        }
        shares
    };
    let common = HashSet::<_>::from_iter(
        shares(&|run| run.len() == 1)
            .into_iter()
            .filter(|(_, own)| own.0 >= TIED)
            .map(|((run, _), _)| run[0]),
    );
    let shares = shares(&|run| run.iter().all(|word| common.contains(word)));
    let is_tied = |(&(run, code), &(share, rows)): (&(&[usize], usize), &(f64, f64))| {
        let of = |other: usize| shares.get(&(run, other)).map_or(0.0, |own| own.0);
        let elsewhere = (0..count).filter(|&other| other != code).map(of).sum::<f64>() / (present - 1.0);
        // A value with a handful of texts has words of its own by chance.
        (rows >= 5.0 && share >= TIED && elsewhere <= (1.0 - REPEATED) * share).then(|| run.to_vec())
    };
    shares.iter().filter_map(is_tied).collect()
}

/// Each use, outside the passage, of those of so many `words` whose χ² over the `classes` is no more than chance gives.
fn idle_uses(texts: &[Text], classes: &[usize], words: usize) -> Vec<[usize; 2]> {
    let (mut cells, mut of_words, mut of_classes) =
        (HashMap::<_, f64>::new(), vec![0.0; words], HashMap::<_, f64>::new());
    for (text, &class) in texts.iter().zip(classes) {
        for &word in &text.words {
            *cells.entry((word, class)).or_default() += 1.0;
            of_words[word] += 1.0;
        }
        *of_classes.entry(class).or_default() += text.words.len() as f64;
    }
    let total: f64 = of_words.iter().sum();
    let mut cells = Vec::from_iter(cells);
    cells.sort_by_key(|(key, _)| *key);
    let mut squares = Vec::from_iter(of_words.iter().map(|count| -count));
    cells.iter().for_each(|&((word, class), count)| {
        squares[word] += count * count * total / (of_words[word] * of_classes[&class])
    });
    let is_idle =
        |word: usize| of_words[word] >= LEAST_USES && squares[word] <= of_classes.len() as f64 - 1.0;
    let uses =
        texts.iter().enumerate().flat_map(|(row, text)| (0..text.words.len()).map(move |place| [row, place]));
    uses.filter(|&[row, place]| {
        is_idle(texts[row].words[place]) && !texts[row].runs.iter().any(|run| run.contains(&place))
    })
    .collect()
}
