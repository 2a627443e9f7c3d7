//! The README and the manual: their links lead somewhere, and their examples are accepted.

mod generated;
mod walks;

use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::Project;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn pages() -> Vec<(PathBuf, String)> {
    let manual = glob::glob(&format!("{ROOT}/docs/**/*.md"))
        .unwrap()
        .flatten();
    let read = |path: PathBuf| (path.clone(), std::fs::read_to_string(path).unwrap());
    manual
        .chain(
            ["README.md", "CHANGELOG.md", "CONTRIBUTING.md"].map(|name| Path::new(ROOT).join(name)),
        )
        .map(read)
        .collect()
}

fn examples(language: &str) -> Vec<String> {
    let fenced = Regex::new(&format!("(?ms)^```{language}\n(.*?)^```")).unwrap();
    let in_page = |(_, text): &(PathBuf, String)| {
        fenced
            .captures_iter(text)
            .map(|found| found[1].to_owned())
            .collect::<Vec<_>>()
    };
    pages().iter().flat_map(in_page).collect()
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let anchor_of = |heading: &str| {
        let kept = heading
            .trim_start_matches(['#', ' '])
            .replace(' ', "-")
            .to_lowercase();
        kept.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    let text = std::fs::read_to_string(page).unwrap();
    text.lines()
        .any(|line| line.starts_with('#') && anchor_of(line) == anchor)
}

#[test]
fn every_link_leads_to_a_file_and_heading() {
    let link = Regex::new(r"\]\(([\w./-]*)(?:#([\w-]+))?\)").unwrap();
    let mut broken = Vec::new();
    for (page, text) in pages() {
        for found in link.captures_iter(&text) {
            let target = if found[1].is_empty() {
                page.clone()
            } else {
                page.with_file_name(&found[1])
            };
            if !target.exists()
                || found
                    .get(2)
                    .is_some_and(|anchor| !has_heading(&target, anchor.as_str()))
            {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn every_command_has_flags_that_exist() {
    let scripts = examples("sh").join("").replace("\\\n", "");
    let commands: Vec<_> = scripts
        .lines()
        .filter(|line| line.starts_with("kspray "))
        .collect();
    assert!(commands.len() > 10);
    for command in commands {
        let words = shlex::split(command).unwrap();
        let is_own = |word: &&str| !word.starts_with(['|', '>', '<', '&']) && *word != "--";
        let arguments: Vec<_> = words[1..]
            .iter()
            .map(String::as_str)
            .take_while(is_own)
            .collect();
        // The arguments before it are parsed, but nothing runs.
        Project::new()
            .kspray(&[&arguments[..], &["--help"]].concat())
            .succeeds()
            .says("Usage:");
    }
}

#[test]
fn every_playbook_spec_and_inventory_is_accepted() {
    let examples = examples("yaml");
    let inventory = include_str!("../../../src/cli/starter/inventory.yaml");
    for text in &examples {
        let project = Project::new();
        project
            .write("inventory.yaml", inventory)
            .write("example.yaml", text);
        let starts_a_line = |start| text.lines().any(|line| line.starts_with(start));
        if starts_a_line("- hosts:") {
            project
                .kspray(&["check", "example.yaml", "-i", "inventory.yaml"])
                .succeeds();
        } else if starts_a_line("all:") {
            project
                .kspray(&["inventory", "--graph", "-i", "example.yaml"])
                .succeeds();
        } else if starts_a_line("apiVersion: kspray") {
            project
                .kspray(&["check", "--cluster", "example.yaml", "-i", "inventory.yaml"])
                .succeeds();
        }
    }
}

#[test]
fn the_module_that_is_shown_is_the_real_one() {
    let module = include_str!("../../../crates/modules/src/packages/dpkg_selections.rs");
    assert!(examples("rust").contains(&module.into()));
}

#[test]
fn the_book_has_every_page() {
    let summary = std::fs::read_to_string(format!("{ROOT}/docs/SUMMARY.md")).unwrap();
    for page in glob::glob(&format!("{ROOT}/docs/*/*.md"))
        .unwrap()
        .flatten()
    {
        let name = page.strip_prefix(format!("{ROOT}/docs")).unwrap();
        assert!(
            summary.contains(&format!("({})", name.display())),
            "{name:?}"
        );
    }
}

#[test]
fn troubleshooting_quotes_what_kspray_says() {
    let sources = ["src/**/*.rs", "crates/*/src/**/*", "roles/**/*"]
        .map(|pattern| glob::glob(&format!("{ROOT}/{pattern}")).unwrap());
    let source: String = sources
        .into_iter()
        .flatten()
        .flatten()
        .flat_map(std::fs::read_to_string)
        .collect();
    let page = std::fs::read_to_string(format!("{ROOT}/docs/guide/troubleshooting.md")).unwrap();
    let first_cells = page
        .lines()
        .filter_map(|row| row.strip_prefix("| ")?.split(" | ").next());
    let quoted = Vec::from_iter(first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)));
    let unknown = Vec::from_iter(quoted.iter().filter(|words| !source.contains(**words)));
    assert!(quoted.len() > 20 && unknown.is_empty(), "{unknown:?}");
}
