//! `apt_repository`: a one-line source of Debian packages.

use itertools::Itertools;

use super::apt::cache::Retries;
use super::apt_key::key_server_url;
use crate::net::download;
use crate::prelude::*;
use crate::system::common::{Presence, given, head_and_tail, joined, one_line, text_file};
use kspray_data::json;
use kspray_data::openpgp;
use kspray_host::platform::facts::pairs;
use kspray_host::text;

options! {
    /// Adds or removes a line in apt's sources.
    pub struct AptRepository {
        /// The line, or `ppa:OWNER/NAME`.
        repo: String,
        /// Whether apt has it.
        state: Presence = "present",
        /// The name of a new file in /etc/apt/sources.list.d, without `.list`. The default comes from the URL.
        filename: Option<String>,
        /// That file's permissions.
        mode: Option<Mode>,
        /// The release for a PPA. The default is the host's.
        codename: Option<String>,
        /// Update the package lists after a change, and undo the change if that fails.
        update_cache | "update-cache": bool = true,
        /// Check certificates when fetching a PPA's key.
        validate_certs: bool = true,
        /// No Python library is needed.
        install_python_apt: Moot<bool>,
    } + { retries: Retries }
}

/// A line's source, with single spaces and no comment.
fn source(line: &str) -> String {
    head_and_tail(line, "#").0.split_whitespace().join(" ")
}

fn file_name(source: &str) -> String {
    let after_options = source.rsplit_once("] ").map_or(source, |(_, rest)| rest);
    let url = after_options
        .split(' ')
        .find(|word| !["deb", "deb-src"].contains(word))
        .unwrap_or_default();
    let place = url.split_once("://").map_or(url, |(_, rest)| rest);
    let place = place.rsplit('@').next().unwrap_or(place);
    let parts = place.split(|c: char| !c.is_ascii_alphanumeric());
    parts.filter(|part| !part.is_empty()).join("_")
}

built_in!(AptRepository);

impl Module for AptRepository {
    const ABOUT: About = About::new(
        "ansible.builtin.apt_repository",
        "repo: deb https://example.com/debian stable main",
    )
    .for_linux();

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let search = tools::lines(&["/etc/apt/sources.list", "/etc/apt/sources.list.d/*.list"]);
        let repo = one_line("repo", self.repo.trim())?;
        let ppa = repo
            .strip_prefix("ppa:")
            .map(|path| path.split_once('/').unwrap_or((path, "ppa")));
        let (lines, release) = context
            .probe(&(search, ppa.map(|_| Content::of("/etc/os-release"))))
            .await?;
        let (line, name) = match ppa {
            Some((owner, archive)) => {
                let release = text(&release.flatten().unwrap_or_default());
                let release = pairs(&release, '=');
                let setting = |name| release.get(name).copied();
                let own = setting("UBUNTU_CODENAME").or(setting("VERSION_CODENAME"));
                let codename = given(&self.codename).or(own);
                let codename = codename.attempt(|| "`codename` is needed")?;
                let url = format!("https://ppa.launchpadcontent.net/{owner}/{archive}/ubuntu");
                let name = file_name(&format!("{repo}_{codename}"));
                (format!("deb {url} {codename} main"), name)
            }
            None => (repo.to_owned(), file_name(&source(repo))),
        };
        let wanted = source(&line);
        let Some(("deb" | "deb-src", _, _)) = wanted.split(' ').next_tuple() else {
            bail!("Invalid repository string: {repo}");
        };
        let holders = lines.into_iter().filter(|(_, line)| source(line) == wanted);
        let holders = holders.map(|(path, _)| path);
        let paths = match (self.state, holders.unique().collect_vec()) {
            (Presence::Absent, holders) => holders,
            (Presence::Present, holders) if holders.is_empty() => vec![format!(
                "/etc/apt/sources.list.d/{}.list",
                given(&self.filename).unwrap_or(&name)
            )],
            _ => Vec::new(),
        };
        let looks = paths.iter().map(text_file).collect_vec();
        let files = context.probe(&looks).await?;
        let is_present = self.state == Presence::Present;
        let mut plan =
            Plan::reporting(map! { "repo" => &self.repo, "state" => self.state.as_str() });
        let (mut added, mut removed) = (Vec::new(), Vec::new());
        for file in &files {
            // A line that was commented out comes back rather than being there twice.
            let kept = file.text()?.lines().filter(|old| match is_present {
                true => source(old.trim_start_matches(['#', ' '])) != wanted,
                false => source(old) != wanted,
            });
            let content = joined(kept.chain(is_present.then_some(&*wanted)));
            let default_mode = (!file.exists()).then_some(Mode::Bits(0o644));
            if content.trim().is_empty() && file.path != "/etc/apt/sources.list" {
                plan.diff(Diff::new(&file.path, file.text()?, ""));
                plan.remove(file);
                removed.push(&file.path);
            } else {
                let attributes = Attributes {
                    mode: self.mode.clone().or(default_mode),
                    ..Attributes::default()
                };
                let write = Write::new(file, content).attributes(&attributes);
                plan.write(write.make_parents(true))?;
                added.extend((!file.exists()).then_some(&file.path));
            }
        }
        plan.field("sources_added", added);
        plan.field("sources_removed", removed);
        let is_acting = plan.is_changed() && !context.check_mode;
        if let Some((owner, archive)) = ppa.filter(|_| is_acting && is_present) {
            self.trust_ppa(context, &mut plan, owner, archive, &name)
                .await?;
        }
        let outcome = plan.apply(context).await?;
        if is_acting
            && self.update_cache
            && let Err(error) = self.retries.update(context).await
        {
            restore(context, &files).await?;
            return Err(error.note("the sources are as they were before"));
        }
        Ok(outcome)
    }
}

async fn restore(context: &Context, files: &[Found]) -> Result<()> {
    let mut plan = Plan::new();
    let looks = files.iter().map(|file| text_file(&file.path)).collect_vec();
    for (before, now) in files.iter().zip(context.probe(&looks).await?) {
        match before.exists() {
            true => drop(plan.write(Write::new(&now, before.bytes().to_vec()))?),
            false => plan.remove(&now),
        }
    }
    plan.apply(context).await.map(drop)
}

impl AptRepository {
    async fn trust_ppa(
        &self,
        context: &Context,
        plan: &mut Plan,
        owner: &str,
        archive: &str,
        name: &str,
    ) -> Result<()> {
        let url = format!("https://api.launchpad.net/1.0/~{owner}/+archive/{archive}");
        let about = download(context, &url, self.validate_certs, None).await?;
        let about = json::parse(&text(&about))?;
        let id = about.get("signing_key_fingerprint").and_then(Value::as_str);
        let id = openpgp::normalized(id.attempt(|| "the PPA has no signing key")?)?;
        let url = key_server_url("hkps://keyserver.ubuntu.com", &id);
        let keys = openpgp::keys(&download(context, &url, self.validate_certs, None).await?)?;
        let key = keys.into_iter().find(|key| key.has_id(&id));
        let key = key.attempt(|| format!("the key server does not have the key {id}"))?;
        let ring = text_file(format!("/etc/apt/trusted.gpg.d/{name}.gpg"));
        let ring = context.probe(&ring).await?;
        plan.write(Write::new(&ring, key.packets).attributes(&Attributes::with_mode(0o644)))
            .map(drop)
    }
}
