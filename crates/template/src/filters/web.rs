//! Filters for URLs and HTML.

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use super::Table;
use crate::call::Call;
use crate::item::{Dict, Item};
use kspray_data::error::Attempt;
use kspray_data::python::{Regex, to_bytes};
use kspray_data::{Result, Text, bail};

pub const FILTERS: Table = &[
    ("urlencode", |input, call| call.just(url_encode(input)?)),
    ("urldecode", |input, call| {
        let text = input.str()?.replace('+', " ");
        call.just(percent_decode_str(&text).decode_utf8_lossy().into_owned())
    }),
    ("urlsplit", url_split),
    ("escape e", |input, call| match input.text()? {
        text if text.is_markup() => call.just(text),
        text => call.just(Text::from(escape(&text)).markup(true)),
    }),
    ("forceescape", |input, call| {
        call.just(Text::from(escape(&input.text()?)).markup(true))
    }),
    ("striptags", |input, call| {
        let (text, _) = Regex::new(r"(?s)<!--.*?-->|<[^>]*>")?.sub(&input.text()?, "", 0)?;
        let text = text.split_whitespace().join(" ");
        call.just(html_escape::decode_html_entities(&text).into_owned())
    }),
    ("xmlattr", attributes),
    ("urlize", link_addresses),
];

fn url_encode(input: &Item) -> Result<String> {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'_')
        .remove(b'.')
        .remove(b'-')
        .remove(b'~');
    let quoted = |item: &Item| {
        Ok::<_, kspray_data::Error>(percent_encode(&to_bytes(&item.text()?), RESERVED).to_string())
    };
    let pairs = match input {
        Item::Dict(dict) => dict.pairs(),
        _ if input.is_sequence() => {
            let pair = |item: &Item| {
                let pair = item.items()?.into_iter().collect_tuple();
                pair.attempt(|| "it takes pairs of a key and a value")
            };
            input.items()?.iter().map(pair).try_collect()?
        }
        _ => return Ok(quoted(input)?.replace("%2F", "/")),
    };
    let fields = pairs
        .iter()
        .map(|(key, value)| Ok(format!("{}={}", quoted(key)?, quoted(value)?)));
    fields.process_results(|mut fields| fields.join("&").replace("%20", "+"))
}

/// Python's `urlsplit`, which takes any text and normalises nothing.
fn url_split(input: &Item, call: &Call) -> Result<Item> {
    const URL: &str =
        r"(?s)(?:([A-Za-z][-+.A-Za-z0-9]*):)?(?://([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?";
    let wanted = call.bind(["query", "alias"])?[0].str_or("")?;
    let text = input
        .str()?
        .trim_start_matches(|c| c <= ' ')
        .replace(['\t', '\r', '\n'], "");
    let parts = Regex::new(URL)?
        .match_start(&text)?
        .attempt(|| "this is not a URL")?
        .groups();
    let [scheme, location, path, query, fragment] =
        std::array::from_fn(|index| parts[index].unwrap_or_default());
    let (login, address) = location
        .rsplit_once('@')
        .map_or((None, location), |(login, address)| (Some(login), address));
    let bracketed = address.strip_prefix('[').and_then(|it| it.split_once(']'));
    let (host, port) = match bracketed {
        Some((host, rest)) => (host, rest.trim_start_matches(':')),
        None => address.split_once(':').unwrap_or((address, "")),
    };
    let invalid = || format!("`{port}` is not a port");
    let port = match port {
        "" => None,
        _ => Some(port.parse::<u16>().attempt(invalid)?),
    };
    let hostname = (!host.is_empty()).then(|| host.to_lowercase());
    let username = login.and_then(|login| login.split(':').next());
    let password = login.and_then(|login| Some(login.split_once(':')?.1));
    let all = Dict::from_pairs::<_, Item>([
        ("fragment", fragment.into()),
        ("hostname", hostname.into()),
        ("netloc", location.into()),
        ("password", password.into()),
        ("path", path.into()),
        ("port", port.map(i32::from).into()),
        ("query", query.into()),
        ("scheme", scheme.to_lowercase().into()),
        ("username", username.into()),
    ])?;
    if wanted.is_empty() {
        return Ok(all.into());
    }
    all.field(wanted)
        .attempt(|| format!("a URL has no part named `{wanted}`"))
}

pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&#34;")
        .replace('\'', "&#39;")
}

fn attributes(input: &Item, call: &Call) -> Result<Item> {
    let mut text = String::new();
    for (name, value) in input.dict()?.pairs() {
        if matches!(value, Item::None) || !value.is_defined()? {
            continue;
        }
        let is_forbidden = |c: char| c.is_ascii_whitespace() || "/>=".contains(c);
        if name.str()?.contains(is_forbidden) {
            bail!("{name:?} cannot be the name of an attribute");
        }
        text += &format!(" {}=\"{}\"", escape(name.str()?), escape(&value.text()?));
    }
    let has_space = call.bind(["autospace"])?[0].flag_or(true)?;
    Ok(if has_space { &text } else { text.trim_start() }.into())
}

fn link_addresses(input: &Item, call: &Call) -> Result<Item> {
    const WEB: &str = r"(?i)^(?:(?:https?://|www\.)(?:[\w%-]+\.)*(?:[a-z]{2,63}|xn--[\w%]{2,59})|(?:[\w%-]{2,63}\.)+(?:com|net|int|edu|gov|org|info|mil)|https?://(?:\d{1,3}(?:\.\d{1,3}){3}|\[[\da-f:]+\]))(?::\d{1,5})?(?:[/?#]\S*)?$";
    const MAIL: &str = r"^[^@:\s][^:\s]*@\w[\w.-]*\.\w+$";
    const WORD: &str = r"(?s)^((?:[(<]|&lt;)*)(.*?)((?:[)>.,]|&gt;|\s)*)$";
    let [limit, no_follow, target, relation, schemes] = call.bind([
        "trim_url_limit",
        "nofollow",
        "target",
        "rel",
        "extra_schemes",
    ])?;
    let relations = relation
        .str_or("")?
        .split_whitespace()
        .chain(["noopener"])
        .chain(no_follow.flag()?.then_some("nofollow"));
    let mut extra = format!(" rel=\"{}\"", escape(&relations.sorted().dedup().join(" ")));
    if let Some(target) = target.optional_str()? {
        extra += &format!(" target=\"{}\"", escape(target));
    }
    let schemes = schemes.optional(Item::items)?.unwrap_or_default();
    let limit = limit.size_or(usize::MAX)?;
    let mut out = String::new();
    for word in escape(&input.text()?).split_inclusive(char::is_whitespace) {
        let found = Regex::new(WORD)?.search(word)?;
        let parts = found.map(|found| found.groups()).unwrap_or_default();
        let [head, address, _] =
            std::array::from_fn(|index| parts.get(index).copied().flatten().unwrap_or_default());
        // A bracket that closes one inside the address belongs to it.
        let count = |bracket: char| address.matches(bracket).count();
        let open = count('(').saturating_sub(count(')'));
        let closing = word[head.len() + address.len()..]
            .bytes()
            .take(open)
            .take_while(|byte| *byte == b')')
            .count();
        let (address, tail) = word[head.len()..].split_at(address.len() + closing);
        let mailbox = address.trim_start_matches("mailto:");
        let link = if Regex::new(WEB)?.is_match(address)? {
            let has_scheme = address.starts_with("http://") || address.starts_with("https://");
            let scheme = if has_scheme { "" } else { "https://" };
            let shown: String = address.chars().take(limit).collect();
            let ellipsis = if shown == address { "" } else { "..." };
            format!("<a href=\"{scheme}{address}\"{extra}>{shown}{ellipsis}</a>")
        } else if Regex::new(MAIL)?.is_match(mailbox)? && !address.starts_with("www.") {
            format!("<a href=\"mailto:{mailbox}\">{mailbox}</a>")
        } else if schemes
            .iter()
            .filter_map(Item::as_str)
            .any(|scheme| address != scheme && address.starts_with(scheme))
        {
            format!("<a href=\"{address}\"{extra}>{address}</a>")
        } else {
            address.into()
        };
        out.extend([head, &link, tail]);
    }
    Ok(out.into())
}
