use std::fmt;

use serde::de::{self, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A count, or `"auto"` (`None`) to choose it from the training rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Auto(pub Option<usize>);

impl Serialize for Auto {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Some(count) => count.serialize(serializer),
            None => serializer.serialize_str("auto"),
        }
    }
}

impl<'de> Deserialize<'de> for Auto {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AutoVisitor)
    }
}

struct AutoVisitor;

impl Visitor<'_> for AutoVisitor {
    type Value = Auto;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("\"auto\" or a whole number")
    }

    fn visit_i64<E: de::Error>(self, count: i64) -> Result<Auto, E> {
        usize::try_from(count)
            .map(|count| Auto(Some(count)))
            .map_err(|_| E::invalid_value(Unexpected::Signed(count), &self))
    }

    fn visit_str<E: de::Error>(self, word: &str) -> Result<Auto, E> {
        if word == "auto" { Ok(Auto(None)) } else { Err(E::invalid_value(Unexpected::Str(word), &self)) }
    }
}
