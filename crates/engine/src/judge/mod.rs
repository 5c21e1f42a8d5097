//! Judges what was trained.
//!
//! [`results`] gathers a run's metrics. `evaluate` scores each model on the test rows, which nothing else reads, by the
//! `groups`, which may be `readings` of a shortcut. The `checks` use held-out training rows: `verdict` grades the
//! assumptions, `leftover` the adjustment, `outcome` the model's `marks`, and `cost` what it gave up; `leaks` and
//! `unseen` add those on the rows and the folds. `summary` puts that and the `contrasts` with the plain model in words,
//! `exhibits` picks the rows to show under `captions`, and `row_table` lists them all. `codes` does the same for
//! autoencoders.

mod captions;
mod checks;
mod codes;
mod contrasts;
mod cost;
mod evaluate;
pub(crate) mod exhibits;
mod factors;
mod groups;
mod inspect;
pub(crate) mod leaks;
pub(crate) mod leftover;
mod marks;
mod numeric;
mod outcome;
mod readings;
mod results;
mod row_table;
mod summary;
mod unseen;
mod validation;
pub(crate) mod verdict;
pub(crate) mod wording;

pub(crate) use captions::{Captions, row_name};
pub(crate) use codes::{CodeScorer, code_gallery, code_results};
pub(crate) use evaluate::{Compared, Scorer, Tested, outputs, pick_labels};
pub(crate) use factors::confounder_summary;
pub(crate) use groups::Groups;
pub(crate) use inspect::directions;
pub(crate) use marks::{Cell, Marks};
pub use results::Foreign;
pub(crate) use results::{Judgement, Trained, results};
pub use row_table::RowTable;
pub(crate) use summary::shortcut;
