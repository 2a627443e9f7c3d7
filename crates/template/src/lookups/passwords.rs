//! Look-ups that make up passwords.

use std::fs::DirBuilder;
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use base64::prelude::*;

use super::{Table, each_text, flag, number, with_inline_options};
use crate::call::{Arg, Call};
use crate::crypt::Scheme;
use crate::item::{Item, checked_length};
use crate::python::Random;
use crate::trace;
use kspray_data::error::Attempt;
use kspray_data::python::{from_bytes, to_bytes};
use kspray_data::{Result, Text, bail, files, secrets};

pub const LOOKUPS: Table = &[("password", |call| {
    each_text(call, |term| {
        Ok([with_inline_options(call, term, password)?])
    })
})];

pub const COMMUNITY: Table = &[("random_string", random_string)];

const LOWER: &str = "abcdefghijklmnopqrstuvwxyz";
const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const DIGITS: &str = "0123456789";
const PUNCTUATION: &str = r##"!"#$%&'()*+,-./:;<=>?@[\]^_`{|}~"##;
const WHITESPACE: &str = " \t\n\r\x0b\x0c";

/// A set that Python's `string` module names, or else the characters themselves.
fn named_set(name: &str) -> String {
    match name {
        "ascii_letters" => [LOWER, UPPER].concat(),
        "ascii_lowercase" => LOWER.into(),
        "ascii_uppercase" => UPPER.into(),
        "digits" => DIGITS.into(),
        "hexdigits" => [DIGITS, &LOWER[..6], &UPPER[..6]].concat(),
        "octdigits" => DIGITS[..8].into(),
        "punctuation" => PUNCTUATION.into(),
        "whitespace" => WHITESPACE.into(),
        "printable" => [DIGITS, LOWER, UPPER, PUNCTUATION, WHITESPACE].concat(),
        _ => name.into(),
    }
}

fn characters(option: Arg) -> Result<String> {
    let sets: String = match option.given() {
        None => [LOWER, UPPER, DIGITS, ".,:-_"].concat(),
        Some(Item::Text(names)) => {
            let comma = names.contains(",,").then_some(",");
            let names = comma.into_iter().chain(names.split(','));
            names.map(named_set).collect()
        }
        Some(list) => list
            .items()?
            .iter()
            .map(|name| Ok(named_set(&name.text()?)))
            .collect::<Result<_>>()?,
    };
    Ok(sets.replace(['"', '\''], ""))
}

fn draw(random: &mut Random, set: &str, count: i64) -> Result<Vec<char>> {
    let set: Vec<char> = set.chars().collect();
    if set.is_empty() && count > 0 {
        bail!("there are no characters to choose from");
    }
    (0..checked_length(count.into())?)
        .map(|_| random.choice(&set).copied())
        .collect()
}

/// What a password file holds: `PASSWORD[ salt=SALT[ ident=IDENT]]`.
#[derive(Clone, Default, PartialEq)]
struct Stored {
    password: String,
    salt: Option<String>,
    ident: Option<String>,
}

impl Stored {
    fn parse(text: &str) -> Self {
        let split = |text: &str, name| match text.rsplit_once(name) {
            Some((before, value)) => (before.to_owned(), Some(value.to_owned())),
            None => (text.to_owned(), None),
        };
        let (password, rest) = split(text.trim_end(), " salt=");
        let (salt, ident) = rest.map(|rest| split(&rest, " ident=")).unzip();
        Self {
            password,
            salt,
            ident: ident.flatten(),
        }
    }

    fn line(&self) -> String {
        let mut line = self.password.clone();
        for (name, value) in [(" salt=", &self.salt), (" ident=", &self.ident)] {
            if let Some(value) = value {
                line.extend([name, value]);
            }
        }
        line + "\n"
    }
}

/// Lets `complete` fill in what the file lacks. The folder is locked, since hosts and runs ask at once.
fn with_file(
    path: &Path,
    call: &Call,
    complete: impl FnOnce(&mut Stored) -> Result<()>,
) -> Result<Stored> {
    let failed = || format!("cannot keep a password in {}", files::shown(path));
    let folder = path.parent().unwrap_or(path);
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(folder)
        .attempt(failed)?;
    let lock = std::fs::File::open(folder).attempt(failed)?;
    lock.lock().attempt(failed)?;
    let (bytes, is_vault) = if path.exists() {
        call.scope.templar().keyring().read_marked(path)?
    } else {
        Default::default()
    };
    let before = Stored::parse(&from_bytes(&bytes));
    let mut stored = before.clone();
    complete(&mut stored)?;
    if stored != before {
        if is_vault {
            let path = files::shown(path);
            bail!("{path} is a vault without a salt, and one cannot be added to it");
        }
        let mut file = tempfile::NamedTempFile::new_in(folder).attempt(failed)?;
        file.write_all(&to_bytes(&stored.line()))
            .and_then(|()| file.as_file().sync_all())
            .attempt(failed)?;
        file.persist(path.canonicalize().as_deref().unwrap_or(path))
            .attempt(failed)?;
    }
    Ok(stored)
}

fn password(name: &str, call: &Call) -> Result<Item> {
    let [length, chars, encrypt, ident, seed] =
        call.options(["length", "chars", "encrypt", "ident", "seed"])?;
    let scheme = encrypt.optional_str()?.map(Scheme::named).transpose()?;
    let complete = |stored: &mut Stored| {
        if stored.password.is_empty() {
            let seed = seed.optional(Item::text)?.map(Item::from);
            let mut random = Random::new(seed.as_ref())?;
            let drawn = draw(&mut random, &characters(chars)?, number(length, 20)?)?;
            stored.password = String::from_iter(drawn);
        }
        if let Some(scheme) = scheme.filter(|_| stored.salt.is_none()) {
            stored.salt = Some(scheme.new_salt(None)?);
        }
        match (&stored.ident, ident.optional_str()?) {
            (Some(kept), Some(wanted)) if kept != wanted => {
                bail!("the password file has `ident={kept}`, not `{wanted}`")
            }
            (None, wanted) if scheme == Some(Scheme::Bcrypt) => {
                stored.ident = Some(wanted.unwrap_or("2b").into())
            }
            _ => {}
        }
        Ok(())
    };
    let mut stored = Stored::default();
    match name {
        "" => bail!("it needs a file to keep the password in, or /dev/null"),
        "/dev/null" => complete(&mut stored)?,
        _ => {
            let path = super::working_folder(call).join(files::expand_home(name));
            stored = with_file(&files::normalize(&path), call, complete)?;
        }
    }
    secrets::register(&stored.password);
    trace::secret();
    Ok(match (scheme, &stored.salt) {
        (Some(scheme), Some(salt)) => {
            let salt = scheme.salt_in(call.scope.dialect(), salt);
            let (password, ident) = (to_bytes(&stored.password), stored.ident.as_deref());
            scheme.hash(&password, &salt, None, ident)?.into()
        }
        _ => Text::from(stored.password).secret().into(),
    })
}

fn random_string(call: &Call) -> Result<Vec<Item>> {
    let [
        length,
        upper,
        lower,
        numbers,
        special,
        min_numeric,
        min_lower,
        min_upper,
        min_special,
        own_special,
        own_all,
        no_similar,
        similar,
        base64,
        seed,
    ] = call.options([
        "length",
        "upper",
        "lower",
        "numbers",
        "special",
        "min_numeric",
        "min_lower",
        "min_upper",
        "min_special",
        "override_special",
        "override_all",
        "ignore_similar_chars",
        "similar_chars",
        "base64",
        "seed",
    ])?;
    let unwanted = if flag(no_similar, false)? {
        similar.str_or("il1LoO0")?
    } else {
        ""
    };
    let sets = [UPPER, LOWER, DIGITS, own_special.str_or(PUNCTUATION)?]
        .map(|set| set.replace(|c| unwanted.contains(c), ""));
    let seed = seed.optional(Item::text)?.map(Item::from);
    let mut random = Random::new(seed.as_ref())?;
    let (mut drawn, mut all) = (Vec::new(), own_all.str_or("")?.to_owned());
    if all.is_empty() {
        for (set, wanted) in sets.iter().zip([upper, lower, numbers, special]) {
            all += if flag(wanted, true)? { set } else { "" };
        }
        for (set, least) in [
            (2, min_numeric),
            (1, min_lower),
            (0, min_upper),
            (3, min_special),
        ] {
            drawn.extend(draw(&mut random, &sets[set], number(least, 0)?)?);
        }
    }
    let missing = number(length, 8)? - drawn.len() as i64;
    drawn.extend(draw(&mut random, &all, missing)?);
    if seed.is_none() {
        random.shuffle(&mut drawn)?;
    }
    let mut text = String::from_iter(drawn);
    if flag(base64, false)? {
        text = BASE64_STANDARD.encode(text);
    }
    Ok(vec![text.into()])
}
