//! `kspray galaxy install`: what ansible-galaxy's three `install` commands do.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use super::Content;
use crate::cli::usage;
use crate::report;
use kspray_data::error::Attempt;
use kspray_data::{Error, Map, Result, Value, bail, files, secrets, settings, warnings, yaml};
use kspray_project::config;
use kspray_project::galaxy::{Force, Grant, Installer, Login, Requirements, Server, Verifier};

const PUBLIC_SERVER: &str = "https://galaxy.ansible.com";

#[derive(clap::Args)]
pub struct InstallArgs {
    /// A name on Galaxy, an address or a path
    #[arg(value_name = "SOURCE", required_unless_present = "requirements_file")]
    sources: Vec<String>,
    /// A file that lists roles and collections
    #[arg(
        short,
        long,
        alias = "role-file",
        value_name = "FILE",
        conflicts_with = "sources"
    )]
    requirements_file: Option<PathBuf>,
    /// Install here [default: the first of roles_path or collections_path]
    #[arg(short, long, aliases = ["roles-path", "collections-path"], value_name = "FOLDER")]
    path: Option<PathBuf>,
    /// A Galaxy server's address, or its name in server_list
    #[arg(short, long, value_name = "SERVER")]
    server: Option<String>,
    /// The server's API token
    #[arg(long, alias = "api-key")]
    token: Option<String>,
    /// Do not check TLS certificates
    #[arg(short = 'c', long)]
    ignore_certs: bool,
    /// How long a server may stay silent [default: 60]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
    /// Install what is named, even if it is already there
    #[arg(short, long)]
    force: bool,
    /// The same for its dependencies too
    #[arg(long, conflicts_with = "no_deps")]
    force_with_deps: bool,
    /// Leave dependencies out
    #[arg(short, long)]
    no_deps: bool,
    /// Warn of what cannot be fetched, and go on
    #[arg(short, long)]
    ignore_errors: bool,
    /// Keep .git in roles that come from git
    #[arg(short = 'g', long)]
    keep_scm_meta: bool,
    /// Move collections to the newest versions that are allowed
    #[arg(short = 'U', long)]
    upgrade: bool,
    /// Allow pre-releases of collections
    #[arg(long)]
    pre: bool,
    /// Ask no Galaxy server
    #[arg(long)]
    offline: bool,
    /// Check collections' signatures with this keyring of GnuPG
    #[arg(long, value_name = "FILE")]
    keyring: Option<PathBuf>,
    /// Check no signatures
    #[arg(long)]
    disable_gpg_verify: bool,
    /// The address of a signature beside the server's
    #[arg(long, value_name = "URL", conflicts_with = "requirements_file")]
    signature: Vec<String>,
    /// A number or `all`; after a `+`, an unsigned collection fails too [default: 1]
    #[arg(long, value_name = "COUNT")]
    required_valid_signature_count: Option<String>,
    /// GnuPG's codes of failures that do not count
    #[arg(long, alias = "ignore-signature-status-code", value_name = "CODE", num_args = 1..)]
    ignore_signature_status_codes: Vec<String>,
    /// Has no effect, since kspray keeps no answers of servers
    #[arg(long, alias = "clear-response-cache", hide = true)]
    no_cache: bool,
    #[arg(short, long, action = clap::ArgAction::Count, hide = true)]
    verbose: u8,
}

/// Without a kind, both are installed.
pub fn run(args: &InstallArgs, only: Option<Content>) -> Result<ExitCode> {
    let with_roles = only != Some(Content::Collections);
    // As in Ansible, the folder is for roles, and collections are then left out.
    let with_collections = only.map_or(args.path.is_none(), |only| only == Content::Collections);
    let file = args.requirements_file.as_deref();
    let mut needs = file
        .map(Requirements::read)
        .transpose()?
        .unwrap_or_default();
    for source in &args.sources {
        if with_roles {
            needs.add_role(source)?
        } else {
            needs.add_collection(source)?
        }
    }
    let skip = |kind: &str| {
        let warning = Error::new(format!("the file's {kind}s are not installed"));
        warnings::warn(warning.hint(format!("run `kspray galaxy {kind} install -r` for them")));
    };
    if !with_roles && !std::mem::take(&mut needs.roles).is_empty() {
        skip("role");
    }
    if !with_collections && !std::mem::take(&mut needs.collections).is_empty() {
        skip("collection");
    }
    let config = config::load()?;
    for need in &mut needs.collections {
        need.signatures.extend_from_slice(&args.signature);
    }
    let installer = args.installer(&config)?;
    let signed = (needs.collections.iter()).find(|it| !it.signatures.is_empty());
    if let Some(need) =
        signed.filter(|_| installer.verifier.is_none() && !args.skips_signatures(&config))
    {
        let error = Error::new("there are signatures to check, but no keyring").at(need.place);
        return Err(error.hint("give --keyring, or --disable-gpg-verify"));
    }
    if let Some(path) = args.path.as_ref().filter(|_| !needs.collections.is_empty()) {
        warn_unless_searched(path, &config);
    }
    crate::cli::block_on(async {
        installer.install_roles(needs.roles).await?;
        installer.install_collections(&needs.collections).await
    })?;
    Ok(ExitCode::SUCCESS)
}

fn warn_unless_searched(path: &Path, config: &Map) {
    let path = files::normalize(&files::expand_home(path));
    let is_searched =
        (settings::COLLECTIONS_PATHS.folders(config).iter()).any(|it| path.starts_with(it));
    if !is_searched && settings::GALAXY_COLLECTIONS_PATH_WARNING.value(config) {
        let warning = Error::new(format!(
            "{} is not part of the configured collections paths",
            files::shown(&path)
        ));
        warnings::warn(warning.note("a run finds it only as `collections` beside the playbook"));
    }
}

fn saved_token(config: &Map) -> Result<Option<String>> {
    let path = settings::GALAXY_TOKEN_PATH.get(config);
    let path = files::expand_home(path.as_deref().unwrap_or("~/.ansible/galaxy_token"));
    if !path.is_file() {
        return Ok(None);
    }
    // Errors in data quote no line, and so no token.
    let saved = yaml::parse_data(&String::from_utf8_lossy(&files::read(&path)?));
    let saved = saved.map_err(|error| error.during(format!("in {}", files::shown(&path))))?;
    let token = saved.get("token").filter(|token| token.is_truthy());
    Ok(token.map(Value::to_string))
}

impl InstallArgs {
    fn skips_signatures(&self, config: &Map) -> bool {
        self.disable_gpg_verify || settings::GALAXY_DISABLE_GPG_VERIFY.is_on(config)
    }

    fn verifier(&self, config: &Map) -> Result<Option<Verifier>> {
        let keyring =
            (self.keyring.clone()).or(settings::GALAXY_GPG_KEYRING.get(config).map(PathBuf::from));
        let count = (self.required_valid_signature_count.clone())
            .unwrap_or_else(|| settings::GALAXY_REQUIRED_VALID_SIGNATURE_COUNT.value(config));
        let mut ignored = settings::GALAXY_IGNORE_INVALID_SIGNATURE_STATUS_CODES.value(config);
        ignored.extend_from_slice(&self.ignore_signature_status_codes);
        match keyring {
            _ if self.skips_signatures(config) => Ok(None),
            Some(keyring) => Verifier::new(&keyring, &count, ignored).map(Some),
            None if count.starts_with('+') => {
                bail!("a count of signatures with `+` needs a keyring")
            }
            None => Ok(None),
        }
    }

    fn installer(&self, config: &Map) -> Result<Installer> {
        let folders = |setting: settings::Setting<Vec<String>>| match &self.path {
            Some(path) => vec![files::expand_home(path)],
            None => setting.folders(config),
        };
        Ok(Installer {
            servers: if self.offline {
                Vec::new()
            } else {
                self.servers(config)?
            },
            downloads: self.connect("", PUBLIC_SERVER, Login::Anonymous, None, config)?,
            roles_folder: folders(settings::DEFAULT_ROLES_PATH)
                .into_iter()
                .next()
                .attempt(|| "`roles_path` is empty")?,
            collections_folders: folders(settings::COLLECTIONS_PATHS),
            verifier: self.verifier(config)?,
            force: match (self.force, self.force_with_deps) {
                (_, true) => Force::Dependencies,
                (true, _) => Force::Named,
                _ => Force::Nothing,
            },
            with_dependencies: !self.no_deps,
            upgrade: self.upgrade,
            prereleases: self.pre,
            ignore_errors: self.ignore_errors,
            keep_git: self.keep_scm_meta,
            say: |line| report::print(&format!("{}\n", secrets::mask(line))),
        })
    }

    fn servers(&self, config: &Map) -> Result<Vec<Server>> {
        let names = settings::GALAXY_SERVER_LIST.get(config).unwrap_or_default();
        let mut listed = names
            .iter()
            .map(|name| self.listed_server(name, config))
            .collect::<Result<Vec<_>>>()?;
        if let Some(chosen) = &self.server {
            listed.retain(|server| server.is_called(chosen));
        }
        if !listed.is_empty() {
            return Ok(listed);
        }
        let url = self.server.clone().or(settings::GALAXY_SERVER.get(config));
        let url = url.unwrap_or(PUBLIC_SERVER.into());
        let token = match &self.token {
            None => saved_token(config)?,
            given => given.clone(),
        };
        let login = token.map_or(Login::Anonymous, Login::Token);
        Ok(vec![self.connect(&url, &url, login, None, config)?])
    }

    fn listed_server(&self, name: &str, config: &Map) -> Result<Server> {
        let section = config::section(config, &format!("galaxy_server.{name}"))?;
        let setting = |key: &str| {
            let variable = format!("ANSIBLE_GALAXY_SERVER_{name}_{key}").to_uppercase();
            std::env::var(variable)
                .ok()
                .or(section.get(key).map(Value::to_string))
                .filter(|value| !value.is_empty())
        };
        let refuse = |problem: &str| usage(format!("the Galaxy server `{name}` {problem}"));
        let url = setting("url").ok_or_else(|| {
            refuse("has no `url`").hint(format!("set it under [galaxy_server.{name}]"))
        })?;
        let login = match (setting("username"), setting("token").or(self.token.clone())) {
            (Some(user), _) => Login::Password {
                user,
                password: setting("password").unwrap_or_default(),
            },
            (None, refresh_token) if let Some(auth_url) = setting("auth_url") => {
                let client_secret = setting("client_secret");
                if refresh_token.is_none() && client_secret.is_none() {
                    let problem = "has an `auth_url`, but no `token` or `client_secret`";
                    return Err(refuse(problem));
                }
                let client_id = setting("client_id").unwrap_or("cloud-services".into());
                Login::SingleSignOn(Grant {
                    auth_url,
                    client_id,
                    client_secret,
                    refresh_token,
                })
            }
            (None, token) => token.map_or(Login::Anonymous, Login::Token),
        };
        let verify = setting("validate_certs").and_then(|flag| Value::from(flag).to_bool());
        self.connect(name, &url, login, verify, config)
    }

    fn connect(
        &self,
        name: &str,
        url: &str,
        login: Login,
        verify: Option<bool>,
        config: &Map,
    ) -> Result<Server> {
        let verify =
            !self.ignore_certs && verify.unwrap_or(!settings::GALAXY_IGNORE_CERTS.is_on(config));
        let timeout = self.timeout.or(settings::GALAXY_SERVER_TIMEOUT.get(config));
        let timeout = Duration::from_secs(timeout.unwrap_or(60));
        Server::new(name, url, login, verify, timeout)
    }
}
