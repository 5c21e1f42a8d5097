//! What the user says of a table, and what the caller wants of it.

use std::sync::Arc;

use super::schema::ColumnSchema;
use crate::notes::Notes;
use crate::text::Charset;

/// How to read a table; `None` means that it is detected.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TableOptions {
    /// `data.separator`. A space stands for any run of spaces, and a newline makes each line one cell.
    pub separator: Option<char>,
    /// `data.header`: whether a line names the columns.
    pub header: Option<bool>,
    /// `data.names`: the names of the columns. A detected header that holds some of them is used instead.
    pub names: Option<Vec<String>>,
    /// `data.encoding`: a label such as `utf-8` or `shift_jis`. A byte-order mark overrides it.
    pub encoding: Option<String>,
    /// `data.decimal`: a point or a comma.
    pub decimal: Option<char>,
    /// `data.sheet`: the one to read of a workbook's.
    pub sheet: Option<String>,
    /// `data.missing`: what marks a missing value, beside an empty cell.
    pub missing: Option<Vec<String>>,
    /// `data.day_first`: whether 01/02/2024 is in February.
    pub day_first: Option<bool>,
    /// `data.merge_spellings`: whether values that differ only in case, or are equal numbers, are one.
    pub merge_spellings: Option<bool>,
    /// `data.columns`, by name. The keys above overrule them.
    pub columns: Arc<[(String, ColumnSchema)]>,
    /// `data.label_sets`: whether a label such as `a|b` is a set of tags, whose order does not matter.
    pub label_sets: Option<bool>,
    /// `data.class_level`: which level of nested folders is the class, from 1.
    pub class_level: Option<usize>,
    /// `data.white`: the value of white in an array of new pixels.
    pub white: Option<u8>,
    /// The column that names each new row.
    pub id: Option<String>,
    /// Without that, one that does so if the file has it.
    pub key: Option<String>,
    /// Whether a row of empty cells between others is a row.
    pub keeps_empty_rows: bool,
    /// The encoding that was chosen for an earlier file.
    pub charset: Charset,
    /// Where to say what was guessed.
    pub notes: Notes,
}
