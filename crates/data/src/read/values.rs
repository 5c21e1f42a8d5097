//! A cell as its column's schema reads it. Nothing here looks at another row.

use crate::error::DataError;
use crate::spelling::folded;
use crate::survey::gathered::{COUNTED_LEVELS, Gathered};
use crate::survey::words::no_number;
use crate::table::units::Quantity;
use crate::table::{ColumnSchema, ColumnType, Content, Kind, MISFIT, Table, durations, time};
use crate::wording::quoted;

/// A cell of a column of amounts.
pub(crate) enum Amount {
    Missing,
    /// With no unit, or a date or a duration in seconds.
    Bare(f64),
    Quantity(Quantity),
    /// Something else, among dates or durations, or among categories that are numbers.
    Word,
}

/// A column of a table, and how it is read.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    pub place: usize,
    pub schema: &'a ColumnSchema,
    /// `data.day_first`, which overrules the schema's pattern.
    pub day_first: Option<bool>,
}

impl Reader<'_> {
    pub fn amount(&self, table: &Table) -> Result<Amount, DataError> {
        let content = table.content(self.place);
        let is_bare = matches!(content, Content::Number(_));
        let problem = match (content, self.schema.holds) {
            (Content::Empty | Content::Marker, _) => return Ok(Amount::Missing),
            (_, ColumnType::Date) => match self.date(table)? {
                None if is_bare => "is a number, but this column is read as dates; write it as 2024-01-31",
                seconds => return Ok(seconds.map_or(Amount::Word, Amount::Bare)),
            },
            (content, ColumnType::Duration) => {
                let unit = self.schema.unit.as_deref().and_then(durations::unit_named);
                match (table.duration(self.place), content, unit) {
                    (Some(seconds), ..) => return Ok(Amount::Bare(seconds)),
                    (None, Content::Number(count), Some(unit)) => return Ok(Amount::Bare(count * unit)),
                    (None, Content::Number(_), None) => {
                        "is a bare number, but this column is read as durations; write it with its unit, as in \"5 days\""
                    }
                    _ => return Ok(Amount::Word),
                }
            }
            _ if matches!(table.kind(self.place), Kind::Duration(_)) => {
                "is a duration, but this column is read as numbers; give it as a number in their unit"
            }
            (Content::Number(value), _) => return Ok(Amount::Bare(value)),
            (Content::Quantity(quantity), _) => return Ok(Amount::Quantity(quantity)),
            (Content::Text, ColumnType::CategoryAndNumber) => return Ok(Amount::Word),
            _ if table.cell(self.place) == MISFIT => return Err(no_number(table, self.place)),
            _ => {
                "is not a number, but this column is read as numbers; correct it, or train with the column listed in `data.categorical`"
            }
        };
        Err(self.error(table, problem))
    }

    /// The current cell's seconds; `None` if it is no date.
    fn date(&self, table: &Table) -> Result<Option<f64>, DataError> {
        let (text, pattern) = (table.text(self.place), self.schema.pattern.as_deref());
        let own_order = pattern.and_then(time::order_of);
        let order = self.day_first.or(own_order);
        let pattern = pattern.filter(|_| own_order.is_none() || own_order == order);
        match pattern.and_then(|pattern| time::by_pattern(&text, pattern)) {
            Some(seconds) if table.kind(self.place) != Kind::Nanoseconds => Ok(Some(seconds)),
            _ => time::in_order(&text, table.time(self.place), order)
                .map_err(|problem| self.error(table, problem)),
        }
    }

    /// Whether `unit` is the column's own.
    pub fn is_own(&self, unit: &str) -> bool {
        let own = self.schema.unit.as_deref().unwrap_or_default();
        own == unit || folded(own) == folded(unit)
    }

    pub fn error(&self, table: &Table, problem: &str) -> DataError {
        table.error(Some(self.place), format!("{} {problem}", quoted(&table.text(self.place))))
    }

    /// Adds the current cell to `gathered`.
    pub fn gather(&self, table: &Table, gathered: &mut Gathered) -> Result<(), DataError> {
        let Gathered { amounts, gaps, levels, texts } = gathered;
        let mut count = |level: &str| levels.add(level, COUNTED_LEVELS);
        match self.schema.holds {
            ColumnType::Text => texts.push(table.text(self.place).into_owned()),
            ColumnType::Category | ColumnType::CategoryAndNumber => {
                match &*table.spelling(self.place) {
                    "" => *gaps += 1,
                    level => count(level),
                }
                if let (ColumnType::CategoryAndNumber, Content::Number(value)) =
                    (self.schema.holds, table.content(self.place))
                {
                    amounts.add(value);
                }
            }
            holds => match self.amount(table)? {
                Amount::Missing => *gaps += 1,
                Amount::Word => {
                    *gaps += 1;
                    count(&table.text(self.place));
                }
                Amount::Bare(value) => {
                    amounts.add(value);
                    if holds == ColumnType::Number && self.schema.unit.is_some() {
                        count("");
                    }
                }
                Amount::Quantity(Quantity { value, unit }) => {
                    amounts.add(value);
                    if !self.is_own(&unit) {
                        count(&unit);
                    }
                }
            },
        }
        Ok(())
    }
}
