//! The config as a JSON Schema, for editors. It knows the keys and their types, but not their limits.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::Value;

use super::{Auto, Config, OneOrMore};

impl Config {
    /// A JSON Schema of a config file, in draft 7, which most editors read.
    pub fn json_schema() -> String {
        let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(for_toml));
        format!("{:#}", settings.into_generator().into_root_schema_for::<Self>().to_value())
    }
}

/// TOML has no null, and a section's default is only those of its keys.
fn for_toml(schema: &mut Schema) {
    if schema.get("default").is_some_and(|default| default.is_null() || default.is_object()) {
        schema.remove("default");
    }
    // Such as "uint": Rust's names, which validators do not know.
    schema.remove("format");
    for key in ["type", "anyOf"] {
        if let Some(Value::Array(choices)) = schema.get_mut(key) {
            choices.retain(|choice| choice != "null" && choice.get("type").is_none_or(|kind| kind != "null"));
        }
    }
}

impl JsonSchema for Auto {
    fn schema_name() -> Cow<'static, str> {
        "Auto".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [{ "const": "auto" }, { "type": "integer", "minimum": 0 }] })
    }
}

impl<T: JsonSchema> JsonSchema for OneOrMore<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("OneOrMore_{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let item = generator.subschema_for::<T>();
        json_schema!({ "anyOf": [item, { "type": "array", "items": item }] })
    }
}
