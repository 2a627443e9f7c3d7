//! The encodings in which a module reads or writes text, by Python's names.

use crate::error::Attempt;
use crate::python::{from_bytes, to_bytes};
use crate::{Result, bail};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Encoding {
    Utf8,
    Latin1,
    Ascii,
    Utf16 { big_endian: bool, marked: bool },
    MarkedUtf8,
    Other(&'static encoding_rs::Encoding),
}

/// `bare` is the name without its dashes.
fn other(name: &str, bare: &str) -> Option<&'static encoding_rs::Encoding> {
    let name = match bare {
        "cp932" => "shift_jis",
        "cp936" => "gbk",
        "cp949" => "euc-kr",
        "cp950" => "big5",
        _ => name,
    };
    let find = |label: &str| encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
    let found = find(name)
        .or_else(|| find(&name.replace('_', "-")))
        .or_else(|| find(bare));
    // These are read, but written as UTF-8.
    found.filter(|it| it.output_encoding() == *it)
}

impl Encoding {
    pub fn named(name: &str) -> Result<Self> {
        Ok(match &*name.to_lowercase().replace(['-', '_'], "") {
            "utf8" | "" => Self::Utf8,
            "utf8sig" => Self::MarkedUtf8,
            "latin1" | "latin" | "l1" | "iso88591" => Self::Latin1,
            "ascii" | "usascii" => Self::Ascii,
            bare @ ("utf16" | "utf16le" | "utf16be") => Self::Utf16 {
                big_endian: bare.ends_with("be"),
                marked: bare == "utf16",
            },
            bare => Self::Other(
                other(name, bare).attempt(|| format!("the encoding `{name}` is not supported"))?,
            ),
        })
    }

    /// Loses nothing: `encode` gives the same bytes back.
    pub fn decode(self, bytes: &[u8]) -> Result<String> {
        Ok(match self {
            Self::Utf8 => from_bytes(bytes),
            Self::MarkedUtf8 => {
                Self::Utf8.decode(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))?
            }
            Self::Other(encoding) => {
                let text = encoding.decode_without_bom_handling_and_without_replacement(bytes);
                let text = text.filter(|text| encoding.encode(text).0 == bytes);
                text.attempt(|| format!("the file is not {}", encoding.name()))?
                    .into()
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
            Self::Other(encoding) => match encoding.encode(text) {
                (bytes, _, false) => bytes.into(),
                _ => bail!("the text has a letter that {} lacks", encoding.name()),
            },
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_pythons_names_and_loses_no_letter() {
        let named = |name: &str| Encoding::named(name).unwrap();
        for (name, text, bytes) in [
            ("iso8859_2", "Łó", &b"\xa3\xf3"[..]),
            ("CP1252", "€", b"\x80"),
            ("euc_jp", "あ", b"\xa4\xa2"),
        ] {
            assert_eq!(named(name).encode(text).unwrap(), bytes);
            assert_eq!(named(name).decode(bytes).unwrap(), text);
        }
        assert!(named("cp1252").encode("Ł").is_err());
    }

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
