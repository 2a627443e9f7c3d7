//! Plugins that Ansible would run on the controller, and kspray cannot.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use kspray_data::files::{self, shown};
use kspray_data::{Error, Map, Result, Value};

/// Built-in modules that get their files from Ansible's own action plugin. A project's module of
/// such a name would get the controller's paths.
pub const NEED_THEIR_ACTION: [&str; 7] = [
    "assemble",
    "copy",
    "fetch",
    "script",
    "template",
    "unarchive",
    "uri",
];

const SKIP_SETTING: &str = "KSPRAY_SKIP_CALLBACKS";

pub fn refusal(name: &str, action: &str) -> Error {
    Error::new(format!(
        "`{name}` is an action plugin ({action}), which kspray cannot run"
    ))
    .hint("write its work as tasks, or as a module in library/")
}

/// Whether, going by its documentation, the plugin has nothing to do for these arguments. One that
/// is still a template is judged again once it is rendered.
pub fn is_idle(package: &str, name: &str, arguments: &Map, complete: bool) -> bool {
    let is_open = |value: &Value| value.as_text().is_some_and(|text| text.is_template());
    let lacks = |option| {
        arguments
            .get(option)
            .is_none_or(|it| it.is_null() || is_open(it))
    };
    let collection = package.trim_start_matches("ansible_collections.");
    match (collection.trim_end_matches(".plugins.modules"), name) {
        ("ansible.posix", "patch") => {
            let given = arguments.get("remote_src");
            given.map_or(!complete, |it| is_open(it) || it.to_bool() == Some(true))
        }
        ("kubernetes.core", _) => lacks("template") && lacks("local_path"),
        _ => false,
    }
}

/// Refuses the plugins in these folders that Ansible would run without being asked.
pub fn refuse_callbacks(folders: &[PathBuf]) -> Result<()> {
    static WAITS_TO_BE_ASKED: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"NEEDS_(ENABLED|WHITELIST)\s*=\s*True|CALLBACK_TYPE\s*=\s*['"]stdout"#;
        Regex::new(pattern).expect("valid")
    });
    let skipped = std::env::var(SKIP_SETTING).unwrap_or_default();
    let refusal = |file: &Path| {
        let name = file.file_name()?.to_str()?.strip_suffix(".py")?;
        let source = std::fs::read_to_string(file).ok()?;
        let is_plugin = source.contains("CallbackModule");
        let is_skipped = skipped.split(',').any(|it| it.trim() == name);
        (is_plugin && !is_skipped && !WAITS_TO_BE_ASKED.is_match(&source)).then(|| {
            Error::parse(format!(
                "kspray cannot run the callback plugin `{name}` ({})",
                shown(file)
            ))
            .hint(format!("set {SKIP_SETTING}={name} to run without it"))
        })
    };
    let all = folders
        .iter()
        .flat_map(|folder| files::list(folder).unwrap_or_default());
    Error::all(all.filter_map(|file| refusal(&file)))
}
