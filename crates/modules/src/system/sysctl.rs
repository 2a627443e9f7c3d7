//! `sysctl`: a kernel parameter, in a file and in the running kernel.

use super::common::{Presence, given, not_an_option, one_line, text_file, with_entry};
use crate::prelude::*;
use kspray_host::text;

options! {
    /// Sets a kernel parameter in a sysctl file, and in the running kernel.
    pub struct Sysctl {
        /// The parameter, such as net.ipv4.ip_forward.
        name | key: String,
        /// Its value. A boolean stands for 1 or 0.
        value | val: Option<String>,
        /// Whether the file should have it.
        state: Presence = "present",
        /// The file.
        sysctl_file: HostPath = "/etc/sysctl.conf",
        /// Load the file with `sysctl -p` if it changed, or if the kernel has another value.
        reload: bool = true,
        /// Also give this one value straight to the kernel.
        sysctl_set: bool = false,
        /// Accept a parameter that the kernel does not know.
        ignoreerrors: bool = false,
    }
}

fn is_same(one: &str, other: &str) -> bool {
    one.split_whitespace().eq(other.split_whitespace())
}

/// As Ansible writes a line, so that both leave the same file.
fn tidied(line: &str) -> String {
    match line.trim().split_once('=') {
        Some((name, value)) if !name.starts_with(['#', ';']) => {
            format!("{}={}", name.trim(), value.trim())
        }
        _ => line.trim().into(),
    }
}

/// With the first line for `name` set to `value` and the others gone, unless that is already so.
fn edited(file: &str, name: &str, value: Option<&str>) -> Option<String> {
    let value_in = |line: &str| {
        line.split_once('=')
            .filter(|(key, _)| key.trim() == name)
            .map(|(_, value)| value.to_owned())
    };
    let current: Vec<_> = file.lines().filter_map(value_in).collect();
    if current.is_empty() == value.is_none()
        && current.iter().all(|current| Some(current.trim()) == value)
    {
        return None;
    }
    let entry = value.map(|value| format!("{name}={value}"));
    let keep = |line: &str| value_in(line).is_none().then(|| tidied(line));
    Some(with_entry(file, entry, keep))
}

impl Sysctl {
    /// With dots between its parts, a slash stands for a dot, as in a VLAN's name.
    fn kernel_path(&self) -> String {
        let name = self.name.trim();
        let is_dotted = name.chars().find(|c| matches!(c, '.' | '/')) == Some('.');
        if !is_dotted {
            return format!("/proc/sys/{name}");
        }
        let parts = name.split('.').map(|part| part.replace('/', "."));
        format!("/proc/sys/{}", itertools::join(parts, "/"))
    }

    fn wanted(&self) -> Result<Option<&str>> {
        if self.state == Presence::Absent {
            return Ok(None);
        }
        let value = given(&self.value)
            .map(str::trim)
            .filter(|it| !it.is_empty());
        let value = value.attempt(|| "`value` is needed with `state: present`")?;
        Ok(Some(match Value::from(value).to_bool() {
            Some(true) => "1",
            Some(false) => "0",
            None => one_line("value", value)?,
        }))
    }
}

built_in!(Sysctl);

impl Planned for Sysctl {
    const ABOUT: About = About::new(
        "ansible.posix.sysctl",
        "name: net.ipv4.ip_forward\nvalue: 1\nsysctl_set: true",
    )
    .manner(Manner::Probes)
    .for_linux();
    type Probe = (Look, Query<Option<Vec<u8>>>);

    fn probe(&self) -> Self::Probe {
        let in_kernel = tools::content(&self.kernel_path());
        (text_file(&self.sysctl_file), in_kernel)
    }

    fn plan(&self, (file, kernel): Seen<Self>) -> Result<Plan> {
        let (name, wanted) = (not_an_option("name", self.name.trim())?, self.wanted()?);
        if self.kernel_path().split('/').any(|part| part == "..") {
            bail!("`{name}` is not the name of a kernel parameter");
        }
        let mut plan = Plan::new();
        let pending = wanted.filter(|wanted| match &kernel {
            Some(value) => !is_same(&text(value), wanted),
            None => !self.ignoreerrors,
        });
        // The kernel goes first, so that a value that it refuses never reaches the file.
        if let Some(value) = pending.filter(|_| self.sysctl_set) {
            let attempt = format!("cannot set {name} to {value}");
            plan.add(tools::tell_kernel(attempt, &self.kernel_path(), value));
        }
        let content = edited(file.text()?, name, wanted);
        let needs_loading = content.is_some() || pending.is_some() && !self.sysctl_set;
        if let Some(content) = content {
            plan.write(Write::new(&file, content))?;
        }
        if self.reload && needs_loading {
            let sysctl = Program::new("sysctl").arg_if(self.ignoreerrors, "-e");
            plan.run(sysctl.args(["-p", &file.path]));
        }
        Ok(plan)
    }
}
