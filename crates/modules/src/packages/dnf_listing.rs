//! Reads what dnf prints: its tables, lists and complaints.

use itertools::Itertools;

use crate::prelude::*;
use kspray_host::text;

/// The packages that no repository has, in the words that playbooks look for.
pub fn failures(printed: &str) -> Vec<String> {
    let names = (printed.lines()).filter_map(|line| line.strip_prefix("No match for argument: "));
    (names.map(|name| format!("No package {name} available."))).collect()
}

/// The `results` that the table of a transaction foretells. A row may wrap, so its words are counted.
pub fn planned(printed: &str) -> Vec<String> {
    let (mut results, mut verb, mut row) = (Vec::new(), None, Vec::new());
    let is_note = |line: &str| line.trim_start().starts_with("replacing");
    for line in printed.lines().filter(|line| !is_note(line)) {
        if !line.starts_with(' ') {
            row.clear();
            verb = match line.split([' ', ':']).next() {
                Some("Installing" | "Upgrading" | "Downgrading") => Some("Installed"),
                Some("Removing") => Some("Removed"),
                _ => None,
            };
        } else if let Some(verb) = verb {
            row.extend(line.split_whitespace());
            if let [name, arch, version, _repository, _size, _unit] = row[..] {
                let version = version.trim_start_matches("0:");
                results.push(format!("{verb}: {name}-{version}.{arch}"));
                row.clear();
            }
        }
    }
    results
}

pub async fn list(
    context: &Context,
    manager: Program,
    what: &str,
    is_dnf5: bool,
) -> Result<Outcome> {
    let format = "%{name} %{epoch} %{version} %{release} %{arch} %{repoid}\n";
    let repoquery = manager.clone().args(["-q", "repoquery", "--qf", format]);
    let query = |selection: &str| repoquery.arg(selection);
    let program = match what {
        "repos" | "repositories" => manager.args(["-q", "repolist"]),
        "installed" | "available" | "upgrades" => query(&format!("--{what}")),
        "updates" => query("--upgrades"),
        name => query(crate::system::common::not_an_option("list", name)?),
    };
    let printed = text(&program.run(context).await?.stdout);
    let describe = |line: &str| {
        if matches!(what, "repos" | "repositories") && !line.starts_with("repo id") {
            return Some(map! { "repoid" => line.split(' ').next()?, "state" => "enabled" });
        }
        let (name, epoch, version, release, arch, repo) = line.split(' ').collect_tuple()?;
        let full = match (is_dnf5, epoch) {
            (false, _) => format!("{epoch}:{name}-{version}-{release}.{arch}"),
            (true, "0") => format!("{name}-{version}-{release}.{arch}"),
            (true, _) => format!("{name}-{epoch}:{version}-{release}.{arch}"),
        };
        Some(map! {
            "name" => name, "epoch" => epoch, "version" => version, "release" => release, "arch" => arch, "repo" => repo,
            "nevra" => &full, "envra" => &full,
            "yumstate" => if repo == "@System" { "installed" } else { "available" },
        })
    };
    let results = printed.lines().filter_map(describe).collect_vec();
    let mut fields = map! { "msg" => "", "results" => results };
    if is_dnf5 {
        fields.insert("rc", 0);
    }
    Ok(Outcome::unchanged(fields))
}
