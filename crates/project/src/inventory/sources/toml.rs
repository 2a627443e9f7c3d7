//! Inventories in TOML. They are laid out as those in YAML, but `children` only names groups.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use kspray_data::{Error, Map, Place, Result, Source, Text, Value, secrets};

struct Document {
    source: &'static Source,
    /// The offset at which each line starts.
    lines: Vec<usize>,
}

pub fn groups(source: &'static Source) -> Result<Map> {
    let ends = source.text.match_indices('\n').map(|(at, _)| at + 1);
    let document = Document {
        source,
        lines: std::iter::once(0).chain(ends).collect(),
    };
    let top = DeTable::parse(&source.text).map_err(|error| {
        let place = document.place(error.span().unwrap_or_default().start);
        Error::parse(format!("invalid TOML: {}", error.message())).at(place)
    })?;
    let top = document.table(top.get_ref())?;
    if source.secret {
        let holders = top.entries().values();
        let variables = holders.flat_map(|group| [group.get("vars"), group.get("hosts")]);
        variables.flatten().for_each(secrets::register_all);
    }
    Ok(top
        .iter()
        .map(|(name, group)| (name, with_children_as_keys(group)))
        .collect())
}

fn with_children_as_keys(group: &Value) -> Value {
    let (Some(fields), Some(Value::List(names))) = (group.as_map(), group.get("children")) else {
        return group.clone();
    };
    let mut fields = fields.clone();
    let children: Map = names.iter().map(|name| (name, Value::Null)).collect();
    fields.insert("children", children);
    fields.into()
}

impl Document {
    fn place(&self, offset: usize) -> Place {
        let line = self.lines.partition_point(|start| *start <= offset);
        self.source.place(line, offset - self.lines[line - 1] + 1)
    }

    fn text(&self, text: &str, offset: usize) -> Text {
        let text = Text::from(text).trusted().at(self.place(offset));
        if self.source.secret {
            text.secret()
        } else {
            text
        }
    }

    fn table(&self, table: &DeTable) -> Result<Map> {
        let entries = table.iter().map(|(key, value)| {
            let key = self.text(key.get_ref(), key.span().start);
            Ok((key, self.value(value)?))
        });
        entries.collect()
    }

    fn value(&self, value: &Spanned<DeValue>) -> Result<Value> {
        let offset = value.span().start;
        let too_large =
            || Error::parse("invalid TOML: the number is too large").at(self.place(offset));
        Ok(match value.get_ref() {
            DeValue::String(text) => self.text(text, offset).into(),
            DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix())
                .map_err(|_| too_large())?
                .into(),
            DeValue::Float(number) => {
                Value::Float(number.as_str().parse().map_err(|_| too_large())?)
            }
            DeValue::Boolean(flag) => (*flag).into(),
            DeValue::Datetime(time) if time.date.is_some() => {
                let written = time.to_string().replace('Z', "+00:00");
                self.text(&written, offset).time().into()
            }
            DeValue::Datetime(time) => self.text(&time.to_string(), offset).into(),
            DeValue::Array(items) => items
                .iter()
                .map(|item| self.value(item))
                .collect::<Result<Value>>()?,
            DeValue::Table(table) => self.table(table)?.into(),
        })
    }
}
