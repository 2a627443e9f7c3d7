//! Ansible's callback settings: which of kspray's reporters they mean, and which plugins in Python.

use itertools::Itertools;

use crate::report::{Callback, Format, Options};
use kspray_data::{Map, settings};
use kspray_python::{Choice, Plugins};

/// Names callbacks that are not to run, separated by commas.
pub const SKIPPED: &str = "KSPRAY_SKIP_CALLBACKS";

/// Sets `report` up for those that are built in, and gives the others.
pub fn choose(config: &Map, plugins: &Plugins, report: &mut Options) -> Vec<Choice> {
    report.results_as_yaml = settings::CALLBACK_RESULT_FORMAT.value(config) == "yaml";
    let is_a_run = !report.is_silent && !report.only_messages;
    if !is_a_run
        || report.ad_hoc.is_some() && !settings::DEFAULT_LOAD_CALLBACK_PLUGINS.is_on(config)
    {
        return Vec::new();
    }
    let choice = |is_stdout, is_enabled| {
        move |name| Choice {
            name,
            is_stdout,
            is_enabled,
        }
    };
    // `--output` wins over the setting.
    let on_stdout = settings::DEFAULT_STDOUT_CALLBACK
        .get(config)
        .filter(|_| report.format == Format::Auto);
    let enabled = settings::CALLBACKS_ENABLED.value(config);
    let skipped = std::env::var(SKIPPED).unwrap_or_default();
    let unasked = plugins.unasked_callbacks();
    let foreign = (on_stdout.into_iter().map(choice(true, true)))
        .chain(enabled.into_iter().map(choice(false, true)))
        .chain(unasked.into_iter().map(choice(false, false)))
        .unique_by(|choice| choice.name.clone())
        .filter(|choice| !skipped.split(',').any(|name| name.trim() == choice.name))
        .filter(|choice| plugins.has_own_callback(&choice.name) || !take_over(choice, report))
        .collect_vec();
    report.has_plugins = !foreign.is_empty();
    if foreign.iter().any(|choice| choice.is_stdout) {
        report.callback = Some(Callback::Plugin);
    }
    foreign
}

/// Says whether kspray has this callback itself.
fn take_over(choice: &Choice, report: &mut Options) -> bool {
    // Ansible passes over such a callback too, unless it is the one for stdout.
    let mut print_as = |callback| {
        if choice.is_stdout {
            report.callback = Some(callback);
        }
    };
    match without_collection(&choice.name) {
        "json" => print_as(Callback::Json),
        "minimal" => print_as(Callback::Minimal),
        "oneline" => print_as(Callback::Oneline),
        "yaml" => report.results_as_yaml |= choice.is_stdout,
        "junit" => report.junit_callback = true,
        "profile_tasks" | "profile_roles" | "timer" => report.profile = true,
        "default" => {}
        _ => return false,
    }
    true
}

fn without_collection(name: &str) -> &str {
    ["ansible.builtin.", "ansible.posix.", "community.general."]
        .iter()
        .find_map(|collection| name.strip_prefix(collection))
        .unwrap_or(name)
}
