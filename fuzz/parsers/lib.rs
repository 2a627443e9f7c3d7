//! What each fuzz target does with its input. tests/it/fuzz.rs drives the same functions without libFuzzer.

use std::sync::Arc;

use kspray_cluster::{Draft, Inputs};
use kspray_data as data;
use kspray_data::vault::{Envelope, Keyring};
use kspray_data::{Map, Source, Text, Value, map, python};
use kspray_host::transport::ssh::KnownHosts;
use kspray_host::transport::ssh::config::{Arguments, Files};
use kspray_modules::foreign::Library;
use kspray_project::inventory::{self, Inventory};
use kspray_project::playbook::{self, Loader, Survey};
use kspray_template::{Dialect, Templar};

fn templar(dialect: Dialect) -> Templar {
    Templar::new(dialect, Keyring::default(), Map::new())
}

/// These hide the look-up functions, so that no input can run a command or open a connection.
fn without_lookups() -> Map {
    map! { "lookup" => Value::Null, "query" => Value::Null, "q" => Value::Null }
}

fn saved(text: &str) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

fn render(template: &str, input: &str) {
    const VARIABLES: &str = include_str!("../../tests/templates/project/group_vars/all.yml");
    static PARSED: std::sync::LazyLock<Value> = std::sync::LazyLock::new(|| {
        data::yaml::parse(Source::keep("all.yml", VARIABLES.into(), false)).unwrap()
    });
    let mut variables = PARSED.as_map().unwrap().clone();
    variables.merge(&without_lookups());
    variables.insert("input", input);
    for dialect in [Dialect::V2_19, Dialect::V2_18] {
        let _ = templar(dialect)
            .scope(Arc::new(variables.clone()))
            .resolve(&Text::from(template).trusted().into());
    }
}

pub fn yaml(text: &str) {
    if let Ok(value) = data::yaml::parse_data(text) {
        let written = data::yaml::dump(&value, &Default::default());
        assert!(
            data::yaml::parse_data(&written).is_ok(),
            "cannot read back {written:?}"
        );
    }
}

pub fn template(text: &str) {
    // Its rounds are slow on purpose.
    if !text.contains("password_hash") {
        render(text, "");
    }
}

/// A pattern, a replacement and a text, one a line.
pub fn regex(text: &str) {
    let mut lines = text.splitn(3, '\n');
    let [pattern, replacement, subject] = std::array::from_fn(|_| lines.next().unwrap_or_default());
    let _ = python::Regex::new(pattern).and_then(|regex| regex.sub(subject, replacement, 0));
}

pub fn jmespath(text: &str) {
    render("{{ nodes | json_query(input) }}", text);
}

pub fn literal(text: &str) {
    python::literal_eval(text);
    python::literal_or_json(text);
}

pub fn key_value(text: &str) {
    let _ = playbook::key_value::split(&text.into());
    playbook::key_value::split_command(&text.into(), &["chdir", "creates"]);
}

pub fn vault(text: &str) {
    let _ = Envelope::parse(text.as_bytes());
}

/// The last line is also used as a host pattern.
pub fn inventory(text: &str) {
    // A plugin would ask a cloud.
    if text.contains("plugin")
        || data::yaml::parse_data(text).is_ok_and(|top| top.get("plugin").is_some())
    {
        return;
    }
    let file = saved(text);
    let options = inventory::Options {
        sources: vec![file.path().display().to_string()],
        layout: kspray_cluster::LAYOUT,
        ..Default::default()
    };
    if let Ok(inventory) =
        Inventory::load_with(&options, &without_lookups(), &templar(Dialect::V2_19))
    {
        let _ = inventory.select(
            text.lines()
                .last()
                .unwrap_or_default()
                .trim_start_matches('#'),
        );
    }
}

pub fn playbook(text: &str) {
    let file = saved(text);
    let options = playbook::Options {
        variables: without_lookups(),
        ..Default::default()
    };
    let loader = Loader::new(
        templar(Dialect::V2_19),
        Box::new(Library::new(
            kspray_cluster::registry(kspray_modules::all()),
            Default::default(),
        )),
        options,
    );
    Survey::of(&loader, &[file.path().display().to_string()]);
}

/// As an ssh_config, and as a known_hosts file.
pub fn ssh_files(text: &str) {
    let lowered = text.to_lowercase().replace(['"', '\'', '\\'], "");
    // They run a command, and read other files.
    if lowered.contains("exec") || lowered.contains("include") {
        return;
    }
    let file = saved(text);
    let path = file.path().to_owned();
    let _ = KnownHosts::default().find([&path], "[web]:2222");
    let _ = Arguments::parse(&text.split(' ').map(String::from).collect::<Vec<_>>());
    let arguments = Arguments::parse(&["-F".into(), path.display().to_string()]).unwrap();
    if let Ok(options) = Files::default().options("web", &arguments) {
        let _ = (
            options.host(),
            options.port(),
            options.seconds("connecttimeout"),
            options.foreign(),
        );
        options
            .words("identityfile")
            .for_each(|name| drop(options.path(name)));
        let _ = options
            .text("proxycommand")
            .map(|line| options.command(line));
    }
}

/// As an ansible.cfg, and as the input of `from_ini`.
pub fn ini(text: &str) {
    let _ = kspray_project::config::read(saved(text).path());
    render("{{ input | community.general.from_ini }}", text);
}

/// As a cluster.yaml, and as an install-config.yaml.
pub fn cluster_spec(text: &str) {
    let (file, templar) = (saved(text), templar(Dialect::V2_19));
    let folder = tempfile::tempdir().unwrap();
    let hosts = folder.path().join("hosts");
    let groups = "[etcd]\nn ip=10.0.0.1\n[kube_control_plane]\nn\n[kube_node]\nn\n";
    std::fs::write(&hosts, groups).unwrap();
    let options = inventory::Options {
        sources: vec![hosts.display().to_string()],
        layout: kspray_cluster::LAYOUT,
        ..Default::default()
    };
    let inventory = Inventory::load_with(&options, &without_lookups(), &templar).unwrap();
    let _ = Inputs::read(
        Some(file.path()),
        &inventory,
        &templar,
        &without_lookups(),
        false,
    )
    .map(|inputs| inputs.describe());
    let _ = Draft::read(file.path(), &templar).map(|draft| draft.to_yaml());
}
