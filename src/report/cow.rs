//! Headings said by cowsay, for those who ask for it.

use std::process::{Command, Stdio};
use std::sync::OnceLock;

use super::terminal::printable;
use kspray_data::{Map, settings};

/// The program, and the cows to choose from.
static HERD: OnceLock<(String, Vec<String>)> = OnceLock::new();

pub fn choose_cows(config: &Map) {
    let (path, selection) = (settings::ANSIBLE_COW_PATH, settings::ANSIBLE_COW_SELECTION);
    if settings::ANSIBLE_NOCOWS.is_on(config)
        || path.get(config).or(selection.get(config)).is_none()
    {
        return;
    }
    let (program, mut cows) = (path.value(config), vec![selection.value(config)]);
    if cows == ["random"] {
        let accepted = settings::ANSIBLE_COW_ACCEPTLIST.value(config);
        let listed = output(&program, &["-l"]).unwrap_or_default();
        let names = listed.lines().filter(|line| !line.ends_with(':'));
        cows = names
            .flat_map(str::split_whitespace)
            .map(String::from)
            .collect();
        cows.retain(|cow| accepted.is_empty() || accepted.contains(cow));
    }
    HERD.get_or_init(|| (program, cows));
}

pub(super) fn say(title: &str) -> Option<String> {
    let (program, cows) = HERD.get()?;
    let (title, cow) = (printable(title), fastrand::choice(cows)?);
    output(program, &["-W", "60", "-f", cow, &title])
}

fn output(program: &str, arguments: &[&str]) -> Option<String> {
    let done = Command::new(program)
        .args(arguments)
        .stdin(Stdio::null())
        .output()
        .ok()?;
    (done.status.success()).then(|| String::from_utf8_lossy(&done.stdout).into())
}
