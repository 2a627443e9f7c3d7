//! Values as JSON for the helper. Whatever JSON lacks is an object with one key that says what it is.

use serde_json::{Value as Json, json};

use kspray_data::{Map, Text, Value, secrets};

/// All its text is data.
pub fn encode(value: &Value) -> Json {
    marked(value, false)
}

/// The user's templates in it stay templates.
pub fn as_written(value: &Value) -> Json {
    marked(value, true)
}

fn marked(value: &Value, keeps_templates: bool) -> Json {
    let encode = |value| marked(value, keeps_templates);
    match value {
        Value::Text(text) if keeps_templates && text.is_template() => json!({ "template": value }),
        Value::Float(number) if !number.is_finite() => json!({ "float": number.to_string() }),
        Value::List(items) => items.iter().map(encode).collect(),
        Value::Map(map) => {
            json!({ "map": map.iter().map(|(key, item)| json!([encode(key), encode(item)])).collect::<Json>() })
        }
        scalar => json!(scalar),
    }
}

pub fn decode(value: &Value) -> Value {
    match value {
        Value::List(items) => items.iter().map(decode).collect(),
        _ if let Some(pairs) = value.get("map") => {
            let pairs = pairs
                .one_or_many()
                .iter()
                .filter_map(|pair| pair.one_or_many().split_first());
            pairs
                .map(|(key, item)| (decode(key), item.first().map(decode)))
                .collect::<Map>()
                .into()
        }
        _ if let Some(number) = value.get("float") => number.to_float().into(),
        _ if let Some(text) = value.get("template") => {
            Text::from(text.to_string()).trusted().into()
        }
        _ if let Some(text) = value.get("secret").and_then(Value::as_text) => {
            secrets::register(text);
            text.clone().secret().into()
        }
        scalar => scalar.clone(),
    }
}
