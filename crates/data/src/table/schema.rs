//! What a column holds and how it is spelt. The survey finds it, a config may state it, and a model stores it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ColumnType {
    /// Amounts.
    Number,
    /// Dates or times of day, which are read as seconds.
    Date,
    /// Lengths of time, which are read as seconds.
    Duration,
    /// Values with no order.
    Category,
    /// Categories whose names are numbers, which are read as amounts too.
    CategoryAndNumber,
    /// Sentences, which are read by their words.
    Text,
}

/// One column of a table.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ColumnSchema {
    /// What it holds.
    #[serde(rename = "type")]
    pub holds: ColumnType,
    /// The sign beside its numbers, such as `$` or `kg`. For a duration, that of a bare number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// The mark before its decimals.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decimal: Option<char>,
    /// How its dates are spelt, such as `%d/%m/%Y`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
    /// What marks a missing value, beside an empty cell.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub missing: Option<Vec<String>>,
}

impl From<ColumnType> for ColumnSchema {
    fn from(holds: ColumnType) -> Self {
        Self { holds, unit: None, decimal: None, pattern: None, missing: None }
    }
}
