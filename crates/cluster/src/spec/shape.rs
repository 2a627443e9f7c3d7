//! Checks YAML against the spec's JSON Schema, to report every misfit with its place.

use std::path::Path;

use itertools::Itertools;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use super::{API_VERSION, Spec};
use kspray_data::error::Attempt;
use kspray_data::vault::Keyring;
use kspray_data::{Error, Map, Place, Result, Value, files, secrets, yaml};

fn schema_of<T: JsonSchema>() -> Json {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    settings
        .into_generator()
        .into_root_schema_for::<T>()
        .to_value()
}

pub fn schema() -> Json {
    let mut schema = schema_of::<Spec>();
    schema["properties"]["apiVersion"] = json!({"type": "string", "const": API_VERSION});
    schema["required"] = json!(["apiVersion"]);
    schema
}

/// A field such as `networking.serviceNetwork.0`, and what is wrong with it.
pub type Misfit = (String, Error);

/// Returns JSON that `Spec` reads. A field that is empty, or does not fit, counts as not given.
pub fn check(value: &Value, keyring: &Keyring) -> (Json, Vec<Misfit>) {
    check_against(&schema(), value, keyring)
}

/// For a file other than the spec. Fails with every misfit.
pub fn read<T: JsonSchema + DeserializeOwned>(value: &Value, keyring: &Keyring) -> Result<T> {
    let (json, misfits) = check_against(&schema_of::<T>(), value, keyring);
    Error::all(misfits.into_iter().map(|(_, error)| error))?;
    serde_json::from_value(json).attempt(|| "cannot read the file")
}

fn check_against(root: &Json, value: &Value, keyring: &Keyring) -> (Json, Vec<Misfit>) {
    let mut reader = Reader {
        keyring,
        root,
        misfits: Vec::new(),
    };
    let json = reader.read(value, root, "", None);
    (json.unwrap_or(json!({})), reader.misfits)
}

struct Reader<'a> {
    keyring: &'a Keyring,
    root: &'a Json,
    misfits: Vec<Misfit>,
}

/// The first is the one that `Spec` has.
fn types(schema: &Json) -> Vec<&str> {
    match &schema["type"] {
        Json::Array(all) => all.iter().filter_map(Json::as_str).collect(),
        one => one.as_str().into_iter().collect(),
    }
}

fn join(parent: &str, name: &str) -> String {
    if parent.is_empty() {
        name.to_owned()
    } else {
        format!("{parent}.{name}")
    }
}

/// Text has a place of its own. Any other value is where its key is.
pub fn place_of(value: &Value, key: Option<Place>) -> Option<Place> {
    let own = value.as_text().and_then(|text| text.place());
    own.or(key).or(value.place())
}

impl Reader<'_> {
    fn read(
        &mut self,
        value: &Value,
        schema: &Json,
        field: &str,
        key: Option<Place>,
    ) -> Option<Json> {
        let place = place_of(value, key);
        let converted = self.convert(value, schema, field, place);
        let keep = |error: Error| {
            let error = error.of_kind(kspray_data::error::Kind::Parse).at(place);
            self.misfits.push((field.to_owned(), error));
        };
        converted.map_err(keep).ok()
    }

    fn convert(
        &mut self,
        value: &Value,
        schema: &Json,
        field: &str,
        place: Option<Place>,
    ) -> Result<Json> {
        let types = types(schema);
        let wanted = types.first().copied().unwrap_or_default();
        match (wanted, value) {
            ("", Value::Map(map)) => {
                Ok(self.fields(map, &json!({"additionalProperties": {}}), field))
            }
            ("", Value::List(_)) => Ok(self.items(value, &json!({"items": {}}), field, place)),
            (
                "",
                Value::Null | Value::Bool(_) | Value::Int(_) | Value::Float(_) | Value::Text(_),
            ) => Ok(json!(value)),
            ("object", Value::Map(map)) => Ok(self.fields(map, schema, field)),
            ("object", Value::Null) => Ok(json!({})),
            ("array", Value::List(_)) => Ok(self.items(value, schema, field, place)),
            ("array", Value::Text(_)) if types.contains(&"string") => {
                Ok(self.items(value, schema, field, place))
            }
            ("string", Value::Map(reference)) if types.contains(&"object") => {
                let text = self
                    .referred(reference, place)
                    .map_err(|error| error.during(format!("`{field}`")))?;
                text_field(&text, schema, field)
            }
            ("", Value::Encrypted(vault)) => {
                let text = self.keyring.decrypt(vault)?;
                secrets::register(&text);
                Ok(text.as_str().into())
            }
            ("string", Value::Encrypted(vault)) => {
                let text = self.keyring.decrypt(vault)?;
                secrets::register(&text);
                text_field(&text, schema, field)
            }
            ("string", Value::Text(text)) => text_field(text, schema, field),
            ("string", Value::Int(_) | Value::Float(_)) => {
                text_field(&as_written(value, place), schema, field)
            }
            ("string", Value::Bool(switch)) => text_field(&switch.to_string(), schema, field),
            ("string", Value::Null) if types.contains(&"boolean") => Ok("".into()),
            ("boolean", _) if let Some(switch) = value.to_bool() => Ok(switch.into()),
            ("integer", Value::Int(_) | Value::Text(_)) if let Some(number) = value.to_int() => {
                let limit =
                    |name: &str, otherwise: i32| schema[name].as_i64().unwrap_or(otherwise.into());
                let (least, most) = (limit("minimum", i32::MIN), limit("maximum", i32::MAX));
                if (least..=most).contains(&number) {
                    return Ok(number.into());
                }
                Err(Error::new(format!("`{field}` cannot be {number}"))
                    .hint(format!("give a number from {least} to {most}")))
            }
            _ => {
                let (wanted, hint) = match wanted {
                    "object" => ("a mapping", "write each of its fields as `name: value`"),
                    "array" => ("a list", "start each entry with `- `"),
                    "integer" => ("a whole number", "write it in digits"),
                    "boolean" => ("true or false", "write `true` or `false`"),
                    _ => (
                        "text",
                        "put it in quotes, or after `|` if it has several lines",
                    ),
                };
                let found = value.describe();
                Err(Error::new(format!("`{field}` must be {wanted}, not {found}")).hint(hint))
            }
        }
    }

    fn items(&mut self, list: &Value, schema: &Json, field: &str, place: Option<Place>) -> Json {
        let schema = &schema["items"];
        // A stand-in keeps the later items at their index.
        let stand_in = match types(schema).first() {
            Some(&"object") => json!({}),
            _ => schema["enum"].get(0).cloned().unwrap_or(json!("")),
        };
        let item = |(index, item): (usize, &Value)| {
            let field = format!("{field}.{index}");
            self.read(item, schema, &field, item.place().or(place))
                .unwrap_or(stand_in.clone())
        };
        list.one_or_many().iter().enumerate().map(item).collect()
    }

    fn fields(&mut self, map: &Map, schema: &Json, parent: &str) -> Json {
        let mut object = serde_json::Map::new();
        let free = Some(&schema["additionalProperties"]).filter(|free| free.is_object());
        for (key, value) in map {
            let name = key.to_string();
            let field = join(parent, &name);
            let Some(inner) = schema["properties"].get(&name).or(free) else {
                let error = self
                    .unknown(&name, &field, schema)
                    .at(key.place().or(map.place()));
                self.misfits.push((field, error));
                continue;
            };
            // A bare `aws:` chooses that platform, and a label may have no value.
            if !value.is_null() || parent == "platform" || free.is_some() {
                let json = self.read(value, inner, &field, key.place());
                object.extend(json.map(|json| (name, json)));
            }
        }
        object.into()
    }

    fn unknown(&self, name: &str, field: &str, schema: &Json) -> Error {
        let properties = schema["properties"].as_object();
        let known = || properties.into_iter().flat_map(|known| known.keys());
        let mut elsewhere = Vec::new();
        paths(self.root, "", &mut elsewhere);
        // `containerd.version` is `versions.containerd`.
        let version = field
            .strip_suffix(".version")
            .or(field.strip_suffix("Version"))
            .map(|part| format!("versions.{part}"));
        elsewhere.retain(|path| {
            let last = path.rsplit('.').next().unwrap_or_default();
            Some(path) == version.as_ref() || (last.eq_ignore_ascii_case(name) && last != "version")
        });
        let hint = match elsewhere.as_slice() {
            [only] => format!("did you mean `{only}`?"),
            _ => format!("the fields here are {}", known().join(", ")),
        };
        let owner = if self.root["title"] == "Spec" {
            "the cluster spec"
        } else {
            "an add-on"
        };
        Error::parse(format!("{owner} has no field `{field}`"))
            .hint(hint)
            .suggest(name, known())
    }

    fn referred(&self, reference: &Map, place: Option<Place>) -> Result<String> {
        let part = |name| reference.get(name).and_then(Value::as_str);
        let folder = place
            .and_then(|place| place.source.path.parent())
            .unwrap_or(Path::new(""));
        let file = part("file").map(|file| folder.join(files::expand_home(file)));
        match (part("env"), file, part("key"), reference.len()) {
            (Some(name), None, None, 1) => std::env::var(name).attempt(|| format!("cannot read ${name}")),
            (None, Some(file), None, 1) => Ok(self.keyring.read_source(&file)?.text.clone()),
            (None, Some(file), Some(key), 2) => match yaml::load(&file, self.keyring)?.get(key) {
                Some(Value::Encrypted(vault)) => Ok(self.keyring.decrypt(vault)?.to_string()),
                found => found.map(Value::to_string).attempt(|| format!("{} has no `{key}`", files::shown(&file))),
            },
            _ => Err(Error::new("this mapping does not say where to read the text")
                .hint("write the text itself after `|`, or `{env: NAME}`, `{file: PATH}` or `{file: PATH, key: KEY}`")),
        }
    }
}

fn text_field(text: &str, schema: &Json, field: &str) -> Result<Json> {
    match schema["writeOnly"].as_bool() {
        Some(false) => {
            return Ok(text
                .trim_start_matches('\u{feff}')
                .replace("\r\n", "\n")
                .into());
        }
        Some(true) => secrets::register(text),
        None => {}
    }
    let Some(choices) = schema["enum"].as_array() else {
        return Ok(text.trim().into());
    };
    let mut choices = choices.iter().filter_map(Json::as_str);
    match choices
        .clone()
        .find(|choice| choice.eq_ignore_ascii_case(text.trim()))
    {
        Some(choice) => Ok(choice.into()),
        None => Err(Error::new(format!("`{field}` cannot be `{text}`"))
            .hint(format!("choose from {}", choices.join(", ")))),
    }
}

/// YAML reads the version `20.10` as the number 20.1, so text is taken from the line of its key.
fn as_written(number: &Value, key: Option<Place>) -> String {
    let written = key.and_then(|key| {
        let mut lines = key.source.text.lines();
        let line = lines.nth(key.line.checked_sub(1)? as usize)?;
        let rest = String::from_iter(line.chars().skip(key.column.saturating_sub(1) as usize));
        let (_, after) = rest.split_once(':')?;
        let word = after
            .trim_start()
            .split([' ', '\t', ',', '}', ']'])
            .next()?;
        yaml::parse_data(word)
            .is_ok_and(|read| read == *number)
            .then(|| word.to_owned())
    });
    written.unwrap_or_else(|| number.to_string())
}

/// Every field of `schema` that is not inside a list.
fn paths(schema: &Json, parent: &str, all: &mut Vec<String>) {
    let properties = schema["properties"]
        .as_object()
        .filter(|_| types(schema).first() == Some(&"object"));
    for (name, inner) in properties.into_iter().flatten() {
        all.push(join(parent, name));
        paths(inner, &join(parent, name), all);
    }
}
