//! Finds a Python on the controller that has ansible-core.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use itertools::Itertools;

use kspray_data::{Error, Result};

/// Names the Python to use, in place of the search.
const CHOICE: &str = "KSPRAY_PYTHON";

/// A program of ansible-core. Links to kspray by that name are passed over.
const LANDMARK: &str = "ansible-config";

const PROBE: &str = "import json, os, sys, ansible.release as release
print(json.dumps({
    'python': sys.executable,
    'package': os.path.dirname(release.__file__),
    'version': release.__version__,
    'site': [folder for folder in sys.path if folder],
}))";

#[derive(Debug, serde::Deserialize)]
pub struct Installation {
    pub python: PathBuf,
    /// The folder of the `ansible` package, which holds `module_utils` and `modules`.
    pub package: PathBuf,
    /// Of ansible-core.
    pub version: String,
    /// Python's module search path.
    site: Vec<PathBuf>,
}

impl Installation {
    /// The `ansible_collections` folders of Python packages, such as `ansible`.
    /// Ansible searches them after `collections_path`.
    pub fn collections(&self) -> impl Iterator<Item = PathBuf> {
        let folders = self
            .site
            .iter()
            .map(|folder| folder.join("ansible_collections"));
        folders.filter(|folder| folder.is_dir())
    }
}

/// Searched for once, at the first call, which starts Python. The error says what to install.
pub fn installation() -> Result<&'static Installation> {
    static FOUND: LazyLock<Result<Installation>> = LazyLock::new(search);
    FOUND.as_ref().map_err(Error::clone)
}

fn search() -> Result<Installation> {
    let pythons = match std::env::var_os(CHOICE) {
        Some(chosen) => vec![PathBuf::from(chosen)],
        None => on_path(LANDMARK)
            .filter(|path| !is_binary(path))
            .flat_map(|script| interpreters(&script))
            .chain(on_path("python3"))
            .unique()
            .collect(),
    };
    pythons.iter().find_map(|python| probe(python)).ok_or_else(|| {
        let error = if pythons.is_empty() {
            Error::new("Python was not found on the controller")
        } else {
            Error::new("no Python with ansible-core was found on the controller")
                .note(format!("tried {}", pythons.iter().map(|python| python.display()).join(", ")))
        };
        error.hint(format!(
            "install Python 3 and Ansible (`pipx install --include-deps ansible`), or set {CHOICE} to a Python that has ansible-core"
        ))
    })
}

fn is_binary(path: &Path) -> bool {
    let mut start = [0; 2];
    let read = std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start));
    read.is_err() || start != *b"#!"
}

fn on_path(name: &str) -> impl Iterator<Item = PathBuf> {
    let folders =
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect_vec();
    folders
        .into_iter()
        .filter(|folder| folder.is_absolute())
        .map(move |folder| folder.join(name))
        .filter(|path| path.is_file())
}

/// The Python of a script's `#!` line, then that of the virtual environment which holds it.
fn interpreters(script: &Path) -> Vec<PathBuf> {
    let text = std::fs::read_to_string(script).unwrap_or_default();
    let named = text
        .strip_prefix("#!")
        .and_then(|line| line.split_whitespace().next())
        .filter(|program| program.contains("python"))
        .map(PathBuf::from);
    let beside = script
        .canonicalize()
        .ok()
        .map(|script| script.with_file_name("python3"));
    named
        .into_iter()
        .chain(beside)
        .filter(|python| python.is_file())
        .collect()
}

fn probe(python: &Path) -> Option<Installation> {
    // Python imports from its working folder first, and a project may hold a folder named `ansible`.
    let program = if python.components().count() > 1 {
        std::path::absolute(python).ok()?
    } else {
        python.into()
    };
    let output = Command::new(program)
        .args(["-c", PROBE])
        .current_dir("/")
        .stdin(Stdio::null())
        .output()
        .ok()?;
    serde_json::from_slice(&output.stdout).ok()
}
