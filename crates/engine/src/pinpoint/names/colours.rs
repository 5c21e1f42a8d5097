//! Names a factor of pixels by the colour of each of its values.

use causalrep_data::ImageShape;
use causalrep_metrics::linalg::{self, Matrix, Operator};

use super::{Name, sides};
use crate::pinpoint::SAMPLE;
use crate::pinpoint::factor::ConfounderFactor;
use crate::pinpoint::policy::REPEATED;
use crate::rows::TrainingSet;

/// At full brightness.
const COLOURS: [(&str, [f64; 3]); 13] = [
    ("red", [1.0, 0.0, 0.0]),
    ("orange", [1.0, 0.5, 0.0]),
    ("yellow", [1.0, 1.0, 0.0]),
    ("lime", [0.5, 1.0, 0.0]),
    ("green", [0.0, 1.0, 0.0]),
    ("jade", [0.0, 1.0, 0.5]),
    ("cyan", [0.0, 1.0, 1.0]),
    ("azure", [0.0, 0.5, 1.0]),
    ("blue", [0.0, 0.0, 1.0]),
    ("violet", [0.5, 0.0, 1.0]),
    ("magenta", [1.0, 0.0, 1.0]),
    ("pink", [1.0, 0.0, 0.5]),
    ("white", [1.0, 1.0, 1.0]),
];

/// `None` unless it all but decides the hue of an image, and its values mostly have hues of their own. Two channels are
/// red and green.
pub(super) fn name(set: &TrainingSet, shape: ImageShape, factor: &ConfounderFactor) -> Option<Name> {
    let (rows, (sides, count)) = (set.rows.sample(SAMPLE), sides(factor));
    if !(2..=3).contains(&shape.channels) {
        return None;
    }
    let channels = Vec::from_iter((0..shape.values()).map(|input| input % shape.channels));
    let mut hues = set.block(rows).times(&linalg::one_hot(&channels, 3));
    for mut hue in hues.row_iter_mut() {
        hue /= hue.sum().max(f64::EPSILON);
    }
    let ones = vec![1.0; rows.len()];
    let left = linalg::residuals(&hues, &factor.columns(rows), &ones).ok()?.squared_norm_l2();
    if left >= (1.0 - REPEATED) * linalg::centred(&hues, &ones).squared_norm_l2() {
        return None;
    }
    let members =
        Matrix::from_fn(rows.len(), count, |place, side| f64::from(sides[rows[place]] == Some(side)));
    let totals = hues.transposed_times(&members);
    let colours = Vec::from_iter((0..count).map(|side| vec![nearest(totals.col_as_slice(side)).to_owned()]));
    let distinct = (0..count).filter(|&side| !colours[..side].contains(&colours[side])).count();
    if 2 * distinct <= count {
        return None;
    }
    let mut name = Name::of_sides(&colours, 1);
    if distinct < count || factor.values.is_none() {
        name.sides.clear();
    }
    Some(name)
}

/// By its hue, unless it is nearer to grey than to that.
fn nearest(colour: &[f64]) -> &'static str {
    let [least, most] = [f64::min, f64::max].map(|pick| colour.iter().copied().fold(colour[0], pick));
    let floor = if 2.0 * least > most { 0.0 } else { least };
    let distance = |pure: &[f64; 3]| {
        pure.iter()
            .zip(colour)
            .map(|(pure, own)| (pure - (own - floor) / (most - floor)).powi(2))
            .sum::<f64>()
    };
    COLOURS.iter().min_by(|a, b| distance(&a.1).total_cmp(&distance(&b.1))).map_or("", |(name, _)| name)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_colour_is_named_by_its_hue_whatever_its_brightness() {
        let found = [[130.0, 40.0, 40.0], [0.0, 0.1, 0.0], [9.0, 4.0, 0.0], [5.0, 4.0, 4.5]]
            .map(|own| super::nearest(&own));
        assert_eq!(found, ["red", "green", "orange", "white"]);
    }
}
