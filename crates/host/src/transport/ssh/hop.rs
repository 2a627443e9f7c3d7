//! Everything needed to log in to one SSH server. Hosts share a bastion if its `Hop` is equal.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::algorithms::Algorithms;
use super::config::Options;
use super::proxy::Proxy;
use super::trust::Trust;
use super::{ALIVE_INTERVAL, DEFAULT_TIMEOUT, endpoint, pattern};
use kspray_data::Result;
use kspray_data::files::expand_home;

#[derive(PartialEq, Eq, Hash)]
pub struct Hop {
    pub host: String,
    pub port: u16,
    pub user: String,
    pub via: Via,
    pub trust: Trust,
    pub credentials: Credentials,
    pub algorithms: Algorithms,
    /// `Some(true)` for IPv6 only, `Some(false)` for IPv4 only.
    pub ipv6: Option<bool>,
    pub timeout: Duration,
    pub attempts: u32,
    pub alive_interval: Duration,
    pub alive_count: usize,
    pub forwarded_agent: Option<PathBuf>,
    pub environment: Vec<(String, String)>,
    /// An option, here or on the way here, that only the system's ssh can honour.
    pub foreign: Option<String>,
}

#[derive(PartialEq, Eq, Hash)]
pub enum Via {
    Direct,
    /// The bastion connects on to `host` and `port`.
    Jump {
        bastion: Arc<Hop>,
        host: String,
        port: u16,
    },
    Command(String),
    Proxy(Proxy),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Method {
    Key,
    Interactive,
    Password,
}

#[derive(PartialEq, Eq, Hash)]
pub struct Credentials {
    pub methods: Vec<Method>,
    /// Those that the user named. With none, the usual names are tried.
    pub key_files: Vec<PathBuf>,
    pub key_text: Option<String>,
    pub spare_key: SpareKey,
    pub certificates: Vec<PathBuf>,
    pub agent: Option<PathBuf>,
    pub only_named_keys: bool,
    pub passphrase: Option<String>,
    pub password: Option<String>,
    /// How often the user may be asked for a password.
    pub prompts: u32,
}

/// The key of a host behind a jump host, tried there last. It does not make two hops differ.
#[derive(Default, Eq)]
pub struct SpareKey(pub Option<PathBuf>);

impl PartialEq for SpareKey {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Hash for SpareKey {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl Hop {
    pub fn new(options: &Options, via: Via) -> Result<Self> {
        let seconds = |keyword| -> Result<_> {
            let given = options.seconds(keyword)?;
            Ok(given.filter(|n| *n > 0).map(Duration::from_secs))
        };
        let family = |word: &str| match word {
            "any" => Some(None),
            "inet" => Some(Some(false)),
            "inet6" => Some(Some(true)),
            _ => None,
        };
        let credentials = Credentials::new(options)?;
        let further = match &via {
            Via::Jump { bastion, .. } => bastion.foreign.clone(),
            _ => None,
        };
        Ok(Self {
            host: options.host(),
            port: options.port()?,
            user: options.user().into(),
            trust: Trust::new(options)?,
            algorithms: Algorithms::new(options),
            ipv6: options
                .parsed("addressfamily", "any, inet or inet6", family)?
                .flatten(),
            timeout: seconds("connecttimeout")?.unwrap_or(DEFAULT_TIMEOUT),
            attempts: count(options, "connectionattempts", 1)?,
            alive_interval: seconds("serveraliveinterval")?.unwrap_or(ALIVE_INTERVAL),
            alive_count: count(options, "serveralivecountmax", 3)?.clamp(1, 10_000) as usize,
            forwarded_agent: match options.word("forwardagent") {
                None | Some("no" | "false") => None,
                Some("yes" | "true") => credentials.agent.clone(),
                Some(socket) => agent_socket(options, socket)?,
            },
            environment: environment(options),
            foreign: options.foreign().map(String::from).or(further),
            credentials,
            via,
        })
    }
}

impl fmt::Display for Hop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", self.user, endpoint(&self.host, self.port))
    }
}

impl Credentials {
    fn new(options: &Options) -> Result<Self> {
        let paths = |keyword| options.paths(options.words(keyword));
        let mut methods = Vec::new();
        let preferred = options.word("preferredauthentications");
        let preferred = preferred.unwrap_or("publickey,keyboard-interactive,password");
        for name in preferred.split(',') {
            let (method, allowed) = match name {
                "publickey" => (
                    Method::Key,
                    !matches!(options.word("pubkeyauthentication"), Some("no" | "false")),
                ),
                "keyboard-interactive" => (
                    Method::Interactive,
                    options.flag("kbdinteractiveauthentication", true)?,
                ),
                "password" => (
                    Method::Password,
                    options.flag("passwordauthentication", true)?,
                ),
                _ => continue,
            };
            methods.extend(allowed.then_some(method));
        }
        let socket = options.word("identityagent").unwrap_or("SSH_AUTH_SOCK");
        Ok(Self {
            methods,
            key_files: paths("identityfile")?,
            key_text: None,
            spare_key: SpareKey::default(),
            certificates: paths("certificatefile")?,
            agent: agent_socket(options, socket)?,
            only_named_keys: options.flag("identitiesonly", false)?,
            passphrase: None,
            password: None,
            prompts: if options.flag("batchmode", false)? {
                0
            } else {
                count(options, "numberofpasswordprompts", 3)?
            },
        })
    }

    pub fn usual_key_files() -> Vec<PathBuf> {
        let names = ["ed25519", "ecdsa", "rsa", "ed25519_sk", "ecdsa_sk"];
        names
            .map(|name| expand_home(format!("~/.ssh/id_{name}")))
            .into_iter()
            .filter(|file| file.exists())
            .collect()
    }
}

fn count(options: &Options, keyword: &str, default: u32) -> Result<u32> {
    Ok(options
        .parsed(keyword, "a whole number", |word| word.parse().ok())?
        .unwrap_or(default))
}

fn agent_socket(options: &Options, value: &str) -> Result<Option<PathBuf>> {
    let variable = value.strip_prefix('$').filter(|it| !it.starts_with('{'));
    if let Some(name) = variable.or((value == "SSH_AUTH_SOCK").then_some(value)) {
        let socket = std::env::var_os(name).filter(|socket| !socket.is_empty());
        return Ok(socket.map(PathBuf::from));
    }
    (value != "none").then(|| options.path(value)).transpose()
}

fn environment(options: &Options) -> Vec<(String, String)> {
    let is_sent = |name: &str| {
        options
            .words("sendenv")
            .fold(false, |sent, wanted| match wanted.strip_prefix('-') {
                Some(unwanted) => sent && !pattern::matches(unwanted, name),
                None => sent || pattern::matches(wanted, name),
            })
    };
    let own = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let set = options
        .words("setenv")
        .filter_map(|pair| pair.split_once('='))
        .map(|(name, value)| (name.into(), value.into()));
    own.filter(|(name, _)| is_sent(name)).chain(set).collect()
}
