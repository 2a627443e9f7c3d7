//! `selinux`: the mode and policy of SELinux.

use itertools::Itertools;

use super::common::{given, joined, not_an_option, text_file, warn_that};
use crate::prelude::*;
use kspray_host::platform::facts::pairs;
use kspray_host::text;

choices! {
    pub enum State { Enforcing = "enforcing", Permissive = "permissive", Disabled = "disabled" }
}

options! {
    /// Sets SELinux's mode and policy. Turning it on or off takes a reboot.
    pub struct Selinux {
        /// The mode.
        state: State,
        /// The policy, such as targeted. It is needed unless the mode is `disabled`.
        policy: Option<String>,
        /// The file that holds both.
        configfile | conf | file: HostPath = "/etc/selinux/config",
        /// Also add or remove the kernel parameter `selinux=0`, with grubby.
        update_kernel_param: bool = false,
    }
}

const ENFORCE: &str = "/sys/fs/selinux/enforce";

fn assign(lines: &mut Vec<String>, name: &str, value: &str) {
    let prefix = format!("{name}=");
    let is_own = |line: &String| line.starts_with(&prefix);
    let own = lines.iter().positions(is_own).collect_vec();
    own.iter()
        .for_each(|index| lines[*index] = format!("{prefix}{value}"));
    lines.extend(own.is_empty().then(|| prefix + value));
}

built_in!(Selinux);

impl Planned for Selinux {
    const ABOUT: About = About::new(
        "ansible.posix.selinux",
        "policy: targeted\nstate: permissive",
    )
    .for_linux();
    type Probe = (Look, Content, Exists, Option<Program>);

    fn probe(&self) -> Self::Probe {
        let policy = given(&self.policy).unwrap_or_default();
        (
            text_file(&self.configfile),
            Content::of(ENFORCE),
            Exists::at(format!("/etc/selinux/{policy}/policy")),
            self.update_kernel_param
                .then(|| Program::new("grubby").arg("--info=ALL")),
        )
    }

    fn plan(&self, (file, enforce, has_policy, kernels): Seen<Self>) -> Result<Plan> {
        if !file.exists() {
            bail!("Unable to find file {}", file.path);
        }
        let (settings, state) = (pairs(file.text()?, '='), self.state.as_str());
        let stored = |name| settings.get(name).copied().unwrap_or_default();
        let is_off = self.state == State::Disabled;
        let policy = given(&self.policy).or(is_off.then(|| stored("SELINUXTYPE")));
        let policy = policy.attempt(|| "Policy is required if state is not 'disabled'")?;
        let running = match enforce.as_deref() {
            None => State::Disabled,
            Some([b'1', ..]) => State::Enforcing,
            Some(_) => State::Permissive,
        };
        let needs_reboot = is_off != (running == State::Disabled);
        let (mut plan, mut done) = (Plan::new(), Vec::new());
        let is_enforcing = running == State::Enforcing;
        if running != State::Disabled && is_enforcing != (self.state == State::Enforcing) {
            let mode = if is_enforcing { "0" } else { "1" };
            let attempt = "cannot change SELinux's mode";
            plan.add(tools::tell_kernel(attempt, ENFORCE, mode));
            let now = if is_off { "permissive" } else { state };
            done.push(format!("SELinux state changed to '{now}'"));
        }
        if needs_reboot {
            warn_that(format!("a reboot is needed for SELinux to be {state}"));
        }
        let mut lines = file.text()?.lines().map(String::from).collect_vec();
        if stored("SELINUXTYPE") != policy {
            if !has_policy {
                bail!("Policy {policy} does not exist in /etc/selinux/");
            }
            assign(&mut lines, "SELINUXTYPE", not_an_option("policy", policy)?);
            done.push(format!(
                "SELinux policy configuration in '{}' changed from '{}' to '{policy}'",
                file.path,
                stored("SELINUXTYPE")
            ));
        }
        if stored("SELINUX") != state {
            assign(&mut lines, "SELINUX", state);
            done.push(format!(
                "Config SELinux state changed from '{}' to '{state}'",
                stored("SELINUX")
            ));
        }
        if !file.text()?.lines().eq(&lines) {
            plan.write(Write::new(&file, joined(lines)))?;
        }
        let kernels = text(&kernels.unwrap_or_default().stdout);
        let differs =
            |line: &str| line.starts_with("args=") && line.contains("selinux=0") != is_off;
        if kernels.lines().any(differs) {
            let flag = if is_off { "--args" } else { "--remove-args" };
            plan.run(Program::new("grubby").args(["--update-kernel=ALL", flag, "selinux=0"]));
        }
        plan.outcome.fields.merge(&map! {
            "msg" => done.join(", "), "configfile" => &file.path, "policy" => policy, "state" => state, "reboot_required" => needs_reboot,
        });
        Ok(plan)
    }
}
