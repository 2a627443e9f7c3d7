//! Inventories in Ansible's INI format.

use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;

use super::reader::{Reader, map_text};
use crate::inventory::graph::{GroupId, UNGROUPED};
use crate::inventory::names;
use kspray_data::{Error, Map, Place, Result, Source, Text, Value, python};

static SECTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\[([^:\]\s]+)(?::(\w+))?\]\s*(?:#.*)?$").expect("a valid regex")
});
static CHILD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^([^:\]\s]+)\s*(?:#.*)?$").expect("a valid regex"));

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Hosts,
    Children,
    Vars,
}

/// A group that was mentioned before any section declared it.
struct Undeclared {
    mention: Text,
    parents: Vec<GroupId>,
}

struct Parser<'r, 'a> {
    reader: &'r mut Reader<'a>,
    group: GroupId,
    section: Section,
    undeclared: IndexMap<String, Undeclared>,
}

pub fn read(reader: &mut Reader, source: &'static Source) -> Result<()> {
    let mut parser = Parser {
        reader,
        group: UNGROUPED,
        section: Section::Hosts,
        undeclared: IndexMap::new(),
    };
    let lines = source.text.lines().zip(1..);
    let lines = lines.flat_map(|(line, number)| line.split('\r').map(move |line| (line, number)));
    for (line, number) in lines {
        let indent = line.chars().take_while(|c| c.is_whitespace()).count();
        let place = source.place(number, indent + 1);
        let line = line.trim();
        if !line.is_empty() && !line.starts_with(['#', ';']) {
            parser.line(line, place).map_err(|error| error.at(place))?;
        }
    }
    let (graph, undeclared) = (&parser.reader.inventory.graph, &parser.undeclared);
    Error::all(undeclared.values().map(|Undeclared { mention, .. }| {
        let names = graph.groups().map(|(_, group)| &*group.name);
        let declared = names.filter(|name| !undeclared.contains_key(*name));
        let hint = format!("add a section [{mention}] or [{mention}:children], even an empty one");
        Error::parse(format!("the group `{mention}` is never declared"))
            .at(mention.place())
            .hint(hint)
            .suggest(mention, declared)
    }))
}

impl Parser<'_, '_> {
    fn line(&mut self, line: &str, place: Place) -> Result<()> {
        if let Some(header) = SECTION.captures(line) {
            let kind = header.get(2).map(|kind| kind.as_str());
            return self.open(Text::from(&header[1]).at(place), kind);
        }
        if line.starts_with('[') && (line.ends_with(']') || !line.contains(']')) {
            return Err(Error::parse(format!("`{line}` is not a valid section"))
                .hint("write [group], [group:vars] or [group:children], with no spaces"));
        }
        match self.section {
            Section::Hosts => self.host(line, place),
            Section::Children => self.child(line, place),
            Section::Vars => {
                let tight = line
                    .split_once('=')
                    .map(|(name, value)| format!("{name}={}", value.trim()));
                let variable = assignment(tight.as_deref().unwrap_or(line), place)?;
                self.reader
                    .set_group_variables(self.group, Map::from_iter([variable]))
            }
        }
    }

    fn open(&mut self, name: Text, kind: Option<&str>) -> Result<()> {
        self.section = match kind {
            None | Some("hosts") => Section::Hosts,
            Some("children") => Section::Children,
            Some("vars") => Section::Vars,
            Some(other) => {
                let message = format!("a section is of `vars` or `children`, not `{other}`");
                return Err(Error::parse(message).suggest(other, ["vars", "children"]));
            }
        };
        let is_new = self.reader.find_group(&name).is_none();
        self.group = self.reader.group(&name)?;
        if self.section != Section::Vars {
            let awaited = self.undeclared.swap_remove(name.as_str());
            for parent in awaited.into_iter().flat_map(|group| group.parents) {
                self.reader.add_child(parent, &name)?;
            }
        } else if is_new {
            self.expect(name);
        }
        Ok(())
    }

    fn expect(&mut self, mention: Text) -> &mut Undeclared {
        self.undeclared
            .entry(mention.to_string())
            .or_insert(Undeclared {
                mention,
                parents: Vec::new(),
            })
    }

    fn child(&mut self, line: &str, place: Place) -> Result<()> {
        let found = CHILD
            .captures(line)
            .ok_or_else(|| Error::parse(format!("expected one group's name, found `{line}`")))?;
        let (parent, child) = (self.group, Text::from(&found[1]).at(place));
        if self.reader.find_group(&child).is_some() {
            return self.reader.add_child(parent, &child);
        }
        self.expect(child).parents.push(parent);
        Ok(())
    }

    fn host(&mut self, line: &str, place: Place) -> Result<()> {
        let words = words(line)?;
        let Some(((_, name), assignments)) = words.split_first() else {
            return Ok(());
        };
        if name.contains('=') || (name.ends_with(':') && !names::is_ipv6(name)) {
            return Err(Error::parse(format!("`{name}` is not a host's name"))
                .hint("a line starts with a host; a group's variables go under [group:vars]"));
        }
        let variables = assignments.iter().map(|(offset, word)| {
            let place = Place {
                column: place.column + offset,
                ..place
            };
            assignment(word, place).map_err(|error| {
                error.hint("put a value that has spaces in quotes, and start a comment with `#`")
            })
        });
        let variables = variables.collect::<Result<Map>>()?;
        self.reader
            .host_range(&Text::from(name.as_str()).at(place), self.group, &variables)
    }
}

/// `name=value`. The value is a Python literal if it reads as one, and text otherwise.
fn assignment(text: &str, place: Place) -> Result<(Text, Value)> {
    let (name, value) = text
        .split_once('=')
        .filter(|(name, _)| !name.is_empty())
        .ok_or_else(|| Error::parse(format!("expected `name=value`, found `{text}`")).at(place))?;
    let value = &*python::from_characters(value);
    let value_place = Place {
        column: place.column + name.chars().count() as u32 + 1,
        ..place
    };
    let mark = |text: &Text| {
        let text = text.clone().trusted().at(value_place);
        Value::from(if place.source.secret {
            text.secret()
        } else {
            text
        })
    };
    let value = python::literal_eval(value.trim()).unwrap_or_else(|| value.into());
    Ok((Text::from(name.trim()).at(place), map_text(&value, &mark)))
}

/// A line's words and their offsets, by the rules of Python's `shlex`. They are not a shell's:
/// `#` starts a comment even within a word, and `\$` in double quotes keeps its backslash.
fn words(line: &str) -> Result<Vec<(u32, String)>> {
    let mut words: Vec<(u32, String)> = Vec::new();
    let mut word: Option<(u32, String)> = None;
    let mut quote = None;
    let mut characters = (0..).zip(line.chars());
    while let Some((offset, c)) = characters.next() {
        if quote.is_none() && c == '#' {
            break;
        }
        if quote.is_none() && c.is_whitespace() {
            words.extend(word.take());
            continue;
        }
        let (_, text) = word.get_or_insert((offset, String::new()));
        match (quote, c) {
            (None, '"' | '\'') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            (None | Some('"'), '\\') => {
                let (_, escaped) = characters
                    .next()
                    .ok_or_else(|| Error::parse("a line cannot end with a backslash"))?;
                if quote.is_some() && !matches!(escaped, '"' | '\\') {
                    text.push('\\');
                }
                text.push(escaped);
            }
            _ => text.push(c),
        }
    }
    if let Some(open) = quote {
        return Err(Error::parse(format!("the quote {open} is never closed")));
    }
    words.extend(word);
    Ok(words)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn split(line: &str) -> Vec<String> {
        words(line)
            .unwrap()
            .into_iter()
            .map(|(_, word)| word)
            .collect()
    }

    #[test]
    fn words_follow_pythons_rules() {
        assert_eq!(
            split(r#"h a="x y"'#'z b=\ \" c="\$\"" d=a#b e=1"#),
            ["h", "a=x y#z", "b= \"", "c=\\$\"", "d=a"]
        );
    }

    proptest! {
        #![proptest_config(crate::inventory::seeded())]

        #[test]
        fn quoted_words_come_back(texts in prop::collection::vec(r#"[a é#'"\\$=]{0,8}"#, 1..4)) {
            let quoted = texts.iter().map(|text| format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"")));
            prop_assert_eq!(split(&itertools::join(quoted, " \t")), texts);
        }
    }
}
