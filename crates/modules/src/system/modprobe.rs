//! `modprobe`: a kernel module, now and at boot.

use itertools::Itertools;

use super::common::{Presence, not_an_option, one_line, text_file, words};
use crate::prelude::*;
use kspray_host::text;

choices! {
    pub enum Persistence { Disabled = "disabled", Present = "present", Absent = "absent" }
}

options! {
    /// Loads or unloads a kernel module.
    pub struct Modprobe {
        /// The module.
        name: String,
        /// Whether it is loaded.
        state: Presence = "present",
        /// Its parameters.
        params: String = "",
        /// Whether it is loaded at boot, through /etc/modules-load.d and /etc/modprobe.d.
        persistent: Persistence = "disabled",
    }
}

impl Modprobe {
    /// The kernel takes `-` and `_` for the same.
    fn pattern(&self) -> String {
        self.name.split(['-', '_']).map(regex::escape).join("[-_]")
    }

    fn load_line(&self) -> String {
        format!("^[[:space:]]*{}[[:space:]]*(#.*)?$", self.pattern())
    }

    fn options_line(&self) -> String {
        format!(
            "^[[:space:]]*options[[:space:]]+{}[[:space:]]",
            self.pattern()
        )
    }
}

fn comment_out(plan: &mut Plan, pattern: &str, found: &str) {
    for path in found
        .lines()
        .filter_map(|line| Some(line.split_once(':')?.0))
        .unique()
    {
        plan.shell(
            format!("cannot edit {path}"),
            format!(
                "sed -E -i {} {}",
                quote(&format!("/{pattern}/s/^/#/")),
                quote(path)
            ),
        );
    }
}

built_in!(Modprobe);

impl Planned for Modprobe {
    const ABOUT: About = About::new(
        "community.general.modprobe",
        "name: br_netfilter\npersistent: present",
    )
    .manner(Manner::Probes)
    .for_linux();
    type Probe = (Shell, Option<(Shell, Shell, Look, Look)>);

    fn probe(&self) -> Self::Probe {
        let (name, folder) = (
            &self.name,
            quote(&format!("/sys/module/{}", self.name.replace('-', "_"))),
        );
        let built_in = quote(&format!("/{}\\.ko", self.pattern()));
        let search = |pattern: String, folder| {
            Shell::new(format!(
                "grep -sHE {} /etc/{folder}/*.conf",
                quote(&pattern)
            ))
        };
        let boot = || {
            (
                search(self.load_line(), "modules-load.d"),
                search(self.options_line(), "modprobe.d"),
                text_file(format!("/etc/modules-load.d/{name}.conf")),
                text_file(format!("/etc/modprobe.d/{name}.conf")),
            )
        };
        let is_loaded = format!(
            "[ -d {folder} ] || grep -qsE {built_in} \"/lib/modules/$(uname -r)/modules.builtin\""
        );
        (
            Shell::new(is_loaded),
            (self.persistent != Persistence::Disabled).then(boot),
        )
    }

    fn plan(&self, (loaded, boot): Seen<Self>) -> Result<Plan> {
        let (name, params) = (
            not_an_option("name", &self.name)?,
            one_line("params", &self.params)?,
        );
        if name.contains('/') {
            bail!("`{name}` is not the name of a kernel module");
        }
        let mut plan = Plan::reporting(
            map! { "name" => name, "params" => params, "state" => self.state.as_str() },
        );
        match (self.state, loaded.status == 0) {
            (Presence::Present, false) => plan.run(
                Program::new("modprobe")
                    .arg(name)
                    .args(words("params", Some(params))?),
            ),
            (Presence::Absent, true) => plan.run(Program::new("modprobe").args(["-r", name])),
            _ => {}
        }
        let Some((loads, options, load_file, options_file)) = boot else {
            return Ok(plan);
        };
        let (loads, options) = (text(&loads.stdout), text(&options.stdout));
        if self.persistent == Persistence::Absent {
            comment_out(&mut plan, &self.load_line(), &loads);
            comment_out(&mut plan, &self.options_line(), &options);
            return Ok(plan);
        }
        // These files may also name other modules.
        let replacing =
            |file: &Found, is_ours: &dyn Fn(&str) -> bool, line: String| -> Result<String> {
                Ok(super::common::joined(
                    file.text()?
                        .lines()
                        .filter(|line| !is_ours(line))
                        .chain([&*line]),
                ))
            };
        if loads.is_empty() {
            let content = replacing(
                &load_file,
                &|line| line.trim_start_matches('#') == name,
                name.into(),
            )?;
            plan.write(Write::new(&load_file, content).make_parents(true))?;
        }
        let current = options
            .lines()
            .filter_map(|line| line.split_once(':'))
            .flat_map(|(_, line)| line.split_whitespace().skip(2));
        if !params.is_empty() && !current.sorted().eq(params.split_whitespace().sorted()) {
            comment_out(&mut plan, &self.options_line(), &options);
            let is_ours = |line: &str| line.split_whitespace().take(2).eq(["options", name]);
            let content = replacing(&options_file, &is_ours, format!("options {name} {params}"))?;
            plan.write(Write::new(&options_file, content).make_parents(true))?;
        }
        Ok(plan)
    }
}
