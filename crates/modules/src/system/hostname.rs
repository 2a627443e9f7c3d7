//! `hostname`: the host's name, now and after the next boot.

use super::common::{joined, not_an_option, text_file};
use crate::prelude::*;
use kspray_host::text;

choices! {
    pub enum Strategy { Usual = "systemd" | "debian" | "generic", File = "alpine" | "sles", OpenRc = "openrc", RedHat = "redhat" }
}

options! {
    /// Sets the host's name. It leaves /etc/hosts alone.
    pub struct Hostname {
        /// The name.
        name: String,
        /// Where the name is kept. The default is hostnamectl where it works, and otherwise /etc/hostname.
        r#use: Strategy = "systemd",
    }
}

impl Strategy {
    /// The file, and the variable in it if it holds more than the name.
    fn place(self) -> (&'static str, Option<&'static str>) {
        match self {
            Self::Usual | Self::File => ("/etc/hostname", None),
            Self::OpenRc => ("/etc/conf.d/hostname", Some("hostname=")),
            Self::RedHat => ("/etc/sysconfig/network", Some("HOSTNAME=")),
        }
    }
}

built_in!(Hostname);

impl Module for Hostname {
    const ABOUT: About = About::new("ansible.builtin.hostname", "name: web1").for_linux();

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let name = not_an_option("name", &self.name)?;
        if name.len() > 64 || name.contains(char::is_whitespace) {
            bail!("`{name}` cannot be a host's name, which has at most 64 characters and no space");
        }
        let (path, variable) = self.r#use.place();
        let probe = (
            text_file(path),
            Content::of("/proc/sys/kernel/hostname"),
            tools::has_bus_client("hostnamectl"),
            Program::new("getent").args(["hosts", name]),
        );
        let (file, running, has_hostnamectl, resolved) = context.probe(&probe).await?;
        let running = text(&running.unwrap_or_default());
        let prefix = variable.unwrap_or_default();
        let is_entry = |line: &&str| line.starts_with(prefix) && !line.starts_with('#');
        let entry = file.text()?.lines().find(is_entry).unwrap_or(prefix);
        let stored = entry[prefix.len()..].trim().trim_matches(['"', '\'']);

        let resolved = text(&resolved.stdout);
        let mut names = resolved.split_whitespace().skip(1);
        let first = names.clone().next().unwrap_or(name);
        let fqdn = names.find(|name| name.contains('.')).unwrap_or(first);
        let facts = map! {
            "ansible_hostname" => name.split('.').next(),
            "ansible_nodename" => name,
            "ansible_fqdn" => fqdn,
            "ansible_domain" => fqdn.split_once('.').map_or("", |(_, domain)| domain),
        };
        let mut plan = Plan::reporting(map! { "name" => name, "ansible_facts" => facts });
        let Some(old) = [&*running, stored].into_iter().find(|old| *old != name) else {
            return plan.apply(context).await;
        };
        if self.r#use == Strategy::Usual && has_hostnamectl {
            let hostnamectl = Program::new("hostnamectl").args(["--static", "--transient"]);
            plan.run(hostnamectl.args(["set-hostname", name]));
        } else {
            plan.run(Program::new("hostname").arg(name));
            let lines = file.text()?.lines();
            let kept = lines.filter(|line| variable.is_some() && !is_entry(line));
            let entry =
                variable.map_or(name.into(), |variable| format!("{variable}{}", quote(name)));
            plan.write(Write::new(&file, joined(kept.chain([&*entry]))))?;
        }
        let [before, after] = [old, name].map(|name| format!("hostname = {name}\n"));
        plan.outcome.diffs = vec![Diff::new("", before, after)];
        plan.apply(context).await
    }
}
