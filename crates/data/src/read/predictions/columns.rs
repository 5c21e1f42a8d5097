//! What each column of a file of predictions is.

use super::classes::Classes;
use super::probabilities::{ROUNDING, share};
use super::{Predicted, PredictionFormat, Read};
use crate::error::DataError;
use crate::read::cells::number;
use crate::read::files::Splitting;
use crate::rows::Target;
use crate::survey::identity::FILE;
use crate::survey::omissions::is_id_name;
use crate::table::{Sheet, is_unnamed};
use crate::wording::listed;

// Usual names, likeliest first, by their letters and digits.
const PREDICTIONS: [&str; 12] = [
    "prediction",
    "predictions",
    "predicted",
    "pred",
    "preds",
    "ypred",
    "yhat",
    "predictedlabel",
    "predictedclass",
    "predictionlabel",
    "predlabel",
    "predclass",
];
const PROBABILITIES: [&str; 11] = [
    "probability",
    "probabilities",
    "proba",
    "prob",
    "yproba",
    "yprob",
    "ypredproba",
    "confidence",
    "score",
    "yscore",
    "p",
];
const TRUTHS: [&str; 7] = ["ytrue", "truelabel", "truth", "actual", "label", "target", "y"];

#[derive(Default)]
pub(super) struct Columns {
    pub prediction: Option<usize>,
    /// A copy of the label, which shows whether the rows are paired rightly.
    pub truth: Option<usize>,
    /// The name of each class and its probability's column: the known classes in their order, then any others.
    pub of_classes: Vec<(String, usize)>,
    /// The one probability of two classes, and the class that its name gives.
    pub lone: Option<(usize, Option<usize>)>,
    pub unused: Vec<String>,
}

/// The columns that have no role yet.
struct Free<'a> {
    read: &'a Read,
    places: Vec<usize>,
}

fn bare(name: &str) -> String {
    name.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "")
}

/// The class in a name such as `probability_ill`, `P(ill)` or `ill prob`.
fn class_in(name: &str) -> Option<&str> {
    const JOINTS: [char; 5] = ['_', ' ', '.', ':', '('];
    let is_word = |word: &str| PROBABILITIES.contains(&&*word.to_lowercase());
    let after = name.split_once(JOINTS).filter(|(word, _)| is_word(word)).map(|(word, class)| {
        if name[word.len()..].starts_with('(') { class.strip_suffix(')').unwrap_or(class) } else { class }
    });
    after.or(name.rsplit_once(JOINTS).filter(|(_, word)| is_word(word)).map(|(class, _)| class))
}

impl Free<'_> {
    fn name(&self, place: usize) -> &str {
        &self.read.columns[place].name
    }

    fn take(&mut self, place: usize) -> usize {
        self.places.retain(|&other| other != place);
        place
    }

    fn named(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Option<usize> {
        let of_name = |name: &str| self.places.iter().copied().find(|&place| bare(self.name(place)) == name);
        names.into_iter().find_map(|name| of_name(name.as_ref()))
    }

    fn has_shares(&self, place: usize) -> bool {
        self.read.rows.iter().all(|&row| share(&self.read.columns[place], row).is_some())
    }

    fn add_to_one(&self, columns: &[(String, usize)]) -> bool {
        let total = |row: usize| {
            columns.iter().map(|(_, place)| self.read.columns[*place].number(row)).sum::<Option<f64>>()
        };
        let slack = ROUNDING * columns.len() as f64;
        self.read.rows.iter().all(|&row| total(row).is_some_and(|total| (total - 1.0).abs() <= slack))
    }

    /// A column for every known class, all named in one way, and for any more that their sum lacks.
    fn of_classes(&self, classes: &Classes) -> Option<Vec<(String, usize)>> {
        let by = |class_of: fn(&str) -> Option<&str>| {
            let named = self.places.iter().filter_map(|&place| Some((class_of(self.name(place))?, place)));
            let (mut known, mut others) = (vec![None; classes.known.len()], Vec::new());
            for (name, place) in named {
                match classes.place(name) {
                    Some(class) => known[class] = Some((name.to_owned(), place)),
                    None => others.extend(self.has_shares(place).then(|| (name.to_owned(), place))),
                }
            }
            let known = known.into_iter().collect::<Option<Vec<_>>>()?;
            let all = [known.clone(), others].concat();
            Some(if !self.add_to_one(&known) && self.add_to_one(&all) { all } else { known })
        };
        by(class_in).or_else(|| by(|name| Some(name)))
    }

    /// The same for columns that are only numbered, which come in the classes' sorted order.
    fn in_order(&self, classes: &Classes, has_header: bool) -> Option<Vec<(String, usize)>> {
        let is_numbered = |(&place, turn): (&usize, usize)| {
            let name = self.name(place);
            number(class_in(name).unwrap_or(name)) == Some(turn as f64)
                || name == format!("column{}", turn + 1)
        };
        let is_matrix = !has_header || self.places.iter().zip(0..).all(is_numbered);
        let mut columns = Vec::from_iter(classes.sorted().into_iter().zip(&self.places));
        columns.sort_unstable();
        (is_matrix
            && self.places.len() == classes.known.len()
            && self.places.iter().all(|&own| self.has_shares(own)))
        .then(|| columns.iter().map(|&(class, &place)| (classes.known[class].clone(), place)).collect())
    }
}

impl Columns {
    /// `keys` are those that say who a row is.
    pub fn find(
        sheet: &Sheet,
        read: &Read,
        keys: &[usize],
        format: &PredictionFormat,
        (of, classes): (Predicted, &Classes),
    ) -> Result<Self, DataError> {
        let table = sheet.open()?;
        let is_key = |place: &usize| {
            let name = &read.columns[*place].name;
            keys.contains(place)
                || is_unnamed(name)
                || (name == FILE || is_id_name(name)) && classes.place(name).is_none()
        };
        let all = 0..read.columns.len();
        let mut free =
            Free { read, places: all.clone().filter(|own| all.len() == 1 || !is_key(own)).collect() };
        let mut found = Self::default();
        let label = of.label.map(bare).unwrap_or_default();
        let of_label = ["pred", "predicted"].map(|word| [format!("{label}{word}"), format!("{word}{label}")]);
        found.prediction = match &format.prediction_column {
            Some(name) => Some(table.find(name, "--prediction-column")?),
            None => free.named(PREDICTIONS).or_else(|| free.named(of_label.concat())),
        }
        .map(|place| free.take(place));
        found.find_probabilities(&mut free, &table, format, classes)?;

        // A column with the label's name has the predictions, unless something else does.
        let of_truth = free.named([&*label].into_iter().filter(|label| !label.is_empty()).chain(TRUTHS));
        let is_true =
            |&place: &usize| of.truth.is_some_and(|truth| read.first_untrue(place, truth, classes).is_none());
        let has_more = found.lone.is_some() || !found.of_classes.is_empty() || free.places.len() > 1;
        match of_truth.map(|place| free.take(place)) {
            place if found.prediction.is_some() || (has_more && place.as_ref().is_some_and(is_true)) => {
                found.truth = place
            }
            place => found.prediction = place,
        }
        let has_probabilities = found.lone.is_some() || !found.of_classes.is_empty();
        if let (None, false, &[only]) = (found.prediction, has_probabilities, &free.places[..]) {
            found.prediction = Some(free.take(only));
        }
        // Numbers from 0 to 1 that are no classes are probabilities, whatever the column is called.
        if let Some(place) = found.prediction.filter(|_| classes.known.len() == 2 && !has_probabilities) {
            let cells = &read.columns[place];
            if free.has_shares(place)
                && read.rows.iter().any(|&row| classes.place(&cells.values[row]).is_none())
            {
                (found.prediction, found.lone) = (None, Some((place, owner(&cells.name, classes))));
            }
        }
        found.unused = free.places.iter().map(|&place| free.name(place).to_owned()).collect();
        if found.prediction.is_none() && found.lone.is_none() && found.of_classes.is_empty() {
            let or_probabilities = match of.target {
                Target::Classes(names) => {
                    format!(", or give a column of probabilities for each of {}", listed(names))
                }
                Target::Continuous => String::new(),
            };
            let problem = format!(
                "has no column `prediction`, and its columns are {}; name one with --prediction-column{or_probabilities}",
                listed(table.columns())
            );
            return Err(DataError::file(&sheet.path, problem));
        }
        Ok(found)
    }

    fn find_probabilities(
        &mut self,
        free: &mut Free,
        table: &crate::table::Table,
        format: &PredictionFormat,
        classes: &Classes,
    ) -> Result<(), DataError> {
        let lone = match format.probability_column.as_deref() {
            Some(Splitting::NONE) => return Ok(()),
            Some(name) if classes.known.len() == 2 => Some(table.find(name, "--probability-column")?),
            Some(_) => {
                return Err(DataError::Unavailable(
                    "--probability-column needs a label of two classes".into(),
                ));
            }
            None if classes.known.is_empty() => return Ok(()),
            None => {
                let of_classes =
                    free.of_classes(classes).or_else(|| free.in_order(classes, table.has_header()));
                self.of_classes = of_classes.unwrap_or_default();
                free.places.retain(|place| self.of_classes.iter().all(|(_, own)| own != place));
                let owned =
                    free.places.iter().copied().find(|&place| owner(free.name(place), classes).is_some());
                // A score that is no probability is left alone, but the documented name must be one.
                let usual = PROBABILITIES.iter().filter_map(|name| free.named([name]));
                let usual = usual
                    .into_iter()
                    .find(|&own| free.has_shares(own) || bare(free.name(own)).starts_with("prob"));
                owned.or(usual).filter(|_| classes.known.len() == 2 && self.of_classes.is_empty())
            }
        };
        self.lone = lone.map(|place| (free.take(place), owner(free.name(place), classes)));
        Ok(())
    }
}

/// The class that a probability's `name` gives.
fn owner(name: &str, classes: &Classes) -> Option<usize> {
    // pandas calls a lone unnamed column 0.
    classes.place(class_in(name).or(Some(name).filter(|name| number(name).is_none()))?)
}
