//! The score of each pair of columns, to say which are to blame.

use causalrep_data::stream;
use causalrep_metrics::disentanglement::moments;
use causalrep_metrics::support::{ioss, shuffled};
use causalrep_metrics::{Matrix, NumericError, linalg};
use causalrep_runs::score::Pair;
use rayon::prelude::*;

use super::ScoreOptions;

const SHUFFLES: usize = 3;
const MAX_ROWS: usize = 50_000;
/// Every pair of 16 columns, whatever the budget.
const LEAST_PAIRS: usize = 120;
/// Every pair of 128 columns. More would swell the output for little gain.
const MAX_PAIRS: usize = 8_128;
/// Pairs × rows for each second of the budget. No clock decides it, so the same pairs are always scored.
const WORK_PER_SECOND: f64 = 250_000.0;
/// The rows by which pairs are picked.
const SCREENED_ROWS: usize = 4_000;

/// `codes` has its rows in random order.
pub(super) fn of(
    codes: &Matrix,
    options: &ScoreOptions,
    notes: &mut Vec<String>,
) -> Result<Vec<Pair>, NumericError> {
    let rows = codes.nrows().min(MAX_ROWS);
    let width = codes.ncols();
    if rows < codes.nrows() {
        notes.push(format!("Pairs were scored on {rows} random rows."));
    }
    let affordable = (options.budget.as_secs_f64() * WORK_PER_SECOND / rows as f64) as usize;
    let most = affordable.clamp(LEAST_PAIRS, MAX_PAIRS);
    let mut chosen: Vec<[usize; 2]> = (0..width).flat_map(|a| (a + 1..width).map(move |b| [a, b])).collect();
    if chosen.len() > most {
        notes.push(format!(
            "Of the {} pairs, the {most} whose values or squares are most correlated were scored.",
            chosen.len()
        ));
        let dependence = dependence(codes);
        chosen.select_nth_unstable_by(most, |p, q| {
            dependence[(q[0], q[1])].total_cmp(&dependence[(p[0], p[1])])
        });
        chosen.truncate(most);
    }
    let scored = chosen.into_par_iter().map(|columns| pair(codes, rows, columns, options.seed));
    let mut pairs: Vec<Pair> = scored.collect::<Result<_, _>>()?;
    let excess = |pair: &Pair| pair.ioss - pair.shuffled;
    pairs.sort_by(|p, q| excess(q).total_cmp(&excess(p)).then(p.columns.cmp(&q.columns)));
    Ok(pairs)
}

fn pair(codes: &Matrix, rows: usize, columns: [usize; 2], seed: u64) -> Result<Pair, NumericError> {
    let codes = Matrix::from_fn(rows, 2, |i, j| codes[(i, columns[j])]);
    let gap = ioss(&codes, None)?;
    let mut random = stream(seed, "pairs");
    let references = (0..SHUFFLES).map(|_| Ok(ioss(&shuffled(&codes, &mut random), None)?.lower));
    let shuffled = references.sum::<Result<f64, NumericError>>()? / SHUFFLES as f64;
    Ok(Pair { columns, ioss: gap.lower, shuffled, emptiest: [gap.emptiest[0], gap.emptiest[1]] })
}

/// For each two columns, the summed squared correlations of their values and squares. A missing corner
/// shows in the values, a wedge in a value and a square, and a ring or a cross in the squares.
fn dependence(codes: &Matrix) -> Matrix {
    let rows = codes.nrows().min(SCREENED_ROWS);
    let width = codes.ncols();
    let values = standardised(&codes.subrows(0, rows).to_owned());
    let squares = standardised(&Matrix::from_fn(rows, width, |i, j| values[(i, j)].powi(2)));
    let [plain, mixed, squared] = [(&values, &values), (&values, &squares), (&squares, &squares)]
        .map(|(a, b)| linalg::product(a.transpose(), b.as_ref()));
    let terms = |a, b| [plain[(a, b)], mixed[(a, b)], mixed[(b, a)], squared[(a, b)]];
    Matrix::from_fn(width, width, |a, b| terms(a, b).iter().map(|term| term * term).sum())
}

fn standardised(x: &Matrix) -> Matrix {
    let sds: Vec<f64> = (0..x.ncols()).map(|j| moments(x.col_as_slice(j)).sd).collect();
    let scaled = |i, j: usize| if sds[j] > 0.0 { x[(i, j)] / sds[j] } else { 0.0 };
    linalg::centred(&Matrix::from_fn(x.nrows(), x.ncols(), scaled), &vec![1.0; x.nrows()])
}
