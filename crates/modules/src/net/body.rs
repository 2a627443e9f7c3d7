//! The encodings of a request's body.

use itertools::Itertools;

use super::uri::Format;
use crate::prelude::*;
use kspray_data::json;

pub fn local_file(context: &Context, name: &str) -> Result<Vec<u8>> {
    std::fs::read(context.source(name)?).attempt(|| format!("cannot read {name}"))
}

/// The content type and the bytes.
pub fn encode(context: &Context, format: Format, body: &Value) -> Result<(String, Vec<u8>)> {
    const FORM: &str = "application/x-www-form-urlencoded";
    let (kind, text) = match (format, body) {
        (Format::Multipart, _) => {
            let Some(parts) = body.as_map() else {
                bail!("`form-multipart` needs a mapping as `body`");
            };
            return multipart(context, parts);
        }
        (Format::Json, Value::Text(text)) => ("application/json", text.to_string()),
        (Format::Json, _) => ("application/json", json::dump(body, json::ASCII)),
        (Format::Form, Value::Map(_) | Value::List(_)) => (FORM, form(body)?),
        (Format::Raw, Value::Map(_) | Value::List(_)) => {
            bail!("a `body` that is {} needs a `body_format`", body.describe())
        }
        _ => (FORM, body.to_string()),
    };
    Ok((kind.into(), text.into_bytes()))
}

fn form(body: &Value) -> Result<String> {
    let pairs: Option<Vec<_>> = match body {
        Value::Map(map) => Some(map.iter().collect()),
        list => list
            .one_or_many()
            .iter()
            .map(|pair| pair.as_list()?.iter().collect_tuple())
            .collect(),
    };
    let mut form = url::form_urlencoded::Serializer::new(String::new());
    let pairs =
        pairs.attempt(|| "`form-urlencoded` needs a mapping or a list of pairs as `body`")?;
    for (name, values) in pairs {
        for value in values.one_or_many() {
            form.append_pair(&name.to_string(), &value.to_string());
        }
    }
    Ok(form.finish())
}

fn multipart(context: &Context, parts: &Map) -> Result<(String, Vec<u8>)> {
    let boundary = format!("{:032x}", fastrand::u128(..));
    let escape = |text: &str| {
        text.replace('"', "%22")
            .replace('\r', "%0D")
            .replace('\n', "%0A")
    };
    let mut bytes = Vec::new();
    for (name, part) in parts {
        let field = |key| part.get(key).map(Value::to_string);
        let content = match (field("content"), field("filename")) {
            (Some(content), _) => content.into_bytes(),
            (None, Some(file)) => local_file(context, &file)?,
            _ if part.as_map().is_some() => {
                bail!("the part `{name}` needs `content` or `filename`")
            }
            _ => part.to_string().into_bytes(),
        };
        let (file, default_kind) = match field("filename") {
            Some(path) => {
                let name = escape(path.rsplit('/').next().unwrap_or_default());
                (format!("; filename=\"{name}\""), "application/octet-stream")
            }
            None => (String::new(), "text/plain"),
        };
        let kind = escape(field("mime_type").as_deref().unwrap_or(default_kind));
        let name = escape(&name.to_string());
        bytes.extend(format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"{file}\r\nContent-Type: {kind}\r\n\r\n").bytes());
        bytes.extend(content);
        bytes.extend(b"\r\n");
    }
    bytes.extend(format!("--{boundary}--\r\n").bytes());
    Ok((format!("multipart/form-data; boundary={boundary}"), bytes))
}
