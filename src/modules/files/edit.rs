//! What the modules that edit text share.

use super::placement::Care;
use crate::data::python::{from_bytes, to_bytes};
use crate::modules::declare::OptionType;
use crate::modules::prelude::*;
pub use crate::modules::system::common::Presence;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Encoding {
    Utf8,
    Latin1,
    Ascii,
    Utf16 { big_endian: bool, marked: bool },
    MarkedUtf8,
}

impl OptionType for Encoding {
    fn type_name() -> String {
        "utf-8 | utf-8-sig | utf-16 | utf-16-le | utf-16-be | latin-1 | ascii".into()
    }

    fn read(value: &Value) -> Result<Self> {
        Ok(
            match &*value.to_string().to_lowercase().replace(['-', '_'], "") {
                "utf8" | "" => Self::Utf8,
                "utf8sig" => Self::MarkedUtf8,
                "latin1" | "iso88591" => Self::Latin1,
                "ascii" | "usascii" => Self::Ascii,
                name @ ("utf16" | "utf16le" | "utf16be") => Self::Utf16 {
                    big_endian: name.ends_with("be"),
                    marked: name == "utf16",
                },
                _ => bail!(
                    "the encoding `{value}` is not supported; these are: {}",
                    Self::type_name()
                ),
            },
        )
    }
}

impl Encoding {
    /// Loses nothing: `encode` gives the same bytes back.
    pub fn decode(self, bytes: &[u8]) -> Result<String> {
        Ok(match self {
            Self::Utf8 => from_bytes(bytes),
            Self::MarkedUtf8 => {
                Self::Utf8.decode(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))?
            }
            Self::Latin1 | Self::Ascii => bytes.iter().copied().map(char::from).collect(),
            Self::Utf16 { big_endian, marked } => {
                let (pairs, []) = bytes.as_chunks() else {
                    bail!("the file is not UTF-16")
                };
                let big_endian = big_endian || marked && pairs.first() == Some(&[0xfe, 0xff]);
                let unit = if big_endian {
                    u16::from_be_bytes
                } else {
                    u16::from_le_bytes
                };
                let text = String::from_utf16(&pairs.iter().copied().map(unit).collect::<Vec<_>>())
                    .attempt(|| "the file is not UTF-16")?;
                text.strip_prefix('\u{feff}')
                    .filter(|_| marked)
                    .unwrap_or(&text)
                    .into()
            }
        })
    }

    pub fn encode(self, text: &str) -> Result<Vec<u8>> {
        Ok(match self {
            Self::Utf8 => to_bytes(text).into(),
            Self::MarkedUtf8 => Self::Utf8.encode(&format!("\u{feff}{text}"))?,
            Self::Latin1 | Self::Ascii => {
                let byte = |letter: char| {
                    u8::try_from(letter)
                        .ok()
                        .filter(|byte| self == Self::Latin1 || byte.is_ascii())
                };
                text.chars()
                    .map(|letter| {
                        byte(letter).attempt(|| format!("`{letter}` has no place in this encoding"))
                    })
                    .collect::<Result<_>>()?
            }
            Self::Utf16 { big_endian, marked } => {
                let units = marked
                    .then_some(0xfeff)
                    .into_iter()
                    .chain(text.encode_utf16());
                units
                    .flat_map(if big_endian {
                        u16::to_be_bytes
                    } else {
                        u16::to_le_bytes
                    })
                    .collect()
            }
        })
    }
}

/// Each with its line end, if it has one.
pub fn lines(text: &str) -> Vec<String> {
    text.split_inclusive('\n').map(String::from).collect()
}

pub fn end_line(line: &mut String) {
    if !line.ends_with('\n') {
        line.push('\n');
    }
}

impl Care {
    pub fn look(&self, path: &HostPath) -> Look {
        Look::at(path)
            .follow(true)
            .content()
            .for_setting(&self.attributes)
    }

    /// Writes the edited content. The result's `msg` is `message` if that changed it.
    /// A missing file stays so when there is no content, unless the module `makes_empty` files.
    pub fn save(
        &self,
        found: &Found,
        content: Vec<u8>,
        message: &str,
        makes_empty: bool,
    ) -> Result<Plan> {
        let mut plan = Plan::new();
        let is_edited = content != found.bytes() || makes_empty && !found.exists();
        if is_edited {
            let write = self.write(Write::new(found, content));
            plan.write(write.backup_unresolved().make_parents(true))?;
        } else {
            plan.set_attributes(found, &self.attributes);
        }
        let is_adjusted = match found.exists() {
            true => !self.attributes.adjust(found, "").commands.is_empty(),
            false => {
                is_edited
                    && (self.attributes.ownership().is_some()
                        || self.attributes.final_mode(None, false, found.umask)
                            != 0o666 & !found.umask)
            }
        };
        let parts = [
            (is_edited, message),
            (is_adjusted, "ownership, perms or SE linux context changed"),
        ];
        plan.field(
            "msg",
            itertools::join(
                parts
                    .iter()
                    .filter(|(applies, _)| *applies)
                    .map(|(_, part)| part),
                " and ",
            ),
        );
        Ok(plan)
    }
}

/// Refuses a directory, and a missing file unless it `may_be_missing`, with Ansible's codes.
pub fn require_file(found: &Found, noun: &str, may_be_missing: bool) -> Result<()> {
    let refuse = |rc: i32, problem| {
        Err(Error::new(format!("{noun} {} {problem} !", found.path))
            .with_fields(map! { "rc" => rc }))
    };
    match found.content {
        _ if found.is_directory() => refuse(256, "is a directory"),
        None if !may_be_missing => refuse(257, "does not exist"),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_survive_an_edit() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..500 {
            let bytes: Vec<u8> = (0..random.usize(..12)).map(|_| random.u8(..)).collect();
            for encoding in [Encoding::Utf8, Encoding::Latin1] {
                assert_eq!(
                    encoding.encode(&encoding.decode(&bytes).unwrap()).unwrap(),
                    bytes
                );
            }
        }
    }
}
