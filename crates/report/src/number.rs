//! Numbers as the pages show them.

/// `value` to some decimal places; a huge one takes an exponent.
pub(crate) fn fixed(value: &f64, decimals: usize) -> String {
    match *value {
        value if !value.is_finite() => "undefined".into(),
        value if value.abs() >= 1e7 => format!("{value:.2e}"),
        // What rounds to zero has no sign.
        value if value.abs() < 0.5 * 0.1_f64.powi(decimals as i32) => format!("{:.decimals$}", 0.0),
        value => format!("{value:.decimals$}"),
    }
}

/// A value in the user's own units, which may be of any size, to about three figures.
pub(crate) fn measured(value: &f64) -> String {
    significant(*value, 3)
}

/// A value of one row, to about four figures.
pub fn precise(value: f64) -> String {
    significant(value, 4)
}

fn significant(value: f64, figures: u8) -> String {
    match value.abs() {
        size if size.fract() == 0.0 => fixed(&value, 0),
        ..0.001 => format!("{value:.*e}", usize::from(figures - 1)),
        size => fixed(&value, (f64::from(figures - 1) - size.log10().floor()).max(0.0) as usize),
    }
}

/// A score, or the interval that holds it if time ran out.
pub(crate) fn interval(lower: &f64, upper: &f64) -> String {
    if upper > lower { format!("{} to {}", fixed(lower, 3), fixed(upper, 3)) } else { fixed(lower, 3) }
}

/// The places of the `most` largest values, in their own order.
pub(crate) fn largest(values: &[f64], most: usize) -> Vec<usize> {
    let mut places: Vec<usize> = (0..values.len()).collect();
    places.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    places.truncate(most);
    places.sort_unstable();
    places
}
