//! Just enough OpenPGP to name public keys and keep them in key rings, so that hosts need no gpg.

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::error::Attempt;
use crate::{Result, bail};

const BEGIN: &str = "-----BEGIN PGP PUBLIC KEY BLOCK-----";
const PUBLIC_KEY: u8 = 6;
const PUBLIC_SUBKEY: u8 = 14;

/// A primary key with all that follows it.
#[derive(Clone)]
pub struct Key {
    /// In capitals: the primary key's, then its subkeys'.
    pub fingerprints: Vec<String>,
    pub packets: Vec<u8>,
}

impl Key {
    /// `id` is the end of a fingerprint, as `normalized` gives it.
    pub fn has_id(&self, id: &str) -> bool {
        self.fingerprints
            .iter()
            .any(|fingerprint| fingerprint.ends_with(id))
    }

    pub fn fingerprint(&self) -> &str {
        self.fingerprints.first().map_or("", String::as_str)
    }
}

/// A key's id or fingerprint without `0x` or spaces, in capitals.
pub fn normalized(id: &str) -> Result<String> {
    let bare = id.to_uppercase().trim_start_matches("0X").replace(' ', "");
    if bare.len() < 8 || !bare.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        bail!("`{id}` is not a key's id, which has 8 or more hexadecimal digits");
    }
    Ok(bare)
}

pub fn last_digits(fingerprint: &str, count: usize) -> &str {
    &fingerprint[fingerprint.len().saturating_sub(count)..]
}

pub fn is_armored(bytes: &[u8]) -> bool {
    String::from_utf8_lossy(bytes).contains(BEGIN)
}

fn dearmor(text: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    for block in text.split(BEGIN).skip(1) {
        let lines = block
            .lines()
            .map(str::trim)
            .take_while(|line| !line.starts_with(['=', '-']));
        bytes.extend(
            BASE64_STANDARD
                .decode(lines.filter(|line| !line.contains(':')).collect::<String>())
                .ok()?,
        );
    }
    Some(bytes)
}

/// The tag, the body, and what follows the packet (RFC 9580, section 4.2).
fn packet(bytes: &[u8]) -> Option<(u8, &[u8], &[u8])> {
    let (&first, rest) = bytes
        .split_first()
        .filter(|(first, _)| **first & 0x80 != 0)?;
    let number = |bytes: &[u8]| {
        bytes
            .iter()
            .fold(0, |sum, byte| sum << 8 | usize::from(*byte))
    };
    let (tag, length, rest) = match (first & 0x40 != 0, rest) {
        (false, _) => {
            let (length, rest) = rest.split_at_checked(1 << (first & 3))?;
            (first >> 2 & 0x0f, number(length), rest)
        }
        (true, [length @ 0..192, rest @ ..]) => (first & 0x3f, usize::from(*length), rest),
        (true, [high @ 192..224, low, rest @ ..]) => {
            (first & 0x3f, number(&[high - 192, *low]) + 192, rest)
        }
        (true, [255, rest @ ..]) => (first & 0x3f, number(rest.get(..4)?), &rest[4..]),
        _ => return None,
    };
    let (body, rest) = rest.split_at_checked(length)?;
    Some((tag, body, rest))
}

fn fingerprint(body: &[u8]) -> Option<String> {
    let hash = match body.first()? {
        4 => digest(
            &SHA1_FOR_LEGACY_USE_ONLY,
            &[
                &[0x99][..],
                &u16::try_from(body.len()).ok()?.to_be_bytes(),
                body,
            ]
            .concat(),
        ),
        6 => digest(
            &SHA256,
            &[
                &[0x9b][..],
                &u32::try_from(body.len()).ok()?.to_be_bytes(),
                body,
            ]
            .concat(),
        ),
        _ => return None,
    };
    Some(hex::encode_upper(hash))
}

/// The keys in armored or binary data.
pub fn keys(data: &[u8]) -> Result<Vec<Key>> {
    let parse = || {
        let binary = if is_armored(data) {
            dearmor(&String::from_utf8_lossy(data))?
        } else {
            data.to_vec()
        };
        let (mut keys, mut rest) = (Vec::<Key>::new(), &binary[..]);
        while !rest.is_empty() {
            let (tag, body, after) = packet(rest)?;
            if tag == PUBLIC_KEY {
                keys.push(Key {
                    fingerprints: Vec::new(),
                    packets: Vec::new(),
                });
            }
            let key = keys.last_mut()?;
            if [PUBLIC_KEY, PUBLIC_SUBKEY].contains(&tag) {
                key.fingerprints.push(fingerprint(body)?);
            }
            key.packets.extend(&rest[..rest.len() - after.len()]);
            rest = after;
        }
        Some(keys)
    };
    parse().attempt(|| "this is not an OpenPGP public key")
}

#[cfg(test)]
mod tests {
    #[test]
    fn damaged_keys_are_refused_without_a_panic() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..5000 {
            let mut bytes: Vec<u8> = (0..random.usize(1..12)).map(|_| random.u8(..)).collect();
            bytes[0] = random.choice([0x98, 0x99, 0x9a, 0x9b, 0xc6]).unwrap();
            if let Ok(keys) = super::keys(&bytes) {
                assert_eq!(
                    keys.iter()
                        .flat_map(|key| key.packets.clone())
                        .collect::<Vec<_>>(),
                    bytes
                );
            }
        }
    }
}
