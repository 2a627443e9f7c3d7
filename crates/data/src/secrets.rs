//! Texts that must never be printed. Whoever learns one registers it; `report` masks them all.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::{LazyLock, RwLock, RwLockReadGuard};

use aho_corasick::{AhoCorasick, MatchKind};

use super::{Text, Value, json, python};

const MASK: &str = "********";

/// Shorter texts, such as `yes` or `80`, would blank out unrelated output and so give themselves away.
const SHORTEST: usize = 4;

/// The same for one line of a longer secret, and for a number.
const SHORTEST_PART: usize = 6;

static SECRETS: LazyLock<RwLock<Secrets>> = LazyLock::new(RwLock::default);

#[derive(Default)]
struct Secrets {
    known: HashSet<String>,
    /// Not yet in a searcher.
    new: Vec<String>,
    /// Each has over twice the secrets of the next, so a secret is built into only a few in its life.
    searchers: Vec<(Vec<String>, AhoCorasick)>,
}

impl Secrets {
    fn ready() -> RwLockReadGuard<'static, Self> {
        loop {
            let secrets = SECRETS.read().expect("no panic while masking");
            if secrets.new.is_empty() {
                return secrets;
            }
            drop(secrets);
            SECRETS.write().expect("no panic while masking").build();
        }
    }

    fn build(&mut self) {
        let mut texts = std::mem::take(&mut self.new);
        if texts.is_empty() {
            return;
        }
        while let Some((more, _)) =
            (self.searchers).pop_if(|(last, _)| last.len() <= 2 * texts.len())
        {
            texts.extend(more);
        }
        let mut builder = AhoCorasick::builder();
        let searcher = builder.match_kind(MatchKind::LeftmostLongest).build(&texts);
        self.searchers
            .push((texts, searcher.expect("secrets fit in memory")));
    }
}

/// Also covers the secret once it is indented, or escaped in JSON or in a printed list.
pub fn register(secret: &str) {
    let secret = secret.trim();
    if secret.len() < SHORTEST {
        return;
    }
    let quoted = [
        json::dump(&secret.into(), json::ASCII),
        python::text_repr(secret),
    ];
    let escaped = quoted.iter().map(|text| &text[1..text.len() - 1]);
    let lines = secret
        .lines()
        .map(str::trim)
        .filter(|line| line.len() >= SHORTEST_PART);
    let forms = escaped.chain(lines).chain([secret]).map(String::from);
    let Secrets { known, new, .. } = &mut *SECRETS.write().expect("no panic while masking");
    new.extend(forms.filter(|form| known.insert(form.clone())));
}

/// The values of variables that came from a vault. Names are not secret, nor are templates.
pub fn register_all(variables: &Value) {
    match variables {
        Value::Text(text) if !text.is_template() => register(text),
        Value::Int(number) if number.to_string().len() >= SHORTEST_PART => {
            register(&number.to_string())
        }
        Value::List(items) => items.iter().for_each(register_all),
        Value::Map(map) => map.entries().values().for_each(register_all),
        _ => {}
    }
}

/// Marks each text that holds a secret, in a value that has been through a program without marks.
pub fn marked(value: &Value) -> Value {
    match value {
        Value::Text(text) if is_in(text) => text.clone().secret().into(),
        Value::List(items) => items.iter().map(marked).collect(),
        Value::Map(map) => Value::Map(map.iter().map(|(key, item)| (key, marked(item))).collect()),
        _ => value.clone(),
    }
}

pub fn is_in(text: &str) -> bool {
    (Secrets::ready().searchers.iter()).any(|(_, searcher)| searcher.is_match(text))
}

pub fn mask(text: &str) -> Cow<'_, str> {
    mask_with(text, MASK)
}

pub fn mask_with<'a>(text: &'a str, mask: &str) -> Cow<'a, str> {
    let mut spans: Vec<Range<usize>> = (Secrets::ready().searchers.iter())
        .flat_map(|(_, searcher)| searcher.find_iter(text).map(|found| found.range()))
        .collect();
    if spans.is_empty() {
        return text.into();
    }
    spans.sort_by_key(|span| span.start);
    let (mut masked, mut done) = (String::new(), 0);
    for span in spans {
        if span.start >= done {
            masked.extend([&text[done..span.start], mask]);
        }
        done = done.max(span.end);
    }
    (masked + &text[done..]).into()
}

/// Also hides a secret that is too short to be searched for.
pub fn mask_value(text: &Text) -> Cow<'_, str> {
    if text.is_secret() && (1..SHORTEST).contains(&text.trim().len()) {
        MASK.into()
    } else {
        mask(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_each_of_many_that_come_one_by_one() {
        for number in 0..300 {
            register(&format!("zq{number}qz"));
            assert_eq!(
                mask(&format!("<zq{number}qz zq{}qz>", number / 2)),
                "<******** ********>"
            );
        }
        register("[zq7qz-and-more]");
        assert_eq!(mask("é[zq7qz-and-more]é"), "é********é");
        assert!(Secrets::ready().searchers.len() < 20);
    }
}
