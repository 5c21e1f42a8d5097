//! Sentiment, trained on original reviews and tested on people's edits that reverse it.

use std::collections::HashSet;
use std::path::PathBuf;

use causalrep_data::{DataError, Dataset, Examples, Featurising, Preprocessor, Provenance, Split};

use super::corpus::{Corpus, Review, Role, choice, examples, sentiments, unzip};
use super::sample::Fingerprint;

const SIGNS: [(&str, usize); 2] = [("-1", 0), ("1", 1)];

/// A recipe for the paper's counterfactual sentiment task.
#[derive(Debug, Clone)]
pub struct Counterfactual {
    /// The folder with the corpus, or one up to two above it.
    pub dir: PathBuf,
    /// IMDB, IMDB sentences or Kindle.
    pub corpus: Corpus,
    /// Whether to evaluate on development or held-out training rows in place of the test rows.
    pub tuning: bool,
}

/// Rows as their authors wrote them, and as edited.
#[derive(Default)]
struct Pairs {
    originals: Vec<Review>,
    edits: Vec<Review>,
}

impl Counterfactual {
    /// Reads the training rows and the splits `test` and `counterfactual`, which no seed changes.
    pub fn load(&self, options: &Featurising, _seed: u64) -> Result<Dataset, DataError> {
        let (train, test) = match self.corpus {
            Corpus::Imdb => {
                let test = if self.tuning { "dev_paired.tsv" } else { "test_paired.tsv" };
                (self.imdb("train_paired.tsv")?.originals, self.imdb(test)?)
            }
            Corpus::ImdbSentences => {
                let [train, mut test] = self.sentences("train_paired_sents.csv")?;
                if !self.tuning {
                    [test, _] = self.sentences("test_paired_sents.csv")?;
                }
                (train.originals, test)
            }
            Corpus::Kindle => self.kindle()?,
            Corpus::Tripadvisor | Corpus::Amazon | Corpus::Yelp => {
                let name = self.corpus.origin().name;
                return Err(DataError::Unavailable(format!(
                    "the {name} have no edits; set `data.corpus` to imdb, imdb-sentences or kindle"
                )));
            }
        };
        let origin = self.corpus.origin();
        let needs_edits = !(self.tuning && self.corpus == Corpus::Kindle);
        if train.is_empty() || test.originals.is_empty() || (needs_edits && test.edits.is_empty()) {
            return Err(origin.missing(&self.dir, "has too few rows to train and to test on"));
        }
        let notes = test.unchanged().into_iter().collect();
        let (items, labels) = unzip(train);
        let (preprocessor, inputs, previews) = Preprocessor::fit_items(&items, options)?;
        let splits = [
            ("test", "original texts", test.originals),
            ("counterfactual", "their edits, by people, to the opposite sentiment", test.edits),
        ];
        let splits =
            splits.into_iter().filter(|(.., rows)| !rows.is_empty()).map(|(name, description, rows)| {
                let attributes = vec![0; rows.len()];
                let examples = examples(rows, &preprocessor, options)?;
                Ok(Split { name: name.into(), description: description.into(), examples, attributes })
            });
        let splits = splits.collect::<Result<_, DataError>>()?;
        let tuning = if self.tuning { ", evaluated without the test rows" } else { "" };
        Ok(Dataset {
            description: format!("{}, trained on the original texts{tuning}", origin.credit()),
            notes,
            target: sentiments(),
            attributes: vec!["all".into()],
            preprocessor,
            train: Examples { inputs, labels },
            observed: Vec::new(),
            weights: None,
            provenance: Provenance::default(),
            previews,
            splits,
        })
    }

    /// In these files each original is followed by its edit.
    fn imdb(&self, name: &str) -> Result<Pairs, DataError> {
        let (mut table, [text, label, id]) =
            self.corpus.open(&self.dir, name, ["Text", "Sentiment", "batch_id"])?;
        let (mut pairs, mut unedited) = (Pairs::default(), None);
        let unpaired =
            "each review must be followed by its edit, with the same batch_id; use the file as published";
        while table.advance()? {
            let label = choice(&table, label, &[("Negative", 0), ("Positive", 1)])?;
            let review = (without_markup(table.cell(text)), label);
            match unedited.take() {
                None => {
                    unedited = Some(table.cell(id).to_owned());
                    pairs.originals.push(review);
                }
                Some(original) if original == table.cell(id) => pairs.edits.push(review),
                Some(_) => return Err(table.error(Some(id), unpaired)),
            }
        }
        unedited.map_or(Ok(pairs), |_| Err(table.error(None, unpaired)))
    }

    /// The rows that are kept and those held out for tuning. A review's sentences and edits stay together.
    fn sentences(&self, name: &str) -> Result<[Pairs; 2], DataError> {
        let (mut table, [text, label, id, flag]) =
            self.corpus.open(&self.dir, name, ["text", "label", "batch_id", "flag"])?;
        let mut parts: [Pairs; 2] = Default::default();
        while table.advance()? {
            let part = &mut parts[usize::from(self.holds_out(table.cell(id)))];
            let is_edit = choice(&table, flag, &[("original", false), ("counterfactual", true)])?;
            let rows = if is_edit { &mut part.edits } else { &mut part.originals };
            rows.push((without_markup(table.cell(text)), choice(&table, label, &SIGNS)?));
        }
        Ok(parts)
    }

    fn kindle(&self) -> Result<(Vec<Review>, Pairs), DataError> {
        let (mut train, mut test) = (Vec::new(), Pairs::default());
        self.corpus.rated(&self.dir, &mut |text, label, role| match role {
            Role::Train if self.holds_out(text) => test.originals.push((text.to_owned(), label)),
            Role::Train => train.push((text.to_owned(), label)),
            Role::Test if !self.tuning => test.originals.push((text.to_owned(), label)),
            _ => {}
        })?;
        if !self.tuning {
            let (mut table, [text, label]) =
                self.corpus.open(&self.dir, "kindle_ct_edit_500.csv", ["ct_text_amt", "label"])?;
            while table.advance()? {
                // The file gives the original's label.
                test.edits.push((table.cell(text).to_owned(), 1 - choice(&table, label, &SIGNS)?));
            }
        }
        Ok((train, test))
    }

    fn holds_out(&self, key: &str) -> bool {
        self.tuning && Fingerprint::of(key).is_validation()
    }
}

impl Pairs {
    /// A note on the edits that repeat an original under the other label, where no model can get both right.
    fn unchanged(&self) -> Option<String> {
        let opposites: HashSet<_> = self.originals.iter().map(|(text, label)| (text, 1 - label)).collect();
        let count = self.edits.iter().filter(|(text, label)| opposites.contains(&(text, *label))).count();
        (count > 0).then(|| {
            format!(
                "{count} of the {} edits repeat an original text under the opposite label; \
                 they are kept, as in the published results.",
                self.edits.len()
            )
        })
    }
}

/// A pretrained encoder would read IMDB's HTML line breaks as words.
fn without_markup(text: &str) -> String {
    text.replace("<br />", "\n")
}
