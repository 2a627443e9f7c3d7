//! Which algorithms are offered, with ssh_config's `+`, `-` and `^`.

use itertools::Itertools;
use russh::keys::Algorithm;
use russh::{Preferred, cipher, kex, mac};

use super::config::Options;
use super::pattern;

/// AES-GCM first: with hardware support it is twice as fast as ChaCha20.
const CIPHERS: &str = "aes128-gcm@openssh.com,aes256-gcm@openssh.com,chacha20-poly1305@openssh.com,aes128-ctr,aes192-ctr,aes256-ctr";
const EXCHANGES: &str = "mlkem768x25519-sha256,curve25519-sha256,curve25519-sha256@libssh.org,\
    ecdh-sha2-nistp256,ecdh-sha2-nistp384,ecdh-sha2-nistp521,diffie-hellman-group14-sha256,\
    diffie-hellman-group16-sha512,diffie-hellman-group18-sha512,diffie-hellman-group-exchange-sha256";
const MACS: &str =
    "hmac-sha2-256-etm@openssh.com,hmac-sha2-512-etm@openssh.com,hmac-sha2-256,hmac-sha2-512";
const HOST_KEYS: &str = "ssh-ed25519,ecdsa-sha2-nistp256,ecdsa-sha2-nistp384,ecdsa-sha2-nistp521,rsa-sha2-512,rsa-sha2-256";

#[derive(PartialEq, Eq, Hash)]
pub struct Algorithms {
    ciphers: Option<String>,
    exchanges: Option<String>,
    macs: Option<String>,
    host_keys: Option<String>,
}

impl Algorithms {
    pub fn new(options: &Options) -> Self {
        let [ciphers, exchanges, macs, host_keys] =
            ["ciphers", "kexalgorithms", "macs", "hostkeyalgorithms"]
                .map(|keyword| options.word(keyword).map(String::from));
        Self {
            ciphers,
            exchanges,
            macs,
            host_keys,
        }
    }

    /// The kinds of key that are `known` for the host come first, so that it shows one of those.
    pub fn preferred(&self, known: &[Algorithm], certificates: bool) -> Preferred {
        let mut keys = chosen(HOST_KEYS, &self.host_keys, |name| {
            Algorithm::new(name)
                .or_else(|_| Algorithm::new_certificate(name))
                .ok()
                .filter(|found| !matches!(found, Algorithm::Other(_)))
        });
        keys.sort_by_key(|key| {
            !known
                .iter()
                .any(|kind| kind == key || kind.clone().is_rsa() && key.clone().is_rsa())
        });
        let mut exchanges = chosen(EXCHANGES, &self.exchanges, |name| {
            kex::Name::try_from(name).ok()
        });
        exchanges.extend([
            kex::EXTENSION_SUPPORT_AS_CLIENT,
            kex::EXTENSION_OPENSSH_STRICT_KEX_AS_CLIENT,
        ]);
        let certified = if certificates { &keys[..] } else { &[] };
        let ciphers = chosen(CIPHERS, &self.ciphers, |it| cipher::Name::try_from(it).ok());
        Preferred {
            kex: exchanges.into(),
            host_key_certificates: certified.to_vec().into(),
            key: keys.into(),
            cipher: ciphers.into(),
            mac: chosen(MACS, &self.macs, |name| mac::Name::try_from(name).ok()).into(),
            compression: vec![russh::compression::NONE].into(),
        }
    }
}

/// Names that russh lacks are left out, as are those that would turn protection off.
fn chosen<T>(
    defaults: &str,
    setting: &Option<String>,
    known: impl Fn(&str) -> Option<T>,
) -> Vec<T> {
    let setting = setting.as_deref().unwrap_or(defaults);
    let defaults = defaults.split(',');
    let named = setting.trim_start_matches(['+', '-', '^']).split(',');
    let names: Vec<&str> = match setting.chars().next() {
        Some('+') => defaults.chain(named).collect(),
        Some('^') => named.chain(defaults).collect(),
        Some('-') => defaults
            .filter(|name| !pattern::list_matches(named.clone(), name))
            .collect(),
        _ => named
            .flat_map(|wanted| {
                defaults
                    .clone()
                    .filter(move |name| pattern::matches(wanted, name))
                    .chain([wanted])
            })
            .collect(),
    };
    names
        .into_iter()
        .unique()
        .filter(|name| !["none", "clear"].contains(name))
        .filter_map(known)
        .collect()
}
