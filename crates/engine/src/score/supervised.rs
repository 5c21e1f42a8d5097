//! The scores against the true factors.

use causalrep_data::{Factors, Stream, stream};
use causalrep_metrics::disentanglement::{BINS, Comparison, Dci, Factor};
use causalrep_metrics::{Matrix, NumericError};
use causalrep_runs::score::Supervised;

use super::listed;

/// At a level with fewer rows, even noise seems to hold still. A misspelt category is one.
const FEW_ROWS_PER_LEVEL: usize = 10;
/// Below this, a forest's importances come from the noise that it fitted.
const LEAST_INFORMATIVENESS: f64 = 0.1;

/// The factors that can be used, and their names. Row `i` of each is row `order[i]` of `truth`.
pub(super) fn usable_factors(
    truth: &Factors,
    order: &[usize],
    notes: &mut Vec<String>,
) -> Result<(Vec<String>, Vec<Factor>), NumericError> {
    let rows = order.len();
    let width = truth.names.len();
    NumericError::check_size("values of the factors", rows * width, truth.values.len())?;
    NumericError::check_size("kinds of the factors", width, truth.ordered.len())?;
    let mut all = Vec::new();
    for (k, name) in truth.names.iter().enumerate() {
        let values: Vec<f64> = order.iter().map(|row| truth.values[row * width + k]).collect();
        all.push((name, Factor::new(&values, truth.ordered[k])?, truth.ordered[k]));
    }
    let mut note = |what: &str, names: Vec<&String>| {
        notes.extend((!names.is_empty()).then(|| format!("{what}: {}.", listed(names))));
    };
    let constant = all.extract_if(.., |(_, factor, _)| factor.levels() < 2);
    note("Factors left out for being constant", constant.map(|(name, ..)| name).collect());
    let ids = all.extract_if(.., |(_, factor, ordered)| !*ordered && factor.levels() == rows);
    note("Factors left out for having a category for every row", ids.map(|(name, ..)| name).collect());
    let named = |test: &dyn Fn(&Factor, bool) -> bool| {
        all.iter().filter(|(_, factor, ordered)| test(factor, *ordered)).map(|(name, ..)| *name).collect()
    };
    note("Factors read as categories, with no order", named(&|_, ordered| !ordered));
    note(&format!("Factors cut into {BINS} bins for MIG and IRS"), named(&|factor, _| factor.is_binned()));
    note(
        &format!("Factors with under {FEW_ROWS_PER_LEVEL} rows at some level, which lifts IRS"),
        named(&|factor, _| factor.fewest_rows() < FEW_ROWS_PER_LEVEL),
    );
    Ok(all.into_iter().map(|(name, factor, _)| (name.clone(), factor)).unzip())
}

/// What the scores draw from.
pub(super) fn random(seed: u64) -> Stream {
    stream(seed, "forests")
}

/// Row `i` of `codes` is row `order[i]` of `truth`. There are no scores if no factor can be used.
pub(super) fn of(
    codes: &Matrix,
    truth: &Factors,
    order: &[usize],
    seed: u64,
    notes: &mut Vec<String>,
) -> Result<Option<Supervised>, NumericError> {
    let rows = codes.nrows();
    let (names, factors) = usable_factors(truth, order, notes)?;
    if factors.is_empty() {
        return Ok(None);
    }

    let mut random = random(seed);
    let mut comparison = Comparison::new(codes, &factors, &mut random);
    let dci = comparison.dci()?;
    notes.push(format!(
        "MIG cuts each column into {BINS} bins. DCI uses a random forest of {} trees for each factor, fitted to {} rows and \
         tested on {}. MIG, IRS and SAP use all {rows} rows.",
        Dci::TREES,
        dci.fitted_rows,
        dci.held_out_rows
    ));
    if dci.informativeness < LEAST_INFORMATIVENESS {
        notes.push(
            "The code hardly predicts the factors, so DCI's other two scores are mostly chance.".into(),
        );
    }
    if factors.len() == 1 {
        notes.push("With one factor, DCI's disentanglement is 1 for any code; read its completeness.".into());
    }
    if codes.ncols() == 1 {
        notes.push(
            "With one column, DCI's completeness is 1, and MIG and SAP have no runner-up to subtract.".into(),
        );
    }
    comparison.scores(names).map(Some)
}
