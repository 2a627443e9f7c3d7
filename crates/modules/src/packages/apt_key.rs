//! `apt_key`: the keys that apt trusts. Key rings are edited here, so apt-key and gpg need not exist.

use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;

use crate::net::download;
use crate::prelude::*;
use crate::system::common::{Presence, given, text_file};
use kspray_data::openpgp::{self, Key, last_digits};
use kspray_host::platform::Race;

options! {
    /// Adds or removes a key that apt trusts.
    pub struct AptKey {
        /// The key's id or fingerprint. With it, a key that is there already is not fetched.
        id: Option<String>,
        /// The key itself.
        data: Option<String>,
        /// A file on the host with the key.
        file: Option<HostPath>,
        /// Where to download the key.
        url: Option<String>,
        /// A key server to ask for `id`.
        keyserver: Option<String>,
        /// The key ring. The default is a file named after the key in /etc/apt/trusted.gpg.d.
        keyring: Option<HostPath>,
        /// Whether apt trusts it.
        state: Presence = "present",
        /// Check the server's certificate.
        validate_certs: bool = true,
    }
}

struct Ring {
    path: String,
    keys: Vec<Key>,
}

/// Where a key server offers a key over HTTP.
pub fn key_server_url(server: &str, id: &str) -> String {
    let parts = server.trim_end_matches('/').split_once("://");
    let (scheme, host) = parts.unwrap_or(("hkp", server));
    let needs_port = scheme == "hkp" && !host.contains(':');
    let port = if needs_port { ":11371" } else { "" };
    let scheme = scheme.replace("hkp", "http");
    format!("{scheme}://{host}{port}/pks/lookup?op=get&options=mr&search=0x{id}")
}

fn long_ids<'a>(keys: impl Iterator<Item = &'a Key>) -> Vec<&'a str> {
    keys.flat_map(|key| &key.fingerprints)
        .map(|own| last_digits(own, 16))
        .collect()
}

/// apt reads a ring as its name says.
fn ring_content(path: &str, keys: &[Key]) -> Vec<u8> {
    let packets = Vec::from_iter(keys.iter().flat_map(|key| key.packets.clone()));
    if !path.ends_with(".asc") {
        return packets;
    }
    let lines = packets
        .chunks(48)
        .map(|chunk| BASE64_STANDARD.encode(chunk))
        .join("\n");
    // Older apt takes the checksum's line for the end of the data.
    let step = |crc: u32, _| {
        if crc & 0x80_0000 != 0 {
            crc << 1 ^ 0x186_4cfb
        } else {
            crc << 1
        }
    };
    let crc = packets.iter().fold(0xb7_04ce, |crc, byte| {
        (0..8).fold(crc ^ u32::from(*byte) << 16, step)
    });
    let checksum = BASE64_STANDARD.encode(&crc.to_be_bytes()[1..]);
    format!("-----BEGIN PGP PUBLIC KEY BLOCK-----\n\n{lines}\n={checksum}\n-----END PGP PUBLIC KEY BLOCK-----\n").into()
}

built_in!(AptKey);

impl Module for AptKey {
    const ABOUT: About = About::new(
        "ansible.builtin.apt_key",
        "url: https://example.com/key.asc\nkeyring: /etc/apt/keyrings/example.gpg",
    )
    .exclusive(&[&["data", "file", "keyserver", "url"]])
    .one_of(&[&["id", "data", "file", "url"]])
    .for_linux();

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let (rings, file) = self.rings(context).await?;
        let trusted = || rings.iter().flat_map(|ring| &ring.keys);
        let is_trusted = |id: &str| trusted().any(|key| key.has_id(id));
        let id = given(&self.id).map(openpgp::normalized).transpose()?;
        let is_settled = id
            .as_deref()
            .is_some_and(|id| self.state == Presence::Absent || is_trusted(id));
        let offered = if is_settled {
            Vec::new()
        } else {
            self.fetch(context, id.as_deref(), file).await?
        };
        let id = id
            .or(offered.first().map(|key| key.fingerprint().into()))
            .attempt(|| "there is no key in what was given")?;
        if !is_settled && !offered.iter().any(|key| key.has_id(&id)) {
            bail!("the key that was given does not have the id {id}");
        }
        let (before, long) = (long_ids(trusted()), last_digits(&id, 16));
        let shown = self.id.as_deref().unwrap_or(long);
        let mut plan = Plan::reporting(
            map! { "id" => shown, "key_id" => shown, "fp" => long, "short_id" => last_digits(&id, 8), "before" => before },
        );
        let mut edits = Vec::new();
        let mut missing = offered;
        missing.retain(|key| !is_trusted(key.fingerprint()));
        if self.state == Presence::Absent {
            let is_named = |key: &Key| key.has_id(&id);
            for ring in rings.iter().filter(|ring| ring.keys.iter().any(is_named)) {
                let kept = ring.keys.iter().filter(|key| !is_named(key)).cloned();
                edits.push((HostPath::from(&ring.path), kept.collect_vec()));
            }
        } else if !missing.is_empty() {
            let own_file = || format!("/etc/apt/trusted.gpg.d/{long}.gpg").into();
            let path = self.keyring.clone().unwrap_or_else(own_file);
            let kept = rings
                .iter()
                .filter(|ring| self.keyring.is_some() || ring.path == path.as_str())
                .flat_map(|ring| ring.keys.clone());
            let keys = kept.chain(missing).collect();
            edits.push((path, keys));
        }
        if !edits.is_empty() {
            let is_edited = |ring: &Ring| edits.iter().any(|(path, _)| path.as_str() == ring.path);
            let untouched = (rings.iter()).filter(|it| self.keyring.is_none() && !is_edited(it));
            let edited = edits.iter().flat_map(|(_, keys)| keys);
            let keys = edited.chain(untouched.flat_map(|ring| &ring.keys));
            plan.field("after", long_ids(keys));
        }
        let looks = edits.iter().map(|(path, _)| text_file(path)).collect_vec();
        let found = context.probe(&looks).await?;
        // apt checks signatures as a user of its own.
        let readable = Attributes::with_mode(0o644);
        for (found, (_, keys)) in found.iter().zip(edits) {
            let planned_on = rings.iter().find(|ring| ring.path == found.unresolved);
            let now = openpgp::keys(found.bytes()).unwrap_or_default();
            if long_ids(planned_on.iter().flat_map(|ring| &ring.keys)) != long_ids(now.iter()) {
                return Err(Race::before_writing(&found.path));
            }
            if keys.is_empty() {
                plan.remove(found);
            } else {
                let write = Write::new(found, ring_content(&found.path, &keys));
                plan.write(write.attributes(&readable).make_parents(true))?;
            }
        }
        plan.apply(context).await
    }
}

impl AptKey {
    /// Also reads `file`.
    async fn rings(&self, context: &Context) -> Result<(Vec<Ring>, Option<Vec<u8>>)> {
        let list = tools::apt::keyrings(self.keyring.as_ref());
        let file = self.file.as_ref().map(Content::of);
        let (listed, file) = context.probe(&(list, file)).await?;
        let mut rings = Vec::new();
        for (path, content) in listed {
            let Some(content) = content.filter(|it| !it.is_empty()) else {
                continue;
            };
            match openpgp::keys(&content) {
                Ok(keys) => rings.push(Ring { path, keys }),
                Err(error) if self.keyring.is_some() => {
                    return Err(error.during(format!("cannot read {path}")));
                }
                // apt passes over it too.
                Err(_) => {}
            }
        }
        Ok((rings, file.flatten()))
    }

    async fn fetch(
        &self,
        context: &Context,
        id: Option<&str>,
        file: Option<Vec<u8>>,
    ) -> Result<Vec<Key>> {
        let from_server = given(&self.keyserver)
            .zip(id)
            .map(|(server, id)| key_server_url(server, id));
        let url = self.url.as_ref().or(from_server.as_ref());
        let data = match (&self.data, &self.file, url) {
            (Some(data), ..) => data.clone().into_bytes(),
            (_, Some(path), _) => {
                file.attempt(|| format!("cannot read {path}: it does not exist"))?
            }
            (.., Some(url)) => download(context, url, self.validate_certs, None).await?,
            _ => bail!("one of `data`, `file`, `url` and `keyserver` is needed to add a key"),
        };
        let mut keys = openpgp::keys(&data)?;
        // A key server speaks plain HTTP, so only the key that was asked for can be believed.
        keys.retain(|key| from_server.is_none() || id.is_some_and(|id| key.has_id(id)));
        Ok(keys)
    }
}
