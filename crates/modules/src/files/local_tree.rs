//! Lists a folder of the controller's, or of a built-in role.

use std::path::{Path, PathBuf};

use crate::prelude::*;
use kspray_data::files;

pub struct Local {
    /// From the folder that was listed.
    pub name: String,
    pub path: PathBuf,
    pub kind: LocalKind,
}

impl Local {
    pub fn is_folder(&self) -> bool {
        matches!(self.kind, LocalKind::Directory)
    }
}

pub enum LocalKind {
    File,
    Directory,
    Link(String),
}

/// Everything below `root`, each folder before its content. A link that points nowhere, or to a folder
/// that holds it, stays a link even with `follow`. Sockets, pipes and devices are left out.
pub fn list(root: &Path, follow: bool) -> Result<Vec<Local>> {
    let mut found = Vec::new();
    let mut above = vec![root.canonicalize().unwrap_or_default()];
    descend(root, "", follow, &mut above, &mut found)?;
    Ok(found)
}

fn descend(
    folder: &Path,
    prefix: &str,
    follow: bool,
    above: &mut Vec<PathBuf>,
    found: &mut Vec<Local>,
) -> Result<()> {
    for path in files::list(folder)? {
        let utf8 = |part: &Path| {
            part.to_str()
                .map(String::from)
                .attempt(|| format!("the name {} is not UTF-8", files::shown(&path)))
        };
        let own_name = utf8(Path::new(path.file_name().unwrap_or_default()))?;
        let name = format!("{prefix}{own_name}");
        let leads_on = || {
            path.canonicalize()
                .is_ok_and(|real| !above.iter().any(|folder| folder.starts_with(&real)))
        };
        let kind = match path.read_link() {
            Ok(target) if !(follow && leads_on()) => LocalKind::Link(utf8(&target)?),
            _ if path.is_file() => LocalKind::File,
            _ if files::is_dir(&path) => LocalKind::Directory,
            _ if files::is_built_in(&path) => LocalKind::File,
            _ => continue,
        };
        let is_folder = matches!(kind, LocalKind::Directory);
        found.push(Local {
            name: name.clone(),
            path: path.clone(),
            kind,
        });
        if is_folder {
            above.push(path.canonicalize().unwrap_or_default());
            descend(&path, &format!("{name}/"), follow, above, found)?;
            above.pop();
        }
    }
    Ok(())
}
