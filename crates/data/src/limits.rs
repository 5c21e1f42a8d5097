//! The largest table. Each limit is checked before the memory is taken.

use crate::wording::thousands;

/// Above the 870,000 of a methylation array.
pub(crate) const MAX_COLUMNS: usize = 1_000_000;
/// Of a file that is trained or evaluated on. New rows are streamed, and have no limit.
pub(crate) const MAX_ROWS: usize = 100_000_000;
/// The numbers in one cell.
pub(crate) const MAX_LIST: usize = 100_000;

pub(crate) fn check_columns(count: usize) -> Result<(), String> {
    check(count, MAX_COLUMNS, "columns", "save fewer, or save them as an array")
}

pub(crate) fn check_rows(count: usize) -> Result<(), String> {
    check(count, MAX_ROWS, "rows", "save a sample of them")
}

pub(crate) fn check_list(name: &str, count: usize) -> Result<(), String> {
    let what = format!("values in a list of `{}`", crate::wording::shown(name));
    check(count, MAX_LIST, &what, "save it without that column, or save the lists as an array")
}

fn check(count: usize, most: usize, what: &str, fix: &str) -> Result<(), String> {
    if count <= most {
        Ok(())
    } else {
        Err(format!("it is past the limit of {} {what}; {fix}", thousands(most)))
    }
}
