//! INI text, as Python's `configparser` reads it.

use indexmap::IndexMap;

use kspray_data::error::Attempt;
use kspray_data::python::Regex;
use kspray_data::{Result, bail};

/// Its entries are in every section.
const DEFAULTS: &str = "DEFAULT";
const DEEPEST_REFERENCES: usize = 10;

/// A key that stands alone has no value.
pub type Section = IndexMap<String, Option<String>>;

#[derive(Clone, Copy)]
pub struct Ini {
    pub keeps_case: bool,
    pub allows_bare_keys: bool,
}

impl Ini {
    pub fn key(self, name: &str) -> String {
        if self.keeps_case {
            name.into()
        } else {
            name.to_lowercase()
        }
    }

    pub fn parse(self, text: &str) -> Result<IndexMap<String, Section>> {
        let mut sections = IndexMap::<String, Section>::new();
        let mut key_indent = None;
        for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            let (text, indent) = (line.trim(), line.len() - line.trim_start().len());
            let section = sections.last_mut().map(|(_, section)| section);
            if text.starts_with(['#', ';']) {
                continue;
            }
            if text.is_empty() || key_indent.is_some_and(|key_indent| indent > key_indent) {
                if let Some((_, Some(value))) = section.and_then(IndexMap::last_mut) {
                    value.extend(["\n", text]);
                }
            } else if let Some(rest) = text.strip_prefix('[')
                && let Some((name, _)) = rest.rsplit_once(']')
            {
                key_indent = None;
                if sections.insert(name.into(), Section::new()).is_some() {
                    bail!("line {number}: the section `{name}` is there twice");
                }
            } else {
                let (key, value) = match text.split_once(['=', ':']) {
                    Some((key, value)) => (key.trim_end(), Some(value.trim_start().to_owned())),
                    None if self.allows_bare_keys => (text, None),
                    None => bail!("line {number}: expected `key = value`"),
                };
                key_indent = Some(indent);
                let section =
                    section.attempt(|| format!("line {number}: expected a `[section]` first"))?;
                if section.insert(self.key(key), value).is_some() {
                    bail!("line {number}: the key `{key}` is there twice");
                }
            }
        }
        let defaults = sections.get(DEFAULTS).cloned().unwrap_or_default();
        for section in sections.values_mut() {
            let own = std::mem::replace(section, defaults.clone());
            section.extend(own);
            for value in section.values_mut().flatten() {
                value.truncate(value.trim_end().len());
            }
        }
        Ok(sections)
    }

    /// Fills in each `%(key)s`.
    pub fn interpolate(self, value: &str, section: &Section, depth: usize) -> Result<String> {
        let (mut out, mut done) = (String::new(), 0);
        for found in Regex::new(r"%(?:%|\(([^)]+)\)s)?")?.find_all(value)? {
            out += &value[done..found.range().start];
            done = found.range().end;
            match found.groups()[0] {
                None if found.as_str() == "%%" => out.push('%'),
                None => bail!(
                    "a `%` in a value must be followed by `%` or `(key)s`; use `interpolation=false`"
                ),
                Some(_) if depth == DEEPEST_REFERENCES => {
                    bail!("values refer to one another more than {DEEPEST_REFERENCES} levels deep")
                }
                Some(key) => {
                    let other = section
                        .get(&self.key(key))
                        .and_then(Option::as_ref)
                        .attempt(|| format!("a value refers to the missing key `{key}`"))?;
                    out += &self.interpolate(other, section, depth + 1)?;
                    crate::item::checked_size(out.len() as i128)?;
                }
            }
        }
        Ok(out + &value[done..])
    }
}
