//! ansible.cfg and the `ANSIBLE_*` variables, as one map by Ansible's names.

mod unread;

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use kspray_data::error::Kind;
use kspray_data::settings::{self, CONFIG_FILE};
use kspray_data::vault::Keyring;
use kspray_data::{Error, Map, Result, Text, Value, files, warnings, yaml};

pub fn load() -> Result<Map> {
    load_from(find())
}

pub fn load_from(path: Option<PathBuf>) -> Result<Map> {
    let written = path.as_deref().map_or(Ok(Map::new()), read);
    let written = written.map_err(|error| error.of_kind(Kind::Usage))?;
    let here = files::normalize(".".as_ref());
    let folder = path.as_deref().and_then(Path::parent).unwrap_or(&here);
    let mut config = kspray_data::map! { CONFIG_FILE.name => path.as_deref() };
    for row in settings::ALL {
        let variable = |name| {
            let text = std::env::var(format!("ANSIBLE_{name}")).ok()?;
            Some((Text::from(text).trusted(), here.as_path()))
        };
        let key = |key| Some((written.get(key)?.as_text()?.clone(), folder));
        let in_environment = row.variables.split_whitespace().rev().find_map(variable);
        let in_file = || row.keys.split_whitespace().rev().find_map(key);
        if let Some((text, base)) = in_environment.or_else(in_file) {
            let name = row.name;
            let wrong = |expected| {
                let message = format!("the setting {name} must be {expected}, not `{text}`");
                Error::new(message).at(text.place()).of_kind(Kind::Usage)
            };
            config.insert(name, row.form.read(&text, base).map_err(wrong)?);
        }
    }
    let keys = written.names().filter(|key| !is_known(key));
    let variables = (unread::UNSUPPORTED_VARIABLES.iter())
        .map(|name| format!("ANSIBLE_{name}"))
        .filter(|name| std::env::var_os(name).is_some());
    for name in keys.map(String::from).chain(variables) {
        let message = format!("the setting `{name}` is not supported, and has no effect");
        warnings::warn(Error::new(message).at(written.place_of(&name)));
    }
    for name in settings::DEFAULT_JINJA2_EXTENSIONS.value(&config) {
        if !["jinja2.ext.do", "jinja2.ext.loopcontrols"].contains(&name.as_str()) {
            let message = format!("the Jinja2 extension `{name}` is not supported");
            warnings::warn(Error::new(message));
        }
    }
    yaml::DuplicateKeys::choose(&config)?;
    Ok(config)
}

/// The values of a section that the user names, such as `galaxy_server.NAME`.
pub fn section(config: &Map, name: &str) -> Result<Map> {
    let path = CONFIG_FILE.get(config);
    let written = path.map_or(Ok(Map::new()), |path| read(path.as_ref()))?;
    let start = format!("{}.", name.to_lowercase());
    Ok(written
        .iter()
        .filter_map(|(key, value)| Some((key.as_str()?.strip_prefix(&start)?, value)))
        .collect())
}

fn is_known(key: &str) -> bool {
    settings::ALL
        .iter()
        .any(|row| row.keys.split_whitespace().any(|known| known == key))
        || key
            .rsplit('.')
            .next()
            .is_some_and(|name| unread::WITHOUT_MEANING.contains(&name))
        || unread::OTHER_SECTIONS
            .iter()
            .any(|section| key.starts_with(section))
}

pub fn find() -> Option<PathBuf> {
    let named = std::env::var_os("ANSIBLE_CONFIG")
        .map(files::expand_home)
        .map(|path| {
            if path.is_dir() {
                path.join("ansible.cfg")
            } else {
                path
            }
        });
    let is_safe = |path: &PathBuf| {
        let open = Path::new(".")
            .metadata()
            .is_ok_and(|folder| folder.permissions().mode() & 0o002 != 0);
        if open && path.exists() && named.is_none() {
            warnings::warn(
                Error::new("./ansible.cfg is not read, since anyone can write to this folder")
                    .hint("name it in ANSIBLE_CONFIG"),
            );
        }
        !open
    };
    let here = Some(PathBuf::from("ansible.cfg")).filter(is_safe);
    let others = [
        files::expand_home("~/.ansible.cfg"),
        "/etc/ansible/ansible.cfg".into(),
    ];
    named
        .iter()
        .cloned()
        .chain(here)
        .chain(others)
        .find(|path| path.is_file())
        .map(|path| files::normalize(&path))
}

/// The file's values by `section.key`.
pub fn read(path: &Path) -> Result<Map> {
    let source = Keyring::default().read_source(path)?;
    let (mut values, mut section, mut last) = (Map::new(), None, None::<(String, usize)>);
    for (index, line) in source.text.lines().enumerate() {
        let text = line.split(" ;").next().unwrap_or(line).trim();
        let indent = line.len() - line.trim_start().len();
        let place = source.place(index + 1, indent + 1);
        if text.is_empty() || text.starts_with(['#', ';']) {
            continue;
        }
        if let Some((key, _)) = last
            .as_ref()
            .filter(|(_, first_indent)| indent > *first_indent)
            && let Some(Value::Text(value)) = values.get_mut(key)
        {
            *value = value.derive(format!("{value}\n{text}").trim());
        } else if let Some((name, _)) = text.strip_prefix('[').and_then(|rest| rest.split_once(']'))
        {
            (section, last) = (Some(name.trim().to_lowercase()), None);
        } else if let (Some(section), Some((key, value))) = (&section, text.split_once(['=', ':']))
        {
            let key = format!("{section}.{}", key.trim().to_lowercase());
            values.insert(
                Text::from(key.as_str()).at(place),
                Text::from(value.trim()).trusted().at(place),
            );
            last = Some((key, indent));
        } else {
            return Err(Error::new("expected `key = value` under a `[section]`").at(place));
        }
    }
    Ok(values)
}
