//! `alternatives`: which of several programs a generic name stands for.

use itertools::Itertools;

use super::common::{given, line_diff, not_an_option};
use crate::prelude::*;
use kspray_host::{failure, text};

choices! {
    pub enum State { Selected = "selected", Present = "present", Auto = "auto", Absent = "absent" }
}

options! {
    pub struct Subcommand {
        /// Its generic name.
        name: String,
        /// Its link.
        link: String,
        /// What the link leads to.
        path: String,
    }
}

options! {
    /// Registers and selects programs with update-alternatives.
    pub struct Alternatives {
        /// The generic name.
        name: String,
        /// The program.
        path: Option<String>,
        /// Its family, on Red Hat's systems.
        family: Option<String>,
        /// The link to it. Debian needs it only for a new name.
        link: Option<String>,
        /// The highest wins in `auto` mode. A new program gets 50.
        priority: Option<i64>,
        /// `present` registers the program, `selected` also chooses it, and `auto` lets priorities choose.
        state: State = "selected",
        /// Further links that follow the choice.
        subcommands | slaves: Option<Vec<Subcommand>>,
    }
}

#[derive(Default)]
struct Group<'a> {
    is_manual: bool,
    current: &'a str,
    link: Option<&'a str>,
    candidates: Vec<Candidate<'a>>,
}

struct Candidate<'a> {
    path: &'a str,
    family: Option<&'a str>,
    priority: Option<i64>,
    subcommands: Vec<(&'a str, &'a str)>,
}

impl<'a> Group<'a> {
    /// Reads `--display`, which Debian and Red Hat word alike.
    fn parse(shown: &'a str) -> Self {
        let mut lines = shown.lines().map(str::trim);
        let mode = lines.next().and_then(|line| line.split_once(" - "));
        let mut group = Self {
            is_manual: mode.is_some_and(|(_, mode)| mode.contains("manual")),
            ..Self::default()
        };
        for line in lines {
            let subcommand = line
                .strip_prefix("slave ")
                .or(line.strip_prefix("follower "));
            if let Some(path) = line.strip_prefix("link currently points to ") {
                group.current = path;
            } else if line.starts_with("link ") && !line.starts_with("link best version") {
                group.link = line.split_once(" is ").map(|(_, link)| link);
            } else if let Some((last, rest)) = group.candidates.last_mut().zip(subcommand) {
                let pair = rest.split_once(": ").filter(|it| it.1.starts_with('/'));
                last.subcommands.extend(pair);
            } else if let Some((path, rest)) =
                line.rsplit_once(" - ").filter(|_| line.starts_with('/'))
            {
                let after = |word: &str| rest.split(' ').skip_while(|own| *own != word).nth(1);
                let priority = after("priority").and_then(|number| number.parse().ok());
                group.candidates.push(Candidate {
                    path,
                    family: after("family"),
                    priority,
                    subcommands: Vec::new(),
                });
            }
        }
        group
    }
}

fn tool() -> Program {
    Program::new("update-alternatives").env("LC_ALL", "C")
}

impl Alternatives {
    fn is_registered_as(&self, known: &Candidate) -> bool {
        let has_subcommands = |wanted: &Vec<Subcommand>| {
            let wanted = wanted.iter().map(|one| (&*one.name, &*one.path)).sorted();
            wanted.eq(known.subcommands.iter().copied().sorted())
        };
        self.priority
            .is_none_or(|priority| known.priority == Some(priority))
            && self.subcommands.as_ref().is_none_or(has_subcommands)
    }
}

built_in!(Alternatives);

impl Planned for Alternatives {
    const ABOUT: About = About::new(
        "community.general.alternatives",
        "name: editor\npath: /usr/bin/vim.basic",
    )
    .one_of(&[&["path", "family"]])
    .for_linux();
    type Probe = (Program, Option<Exists>);

    fn probe(&self) -> Self::Probe {
        let shown = tool().args(["--display", &self.name]);
        (shown, given(&self.path).map(Exists::at))
    }

    fn plan(&self, (shown, has_program): Seen<Self>) -> Result<Plan> {
        if shown.status == 127 {
            return Err(failure("cannot run update-alternatives", &shown));
        }
        let (name, shown) = (not_an_option("name", &self.name)?, text(&shown.stdout));
        let (group, path, family) = (Group::parse(&shown), given(&self.path), given(&self.family));
        let is_ours = |own: &&Candidate| path.map_or(own.family == family, |path| own.path == path);
        let known = group.candidates.iter().find(is_ours);
        let (mut plan, mut done) = (Plan::new(), Vec::new());
        if self.state == State::Absent {
            if let Some(Candidate { path, .. }) = known {
                plan.run(tool().args(["--remove", name, path]));
                done.push(format!("Remove alternative '{path}' from '{name}'."));
            }
        } else if let Some(path) =
            path.filter(|_| !known.is_some_and(|known| self.is_registered_as(known)))
        {
            if has_program == Some(false) {
                bail!("Specified path {path} does not exist");
            }
            let link = given(&self.link)
                .or(group.link)
                .attempt(|| "`link` is needed to register a new name")?;
            let priority = self.priority.or(known.and_then(|known| known.priority));
            let priority = priority.unwrap_or(50).to_string();
            let subcommands = self.subcommands.iter().flatten();
            let slaves = subcommands.flat_map(|one| ["--slave", &one.link, &one.name, &one.path]);
            let install = tool().args(["--install", link, name, path, &priority]);
            plan.run(install.option("--family", family).args(slaves));
            done.push(format!("Install alternative '{path}' for '{name}'."));
        }
        let is_current = known.is_some_and(|known| known.path == group.current);
        let must_select = self.state == State::Selected && !is_current;
        if let Some(choice) = path.or(family).filter(|_| must_select) {
            plan.run(tool().args(["--set", name, choice]));
            plan.diff(line_diff(name, group.current, choice));
            done.push(format!("Set alternative '{choice}' for '{name}'."));
        } else if self.state == State::Auto && group.is_manual {
            plan.run(tool().args(["--auto", name]));
            done.push(format!("Set alternative to auto for '{name}'."));
        }
        plan.field("msg", done.join(" "));
        Ok(plan)
    }
}
