//! Lengths of time, as pandas, Python, Excel and ISO 8601 spell them.

const UNITS: [(&str, f64); 8] = [
    ("w week weeks", 604_800.0),
    ("d day days", 86_400.0),
    ("h hr hrs hour hours", 3_600.0),
    ("m min mins minute minutes", 60.0),
    ("s sec secs second seconds", 1.0),
    ("ms millisecond milliseconds", 1e-3),
    ("us µs microsecond microseconds", 1e-6),
    ("ns nanosecond nanoseconds", 1e-9),
];
const MAX_BYTES: usize = 64;

/// The seconds in a unit such as `days`.
pub(crate) fn unit_named(name: &str) -> Option<f64> {
    UNITS
        .iter()
        .find(|(names, _)| names.split(' ').any(|own| own.eq_ignore_ascii_case(name)))
        .map(|unit| unit.1)
}

/// The seconds in `5 days 02:03:04`, `-1 day, 23:00:00`, `26:03:04`, `1h 30m` or `P5DT2H`.
pub(crate) fn read(text: &str) -> Option<f64> {
    if !(2..=MAX_BYTES).contains(&text.len()) {
        return None;
    }
    let Some(period) = text.trim_start_matches('-').strip_prefix('P') else { return terms(text) };
    let (days, time) = period.split_once('T').unwrap_or((period, ""));
    // Months have no one length.
    let seconds = terms(&format!("{days}{time}")).filter(|_| !days.contains('M'))?;
    Some(if text.starts_with('-') { -seconds } else { seconds })
}

/// Numbers with their units, and perhaps a clock at the end. Each has its own sign.
fn terms(mut text: &str) -> Option<f64> {
    let mut total = 0.0;
    loop {
        let end = text.find(|letter: char| !letter.is_ascii_digit() && !"+-.".contains(letter))?;
        if text[end..].starts_with(':') {
            return Some(total + clock(text)?);
        }
        let rest = text[end..].trim_start();
        let unit = rest.split(|letter: char| !letter.is_alphabetic()).next()?;
        total += text[..end].parse::<f64>().ok()? * unit_named(unit)?;
        text = rest[unit.len()..].trim_start_matches([',', ' ']);
        if text.is_empty() {
            return Some(total);
        }
    }
}

fn clock(text: &str) -> Option<f64> {
    let mut parts = text.trim_start_matches(['+', '-']).split(':');
    let hours = parts.next()?.parse::<u32>().ok()?;
    let minutes = parts.next()?.parse::<u32>().ok().filter(|&minutes| minutes < 60)?;
    let seconds = parts.next()?.parse::<f64>().ok().filter(|seconds| (0.0..60.0).contains(seconds))?;
    let total = 3_600.0 * f64::from(hours) + 60.0 * f64::from(minutes) + seconds;
    parts.next().is_none().then_some(if text.starts_with('-') { -total } else { total })
}
