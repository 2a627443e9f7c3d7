//! Lays out lists and mappings as Ansible's `to_yaml` does, since the text ends up in files on hosts.

use super::emit_scalar::Scalar;
use crate::{Map, Value, python};

/// Keys longer than this are written after `? `.
const LONGEST_SIMPLE_KEY: usize = 128;

/// The options of Python's `yaml.dump`.
#[derive(Clone, Debug)]
pub struct Style {
    pub indent: usize,
    pub width: usize,
    pub sort_keys: bool,
    /// `None` uses `[..]` and `{..}` for collections that hold only scalars.
    pub flow: Option<bool>,
    /// One of `'`, `"`, `|` and `>`, for every scalar.
    pub quote: Option<char>,
    /// Text of several lines gets `|`.
    pub lines_as_blocks: bool,
    /// Every value has its tag, and a line of its own.
    pub canonical: bool,
    pub allow_unicode: bool,
    pub explicit_start: bool,
    pub explicit_end: bool,
}

impl Default for Style {
    fn default() -> Self {
        Self {
            indent: 2,
            width: 80,
            sort_keys: true,
            flow: None,
            quote: None,
            lines_as_blocks: false,
            canonical: false,
            allow_unicode: true,
            explicit_start: false,
            explicit_end: false,
        }
    }
}

pub fn dump(value: &Value, style: &Style) -> String {
    let step = if (2..10).contains(&style.indent) {
        style.indent
    } else {
        2
    };
    let mut out = Emitter {
        style,
        step,
        width: if style.width > step * 2 {
            style.width
        } else {
            80
        },
        text: String::new(),
        column: 0,
        indent: None,
        in_flow: false,
        after_space: true,
        only_indentation: true,
        open_ended: false,
    };
    if style.explicit_start || style.canonical {
        out.indicator("---", true);
    }
    if style.canonical {
        out.new_line();
        out.canonical(value);
    } else {
        out.node(value, Role::Item);
    }
    out.new_line();
    if style.explicit_end || out.open_ended {
        out.text.push_str("...\n");
    }
    out.text
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Item,
    SimpleKey,
    InMapping,
}

pub(super) struct Emitter<'a> {
    pub style: &'a Style,
    pub step: usize,
    pub width: usize,
    pub text: String,
    pub column: usize,
    pub indent: Option<usize>,
    pub in_flow: bool,
    pub after_space: bool,
    /// The line so far holds only spaces, `-`, `?` and `:`.
    pub only_indentation: bool,
    /// The last scalar keeps its trailing line breaks.
    pub open_ended: bool,
}

impl Emitter<'_> {
    pub fn write(&mut self, text: &str) {
        self.text.push_str(text);
        self.column += text.chars().count();
        (self.after_space, self.only_indentation) = (false, false);
    }

    pub fn indicator(&mut self, text: &str, spaced: bool) {
        if spaced && !self.after_space {
            self.write(" ");
        }
        self.write(text);
    }

    pub fn line_break(&mut self, character: char) {
        self.text.push(character);
        self.column = 0;
        (self.after_space, self.only_indentation) = (true, true);
    }

    /// Moves to the current indent, on a new line unless this one is still blank.
    pub fn new_line(&mut self) {
        let indent = self.indent.unwrap_or(0);
        if !self.only_indentation
            || self.column > indent
            || self.column == indent && !self.after_space
        {
            self.line_break('\n');
        }
        self.write(&" ".repeat(indent - self.column));
        (self.after_space, self.only_indentation) = (true, true);
    }

    fn block_indicator(&mut self, text: &str) {
        self.new_line();
        self.write(text);
        self.only_indentation = true;
    }

    fn node(&mut self, value: &Value, role: Role) {
        let outer = (self.indent, self.in_flow);
        let is_scalar = |value: &Value| match value {
            Value::List(_) | Value::Map(_) | Value::Encrypted(_) => false,
            _ => self.style.quote.is_none(),
        };
        let flow = match value {
            Value::List(list) => {
                list.is_empty()
                    || self
                        .style
                        .flow
                        .unwrap_or_else(|| list.iter().all(is_scalar))
            }
            Value::Map(map) => {
                map.is_empty()
                    || self
                        .style
                        .flow
                        .unwrap_or_else(|| map.entries().values().all(is_scalar))
            }
            _ => true,
        } || self.in_flow;
        let under_key = role == Role::InMapping && !self.only_indentation;
        self.indent = Some(match self.indent {
            None if flow => self.step,
            None => 0,
            Some(indent) if !flow && under_key && matches!(value, Value::List(_)) => indent,
            Some(indent) => indent + self.step,
        });
        match value {
            Value::List(list) if flow => self.flow(["[", "]"], list.iter(), |out, item| {
                out.node(item, Role::Item)
            }),
            Value::Map(map) if flow => self.flow(["{", "}"], self.entries(map), Self::flow_entry),
            Value::List(list) => list.iter().for_each(|item| {
                self.block_indicator("-");
                self.node(item, Role::Item);
            }),
            Value::Map(map) => self.entries(map).for_each(|entry| self.block_entry(entry)),
            scalar => self.scalar(&Scalar::of(scalar), role),
        }
        (self.indent, self.in_flow) = outer;
    }

    fn canonical(&mut self, value: &Value) {
        let outer = self.indent;
        self.indent = Some(outer.unwrap_or(0) + self.step);
        let (open, close, entries): (_, _, Vec<_>) = match value {
            Value::List(list) => ("!!seq [", "]", list.iter().map(|it| (None, it)).collect()),
            Value::Map(map) => (
                "!!map {",
                "}",
                self.entries(map).map(|(key, it)| (Some(key), it)).collect(),
            ),
            scalar => {
                self.tagged_scalar(scalar);
                self.indent = outer;
                return;
            }
        };
        self.indicator(open, true);
        for (key, value) in &entries {
            self.new_line();
            if let Some(key) = key {
                self.write("?");
                self.canonical(key);
                self.new_line();
                self.write(":");
            }
            self.canonical(value);
            self.write(",");
        }
        self.indent = outer;
        if !entries.is_empty() {
            self.new_line();
        }
        self.write(close);
    }

    fn entries<'m>(&self, map: &'m Map) -> std::vec::IntoIter<(&'m Value, &'m Value)> {
        python::entries(map, self.style.sort_keys).into_iter()
    }

    fn flow<T>(
        &mut self,
        [open, close]: [&str; 2],
        items: impl Iterator<Item = T>,
        write: impl Fn(&mut Self, T),
    ) {
        self.indicator(open, true);
        (self.after_space, self.in_flow) = (true, true);
        for (index, item) in items.enumerate() {
            if index > 0 {
                self.write(",");
            }
            if self.column > self.width {
                self.new_line();
            }
            write(self, item);
        }
        self.write(close);
    }

    fn flow_entry(&mut self, (key, value): (&Value, &Value)) {
        if is_simple_key(key) {
            self.node(key, Role::SimpleKey);
            self.write(":");
        } else {
            self.indicator("?", true);
            self.node(key, Role::InMapping);
            if self.column > self.width {
                self.new_line();
            }
            self.indicator(":", true);
        }
        self.node(value, Role::InMapping);
    }

    fn block_entry(&mut self, (key, value): (&Value, &Value)) {
        if is_simple_key(key) {
            self.new_line();
            self.node(key, Role::SimpleKey);
            self.write(":");
        } else {
            self.block_indicator("?");
            self.node(key, Role::InMapping);
            self.block_indicator(":");
        }
        self.node(value, Role::InMapping);
    }
}

fn is_simple_key(key: &Value) -> bool {
    key.as_str().is_none_or(|text| {
        text.len() <= LONGEST_SIMPLE_KEY && !text.contains(super::emit_scalar::is_break)
    })
}
