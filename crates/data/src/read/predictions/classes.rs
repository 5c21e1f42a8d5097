//! The classes that a file of predictions names: the data's own, however spelt, and any that its rows lack.

use super::{Predicted, Read};
use crate::error::DataError;
use crate::read::cells::{MAX_LEVELS, number};
use crate::rows::Target;
use crate::survey::levels::{Lookup, class_key};
use crate::survey::tags;
use crate::wording::{listed, quoted};

/// The spellings of no, and of yes.
const ANSWERS: [[&str; 3]; 2] = [["0", "false", "no"], ["1", "true", "yes"]];

pub(super) struct Classes<'a> {
    pub known: &'a [String],
    pub others: Vec<String>,
    lookup: Lookup,
}

impl<'a> Classes<'a> {
    pub fn of(predicted: Predicted<'a>) -> Self {
        let known = if let Target::Classes(names) = predicted.target { &names[..] } else { &[] };
        Self {
            known,
            others: Vec::new(),
            lookup: Lookup::new(known.chunks(1), class_key).with_codes(predicted.codes),
        }
    }

    /// Among the known ones.
    pub fn place(&self, cell: &str) -> Option<usize> {
        // `predict` puts a quote before one that looks like a formula.
        let unquoted = || self.lookup.place(cell.strip_prefix('\'')?);
        let as_answer = || {
            let answer = ANSWERS.iter().position(|spellings| spellings.contains(&&*class_key(cell)))?;
            Some(self.answers()?[answer])
        };
        self.lookup
            .place(cell)
            .or_else(unquoted)
            .or_else(|| self.lookup.place(&tags::as_set(cell)))
            .or_else(as_answer)
    }

    /// The places of no and of yes, if those are the classes.
    pub fn answers(&self) -> Option<[usize; 2]> {
        let [no, yes] = ANSWERS.map(|spellings| spellings.iter().find_map(|one| self.lookup.place(one)));
        Some([no?, yes?]).filter(|_| self.known.len() == 2)
    }

    /// Among all of them, to which it is added if it is new.
    pub fn place_or_add(&mut self, cell: &str) -> usize {
        self.place(cell).unwrap_or_else(|| {
            let other = self.others.iter().position(|other| other == cell).unwrap_or(self.others.len());
            self.others.extend((other == self.others.len()).then(|| cell.to_owned()));
            self.known.len() + other
        })
    }

    /// The places of the known ones as scikit-learn orders them, which is how unnamed probabilities come.
    pub fn sorted(&self) -> Vec<usize> {
        let mut order = Vec::from_iter(0..self.known.len());
        match self.known.iter().map(|name| number(name)).collect::<Option<Vec<f64>>>() {
            Some(numbers) => order.sort_by(|&a, &b| numbers[a].total_cmp(&numbers[b])),
            None => order.sort_by_key(|&place| &self.known[place]),
        }
        self.answers().map_or(order, Vec::from)
    }

    /// Each row's class in the column at `place`. If the rows are `whole`, and one of the data's classes is never
    /// predicted while an unknown one is, the two are likelier one class by two names.
    pub fn predicted(&mut self, read: &Read, place: usize, is_whole: bool) -> Result<Vec<usize>, DataError> {
        let wanted =
            format!("one of the classes {}, with any probabilities in other columns", listed(self.known));
        let class_of = |cells: &super::Cells, row: usize| {
            let cell =
                Some(&cells.values[row]).filter(|cell| !cell.is_empty() && self.others.len() < MAX_LEVELS);
            cell.map(|cell| self.place_or_add(cell))
        };
        let predicted = read.each(place, class_of, &wanted)?;
        let mut is_seen = vec![false; self.known.len() + self.others.len()];
        predicted.iter().for_each(|&class| is_seen[class] = true);
        let stranger = predicted.iter().position(|&class| class >= self.known.len());
        match stranger.filter(|_| is_whole && is_seen[..self.known.len()].contains(&false)) {
            Some(own) => {
                let (cells, row) = (&read.columns[place], read.rows[own]);
                Err(cells.error(Some(row), format!("this is {}; give {wanted}", quoted(&cells.values[row]))))
            }
            None => Ok(predicted),
        }
    }
}
