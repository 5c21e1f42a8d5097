//! Amounts with a sign beside them: `$5`, `12%`, `70 kg`, `USD 5` or `<0.5`.

use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

use super::number::{GROUP_MARKS, Mark, bare, negated};

/// They say that an amount is a bound or is rough.
const BOUNDS: [char; 7] = ['<', '>', '=', '≤', '≥', '~', '≈'];
/// Any other letters before a number make it a code, such as `E11`.
const CURRENCIES: &str = "USD EUR GBP JPY CNY RMB INR CHF CAD AUD NZD SEK NOK DKK PLN CZK HUF RUB TRY BRL MXN \
    ZAR KRW SGD HKD TWD IDR THB AED SAR ILS NGN kr kr. Kr Rs Rs. Fr. RM Rp zł";
const MAX_UNIT_BYTES: usize = 20;

/// An amount and its unit.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Quantity {
    /// Per cent is a fraction, as a spreadsheet stores it.
    pub value: f64,
    /// What stands before the number and after it, joined.
    pub unit: String,
}

impl Quantity {
    pub(super) fn read(cell: &str, mark: Mark) -> Option<Self> {
        let inner =
            negated(cell).or_else(|| cell.strip_prefix(['-', '\u{2212}']).filter(|rest| starts_unit(rest)));
        let (before, figures, after) = parts(inner.unwrap_or(cell))?;
        let value = bare(figures, mark).filter(|&value| inner.is_none() || value >= 0.0)?;
        let value = if inner.is_some() { -value } else { value };
        Some(Self { value: if after == "%" { value / 100.0 } else { value }, unit: [before, after].concat() })
    }

    /// Whether a spreadsheet might show a bare number so.
    pub fn is_formatted(&self) -> bool {
        self.unit == "%" || is_currency(&self.unit)
    }
}

/// `unit` without any sign of a bound, as in `<5` and `5+`.
pub(crate) fn measure(unit: &str) -> &str {
    unit.trim_start_matches(BOUNDS).trim_start_matches('+').trim_start()
}

/// The number in `cell`, without any unit.
pub(super) fn figures(cell: &str) -> &str {
    parts(negated(cell).unwrap_or(cell).trim_start_matches('-')).map_or(cell, |(_, figures, _)| figures)
}

fn starts_unit(text: &str) -> bool {
    !text.starts_with(|letter: char| letter.is_ascii_digit() || letter == '.' || letter == ',')
}

/// What stands before the number, the number, and what stands after it.
fn parts(cell: &str) -> Option<(&str, &str, &str)> {
    let first = cell.bytes().take(MAX_UNIT_BYTES).position(|byte| byte.is_ascii_digit())?;
    let head = &cell[..first];
    let head = head.strip_suffix(['.', ',']).filter(|_| !is_currency(head)).unwrap_or(head);
    let head = head.strip_suffix(['-', '+', '\u{2212}']).unwrap_or(head);
    let is_inside = |letter: char| matches!(letter, '0'..='9' | '.' | ',') || GROUP_MARKS.contains(&letter);
    let run = cell[first..].split(|letter| !is_inside(letter)).next()?;
    let end = first + run.trim_end_matches(|letter: char| !letter.is_ascii_digit()).len();
    let (before, after) = (head.trim(), cell[end..].trim());
    let currency = before.trim_start_matches(BOUNDS).trim_start();
    let fits = (currency.is_empty() || is_currency(currency)) && (after.is_empty() || is_unit(after));
    (fits && before.len() + after.len() > 0).then_some((before, &cell[head.len()..end], after))
}

/// `€`, `US$` or `CHF`.
fn is_currency(text: &str) -> bool {
    let mut rest = text.trim_start_matches(|letter: char| letter.is_ascii_uppercase()).chars();
    (rest.next().is_some_and(is_currency_sign) && rest.next().is_none())
        || CURRENCIES.split(' ').any(|code| code == text)
}

fn is_currency_sign(letter: char) -> bool {
    letter.general_category() == GeneralCategory::CurrencySymbol
}

/// `%`, `°C`, `mg/dL` or `kg/m2`.
fn is_unit(text: &str) -> bool {
    let starts =
        |letter: char| letter.is_alphabetic() || "%‰°℃℉+/'\"′″".contains(letter) || is_currency_sign(letter);
    let stem = text.strip_suffix("m2").or(text.strip_suffix("m3")).unwrap_or(text);
    text.len() <= MAX_UNIT_BYTES
        && text.starts_with(starts)
        && !stem.contains(|letter: char| letter.is_ascii_digit())
        && text.split_whitespace().count() <= 2
}
