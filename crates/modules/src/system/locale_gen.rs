//! `locale_gen`: the locales that glibc has compiled.

use itertools::Itertools;

use super::common::{Presence, joined, text_file};
use crate::prelude::*;
use kspray_host::text;

options! {
    /// Compiles or removes locales, through /etc/locale.gen.
    pub struct LocaleGen {
        /// The locales, such as en_GB.UTF-8.
        name: Vec<String>,
        /// Whether they are compiled.
        state: Presence = "present",
    }
}

/// `locale -a` writes `UTF-8` as `utf8`.
fn normalized(name: &str) -> String {
    match name.split_once('.') {
        Some((language, charset)) => {
            format!("{language}.{}", charset.to_lowercase().replace('-', ""))
        }
        None => name.into(),
    }
}

/// The line without its comment sign, if it lists this locale.
fn entry<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let bare = line.trim_start_matches(['#', ' ']).trim_end();
    let (listed, _charset) = bare.split_whitespace().collect_tuple()?;
    (listed == name).then_some(bare)
}

built_in!(LocaleGen);

impl Planned for LocaleGen {
    const ABOUT: About = About::new(
        "community.general.locale_gen",
        "name: [en_GB.UTF-8, de_DE.UTF-8]",
    )
    .for_linux();
    type Probe = (Look, Program, Program);

    fn probe(&self) -> Self::Probe {
        (
            text_file("/etc/locale.gen"),
            Program::new("locale").arg("-a"),
            Program::new("cat").args([
                "/usr/share/i18n/SUPPORTED",
                "/usr/local/share/i18n/SUPPORTED",
            ]),
        )
    }

    fn plan(&self, (file, compiled, supported): Seen<Self>) -> Result<Plan> {
        if !file.exists() {
            bail!("/etc/locale.gen is missing. Is the package \"locales\" installed?");
        }
        let (compiled, supported) = (text(&compiled.stdout), text(&supported.stdout));
        let mut lines = file.text()?.lines().map(String::from).collect_vec();
        let (is_wanted, mut is_pending) = (self.state == Presence::Present, false);
        for name in &self.name {
            let is_compiled = compiled
                .lines()
                .any(|it| normalized(it) == normalized(name));
            let mut listed = supported.lines().chain(file.text()?.lines());
            let known = listed.find_map(|line| entry(line, name));
            if known.is_none() && !is_compiled {
                bail!(
                    "The following locales you have entered are not available on your system: {name}"
                );
            }
            let Some(known) = known.filter(|_| is_compiled != is_wanted) else {
                continue;
            };
            is_pending = true;
            let new = if is_wanted {
                known.into()
            } else {
                format!("# {known}")
            };
            let is_own = |line: &String| entry(line, name).is_some();
            let own = lines.iter().positions(is_own).collect_vec();
            own.iter().for_each(|index| lines[*index].clone_from(&new));
            lines.extend((own.is_empty() && is_wanted).then_some(new));
        }
        let mut plan = Plan::reporting(
            map! { "name" => self.name.clone(), "mechanism" => "glibc", "ubuntu_mode" => false },
        );
        if is_pending {
            plan.write(Write::new(&file, joined(lines)))?;
            plan.run(Program::new("locale-gen"));
        }
        Ok(plan)
    }
}
