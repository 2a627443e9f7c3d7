//! Password hashes in the formats of crypt(3), with the defaults of Python's passlib.

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD};

use super::Dialect;
use super::python::Random;
use kspray_data::error::Attempt;
use kspray_data::{Result, bail};

const ALPHABET: &[u8; 64] = b"./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

const BCRYPT: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::BCRYPT,
    NO_PAD.with_decode_allow_trailing_bits(true),
);

/// A SHA-crypt hash that names no rounds has this many.
const IMPLIED_ROUNDS: u32 = 5000;

#[derive(Clone, Copy, PartialEq)]
pub enum Scheme {
    Md5,
    Sha256,
    Sha512,
    Bcrypt,
}

impl Scheme {
    pub fn named(name: &str) -> Result<Self> {
        Ok(match name {
            "md5" | "md5_crypt" => Self::Md5,
            "sha256" | "sha256_crypt" => Self::Sha256,
            "sha512" | "sha512_crypt" => Self::Sha512,
            "blowfish" | "bcrypt" => Self::Bcrypt,
            _ => bail!("the hash must be md5, sha256, sha512 or bcrypt, not `{name}`"),
        })
    }

    fn longest_salt(self) -> usize {
        match self {
            Self::Md5 => 8,
            Self::Sha256 | Self::Sha512 => 16,
            Self::Bcrypt => 22,
        }
    }

    pub fn new_salt(self, size: Option<usize>) -> Result<String> {
        let mut random = Random::new(None)?;
        (0..size.unwrap_or(self.longest_salt()))
            .map(|_| Ok(char::from(*random.choice(ALPHABET)?)))
            .collect()
    }

    /// The salt that a hash gets for the given one. libxcrypt, which 2.22 uses, takes that as
    /// random bytes. Of fewer than four it makes no salt at all, so those are left as they are.
    pub fn salt_in(self, dialect: Dialect, given: &str) -> String {
        let bytes = given.as_bytes();
        match self {
            _ if !dialect.derives_salts() || !(4..=self.longest_salt()).contains(&bytes.len()) => {
                given.into()
            }
            Self::Bcrypt => bytes
                .get(..16)
                .filter(|_| bytes.len() == 22)
                .map_or(given.into(), |raw| BCRYPT.encode(raw)),
            _ => {
                let count = ((bytes.len() - 1) / 3).min(self.longest_salt() / 4);
                let group = |index| (0..3).rev().map(|at| 3 * index + at).collect();
                encode(bytes, (0..count).map(group))
            }
        }
    }

    /// `ident` is bcrypt's version.
    pub fn hash(
        self,
        password: &[u8],
        salt: &str,
        rounds: Option<i64>,
        ident: Option<&str>,
    ) -> Result<String> {
        let longest = self.longest_salt();
        if salt.len() > longest || !salt.bytes().all(|byte| ALPHABET.contains(&byte)) {
            bail!("the salt must be at most {longest} letters, digits, dots and slashes");
        }
        if password.contains(&0) {
            bail!("a password cannot hold a zero byte");
        }
        let rounds = |usual| {
            rounds
                .filter(|rounds| *rounds != 0)
                .map_or(usual, |rounds| rounds.try_into().unwrap_or(0))
        };
        match self {
            Self::Md5 => Ok(format!(
                "$1${salt}${}",
                md5_crypt(password, salt.as_bytes())
            )),
            Self::Sha256 => self.sha_crypt(password, salt, rounds(535_000)),
            Self::Sha512 => self.sha_crypt(password, salt, rounds(656_000)),
            Self::Bcrypt => blowfish(password, salt, rounds(12), ident.unwrap_or("2b")),
        }
    }

    fn sha_crypt(self, password: &[u8], salt: &str, rounds: u32) -> Result<String> {
        let parameters = sha_crypt::Params::new(rounds)
            .ok()
            .attempt(|| "the rounds must be from 1000 to 999999999")?;
        // The digest is written in threes, one byte from each third of it, in an order that rotates.
        let order = |third: usize, turn: usize| {
            (0..third).map(move |index| {
                (0..3)
                    .map(|part| index + (part + index * turn) % 3 * third)
                    .collect::<Vec<_>>()
            })
        };
        let (id, digest) = if self == Self::Sha256 {
            let digest = sha_crypt::sha256_crypt(password, salt.as_bytes(), parameters);
            (5, encode(&digest, order(10, 2).chain([vec![31, 30]])))
        } else {
            let digest = sha_crypt::sha512_crypt(password, salt.as_bytes(), parameters);
            (6, encode(&digest, order(21, 1).chain([vec![63]])))
        };
        let rounds = if rounds == IMPLIED_ROUNDS {
            String::new()
        } else {
            format!("rounds={rounds}$")
        };
        Ok(format!("${id}${rounds}{salt}${digest}"))
    }
}

/// Each group of a digest's bytes is a big-endian number, written six bits at a time from the low end.
fn encode(digest: &[u8], groups: impl Iterator<Item = Vec<usize>>) -> String {
    let characters = groups.flat_map(|group| {
        let number = group
            .iter()
            .fold(0, |number, &index| number << 8 | usize::from(digest[index]));
        (0..=group.len()).map(move |place| char::from(ALPHABET[number >> (6 * place) & 63]))
    });
    characters.collect()
}

fn md5_crypt(password: &[u8], salt: &[u8]) -> String {
    let mut input = [password, b"$1$", salt].concat();
    let alternate = md5::compute([password, salt, password].concat());
    input.extend(alternate.iter().cycle().take(password.len()));
    let bits = 0..usize::BITS - password.len().leading_zeros();
    let is_set = |bit: u32| password.len() >> bit & 1 == 1;
    input.extend(bits.map(|bit| if is_set(bit) { 0 } else { password[0] }));
    let digest = (0..1000).fold(md5::compute(input).0, |digest, round| {
        let (first, last) = if round % 2 == 1 {
            (password, &digest[..])
        } else {
            (&digest[..], password)
        };
        let salt: &[u8] = if round % 3 == 0 { b"" } else { salt };
        let again: &[u8] = if round % 7 == 0 { b"" } else { password };
        md5::compute([first, salt, again, last].concat()).0
    });
    let groups = (0..4).map(|index| vec![index, index + 6, index + 12]);
    encode(&digest, groups.chain([vec![4, 10, 5], vec![11]]))
}

fn blowfish(password: &[u8], salt: &str, cost: u32, ident: &str) -> Result<String> {
    let version = match ident {
        "2a" => bcrypt::Version::TwoA,
        "2b" => bcrypt::Version::TwoB,
        "2y" => bcrypt::Version::TwoY,
        _ => bail!("`ident` must be 2a, 2b or 2y, not `{ident}`"),
    };
    let salt = BCRYPT
        .decode(salt)
        .ok()
        .and_then(|bytes| bytes.try_into().ok())
        .attempt(|| "a bcrypt salt has 22 characters")?;
    let hash = bcrypt::hash_with_salt(password, cost, salt)
        .ok()
        .attempt(|| "the rounds must be from 4 to 31")?;
    Ok(hash.format_for_version(version))
}
