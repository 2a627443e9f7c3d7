//! `mount`: a file system, in fstab and mounted.

use super::common::{given, text_file, with_entry};
use crate::prelude::*;
use kspray_data::secrets;
use kspray_host::platform::facts::MountEntry;
use kspray_host::{Expansion, text};

choices! {
    pub enum State {
        Mounted = "mounted",
        Present = "present",
        Ephemeral = "ephemeral",
        Remounted = "remounted",
        Unmounted = "unmounted",
        Absent = "absent",
        AbsentFromFstab = "absent_from_fstab",
    }
}

options! {
    /// Mounts file systems and keeps their lines in fstab.
    pub struct Mount {
        /// The mount point.
        path | name: HostPath,
        /// The device or other source.
        src: Option<String>,
        /// The file system's type.
        fstype: Option<String>,
        /// Mount options, with commas between them.
        opts: Option<String>,
        /// Keep the options out of the output.
        opts_no_log: bool = false,
        /// `present` and `absent_from_fstab` only edit fstab; `ephemeral`, `remounted` and `unmounted` never do.
        state: State,
        /// The fifth field of fstab.
        dump: String = "0",
        /// The sixth field of fstab.
        passno: String = "0",
        /// Mount it at boot. Otherwise `noauto` is added.
        boot: bool = true,
        /// The file to edit.
        fstab: HostPath = "/etc/fstab",
        /// Keep a dated copy of fstab.
        backup: bool = false,
    }
}

impl Mount {
    fn options(&self) -> String {
        let options = given(&self.opts).unwrap_or("defaults");
        let needs_noauto = !self.boot && !options.split(',').any(|option| option == "noauto");
        format!("{options}{}", if needs_noauto { ",noauto" } else { "" })
    }

    fn entry(&self, path: &str) -> Result<MountEntry> {
        let needed = |name, value| {
            given(value)
                .map(String::from)
                .attempt(|| format!("`{name}` is needed with `state: {}`", self.state.as_str()))
        };
        Ok(MountEntry {
            device: needed("src", &self.src)?,
            path: path.into(),
            fstype: needed("fstype", &self.fstype)?,
            options: self.options(),
            dump: self.dump.clone(),
            passno: self.passno.clone(),
        })
    }

    /// The new fstab, if it differs. Swap areas share a path, so their source tells them apart.
    fn edited(&self, fstab: &str, path: &str, wanted: Option<&MountEntry>) -> Option<String> {
        let is_ours = |entry: &MountEntry| {
            let is_other_swap = entry.fstype == "swap"
                && given(&self.src).is_some_and(|source| source != entry.device);
            entry.path.trim_end_matches('/') == path.trim_end_matches('/') && !is_other_swap
        };
        let ours = |line: &str| MountEntry::parse(line).filter(is_ours);
        let current: Vec<_> = fstab.lines().filter_map(ours).collect();
        if current.iter().eq(wanted) {
            return None;
        }
        let keep = |line: &str| ours(line).is_none().then(|| line.into());
        Some(with_entry(fstab, wanted.map(MountEntry::line), keep))
    }
}

fn mounting(entry: &MountEntry) -> Program {
    Program::new("mount")
        .args(["-t", &entry.fstype, "-o", &entry.options])
        .args(["--", &entry.device, &entry.path])
}

fn remounting(path: &str, options: Option<&str>) -> Program {
    let options = match options {
        None | Some("defaults") => "remount".into(),
        Some(options) => format!("remount,{options}"),
    };
    Program::new("mount").args(["-o", &options, "--", path])
}

built_in!(Mount);

impl Planned for Mount {
    const ABOUT: About = About::new(
        "ansible.posix.mount",
        "path: /data\nsrc: /dev/sdb1\nfstype: ext4\nstate: mounted",
    )
    .manner(Manner::Probes)
    .for_linux();
    type Probe = (Look, Expansion, Query<Option<String>>, Content);

    fn probe(&self) -> Self::Probe {
        (
            text_file(&self.fstab),
            Expansion(self.path.clone()),
            tools::real_path(&self.path),
            Content::of("/proc/mounts"),
        )
    }

    fn plan(&self, (fstab, path, real_path, table): Seen<Self>) -> Result<Plan> {
        given(&self.opts)
            .filter(|_| self.opts_no_log)
            .inspect(|options| secrets::register(options));
        let (path, table) = (&*path, text(&table.unwrap_or_default()));
        let mut mounts = table.lines().rev().filter_map(MountEntry::parse);
        let mounted = mounts.find(|entry| Some(&entry.path) == real_path.as_ref());
        let entry = match self.state {
            State::Mounted | State::Present | State::Ephemeral => Some(self.entry(path)?),
            _ => None,
        };
        let new_fstab = match self.state {
            State::Ephemeral | State::Remounted | State::Unmounted => None,
            _ => self.edited(fstab.text()?, path, entry.as_ref()),
        };
        let mut plan = Plan::reporting(super::common::without_nulls(map! {
            "name" => path, "src" => self.src.clone(), "fstype" => self.fstype.clone(), "opts" => self.options(),
            "dump" => &self.dump, "passno" => &self.passno, "fstab" => &fstab.path,
            "boot" => if self.boot { "yes" } else { "no" }, "backup_file" => "",
        }));
        let unmounting = Program::new("umount").args(["--", path]);
        // Mounting comes before the edit, so that a line that would stop the next boot never reaches fstab.
        match (self.state, &entry, &mounted) {
            (State::Mounted | State::Ephemeral, Some(entry), None) if entry.fstype != "swap" => {
                if real_path.is_none() {
                    plan.run(Program::new("mkdir").args(["-p", "--", path]));
                }
                plan.run(mounting(entry));
            }
            (State::Mounted, Some(entry), Some(_)) if new_fstab.is_some() => {
                let mut entries = fstab.text()?.lines().filter_map(MountEntry::parse);
                let old = entries.find(|old| old.path == entry.path);
                // A remount cannot change the source, nor NFS's options.
                if old.is_some_and(|old| {
                    old.fstype != entry.fstype
                        || entry.fstype.starts_with("nfs") && old.options != entry.options
                }) {
                    plan.run(unmounting);
                    plan.run(mounting(entry));
                } else {
                    plan.run(remounting(path, Some(&entry.options)));
                }
            }
            (State::Ephemeral, Some(entry), Some(MountEntry { device, .. })) => {
                let is_comparable = device.starts_with("/dev/")
                    == entry.device.starts_with("/dev/")
                    && !device.starts_with("/dev/loop");
                if is_comparable && *device != entry.device {
                    bail!("{path} is already mounted from another source, {device}");
                }
                plan.run(remounting(path, Some(&entry.options)));
            }
            (State::Remounted, _, Some(_)) => plan.run(remounting(path, given(&self.opts))),
            (State::Remounted, _, None) => {
                plan.run(Program::new("mount").args(["-T", &fstab.path, "--", path]))
            }
            (State::Unmounted, _, Some(_)) => plan.run(unmounting),
            (State::Absent, _, Some(_)) if new_fstab.is_some() => plan.run(unmounting),
            _ => {}
        }
        if let Some(content) = new_fstab {
            let write = Write::new(&fstab, content).backup(self.backup);
            plan.write(write.make_parents(true))?;
            if self.state == State::Absent && real_path.is_some() && path.starts_with('/') {
                plan.run(Program::new("rmdir").arg(path));
            }
        }
        Ok(plan)
    }
}
