//! What an autoencoder makes of held-out training rows, and what each latent does to one.

use causalrep_data::{Form, ImageShape};
use causalrep_metrics::linalg::{self, Matrix};
use causalrep_report::{Cloud, CodeGallery, Exhibit};

use crate::error::Error;
use crate::judge::exhibits::{strip, terms};
use crate::model::{Autoencoder, active};
use crate::rows::TrainingSet;

const IMAGES: usize = 12;
const TERMS: usize = 8;
/// The rows on which a table's columns are compared with their reconstructions.
const COMPARED_ROWS: usize = 256;
/// The quantiles of a latent that its traversal visits.
const STOPS: [f64; 9] = [0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99];

/// `shown` is the code of the first evaluation split, and `agreement` that of its first latents with other starts.
pub(crate) fn of(
    set: &TrainingSet,
    model: &Autoencoder,
    shown: Option<&Matrix>,
    agreement: &[f64],
) -> Result<CodeGallery, Error> {
    let rows = &set.rows.validation;
    let width = set.inputs.width();
    let codes = model.codes(set.inputs, rows)?;
    let shape = if let Form::Images(shape) = set.form() { Some(shape) } else { None };

    let count = rows.len().min(if shape.is_some() { IMAGES } else { COMPARED_ROWS });
    let given = set.inputs.batch(&rows[..count]);
    let made = model.decode(&codes.subrows(0, count).to_owned())?;
    let reconstructions = match shape {
        Some(shape) => vec![
            pictures("Held-out rows".into(), shape, &given)?,
            pictures("Reconstructed".into(), shape, &made)?,
        ],
        None => {
            let errors = linalg::from_rows(&given, width) - linalg::from_rows(&made, width);
            let errors: Vec<f64> =
                linalg::mean_square(&errors, &vec![1.0; count]).into_iter().map(f64::sqrt).collect();
            vec![Exhibit::terms(
                "The largest root mean squared errors, after scaling".into(),
                terms(&set.names, &errors, TERMS),
            )]
        }
    };

    let quantiles = |j: usize| {
        let mut values = codes.col_as_slice(j).to_vec();
        values.sort_by(f64::total_cmp);
        STOPS.map(|stop| values[(stop * values.len() as f64) as usize])
    };
    let stops: Vec<_> = (0..codes.ncols()).map(quantiles).collect();
    let mut traversals = Vec::new();
    for (latent, name) in model
        .names()
        .into_iter()
        .enumerate()
        .zip(active(&codes))
        .filter_map(|(latent, is)| is.then_some(latent))
    {
        let path = Matrix::from_fn(STOPS.len(), stops.len(), |stop, j| {
            stops[j][if j == latent { stop } else { STOPS.len() / 2 }]
        });
        let made = model.decode(&path)?;
        let name =
            agreement.get(latent).map_or(name.clone(), |share| format!("{name}, agreement {share:.2}"));
        traversals.push(match shape {
            Some(shape) => pictures(name, shape, &made)?,
            None => {
                let ends = made[made.len() - width..].iter().zip(&made);
                Exhibit::terms(
                    name,
                    terms(
                        &set.names,
                        &ends.map(|(last, first)| f64::from(last - first)).collect::<Vec<_>>(),
                        TERMS,
                    ),
                )
            }
        });
    }
    let shown = shown.unwrap_or(&codes);
    let cloud = Cloud { width: shown.ncols(), values: linalg::gather(shown, 0..shown.nrows()) };
    Ok(CodeGallery { cloud, reconstructions, traversals })
}

fn pictures(caption: String, shape: ImageShape, values: &[f32]) -> Result<Exhibit, Error> {
    let bytes: Vec<u8> = values.iter().map(|value| (value * 255.0).round() as u8).collect();
    strip(caption, shape, bytes.chunks_exact(shape.values()))
}
