//! `deb822_repository`: a source of Debian packages in the newer format.

use itertools::Itertools;

use crate::net::download;
use crate::prelude::*;
use crate::system::common::{Presence, given, joined, one_line, text_file};
use kspray_data::openpgp::is_armored;

choices! {
    pub enum Kind { Binary = "deb", Source = "deb-src" }
}

options! {
    /// Writes or removes a `.sources` file in /etc/apt/sources.list.d.
    pub struct Deb822Repository {
        /// The repository's name, which also names its files.
        name: String,
        /// Whether the file exists.
        state: Presence = "present",
        /// Which kinds of package to take.
        types: Vec<Kind> = "deb",
        /// The repository's addresses.
        uris: Vec<String>,
        /// Its suites, or a path that ends in a slash.
        suites: Vec<String>,
        /// Its components.
        components: Vec<String>,
        /// The architectures to take.
        architectures: Vec<String>,
        /// The languages of descriptions to take.
        languages: Vec<String>,
        /// The index files to take.
        targets: Vec<String>,
        /// A key's URL, a key ring's path, fingerprints, or an armored key.
        signed_by: Option<String>,
        /// Whether apt uses it.
        enabled: Option<bool>,
        /// Trust it without a signature.
        trusted: Option<bool>,
        /// Accept it unsigned, with a warning.
        allow_insecure: Option<bool>,
        /// Accept weak signatures.
        allow_weak: Option<bool>,
        /// Accept that it is no longer signed.
        allow_downgrade_to_insecure: Option<bool>,
        /// Fetch indexes by their hashes.
        by_hash: Option<bool>,
        /// Fetch indexes as differences.
        pdiffs: Option<bool>,
        /// Believe the host's clock.
        check_date: Option<bool>,
        /// Refuse an expired index.
        check_valid_until: Option<bool>,
        /// Seconds that an index's date may lie ahead.
        date_max_future: Option<u64>,
        /// Where the InRelease file is.
        inrelease_path: Option<String>,
        /// The only packages to take from it.
        include: Vec<String>,
        /// Packages not to take from it.
        exclude: Vec<String>,
        /// kspray needs no Python library.
        install_python_debian: Moot<bool> = false,
        /// The file's permissions.
        mode: Mode = "0644",
    }
}

built_in!(Deb822Repository);

impl Module for Deb822Repository {
    const ABOUT: About = About::new(
        "ansible.builtin.deb822_repository",
        "name: example\nuris: https://example.com/debian\nsuites: stable\ncomponents: main",
    )
    .exclusive(&[&["include", "exclude"]])
    .for_linux();

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let spaced = self.name.to_lowercase().replace('_', " ");
        let dashed = spaced.split_whitespace().join("-");
        let mut slug = dashed.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "");
        let as_written = self.name.replace([' ', '/'], "-");
        // A second file for one repository would make apt refuse both.
        if context.dialect().keeps_names() && as_written != slug {
            let earlier = text_file(format!("/etc/apt/sources.list.d/{slug}.sources"));
            if !context.probe(&earlier).await?.exists() {
                slug = as_written;
            }
        }
        let paths = [
            format!("/etc/apt/sources.list.d/{slug}.sources"),
            format!("/etc/apt/keyrings/{slug}.asc"),
            format!("/etc/apt/keyrings/{slug}.gpg"),
        ];
        let [sources, armored, binary] = paths.map(text_file);
        let (file, armored, binary) = context.probe(&(sources, armored, binary)).await?;
        let mut plan = Plan::reporting(
            map! { "dest" => &file.path, "key_filename" => Value::Null, "repo" => Value::Null },
        );
        if self.state == Presence::Absent {
            [file, armored, binary]
                .iter()
                .for_each(|found| plan.remove(found));
            return plan.apply(context).await;
        }
        let mut signer = given(&self.signed_by);
        if let Some(url) =
            signer.filter(|signer| signer.contains("://") && !is_armored(signer.as_bytes()))
        {
            let key = download(context, url, true, None).await?;
            let ring = if is_armored(&key) { &armored } else { &binary };
            let write = Write::new(ring, key).attributes(&Attributes::with_mode(0o644));
            plan.write(write.make_parents(true))?;
            plan.field("key_filename", &ring.path);
            signer = Some(&ring.path);
        }
        let content = self.stanza(signer)?;
        plan.field("repo", &content);
        plan.describe(&file);
        plan.write(Write::new(&file, content).attributes(&Attributes {
            mode: Some(self.mode.clone()),
            ..Attributes::default()
        }))?;
        plan.apply(context).await
    }
}

impl Deb822Repository {
    /// In Ansible's order, so that its files are left as they are.
    fn stanza(&self, signer: Option<&str>) -> Result<String> {
        let flag =
            |value: Option<bool>| value.map(|is_on| if is_on { "yes" } else { "no" }.to_owned());
        let list = |values: &[String]| (!values.is_empty()).then(|| values.join(" "));
        let continued = |line: &str| match line.trim() {
            "" => "\n    .".to_owned(),
            line => format!("\n    {line}"),
        };
        let fold = |key: &str| key.trim().lines().map(continued).join("");
        let may_downgrade = flag(self.allow_downgrade_to_insecure);
        let max_future = self.date_max_future.map(|seconds| seconds.to_string());
        let types = self.types.iter().map(|kind| kind.as_str()).join(" ");
        let fields = [
            ("Allow-Downgrade-To-Insecure", may_downgrade),
            ("Allow-Insecure", flag(self.allow_insecure)),
            ("Allow-Weak", flag(self.allow_weak)),
            ("Architectures", list(&self.architectures)),
            ("By-Hash", flag(self.by_hash)),
            ("Check-Date", flag(self.check_date)),
            ("Check-Valid-Until", flag(self.check_valid_until)),
            ("Components", list(&self.components)),
            ("Date-Max-Future", max_future),
            ("Enabled", flag(self.enabled)),
            ("Exclude", list(&self.exclude)),
            ("Include", list(&self.include)),
            ("Inrelease-Path", self.inrelease_path.clone()),
            ("Languages", list(&self.languages)),
            ("X-Repolib-Name", Some(self.name.clone())),
            ("Pdiffs", flag(self.pdiffs)),
            ("Signed-By", signer.map(String::from)),
            ("Suites", list(&self.suites)),
            ("Targets", list(&self.targets)),
            ("Trusted", flag(self.trusted)),
            ("Types", Some(types)),
            ("URIs", list(&self.uris)),
        ];
        let lines = fields
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .map(|(name, value)| match name {
                "Signed-By" if value.trim().contains('\n') => {
                    Ok(format!("{name}:{}", fold(&value)))
                }
                _ => Ok(format!("{name}: {}", one_line(name, value.trim())?)),
            });
        Ok(joined(lines.collect::<Result<Vec<_>>>()?))
    }
}
