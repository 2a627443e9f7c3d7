//! Real test hosts, started through `lab/lab`. See docs/internals/testing.md.

use std::collections::HashMap;
use std::fs::{self, File};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::process::{self, Command};
use std::sync::atomic::{AtomicU32, Ordering};
use std::{panic, thread};

use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};

use super::{Dialogue, KSPRAY, Project, Run};

pub(super) const LAB: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/lab/lab");

/// A lab ends when it is dropped, or else when the test process does.
pub struct Lab {
    name: String,
    folder: PathBuf,
    /// The controller's working folder. It starts with the lab's inventory.yaml.
    pub project: Project,
}

impl Lab {
    /// Takes the arguments of `lab up`, such as `["a", "b:busybox", "c:node,behind=a"]`.
    #[track_caller]
    pub fn start(hosts: &[&str]) -> Self {
        static STARTED: AtomicU32 = AtomicU32::new(0);
        let owner = process::id().to_string();
        let name = format!("test-{owner}-{}", STARTED.fetch_add(1, Ordering::Relaxed));
        let up = Run::of(
            Command::new(LAB)
                .args(["up", "--owner", &owner, &name])
                .args(hosts),
        );
        let folder = PathBuf::from(up.succeeds().stdout.trim_end());
        let lab = Self {
            name,
            folder,
            project: Project::new(),
        };
        lab.project
            .write("inventory.yaml", lab.read("inventory.yaml"));
        lab
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The controller's home, with `.ssh/id_ed25519` and `.ssh/known_hosts`.
    pub fn home(&self) -> PathBuf {
        self.folder.join("home")
    }

    /// The IPv4 address at which `host` takes SSH logins.
    pub fn address(&self, host: &str) -> String {
        let all: HashMap<String, String> =
            serde_json::from_str(&self.read("addresses.json")).unwrap();
        all[host].clone()
    }

    /// `program`, set to run on the controller in the project's folder.
    pub fn command(&self, program: &str) -> Command {
        let mut command = self.project.command(LAB);
        command.envs(std::env::vars().filter(|(name, _)| name.starts_with("KSPRAY_LAB_")));
        // On a busy machine, a host can take long to answer.
        command.env("ANSIBLE_TIMEOUT", "120");
        command.args(["exec", &self.name, "--", program]);
        command
    }

    /// Real Ansible's `program`, on the project's inventory.yaml.
    pub fn ansible_playbook(&self, program: &str) -> Command {
        let mut command = self.command(program);
        command.env("ANSIBLE_PIPELINING", "1");
        command.env("ANSIBLE_PYTHON_INTERPRETER", "/usr/bin/python3");
        command.args(["-i", "inventory.yaml"]);
        command
    }

    pub fn kspray(&self, args: &[&str]) -> Run {
        Run::of(self.command(KSPRAY).args(args))
    }

    pub fn in_background(&self, args: &[&str]) -> Dialogue {
        let mut command = self.command(KSPRAY);
        command.args(args);
        Dialogue::start(command)
    }

    /// Starts kspray on a terminal of its own. `args` are shell words.
    pub fn on_terminal(&self, args: &str) -> Dialogue {
        let mut command = self.command("script");
        command.args(["-qefc", &format!("exec {KSPRAY} {args}"), "/dev/null"]);
        Dialogue::start(command)
    }

    /// Runs `playbook`, saved as play.yml, on the project's inventory.yaml.
    pub fn play(&self, playbook: &str) -> Run {
        self.play_with(playbook, &[])
    }

    pub fn play_with(&self, playbook: &str, args: &[&str]) -> Run {
        self.project.write("play.yml", playbook);
        self.kspray(&[&["run", "play.yml", "-i", "inventory.yaml"], args].concat())
    }

    /// Runs `script` with `sh -e` as root in `host`, without SSH, and returns its stdout.
    #[track_caller]
    pub fn sh(&self, host: &str, script: &str) -> String {
        self.try_sh(host, script).succeeds().stdout
    }

    pub fn try_sh(&self, host: &str, script: &str) -> Run {
        Run::of(Command::new(LAB).args(["shell", &self.name, host, "--", "sh", "-ec", script]))
    }

    pub fn sshd_log(&self, host: &str) -> String {
        self.read(&format!("hosts/{host}/log/sshd.log"))
    }

    /// One line for each use of sudo.
    pub fn sudo_log(&self, host: &str) -> String {
        self.read(&format!("hosts/{host}/log/sudo.log"))
    }

    /// How many TCP connections the host's SSH server has taken so far.
    pub fn connections(&self, host: &str) -> usize {
        let log = self.sshd_log(host);
        let opens = |line: &&str| {
            line.starts_with("Connection from ") || line.contains("Child connection from ")
        };
        log.lines().filter(opens).count()
    }

    /// Runs `test` on a runtime whose threads are on the controller's network.
    ///
    /// Only the network changes: name hosts by `address`, and take keys from `home`.
    pub fn block_on<T: Send>(&self, test: impl AsyncFnOnce() -> T + Send) -> T {
        let network = File::open(format!("/proc/{}/ns/net", self.read("init.pid")))
            .expect("lab tests run as root, as under `make test`");
        let inside = || {
            move_into_link_name_space(network.as_fd(), Some(LinkNameSpaceType::Network)).unwrap();
            tokio::runtime::Runtime::new().unwrap().block_on(test())
        };
        thread::scope(|scope| scope.spawn(inside).join())
            .unwrap_or_else(|cause| panic::resume_unwind(cause))
    }

    /// A file in the lab's own folder, such as `mirror/cluster.yaml` or `mirror/files.log`.
    pub fn read(&self, name: &str) -> String {
        let path = self.folder.join(name);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        let down = Run::of(Command::new(LAB).args(["down", &self.name]));
        if !thread::panicking() {
            down.succeeds();
        }
    }
}
