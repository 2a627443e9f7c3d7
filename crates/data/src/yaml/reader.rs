//! Builds values from the parser's events.

use std::borrow::Cow;
use std::collections::HashMap;

use granit_parser::{ErrorKind, Event, Marker, Options, Parser, ScalarStyle, StrInput, Tag};
use itertools::Itertools;

use super::{invalid, scalar};
use crate::{Error, Map, Place, Result, Source, Text, Value, python};

const DEEPEST: usize = 200;
/// Aliases share memory, but whatever prints or renders a value visits every copy.
const MOST_ALIASED_NODES: usize = 10_000_000;

/// Each costs another reading of the text.
const MOST_CROWDED_COMMENTS: usize = 100;

const BYTES_IN_A_NODE: usize = 16;
const QUOTE_TEMPLATES: &str = "quote a value that starts with `{{`, as in \"{{ name }}\"";

struct Anchored {
    value: Value,
    nodes: usize,
    height: usize,
}

pub struct Reader<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    /// `None` for data, whose text is never trusted.
    source: Option<&'static Source>,
    /// JSON reads `1e3` as a number, and YAML 1.1 does not.
    is_json: bool,
    /// The text is a value's, with bytes in it that are not UTF-8.
    holds_bytes: bool,
    /// The text came from a vault.
    pub secret: bool,
    anchors: HashMap<usize, Anchored>,
    nodes: usize,
    aliased_nodes: usize,
    deepest: usize,
    /// The offset of a `#` that the parser refused for want of a space before it.
    crowded_comment: Option<usize>,
}

impl<'a> Reader<'a> {
    /// Ansible takes `"a"#note` for a value and a comment. The parser does not, so each gets a space.
    pub fn read<T>(
        text: &str,
        source: Option<&'static Source>,
        walk: impl Fn(&mut Reader) -> Result<T>,
    ) -> Result<T> {
        let mut text = Cow::from(text.trim_start_matches('\u{feff}'));
        let mut mended = 0;
        loop {
            let mut reader = Reader::new(&text, source);
            let outcome = walk(&mut reader);
            let Some(offset) = reader
                .crowded_comment
                .filter(|_| mended < MOST_CROWDED_COMMENTS)
            else {
                return outcome;
            };
            drop(reader);
            text.to_mut().insert(offset, ' ');
            mended += 1;
        }
    }

    fn new(text: &'a str, source: Option<&'static Source>) -> Self {
        let mut options = Options::default();
        options.set_emit_comments(false);
        options.block_scalar_eof_without_line_feed = true;
        Self {
            text,
            parser: Parser::new_from_str_with_options(text, options),
            source,
            is_json: source.is_some()
                && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok(),
            holds_bytes: source.is_none() && python::may_hold_bytes(text),
            secret: false,
            anchors: HashMap::new(),
            nodes: 0,
            aliased_nodes: 0,
            deepest: 0,
            crowded_comment: None,
        }
    }

    pub fn single(&mut self) -> Result<Value> {
        let value = self.document()?.map(|(value, _)| value);
        match self.document()? {
            Some((_, start)) => Err(self
                .error("more than one document", start)
                .hint("remove the second `---`")),
            None => Ok(value.unwrap_or_default()),
        }
    }

    pub fn all(&mut self) -> Result<Vec<Value>> {
        std::iter::from_fn(|| self.document().transpose())
            .map(|document| Ok(document?.0))
            .collect()
    }

    fn document(&mut self) -> Result<Option<(Value, Marker)>> {
        while let Some((event, start)) = self.next()? {
            if matches!(event, Event::DocumentStart { .. }) {
                let value = self.node(0, self.source.is_some())?;
                return Ok(Some((value.unwrap_or_default(), start)));
            }
        }
        Ok(None)
    }

    fn next(&mut self) -> Result<Option<(Event<'a>, Marker)>> {
        match self.parser.next().transpose() {
            Ok(next) => Ok(next.map(|(event, span)| (event, span.start))),
            Err(error) => {
                if *error.kind() == ErrorKind::CommentNotSeparated {
                    self.crowded_comment = error.marker().byte_offset().and_then(|at| {
                        let before = self.text.get(..=at)?;
                        before.rfind('#')
                    });
                }
                Err(self.error(error.info(), *error.marker()))
            }
        }
    }

    fn place(&self, at: Marker) -> Option<Place> {
        self.source
            .map(|source| source.place(at.line(), at.col() + 1))
    }

    fn error(&self, message: impl std::fmt::Display, at: Marker) -> Error {
        let error = match self.place(at) {
            Some(place) => invalid(message).at(place),
            None => invalid(format_args!(
                "{message} at line {}, column {}",
                at.line(),
                at.col() + 1
            )),
        };
        let line = self
            .text
            .lines()
            .nth(at.line().saturating_sub(1))
            .unwrap_or_default();
        if line.contains(": {{") || line.trim_start().starts_with("- {{") {
            error.hint(QUOTE_TEMPLATES)
        } else if line.trim_start_matches(' ').starts_with('\t') {
            error.hint("indent with spaces, not tabs")
        } else if (self.text.lines().skip(at.line().saturating_sub(2)).take(2))
            .any(|line| line.contains('\u{a0}'))
        {
            error.hint("this line or the one above has a no-break space: type a plain one")
        } else {
            error
        }
    }

    /// The next value, or `None` at the end of a list or mapping.
    fn node(&mut self, depth: usize, trusted: bool) -> Result<Option<Value>> {
        let Some((event, at)) = self.next()? else {
            return Ok(None);
        };
        let (nodes_before, deepest_before) = (self.nodes, self.deepest);
        // Long text weighs more, so that aliases of it cannot fill the memory either.
        self.nodes += match &event {
            Event::Scalar { value, .. } => 1 + value.len() / BYTES_IN_A_NODE,
            _ => 1,
        };
        self.deepest = depth;
        self.check_depth(at)?;
        let anchor = event.anchor_id();
        let tag = event.tag().map(tag_name);
        let trusted = trusted && tag.as_deref() != Some("!unsafe");
        let value = match (event, tag.as_deref()) {
            (Event::Scalar { value, style, .. }, tag) => {
                let text = match self.holds_bytes {
                    true => Text::from(&*value),
                    false => Text::from(python::from_characters(&value)),
                };
                let text = text.at(self.place(at));
                Some(self.scalar(if trusted { text.trusted() } else { text }, style, tag, at)?)
            }
            (Event::Alias { anchor_id, .. }, _) => Some(self.alias(anchor_id, at)?),
            (Event::SequenceStart { .. }, Some(tag @ ("!!omap" | "!!pairs"))) => {
                let items = std::iter::from_fn(|| self.node(depth + 1, trusted).transpose());
                let items = items.collect::<Result<Vec<_>>>()?;
                let pair = |item: &Value| {
                    let (key, value) = item.as_map()?.iter().exactly_one().ok()?;
                    Some(Value::from_iter([key, value]))
                };
                let refusal = || self.error(format_args!("each item of `{tag}` needs one key"), at);
                Some((items.iter().map(pair).collect::<Option<_>>()).ok_or_else(refusal)?)
            }
            (Event::SequenceStart { .. }, None | Some("!unsafe" | "!!seq")) => {
                let items = std::iter::from_fn(|| self.node(depth + 1, trusted).transpose());
                Some(items.collect::<Result<Value>>()?)
            }
            (Event::MappingStart { .. }, None | Some("!unsafe" | "!!map")) => {
                Some(self.mapping(depth + 1, trusted, at)?.into())
            }
            (Event::MappingStart { .. }, Some("!!set")) => Some(
                self.mapping(depth + 1, trusted, at)?
                    .entries()
                    .keys()
                    .collect(),
            ),
            (_, Some(tag)) => return Err(self.error(format_args!("unknown tag `{tag}`"), at)),
            _ => None,
        };
        if let (Some(anchor), Some(value)) = (anchor, &value) {
            let (nodes, height) = (self.nodes - nodes_before, self.deepest - depth);
            self.anchors.insert(
                anchor,
                Anchored {
                    value: value.clone(),
                    nodes,
                    height,
                },
            );
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(value)
    }

    fn check_depth(&self, at: Marker) -> Result<()> {
        if self.deepest > DEEPEST {
            return Err(self.error(format_args!("nested more than {DEEPEST} levels deep"), at));
        }
        Ok(())
    }

    fn alias(&mut self, anchor: usize, at: Marker) -> Result<Value> {
        let Some(anchored) = self.anchors.get(&anchor) else {
            return Err(self.error("a value cannot contain itself", at));
        };
        self.nodes += anchored.nodes;
        self.aliased_nodes += anchored.nodes;
        self.deepest += anchored.height;
        self.check_depth(at)?;
        if self.aliased_nodes > MOST_ALIASED_NODES {
            return Err(self.error(
                format_args!("aliases expand to more than {MOST_ALIASED_NODES} values"),
                at,
            ));
        }
        Ok(anchored.value.clone())
    }

    fn scalar(
        &self,
        text: Text,
        style: ScalarStyle,
        tag: Option<&str>,
        at: Marker,
    ) -> Result<Value> {
        let text = if self.secret { text.secret() } else { text };
        let plain = matches!(style, ScalarStyle::Plain { .. });
        let typed = match tag {
            None if plain && self.is_json => crate::json::parse(&text).ok(),
            None if plain => {
                scalar::resolve(&text).or_else(|| Some(scalar::time_or_text(text).into()))
            }
            None | Some("!" | "!unsafe" | "!!str" | "!!python/unicode" | "!!python/str") => {
                Some(text.into())
            }
            Some("!!timestamp") => Some(scalar::time_or_text(text).into()),
            Some("!vault" | "!vault-encrypted") => Some(Value::Encrypted(text)),
            Some("!!null") => Some(Value::Null),
            Some("!!bool") => scalar::resolve(&text.to_lowercase())
                .filter(|value| matches!(value, Value::Bool(_))),
            Some("!!int") => scalar::resolve(&text).filter(|value| matches!(value, Value::Int(_))),
            Some("!!float") => scalar::resolve(&text)
                .unwrap_or(text.into())
                .to_float()
                .map(Value::Float),
            Some("!!binary") => {
                use base64::prelude::*;
                let bytes = BASE64_STANDARD.decode(text.split_whitespace().collect::<String>());
                bytes.ok().map(|bytes| python::from_bytes(&bytes).into())
            }
            Some(tag) => return Err(self.error(format_args!("unknown tag `{tag}`"), at)),
        };
        typed.ok_or_else(|| {
            self.error(
                format_args!("this is not a valid {}", tag.unwrap_or("value")),
                at,
            )
        })
    }

    fn mapping(&mut self, depth: usize, trusted: bool, at: Marker) -> Result<Map> {
        let (mut merged, mut own) = (Map::new(), Map::new());
        while let Some(key) = self.node(depth, trusted)? {
            let value = self.node(depth, trusted)?.unwrap_or_default();
            match &key {
                Value::Map(_) => {
                    return Err(self
                        .error("a mapping cannot be a key", at)
                        .hint(QUOTE_TEMPLATES));
                }
                Value::List(_) => return Err(self.error("a list cannot be a key", at)),
                Value::Text(text) if text.as_str() == "<<" && !self.is_json => {
                    for layer in value.one_or_many().iter().rev() {
                        let layer = layer.as_map().ok_or_else(|| {
                            self.error("`<<` takes a mapping or a list of mappings", at)
                        })?;
                        merged.merge(layer);
                    }
                }
                _ => {
                    if own.insert(key.clone(), value).is_some() && self.source.is_some() {
                        super::DuplicateKeys::meet(&key, key.place().or(self.place(at)))?;
                    }
                }
            }
        }
        merged.merge(&own);
        Ok(merged)
    }
}

fn tag_name(tag: &Tag) -> String {
    let name = format!("{}{}", tag.handle(), tag.suffix());
    name.replacen("tag:yaml.org,2002:", "!!", 1)
}
