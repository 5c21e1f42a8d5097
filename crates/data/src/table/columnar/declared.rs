//! The types that Arrow, pandas and Hugging Face record in a Parquet file's metadata.

use std::collections::HashMap;

use base64::Engine;
use parquet::file::metadata::FileMetaData;
use polars_arrow_format::ipc::planus::{self, ReadAsRoot};
use polars_arrow_format::ipc::{MessageHeaderRef, MessageRef, TimeUnit, TypeRef};
use serde::Deserialize;
use serde_json::Value;

use crate::table::kinds::Kind;

/// Of one column.
#[derive(Default)]
pub(super) struct Declared {
    pub kind: Option<Kind>,
    /// Their names, if it stores their codes.
    pub classes: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Pandas {
    index_columns: Vec<Value>,
    columns: Vec<PandasColumn>,
}

#[derive(Deserialize)]
struct PandasColumn {
    field_name: Option<String>,
    pandas_type: Option<String>,
}

impl Declared {
    /// By the columns' names. Metadata that cannot be understood declares nothing.
    pub fn of(metadata: &FileMetaData) -> HashMap<String, Self> {
        let text = |key: &str| {
            let entry = metadata.key_value_metadata().into_iter().flatten().find(|entry| entry.key == key);
            entry.and_then(|entry| entry.value.as_deref()).unwrap_or_default()
        };
        let mut kinds = Vec::new();
        let message = base64::prelude::BASE64_STANDARD.decode(text("ARROW:schema")).unwrap_or_default();
        _ = of_arrow(&message, &mut kinds);
        let pandas: Pandas = serde_json::from_str(text("pandas")).unwrap_or_default();
        let categories =
            pandas.columns.into_iter().filter(|own| own.pandas_type.as_deref() == Some("categorical"));
        kinds.extend(categories.filter_map(|own| Some((own.field_name?, Kind::Category))));
        kinds.extend(
            pandas.index_columns.iter().filter_map(|name| Some((name.as_str()?.into(), Kind::Index))),
        );
        let typed =
            kinds.into_iter().map(|(name, kind)| (name, Self { kind: Some(kind), classes: Vec::new() }));
        let hub: Value = serde_json::from_str(text("huggingface")).unwrap_or_default();
        let features = hub["info"]["features"].as_object().into_iter().flatten();
        let labels =
            features.filter(|(_, feature)| feature["_type"] == "ClassLabel").map(|(name, feature)| {
                let classes = Vec::deserialize(&feature["names"]).unwrap_or_default();
                (name.clone(), Self { kind: Some(Kind::Category), classes })
            });
        typed.chain(labels).collect()
    }
}

/// Adds the categories and durations in Arrow's schema, for which Parquet has no types.
fn of_arrow(message: &[u8], kinds: &mut Vec<(String, Kind)>) -> planus::Result<()> {
    // A marker and a length come first.
    let message =
        if message.starts_with(&[0xff; 4]) { message.get(8..).unwrap_or_default() } else { message };
    let Some(MessageHeaderRef::Schema(schema)) = MessageRef::read_as_root(message)?.header()? else {
        return Ok(());
    };
    for field in schema.fields()?.into_iter().flatten() {
        let field = field?;
        let kind = match field.type_() {
            _ if field.dictionary()?.is_some() => Kind::Category,
            Ok(Some(TypeRef::Duration(duration))) => Kind::Duration(match duration.unit()? {
                TimeUnit::Second => 1.0,
                TimeUnit::Millisecond => 1e-3,
                TimeUnit::Microsecond => 1e-6,
                TimeUnit::Nanosecond => 1e-9,
            }),
            _ => continue,
        };
        kinds.push((field.name()?.unwrap_or_default().into(), kind));
    }
    Ok(())
}
