//! Chooses a scalar's quotes and folds it at the line width.

use super::emit::{Emitter, Role};
use super::scalar::needs_quotes;
use crate::Value;

pub(super) struct Scalar {
    text: String,
    /// What a reader needs to get the type back from quoted text.
    tag: Option<&'static str>,
}

impl Scalar {
    pub fn of(value: &Value) -> Self {
        let (text, tag) = match value {
            Value::Text(text) if text.is_time() => (text.replace('T', " "), Some("!!timestamp")),
            Value::Text(text) => (text.to_string(), None),
            Value::Encrypted(text) => (text.to_string(), Some("!vault")),
            Value::Bool(flag) => (flag.to_string(), Some("!")),
            Value::Int(number) => (number.to_string(), Some("!")),
            Value::Float(_) => {
                let text = value
                    .to_string()
                    .replace("inf", ".inf")
                    .replace("nan", ".nan");
                (
                    if text.contains('.') {
                        text
                    } else {
                        text.replace('e', ".0e")
                    },
                    Some("!"),
                )
            }
            _ => ("null".into(), Some("!")),
        };
        Self { text, tag }
    }
}

pub(super) fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_blank(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\0') || is_break(c)
}

/// Whether punctuation in the text would be read as syntax.
fn has_indicators(chars: &[char], in_flow: bool) -> bool {
    let is_syntax = |(index, &c): (usize, &char)| {
        let before_blank = chars.get(index + 1).is_none_or(|&next| is_blank(next));
        match c {
            ',' | '?' | '[' | ']' | '{' | '}' | ':' if in_flow => true,
            ':' => before_blank,
            '?' | '-' => index == 0 && before_blank,
            '#' => index == 0 || is_blank(chars[index - 1]),
            _ => index == 0 && ",[]{}&*!|>'\"%@`".contains(c),
        }
    };
    chars.starts_with(&['-'; 3])
        || chars.starts_with(&['.'; 3])
        || chars.iter().enumerate().any(is_syntax)
}

impl Emitter<'_> {
    fn is_printable(&self, c: char) -> bool {
        match c {
            '\n' | ' '..='~' => true,
            '\u{feff}' => false,
            '\u{a0}'..='\u{fffd}' => self.style.allow_unicode,
            _ => false,
        }
    }

    pub(super) fn scalar(&mut self, Scalar { text, tag }: &Scalar, role: Role) {
        let chars: Vec<char> = text.chars().collect();
        let is_key = role == Role::SimpleKey;
        let special = chars.iter().any(|&c| !self.is_printable(c))
            || chars
                .windows(2)
                .any(|pair| pair[0] == ' ' && is_break(pair[1]));
        let space_after_break = chars
            .windows(2)
            .any(|pair| is_break(pair[0]) && pair[1] == ' ');
        let can_be_plain = !(special
            || text.contains(is_break)
            || text.starts_with(' ')
            || text.ends_with(' ')
            || has_indicators(&chars, self.in_flow)
            || tag.is_none() && needs_quotes(text));
        let can_be_block =
            !(special || text.is_empty() || text.ends_with(' ') || self.in_flow || is_key);
        let is_block = *tag == Some("!vault") || self.style.lines_as_blocks && text.contains('\n');
        let quote = match if is_block {
            Some('|')
        } else {
            self.style.quote
        } {
            None if can_be_plain => None,
            None | Some('\'') if !special && !space_after_break => Some('\''),
            Some(block @ ('|' | '>')) if can_be_block => Some(block),
            _ => Some('"'),
        };
        if let (Some(tag), Some(_)) = (tag, quote) {
            self.indicator(tag, true);
        }
        self.open_ended = false;
        match quote {
            None => {
                self.indicator("", true);
                self.folded(&chars, !is_key, false);
            }
            Some('\'') => {
                self.indicator("'", true);
                self.folded(&chars, !is_key, true);
                self.write("'");
            }
            Some('"') => self.double_quoted(&chars, !is_key),
            Some(block) => self.block(&chars, block),
        }
    }

    pub(super) fn tagged_scalar(&mut self, value: &Value) {
        let Scalar { text, tag } = Scalar::of(value);
        let tag = match value {
            Value::Text(_) | Value::Encrypted(_) => tag.unwrap_or("!!str"),
            Value::Bool(_) => "!!bool",
            Value::Int(_) => "!!int",
            Value::Float(_) => "!!float",
            _ => "!!null",
        };
        self.indicator(tag, true);
        self.double_quoted(&text.chars().collect::<Vec<_>>(), true);
    }

    /// Whether the character at `index` is a space that a line break should replace.
    fn folds_at(&self, chars: &[char], index: usize) -> bool {
        chars[index] == ' '
            && self.column > self.width
            && index > 0
            && index + 1 < chars.len()
            && chars[index - 1] != ' '
    }

    fn put(&mut self, c: char) {
        self.write(c.encode_utf8(&mut [0; 4]));
    }

    fn folded(&mut self, chars: &[char], may_fold: bool, quoted: bool) {
        let mut after_break = false;
        for (index, &c) in chars.iter().enumerate() {
            if may_fold && self.folds_at(chars, index) && chars[index + 1] != ' ' {
                self.new_line();
            } else if is_break(c) {
                if !after_break && c == '\n' {
                    self.line_break('\n');
                }
                self.line_break(c);
            } else {
                if after_break {
                    self.new_line();
                }
                if quoted && c == '\'' {
                    self.put(c);
                }
                self.put(c);
            }
            after_break = is_break(c);
        }
        if after_break {
            self.new_line();
        }
    }

    fn double_quoted(&mut self, chars: &[char], may_fold: bool) {
        const ESCAPED: &str = "\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\\u{85}\u{a0}\u{2028}\u{2029}";
        const LETTERS: &[u8] = b"0abtnvfre\"\\N_LP";
        self.indicator("\"", true);
        for (index, &c) in chars.iter().enumerate() {
            if !self.is_printable(c) || is_break(c) || matches!(c, '"' | '\\') {
                self.write(
                    &match (ESCAPED.chars().position(|known| known == c), c as u32) {
                        (Some(known), _) => format!("\\{}", LETTERS[known] as char),
                        (_, code @ ..=0xff) => format!("\\x{code:02X}"),
                        (_, code @ ..=0xffff) => format!("\\u{code:04X}"),
                        (_, code) => format!("\\U{code:08X}"),
                    },
                );
            } else if may_fold && self.folds_at(chars, index) {
                self.new_line();
                if chars[index + 1] == ' ' {
                    self.write("\\");
                }
            } else {
                self.put(c);
            }
        }
        self.write("\"");
    }

    fn block(&mut self, chars: &[char], indicator: char) {
        let mut header = indicator.to_string();
        if chars.first().is_some_and(|&c| c == ' ' || is_break(c)) {
            header += &self.step.to_string();
        }
        match chars.iter().rev().take_while(|&&c| is_break(c)).count() {
            0 => header.push('-'),
            1 if chars.len() > 1 => {}
            _ => {
                header.push('+');
                self.open_ended = true;
            }
        }
        self.indicator(&header, true);
        self.line_break('\n');
        let folds = indicator == '>';
        let (mut after_break, mut indented) = (true, true);
        for (index, &c) in chars.iter().enumerate() {
            if is_break(c) {
                let next = chars[index..].iter().find(|&&c| !is_break(c));
                if folds && !after_break && !indented && next.is_some_and(|&c| !is_blank(c)) {
                    self.line_break('\n');
                }
                self.line_break(c);
            } else {
                if after_break {
                    self.new_line();
                    indented = is_blank(c);
                }
                if folds
                    && !after_break
                    && c == ' '
                    && chars.get(index + 1) != Some(&' ')
                    && self.column > self.width
                {
                    self.new_line();
                } else {
                    self.put(c);
                }
            }
            after_break = is_break(c);
        }
    }
}
