//! Another file's rows, paired with those of the training file: by key if both have one, and else in order.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::matrix::read_without;
use crate::array::is_array;
use crate::error::DataError;
use crate::limits;
use crate::rows::identities::{Identities, KeyKind, Keys};
use crate::survey::identity::{FILE, Identity, Open, subject_of, suspects};
use crate::survey::levels::class_key;
use crate::survey::omissions::is_id_name;
use crate::table::{Kind, Sheet, Table, TableOptions, is_unnamed};
use crate::wording::quoted;

/// The rows of a training file that need a partner.
#[derive(Debug, Clone)]
pub struct Roster<'a> {
    /// Of all the file's rows.
    pub(crate) identities: &'a Identities,
    pub(crate) rows: usize,
    /// The places of those that do.
    pub(crate) wanted: Vec<usize>,
}

/// A key of the data, and its column in another table.
struct Shared<'a> {
    keys: &'a Keys,
    place: usize,
    /// Whether it is called otherwise, so that only its values can show that it is the same.
    is_guess: bool,
}

/// What another table's rows are paired by.
pub(crate) struct Joined {
    /// The name of the data's key, if the table has it in the first of `columns`.
    pub key: Option<String>,
    /// Its columns that say who a row is.
    pub columns: Vec<usize>,
    /// Each wanted row's partner, if they are paired by key.
    pub partners: Option<Vec<usize>>,
}

/// The name of the key in each of two tables, and for each row of the first, its partner in the second.
type Join = ([String; 2], Vec<usize>);

/// `None` unless they have a key in common. The `options` are those of the `first`.
pub fn join_tables(first: &Path, options: &TableOptions, second: &Path) -> Result<Option<Join>, DataError> {
    if is_array(first) || is_array(second) {
        return Ok(None);
    }
    let mut table = Table::open(first, options, &[])?;
    let suspects = suspects(&mut table, &[], &HashSet::new())?;
    let Identity { mut identities, rows, .. } =
        Identity::of(&suspects, Open { subject: false, split: false, continuous: None }).unwrap_or_default();
    identities.keys.iter_mut().filter(|keys| keys.name == FILE).for_each(|keys| keys.kind = KeyKind::Files);
    let sheet = Sheet::new(second, &TableOptions::default(), Vec::new(), None)?;
    let (joined, other) =
        (Roster { identities: &identities, rows, wanted: (0..rows).collect() }.join(&sheet)?, sheet.open()?);
    let names =
        joined.key.zip(joined.columns.first()).map(|(key, &place)| [key, other.columns()[place].clone()]);
    Ok(names.zip(joined.partners))
}

impl Roster<'_> {
    /// So many `rows` with no keys, whose partners come in order.
    pub fn in_turn(rows: usize) -> Self {
        static NOBODY: Identities = Identities { keys: Vec::new(), subjects: None };
        Self { identities: &NOBODY, rows, wanted: (0..rows).collect() }
    }

    /// Each wanted row's partner among so many that come in the file's own order. `how` says how to give those.
    pub fn in_order(&self, path: &Path, count: usize, how: &str) -> Result<Vec<usize>, DataError> {
        let problem = format!(
            "has {count} rows, but the data has {}; give one for each, in the same order{how}",
            self.rows
        );
        if count == self.rows { Ok(self.wanted.clone()) } else { Err(DataError::file(path, problem)) }
    }

    /// The names of the columns of a table or an array, of which there may be `most`, and the values of each wanted
    /// row's partner.
    pub fn matrix(&self, path: &Path, most: usize) -> Result<(Vec<String>, Vec<f32>), DataError> {
        let (mut ignored, mut partners) = (Vec::new(), None);
        if !is_array(path) {
            let sheet = Sheet::new(path, &TableOptions::default(), Vec::new(), None)?;
            let (joined, table) = (self.join(&sheet)?, sheet.open()?);
            ignored.extend(
                joined
                    .columns
                    .iter()
                    .map(|&place| table.columns()[place].clone())
                    .filter(|name| !name.is_empty()),
            );
            partners = joined.partners;
        }
        let (names, values) = read_without(path, &ignored, most)?;
        let rows = Vec::from_iter(values.chunks(names.len().max(1)));
        let partners = partners.map_or_else(|| self.in_order(path, rows.len(), ""), Ok)?;
        Ok((names, partners.iter().filter_map(|&row| rows.get(row).copied()).flatten().copied().collect()))
    }

    pub(crate) fn join(&self, sheet: &Sheet) -> Result<Joined, DataError> {
        let mut table = sheet.open()?;
        let subject =
            self.identities.subjects.as_ref().and_then(|own| Some((own, named(&table, &own.name)?)));
        let mut shared = self.shared(&table, subject.map(|(_, place)| place));
        let columns =
            Vec::from_iter(shared.iter().map(|own| own.place).chain(subject.map(|(_, place)| place)));
        shared.truncate(1);
        let (mut cells, mut stranger, mut rows) = (Vec::new(), None, 0);
        while !columns.is_empty() && table.advance()? {
            limits::check_rows(rows + 1).map_err(|problem| table.error(None, problem))?;
            cells.extend(shared.iter().map(|own| table.spelling(own.place).into_owned()));
            let differs = subject.filter(|(own, place)| {
                own.hashes
                    .get(rows)
                    .is_some_and(|own| own.is_some() && *own != subject_of(&table.spelling(*place)))
            });
            if let Some((_, place)) = differs.filter(|_| stranger.is_none()) {
                let problem = "the data has another subject in this row; give the rows in the data's order, or give both files an id";
                stranger = Some(table.error(Some(place), problem));
            }
            rows += 1;
        }
        let partners = shared.first().map(|own| self.by_key(own, &cells)).transpose();
        let partners = partners.map_err(|problem| DataError::file(&sheet.path, problem))?.flatten();
        if partners.is_none() && shared.is_empty() && is_reordered(sheet, self.rows)? {
            let problem = "its index has the numbers of the data's rows in another order, and the data has no index, so it is \
                           unclear how they pair; sort it by its index, or remove that column to pair the rows in order";
            return Err(DataError::file(&sheet.path, problem));
        }
        match stranger.filter(|_| partners.is_none()) {
            Some(error) => Err(error),
            None => Ok(Joined { key: shared.first().map(|own| own.keys.name.clone()), columns, partners }),
        }
    }

    /// The keys that `table` has too, the surest first. An id of another name, but for the `subject`, may be the first key.
    fn shared(&self, table: &Table, subject: Option<usize>) -> Vec<Shared<'_>> {
        let all = &self.identities.keys;
        let known =
            |(turn, keys)| Some(Shared { keys, place: column_of(table, keys, turn == 0)?, is_guess: false });
        let mut shared = Vec::from_iter(all.iter().enumerate().filter_map(known));
        let is_free = |place: usize| Some(place) != subject && shared.iter().all(|own| own.place != place);
        let other =
            (0..table.columns().len()).find(|&place| is_free(place) && is_id_name(&table.columns()[place]));
        let guess = all.first().filter(|keys| keys.kind != KeyKind::Index).zip(other);
        shared.extend(guess.map(|(keys, place)| Shared { keys, place, is_guess: true }));
        shared.sort_by_key(|own| (is_unnamed(&own.keys.name), own.is_guess));
        shared
    }

    /// `None` if the `cells` are only the rows' numbers, as a frame has that was never given an index, or
    /// prove to be another id.
    fn by_key(
        &self,
        &Shared { keys, is_guess, .. }: &Shared,
        cells: &[String],
    ) -> Result<Option<Vec<usize>>, String> {
        let index = Index::of(keys);
        let is_same = |(own, cell): (&String, &String)| index.is_same(own, cell);
        if keys.values.len() == cells.len() && keys.values.iter().zip(cells).all(is_same) {
            return Ok(Some(self.wanted.clone()));
        }
        let name = if is_unnamed(&keys.name) { "index".into() } else { format!("`{}`", keys.name) };
        let refusal = |fact: String| {
            format!(
                "its rows are joined to the data's by their {name}, and {fact}; correct it, or remove that column to pair the rows in order"
            )
        };
        let joined = || {
            let mut partners = vec![None; self.rows];
            for (row, cell) in cells.iter().enumerate() {
                let place = index
                    .find(cell)
                    .ok_or_else(|| refusal(format!("no one row of the data has {}", quoted(cell))))?;
                if partners[place].replace(row).is_some() {
                    return Err(refusal(format!("it has {} twice", quoted(cell))));
                }
            }
            let partner = |&place: &usize| {
                partners[place].ok_or_else(|| refusal(format!("it lacks {}", quoted(&keys.values[place]))))
            };
            self.wanted.iter().map(partner).collect::<Result<_, _>>().map(Some)
        };
        let counts_from = |first: usize| {
            cells.iter().zip(first..).all(|(cell, number)| class_key(cell) == number.to_string())
        };
        match joined() {
            Err(_) if is_guess => Ok(None),
            partners if !(is_guess || keys.kind == KeyKind::Index) || !(counts_from(0) || counts_from(1)) => partners,
            Err(_) => Ok(None),
            Ok(_) => Err("its index only counts its rows, and the data's has the same numbers in another order, so it is unclear \
                          how they pair; give both the same index, or remove this one to pair the rows in order".into()),
        }
    }
}

/// The column of this `name`, or of one with the same letters and digits.
fn named(table: &Table, name: &str) -> Option<usize> {
    let bare = |name: &str| name.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
    let is_alike = |own: &String| !bare(name).is_empty() && bare(own) == bare(name);
    table.find(name, "").ok().or_else(|| table.columns().iter().position(is_alike))
}

/// Where `table` has these `keys`. `rows.csv` calls those that it `is_shown` with "key", and `predict` calls files "file".
fn column_of(table: &Table, keys: &Keys, is_shown: bool) -> Option<usize> {
    let named = |name: &str| named(table, name);
    let other = match keys.kind {
        KeyKind::Files => [FILE, "path", "filename"].into_iter().find_map(named),
        KeyKind::Index => index_of(table),
        KeyKind::Column => None,
    };
    named(&keys.name).or(other).or_else(|| named("key").filter(|_| is_shown))
}

fn index_of(table: &Table) -> Option<usize> {
    let is_index =
        |&place: &usize| table.kind(place) == Kind::Index || (place == 0 && is_unnamed(&table.columns()[0]));
    (0..table.columns().len()).find(is_index)
}

/// Whether its index is the numbers of so many `rows`, from 0 or from 1, out of order.
fn is_reordered(sheet: &Sheet, rows: usize) -> Result<bool, DataError> {
    let mut table = sheet.open()?;
    let Some(place) = index_of(&table) else { return Ok(false) };
    let mut numbers = Vec::new();
    while numbers.len() <= rows && table.advance()? {
        let Ok(number) = class_key(&table.spelling(place)).parse::<usize>() else { return Ok(false) };
        numbers.push(number);
    }
    let is_sorted = numbers.is_sorted();
    numbers.sort_unstable();
    Ok(!is_sorted && [0, 1].into_iter().any(|first| numbers.iter().copied().eq(first..first + rows)))
}

/// Finds a key as another program may spell it. A path that is shared by several rows finds none.
struct Index<'a> {
    keys: &'a Keys,
    places: HashMap<String, Option<usize>>,
}

impl<'a> Index<'a> {
    fn of(keys: &'a Keys) -> Self {
        let mut index = Self { keys, places: HashMap::new() };
        for (place, key) in keys.values.iter().enumerate() {
            for form in index.forms(key) {
                let known = index.places.entry(form).or_insert(Some(place));
                *known = known.filter(|&other| other == place);
            }
        }
        index
    }

    /// The fullest first: a path from each of its folders on, or a key and its usual spelling.
    fn forms(&self, key: &str) -> Vec<String> {
        // `predict` puts a quote before what looks like a formula.
        let key = key.strip_prefix('\'').unwrap_or(key);
        if self.keys.kind != KeyKind::Files {
            return vec![format!("={key}"), class_key(key)];
        }
        let parts = Vec::from_iter(key.split(['/', '\\']).filter(|part| !matches!(*part, "" | "." | "..")));
        (0..parts.len()).map(|first| parts[first..].join("/")).collect()
    }

    fn is_same(&self, own: &str, other: &str) -> bool {
        let [own, other] = [own, other].map(|key| self.forms(key));
        match self.keys.kind {
            KeyKind::Files => {
                own.iter().rev().zip(other.iter().rev()).all(|(a, b)| a == b)
                    && own.is_empty() == other.is_empty()
            }
            _ => own[0] == other[0] || (own[1] == other[1] && self.places.get(&own[1]) != Some(&None)),
        }
    }

    fn find(&self, key: &str) -> Option<usize> {
        let place = self.forms(key).iter().find_map(|form| self.places.get(form).copied())??;
        self.is_same(&self.keys.values[place], key).then_some(place)
    }
}
