//! What predictions alone show of a suspect.

use causalrep_data::Partition;
use causalrep_metrics::{Between, Estimate, linalg};

use super::suspects::{Role, Suspect};
use super::{Case, Version, case_mix};
use crate::error::Error;
use crate::judge::{Cell, Marks};
use crate::linear::Folds;
use crate::rows::{class_totals, pick};

/// Enough for any gap that matters to be plain, and quick to shuffle.
const MOST_TESTED: usize = 20_000;
const LEVEL: f64 = 0.01;
/// The normal quantile that is passed by chance once in a hundred, on one side.
const SURE: f64 = 2.326;

pub(super) struct Gap {
    /// Within a class, how far its values lie apart.
    pub size: f64,
    /// The standard error that so many rows leave.
    pub error: f64,
    /// The most that it can be.
    pub limit: f64,
    /// The class that leaves it most in doubt, how many of its rows have a value that points away from it, and how many it has.
    pub thinnest: (usize, [usize; 2]),
    /// Whether it is beyond chance, and large enough to matter.
    pub is_sure: bool,
    /// What is left of it among rows whose other inputs are alike, if that is so too.
    pub unexplained: Option<Estimate>,
}

pub(super) fn of_each(case: &Case, version: &Version, suspects: &[Suspect]) -> Result<Vec<Gap>, Error> {
    let mut tested = Folds::order(case.set);
    tested.truncate(MOST_TESTED);
    let marks = version.marks.part(&tested);
    let tests = suspects.iter().filter(|suspect| suspect.role != Role::Listed).count();
    let of_suspect = |suspect: &Suspect| {
        let groups = pick(&suspect.partition.codes, &tested);
        let mut gap = Gap::of(&marks, &suspect.partition, marks.gap(&groups)?);
        if suspect.role != Role::Listed {
            case.monitor.check_stop()?;
            gap.is_sure = differ(&marks, &groups, case.options.least_gap(), tests)?;
        }
        if gap.is_sure && suspect.is_shortcut() {
            gap.unexplained = case_mix::unexplained(case, version, suspect, &tested, tests)?;
        }
        Ok(gap)
    };
    suspects.iter().map(of_suspect).collect()
}

/// Whether the `groups` surely differ by `least`, in the hits or in the leanings.
fn differ(marks: &Marks, groups: &[usize], least: f64, tests: usize) -> Result<bool, Error> {
    let has_both = marks.set.outcomes.values.is_none() && marks.hits != marks.leanings;
    let measures = Vec::from_iter([&marks.leanings].into_iter().chain(has_both.then_some(&marks.hits)));
    let (level, random) = (LEVEL / (tests * measures.len()) as f64, &mut marks.set.random("shuffles"));
    for values in measures {
        if Between::new(values, &marks.classes, groups)?.gap() >= least
            && Between::differ((values, &marks.classes, groups), &marks.subjects(), level, random)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

impl Gap {
    fn of(marks: &Marks, partition: &Partition, size: f64) -> Self {
        // A hit varies most when it is as likely as not.
        let variance = match marks.set.outcomes.values {
            Some(_) => linalg::mean_square(&linalg::column(&marks.leanings), &vec![1.0; marks.rows.len()])[0],
            None => 0.25,
        };
        let (all, count) = (marks.cells(partition), marks.rows.len() as f64);
        let sizes = class_totals(
            &vec![1.0; marks.rows.len()],
            &pick(&partition.codes, &marks.rows),
            partition.values.len(),
        );
        let (mut freedom, mut doubts) = (0, Vec::new());
        for cells in all.chunk_by(|a, b| a.0[0] == b.0[0]) {
            let sum = |of: fn(&Cell) -> f64| cells.iter().map(|(_, cell)| of(cell)).sum::<f64>();
            let (rows, worth) = (sum(|cell| cell.rows), sum(|cell| cell.worth));
            // For two values, this is the harmonic n₁n₂ / (n₁ + n₂).
            let mut information = ((worth - sum(|cell| cell.worth.powi(2)) / worth) / 2.0).min(worth / 4.0);
            // A class may have many values, and yet no row of those that point away from it.
            let favouring =
                || cells.iter().filter(|([_, value], cell)| cell.rows * count >= sizes[*value] * rows);
            let against = rows - favouring().map(|(_, cell)| cell.rows).sum::<f64>();
            let expected =
                rows * (1.0 - favouring().map(|([_, value], _)| sizes[*value]).sum::<f64>() / count);
            if expected >= 1.0 {
                information = information.min(worth * against / expected / 2.0);
            }
            // A class with one value tells nothing, though its gap cannot pass 1.
            let doubt =
                (rows / marks.rows.len() as f64).powi(2) * (variance / information.max(0.0)).min(0.25);
            doubts.push((doubt, (cells[0].0[0], [against, rows].map(|rows| rows as usize))));
            freedom += cells.len() - 1;
        }
        let error = doubts.iter().map(|(doubt, _)| doubt).sum::<f64>().sqrt().max(f64::EPSILON);
        // The root of a noncentral χ² is about normal, around the root of its noncentrality plus its freedom less one.
        let freedom = freedom.max(1) as f64;
        let reach = (freedom + (size / error).powi(2)).sqrt() + SURE;
        let thinnest =
            doubts.iter().max_by(|a, b| a.0.total_cmp(&b.0)).map_or((0, [0; 2]), |(_, class)| *class);
        Self {
            size,
            error,
            limit: error * (reach * reach - (freedom - 1.0)).sqrt(),
            thinnest,
            is_sure: false,
            unexplained: None,
        }
    }
}
