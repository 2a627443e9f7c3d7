//! The ways in which a module takes its arguments.

use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::prelude::*;
use kspray_data::files::{self, shown};
use kspray_data::{json, settings};

/// Replaced by the arguments, in a module that holds it.
pub const JSON_MARK: &str = "<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>";

/// What old Python modules hold in place of an import.
pub const IMPORT_MARK: &str = "#<<INCLUDE_ANSIBLE_MODULE_COMMON>>";

pub enum Style {
    /// Built on `ansible.module_utils`. It reads JSON on its stdin.
    Python,
    /// Gets the name of a JSON file.
    Binary,
    Script {
        /// The words of its `#!` line.
        interpreter: Vec<String>,
        takes: Takes,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Takes {
    JsonFile,
    KeyValueFile,
    JsonInItsText,
}

impl Style {
    pub fn of_file(path: &Path) -> Result<Self> {
        static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
            let support = r"ansible\.module_utils|ansible_collections\.\w+\.\w+\.plugins\.module_utils|\.{2,}module_utils";
            Regex::new(&format!(r"(?m)^\s*(from|import)\s+({support})")).expect("a valid pattern")
        });
        let bytes = files::read(path)?;
        if bytes.iter().take(1024).any(|byte| *byte == 0) {
            return Ok(Self::Binary);
        }
        let text = String::from_utf8_lossy(&bytes);
        if IMPORT.is_match(&text) || text.contains(IMPORT_MARK) {
            return Ok(Self::Python);
        }
        let first_line = text.trim_start_matches('\u{feff}').lines().next();
        let line = first_line
            .and_then(|it| it.strip_prefix("#!"))
            .unwrap_or("");
        let interpreter = line.split_whitespace().map(String::from).collect_vec();
        if interpreter.is_empty() {
            let file = shown(path);
            bail!("the module {file} has no `#!` line to name its interpreter");
        }
        let takes = match (text.contains(JSON_MARK), text.contains("WANT_JSON")) {
            (true, _) => Takes::JsonInItsText,
            (_, true) => Takes::JsonFile,
            _ => Takes::KeyValueFile,
        };
        Ok(Self::Script { interpreter, takes })
    }
}

/// The task's arguments, then those that tell a module about the run.
pub fn with_internal(mut arguments: Map, module: &str, context: &Context) -> Map {
    arguments
        .entries_mut()
        .retain(|_, value| *value != Value::Omit);
    let config = context.config();
    arguments.merge(&map! {
        "_ansible_check_mode" => context.check_mode,
        "_ansible_no_log" => context.no_log || settings::DEFAULT_NO_TARGET_SYSLOG.is_on(config),
        "_ansible_debug" => false,
        "_ansible_diff" => context.diff,
        "_ansible_verbosity" => u32::from(context.verbosity),
        "_ansible_version" => context.dialect().version().get("full"),
        "_ansible_module_name" => module,
        "_ansible_syslog_facility" => settings::DEFAULT_SYSLOG_FACILITY.value(config),
        "_ansible_selinux_special_fs" => settings::DEFAULT_SELINUX_SPECIAL_FS.value(config),
        "_ansible_socket" => Value::Null,
        "_ansible_shell_executable" => "/bin/sh",
        "_ansible_keep_remote_files" => false,
    });
    // Older releases of Ansible refuse this one.
    if let Some(text) = settings::TARGET_LOG_INFO.get(config) {
        arguments.insert("_ansible_target_log_info", text);
    }
    arguments
}

pub fn as_json(arguments: Map) -> String {
    json::dump(&arguments.into(), json::ASCII)
}

/// One line that a shell can source.
pub fn as_key_value(arguments: &Map) -> Result<String> {
    let pair = |(key, value): (&Value, &Value)| {
        let key = key.to_string();
        if quote(&key) != key {
            bail!("`{key}` cannot be the name of an option of this module");
        }
        let text = if value.is_null() {
            "None".into()
        } else {
            value.to_string()
        };
        Ok(format!("{key}={} ", quote(&text)))
    };
    arguments.iter().map(pair).collect()
}
