//! The review corpora: whose they are, and how their files are read.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use causalrep_data::table::{Cell, Table, TableOptions};
use causalrep_data::{DataError, Examples, Featurising, Items, Labels, Preprocessor, Target};

use super::origin::Origin;

const WANG_AND_CULOTTA: &str = "https://github.com/tapilab/aaai-2021-counterfactuals (data/Step2_data)";
/// A Tripadvisor file has its first review within this many bytes.
const SNIFFED_BYTES: u64 = 4096;

/// A public corpus of reviews.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Corpus {
    /// Sentences from Kindle book reviews, 500 of them with edits.
    Kindle,
    /// Long hotel reviews.
    Tripadvisor,
    /// Product reviews.
    Amazon,
    /// Business reviews.
    Yelp,
    /// Whole film reviews, each with an edit.
    Imdb,
    /// Sentences from those film reviews and their edits.
    ImdbSentences,
}

/// What a review may be used for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// The corpus has no split of its own.
    Any,
    Train,
    Test,
    /// Left unused by the corpus's makers.
    Spare,
}

/// A text with its class: 0 for negative and 1 for positive.
pub(super) type Review = (String, usize);
/// Receives each review's text, class and role.
pub(super) type Take<'a> = &'a mut dyn FnMut(&str, usize, Role);

impl Corpus {
    pub(super) fn origin(self) -> Origin {
        match self {
            Self::Kindle => Origin {
                name: "Kindle reviews",
                makers: "Wang and Culotta, 2021, from He and McAuley's Amazon data",
                address: WANG_AND_CULOTTA,
                layout: "kindle_data.csv (their pickled table saved as CSV, with the columns text, rating and \
                         flag) and, for the edits, kindle_ct_edit_500.csv",
            },
            Self::Tripadvisor => Origin {
                name: "Tripadvisor reviews",
                makers: "Wang, Lu and Zhai, 2010",
                address: "https://github.com/redris96/LARA (Data/Texts)",
                layout: "the hotels' .txt files, with a <Content> and a <Rating> line for each review",
            },
            Self::Amazon => Origin {
                name: "Amazon reviews",
                makers: "Ni, Li and McAuley, 2019",
                address: "https://nijianmo.github.io/amazon/",
                layout: "one or more categories' .json or .json.gz files, with reviewText and overall",
            },
            Self::Yelp => Origin {
                name: "Yelp reviews",
                makers: "the Yelp Open Dataset",
                address: "https://www.yelp.com/dataset",
                layout: "yelp_academic_dataset_review.json",
            },
            Self::Imdb => Origin {
                name: "IMDB reviews",
                makers: "Kaushik, Hovy and Lipton, 2020, from the reviews of Maas et al.",
                address: "https://github.com/acmi-lab/counterfactually-augmented-data (sentiment/combined/paired)",
                layout: "train_paired.tsv, dev_paired.tsv and test_paired.tsv",
            },
            Self::ImdbSentences => Origin {
                name: "IMDB sentences",
                makers: "Wang and Culotta, 2021, from the edits of Kaushik, Hovy and Lipton",
                address: WANG_AND_CULOTTA,
                layout: "train_paired_sents.csv and test_paired_sents.csv (their pickled tables saved as CSV, \
                         with the columns batch_id, text, label and flag)",
            },
        }
    }

    /// Opens the table `name`, gzipped or not, and finds its `columns`.
    pub(super) fn open<const N: usize>(
        self,
        dir: &Path,
        name: &str,
        columns: [&str; N],
    ) -> Result<(Table, [usize; N]), DataError> {
        // IMDB's tables lie one folder deeper than the search goes.
        let path = self.origin().find(dir, &[name, &format!("{name}.gz"), &format!("paired/{name}")])?;
        let table = Table::open(&path, &TableOptions::default(), &columns.map(str::to_owned))?;
        let found = find_columns(&table, columns)
            .map_err(|column| self.origin().missing(&path, &format!("has no column `{column}`")))?;
        Ok((table, found))
    }

    /// Streams the reviews that have one, two, four or five stars. Returns notes for the user.
    pub(super) fn rated(self, dir: &Path, take: Take) -> Result<Vec<String>, DataError> {
        match self {
            Self::Kindle => {
                let (table, [text, stars, flag]) =
                    self.open(dir, "kindle_data.csv", ["text", "rating", "flag"])?;
                let roles = [("selected_train", Role::Train), ("test", Role::Test), ("train", Role::Spare)];
                rated_rows(table, [text, stars], |table| choice(table, flag, &roles), take)?;
            }
            Self::Yelp => {
                let (table, columns) =
                    self.open(dir, "yelp_academic_dataset_review.json", ["text", "stars"])?;
                rated_rows(table, columns, |_| Ok(Role::Any), take)?;
            }
            Self::Amazon => return amazon(dir, take),
            Self::Tripadvisor => {
                let mut files = self.origin().files(dir, &[".txt"])?;
                files.retain(|path| is_hotel(path));
                if files.is_empty() {
                    return Err(self.origin().missing(dir, "has no .txt file of <Content> lines"));
                }
                files.iter().try_for_each(|path| hotel(path, take))?;
            }
            Self::Imdb | Self::ImdbSentences => {
                let problem = "the IMDB corpora have edits in place of stars; \
                               set `data.corpus` to kindle, tripadvisor, amazon or yelp";
                return Err(DataError::Unavailable(problem.into()));
            }
        }
        Ok(Vec::new())
    }
}

/// The place of each of `columns`, or the first that is missing.
fn find_columns<'a, const N: usize>(table: &Table, columns: [&'a str; N]) -> Result<[usize; N], &'a str> {
    let mut found = [0; N];
    for (place, column) in found.iter_mut().zip(columns) {
        *place = table.find(column, "data.dir").map_err(|_| column)?;
    }
    Ok(found)
}

/// What the current row's `column` stands for, among `choices`.
pub(super) fn choice<T: Copy>(table: &Table, column: usize, choices: &[(&str, T)]) -> Result<T, DataError> {
    let cell = table.cell(column);
    choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(cell)).map(|&(_, value)| value).ok_or_else(
        || {
            let names: Vec<&str> = choices.iter().map(|&(name, _)| name).collect();
            table.error(Some(column), format!("expected {}, found `{cell}`", names.join(" or ")))
        },
    )
}

/// Passes on a review unless it is empty, neutral or unrated (0 or -1). `None` if `stars` is no rating.
fn rate(text: &str, stars: f64, role: Role, take: Take) -> Option<()> {
    if !text.is_empty() && ((1.0..=2.0).contains(&stars) || (4.0..=5.0).contains(&stars)) {
        take(text, usize::from(stars > 3.0), role);
    }
    (-1.0..=5.0).contains(&stars).then_some(())
}

fn rated_rows(
    mut table: Table,
    [text, stars]: [usize; 2],
    role: impl Fn(&Table) -> Result<Role, DataError>,
    take: Take,
) -> Result<(), DataError> {
    while table.advance()? {
        let rated = match table.number(stars) {
            Cell::Number(count) => rate(table.cell(text), count, role(&table)?, take),
            Cell::Missing => Some(()),
            Cell::Text => None,
        };
        let problem = || format!("expected 1 to 5 stars, found `{}`", table.cell(stars));
        rated.ok_or_else(|| table.error(Some(stars), problem()))?;
    }
    Ok(())
}

fn amazon(dir: &Path, take: Take) -> Result<Vec<String>, DataError> {
    let (origin, columns) = (Corpus::Amazon.origin(), ["reviewText", "overall"]);
    let (mut found, mut notes) = (false, Vec::new());
    for path in origin.files(dir, &[".json", ".json.gz"])? {
        // The folder may hold any other JSON, so one that is no table is reported but stops nothing.
        match Table::open(&path, &TableOptions::default(), &columns.map(str::to_owned)) {
            Ok(table) => {
                if let Ok(columns) = find_columns(&table, columns) {
                    rated_rows(table, columns, |_| Ok(Role::Any), take)?;
                    found = true;
                }
            }
            Err(error) => notes.push(format!("Left out {error}.")),
        }
    }
    if !found {
        let problem = format!("has no JSON file of reviewText and overall. {}", notes.join(" "));
        return Err(origin.missing(dir, problem.trim_end_matches([' ', '.'])));
    }
    Ok(notes)
}

fn is_hotel(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(SNIFFED_BYTES).read_to_end(&mut start));
    // A file that cannot be read is kept, so that reading it reports why.
    read.is_err() || String::from_utf8_lossy(&start).lines().any(|line| line.starts_with("<Content>"))
}

fn hotel(path: &Path, take: Take) -> Result<(), DataError> {
    let unreadable = |error| DataError::file(path, format!("cannot be read ({error})"));
    let damaged = |line: usize, problem| DataError::file(path, format!("line {line}: {problem}"));
    let unrated = |line| damaged(line, "this review has no <Rating>; download the file again");
    let mut content: Option<(usize, String)> = None;
    for (number, line) in (1..).zip(BufReader::new(File::open(path).map_err(unreadable)?).split(b'\n')) {
        let line = line.map_err(unreadable)?;
        let line = String::from_utf8_lossy(&line);
        if let Some(text) = line.strip_prefix("<Content>") {
            // The crawler left a line of the site's JavaScript at the end of many reviews.
            let text = text.split_once("showReview(").map_or(text, |(text, _)| text);
            if let Some((line, _)) = content.replace((number, text.trim().to_owned())) {
                return Err(unrated(line));
            }
        } else if let Some(ratings) = line.strip_prefix("<Rating>") {
            let stars = ratings.split_whitespace().next().and_then(|overall| overall.parse().ok());
            (content.take().zip(stars).and_then(|((_, text), stars)| rate(&text, stars, Role::Any, take)))
                .ok_or_else(|| damaged(number, "expected 1 to 5 stars after a <Content> line"))?;
        }
    }
    content.map_or(Ok(()), |(line, _)| Err(unrated(line)))
}

/// The classes of every corpus.
pub(super) fn sentiments() -> Target {
    Target::Classes(vec!["negative".into(), "positive".into()])
}

/// The texts of `reviews`, and their labels.
pub(super) fn unzip(reviews: Vec<Review>) -> (Items, Labels) {
    let (texts, labels) = reviews.into_iter().unzip();
    (Items::Texts(texts), Labels::Classes(labels))
}

/// `reviews` as the fitted `preprocessor` reads them.
pub(super) fn examples(
    reviews: Vec<Review>,
    preprocessor: &Preprocessor,
    options: &Featurising,
) -> Result<Examples, DataError> {
    let (items, labels) = unzip(reviews);
    Ok(Examples { inputs: preprocessor.apply_items(&items, options.for_splits())?, labels })
}
