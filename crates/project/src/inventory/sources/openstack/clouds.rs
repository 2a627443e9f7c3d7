//! Which OpenStack clouds to ask, and as whom: clouds.yaml, secure.yaml and `OS_*` variables.

use std::env;
use std::path::PathBuf;

use super::super::machine::Record;
use kspray_data::vault::Keyring;
use kspray_data::{Error, Map, Result, Value, files, secrets, yaml};

const SECRETS: [&str; 3] = ["password", "application_credential_secret", "token"];

pub struct Cloud {
    pub name: String,
    /// With those under `auth:` beside the others, as the variables have them.
    settings: Map,
}

impl Cloud {
    fn new(name: &str, settings: Map) -> Self {
        let auth = Value::from(settings.clone()).entries("auth");
        let settings = settings
            .iter()
            .chain(&auth)
            .map(|(key, value)| (key.to_string().replace('-', "_"), value))
            .collect();
        let cloud = Cloud {
            name: name.to_owned(),
            settings,
        };
        for secret in SECRETS.iter().filter_map(|key| cloud.text(key)) {
            secrets::register(&secret);
        }
        cloud
    }

    pub fn text(&self, key: &str) -> Option<String> {
        let value = self.settings.get(key).filter(|value| !value.is_null())?;
        Some(value.to_string()).filter(|text| !text.is_empty())
    }

    pub fn first_of(&self, keys: &[&str]) -> Option<String> {
        keys.iter().find_map(|key| self.text(key))
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.settings.get(key)?.to_bool()
    }

    /// None means every region of the catalog.
    pub fn regions(&self) -> Vec<String> {
        let listed = self.settings.get("regions").into_iter();
        let listed = listed.flat_map(Value::one_or_many);
        let listed = listed.map(|region| region.get("name").unwrap_or(region).to_string());
        self.text("region_name")
            .map_or_else(|| listed.collect(), |region| vec![region])
    }
}

/// The clouds in `only`, or else the one that the environment picks, or else all of clouds.yaml.
pub fn find(paths: &[String], only: &[String], keyring: &Keyring) -> Result<Vec<Cloud>> {
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
    let mut wanted = only.to_vec();
    if wanted.is_empty() {
        wanted.extend(variable("OS_CLOUD"));
    }
    if variable("OS_AUTH_URL").is_some() && (wanted.is_empty() || wanted == ["envvars"]) {
        return Ok(vec![Cloud::new("envvars", environment())]);
    }
    let given = itertools::chain(paths.to_vec(), variable("OS_CLIENT_CONFIG_FILE"));
    let mut known = read_first(given, "clouds", keyring)?;
    let secure = read_first(variable("OS_CLIENT_SECURE_FILE"), "secure", keyring)?;
    known.merge_deeply(&secure);
    if known.is_empty() {
        return Err(Error::new("found no OpenStack credentials")
            .note("clouds.yaml is looked for in the working folder, ~/.config/openstack and /etc/openstack")
            .hint("download clouds.yaml from the cloud's dashboard, or source its openrc file"));
    }
    if wanted.is_empty() {
        wanted.extend(known.names().map(String::from));
    }
    let cloud = |name: &String| {
        let missing = || {
            Error::new(format!("clouds.yaml has no cloud `{name}`")).suggest(name, known.names())
        };
        let settings = known.get(name).and_then(Value::as_map);
        let mut cloud = Cloud::new(name, settings.ok_or_else(missing)?.clone());
        // The dashboard's clouds.yaml leaves the password out.
        if let (None, Some(password)) = (cloud.text("password"), variable("OS_PASSWORD")) {
            secrets::register(&password);
            cloud.settings.insert("password", password);
        }
        Ok(cloud)
    };
    wanted.iter().map(cloud).collect()
}

fn environment() -> Map {
    let setting = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        let name = name.to_str()?.strip_prefix("OS_")?.to_lowercase();
        Some((name, value.into_string().ok()?))
    };
    env::vars_os().filter_map(setting).collect()
}

/// The clouds in the first file that exists: one of `given`, or one named `stem` in the usual folders.
fn read_first(
    given: impl IntoIterator<Item = String>,
    stem: &str,
    keyring: &Keyring,
) -> Result<Map> {
    let home = files::xdg_folder("XDG_CONFIG_HOME", "~/.config");
    let folders = [".".into(), home.join("openstack"), "/etc/openstack".into()];
    let usual = itertools::iproduct!(&folders, ["yaml", "yml", "json"])
        .map(|(folder, ending): (&PathBuf, _)| folder.join(format!("{stem}.{ending}")));
    let mut candidates = given.into_iter().map(files::expand_home).chain(usual);
    let Some(path) = candidates.find(|path| path.is_file()) else {
        return Ok(Map::new());
    };
    // Read as data, so that no error quotes a line that holds a password.
    let text = keyring.read_source(&path)?;
    let top = yaml::parse_data(&text.text)
        .map_err(|error| error.during(format!("in {}", files::shown(&path))))?;
    Ok(top.entries("clouds"))
}
