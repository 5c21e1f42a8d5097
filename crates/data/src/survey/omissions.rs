//! The columns that say where a row came from, and not what it is.

const ID_WORDS: [&str; 8] = ["id", "idx", "uid", "uuid", "guid", "rowid", "key", "rownumber"];
const SPLIT_NAMES: [&str; 9] =
    ["split", "fold", "kfold", "cvfold", "foldid", "partition", "istrain", "istest", "datasplit"];

/// What the value of a column that marks the split calls a row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Training,
    Validation,
    Test,
}

impl Part {
    /// By a word of `value`, as in "train" or "test_ood".
    pub fn named(value: &str) -> Option<Self> {
        value.to_lowercase().split(['_', '-', ' ']).find_map(|word| match word {
            "train" | "training" => Some(Self::Training),
            "val" | "valid" | "validation" | "dev" | "eval" | "evaluation" => Some(Self::Validation),
            "test" | "testing" | "holdout" => Some(Self::Test),
            _ => None,
        })
    }

    /// The same, or else by the truth of `value` in a column `name` such as "is_test".
    pub fn marked(name: &str, value: &str) -> Option<Self> {
        let is_true = match value.to_lowercase().as_str() {
            "1" | "1.0" | "true" | "yes" => true,
            "0" | "0.0" | "false" | "no" => false,
            _ => return Self::named(value),
        };
        let part = Self::named(letters(name).strip_prefix("is")?)?;
        Some(match (is_true, part) {
            (true, _) => part,
            (false, Self::Training) => Self::Test,
            (false, _) => Self::Training,
        })
    }
}

fn letters(name: &str) -> String {
    name.to_lowercase().replace(|letter: char| !letter.is_alphabetic(), "")
}

pub(crate) fn is_split_name(name: &str) -> bool {
    SPLIT_NAMES.contains(&letters(name).as_str())
}

/// "id", "user_id" and "PassengerId", but not "paid" or "price_index".
pub(crate) fn is_id_name(name: &str) -> bool {
    let lower = name.to_lowercase();
    let last_word = lower.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    ID_WORDS.contains(&last_word)
        || ["#", "index", "row", "no"].contains(&lower.as_str())
        || lower.starts_with("id_")
        || name.ends_with("Id")
        || name.strip_suffix("ID").is_some_and(|start| start.ends_with(char::is_lowercase))
}
