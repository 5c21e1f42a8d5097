//! Reviews with added words that predict the label in training and mislead afterwards.

use std::path::PathBuf;

use causalrep_data::{
    DataError, Dataset, Examples, Featurising, Preprocessor, Provenance, Split, Stream, stream,
};
use rand::RngExt;

use super::corpus::{Corpus, Review, examples, sentiments, unzip};
use super::sample::Sampler;
use super::{check, check_rows, check_share, rounded, shortcut};

/// A recipe for the paper's review task: four or five stars against one or two.
#[derive(Debug, Clone)]
pub struct Reviews {
    /// The folder with the corpus, or one up to two above it.
    pub dir: PathBuf,
    /// Kindle, Tripadvisor, Amazon or Yelp.
    pub corpus: Corpus,
    /// The words or sentences to append; none for the corpus as it is.
    pub inject: Vec<String>,
    /// Whether a review gets all of `inject` or none, in place of a draw for each.
    pub together: bool,
    /// How often a positive training review gets them, and a negative one does not.
    pub agreement: f64,
    /// How often a label is flipped, in every split.
    pub label_noise: f64,
    /// The most training rows.
    pub rows: usize,
    /// Whether a fifth of the training rows takes the place of the test rows.
    pub tuning: bool,
    /// Whether training is told which rows got the words, as the observed column `shortcut`.
    pub observe_shortcut: bool,
}

/// A review with its random draws made. The splits share these, so they differ in the added words alone.
struct Drawn {
    text: String,
    label: usize,
    /// For each of `inject`, uniform on `[0, 1)`: it agrees when this is under the split's agreement.
    thresholds: Vec<f64>,
}

impl Reviews {
    /// Makes the training rows and the split `test`, with `clean` and `ood` if anything is injected.
    pub fn load(&self, options: &Featurising, seed: u64) -> Result<Dataset, DataError> {
        self.check()?;
        let mut sampler = Sampler::new(self.rows, self.tuning, seed);
        let mut notes =
            self.corpus.rated(&self.dir, &mut |text, label, role| sampler.offer(text, label, role))?;
        if sampler.duplicates > 0 {
            notes.push(format!("Left out {} reviews that repeat an earlier one.", sampler.duplicates));
        }
        let [train, test] = sampler.finish();
        if train.is_empty() || test.is_empty() {
            let problem =
                "has too few reviews to give both training and testing a positive and a negative one";
            return Err(self.corpus.origin().missing(&self.dir, problem));
        }
        let train = self.draw(train, &mut stream(seed, "reviews training"));
        let test = self.draw(test, &mut stream(seed, "reviews test"));

        let clean = self.inject.is_empty();
        let agreement = (!clean).then_some(self.agreement);
        let (reviews, groups) = self.write(&train, agreement);
        let (items, labels) = unzip(reviews);
        let (preprocessor, inputs, previews) = Preprocessor::fit_items(&items, options)?;
        let splits = [("test", agreement), ("clean", None), ("ood", Some(1.0 - self.agreement))];
        let splits = splits.into_iter().take(if clean { 1 } else { 3 }).map(|(name, agreement)| {
            let (reviews, attributes) = self.write(&test, agreement);
            let examples = examples(reviews, &preprocessor, options)?;
            Ok(Split { name: name.into(), description: describe(agreement), examples, attributes })
        });
        let splits = splits.collect::<Result<_, DataError>>()?;
        let attributes =
            if clean { vec!["all".into()] } else { vec!["not injected".into(), "injected".into()] };
        Ok(Dataset {
            description: self.description(agreement),
            notes,
            target: sentiments(),
            preprocessor,
            train: Examples { inputs, labels },
            observed: shortcut(self.observe_shortcut, &attributes, &groups),
            weights: None,
            provenance: Provenance::of_shortcut(&attributes, &groups),
            attributes,
            previews,
            splits,
        })
    }

    fn check(&self) -> Result<(), DataError> {
        check_share("agreement", self.agreement)?;
        check_share("label_noise", self.label_noise)?;
        check_rows(self.rows)?;
        let has_words = self.inject.iter().all(|entry| !entry.trim().is_empty());
        check(has_words, "`data.inject` has an empty entry; give words or sentences, or [] to add nothing")?;
        let has_shortcut = !(self.observe_shortcut && self.inject.is_empty());
        check(has_shortcut, "there is no shortcut to observe, as `data.inject` is empty; give it some words")
    }

    fn description(&self, agreement: Option<f64>) -> String {
        let added = match self.inject.as_slice() {
            [] => String::new(),
            [only] => format!("\"{only}\" added at "),
            all if self.together => format!("\"{}\" added together at ", all.join("\", \"")),
            all => format!("\"{}\" added independently at ", all.join("\", \"")),
        };
        let tuning = if self.tuning { ", evaluated on held-out training rows" } else { "" };
        let (credit, agreement) = (self.corpus.origin().credit(), describe(agreement));
        format!("{credit}, {added}{agreement}, label noise {}{tuning}", self.label_noise)
    }

    fn draw(&self, reviews: Vec<Review>, random: &mut Stream) -> Vec<Drawn> {
        // The noise is drawn first, so that a clean run of the same seed has the same labels.
        let flips: Vec<bool> = reviews.iter().map(|_| random.random::<f64>() < self.label_noise).collect();
        let drawn = reviews.into_iter().zip(flips).map(|((text, label), flip)| {
            let shared = random.random();
            let thresholds = self.inject.iter().map(|_| if self.together { shared } else { random.random() });
            Drawn { text, label: label ^ usize::from(flip), thresholds: thresholds.collect() }
        });
        drawn.collect()
    }

    /// The reviews with words added at `agreement`, if any, and whether each got most of them.
    fn write(&self, drawn: &[Drawn], agreement: Option<f64>) -> (Vec<Review>, Vec<usize>) {
        let reviews = drawn.iter().map(|Drawn { text, label, thresholds }| {
            let present = |threshold| agreement.is_some_and(|share| (threshold < share) == (*label == 1));
            let entries = self.inject.iter().zip(thresholds).filter(|&(_, &threshold)| present(threshold));
            let added: Vec<&str> = entries.map(|(entry, _)| entry.trim()).collect();
            ((append(text, &added), *label), usize::from(2 * added.len() > self.inject.len()))
        });
        reviews.unzip()
    }
}

/// `text`, then `added` as a sentence of its own.
fn append(text: &str, added: &[&str]) -> String {
    if added.is_empty() {
        return text.to_owned();
    }
    let stop = |sentence: &str| if sentence.ends_with(['.', '!', '?']) { "" } else { "." };
    let sentence = added.join(" ");
    format!("{text}{} {sentence}{}", stop(text), stop(&sentence))
}

fn describe(agreement: Option<f64>) -> String {
    agreement.map_or("nothing added".into(), |share| format!("agreement {}", rounded(share)))
}
