//! What a factor or a feature responds to: images, texts, words or columns of the held-out training rows.
//!
//! In those rows C and the label go together, so a plain sample of either would seem to show the
//! other too. C is therefore shown with the label held fixed, and f with C held fixed.

use causalrep_data::pictures::{Fit, Picture, reshape};
use causalrep_data::{Form, ImageShape, Images, Inputs, Previews, masked};
use causalrep_metrics::linalg::{self, Matrix};
use causalrep_report::{self as report, Caption, Exhibit};
use causalrep_runs::Config;
use causalrep_runs::config::PinpointerKind;
use causalrep_runs::metrics::{Term, Treatment};
use rayon::prelude::*;

use super::captions::Captions;
use crate::error::Error;
use crate::pinpoint::{Confounder, ConfounderFactor};
use crate::rows::{TrainingSet, largest, take_evenly};

const IMAGES: usize = 12;
/// Larger images are shrunk, to keep the page small.
const MOST_SIDE: usize = 64;
/// Enough to tell what a photograph shows.
const PHOTO_SIDE: u32 = 160;
const TEXTS: usize = 4;
const TEXT_CHARACTERS: usize = 200;
const TERMS: usize = 8;
const MOST_FOR_A_FACTOR: usize = 12;

enum Medium<'a> {
    Images(&'a Images),
    Pictures(&'a [Picture]),
    Texts(&'a [String]),
    Terms,
}

impl<'a> Medium<'a> {
    fn of(set: &TrainingSet<'a>) -> Self {
        match (set.previews, set.inputs) {
            (Previews::Pictures(pictures), _) => Self::Pictures(pictures),
            (Previews::Texts(texts), _) => Self::Texts(texts),
            (Previews::Inputs, Inputs::Images(images)) => Self::Images(images),
            (Previews::Inputs | Previews::Documents(_), _) => Self::Terms,
        }
    }

    /// `choose` gives the rows to show, from how many there is room for. `correlations` is each input's.
    fn show(
        &self,
        (set, captions): (&TrainingSet, &Captions),
        caption: String,
        choose: impl Fn(usize) -> Vec<usize>,
        correlations: &[f64],
    ) -> Result<Exhibit, Error> {
        let rows = |count| choose(count).into_iter().map(|row| (row, Some(captions.of(row, set.has_labels))));
        Ok(match self {
            Self::Images(images) => {
                let picture = |(row, about)| {
                    let (shape, bytes) = shrunk(&images.image(row), images.shape());
                    Ok((report::Picture::pixels(shape, &bytes)?, about))
                };
                Exhibit::pictures(caption, rows(IMAGES).map(picture).collect::<Result<_, Error>>()?)
            }
            Self::Pictures(pictures) => {
                photos(caption, rows(IMAGES).map(|(row, about)| (&pictures[row], about)).collect())
            }
            Self::Texts(texts) => {
                let start = |row: usize| masked(&texts[row]).chars().take(TEXT_CHARACTERS).collect();
                Exhibit::texts(caption, rows(TEXTS).map(|(row, about)| (start(row), about)).collect())
            }
            Self::Terms => Exhibit::terms(caption, terms(&set.names, correlations, TERMS)),
        })
    }

    /// Of each input with what `given` leaves of each column of `x`; nothing unless terms are shown.
    fn correlations(&self, set: &TrainingSet, x: &Matrix, given: &Matrix) -> Result<Matrix, Error> {
        let Self::Terms = self else { return Ok(Matrix::zeros(0, x.ncols())) };
        let ones = vec![1.0; x.nrows()];
        let left = linalg::residuals(x, given, &ones)?;
        // What is all but decided by `given` leaves only rounding error, so it is shown as it is.
        let is_left = linalg::mean_square(&left, &ones).iter().sum::<f64>() > 1e-6;
        Ok(set.block(&set.rows.validation).correlations(if is_left { &left } else { x }))
    }
}

/// A file that cannot be read by now must not cost the run, so the caption names it.
pub(crate) fn photos(mut caption: String, pictures: Vec<(&Picture, Option<Caption>)>) -> Exhibit {
    let thumbnails: Vec<_> = pictures.par_iter().map(|(picture, _)| picture.thumbnail(PHOTO_SIDE)).collect();
    let mut shown = Vec::new();
    for (thumbnail, (_, about)) in thumbnails.into_iter().zip(pictures) {
        match thumbnail {
            Ok(file) => shown.push((report::Picture::photo(&file), about)),
            Err(error) => caption += &format!(" (not shown: {error})"),
        }
    }
    Exhibit::pictures(caption, shown)
}

/// An `image` at a size for a page, with its height, width and channels.
fn shrunk(image: &[u8], from: ImageShape) -> ([usize; 3], Vec<u8>) {
    let [height, width] =
        [from.height, from.width].map(|side| side.div_ceil(from.height.max(from.width).div_ceil(MOST_SIDE)));
    ([height, width, from.channels], reshape(image, from, ImageShape { height, width, ..from }, Fit::Whole))
}

/// Some images in a line.
pub(crate) fn strip(
    caption: String,
    from: ImageShape,
    images: impl Iterator<Item = impl AsRef<[u8]>>,
) -> Result<Exhibit, Error> {
    let (shapes, shown): (Vec<_>, Vec<_>) = images.map(|image| shrunk(image.as_ref(), from)).unzip();
    let shown: Vec<&[u8]> = shown.iter().map(Vec::as_slice).collect();
    Ok(Exhibit::images(caption, shapes.first().copied().unwrap_or_default(), &shown)?)
}

/// `page`, without its examples unless `report.examples` is set.
pub(crate) fn as_asked(config: &Config, page: String) -> String {
    if config.report.examples { page } else { causalrep_report::without_rows(&page) }
}

/// The `count` inputs of largest weight.
pub(crate) fn terms(names: &[String], weights: &[f64], count: usize) -> Vec<Term> {
    largest(weights, count).into_iter().map(|j| Term { name: names[j].clone(), weight: weights[j] }).collect()
}

/// Whether a row is best described by the names of its inputs.
pub(crate) fn shows_terms(set: &TrainingSet) -> bool {
    matches!(Medium::of(set), Medium::Terms) && set.form() != Form::Embedding
}

/// The inputs that go most with any column of `factor`, if inputs have names.
pub(crate) fn factor_terms(set: &TrainingSet, factor: &ConfounderFactor) -> Vec<Term> {
    if !shows_terms(set) {
        return Vec::new();
    }
    let rows = &set.rows.validation;
    let mut correlations = set.block(rows).correlations(&factor.columns(rows));
    hide_own_inputs(factor, &mut correlations);
    // With a tolerance, so that of two mirrored values the later one always gives the sign.
    let strongest = |best: f64, &next: &f64| if next.abs() > best.abs() - 1e-9 { next } else { best };
    terms(
        &set.names,
        &correlations.row_iter().map(|row| row.iter().fold(0.0, strongest)).collect::<Vec<_>>(),
        TERMS,
    )
}

/// That a table's column goes with itself is no news; its proxies are.
fn hide_own_inputs(factor: &ConfounderFactor, correlations: &mut Matrix) {
    if factor.source == PinpointerKind::Auto && correlations.nrows() > 0 {
        factor.own_inputs().iter().for_each(|&input| correlations.row_mut(input).fill(0.0));
    }
}

/// For each factor: each of its values, or else each of its directions from low to high.
pub(crate) fn of_factors(
    set: &TrainingSet,
    captions: &Captions,
    confounder: &Confounder,
) -> Result<Vec<Vec<Exhibit>>, Error> {
    let rows = &set.rows.validation;
    let medium = Medium::of(set);
    let label = |row: usize| set.outcomes.classes[row];
    let of_factor = |factor: &ConfounderFactor| {
        let columns = factor.columns(rows);
        let mut correlations = medium.correlations(set, &columns, &set.outcomes.one_hot(rows))?;
        hide_own_inputs(factor, &mut correlations);
        let mut shown = Vec::new();
        for j in 0..columns.ncols().min(MOST_FOR_A_FACTOR) {
            let Some(values) = &factor.values else {
                let choose = |count| extremes(rows, columns.col_as_slice(j), count, label);
                shown.push(medium.show(
                    (set, captions),
                    format!("direction {}, lowest then highest", j + 1),
                    choose,
                    correlations.col_as_slice(j),
                )?);
                continue;
            };
            let members: Vec<usize> = rows.iter().copied().filter(|&row| values.codes[row] == j).collect();
            // The terms of the first of two values mirror those of the second.
            let is_mirror = matches!(medium, Medium::Terms) && j == 0 && columns.ncols() == 2;
            if !members.is_empty() && !is_mirror {
                let caption = format!(
                    "{}: {:.0}% of the rows",
                    factor.name.sides.get(j).unwrap_or(&values.names[j]),
                    100.0 * members.len() as f64 / rows.len() as f64
                );
                let examples = |count| take_evenly(members.iter(), count, label);
                shown.push(medium.show((set, captions), caption, examples, correlations.col_as_slice(j))?);
                if matches!(set.previews, Previews::Documents(_)) {
                    shown.extend(of_rows(set, captions, "for example".into(), &examples(members.len()))?);
                }
            }
        }
        Ok(shown)
    };
    confounder.factors.iter().map(of_factor).collect()
}

/// The first few of `rows`, if they are images or texts.
pub(crate) fn of_rows(
    set: &TrainingSet,
    captions: &Captions,
    caption: String,
    rows: &[usize],
) -> Result<Option<Exhibit>, Error> {
    let mut rows = rows.to_vec();
    let medium = match (set.previews, Medium::of(set)) {
        (Previews::Documents(texts), _) => {
            rows.retain(|&row| !texts[row].is_empty());
            Medium::Texts(texts)
        }
        (_, Medium::Terms) => return Ok(None),
        (_, medium) => medium,
    };
    let first = |count: usize| rows[..count.min(rows.len())].to_vec();
    (!rows.is_empty()).then(|| medium.show((set, captions), caption, first, &[])).transpose()
}

/// For each column of `features`, which has the validation rows.
pub(crate) fn of_features(
    set: &TrainingSet,
    captions: &Captions,
    confounder: &Confounder,
    noun: &str,
    features: &Matrix,
) -> Result<Vec<Exhibit>, Error> {
    let rows = &set.rows.validation;
    let medium = Medium::of(set);
    let first = confounder.with(Treatment::in_use).into_iter().next();
    let value_of_confounder = |row: usize| {
        first.map_or(0, |factor| {
            factor
                .values
                .as_ref()
                .map_or_else(|| usize::from(factor.scores[(row, 0)] > 0.0), |values| values.codes[row])
        })
    };
    let correlations = medium.correlations(set, features, &confounder.columns(rows))?;
    let show = |j: usize| {
        let choose = |count| extremes(rows, features.col_as_slice(j), count, value_of_confounder);
        medium.show((set, captions), format!("{noun} {}", j + 1), choose, correlations.col_as_slice(j))
    };
    (0..features.ncols()).map(show).collect()
}

/// Half of `count` rows with the lowest `keys`, then half with the highest, spread over the groups.
fn extremes(rows: &[usize], keys: &[f64], count: usize, group: impl Fn(usize) -> usize) -> Vec<usize> {
    let mut keyed: Vec<_> = keys.iter().zip(rows).collect();
    keyed.sort_by(|a, b| a.0.total_cmp(b.0));
    let order = || keyed.iter().map(|&(_, row)| row);
    let highest = take_evenly(order().rev(), count / 2, &group);
    take_evenly(order(), count / 2, &group).into_iter().chain(highest.into_iter().rev()).collect()
}
