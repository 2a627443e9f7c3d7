//! `kspray doc`.

use crate::support::Project;

#[test]
fn a_page_has_the_options_and_unknown_names_get_a_suggestion() {
    let project = Project::new();
    project
        .kspray(&["doc", "lineinfile"])
        .succeeds()
        .says("path, dest, destfile, name: path, required")
        .says("state: present | absent, default present");
    project
        .kspray(&["doc", "lineinfil"])
        .exits(1)
        .says("`lineinfile`");
}

#[test]
fn every_example_passes_check() {
    let project = Project::new();
    let list = project.kspray(&["doc"]).succeeds().stdout;
    let example = |line: &str| {
        let page = project
            .kspray(&["doc", line.split(' ').next().unwrap()])
            .succeeds()
            .stdout;
        page.split_once("\nExample\n").unwrap().1.to_owned()
    };
    assert!(list.lines().count() > 50, "{list}");
    let tasks: String = list.lines().map(example).collect();
    project.write("play.yml", format!("- hosts: all\n  tasks:\n{tasks}"));
    project
        .kspray(&["check", "play.yml"])
        .succeeds()
        .says("0 problems");
}

/// `options!` has the compiler insist on it too, but only for a struct that no other crate can name.
#[test]
fn every_option_is_read() {
    let sources = glob::glob(concat!(env!("CARGO_MANIFEST_DIR"), "/crates/*/src/**/*.rs")).unwrap();
    let source: String = sources
        .flatten()
        .flat_map(std::fs::read_to_string)
        .collect();
    let uses = regex::Regex::new(r"\.(?:r#)?(\w+)|(\w+)[,\s]*[,}]").unwrap();
    let found = uses.captures_iter(&source);
    let used: std::collections::HashSet<_> = found
        .filter_map(|it| Some(it.get(1).or(it.get(2))?.as_str()))
        .collect();
    let declared = regex::Regex::new(r"(?ms)^options! \{$.*?^\}").unwrap();
    let field = regex::Regex::new(r#"(?m)^ {8}(?:r#)?(\w+)[\w|" #-]*: (\w+)"#).unwrap();
    let fields: Vec<_> = declared
        .find_iter(&source)
        .flat_map(|it| field.captures_iter(it.as_str()))
        .collect();
    let unread: Vec<_> = fields
        .iter()
        .filter(|it| &it[2] != "Moot" && !used.contains(&it[1]))
        .map(|it| &it[1])
        .collect();
    assert!(fields.len() > 500 && unread.is_empty(), "{unread:?}");
}

#[test]
fn synchronize_refuses_another_way_to_the_host() {
    for option in [
        "dest_port: 2222",
        "private_key: other",
        "rsync_timeout: 5",
        "rsync_path: sudo rsync",
    ] {
        let play = format!(
            "[{{hosts: all, gather_facts: false, tasks: [{{synchronize: {{src: a, dest: b, {option}}}}}]}}]"
        );
        let name = option.split(':').next().unwrap();
        Project::new()
            .play(&play)
            .exits(2)
            .says(&format!("cannot honour this `{name}`"));
    }
}
