//! The cases in tests/inventory, whose answers `tests/recordings` took from real Ansible.

use crate::support::{Project, Run};

const SINCE_2_19: &str = r#", "profile": "inventory_legacy""#;

fn agrees(cases: &str) {
    let mut differences = String::new();
    for case in format!("\n{cases}").split("\n=== ").skip(1) {
        let mut parts = case.split("\n$ ");
        let mut files = parts.next().unwrap().split("\n--- ");
        let (name, project) = (files.next().unwrap(), Project::new());
        for file in files {
            let (path, content) = file.split_once('\n').unwrap_or((file, ""));
            match path.ends_with(".sh") {
                true => project.write_executable(path, &format!("{content}\n")),
                false => project.write(path, format!("{content}\n")),
            };
        }
        for part in parts {
            let command = part.lines().next().unwrap();
            let recorded = |mark| {
                let lines = part.lines().filter_map(|line| line.strip_prefix(mark));
                itertools::join(lines.map(|line: &str| line.get(1..).unwrap_or("")), "\n")
            };
            let own = |mark| Some(recorded(mark)).filter(|text| !text.is_empty());
            let middle = own("19>").unwrap_or(recorded(">"));
            let oldest = own("18>").unwrap_or(middle.replace(SINCE_2_19, ""));
            for (dialect, expected) in [("2.22", recorded(">")), ("2.19", middle), ("2.18", oldest)]
            {
                let run = Run::of(
                    project
                        .command("sh")
                        .args(["-c", command])
                        .env("PATH", project.path_with_links())
                        .env("KSPRAY_ANSIBLE_VERSION", dialect),
                );
                let actual = match run.code {
                    Some(0) => run
                        .stdout
                        .replace(project.root().to_str().unwrap(), "<work>"),
                    Some(1..=5) => "refused".into(),
                    _ => "crashed".into(),
                };
                if comparable(&actual) != comparable(&expected) {
                    let (actual, stderr) = (comparable(&actual), run.stderr);
                    differences += &format!(
                        "\n{name}, in {dialect}: {command}\n--- Ansible\n{}\n--- kspray\n{actual}\n{stderr}",
                        comparable(&expected)
                    );
                }
            }
        }
    }
    assert!(differences.is_empty(), "{differences}");
}

/// JSON on one line, with its keys in their order.
fn comparable(text: &str) -> String {
    serde_json::from_str::<serde_json::Value>(text)
        .map_or(text.trim_end().into(), |value| value.to_string())
}

#[test]
fn ini() {
    agrees(include_str!("../../inventory/ini.txt"));
}

#[test]
fn other_sources() {
    agrees(include_str!("../../inventory/sources.txt"));
}

#[test]
fn patterns() {
    agrees(include_str!("../../inventory/patterns.txt"));
}
