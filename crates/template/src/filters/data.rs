//! Filters that encode and decode: JSON, YAML, Base64, digests and vaults.

use aws_lc_rs::digest;
use base64::alphabet::{Alphabet, STANDARD, URL_SAFE};
use base64::engine::general_purpose::{GeneralPurpose, GeneralPurposeConfig};
use base64::prelude::*;
use blake2::{Blake2b512, Blake2s256, Digest};

use super::Table;
use crate::call::Call;
use crate::crypt::Scheme;
use crate::item::Item;
use crate::trace;
use kspray_data::error::Attempt;
use kspray_data::python::{from_bytes, to_bytes};
use kspray_data::vault::{Identity, Keyring};
use kspray_data::{Map, Result, Text, Value, bail, json, secrets, yaml};

pub const FILTERS: Table = &[
    ("to_json", |input, call| to_json(input, call, false)),
    ("to_nice_json", |input, call| to_json(input, call, true)),
    ("tojson", html_safe_json),
    ("from_json", |input, call| {
        call.just(Item::plain(&json::parse(input.str()?)?))
    }),
    ("to_yaml", |input, call| to_yaml(input, call, false)),
    ("to_nice_yaml", |input, call| to_yaml(input, call, true)),
    ("from_yaml", |input, call| {
        call.just(from_yaml(input, yaml::parse_data)?)
    }),
    ("from_yaml_all", |input, call| match input {
        Item::None if !call.is_older() => call.just(Item::empty_list()),
        _ => call.just(from_yaml(input, |text| {
            Ok(yaml::parse_documents(text)?.into())
        })?),
    }),
    ("b64encode", base64_encode),
    ("b64decode", base64_decode),
    ("hash", |input, call| {
        hash(input, call.bind(["hashtype"])?[0].str_or("sha1")?)
    }),
    ("checksum sha1", |input, call| {
        call.just(hash(input, "sha1")?)
    }),
    ("md5", |input, call| call.just(hash(input, "md5")?)),
    ("password_hash", password_hash),
    ("to_uuid", to_uuid),
    ("vault", vault),
    ("unvault", unvault),
];

fn to_json(input: &Item, call: &Call, nice: bool) -> Result<Item> {
    let [
        indent,
        sort_keys,
        ensure_ascii,
        separators,
        _,
        _,
        allow_nan,
        ..,
    ] = call.bind([
        "indent",
        "sort_keys",
        "ensure_ascii",
        "separators",
        "vault_to_text",
        "preprocess_unsafe",
        "allow_nan",
        "check_circular",
        "skipkeys",
    ])?;
    let style = json::Style {
        indent: match indent.item {
            None => nice.then_some(4),
            Some(_) => indent.optional_size()?,
        },
        sort_keys: sort_keys.flag_or(nice)?,
        ensure_ascii: ensure_ascii.flag_or(true)?,
    };
    let value = input.to_value()?;
    if !allow_nan.flag_or(true)? && !is_finite(&value) {
        bail!("JSON has no NaN or infinity");
    }
    let text = match separators.optional(Item::items)?.as_deref() {
        Some([comma, colon]) => json::dump_separated(&value, style, [comma.str()?, colon.str()?]),
        Some(_) => bail!("`separators` takes two pieces of text"),
        None if nice => json::dump_separated(&value, style, [",", ": "]),
        None => json::dump(&value, style),
    };
    Ok(Text::from(text).verbatim().into())
}

fn is_finite(value: &Value) -> bool {
    match value {
        Value::Float(number) => number.is_finite(),
        Value::List(items) => items.iter().all(is_finite),
        Value::Map(entries) => entries.iter().all(|(_, item)| is_finite(item)),
        _ => true,
    }
}

fn html_safe_json(input: &Item, call: &Call) -> Result<Item> {
    let [indent] = call.bind(["indent"])?;
    let style = json::Style {
        indent: indent.optional_size()?,
        sort_keys: true,
        ensure_ascii: true,
    };
    let text = json::dump(&input.to_value()?, style);
    let text = "<>&'".chars().fold(text, |text, c| {
        text.replace(c, &format!("\\u{:04x}", c as u32))
    });
    Ok(Text::from(text).markup(true).into())
}

fn to_yaml(input: &Item, call: &Call, nice: bool) -> Result<Item> {
    let [
        indent,
        width,
        sort_keys,
        flow,
        quote,
        allow_unicode,
        start,
        end,
        line_break,
        canonical,
        encoding,
        vault_behavior,
    ] = call.bind([
        "indent",
        "width",
        "sort_keys",
        "default_flow_style",
        "default_style",
        "allow_unicode",
        "explicit_start",
        "explicit_end",
        "line_break",
        "canonical",
        "encoding",
        "vault_behavior",
    ])?;
    crate::python::text_methods::check_encoding(encoding.str_or("utf-8")?)?;
    let value = match vault_behavior.str_or("decrypt")? {
        "decrypt" => input.to_value()?,
        how @ ("keep_encrypted" | "redact" | "fail") => {
            without_plain_vaults(&input.to_value()?, how, call.scope.templar().keyring())?
        }
        other => {
            bail!("`vault_behavior` must be decrypt, keep_encrypted, redact or fail, not `{other}`")
        }
    };
    let style = yaml::Style {
        indent: indent.size_or(if nice { 4 } else { 2 })?,
        width: match width.optional(Item::float)?.unwrap_or(80.0) {
            width if width < 0.0 => usize::MAX,
            width => width as usize,
        },
        sort_keys: sort_keys.flag_or(true)?,
        flow: flow.optional(Item::truth)?.or(nice.then_some(false)),
        quote: quote.str_or("")?.chars().next(),
        lines_as_blocks: false,
        canonical: canonical.flag()?,
        allow_unicode: allow_unicode.flag_or(true)?,
        explicit_start: start.flag()?,
        explicit_end: end.flag()?,
    };
    let text = yaml::dump(&value, &style);
    let text = match line_break.str_or("")? {
        end @ ("\r" | "\r\n") => text.replace('\n', end),
        _ => text,
    };
    Ok(Text::from(text).verbatim().into())
}

fn without_plain_vaults(value: &Value, how: &str, keyring: &Keyring) -> Result<Value> {
    let inner = |value| without_plain_vaults(value, how, keyring);
    Ok(match value {
        Value::List(items) => items.iter().map(inner).collect::<Result<_>>()?,
        Value::Map(map) => {
            let entries = map.iter().map(|(key, value)| Ok((key, inner(value)?)));
            entries.collect::<Result<Map>>()?.into()
        }
        Value::Text(text) if let Some(vault) = keyring.vault_of(text) => match how {
            "keep_encrypted" => Value::Encrypted(vault),
            "redact" => "<redacted>".into(),
            _ => bail!("Attempted to dump a vaulted value"),
        },
        other => other.clone(),
    })
}

fn from_yaml(input: &Item, parse: fn(&str) -> Result<Value>) -> Result<Item> {
    input
        .defined()?
        .as_str()
        .map_or(Ok(input.clone()), |text| Ok(Item::plain(&parse(text)?)))
}

enum Encoding {
    Utf8,
    Latin1,
    /// Windows commands take it.
    Utf16,
}

fn base64_options(call: &Call) -> Result<(Encoding, &'static Alphabet)> {
    let [encoding, url_safe] = call.bind(["encoding", "urlsafe"])?;
    let name = encoding.str_or("utf-8")?;
    let encoding = match &*name.to_lowercase().replace(['-', '_'], "") {
        "utf16le" => Encoding::Utf16,
        "latin1" | "iso88591" => Encoding::Latin1,
        _ => crate::python::text_methods::check_encoding(name).map(|()| Encoding::Utf8)?,
    };
    let alphabet = match url_safe.flag()? {
        true => &URL_SAFE,
        false => &STANDARD,
    };
    Ok((encoding, alphabet))
}

fn base64_encode(input: &Item, call: &Call) -> Result<Item> {
    let ((encoding, alphabet), text) = (base64_options(call)?, input.text()?);
    let bytes = match encoding {
        Encoding::Utf8 => to_bytes(&text),
        Encoding::Latin1 => (text.chars().map(u8::try_from))
            .collect::<Result<_, _>>()
            .attempt(|| "the text is not Latin-1")?,
        Encoding::Utf16 => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    };
    let engine = GeneralPurpose::new(alphabet, GeneralPurposeConfig::new());
    Ok(engine.encode(bytes).into())
}

fn base64_decode(input: &Item, call: &Call) -> Result<Item> {
    let (encoding, alphabet) = base64_options(call)?;
    // Python skips whatever is not in the alphabet, such as line breaks.
    let is_kept = |c: &char| *c == '=' || c.is_ascii() && alphabet.as_str().contains(*c);
    let text: String = input.text()?.chars().filter(is_kept).collect();
    let config = GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
    let engine = GeneralPurpose::new(alphabet, config);
    let bytes = engine.decode(text).attempt(|| "invalid Base64")?;
    Ok(match encoding {
        Encoding::Utf8 => from_bytes(&bytes),
        Encoding::Latin1 => bytes.iter().copied().map(char::from).collect(),
        Encoding::Utf16 => {
            let pairs = bytes.as_chunks().0.iter();
            let units: Vec<_> = pairs.copied().map(u16::from_le_bytes).collect();
            from_bytes(String::from_utf16_lossy(&units).as_bytes())
        }
    }
    .into())
}

fn hash(input: &Item, name: &str) -> Result<Item> {
    let text = input.text()?;
    let algorithm = match name.to_lowercase().as_str() {
        "md5" => return Ok(hex::encode(*md5::compute(to_bytes(&text))).into()),
        "blake2b" => return Ok(hex::encode(Blake2b512::digest(to_bytes(&text))).into()),
        "blake2s" => return Ok(hex::encode(Blake2s256::digest(to_bytes(&text))).into()),
        "sha1" => &digest::SHA1_FOR_LEGACY_USE_ONLY,
        "sha224" => &digest::SHA224,
        "sha256" => &digest::SHA256,
        "sha384" => &digest::SHA384,
        "sha512" => &digest::SHA512,
        "sha3_256" => &digest::SHA3_256,
        "sha3_384" => &digest::SHA3_384,
        "sha3_512" => &digest::SHA3_512,
        _ => bail!("unsupported hash type `{name}`"),
    };
    Ok(hex::encode(digest::digest(algorithm, &to_bytes(&text))).into())
}

fn password_hash(input: &Item, call: &Call) -> Result<Item> {
    let [scheme, salt, salt_size, rounds, ident] =
        call.bind(["hashtype", "salt", "salt_size", "rounds", "ident"])?;
    let scheme = Scheme::named(scheme.str_or("sha512")?)?;
    let password = match call.scope.dialect().derives_salts() {
        true => input.text()?,
        false => input.str()?.into(),
    };
    let salt = match salt.given() {
        Some(salt) if salt.truth()? => scheme.salt_in(call.scope.dialect(), &salt.text()?),
        _ => scheme.new_salt(salt_size.optional_size()?)?,
    };
    let (rounds, ident) = (rounds.optional_int()?, ident.optional_str()?);
    let hash = scheme.hash(&to_bytes(&password), &salt, rounds, ident)?;
    Ok(hash.into())
}

fn to_uuid(input: &Item, call: &Call) -> Result<Item> {
    let namespace = call.bind(["namespace"])?[0].str_or("361E6D51-FAEC-444A-9079-341386DA8E2E")?;
    let namespace = uuid::Uuid::parse_str(namespace)
        .ok()
        .attempt(|| format!("the namespace `{namespace}` is not a UUID"))?;
    let uuid = uuid::Uuid::new_v5(&namespace, &to_bytes(&input.text()?));
    Ok(uuid.to_string().into())
}

fn identity(password: &str, label: &str) -> Identity {
    secrets::register(password);
    Identity {
        label: label.into(),
        password: password.into(),
    }
}

fn vault(input: &Item, call: &Call) -> Result<Item> {
    let [password, salt, label, _] = call.bind(["secret", "salt", "vault_id", "wrap_object"])?;
    trace::chance();
    let identity = identity(password.str()?, label.str_or("filter_default")?);
    let plain = to_bytes(input.str()?);
    let salt = salt.optional_str()?.map(str::as_bytes);
    Ok(identity.encrypt(&plain, salt)?.into())
}

fn unvault(input: &Item, call: &Call) -> Result<Item> {
    let [password, label] = call.bind(["secret", "vault_id"])?;
    if !kspray_data::vault::is_vault(input.str()?.as_bytes()) {
        return Ok(input.clone());
    }
    trace::secret();
    let identity = identity(password.str()?, label.str_or("filter_default")?);
    let keyring = Keyring::new(vec![identity], false);
    Ok(keyring.decrypt(&input.text()?)?.into())
}
