//! `kspray pull`: checks playbooks out with git, and runs one on this machine.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;

use itertools::Itertools;

use crate::report;
use kspray_data::error::Attempt;
use kspray_data::{Error, Result, Value, files, json, map};

#[derive(clap::Args)]
pub struct Args {
    /// In the repository [default: FQDN.yml, HOSTNAME.yml or local.yml]
    #[arg(value_name = "PLAYBOOK")]
    playbooks: Vec<String>,
    /// The repository
    #[arg(short = 'U', long)]
    url: String,
    /// A branch, tag or commit
    #[arg(short = 'C', long, value_name = "REVISION", default_value = "HEAD")]
    checkout: String,
    /// Where to check it out [default: ~/.ansible/pull/FQDN]
    #[arg(short, long, value_name = "FOLDER")]
    directory: Option<PathBuf>,
    /// Run only if the repository has changed
    #[arg(short, long)]
    only_if_changed: bool,
    /// Run also if the repository cannot be fetched
    #[arg(short, long)]
    force: bool,
    /// First wait a random time of up to this long
    #[arg(short, long, value_name = "SECONDS")]
    sleep: Option<u64>,
    /// Delete the checkout afterwards
    #[arg(long)]
    purge: bool,
    /// Fetch the whole history
    #[arg(long)]
    full: bool,
    /// Discard edits in the checkout
    #[arg(long)]
    clean: bool,
    /// Bring submodules to their latest commits
    #[arg(long)]
    track_subs: bool,
    /// Refuse a commit without a good GPG signature
    #[arg(long)]
    verify_commit: bool,
    /// Trust the key of an SSH server that is not yet known
    #[arg(long)]
    accept_host_key: bool,
    /// The key for the repository
    #[arg(long, alias = "key-file", value_name = "FILE")]
    private_key: Option<PathBuf>,
    /// Only git is built in
    #[arg(short, long, value_parser = ["git"], hide = true)]
    module_name: Option<String>,
    /// Keep only the hosts that match this, of those that are this machine
    #[arg(short, long, value_name = "PATTERN")]
    limit: Option<String>,
    #[command(flatten)]
    passed: Passed,
}

/// Each is given to `kspray run` as it is.
#[derive(clap::Args)]
#[command(next_help_heading = "As for `kspray run`")]
struct Passed {
    #[arg(short, long, alias = "inventory-file", value_name = "SOURCE")]
    inventory: Vec<String>,
    #[arg(short, long, value_name = "VARS")]
    extra_vars: Vec<String>,
    #[arg(short, long)]
    tags: Vec<String>,
    #[arg(long, value_name = "TAGS")]
    skip_tags: Vec<String>,
    #[arg(long, value_name = "ID")]
    vault_id: Vec<String>,
    #[arg(long, alias = "vault-pass-file", value_name = "FILE")]
    vault_password_file: Vec<String>,
    #[arg(long, alias = "become-pass-file", value_name = "FILE")]
    become_password_file: Vec<String>,
    #[arg(short = 'M', long, value_name = "FOLDER")]
    module_path: Vec<String>,
    #[arg(long, value_name = "VERSION")]
    ansible_version: Vec<String>,
    #[arg(long)]
    check: bool,
    #[arg(long)]
    diff: bool,
    #[arg(long)]
    flush_cache: bool,
    #[arg(long)]
    list_hosts: bool,
    #[arg(short = 'K', long)]
    ask_become_pass: bool,
    #[arg(short = 'J', long, alias = "ask-vault-pass")]
    ask_vault_password: bool,
    #[arg(short, long, action = clap::ArgAction::Count)]
    verbose: u8,
}

impl Passed {
    fn words(&self) -> Vec<String> {
        let lists = [
            ("inventory", &self.inventory),
            ("extra-vars", &self.extra_vars),
            ("tags", &self.tags),
            ("skip-tags", &self.skip_tags),
            ("vault-id", &self.vault_id),
            ("vault-password-file", &self.vault_password_file),
            ("become-password-file", &self.become_password_file),
            ("module-path", &self.module_path),
            ("ansible-version", &self.ansible_version),
        ];
        let switches = [
            ("check", self.check),
            ("diff", self.diff),
            ("flush-cache", self.flush_cache),
            ("list-hosts", self.list_hosts),
            ("ask-become-pass", self.ask_become_pass),
            ("ask-vault-password", self.ask_vault_password),
        ];
        let valued = lists
            .into_iter()
            .flat_map(|(flag, values)| values.iter().map(move |it| format!("--{flag}={it}")));
        let plain = switches
            .into_iter()
            .filter(|(_, is_on)| *is_on)
            .map(|(flag, _)| format!("--{flag}"));
        valued
            .chain(plain)
            .chain((0..self.verbose).map(|_| "-v".into()))
            .collect()
    }
}

/// This machine's names, the fullest first.
fn own_names() -> Vec<String> {
    let printed = |flags: &[&str]| {
        let output = Command::new("hostname").args(flags).output().ok()?;
        Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    };
    let uname = rustix::system::uname();
    let node = uname.nodename().to_string_lossy().into_owned();
    let mut full = Vec::from_iter(printed(&["-f"]).into_iter().chain([node]));
    full.retain(|it| !it.is_empty());
    let short = full.iter().filter_map(|name| name.split('.').next());
    let all = full.iter().map(String::as_str).chain(short);
    all.unique().map(String::from).collect()
}

/// The checkout's own ansible.cfg counts for the run, so each step is a process of its own.
fn kspray(words: &[&str]) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg0("kspray").args(words);
    Ok(command)
}

impl Args {
    /// Whether the checkout has changed.
    fn fetch(&self, folder: &Path) -> Result<bool> {
        let mut arguments = map! {
            "repo" => &self.url,
            "dest" => folder,
            "version" => &self.checkout,
            "force" => self.clean,
            "track_submodules" => self.track_subs,
            "verify_commit" => self.verify_commit,
            "accept_hostkey" => self.accept_host_key,
            "depth" => (!self.full).then_some(1),
            "key_file" => self.private_key.as_deref(),
        };
        arguments.entries_mut().retain(|_, value| value.is_truthy());
        let arguments = json::dump(&arguments.into(), Default::default());
        let output = kspray(&["exec", "localhost", "-i", "localhost,", "-c", "local"])?
            .args(["-m", "git", "--output", "json", "-a", &arguments])
            .env("KSPRAY_UNDO", "false")
            .stderr(Stdio::inherit())
            .output()?;
        let printed = String::from_utf8_lossy(&output.stdout);
        let mut events = printed.lines().filter_map(|line| json::parse(line).ok());
        let result = events
            .find_map(|event| event.get("result").cloned())
            .unwrap_or_default();
        match output.status.success() {
            true => Ok(result.get("changed").is_some_and(Value::is_truthy)),
            false => Err(Error::new(result.get("msg").cloned().unwrap_or_default())
                .during("cannot fetch the repository")),
        }
    }

    fn playbooks(&self, folder: &Path, names: &[String]) -> Result<Vec<String>> {
        if !self.playbooks.is_empty() {
            let path = |name| folder.join(name).display().to_string();
            return Ok(self.playbooks.iter().map(path).collect());
        }
        let stems = names.iter().map(String::as_str).chain(["local"]);
        let usual = stems.map(|name| format!("{name}.yml")).collect_vec();
        let found = usual.iter().find(|name| folder.join(name).is_file());
        let missing = || super::usage(format!("the repository has none of {}", usual.join(", ")));
        Ok(vec![found.ok_or_else(missing)?.clone()])
    }
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let names = own_names();
    let usual =
        || Path::new("~/.ansible/pull").join(names.first().map_or("localhost", String::as_str));
    let folder = args.directory.clone().unwrap_or_else(usual);
    let folder = files::normalize(&files::expand_home(folder));
    let pause = fastrand::u64(0..=args.sleep.unwrap_or(0));
    std::thread::sleep(Duration::from_secs(pause));
    match args.fetch(&folder) {
        Ok(false) if args.only_if_changed => {
            report::print("Repository has not changed, quitting.\n");
            return Ok(ExitCode::SUCCESS);
        }
        Ok(_) => {}
        Err(error) if args.force => report::print_warning(&error),
        Err(error) => {
            report::print_error(&error);
            return Ok(ExitCode::from(super::launch::FAILED));
        }
    }
    // Every task runs here, so no other host of the inventory may take part.
    let own = format!("localhost,{},127.0.0.1", names.join(","));
    let limit = args
        .limit
        .as_ref()
        .map_or(own.clone(), |limit| format!("{own},&{limit}"));
    let status = kspray(&["run", "--connection=local"])?
        .args(args.playbooks(&folder, &names)?)
        .args(args.passed.words())
        .arg(format!("--limit={limit}"))
        .env("ANSIBLE_HOST_PATTERN_MISMATCH", "ignore")
        .current_dir(&folder)
        .status()
        .attempt(|| format!("cannot run in {}", files::shown(&folder)))?;
    if args.purge {
        std::fs::remove_dir_all(&folder)
            .attempt(|| format!("cannot delete {}", files::shown(&folder)))?;
    }
    let code = status.code().map(|code| code as u8);
    Ok(code.unwrap_or(super::launch::INTERRUPTED).into())
}
