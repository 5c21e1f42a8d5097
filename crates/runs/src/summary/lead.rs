//! Which row of a sweep's table is best. A shortcut makes a model look best where it still works, so each row is
//! judged where it does worst.

use super::{Figure, Row, Spread, Summary};
use crate::Brief;
use crate::config::Method;

/// A row's worst figure of the measure that a sweep is judged by.
#[derive(Debug, Clone, Copy)]
pub struct Standing<'a> {
    /// The row.
    pub row: &'a Row,
    /// Its worst split, and the measure.
    pub figure: &'a Figure,
    /// Its value there.
    pub spread: &'a Spread,
}

impl Standing<'_> {
    fn merit(&self) -> f64 {
        if self.figure.rises() { self.spread.mean } else { -self.spread.mean }
    }

    fn place(&self) -> String {
        match self.figure.split.as_str() {
            Figure::WORST => "its worst split".into(),
            split => format!("`{split}`"),
        }
    }
}

impl Summary {
    /// Every row that has a figure, from the best: by the worst group if the table has that, or else by its first measure.
    pub fn standings(&self) -> Vec<Standing<'_>> {
        let by_group = self.figures.iter().find(|figure| figure.measure == Figure::WORST_GROUP);
        let Some(Figure { measure, .. }) = by_group.or(self.figures.first()) else { return Vec::new() };
        let mut all = Vec::from_iter(self.rows.iter().filter_map(|row| {
            let own = self.figures.iter().zip(&row.figures).filter(|(figure, _)| figure.measure == *measure);
            own.filter_map(|(figure, spread)| Some(Standing { row, figure, spread: spread.as_ref()? }))
                .min_by(|a, b| a.merit().total_cmp(&b.merit()))
        }));
        all.sort_by(|a, b| b.merit().total_cmp(&a.merit()));
        all
    }

    /// The plain model under the same settings as `row`, unless that is `row` itself.
    pub fn plain_beside(&self, row: &Row) -> Option<&Row> {
        let is_beside = |other: &&Row| other.method == Method::Erm && other.places == row.places;
        self.rows.iter().find(is_beside).filter(|_| row.method != Method::Erm)
    }

    /// The best row, and the next step.
    pub fn brief(&self) -> Brief {
        let next = match self.failures.is_empty() {
            true => "read that row's reports, and choose settings with `[select]`, which reads no test rows",
            false => "read the logs of the runs that failed, and repeat the command with `--retry`",
        };
        let standings = self.standings();
        let Some(best) = standings.first() else { return Brief::new(["No run gave a figure.".into()], next) };
        let name = |own: &Standing| self.names(own.row).join(", ");
        let has_splits = self.figures.iter().filter(|own| own.measure == best.figure.measure).count() > 1;
        let on = if has_splits { "the worst split".into() } else { best.place() };
        let measure = best.figure.measure_in_words();
        let found = format!("The best {measure} on {on} is {}, for {}.", best.spread, name(best));
        let is_level = |other: &&Standing| best.merit() - other.merit() <= best.spread.sd.unwrap_or(0.0);
        let level = match &Vec::from_iter(standings.iter().skip(1).take_while(is_level))[..] {
            [] => None,
            [only] => Some(format!("The row of {} is within one sd of that.", name(only))),
            several => Some(format!("{} more rows are within one sd of that.", several.len())),
        };
        let plain = standings.iter().find(|own| Some(own.row) == self.plain_beside(best.row));
        let plain = plain.map(|own| format!("The plain model has {} on {}.", own.spread, own.place()));
        Brief::new([Some(found), level, plain].into_iter().flatten(), next)
    }
}
