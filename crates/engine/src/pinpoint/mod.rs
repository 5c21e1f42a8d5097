//! Finds the candidates for the common cause C, from every source that the config names.

mod balance;
mod basis;
mod choice;
mod clusters;
mod confounder;
mod directions;
mod errors;
mod factor;
mod footprint;
mod leading;
mod observed;
mod predictive;
mod table_columns;
mod topics;
mod two_point;
mod two_valued;
mod vae;

use std::cell::OnceCell;

use causalrep_data::Form;
use causalrep_runs::config::PinpointerKind;
use causalrep_runs::metrics::Treatment;

pub(crate) use confounder::{Adjustment, Confounder};
pub(crate) use factor::Factor;
pub(crate) use predictive::checked_factor;
pub(crate) use vae::TrainedVae;

use crate::Error;
use crate::job::Job;
use balance::Balance;
use basis::Basis;

/// Rows on which factors are fitted.
const SAMPLE: usize = 4096;
/// Past this share of rows whose label C decides, nothing is identified.
pub(crate) const MOST_WITHOUT_OVERLAP: f64 = 0.5;

/// `vae` is there if the config names it as a source.
pub(crate) fn find(job: &Job, vae: Option<&TrainedVae>) -> Result<Confounder, Error> {
    use PinpointerKind::{Auto, Errors, Mixture, Ppca, Topics, TwoValued, Vae};
    let (pinpointer, fitted) = (&job.config.pinpointer, OnceCell::new());
    let basis = || match fitted.get() {
        Some(basis) => Ok(basis),
        None => Basis::fit(job).map(|basis| fitted.get_or_init(|| basis)),
    };
    let (uses, is_table) = (|kind| pinpointer.uses(kind), job.preprocessor.form() == Form::Table);

    let model = match vae {
        Some(vae) => Some((Vae, directions::of_code(job, vae)?)),
        None if uses(Auto) || uses(Ppca) || uses(Mixture) => {
            Some((if uses(Mixture) { Mixture } else { Ppca }, directions::of_inputs(job, basis()?)))
        }
        None => None,
    };
    let eigenvalues =
        model.as_ref().map(|(_, directions)| directions.eigenvalues.clone()).unwrap_or_default();
    let mut found = Vec::new();
    if uses(TwoValued) || (uses(Auto) && !is_table) {
        found = two_valued::find(job, basis()?)?;
    }
    if let Some((source, directions)) = model {
        merge(job, &mut found, leading::factor(job, source, directions)?)?;
    }
    if uses(Auto) && is_table {
        found.extend(table_columns::find(job)?);
    }
    found.extend(uses(Topics).then(|| topics::factor(job)).transpose()?);
    found.extend(uses(Errors).then(|| errors::factor(job, basis()?)).transpose()?);

    // A factor that decides the label may be the cause itself, and adjusting for it would leave only noise.
    for factor in found.iter_mut().filter(|factor| factor.treatment.in_use() && !factor.demanded) {
        if Balance::of(job, &[factor])?.share_without_overlap > MOST_WITHOUT_OVERLAP {
            factor.treatment = Treatment::DecidesLabel;
        }
    }
    let mut ranked =
        found.into_iter().map(|factor| Ok((factor.link(job)?, factor))).collect::<Result<Vec<_>, Error>>()?;
    let rank = |(link, factor): &(f64, Factor)| link + f64::from(factor.treatment != Treatment::Listed);
    ranked.sort_by(|a, b| rank(b).total_cmp(&rank(a)));
    let observed = job.observed.iter().map(|column| observed::factor(job, column, basis));
    let mut factors =
        observed.chain(ranked.into_iter().map(|(_, factor)| Ok(factor))).collect::<Result<Vec<_>, _>>()?;
    obey(job, &mut factors)?;
    Confounder::new(job, factors, eigenvalues)
}

/// Adds the leading factor, keeping one version of anything that the two-valued search also found.
fn merge(job: &Job, found: &mut Vec<Factor>, mut leading: Factor) -> Result<(), Error> {
    if leading.treatment.in_use() {
        let rows = job.rows.sample(SAMPLE);
        let (columns, mut kept) = (leading.columns(rows), Vec::new());
        for factor in found.drain(..) {
            let explained =
                causalrep_metrics::r_squared(&factor.columns(rows), &columns, &vec![1.0; rows.len()])?[0];
            let same = explained >= two_valued::SAME;
            // Dropping a few inputs costs less than weighting, and two values adjust better than a score.
            let better = factor.treatment.in_use() && (factor.footprint.complete || leading.values.is_none());
            if same && better && leading.scores.ncols() == 1 && !leading.demanded {
                leading.treatment = Treatment::Listed;
            } else if same {
                continue;
            }
            kept.push(factor);
        }
        *found = kept;
    }
    found.push(leading);
    Ok(())
}

/// Applies `keep` and `drop`. They come last, so that they change no factor's number.
fn obey(job: &Job, factors: &mut [Factor]) -> Result<(), Error> {
    let (pinpointer, count) = (&job.config.pinpointer, factors.len());
    for (key, numbers) in [("keep", &pinpointer.keep), ("drop", &pinpointer.drop)] {
        for &number in numbers.iter() {
            let factor = factors.get_mut(number - 1).ok_or_else(|| {
                Error::Unsuitable(format!(
                    "`pinpointer.{key}` has {number}, but there are {count} factors; `causalrep audit` lists them"
                ))
            })?;
            factor.demanded = true;
            if key == "keep" { factor.adopt(job) } else { factor.treatment = Treatment::Dropped }
        }
    }
    Ok(())
}
