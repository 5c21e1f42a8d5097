//! The models of earlier formats, with what they leave unsaid spelt out, so that they read rows as they did.

use causalrep_data::Standard;
use causalrep_data::pictures::Resampler;
use serde_json::{Value, json};

use super::{format, version_of};
use crate::{ModelFile, Preparation};

/// A model from its `description`, in any format.
pub(crate) fn parse(description: &str) -> Result<ModelFile, String> {
    let parsed = match version_of(description, format::MODEL)? {
        format::MODEL => serde_json::from_str(description),
        _ => serde_json::from_str(description).and_then(|mut model: Value| {
            model.get_mut("preprocessor").into_iter().for_each(add_schema);
            serde_json::from_value(model)
        }),
    };
    parsed.map_err(|error| error.to_string())
}

/// Before format 4 every number was clipped, every image was cropped, each mask was stretched by itself, and text
/// that was not UTF-8 was Windows-1252. What does not have the expected shape is left for the parser to refuse.
fn add_schema(preprocessor: &mut Value) {
    if let Some(table) = preprocessor.pointer_mut("/encoding/table") {
        *table = json!({ "columns": Vec::from_iter(table.as_array().into_iter().flatten().map(column)) });
    }
    extend(preprocessor.pointer_mut("/encoding/array"), json!({ "reach": Standard::CLIP }));
    extend(preprocessor.pointer_mut("/encoding/images"), json!({ "fit": "crop", "takes_alpha": true }));
    let mut rendering = preprocessor.get("rendering").cloned().unwrap_or(json!({}));
    extend(Some(&mut rendering), json!({ "stretches_each_mask": true }));
    extend(Some(preprocessor), json!({ "rendering": rendering, "charset": "windows-1252" }));
}

fn column(old: &Value) -> Value {
    let (coding, mut column) = (&old["coding"], json!({ "name": old["name"], "takes_stored_numbers": true }));
    let keys = if let Some(number) = coding.get("number") {
        let schema = match number.get("dated").map(|dated| dated["day_first"].as_bool()) {
            None => json!({ "type": "number" }),
            Some(order) => {
                json!({ "type": "date", "pattern": order.map(|day_first| if day_first { "%d/%m/%Y" } else { "%m/%d/%Y" }) })
            }
        };
        let [standard, code, squeeze] = ["standard", "code", "squeeze"].map(|key| &number[key]);
        let scale =
            json!({ "standard": standard, "code": code, "squeeze": squeeze, "reach": Standard::CLIP });
        json!({ "schema": schema, "amount": { "scale": scale, "has_gaps": number["indicator"] } })
    } else if let Some(Value::Array(levels)) = coding.get("categories").or(coding.get("exact-categories")) {
        json!({ "schema": { "type": "category" }, "levels": Vec::from_iter(levels.chunks(1)) })
    } else {
        json!({ "schema": { "type": "text" }, "terms": coding["terms"] })
    };
    extend(Some(&mut column), keys);
    column
}

fn extend(object: Option<&mut Value>, keys: Value) {
    if let (Some(Value::Object(object)), Value::Object(keys)) = (object, keys) {
        object.extend(keys);
    }
}

/// That of an encoder's record which has none, as in format 1.
pub(crate) fn unstated_preparation() -> Preparation {
    Preparation {
        prefix: Some(String::new()),
        resampler: Resampler::ImageCrate,
        ignores_tokenizer_length: true,
        ..Preparation::default()
    }
}
