//! `ini_file`: set or remove an option or a section of an INI file.

use std::ops::Range;

use itertools::Itertools;

use super::edit::{self, Presence};
use super::ini_section::{Key, value_of};
use crate::prelude::*;
use kspray_data::python::Encoding;

options! {
    /// Sets or removes an option or a section of an INI file, and leaves the rest as it is.
    pub struct IniFile {
        /// The file.
        path | dest: HostPath,
        /// The section. Without one, the option goes before the first section.
        section: String = "",
        /// Of several sections with that name, use the first that has all of these.
        section_has_values: Vec<Setting>,
        /// The option. Without one, the task is about the whole section.
        option: String = "",
        /// The option's value.
        value: Option<String>,
        /// Several values, each on a line of its own.
        values: Option<Vec<String>>,
        /// Whether the option or section should be there.
        state: Presence = "present",
        /// Replace or remove the option's other values too.
        exclusive: bool = true,
        /// Write no spaces around `=`.
        no_extra_spaces: bool = false,
        /// Leave a line alone that differs only in the spaces around `=`.
        ignore_spaces: bool = false,
        /// Allow an option without `=` and a value.
        allow_no_value: bool = false,
        /// Reuse a line on which the option is commented out.
        modify_inactive_option: bool = true,
        /// Make the file if it is missing.
        create: bool = true,
        /// If `path` is a link, edit what it points to. Otherwise the link is replaced.
        follow: bool = false,
        /// Keep the old file, under a name with the time in it.
        backup: bool = false,
    } + { attributes: Attributes }
}

options! {
    pub struct Setting {
        /// The option.
        option: String,
        /// Its value.
        value: Option<String>,
        /// Its values, any of which will do.
        values: Vec<String>,
    }
}

impl Setting {
    fn values(&self) -> impl Iterator<Item = &str> {
        self.value.iter().chain(&self.values).map(String::as_str)
    }

    fn is_in(&self, lines: &[String]) -> bool {
        let mut present = lines.iter().filter_map(|line| value_of(&self.option, line));
        present.any(|value| {
            self.values().next().is_none() || self.values().any(|wanted| Some(wanted) == value)
        })
    }
}

built_in!(IniFile);

impl Planned for IniFile {
    const ABOUT: About = About::new(
        "community.general.ini_file",
        "path: /etc/dnf/dnf.conf\nsection: main\noption: proxy\nvalue: http://proxy:3128",
    )
    .edits()
    .exclusive(&[&["value", "values"]])
    .manner(Manner::Probes);
    type Probe = (Look, Look);

    fn probe(&self) -> Self::Probe {
        let file = Look::at(&self.path).content().for_setting(&self.attributes);
        let file = if self.follow {
            file.follow_always()
        } else {
            file
        };
        (file, Look::at(&self.path).follow(!self.follow))
    }

    fn plan(&self, (found, other): (Found, Found)) -> Result<Plan> {
        let (named, target) = if self.follow {
            (&other, &found)
        } else {
            (&found, &other)
        };
        let checked = if target.is_directory() {
            target
        } else {
            &found
        };
        edit::require_file(checked, "Destination", self.create)?;
        // As with Ansible, an edit drops the BOM and the CRs, and a new file starts with an empty line.
        let text = Encoding::MarkedUtf8
            .decode(found.bytes())?
            .replace("\r\n", "\n");
        let mut lines = edit::lines(if text.is_empty() { "\n" } else { &text });
        lines.last_mut().map(edit::end_line);
        let before = lines.clone();
        let message = self.edit(&mut lines)?;

        let mut plan = Plan::reporting(
            map! { "msg" => if lines == before { "OK" } else { message }, "path" => &named.path },
        );
        if lines == before && (text.is_empty() || text.ends_with('\n')) {
            plan.set_attributes(&found, &self.attributes);
        } else {
            let content = Encoding::Utf8.encode(&lines.concat())?;
            let write = Write::new(&found, content).modelled_on(target);
            let write = write.attributes(&self.attributes).backup(self.backup);
            plan.write(write.make_parents(true))?;
        }
        plan.describe(named);
        Ok(plan)
    }
}

fn header(line: &str) -> Option<&str> {
    Some(line.strip_prefix('[')?.rsplit_once(']')?.0.trim())
}

impl IniFile {
    /// The lines of the section, from its header on.
    fn find_section(&self, lines: &[String]) -> Option<Range<usize>> {
        let headers = lines.iter().positions(|line| line.starts_with('['));
        let bounds = itertools::chain!([0], headers, [lines.len()]);
        let mut sections = bounds.tuple_windows().map(|(start, end)| start..end);
        let unnamed = sections.next();
        if self.section.is_empty() {
            return unnamed;
        }
        let name = self.section.trim();
        sections.find(|range| {
            let first = &lines[range.start];
            let is_set = |setting: &Setting| setting.is_in(&lines[range.clone()]);
            (header(first) == Some(name) || first.starts_with(&format!("[{name}]")))
                && self.section_has_values.iter().all(is_set)
        })
    }

    fn key<'a>(&self, name: &'a str) -> Key<'a> {
        let separator = if self.no_extra_spaces { "=" } else { " = " };
        Key {
            name,
            separator,
            revives: self.modify_inactive_option,
            ignores_spaces: self.ignore_spaces,
        }
    }

    /// Says what it did, should that be a change.
    fn edit(&self, lines: &mut Vec<String>) -> Result<&'static str> {
        let given = self.value.iter().chain(self.values.iter().flatten());
        let mut values: Vec<Option<&str>> =
            given.unique().map(|value| Some(value.as_str())).collect();
        let (is_present, has_option) = (self.state == Presence::Present, !self.option.is_empty());
        if is_present && self.value.is_none() && self.values.is_none() && !self.allow_no_value {
            bail!(
                "Parameter 'value(s)' must be defined if state=present and allow_no_value=False."
            );
        }
        if is_present && values.is_empty() && self.allow_no_value {
            values.push(None);
        }
        let Some(range) = self.find_section(lines) else {
            if !is_present {
                return Ok("OK");
            }
            return Ok(self.add_section(lines, &values));
        };
        let mut section = lines[range.clone()].to_vec();
        let mut message = "option changed";
        match (is_present, has_option) {
            (true, true) => {
                let exclusive = self.exclusive && !self.allow_no_value;
                if self.key(&self.option).set(&mut section, values, exclusive) {
                    message = "option added";
                }
            }
            (true, false) => {}
            (false, true) => section.retain(|line| {
                !value_of(&self.option, line)
                    .is_some_and(|value| self.exclusive || values.contains(&value))
            }),
            (false, false) => {
                section.clear();
                message = "section removed";
            }
        }
        lines.splice(range, section);
        Ok(message)
    }

    fn add_section(&self, lines: &mut Vec<String>, values: &[Option<&str>]) -> &'static str {
        lines.push(format!("[{}]\n", self.section));
        let settings = self.section_has_values.iter();
        for setting in settings.clone().filter(|it| it.option != self.option) {
            let key = self.key(&setting.option);
            lines.extend(setting.values().map(|value| key.line(Some(value))));
        }
        if self.option.is_empty() {
            return "only section added";
        }
        let required = settings.filter(|it| it.option == self.option && !self.exclusive);
        let required = required.flat_map(Setting::values).map(Some);
        let values = values.iter().copied().chain(required).unique();
        lines.extend(values.map(|value| self.key(&self.option).line(value)));
        "section and option added"
    }
}
