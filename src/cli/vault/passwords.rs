//! Where vault passwords come from: flags, settings, files, scripts and the terminal.

use std::path::Path;

use crate::cli::connection::{first_input_line, script_output};
use crate::cli::usage;
use crate::report::Terminal;
use kspray_data::vault::{DEFAULT_LABEL, Identity, Keyring};
use kspray_data::{Error, Map, Result, bail, files, secrets, settings, warnings};
use kspray_host::remote::Prompter;

const PROMPT: &str = "prompt";

#[derive(Clone, Debug, Default, clap::Args)]

pub struct VaultArgs {
    /// A vault password: a file, a script or `prompt`, with its vault id as LABEL@SOURCE
    #[arg(long, value_name = "[LABEL@]SOURCE")]
    vault_id: Vec<String>,
    /// A file that holds a vault password, or a script that prints it
    #[arg(long, alias = "vault-pass-file", value_name = "FILE")]
    vault_password_file: Vec<String>,
    /// Ask for a vault password
    #[arg(
        short = 'J',
        long,
        alias = "ask-vault-pass",
        conflicts_with = "vault_password_file"
    )]
    ask_vault_password: bool,
}

/// A password that has not been read yet.
pub struct Origin {
    pub label: String,
    source: String,
}

impl VaultArgs {
    /// In the order in which they are tried.
    pub fn origins(&self, config: &Map) -> Vec<Origin> {
        let ids = settings::DEFAULT_VAULT_IDENTITY_LIST.get(config);
        let ids = ids.iter().flatten().chain(&self.vault_id);
        let ids = ids.map(|id| Origin::of_id(id, config));
        let asks = self.ask_vault_password || settings::DEFAULT_ASK_VAULT_PASS.is_on(config);
        let others = (self.vault_password_file.iter().cloned())
            .chain(settings::DEFAULT_VAULT_PASSWORD_FILE.get(config))
            .chain(asks.then(|| PROMPT.into()));
        ids.chain(others.map(|source| Origin::unlabelled(&source, config)))
            .collect()
    }

    pub fn keyring(&self, config: &Map) -> Result<Keyring> {
        keyring(&self.origins(config), config)
    }
}

/// One password that cannot be read is only a warning, since another may do.
pub fn keyring(origins: &[Origin], config: &Map) -> Result<Keyring> {
    let (mut identities, mut problems) = (Vec::new(), Vec::new());
    for origin in origins {
        match origin.read(&Keyring::new(identities.clone(), false)) {
            Ok(identity) => identities.push(identity),
            Err(problem) => problems.push(problem),
        }
    }
    if identities.is_empty() {
        Error::all(problems)?;
    } else {
        problems.into_iter().for_each(warnings::warn);
    }
    let matches_ids = settings::DEFAULT_VAULT_ID_MATCH.is_on(config);
    Ok(Keyring::new(identities, matches_ids))
}

impl Origin {
    pub fn of_id(id: &str, config: &Map) -> Self {
        match id.split_once('@') {
            Some((label, source)) if !label.is_empty() => Self {
                label: label.into(),
                source: source.into(),
            },
            _ => Self::unlabelled(id.trim_start_matches('@'), config),
        }
    }

    pub fn unlabelled(source: &str, config: &Map) -> Self {
        let label = settings::DEFAULT_VAULT_IDENTITY
            .get(config)
            .unwrap_or_else(|| DEFAULT_LABEL.into());
        Self {
            label,
            source: source.into(),
        }
    }

    pub fn prompt(config: &Map) -> Self {
        Self::unlabelled(PROMPT, config)
    }

    /// A password file may itself be a vault, which one of the `earlier` passwords opens.
    fn read(&self, earlier: &Keyring) -> Result<Identity> {
        let password = if self.source == PROMPT {
            self.ask("Vault")?
        } else {
            self.stored(earlier)?
        };
        self.identity(password)
    }

    /// A password to encrypt with. One that is typed is asked for twice.
    pub fn read_new(&self) -> Result<Identity> {
        if self.source != PROMPT {
            return self.read(&Keyring::default());
        }
        let identity = self.identity(self.ask("New vault")?)?;
        if identity.password != self.ask("Confirm new vault")? {
            bail!("the passwords do not match");
        }
        Ok(identity)
    }

    fn identity(&self, password: Vec<u8>) -> Result<Identity> {
        if password.is_empty() {
            bail!("the vault password from `{}` is empty", self.source);
        }
        if self.label.contains([';', '\n']) {
            return Err(usage("a vault id cannot hold `;` or a line break"));
        }
        secrets::register(&String::from_utf8_lossy(&password));
        Ok(Identity {
            label: self.label.clone(),
            password,
        })
    }

    fn ask(&self, which: &str) -> Result<Vec<u8>> {
        let question = match self.label.as_str() {
            DEFAULT_LABEL => format!("{which} password: "),
            label => format!("{which} password ({label}): "),
        };
        // With data on stdin, the terminal is still there to ask.
        let answer = Terminal
            .ask(&question, true)
            .or_else(|| rpassword::prompt_password(&question).ok());
        let answer = answer.map_or_else(first_input_line, Ok)?;
        Ok(answer.trim_ascii().into())
    }

    fn stored(&self, earlier: &Keyring) -> Result<Vec<u8>> {
        let path = files::expand_home(&self.source);
        let is_client = path
            .file_stem()
            .is_some_and(|name| name.as_encoded_bytes().ends_with(b"-client"));
        let arguments = ["--vault-id", &self.label];
        if let Some(output) = script_output(&path, if is_client { &arguments } else { &[] })? {
            let is_text = |byte: &u8| !matches!(byte, b'\r' | b'\n');
            let start = output.iter().position(is_text).unwrap_or(0);
            let end = output.iter().rposition(is_text).map_or(0, |last| last + 1);
            return Ok(output[start..end].into());
        }
        read_file(&path, earlier).map_err(|error| error.during("cannot get a vault password"))
    }
}

fn read_file(path: &Path, earlier: &Keyring) -> Result<Vec<u8>> {
    let bytes = earlier.read(path)?;
    if bytes.starts_with("\u{feff}".as_bytes()) {
        // Dropping the mark would lock out vaults that Ansible made with this same file.
        warnings::warn(Error::new(format!(
            "{} starts with a byte order mark, which counts as part of the password",
            files::shown(path)
        )));
    }
    Ok(bytes.trim_ascii().into())
}
