//! Ansible's callback settings, as choices among kspray's own reporters.

use crate::report::{Callback, Format, Options};
use kspray_data::{Error, Map, settings, warnings};

pub fn follow_settings(config: &Map, report: &mut Options) {
    report.results_as_yaml =
        settings::CALLBACK_RESULT_FORMAT.get(config).as_deref() == Some("yaml");
    let on_stdout = settings::DEFAULT_STDOUT_CALLBACK.get(config);
    let beside = settings::CALLBACKS_ENABLED.get(config).unwrap_or_default();
    for name in beside.iter().chain(&on_stdout) {
        // Ansible passes over such a callback too, unless it is the one for stdout.
        let has_stdout = Some(name) == on_stdout.as_ref();
        let mut choose = |callback| {
            if has_stdout && report.format == Format::Auto {
                report.callback = Some(callback);
            }
        };
        match without_collection(name) {
            "json" => choose(Callback::Json),
            "minimal" => choose(Callback::Minimal),
            "oneline" => choose(Callback::Oneline),
            "yaml" => report.results_as_yaml |= has_stdout,
            "profile_tasks" | "profile_roles" | "timer" => report.profile = true,
            "default" => {}
            _ => warnings::warn(
                Error::new(format!("the callback `{name}` is not run"))
                    .hint("`--output` chooses how a run is shown"),
            ),
        }
    }
}

fn without_collection(name: &str) -> &str {
    ["ansible.builtin.", "ansible.posix.", "community.general."]
        .iter()
        .find_map(|collection| name.strip_prefix(collection))
        .unwrap_or(name)
}
