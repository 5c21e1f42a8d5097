//! Divisions of the rows by a column's values, or by ranges of them.

/// More values than this are pooled.
const MOST_VALUES: usize = 64;

/// A value for every row, of a few that have names.
#[derive(Debug, Clone, PartialEq)]
pub struct Partition {
    /// What they are values of.
    pub name: String,
    /// The name of each value.
    pub values: Vec<String>,
    /// Indices into `values`.
    pub codes: Vec<usize>,
}

impl Partition {
    /// With only the values that some row has and, of many, only the commonest. Any other code is of "the rest".
    #[must_use]
    pub fn pooled(self) -> Self {
        let mut sizes = vec![0_usize; self.values.len() + 1];
        self.codes.iter().for_each(|&code| sizes[code.min(self.values.len())] += 1);
        let mut kept = Vec::from_iter((0..self.values.len()).filter(|&code| sizes[code] > 0));
        let is_pooled = kept.len() > MOST_VALUES || sizes[self.values.len()] > 0;
        kept.sort_by_key(|&code| std::cmp::Reverse(sizes[code]));
        kept.truncate(MOST_VALUES - usize::from(is_pooled));
        kept.sort_unstable();
        let rest = is_pooled.then(|| format!("{}=the rest", self.name));
        Self {
            values: kept.iter().map(|&code| self.values[code].clone()).chain(rest).collect(),
            codes: self.codes.iter().map(|code| kept.binary_search(code).unwrap_or(kept.len())).collect(),
            name: self.name,
        }
    }
}

/// Amounts, cut into ranges of about as many rows. Ties share one.
#[derive(Debug, Clone)]
pub struct Ranges {
    /// Each row's range. A row with no amount comes after the last.
    codes: Vec<usize>,
    /// The rows with the least and the greatest amount of each.
    pub ends: Vec<[usize; 2]>,
}

impl Ranges {
    /// Up to `most`.
    pub fn of(amounts: &[Option<f64>], most: usize) -> Self {
        let mut sorted =
            Vec::from_iter(amounts.iter().enumerate().filter_map(|(row, &own)| Some((own?, row))));
        sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut codes, mut ends) = (vec![None; amounts.len()], Vec::<[usize; 2]>::new());
        let (mut before, mut last) = (0, None);
        for ties in sorted.chunk_by(|a, b| a.0 == b.0) {
            // Ties go where the middle one of them falls.
            let turn = Some((2 * before + ties.len()) * most / (2 * sorted.len()));
            match ends.last_mut().filter(|_| turn == last) {
                Some([_, end]) => *end = ties[0].1,
                None => ends.push([ties[0].1; 2]),
            }
            ties.iter().for_each(|&(_, row)| codes[row] = Some(ends.len() - 1));
            (before, last) = (before + ties.len(), turn);
        }
        Self { codes: codes.iter().map(|code| code.unwrap_or(ends.len())).collect(), ends }
    }

    /// As the values of the column `name`, whose cell in a row is `spelt` so.
    pub fn named(self, name: &str, spelt: impl Fn(usize) -> String) -> Partition {
        let short = |row: usize| {
            let cell = spelt(row);
            let rounded = cell.parse::<f64>().ok().filter(|value| value.fract() != 0.0).map(|value| {
                format!("{value:.*}", (3.0 - value.abs().log10().floor()).clamp(0.0, 12.0) as usize)
            });
            rounded.filter(|rounded| rounded.len() < cell.len()).unwrap_or(cell)
        };
        let range = |&[least, greatest]: &[usize; 2]| match least == greatest {
            true => format!("{name}={}", short(least)),
            false => format!("{name}={} to {}", short(least), short(greatest)),
        };
        let gaps = self.codes.contains(&self.ends.len()).then(|| format!("{name} missing"));
        Partition {
            name: name.into(),
            values: self.ends.iter().map(range).chain(gaps).collect(),
            codes: self.codes,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_named_by_their_ends_and_keep_ties_and_gaps_apart() {
        let amounts = [Some(5.0), Some(1.0), None, Some(1.0), Some(1.0), Some(2.123_456), Some(9.0)];
        let found = Ranges::of(&amounts, 3).named("dose", |row| amounts[row].unwrap().to_string());
        assert_eq!(found.values, ["dose=1", "dose=2.123", "dose=5 to 9", "dose missing"]);
        assert_eq!(found.codes, [2, 0, 3, 0, 0, 1, 2]);
    }
}
