//! `kspray vault`: what ansible-vault does.

mod files;
mod passwords;

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use itertools::Itertools;
pub use passwords::VaultArgs;

use super::usage;
use crate::report::{self, Terminal};
use files::{Mode, STANDARD};
use kspray_data::error::Attempt;
use kspray_data::files::shown;
use kspray_data::vault::{DEFAULT_LABEL, Envelope, Identity, Keyring, is_vault};
use kspray_data::{Error, Map, Result, bail, settings};
use kspray_host::remote::Prompter;
use kspray_project::config;
use passwords::Origin;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// Accepted as ansible-vault accepts it
    #[arg(short, long, global = true, hide = true, action = clap::ArgAction::Count)]
    verbose: u8,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write a new vault in $EDITOR
    Create {
        file: PathBuf,
        /// Start the editor even without a terminal
        #[arg(long)]
        skip_tty_check: bool,
        #[command(flatten)]
        sealing: Sealing,
    },
    /// Encrypt files, or stdin
    Encrypt {
        #[command(flatten)]
        targets: Targets,
        #[command(flatten)]
        sealing: Sealing,
    },
    /// Decrypt files, or stdin
    Decrypt {
        #[command(flatten)]
        targets: Targets,
        #[command(flatten)]
        passwords: VaultArgs,
    },
    /// Print what vaults hold
    View {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        #[command(flatten)]
        passwords: VaultArgs,
    },
    /// Change vaults in $EDITOR
    Edit {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        #[command(flatten)]
        sealing: Sealing,
    },
    /// Give vaults another password
    Rekey {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// A file that holds the new password, or a script that prints it
        #[arg(long, value_name = "FILE", conflicts_with = "new_vault_id")]
        new_vault_password_file: Option<String>,
        /// The new password, with its vault id
        #[arg(long, value_name = "[LABEL@]SOURCE")]
        new_vault_id: Option<String>,
        #[command(flatten)]
        sealing: Sealing,
    },
    /// Print `!vault` values to paste into YAML
    #[command(name = "encrypt_string", alias = "encrypt-string")]
    EncryptString {
        #[command(flatten)]
        strings: Strings,
        #[command(flatten)]
        sealing: Sealing,
    },
}

#[derive(clap::Args)]
struct Targets {
    #[arg(default_value = STANDARD, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Write here, or to stdout for -, and leave the file as it is
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(clap::Args)]
struct Sealing {
    /// Which of several vault ids to encrypt with
    #[arg(long, value_name = "LABEL")]
    encrypt_vault_id: Option<String>,
    #[command(flatten)]
    passwords: VaultArgs,
}

#[derive(clap::Args)]
struct Strings {
    /// Others can see these in the process list; stdin and --prompt are private [default: stdin]
    #[arg(value_name = "TEXT")]
    texts: Vec<String>,
    /// The variable's name, one for each TEXT
    #[arg(short, long)]
    name: Vec<String>,
    /// The variable's name for stdin
    #[arg(long, value_name = "NAME")]
    stdin_name: Option<String>,
    /// Ask for the text
    #[arg(short, long)]
    prompt: bool,
    /// Show the text while it is typed
    #[arg(long)]
    show_input: bool,
    /// Write here rather than to stdout
    #[arg(long, value_name = "FILE", default_value = STANDARD, hide_default_value = true)]
    output: PathBuf,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let config = config::load()?;
    match args.action {
        Action::Create {
            file,
            skip_tty_check,
            sealing,
        } => {
            if !skip_tty_check && !std::io::stdout().is_terminal() {
                return Err(usage("an editor needs a terminal")
                    .hint("use --skip-tty-check if this one does not"));
            }
            create(&file, &sealing, &config)?;
        }
        Action::Encrypt { targets, sealing } => {
            let identity = sealing.identity(&config)?;
            let encrypted = |bytes: &[u8]| {
                if is_vault(bytes) {
                    bail!("it is already encrypted");
                }
                Ok(seal(bytes, &identity, &config)?.into())
            };
            targets.convert(encrypted, "encrypt", Mode::Private)?;
            report::confirm("Encryption successful");
        }
        Action::Decrypt { targets, passwords } => {
            let keyring = keyring(&passwords, &config)?;
            targets.convert(|bytes| Ok(keyring.open(bytes)?.0), "decrypt", Mode::Private)?;
            report::confirm("Decryption successful");
        }
        Action::View { files, passwords } => {
            let keyring = keyring(&passwords, &config)?;
            for path in files {
                let (mut plain, _) = open(&keyring, &path)?;
                if !plain.ends_with(b"\n") {
                    plain.push(b'\n');
                }
                report::page(&plain, &config);
            }
        }
        Action::Edit { files, sealing } => {
            let keyring = keyring(&sealing.passwords, &config)?;
            files.iter().try_for_each(|path| {
                edit(path, &keyring, sealing.encrypt_vault_id.as_deref(), &config)
            })?;
        }
        Action::Rekey {
            files,
            new_vault_password_file,
            new_vault_id,
            sealing,
        } => {
            let keyring = keyring(&sealing.passwords, &config)?;
            let given = (new_vault_id.map(|id| Origin::of_id(&id, &config)))
                .or_else(|| new_vault_password_file.map(|file| Origin::unlabelled(&file, &config)));
            let identity = match given {
                Some(origin) => origin.read_new()?,
                None if sealing.label(&config).is_some() => sealing.identity(&config)?,
                None => Origin::prompt(&config).read_new()?,
            };
            let rekeyed =
                |bytes: &[u8]| Ok(seal(&keyring.open(bytes)?.0, &identity, &config)?.into());
            let output = None;
            Targets { files, output }.convert(rekeyed, "rekey", Mode::Kept)?;
            report::confirm("Rekey successful");
        }
        Action::EncryptString { strings, sealing } => {
            let identity = sealing.identity(&config)?;
            let inline = |(name, text): (_, Vec<u8>)| inline_value(name, &text, &identity, &config);
            let values: String = strings.gather()?.into_iter().map(inline).try_collect()?;
            files::write(&strings.output, values.as_bytes(), Mode::Private)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// With no password given, one is asked for.
fn origins(passwords: &VaultArgs, config: &Map) -> Vec<Origin> {
    let origins = passwords.origins(config);
    if origins.is_empty() {
        vec![Origin::prompt(config)]
    } else {
        origins
    }
}

fn keyring(passwords: &VaultArgs, config: &Map) -> Result<Keyring> {
    passwords::keyring(&origins(passwords, config), config)
}

fn unknown_id<'a>(label: &str, known: impl Iterator<Item = &'a String>) -> Error {
    usage(format!("no password has the vault id `{label}`"))
        .note(format!("there are {}", known.format(", ")))
}

impl Sealing {
    fn label(&self, config: &Map) -> Option<String> {
        self.encrypt_vault_id
            .clone()
            .or_else(|| settings::DEFAULT_VAULT_ENCRYPT_IDENTITY.get(config))
    }

    fn identity(&self, config: &Map) -> Result<Identity> {
        let origins = origins(&self.passwords, config);
        let labels = || origins.iter().map(|origin| &origin.label);
        let origin = match (self.label(config), &origins[..]) {
            (Some(label), _) => origins
                .iter()
                .find(|origin| origin.label == label)
                .ok_or_else(|| unknown_id(&label, labels()))?,
            (None, [only]) => only,
            _ => {
                let all = labels().join(", ");
                let error = usage(format!(
                    "there are several vault ids to encrypt with: {all}"
                ));
                return Err(error.hint("choose one with --encrypt-vault-id"));
            }
        };
        origin.read_new()
    }
}

impl Targets {
    /// No file is written unless all can be converted.
    fn convert(
        &self,
        convert: impl Fn(&[u8]) -> Result<Vec<u8>>,
        verb: &str,
        mode: Mode,
    ) -> Result<()> {
        if self.output.is_some() && self.files.len() > 1 {
            return Err(usage("--output takes one input file"));
        }
        let converted = |path: &PathBuf| {
            convert(&files::read(path)?).attempt(|| format!("cannot {verb} {}", shown(path)))
        };
        let contents: Vec<_> = self.files.iter().map(converted).try_collect()?;
        let mut pairs = self.files.iter().zip(contents);
        pairs.try_for_each(|(path, bytes)| {
            files::write(self.output.as_ref().unwrap_or(path), &bytes, mode)
        })
    }
}

/// A vault's content, and the password that opened it under the vault's own id.
fn open(keyring: &Keyring, path: &Path) -> Result<(Vec<u8>, Identity)> {
    let vault = files::read(path)?;
    let (plain, identity) = keyring
        .open(&vault)
        .attempt(|| format!("cannot decrypt {}", shown(path)))?;
    let label = Envelope::parse(&vault)?.label;
    let identity = Identity {
        label: label.unwrap_or(DEFAULT_LABEL.into()),
        ..identity.clone()
    };
    Ok((plain, identity))
}

fn create(path: &Path, sealing: &Sealing, config: &Map) -> Result<()> {
    if path.exists() {
        return Err(Error::new(format!("{} exists", shown(path))).hint("use `edit` or `encrypt`"));
    }
    let identity = sealing.identity(config)?;
    std::fs::create_dir_all(path.parent().unwrap_or(path))
        .attempt(|| format!("cannot make the folder of {}", shown(path)))?;
    let vault = seal(&files::edited(path, b"", config)?, &identity, config)?;
    files::write(path, vault.as_bytes(), Mode::Private)
}

fn edit(path: &Path, keyring: &Keyring, label: Option<&str>, config: &Map) -> Result<()> {
    let (before, own) = open(keyring, path)?;
    let known = || keyring.identities().iter();
    let identity = match label {
        Some(label) => known()
            .find(|known| known.label == label)
            .ok_or_else(|| unknown_id(label, known().map(|known| &known.label)))?,
        None => &own,
    };
    let after = files::edited(path, &before, config)?;
    if after == before && identity.label == own.label {
        return Ok(());
    }
    files::write(path, seal(&after, identity, config)?.as_bytes(), Mode::Kept)
}

impl Strings {
    /// Each text, with its variable's name.
    fn gather(&self) -> Result<Vec<(Option<String>, Vec<u8>)>> {
        let mut gathered = Vec::new();
        if self.prompt {
            let ask = |question, secret| {
                Terminal
                    .ask(question, secret)
                    .attempt(|| "--prompt needs a terminal")
            };
            let name = match self.name.first() {
                Some(name) => name.clone(),
                None => ask("Variable name (enter for no name): ", false)?,
            };
            let text = ask("String to encrypt: ", !self.show_input)?;
            gathered.push((Some(name).filter(|name| !name.is_empty()), text.into()));
        }
        let (dashes, texts): (Vec<_>, Vec<_>) =
            self.texts.iter().partition(|text| *text == STANDARD);
        if !dashes.is_empty() || self.stdin_name.is_some() || texts.is_empty() && !self.prompt {
            if std::io::stdin().is_terminal() {
                report::confirm(
                    "Type the text, then Ctrl-D twice. A line break would be part of it.",
                );
            }
            let first = self.name.first().filter(|_| texts.is_empty());
            let name = self.stdin_name.as_ref().or(first);
            gathered.push((name.cloned(), files::read(STANDARD.as_ref())?));
        }
        for (index, text) in texts.iter().enumerate() {
            gathered.push((self.name.get(index).cloned(), text.as_bytes().into()));
        }
        Ok(gathered)
    }
}

fn seal(plain: &[u8], identity: &Identity, config: &Map) -> Result<String> {
    let salt = settings::VAULT_ENCRYPT_SALT
        .get(config)
        .filter(|it| !it.is_empty());
    identity.encrypt(plain, salt.as_deref().map(str::as_bytes))
}

fn inline_value(
    name: Option<String>,
    text: &[u8],
    identity: &Identity,
    config: &Map,
) -> Result<String> {
    if text.is_empty() {
        return Err(usage("the text to encrypt is empty"));
    }
    let key = name.map(|name| name + ": ").unwrap_or_default();
    let vault = seal(text, identity, config)?;
    let mut lines = vault.lines().map(|line| format!("          {line}"));
    Ok(format!("{key}!vault |\n{}\n", lines.join("\n")))
}
