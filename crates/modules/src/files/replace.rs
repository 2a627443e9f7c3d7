//! `replace`: substitute every match of a pattern in a file.

use super::edit;
use super::placement::Care;
use crate::prelude::*;
use kspray_data::python::{Encoding, Flags, Regex};

options! {
    /// Replaces every match of a regular expression in a text file.
    pub struct Replace {
        /// The file.
        path | dest | destfile | name: HostPath,
        /// What to look for. `^` and `$` match at each line.
        regexp: Regex,
        /// What to put in its place, with \1 and \g<name> for groups.
        replace: String = "",
        /// Change only what comes after this regular expression, in which `.` matches line ends too.
        after: String = "",
        /// Change only what comes before this regular expression.
        before: String = "",
        /// The file's encoding.
        encoding: Encoding = "utf-8",
    } + { care: Care }
}

built_in!(Replace);

impl Module for Replace {
    const ABOUT: About = About::new(
        "ansible.builtin.replace",
        "path: /etc/fstab\nregexp: '^([^#].*\\sswap\\s.*)$'\nreplace: '# \\1'",
    )
    .edits()
    .manner(Manner::Probes);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let found = context.probe(&self.care.look(&self.path)).await?;
        let text = edit::as_read(self.encoding.decode(found.bytes())?, context);
        self.plan(found, text)?.apply(context).await
    }
}

impl Replace {
    fn plan(&self, found: Found, mut text: String) -> Result<Plan> {
        edit::require_file(&found, "Path", false)?;
        let (after, before) = (&self.after, &self.before);
        let mut section = 0..text.len();
        if !after.is_empty() || !before.is_empty() {
            let has_both = !after.is_empty() && !before.is_empty();
            let lazy = if has_both { "?" } else { "" };
            let pattern = format!("{after}(?P<subsection>.*{lazy}){before}");
            let flags = Flags {
                dot_all: true,
                ..Flags::default()
            };
            let bounds = Regex::with_flags(&pattern, flags)?;
            let inside = bounds.search(&text)?.map(|found| found.group("subsection"));
            let Some(inside) = inside.transpose()?.flatten() else {
                let message = format!(
                    "Pattern for before/after params did not match the given file: {pattern}"
                );
                return Ok(Plan::reporting(map! { "msg" => message, "rc" => 0 }));
            };
            let start = inside.as_ptr().addr() - text.as_ptr().addr();
            section = start..start + inside.len();
        }
        let flags = Flags {
            multiline: true,
            ..Flags::default()
        };
        let regexp = Regex::with_flags(self.regexp.as_str(), flags)?;
        let (replaced, count) = regexp.sub(&text[section.clone()], &self.replace, 0)?;
        let is_same = replaced == text[section.clone()];
        text.replace_range(section, &replaced);
        let content = if is_same {
            found.bytes().into()
        } else {
            self.encoding.encode(&text)?
        };
        let message = format!("{count} replacements made");
        let mut plan = self.care.save(&found, content, &message, false)?;
        plan.field("rc", 0);
        Ok(plan)
    }
}
