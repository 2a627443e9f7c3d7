//! Variables: the layers of precedence, and their lazy view for templates.

mod cache;
mod facts;
mod store;
mod view;

use std::path::{Path, PathBuf};

pub use cache::FactCache;
pub use facts::Facts;
pub use store::{HostState, Store};
pub use view::{Definition, PlayLayers, Subject, TaskLayers, View, Watch};

use kspray_data::{Error, Map, Result, Value, files};

/// Names that templates read as constants or operators.
const RESERVED: &[&str] = &["true", "false", "none", "True", "False", "None", "not"];

pub fn check_name(name: &Value) -> Result<()> {
    let text = name.as_str().unwrap_or_default();
    let starts_well = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    if starts_well
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !RESERVED.contains(&text)
    {
        return Ok(());
    }
    let error = Error::parse(format!("`{name}` is not a valid variable name")).at(name.place());
    Err(error.hint("use letters, digits and underscores, and start with a letter"))
}

pub(crate) fn check_names(variables: &Map) -> Result<()> {
    variables.entries().keys().try_for_each(check_name)
}

/// What a file of variables held.
pub fn as_variables(content: Value, path: &Path) -> Result<Map> {
    match content {
        Value::Null => Ok(Map::new()),
        Value::Map(variables) => Ok(variables),
        other => {
            let (shown, found) = (files::shown(path), other.describe());
            let message = format!("{shown} must hold a mapping, not {found}");
            Err(Error::parse(message).at(other.place()))
        }
    }
}

/// The variable files under a folder, in the order that they are read.
pub fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in files::list(folder)? {
        let name = files::name(&path);
        if name.starts_with('.') || name.ends_with('~') {
            continue;
        }
        match path.extension().and_then(|extension| extension.to_str()) {
            None if files::is_dir(&path) => found.extend(files_under(&path)?),
            None | Some("yml" | "yaml" | "json") if files::is_file(&path) => found.push(path),
            _ => {}
        }
    }
    Ok(found)
}
