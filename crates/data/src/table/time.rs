//! Dates and times as people spell them.

use chrono::{FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, Timelike};

/// Seconds since 1970, or since midnight, if the month comes before the day and if it comes after.
pub(crate) type Readings = [Option<f64>; 2];

const DATES: [&str; 14] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y年%m月%d日",
    "%d %B %Y",
    "%d-%B-%Y",
    "%d/%B/%Y",
    "%d%B%Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%A, %d %B %Y",
    "%A, %B %d, %Y",
    "%d-%B-%y",
    "%d %B %y",
];
const MONTH_OR_DAY_FIRST: [[&str; 2]; 6] = [
    ["%m/%d/%Y", "%d/%m/%Y"],
    ["%m.%d.%Y", "%d.%m.%Y"],
    ["%m-%d-%Y", "%d-%m-%Y"],
    ["%m/%d/%y", "%d/%m/%y"],
    ["%m.%d.%y", "%d.%m.%y"],
    ["%m-%d-%y", "%d-%m-%y"],
];
/// Each follows a day of the month.
const MONTHS: [&str; 5] = ["%d %Y-%m", "%d %Y/%m", "%d %m/%Y", "%d %B %Y", "%d %B-%Y"];
const TIMES: [&str; 4] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];

/// Both are `None` if `text` is no date or time.
pub(crate) fn read(text: &str) -> Readings {
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    // Fewer digits with points are a version, such as 1.2.10.
    if !(4..=48).contains(&text.len()) || digits < if text.contains('.') { 6 } else { 3 } {
        return [None; 2];
    }
    let month = || MONTHS.iter().find_map(|pattern| moment(&format!("1 {text}"), pattern));
    let either = || {
        let mut readings =
            MONTH_OR_DAY_FIRST.iter().map(|patterns| patterns.map(|pattern| moment(text, pattern)));
        readings.find(|readings| *readings != [None; 2])
    };
    let one = DATES.iter().find_map(|pattern| moment(text, pattern));
    one.map(|seconds| [Some(seconds); 2])
        .or_else(either)
        .unwrap_or_else(|| [month().or_else(|| clock(text)); 2])
}

/// The pattern of the date that `text` starts with, if it is one of the usual ones.
pub(crate) fn pattern_of(text: &str, day_first: bool) -> Option<&'static str> {
    let ordered = MONTH_OR_DAY_FIRST.iter().map(|patterns| patterns[usize::from(day_first)]);
    DATES.into_iter().chain(ordered).find(|pattern| moment(text, pattern).is_some())
}

/// Whether the day comes first in `pattern`, if that starts with a day and a month in figures.
pub(crate) fn order_of(pattern: &str) -> Option<bool> {
    let fields = Vec::from_iter(
        pattern.split('%').skip(1).filter_map(|field| field.trim_start_matches('-').chars().next()),
    );
    match fields[..] {
        ['d' | 'e', 'm', ..] => Some(true),
        ['m', 'd' | 'e', ..] => Some(false),
        _ => None,
    }
}

/// The seconds of `text`, if `pattern` spells all of it, or a date that a usual time follows.
pub(crate) fn by_pattern(text: &str, pattern: &str) -> Option<f64> {
    let whole = || NaiveDateTime::parse_from_str(text, pattern).ok();
    let has_time = ["%H", "%I", "%T", "%R", "%s"].iter().any(|field| pattern.contains(field));
    if has_time { Some(whole()?.and_utc().timestamp_micros() as f64 / 1e6) } else { moment(text, pattern) }
}

/// One of the `readings` of `text`. With no order given, only dots say which: they follow the day.
pub(crate) fn in_order(
    text: &str,
    readings: Readings,
    day_first: Option<bool>,
) -> Result<Option<f64>, &'static str> {
    match (readings, day_first) {
        ([month, day], _) if month == day => Ok(day),
        (_, Some(day_first)) => readings[usize::from(day_first)].map(Some).ok_or(match day_first {
            true => {
                "has its month first, where the day should be; correct it, or set `data.day_first = false`"
            }
            false => {
                "has its day first, where the month should be; correct it, or set `data.day_first = true`"
            }
        }),
        ([Some(_), Some(day)], None) if is_dotted(text) => Ok(Some(day)),
        ([Some(_), Some(_)], None) => Err(UNORDERED),
        ([month, day], None) => Ok(month.or(day)),
    }
}

pub(crate) const UNORDERED: &str = "could have its day or its month first; say which with `data.day_first`";

pub(crate) fn is_dotted(text: &str) -> bool {
    text.chars().take(3).any(|letter| letter == '.')
}

fn moment(text: &str, pattern: &str) -> Option<f64> {
    let (date, rest) = NaiveDate::parse_and_remainder(text, pattern).ok()?;
    // `%Y` also takes a year of two digits, which belongs to `%y`.
    chrono::Datelike::year(&date).checked_sub(100).filter(|&years| years > 0)?;
    let time = match rest.strip_prefix(['T', ' ', ',']) {
        Some(time) => clock(time.trim_start())?,
        None => rest.is_empty().then_some(0.0)?,
    };
    Some(date.and_time(NaiveTime::MIN).and_utc().timestamp() as f64 + time)
}

/// With no zone, a time is taken as it stands.
fn clock(text: &str) -> Option<f64> {
    let (time, zone) = TIMES.iter().find_map(|pattern| NaiveTime::parse_and_remainder(text, pattern).ok())?;
    let ahead = match zone.trim() {
        "" | "Z" | "UTC" | "GMT" => 0,
        hours if hours.len() == 3 => format!("{hours}:00").parse::<FixedOffset>().ok()?.local_minus_utc(),
        offset => offset.parse::<FixedOffset>().ok()?.local_minus_utc(),
    };
    Some(f64::from(time.num_seconds_from_midnight()) + f64::from(time.nanosecond()) / 1e9 - f64::from(ahead))
}
