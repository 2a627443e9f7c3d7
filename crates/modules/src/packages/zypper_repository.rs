//! `zypper_repository`: a repository that zypper knows.

use std::collections::HashMap;

use itertools::Itertools;

use crate::net::download;
use crate::prelude::*;
use crate::system::common::{Presence, given};
use kspray_host::platform::facts::pairs;
use kspray_host::text;

options! {
    /// Adds, changes or removes a zypper repository.
    pub struct ZypperRepository {
        /// Its alias.
        name: Option<String>,
        /// Its address, a `.repo` file, or `*` to refresh all.
        repo: Option<String>,
        /// Whether it exists.
        state: Presence = "present",
        /// Its name for people.
        description: Option<String>,
        /// Whether zypper uses it.
        enabled: bool = true,
        /// Whether zypper refreshes it by itself.
        autorefresh | refresh: bool = true,
        /// Lower numbers win.
        priority: Option<u32>,
        /// Accept packages without a valid signature.
        disable_gpg_check: bool = false,
        /// Refresh it after a change, and trust its key.
        auto_import_keys: bool = false,
        /// Refresh it now.
        runrefresh: bool = false,
        /// Replace two repositories, if one has the alias and another the address.
        overwrite_multiple: bool = false,
    }
}

/// The aliases and settings in `.repo` files.
fn sections(text: &str) -> Vec<(&str, HashMap<&str, &str>)> {
    let starts = text
        .match_indices('[')
        .map(|(index, _)| index)
        .filter(|index| *index == 0 || text[..*index].ends_with('\n'));
    let parts = starts
        .chain([text.len()])
        .tuple_windows()
        .filter_map(|(start, end)| text[start + 1..end].split_once(']'));
    parts
        .map(|(alias, settings)| (alias, pairs(settings, '=')))
        .collect()
}

built_in!(ZypperRepository);

impl Module for ZypperRepository {
    const ABOUT: About = About::new(
        "community.general.zypper_repository",
        "name: example\nrepo: https://example.com/suse",
    )
    .one_of(&[&["name", "repo", "runrefresh"]])
    .for_linux();

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let zypper = || Program::new("zypper").args(["--quiet", "--non-interactive"]);
        let refresh = zypper()
            .arg_if(self.auto_import_keys, "--gpg-auto-import-keys")
            .args(["refresh", "--force"]);
        let (mut alias, mut url) = (given(&self.name), given(&self.repo));
        if [alias, url].contains(&Some("*")) || alias.or(url).is_none() {
            if !self.runrefresh {
                bail!("`repo: '*'` only works with `runrefresh`");
            }
            if !context.check_mode {
                refresh.run(context).await?;
            }
            return Ok(Outcome::unchanged(map! { "runrefresh" => true }));
        }
        let offered = match url.filter(|url| url.ends_with(".repo")) {
            Some(url) if url.contains("://") => download(context, url, true, None).await?,
            Some(path) => context
                .probe(&Content::of(path))
                .await?
                .attempt(|| format!("{path} does not exist"))?,
            None => Vec::new(),
        };
        let offered = text(&offered);
        let mut key = None;
        if let Some((offered_alias, settings)) = sections(&offered).first() {
            alias = alias.or(Some(offered_alias));
            url = settings.get("baseurl").copied();
            key = settings.get("gpgkey").copied();
        }
        let known = tools::lines(&["/etc/zypp/repos.d/*.repo"]);
        let known = context.probe(&known).await?;
        let known = known.iter().map(|(_, line)| line).join("\n");
        let bare = |url: &str| url.trim_end_matches('/').replace(":///", ":/");
        let has_url = |settings: &HashMap<&str, &str>| {
            url.is_some() && settings.get("baseurl").map(|own| bare(own)) == url.map(bare)
        };
        let mut matching = sections(&known);
        matching.retain(|(own, settings)| Some(*own) == alias || has_url(settings));
        let priority = self.priority.map(|priority| priority.to_string());
        let digit = |is_on| Some(if is_on { "1" } else { "0" });
        let wanted = [
            ("name", given(&self.description), ""),
            ("enabled", digit(self.enabled), "1"),
            ("autorefresh", digit(self.autorefresh), "0"),
            ("gpgcheck", digit(!self.disable_gpg_check), "1"),
            ("priority", priority.as_deref(), "99"),
        ];
        let is_settled = matches!(&matching[..], [(own, settings)] if Some(*own) == alias && has_url(settings)
            && wanted.iter().all(|(name, value, default)| value.is_none_or(|value| value == *settings.get(name).unwrap_or(default))));
        let mut repodata = map! { "alias" => alias, "url" => url };
        for (name, value, _) in wanted {
            repodata.insert(name, value);
        }
        repodata.insert("priority", self.priority);
        let mut plan =
            Plan::reporting(map! { "repodata" => repodata, "state" => self.state.as_str() });
        if self.state == Presence::Absent || !is_settled {
            if matching.len() > 1 && !self.overwrite_multiple {
                bail!(
                    "more than one repository matches: set `overwrite_multiple` to replace them all"
                );
            }
            matching
                .iter()
                .for_each(|(own, _)| plan.run(zypper().args(["removerepo", "--", own])));
        }
        if self.state == Presence::Absent {
            return plan.apply(context).await;
        }
        let (alias, url) = alias
            .zip(url)
            .attempt(|| "`name` and `repo` are needed with `state: present`")?;
        if !is_settled {
            let add = zypper()
                .args(["addrepo", "--check"])
                .option("--name", given(&self.description))
                .option("--priority", self.priority)
                .arg_if(!self.enabled, "--disable")
                .arg_if(self.autorefresh, "--refresh")
                .arg_if(self.disable_gpg_check, "--no-gpgcheck")
                .arg_if(!self.disable_gpg_check, "--gpgcheck");
            plan.run(add.args(["--", url, alias]));
            key.filter(|_| self.auto_import_keys)
                .inspect(|key| plan.run(Program::new("rpm").args(["--import", "--", key])));
        }
        let outcome = plan.apply(context).await?;
        if !context.check_mode && (self.runrefresh || self.auto_import_keys && outcome.changed) {
            refresh.args(["--repo", alias]).run(context).await?;
        }
        Ok(outcome)
    }
}
