//! Programs that tests need. Those of slow tests are installed when the machine lacks them.

use std::path::Path;
use std::process::Command;
use std::sync::Mutex;

use super::Run;

/// The Python with ansible-core that `lab/setup test` installs.
pub const PYTHON: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/target/ansible-core/bin/python"
);

static INSTALLING: Mutex<()> = Mutex::new(());

fn has(program: &str, path: &str) -> bool {
    std::env::split_paths(path).any(|folder| folder.join(program).is_file())
}

/// A `PATH` that finds `program`, which comes with pip's `package`.
pub fn from_pip(program: &str, package: &str) -> String {
    let _turn = INSTALLING.lock();
    let environment = Path::new(env!("CARGO_TARGET_TMPDIR")).join("python-tools");
    let path = format!(
        "{}:{}/bin",
        std::env::var("PATH").unwrap(),
        environment.display()
    );
    if !has(program, &path) {
        Run::of(
            Command::new("python3")
                .args(["-m", "venv"])
                .arg(&environment),
        )
        .succeeds();
        Run::of(Command::new(environment.join("bin/pip")).args(["install", "--quiet", package]))
            .succeeds();
    }
    path
}

/// The package has the program's name.
pub fn from_apt(program: &str) {
    let _turn = INSTALLING.lock();
    if !has(program, &std::env::var("PATH").unwrap()) {
        Run::of(Command::new("apt-get").args([
            "install",
            "--yes",
            "--no-install-recommends",
            program,
        ]))
        .succeeds();
    }
}

/// A `PATH` that finds `program`, from conda-forge's package of that name.
pub fn from_conda(program: &str) -> String {
    let _turn = INSTALLING.lock();
    let environment = Path::new(env!("CARGO_TARGET_TMPDIR")).join(program);
    let path = format!(
        "{}:{}/bin",
        std::env::var("PATH").unwrap(),
        environment.display()
    );
    if !has(program, &path) {
        Run::of(
            Command::new("micromamba")
                .args([
                    "create",
                    "--yes",
                    "--channel",
                    "conda-forge",
                    program,
                    "--prefix",
                ])
                .arg(&environment),
        )
        .succeeds();
    }
    path
}
