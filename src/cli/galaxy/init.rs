//! `kspray galaxy init`: a new role or collection.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use super::Content;
use crate::cli::project::chosen_dialect;
use crate::report;
use kspray_data::error::Attempt;
use kspray_data::{Error, Result, bail, files, map, settings};
use kspray_project::config;
use kspray_project::galaxy::is_collection_name;
use kspray_project::galaxy::skeleton::Skeleton;
use kspray_template::Templar;

#[derive(clap::Args)]
pub struct InitArgs {
    /// A role's name, or a collection's NAMESPACE.NAME
    name: String,
    /// The folder to make it in
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    init_path: PathBuf,
    /// A folder to copy, whose .j2 files are rendered
    #[arg(long, aliases = ["role-skeleton", "collection-skeleton"], value_name = "FOLDER")]
    skeleton: Option<String>,
    /// Write over the files of one that exists
    #[arg(short, long)]
    force: bool,
    /// Has no effect, since no server is asked
    #[arg(long, hide = true)]
    offline: bool,
}

pub fn run(args: &InitArgs, content: Content) -> Result<ExitCode> {
    let (config, name) = (config::load()?, args.name.as_str());
    let (noun, path, usual, variables, own, ignored) = match (content, name.split_once('.')) {
        (Content::Roles, _) => (
            "Role",
            name.to_owned(),
            Skeleton::role(name),
            map! { "role_name" => name },
            settings::GALAXY_ROLE_SKELETON,
            settings::GALAXY_ROLE_SKELETON_IGNORE,
        ),
        (Content::Collections, Some((namespace, short))) if is_collection_name(name) => (
            "Collection",
            format!("{namespace}/{short}"),
            Skeleton::collection(namespace, short),
            map! { "namespace" => namespace, "collection_name" => short },
            settings::GALAXY_COLLECTION_SKELETON,
            settings::GALAXY_COLLECTION_SKELETON_IGNORE,
        ),
        _ => bail!("`{name}` is not a collection's NAMESPACE.NAME"),
    };
    let folder = files::expand_home(&args.init_path).join(path);
    if folder.exists() && !args.force {
        let error = Error::new(format!("{} already exists", files::shown(&folder)));
        return Err(error.hint("--force writes over its files"));
    }
    let skeleton = match args.skeleton.clone().or(own.get(&config)) {
        None => usual,
        Some(own) => {
            let patterns = ignored
                .get(&config)
                .unwrap_or(vec!["^.git$".into(), "^.*/.git_keep$".into()]);
            let ignored = regex::RegexSet::new(patterns)
                .attempt(|| format!("cannot read {}", ignored.name))?;
            let dialect = chosen_dialect(&config)?.unwrap_or_default();
            let templar = Templar::new(dialect, Default::default(), config);
            let own = files::normalize(&files::expand_home(own));
            Skeleton::read(&own, &ignored, &templar.scope(Arc::new(variables)))?
        }
    };
    skeleton.write(&folder)?;
    report::print(&format!("- {noun} {name} was created successfully\n"));
    Ok(ExitCode::SUCCESS)
}
