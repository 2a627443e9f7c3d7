//! `yum_repository`: one section of a file in /etc/yum.repos.d.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::prelude::*;
use crate::system::common::{Presence, given, joined, one_line, text_file};

options! {
    /// Adds, changes or removes a dnf or yum repository. Settings of yum.conf(5), such as `gpgcheck` or `priority`, are options too.
    pub struct YumRepository {
        /// The repository's id.
        name: String,
        /// Whether it exists.
        state: Presence = "present",
        /// Its name for people.
        description: Option<String>,
        /// Its addresses.
        baseurl: Vec<String>,
        /// The addresses of its signing keys.
        gpgkey: Vec<String>,
        /// Packages to leave out.
        exclude | excludepkgs: Vec<String>,
        /// The only packages to take.
        includepkgs: Vec<String>,
        /// The password for the repository.
        password: Option<Secret>,
        /// The password for its proxy.
        proxy_password: Option<Secret>,
        /// The file's name, without `.repo`. The default is `name`.
        file: Option<String>,
        /// The folder of such files.
        reposdir: HostPath = "/etc/yum.repos.d",
    } + { attributes: Attributes, others: Others }
}

const SWITCHES: &str = "async countme enabled enablegroups gpgcheck keepalive module_hotfixes protect repo_gpgcheck \
    s3_enabled skip_if_unavailable ssl_check_cert_permissions sslverify";
const TEXTS: &str = "bandwidth cost deltarpm_metadata_percentage deltarpm_percentage failovermethod gpgcakey http_caching \
    include ip_resolve keepcache metadata_expire metadata_expire_filter metalink mirrorlist mirrorlist_expire priority proxy \
    proxy_username retries sslcacert sslclientcert sslclientkey throttle timeout ui_repoid_vars username";
const ALIASES: [(&str, &str); 4] = [
    ("ca_cert", "sslcacert"),
    ("client_cert", "sslclientcert"),
    ("client_key", "sslclientkey"),
    ("validate_certs", "sslverify"),
];

impl YumRepository {
    fn section(&self) -> Result<Vec<String>> {
        let mut settings = BTreeMap::new();
        for (name, value) in self.others.0.iter().filter(|(_, value)| !value.is_null()) {
            let typed = name.to_string();
            let alias = ALIASES.iter().find(|(alias, _)| *alias == typed);
            let name = alias.map_or(&*typed, |(_, name)| name);
            let known = SWITCHES.split(' ').chain(TEXTS.split(' '));
            let Some(name) = known.clone().find(|known| *known == name) else {
                let error = Error::new(format!("`yum_repository` has no option `{name}`"));
                return Err(error.suggest(name, known));
            };
            let text = match (SWITCHES.split(' ').contains(&name), value.to_bool()) {
                (true, Some(is_on)) => u8::from(is_on).to_string(),
                (true, None) => bail!("`{name}` must be a boolean"),
                (false, _) => value.to_string(),
            };
            settings.insert(name, vec![text]);
        }
        let secret =
            |secret: &Option<Secret>| secret.iter().map(|secret| secret.to_string()).collect();
        let spaced = |all: &[String]| Vec::from_iter((!all.is_empty()).then(|| all.join(" ")));
        let Some(description) = &self.description else {
            bail!("`description` is needed with `state: present`");
        };
        settings.extend([
            ("name", vec![description.clone()]),
            ("baseurl", self.baseurl.clone()),
            ("gpgkey", self.gpgkey.clone()),
            ("exclude", spaced(&self.exclude)),
            ("includepkgs", spaced(&self.includepkgs)),
            ("password", secret(&self.password)),
            ("proxy_password", secret(&self.proxy_password)),
        ]);
        settings.retain(|_, values| !values.is_empty());
        let sources = ["baseurl", "metalink", "mirrorlist"];
        if !sources.iter().any(|name| settings.contains_key(name)) {
            bail!("one of `baseurl`, `metalink` and `mirrorlist` is needed with `state: present`");
        }
        let lines = settings.iter().map(|(name, values)| {
            let value = values.iter().flat_map(|value| value.lines()).join("\n\t");
            format!("{name} = {value}")
        });
        let header = format!("[{}]", one_line("name", &self.name)?);
        Ok(itertools::chain!([header], lines, [String::new()]).collect())
    }
}

built_in!(YumRepository);

impl Planned for YumRepository {
    const ABOUT: About = About::new(
        "ansible.builtin.yum_repository",
        "name: example\ndescription: Example\nbaseurl: https://example.com/el9\ngpgcheck: true",
    )
    .any_option()
    .for_linux();
    type Probe = Look;

    fn probe(&self) -> Look {
        let name = format!("{}.repo", given(&self.file).unwrap_or(&self.name));
        text_file(self.reposdir.join(&name)).for_setting(&self.attributes)
    }

    fn plan(&self, file: Found) -> Result<Plan> {
        let mut lines = file.text()?.lines().map(String::from).collect_vec();
        let header = format!("[{}]", self.name);
        let start = lines.iter().position(|line| line.trim() == header);
        let next_header =
            |start| (start + 1..lines.len()).find(|&it: &usize| lines[it].starts_with('['));
        let end = start.and_then(next_header);
        let range = start.unwrap_or(lines.len())..end.unwrap_or(lines.len());
        let section = if self.state == Presence::Present {
            self.section()?
        } else {
            Vec::new()
        };
        lines.splice(range, section);
        let mut plan =
            Plan::reporting(map! { "repo" => &self.name, "state" => self.state.as_str() });
        if lines.iter().any(|line| line.starts_with('['))
            && (start.is_some() || self.state == Presence::Present)
        {
            plan.write(Write::new(&file, joined(lines)).attributes(&self.attributes))?;
        } else if start.is_some() {
            plan.diff(Diff::new(&file.path, file.text()?, ""));
            plan.remove(&file);
        }
        Ok(plan)
    }
}
