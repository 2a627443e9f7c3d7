//! Writes one value with a width, a precision and a type letter, for `%` and `str.format`.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::text_methods::char_offset;
use crate::item::{Item, checked_size};
use kspray_data::error::Attempt;
use kspray_data::python::float_repr;
use kspray_data::{Result, bail};

#[derive(Default)]
pub struct Spec {
    pub fill: Option<char>,
    pub align: Option<char>,
    /// What a number that is not negative starts with.
    pub sign: &'static str,
    pub alternate: bool,
    pub width: usize,
    pub grouping: Option<char>,
    pub precision: Option<usize>,
    pub kind: Option<char>,
}

impl Spec {
    /// What follows the colon in `{:>8.2f}`.
    pub fn parse(text: &str) -> Result<Self> {
        static SPEC: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^(?:(.)?([<>=^]))?([-+ ])?(#)?(0)?([0-9]{1,6})?([,_])?(?:\.([0-9]{1,3}))?([a-zA-Z%])?$").expect("a valid pattern")
        });
        let parts = SPEC
            .captures(text)
            .attempt(|| format!("invalid format `{text}`"))?;
        let character = |index| parts.get(index)?.as_str().chars().next();
        let number = |index| parts.get(index).and_then(|part| part.as_str().parse().ok());
        Ok(Self {
            fill: character(1).or(character(5)),
            align: character(2).or(character(5).map(|_| '=')),
            sign: character(3).map_or("", sign),
            alternate: character(4).is_some(),
            width: number(6).unwrap_or(0),
            grouping: character(7),
            precision: number(8),
            kind: character(9),
        })
    }

    pub fn write(&self, item: &Item) -> Result<String> {
        match (self.kind, item) {
            (Some('c'), Item::Int(code)) => {
                let c = u32::try_from(*code)
                    .ok()
                    .and_then(kspray_data::python::from_code_point)
                    .attempt(|| "no character has this number")?;
                self.pad("", &c, '>')
            }
            (Some('d' | 'n' | 'b' | 'o' | 'x' | 'X'), _) | (None, Item::Int(_) | Item::Bool(_)) => {
                self.whole(item.wide_int()?)
            }
            (Some('e' | 'E' | 'f' | 'F' | 'g' | 'G' | '%'), _) | (None, Item::Float(_)) => {
                self.real(item.float()?)
            }
            (None | Some('s' | 'c'), _) => {
                let text = if self.kind.is_some() {
                    item.str()?.into()
                } else {
                    item.text()?
                };
                let end = self
                    .precision
                    .map_or(text.len(), |most| char_offset(&text, most));
                self.pad("", &text[..end], '<')
            }
            (Some(other), _) => bail!("unknown format type `{other}`"),
        }
    }

    fn whole(&self, number: i128) -> Result<String> {
        let size = number.unsigned_abs();
        let (prefix, digits) = match self.kind {
            Some('b') => ("0b", format!("{size:b}")),
            Some('o') => ("0o", format!("{size:o}")),
            Some('x') => ("0x", format!("{size:x}")),
            Some('X') => ("0X", format!("{size:X}")),
            _ => ("", size.to_string()),
        };
        let digits = "0".repeat(self.precision.unwrap_or(0).saturating_sub(digits.len())) + &digits;
        let sign = if number < 0 { "-" } else { self.sign };
        let lead = [sign, if self.alternate { prefix } else { "" }].concat();
        let digits = self.grouped(&digits, if prefix.is_empty() { 3 } else { 4 });
        self.pad(&lead, &digits, '>')
    }

    fn real(&self, number: f64) -> Result<String> {
        let (size, precision) = (number.abs(), self.precision.unwrap_or(6));
        let mut text = match self.kind.map(|kind| kind.to_ascii_lowercase()) {
            _ if !size.is_finite() => float_repr(size),
            None if self.precision.is_none() => float_repr(size),
            Some('f') => format!("{size:.precision$}"),
            Some('%') => format!("{:.precision$}%", size * 100.0),
            Some('e') => scientific(size, precision).0,
            _ => general(size, precision.max(1), self.kind.is_none()),
        };
        if self.kind.is_some_and(char::is_uppercase) {
            text = text.to_uppercase();
        }
        let end = text.find(|c: char| !c.is_ascii_digit());
        let (whole, rest) = text.split_at(end.unwrap_or(text.len()));
        let is_negative = number.is_sign_negative();
        let sign = if is_negative { "-" } else { self.sign };
        self.pad(sign, &(self.grouped(whole, 3) + rest), '>')
    }

    fn grouped(&self, digits: &str, size: usize) -> String {
        let Some(separator) = self.grouping else {
            return digits.into();
        };
        let groups = digits.as_bytes().rchunks(size).rev();
        groups
            .map(String::from_utf8_lossy)
            .join(&separator.to_string())
    }

    fn pad(&self, lead: &str, text: &str, usual_align: char) -> Result<String> {
        let missing =
            checked_size(self.width as i128)?.saturating_sub(lead.len() + text.chars().count());
        let fill = |count| self.fill.unwrap_or(' ').to_string().repeat(count);
        Ok(match self.align.unwrap_or(usual_align) {
            '>' => format!("{}{lead}{text}", fill(missing)),
            '^' => fill(missing / 2) + lead + text + &fill(missing.div_ceil(2)),
            '=' if usual_align == '>' => format!("{lead}{}{text}", fill(missing)),
            _ => format!("{lead}{text}{}", fill(missing)),
        })
    }
}

pub fn sign(flag: char) -> &'static str {
    match flag {
        '+' => "+",
        ' ' => " ",
        _ => "",
    }
}

fn scientific(size: f64, precision: usize) -> (String, i32) {
    let text = format!("{size:.precision$e}");
    let (digits, power) = text.split_once('e').unwrap_or_default();
    let power: i32 = power.parse().unwrap_or_default();
    (format!("{digits}e{power:+03}"), power)
}

/// `%g`: the shorter notation, without trailing zeros.
fn general(size: f64, digits: usize, keeps_point: bool) -> String {
    let trimmed = |text: &str| {
        if text.contains('.') {
            text.trim_end_matches('0').trim_end_matches('.').to_owned()
        } else {
            text.into()
        }
    };
    let (text, power) = scientific(size, digits - 1);
    if power < -4 || power >= digits as i32 - i32::from(keeps_point) {
        let (mantissa, power) = text.split_once('e').unwrap_or_default();
        return format!("{}e{power}", trimmed(mantissa));
    }
    let text = trimmed(&format!("{size:.*}", (digits as i32 - 1 - power) as usize));
    if keeps_point && !text.contains('.') {
        text + ".0"
    } else {
        text
    }
}
