//! A scratch folder in which kspray runs, apart from the user's own settings.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::{KSPRAY, Run};

pub struct Project {
    folder: TempDir,
    home: TempDir,
}

impl Default for Project {
    fn default() -> Self {
        Self::new()
    }
}

impl Project {
    pub fn new() -> Self {
        let scratch = || TempDir::with_prefix("kspray-test-").expect("a scratch folder");
        Self {
            folder: scratch(),
            home: scratch(),
        }
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    /// Writes a file, and the folders that lead to it.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn write_executable(&self, name: &str, content: &str) -> &Self {
        self.write(name, content);
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        match fs::read_to_string(self.path(name)) {
            Ok(text) => text,
            Err(error) => panic!("cannot read {name}: {error}"),
        }
    }

    /// `program`, set to run in this folder with an empty home and a bare environment.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.root())
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap_or_default())
            .env("HOME", self.home.path())
            .env("LANG", "C.UTF-8")
            .env("AWS_EC2_METADATA_DISABLED", "true");
        command
    }

    /// Links kspray under the names of Ansible's programs, and returns a `PATH` that finds them.
    pub fn path_with_links(&self) -> String {
        let folder = self.home.path().join("links");
        if fs::create_dir(&folder).is_ok() {
            for suffix in [
                "",
                "-config",
                "-console",
                "-doc",
                "-galaxy",
                "-inventory",
                "-playbook",
                "-pull",
                "-vault",
            ] {
                std::os::unix::fs::symlink(KSPRAY, folder.join(format!("ansible{suffix}")))
                    .unwrap();
            }
        }
        format!("{}:{}", folder.display(), std::env::var("PATH").unwrap())
    }

    pub fn kspray(&self, args: &[&str]) -> Run {
        Run::of(self.command(KSPRAY).args(args))
    }

    /// Runs `playbook`, saved as play.yml, on a local `localhost`. It must stay in this folder.
    pub fn play(&self, playbook: &str) -> Run {
        self.play_with(playbook, &[])
    }

    pub fn play_with(&self, playbook: &str, args: &[&str]) -> Run {
        self.write("play.yml", playbook)
            .write("local.ini", "localhost ansible_connection=local\n");
        self.kspray(&[&["run", "play.yml", "-i", "local.ini"], args].concat())
    }
}
