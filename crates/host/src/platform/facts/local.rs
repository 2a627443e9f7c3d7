//! A host's own facts: files or programs that give JSON or INI.

use super::Reading;
use kspray_data::json;
use kspray_data::{Map, Value};

pub fn local(reading: &Reading, facts: &mut Map) {
    let read = |(name, text): (&str, &str)| {
        let mut failures = reading.sections("failed ");
        let value = if failures.any(|(failed, _)| failed == name) {
            format!("Failure executing or reading fact script ({name}.fact)").into()
        } else {
            let text = text.trim_start_matches('\u{feff}');
            let as_ini = || ini(text).map(Value::from);
            let parsed = json::parse(text).ok().or_else(as_ini);
            parsed.unwrap_or_else(|| {
                format!("error loading facts as JSON or ini - please check content: {name}.fact")
                    .into()
            })
        };
        (name.to_owned(), value)
    };
    let local: Map = reading.sections("local ").map(read).collect();
    facts.insert("local", local);
}

/// As Python's configparser reads it: keys in lower case, and indented lines continue a value.
fn ini(text: &str) -> Option<Map> {
    let mut sections: Vec<(&str, Vec<(String, String)>)> = Vec::new();
    for raw in text.lines() {
        let line = raw.trim();
        if line.is_empty() || line.starts_with(['#', ';']) {
            continue;
        }
        if let Some(name) = line.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
            sections.push((name, Vec::new()));
            continue;
        }
        let (_, entries) = sections.last_mut()?;
        match entries.last_mut() {
            Some((_, value)) if raw.starts_with([' ', '\t']) => value.extend(["\n", line]),
            _ => {
                let (key, value) = line.split_once(['=', ':'])?;
                entries.push((key.trim().to_lowercase(), value.trim().into()));
            }
        }
    }
    let section = |(name, entries)| (name, Map::from_iter(entries));
    Some(sections.into_iter().map(section).collect())
}
