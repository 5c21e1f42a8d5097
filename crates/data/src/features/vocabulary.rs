//! The most frequent words and phrases of the training documents.
//!
//! A phrase is in no more documents than any part of it, and shorter terms win ties, so the parts of every
//! kept phrase are kept. A phrase is therefore known by a pair of ids: of itself without its last word, and
//! without its first. Counting one length at a time, over kept parts only, is exact and needs little memory.

use std::cmp::Reverse;
use std::collections::HashMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Featurising;
use super::words::{is_emoji, tokens, words};
use crate::error::DataError;
use crate::private::masked;
use crate::rows::Sparse;

/// In place of an id: a break, or a term that is not kept.
const GAP: u32 = u32::MAX;
/// The documents that are worked on at once.
const BATCH: usize = 4_096;
/// Phrases are counted in this many passes, each holding only its share of them.
const PASSES: u32 = 8;

type Pair = (u32, u32);

/// Documents as word ids, which take less room than their text.
pub(super) struct Corpus {
    words: Vec<String>,
    documents: Vec<Vec<u32>>,
}

impl Corpus {
    pub fn new(texts: &[String]) -> Self {
        let mut ids = HashMap::from([(String::new(), GAP)]);
        let mut corpus = Self { words: Vec::new(), documents: Vec::with_capacity(texts.len()) };
        for batch in texts.chunks(BATCH) {
            for text in batch.par_iter().map(|text| words(text)).collect::<Vec<_>>() {
                let mut document = Vec::with_capacity(text.bytes().filter(|&byte| byte == b' ').count());
                document.extend(text.split_terminator(' ').map(|word| {
                    ids.get(word).copied().unwrap_or_else(|| {
                        let id = corpus.words.len() as u32;
                        corpus.words.push(word.to_owned());
                        ids.insert(word.to_owned(), id);
                        id
                    })
                }));
                corpus.documents.push(document);
            }
        }
        corpus
    }

    /// The words in at least `least` documents, with how many, in alphabetical order.
    fn frequent_words(&self, least: usize) -> Vec<(usize, u32)> {
        let mut seen = vec![(0, usize::MAX); self.words.len()];
        for (row, document) in self.documents.iter().enumerate() {
            for &word in document {
                if let Some(entry) = seen.get_mut(word as usize).filter(|(_, last)| *last != row) {
                    *entry = (entry.0 + 1, row);
                }
            }
        }
        let counts = seen.into_iter().map(|(count, _)| count).zip(0..);
        let mut frequent: Vec<(usize, u32)> = counts.filter(|&(count, _)| count >= least).collect();
        frequent.sort_unstable_by_key(|&(_, word)| &self.words[word as usize]);
        frequent
    }
}

/// The terms that are inputs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Vocabulary {
    /// The most frequent first, with one space between words.
    terms: Vec<String>,
    pub counts: bool,
    /// Whether emoji are words. If not, a phrase runs across them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keeps_emoji: bool,
    /// Whether e-mail addresses and long numbers are [`masked`].
    #[serde(default)]
    pub masks: bool,
}

impl Vocabulary {
    /// `None` if no term is common enough.
    pub fn of(corpus: &Corpus, options: &Featurising) -> Option<Self> {
        let terms = Some(frequent_terms(corpus, options)).filter(|terms| !terms.is_empty())?;
        Some(Self {
            terms,
            counts: options.counts,
            keeps_emoji: corpus.words.iter().any(|word| word.contains(is_emoji)),
            masks: true,
        })
    }

    /// The vocabulary of `corpus`, and its documents' rows.
    pub fn fit(mut corpus: Corpus, options: &Featurising) -> Result<(Self, Sparse), DataError> {
        let Some(vocabulary) = Self::of(&corpus, options) else {
            return Err(DataError::Unavailable(format!(
                "no word occurs in {} or more of the {} training documents; \
                 check `data.text`, or lower `data.min_documents`",
                options.min_documents.max(1),
                corpus.documents.len()
            )));
        };
        let index = vocabulary.index();
        let columns: Vec<u32> = corpus.words.iter().map(|word| index.column(word)).collect();
        let mut rows = Sparse::new(vocabulary.terms.len());
        for batch in corpus.documents.chunks_mut(BATCH) {
            let encode = |document: &mut Vec<u32>| index.row(renumbered(&std::mem::take(document), &columns));
            batch.par_iter_mut().map(encode).collect::<Vec<_>>().into_iter().for_each(|row| rows.push(row));
        }
        Ok((vocabulary, rows))
    }

    pub fn terms(&self) -> &[String] {
        &self.terms
    }

    pub fn index(&self) -> Index<'_> {
        let columns: HashMap<&str, u32> = self.terms.iter().map(String::as_str).zip(0..).collect();
        let parts = |(term, column): (&String, u32)| {
            let (start, end) = (term.rsplit_once(' ')?.0, term.split_once(' ')?.1);
            Some(((*columns.get(start)?, *columns.get(end)?), column))
        };
        let phrases = self.terms.iter().zip(0..).filter_map(parts).collect();
        Index { columns, phrases, vocabulary: self }
    }
}

/// A vocabulary made ready for look-ups.
pub(super) struct Index<'a> {
    vocabulary: &'a Vocabulary,
    columns: HashMap<&'a str, u32>,
    phrases: HashMap<Pair, u32>,
}

impl Index<'_> {
    pub fn rows(&self, texts: &[String]) -> Sparse {
        let mut rows = Sparse::new(self.vocabulary.terms.len());
        let encode = |text: &String| self.of_text(text);
        for batch in texts.chunks(BATCH) {
            batch.par_iter().map(encode).collect::<Vec<_>>().into_iter().for_each(|row| rows.push(row));
        }
        rows
    }

    pub fn of_text(&self, text: &str) -> Vec<(u32, f32)> {
        let text = if self.vocabulary.masks { masked(text) } else { text.into() };
        self.row(
            tokens(&text, self.vocabulary.keeps_emoji).split(' ').map(|word| self.column(word)).collect(),
        )
    }

    fn column(&self, word: &str) -> u32 {
        self.columns.get(word).copied().unwrap_or(GAP)
    }

    /// The row of a document that is given as its words' columns.
    fn row(&self, mut terms: Vec<u32>) -> Vec<(u32, f32)> {
        let mut found = Vec::new();
        while terms.iter().any(|&term| term != GAP) {
            found.extend(terms.iter().copied().filter(|&term| term != GAP));
            lengthen(&mut terms, &self.phrases);
        }
        found.sort_unstable();
        let value = |run: &[u32]| if self.vocabulary.counts { run.len() as f32 } else { 1.0 };
        found.chunk_by(|a, b| a == b).map(|run| (run[0], value(run))).collect()
    }
}

fn renumbered(document: &[u32], ids: &[u32]) -> Vec<u32> {
    document.iter().map(|&word| ids.get(word as usize).copied().unwrap_or(GAP)).collect()
}

/// Replaces the term that starts at each word with the one that is a word longer.
fn lengthen(terms: &mut Vec<u32>, phrases: &HashMap<Pair, u32>) {
    for end in 1..terms.len() {
        terms[end - 1] = match (terms[end - 1], terms[end]) {
            (GAP, _) | (_, GAP) => GAP,
            pair => phrases.get(&pair).copied().unwrap_or(GAP),
        };
    }
    terms.pop();
}

fn frequent_terms(corpus: &Corpus, options: &Featurising) -> Vec<String> {
    let (mut least, limit) = (options.min_documents.max(1), options.max_terms);
    let mut words = corpus.frequent_words(least);
    words.sort_by_key(|&(count, _)| Reverse(count));
    words.truncate(limit);
    // A term's id is its place here, so that of two terms the shorter has the lower id.
    let mut terms: Vec<String> = words.iter().map(|&(_, word)| corpus.words[word as usize].clone()).collect();
    let mut kept: Vec<_> = words.iter().map(|&(count, _)| Reverse(count)).zip(0..).collect();
    let mut documents: Vec<Vec<u32>> = Vec::new();
    if options.ngrams > 1 {
        let mut ids = vec![GAP; corpus.words.len()];
        words.iter().zip(0..).for_each(|(&(_, word), id)| ids[word as usize] = id);
        documents = corpus.documents.par_iter().map(|document| renumbered(document, &ids)).collect();
    }
    for length in 2..=options.ngrams {
        if let Some(&(Reverse(rarest), _)) = kept.last().filter(|_| kept.len() == limit) {
            least = rarest + 1;
        }
        let mut phrases = HashMap::new();
        for (count, (start, end)) in frequent_pairs(&documents, least, limit) {
            let last_word = terms[end as usize].rsplit(' ').next().unwrap_or_default();
            phrases.insert((start, end), terms.len() as u32);
            kept.push((count, terms.len() as u32));
            terms.push(format!("{} {last_word}", terms[start as usize]));
        }
        kept.sort_unstable();
        kept.truncate(limit);
        if phrases.is_empty() || length == options.ngrams {
            break;
        }
        documents.par_iter_mut().for_each(|document| lengthen(document, &phrases));
    }
    kept.into_iter().map(|(_, id): (_, u32)| std::mem::take(&mut terms[id as usize])).collect()
}

/// The `limit` pairs of neighbours that are in most documents, and in at least `least`, with how many.
fn frequent_pairs(documents: &[Vec<u32>], least: usize, limit: usize) -> Vec<(Reverse<usize>, Pair)> {
    let (mut frequent, mut all) = (Vec::new(), Vec::new());
    for pass in 0..PASSES {
        let distinct_pairs = |document: &Vec<u32>| {
            let in_pass = |pair: &&[u32]| (pair[0] ^ pair[1]) % PASSES == pass && !pair.contains(&GAP);
            let packed = |pair: &[u32]| u64::from(pair[0]) << 32 | u64::from(pair[1]);
            let mut pairs: Vec<u64> = document.windows(2).filter(in_pass).map(packed).collect();
            pairs.sort_unstable();
            pairs.dedup();
            pairs
        };
        all.clear();
        documents
            .chunks(BATCH)
            .for_each(|batch| all.par_extend(batch.par_iter().flat_map_iter(distinct_pairs)));
        all.par_sort_unstable();
        let runs = all.chunk_by(|a, b| a == b).filter(|run| run.len() >= least);
        frequent.extend(runs.map(|run| (Reverse(run.len()), ((run[0] >> 32) as u32, run[0] as u32))));
        frequent.par_sort_unstable();
        frequent.truncate(limit);
    }
    frequent
}
