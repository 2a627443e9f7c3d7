//! Tags, and which tasks `--tags` and `--skip-tags` keep.

use super::keywords;
use kspray_data::{Map, Result, Text, Value};

pub fn read(map: &Map) -> Result<Vec<Text>> {
    match keywords::given(map, "tags") {
        None => Ok(Vec::new()),
        Some(Value::Text(text)) if !text.is_template() => {
            Ok(text.split(',').map(|tag| text.derive(tag.trim())).collect())
        }
        Some(Value::Map(_)) => Err(keywords::wrong(map, "tags", "a list")),
        Some(other) => Ok(flatten(other)),
    }
}

pub fn flatten(tags: &Value) -> Vec<Text> {
    match tags {
        Value::List(tags) => tags.iter().flat_map(flatten).collect(),
        Value::Text(tag) => vec![tag.clone()],
        other => vec![other.to_string().into()],
    }
}

#[derive(Clone, Debug, Default)]
pub struct TagFilter {
    /// Empty means `all`.
    pub only: Vec<String>,
    pub skip: Vec<String>,
}

impl TagFilter {
    pub fn keeps(&self, tags: &[Text]) -> bool {
        let has = |wanted: &str| tags.iter().any(|tag| tag.as_str() == wanted);
        let matches = |wanted: &str| match wanted {
            "untagged" => tags.is_empty(),
            "tagged" => !tags.is_empty(),
            tag => has(tag),
        };
        let selects = |wanted: &str| match wanted {
            "all" => !has("never"),
            "tagged" => !tags.is_empty() && !has("never"),
            tag => matches(tag),
        };
        let skips = |unwanted: &str| match unwanted {
            "all" => !has("always"),
            tag => matches(tag),
        };
        let selected = if self.only.is_empty() {
            selects("all")
        } else {
            self.only.iter().any(|tag| selects(tag))
        };
        (selected || has("always")) && !self.skip.iter().any(|tag| skips(tag))
    }
}
