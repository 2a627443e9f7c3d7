//! requirements.yml, and the same things written on the command line or in a role's `meta`.

use std::path::{Component, Path, PathBuf};

use super::version::Range;
use crate::inventory::{mapping, only_keys};
use kspray_data::vault::Keyring;
use kspray_data::{Error, Map, Place, Result, Value, files, secrets, yaml};

#[derive(Default)]
pub struct Requirements {
    pub roles: Vec<RoleNeed>,
    pub collections: Vec<CollectionNeed>,
}

pub struct RoleNeed {
    /// The folder that it gets.
    pub name: String,
    pub source: String,
    pub is_git: bool,
    pub version: Option<String>,
    pub place: Option<Place>,
}

#[derive(Clone)]
pub struct CollectionNeed {
    pub origin: Origin,
    /// The addresses of signatures beside the server's.
    pub signatures: Vec<String>,
    pub place: Option<Place>,
}

#[derive(Clone)]
pub enum Origin {
    Galaxy {
        name: String,
        range: Range,
        server: Option<String>,
    },
    Git {
        url: String,
        folder: String,
        revision: Option<String>,
    },
    Url(String),
    /// An archive, a collection's folder, or a folder of collections.
    Path(PathBuf),
}

impl Requirements {
    pub fn read(path: &Path) -> Result<Self> {
        let mut requirements = Requirements::default();
        requirements.add_file(path, &mut Vec::new())?;
        Ok(requirements)
    }

    pub fn add_role(&mut self, written: &str) -> Result<()> {
        self.roles.push(RoleNeed::new(&written.into())?);
        Ok(())
    }

    pub fn add_collection(&mut self, written: &str) -> Result<()> {
        self.collections.push(CollectionNeed::new(&written.into())?);
        Ok(())
    }

    fn add_file(&mut self, path: &Path, read: &mut Vec<PathBuf>) -> Result<()> {
        let path = files::normalize(&files::expand_home(path));
        if read.contains(&path) {
            return Ok(());
        }
        read.push(path.clone());
        let top = match yaml::load(&path, &Keyring::default())? {
            Value::Null => {
                let message = format!("{} names no role or collection", files::shown(&path));
                return Err(Error::parse(message));
            }
            roles @ Value::List(_) => kspray_data::map! { "roles" => roles },
            other => mapping(&other, "a file of requirements")?,
        };
        only_keys(&top, &["roles", "collections"], "a file of requirements")?;
        let entries = |key| top.get(key).map_or(&[][..], Value::one_or_many);
        for entry in entries("roles") {
            if let Some(included) = entry.get("include") {
                self.add_file(included.to_string().as_ref(), read)
                    .map_err(|error| error.at(included.place()))?;
                continue;
            }
            if let Some(entry) = entry.as_map() {
                let known = ["name", "role", "src", "scm", "version"];
                only_keys(entry, &known, "a role's entry")?;
            }
            self.roles.push(RoleNeed::new(entry)?);
        }
        for entry in entries("collections") {
            self.collections.push(CollectionNeed::new(entry)?);
        }
        Ok(())
    }
}

fn text(entry: &Map, key: &str) -> Option<String> {
    let given = entry.get(key).filter(|value| value.is_truthy());
    given.map(Value::to_string)
}

pub fn is_url(source: &str) -> bool {
    source.starts_with("http://") || source.starts_with("https://")
}

/// The repository's address, if `source` can only be one.
fn git_address(source: &str) -> Option<&str> {
    let is_git = ["git@", "git://", "ssh://"]
        .iter()
        .any(|start| source.starts_with(start))
        || (is_url(source) && source.ends_with(".git"));
    source.strip_prefix("git+").or(is_git.then_some(source))
}

/// Messages show addresses, which may hold a password or a token.
fn hide_login(source: &str) {
    if let Ok(url) = url::Url::parse(source.trim_start_matches("git+"))
        && is_url(url.as_str())
    {
        secrets::register(url.password().unwrap_or(url.username()));
    }
}

impl RoleNeed {
    /// A mapping, or `source[,version[,name]]`.
    pub fn new(entry: &Value) -> Result<Self> {
        let place = entry.place();
        let refuse = |message: String| Error::parse(message).at(place);
        let entry = match entry {
            Value::Text(line) => kspray_data::map! { "src" => line },
            other => mapping(other, "a role's entry")?,
        };
        let written = ["src", "role", "name"]
            .iter()
            .find_map(|key| text(&entry, key));
        let written = written.ok_or_else(|| refuse("a role needs a `src` or a `name`".into()))?;
        let mut parts = written.split(',').map(str::trim);
        let source = parts.next().unwrap_or_default();
        hide_login(source);
        let mut parts = parts.map(|part| (!part.is_empty()).then(|| part.to_owned()));
        let (version, name) = (parts.next().flatten(), parts.next().flatten());
        let scm = text(&entry, "scm").or(source.starts_with("hg+").then(|| "hg".into()));
        if let Some(other) = scm.as_ref().filter(|scm| *scm != "git") {
            return Err(refuse(format!("the `scm` {other} is not supported"))
                .hint("use git, or an archive"));
        }
        let is_github_page =
            is_url(source) && source.contains("github.com/") && !source.ends_with(".tar.gz");
        let given_name = text(&entry, "name").filter(|name| *name != written);
        let name = given_name.or(name).unwrap_or_else(|| default_name(source));
        let is_plain = |part| matches!(part, Component::Normal(_));
        if name.is_empty() || !Path::new(&name).components().all(is_plain) {
            let error = refuse(format!("`{name}` cannot be the name of a role's folder"));
            return Err(error.hint("give the role a `name`"));
        }
        Ok(RoleNeed {
            name,
            is_git: scm.is_some() || is_github_page || git_address(source).is_some(),
            source: git_address(source).unwrap_or(source).to_owned(),
            version: text(&entry, "version").or(version),
            place,
        })
    }

    /// Whether it is `owner.role`, or has an address. Other dependencies are the project's own roles.
    pub fn is_published(&self) -> bool {
        self.is_git
            || is_url(&self.source)
            || (self.source.matches('.').count() == 1 && !self.source.contains(['/', '{']))
    }
}

fn default_name(source: &str) -> String {
    let path = source.trim_end_matches('/');
    let last = path.rsplit(['/', ':']).next().unwrap_or(source);
    let bare = [".git", ".tar.gz", ".tgz", ".tar"]
        .iter()
        .find_map(|ending| last.strip_suffix(ending));
    bare.unwrap_or(last).to_owned()
}

/// `namespace.name`, which also makes it safe in a path.
pub fn is_collection_name(name: &str) -> bool {
    let is_word = |word: &str| {
        !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    name.split_once('.')
        .is_some_and(|(namespace, name)| is_word(namespace) && is_word(name))
}

impl CollectionNeed {
    /// A mapping, `namespace.name[:range]`, an address or a path.
    pub fn new(entry: &Value) -> Result<Self> {
        let place = entry.place();
        let entry = match entry {
            Value::Text(line) => match line.split_once(':') {
                Some((name, range)) if is_collection_name(name) => {
                    kspray_data::map! { "name" => name, "version" => range }
                }
                _ => kspray_data::map! { "name" => line },
            },
            other => mapping(other, "a collection's entry")?,
        };
        let known = ["name", "version", "source", "type", "signatures"];
        only_keys(&entry, &known, "a collection's entry")?;
        let signatures = entry.get("signatures").map_or(&[][..], Value::one_or_many);
        Ok(CollectionNeed {
            origin: origin(&entry).map_err(|error| error.at(place))?,
            signatures: signatures.iter().map(Value::to_string).collect(),
            place,
        })
    }
}

fn origin(entry: &Map) -> Result<Origin> {
    let [name, version, source, kind] =
        ["name", "version", "source", "type"].map(|key| text(entry, key));
    name.iter()
        .chain(&source)
        .for_each(|address| hide_login(address));
    let is_galaxy = kind.as_ref().is_none_or(|kind| kind == "galaxy");
    if let Some(name) = name
        .clone()
        .filter(|name| is_galaxy && is_collection_name(name) && !Path::new(name).is_file())
    {
        return Ok(Origin::Galaxy {
            name,
            range: Range::parse(&version.unwrap_or_default())?,
            server: source,
        });
    }
    let address = source
        .or(name)
        .ok_or_else(|| Error::parse("a collection needs a `name`"))?;
    let path = files::expand_home(&address);
    match kind.as_deref() {
        None if git_address(&address).is_some() => Ok(git_origin(&address, version)),
        Some("git") => Ok(git_origin(&address, version)),
        None | Some("url") if is_url(&address) => Ok(Origin::Url(address)),
        None | Some("file" | "dir" | "subdirs") if path.exists() => Ok(Origin::Path(path)),
        None | Some("galaxy" | "url" | "file" | "dir" | "subdirs") => {
            Err(Error::parse(format!("found no collection at `{address}`"))
                .hint("give `namespace.name`, an address, or the path of an archive or a folder"))
        }
        Some(other) => Err(
            Error::parse(format!("the `type` of a collection cannot be `{other}`"))
                .hint("choose from galaxy, git, url, file, dir and subdirs"),
        ),
    }
}

/// `url[#folder][,revision]`
fn git_origin(written: &str, version: Option<String>) -> Origin {
    let (rest, revision) = written.split_once(',').unzip();
    let (rest, revision) = (rest.unwrap_or(written), revision.map(String::from));
    let (url, folder) = rest.split_once('#').unwrap_or((rest, ""));
    Origin::Git {
        url: url.trim_start_matches("git+").to_owned(),
        folder: folder.trim_matches('/').to_owned(),
        revision: revision.or(version).filter(|revision| revision != "*"),
    }
}
