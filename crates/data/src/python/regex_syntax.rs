//! Rewrites a Python pattern for fancy-regex, whose escapes, classes and anchors differ.

use std::fmt::Write;

pub struct Translation {
    pub pattern: String,
    /// Groups lose their names, since fancy-regex does not mix names with numbered references.
    pub names: Vec<(String, usize)>,
}

/// `final_newline` says whether the text to be searched ends with one, before which `$` also matches.
/// That takes a look-ahead, and so the slower engine.
pub fn translate(pattern: &str, flags: &str, final_newline: bool) -> Result<Translation, String> {
    let mut translator = Translator {
        rest: pattern,
        out: String::new(),
        names: Vec::new(),
        groups: 0,
        flags: flags.into(),
    };
    if !flags.is_empty() {
        translator.out = format!("(?{flags})");
    }
    while let Some(c) = translator.next() {
        match c {
            '\\' => translator.escape(false)?,
            '[' => translator.class()?,
            '(' => translator.group()?,
            '{' => translator.braces(),
            '}' | ']' => translator.literal(c),
            '$' if final_newline && !translator.flags.contains('m') => {
                translator.out += r"(?=\n?\z)"
            }
            '#' if translator.flags.contains('x') => {
                translator.rest = translator
                    .rest
                    .split_once('\n')
                    .map_or("", |(_, rest)| rest)
            }
            _ => translator.out.push(c),
        }
    }
    Ok(Translation {
        pattern: translator.out,
        names: translator.names,
    })
}

struct Translator<'a> {
    rest: &'a str,
    out: String,
    names: Vec<(String, usize)>,
    groups: usize,
    flags: String,
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest
            .strip_prefix(prefix)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn until(&mut self, end: char) -> Result<&'a str, String> {
        let (taken, rest) = self
            .rest
            .split_once(end)
            .ok_or(format!("missing `{end}`"))?;
        self.rest = rest;
        Ok(taken)
    }

    fn literal(&mut self, c: char) {
        let _ = write!(self.out, "\\x{{{:x}}}", c as u32);
    }

    fn escape(&mut self, in_class: bool) -> Result<(), String> {
        let octal = self
            .rest
            .chars()
            .take(3)
            .take_while(|c| c.is_digit(8))
            .count();
        if octal == 3 || octal > 0 && (in_class || self.rest.starts_with('0')) {
            let (digits, rest) = self.rest.split_at(octal);
            self.rest = rest;
            self.literal(
                u8::from_str_radix(digits, 8).map_err(|_| "octal escape out of range")? as char,
            );
            return Ok(());
        }
        match self.next().ok_or("it ends with a backslash")? {
            'b' if in_class => self.literal('\x08'),
            'a' => self.literal('\x07'),
            'v' => self.literal('\x0b'),
            'Z' | 'z' if !in_class => self.out += r"\z",
            c @ ('d' | 'w' | 's') if self.flags.contains('a') => {
                self.out += match c {
                    'd' => "[0-9]",
                    'w' => "[0-9A-Za-z_]",
                    _ => r"[\t-\r\x20]",
                }
            }
            c if "AbBdDsSwWfnrtxuU123456789".contains(c) => self.out.extend(['\\', c]),
            c if c.is_ascii_alphabetic() => return Err(format!("bad escape \\{c}")),
            c => self.literal(c),
        }
        Ok(())
    }

    fn class(&mut self) -> Result<(), String> {
        self.out.push('[');
        if self.eat("^") {
            self.out.push('^');
        }
        let start = self.out.len();
        let (mut can_start_range, mut in_range) = (false, false);
        loop {
            let is_set = |rest: &str| {
                rest.strip_prefix('\\')
                    .is_some_and(|rest| rest.starts_with(['d', 'D', 's', 'S', 'w', 'W']))
            };
            let set = is_set(self.rest);
            match self.next().ok_or("unterminated character set")? {
                ']' if self.out.len() > start => break,
                '-' if can_start_range && !self.rest.starts_with(']') => {
                    self.out.push('-');
                    (can_start_range, in_range) = (false, true);
                    continue;
                }
                '\\' => self.escape(true)?,
                c if c.is_alphanumeric() => self.out.push(c),
                c => self.literal(c),
            }
            (can_start_range, in_range) = (!in_range && !set, false);
        }
        self.out.push(']');
        Ok(())
    }

    fn number_of(&self, name: &str) -> Result<usize, String> {
        let named = self
            .names
            .iter()
            .find(|(known, _)| known == name)
            .map(|(_, number)| *number);
        named
            .or(name.parse().ok())
            .ok_or(format!("unknown group name `{name}`"))
    }

    fn group(&mut self) -> Result<(), String> {
        if self.eat("?#") {
            self.until(')')?;
        } else if self.eat("?P=") {
            let name = self.until(')')?;
            self.out += &format!("(?:\\{})", self.number_of(name)?);
        } else if self.eat("?(") {
            let name = self.until(')')?;
            self.out += &format!("(?({})", self.number_of(name)?);
        } else if self.eat("?P<") {
            self.groups += 1;
            let name = self.until('>')?;
            self.names.push((name.into(), self.groups));
            self.out.push('(');
        } else if self.eat("?") {
            let length = self.rest.find(|c| !"aiLmsux".contains(c)).unwrap_or(0);
            let (flags, rest) = self.rest.split_at(length);
            self.rest = rest;
            self.flags += flags;
            let flags = flags.replace(['a', 'L', 'u'], "");
            if !(flags.is_empty() && length > 0 && self.eat(")")) {
                self.out += &format!("(?{flags}");
            }
        } else {
            self.groups += 1;
            self.out.push('(');
        }
        Ok(())
    }

    /// A brace that starts no repeat count is an ordinary character.
    fn braces(&mut self) {
        let length = self
            .rest
            .find(|c: char| !c.is_ascii_digit() && c != ',')
            .unwrap_or(0);
        let (counts, rest) = self.rest.split_at(length);
        match rest.strip_prefix('}') {
            Some(rest) if length > 0 && counts.matches(',').count() < 2 => {
                let zero = if counts.starts_with(',') { "0" } else { "" };
                self.out += &format!("{{{zero}{counts}}}");
                self.rest = rest;
            }
            _ => self.literal('{'),
        }
    }
}
