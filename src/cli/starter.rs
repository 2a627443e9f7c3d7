//! `kspray init` and `kspray export`: files to start from. Neither replaces one of the user's.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use itertools::Itertools;

use kspray_data::error::{Attempt, Kind};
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
    println!(
        "Wrote inventory.yaml and cluster.yaml in {}",
        args.folder.display()
    );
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
    if let Some(unknown) = args
        .role
        .iter()
        .find(|role| !names.contains(&role.as_str()))
    {
        let error =
            Error::new(format!("there is no built-in role `{unknown}`")).of_kind(Kind::Usage);
        return Err(error
            .hint(format!("the roles are {}", names.join(", ")))
            .suggest(unknown, &names));
    }
    let mut waiting = match args.role.as_slice() {
        [] => vec![
            root.join("roles"),
            root.join("playbooks"),
            root.join("addons"),
        ],
        chosen => chosen
            .iter()
            .unique()
            .map(|role| root.join("roles").join(role))
            .collect(),
    };
    let mut all = Vec::new();
    while let Some(path) = waiting.pop() {
        if files::is_dir(&path) {
            waiting.extend(files::list(&path)?);
        } else {
            all.push((
                args.folder.join(path.strip_prefix(root).unwrap_or(&path)),
                files::read(&path)?,
            ));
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
        let written = path
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(path, content));
        written.attempt(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}
