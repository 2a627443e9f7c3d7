//! What `--diff` shows, and the `diff` that a result then has.

use kspray_data::checksum::sha1;
use kspray_data::{Map, Value, json, map};
use kspray_host::Source;

#[derive(Clone, Debug, Default)]
pub struct Diff {
    pub before_header: String,
    pub after_header: String,
    pub before: String,
    pub after: String,
    /// It shows a path's mode, owner or kind, and no content.
    pub is_of_properties: bool,
}

impl Diff {
    pub fn new(header: &str, before: impl Into<String>, after: impl Into<String>) -> Self {
        Self {
            before_header: header.into(),
            after_header: header.into(),
            before: before.into(),
            after: after.into(),
            is_of_properties: false,
        }
    }

    /// Says only that the file changes.
    pub fn concealed(self) -> Self {
        Self {
            before: String::new(),
            after: "(secret, not shown)\n".into(),
            ..self
        }
    }

    /// What changes when `after` replaces `before`.
    pub fn of_content(path: &str, before: &[u8], after: &Source) -> Self {
        let too_large = format!("(more than {} bytes, not shown)\n", Source::diff_limit());
        let shown = |bytes: &[u8]| match bytes {
            _ if bytes.len() as u64 > Source::diff_limit() => too_large.clone(),
            _ if bytes.contains(&0) => format!("(binary, SHA-1 {})\n", sha1(bytes)),
            _ => String::from_utf8_lossy(bytes).into_owned(),
        };
        match after {
            Source::Bytes(after) if after.len() as u64 <= Source::diff_limit() => {
                Diff::new(path, shown(before), shown(after))
            }
            Source::Secret(_) => Diff::new(path, "", "").concealed(),
            _ => Diff::new(path, "", too_large),
        }
    }

    fn fields(&self) -> Map {
        if self.is_of_properties {
            let [before, after] = [&self.before, &self.after].map(|side| json::parse(side).ok());
            return map! { "before" => before, "after" => after };
        }
        map! {
            "before_header" => &self.before_header, "before" => &self.before,
            "after_header" => &self.after_header, "after" => &self.after,
        }
    }
}

/// Ansible's modules do not agree on the shape of a result's `diff`.
#[derive(Clone, Copy)]
pub enum DiffForm {
    Single,
    List,
    ContentThenAttributes,
}

impl DiffForm {
    pub(crate) fn field(self, diffs: &[Diff]) -> Option<Value> {
        let first = |is_of_properties| {
            diffs
                .iter()
                .find(|it| it.is_of_properties == is_of_properties)
        };
        match (self, first(false), first(true)) {
            (Self::ContentThenAttributes, content, attributes) => {
                let content = content.cloned().unwrap_or_default().fields();
                Some(vec![content, attributes.map(Diff::fields).unwrap_or_default()].into())
            }
            (Self::List, Some(content), _) => Some(vec![content.fields()].into()),
            (_, content, attributes) => Some(content.or(attributes)?.fields().into()),
        }
    }
}
