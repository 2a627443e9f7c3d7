//! What the file modules declare of the paths that they touch and the files that they send.

use crate::declare::Touches;
use crate::prelude::*;

pub const PATH: Touches = |text| Some(vec![text("path")?]);

/// The file goes inside `dest` if that is a folder. If not, the path ends at `dest`.
pub const DEST: Touches = |text| {
    let dest = text("dest")?;
    match text("src")
        .as_deref()
        .and_then(|src| src.rsplit('/').next())
    {
        None | Some("" | "." | "..") => Some(vec![dest]),
        Some(name) if name.contains('$') => None,
        Some(name) => Some(vec![format!("{}/{name}", dest.trim_end_matches('/'))]),
    }
};

pub const PATH_AND_LINK_TARGET: Touches = |text| {
    let path = text("path")?;
    let Some(src) = text("src") else {
        return Some(vec![path]);
    };
    let target = match path.trim_end_matches('/').rsplit_once('/') {
        Some((folder, _)) if !src.starts_with(['/', '~', '$']) => format!("{folder}/{src}"),
        _ => src,
    };
    (text("state")? == "link").then(|| vec![target, path])
};

pub fn src_if(arguments: &Map, is_sent: bool) -> Vec<String> {
    Vec::from_iter(
        arguments
            .get("src")
            .filter(|_| is_sent)
            .map(Value::to_string),
    )
}

pub fn is_remote(arguments: &Map) -> Option<bool> {
    arguments.get("remote_src")?.to_bool()
}

pub fn src_unless_remote(arguments: &Map) -> Vec<String> {
    src_if(arguments, is_remote(arguments) != Some(true))
}
