//! `kspray init` and `kspray export`: files to start from. Neither replaces one of the user's.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use itertools::Itertools;

use super::{usage, write_file};
use kspray_data::error::Attempt;
use kspray_data::{Error, Result, files};

const STARTER: [(&str, &str); 2] = [
    ("inventory.yaml", include_str!("starter/inventory.yaml")),
    ("cluster.yaml", include_str!("starter/cluster.yaml")),
];

#[derive(clap::Args)]
pub struct InitArgs {
    /// Where to write inventory.yaml and cluster.yaml
    #[arg(default_value = ".")]
    folder: PathBuf,
}

#[derive(clap::Args)]
pub struct ExportArgs {
    /// Where to write roles/ and playbooks/; runs use the roles in the inventory's folder
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// Write only this role, so that the others keep following kspray's
    #[arg(long, value_name = "NAME")]
    role: Vec<String>,
}

pub fn init(args: &InitArgs) -> Result<ExitCode> {
    write_new(&STARTER.map(|(name, text)| (args.folder.join(name), text.into())))?;
    let inventory = args.folder.join(STARTER[0].0);
    let folder = args.folder.display();
    println!("Wrote inventory.yaml and cluster.yaml in {folder}");
    println!(
        "Put your hosts in the inventory, then: kspray run -i {}",
        inventory.strip_prefix(".").unwrap_or(&inventory).display()
    );
    Ok(ExitCode::SUCCESS)
}

pub fn export(args: &ExportArgs) -> Result<ExitCode> {
    let root = Path::new(files::BUILT_IN);
    let roles = files::list(&root.join("roles"))?;
    let names = roles
        .iter()
        .filter_map(|role| role.file_name()?.to_str())
        .collect_vec();
    if let Some(unknown) = args.role.iter().find(|it| !names.contains(&it.as_str())) {
        let error = usage(format!("there is no built-in role `{unknown}`"));
        let hint = format!("the roles are {}", names.join(", "));
        return Err(error.hint(hint).suggest(unknown, &names));
    }
    let role = |name| root.join("roles").join(name);
    let mut waiting: Vec<_> = match args.role.as_slice() {
        [] => ["roles", "playbooks", "addons"]
            .map(|it| root.join(it))
            .into(),
        chosen => chosen.iter().unique().map(role).collect(),
    };
    let mut all = Vec::new();
    while let Some(path) = waiting.pop() {
        if files::is_dir(&path) {
            waiting.extend(files::list(&path)?);
        } else {
            let copy = args.folder.join(path.strip_prefix(root).unwrap_or(&path));
            all.push((copy, files::read(&path)?));
        }
    }
    write_new(&all)?;
    println!("Wrote {} files in {}", all.len(), args.folder.display());
    Ok(ExitCode::SUCCESS)
}

/// Writes all of the files or, if one is there with other content, none.
fn write_new(all: &[(PathBuf, Vec<u8>)]) -> Result<()> {
    let in_the_way = all.iter().filter(|(path, content)| {
        path.symlink_metadata().is_ok() && !fs::read(path).is_ok_and(|old| old == *content)
    });
    Error::all(in_the_way.map(|(path, _)| {
        Error::new(format!("{} already exists", path.display()))
            .note("nothing was written")
            .hint("move it away, or name another folder")
    }))?;
    for (path, content) in all {
        write_file(path, content).attempt(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}
