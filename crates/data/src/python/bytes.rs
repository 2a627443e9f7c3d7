//! Binary data inside text, as Python's `surrogateescape` keeps it, so that `b64decode` loses nothing.
//!
//! Rust's text has no surrogates, so a byte that is not UTF-8 is kept as one of 128 private-use
//! characters. Where one of those is really meant, it is kept as its own four bytes.

use std::borrow::Cow;

/// The character for a byte is at this offset.
const ESCAPES: u32 = 0x10_fe00;

/// The same for Python's surrogates.
const SURROGATES: u32 = 0xdc00;

fn escaped_byte(c: char) -> Option<u8> {
    u8::try_from((c as u32).checked_sub(ESCAPES)?)
        .ok()
        .filter(|byte| !byte.is_ascii())
}

fn escapes(bytes: &[u8]) -> impl Iterator<Item = char> {
    bytes
        .iter()
        .filter_map(|byte| char::from_u32(ESCAPES + u32::from(*byte)))
}

/// Every escape starts with this byte, and hardly any other character does.
pub fn may_hold_bytes(text: &str) -> bool {
    memchr::memchr(0xf4, text.as_bytes()).is_some()
}

/// The text of a value, from characters that all stand for themselves.
pub fn from_characters(text: &str) -> Cow<'_, str> {
    if !may_hold_bytes(text) {
        return text.into();
    }
    let mut kept = String::with_capacity(text.len());
    for c in text.chars() {
        match escaped_byte(c) {
            Some(_) => kept.extend(escapes(c.encode_utf8(&mut [0; 4]).as_bytes())),
            None => kept.push(c),
        }
    }
    kept.into()
}

/// The text of a value. `to_bytes` gives the same bytes back.
pub fn from_bytes(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text += &from_characters(chunk.valid());
        text.extend(escapes(chunk.invalid()));
    }
    text
}

/// The bytes that the text of a value stands for.
pub fn to_bytes(text: &str) -> Cow<'_, [u8]> {
    if !may_hold_bytes(text) {
        return text.as_bytes().into();
    }
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match escaped_byte(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes.into()
}

/// Python's `chr`.
pub fn from_code_point(code: u32) -> Option<String> {
    match char::from_u32(code) {
        Some(c) => Some(from_characters(c.encode_utf8(&mut [0; 4])).into_owned()),
        None => {
            let byte = u8::try_from(code.checked_sub(SURROGATES)?).ok()?;
            (!byte.is_ascii()).then(|| from_bytes(&[byte]))
        }
    }
}

/// Visits each character as Python sees it. A byte comes as the number of its surrogate.
pub fn each_character(text: &str, mut visit: impl FnMut(Result<char, u32>)) {
    for chunk in to_bytes(text).utf8_chunks() {
        chunk.valid().chars().for_each(|c| visit(Ok(c)));
        for byte in chunk.invalid() {
            visit(Err(SURROGATES + u32::from(*byte)));
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::json;

    fn awkward_bytes() -> impl Strategy<Value = Vec<u8>> {
        let piece = prop_oneof![
            any::<u8>().prop_map(|byte| vec![byte]),
            "[\u{10fe70}-\u{10ff10}\\\\\"ué]".prop_map(String::into_bytes),
            Just(br"\udcff".to_vec()),
        ];
        prop::collection::vec(piece, 0..12).prop_map(|pieces| pieces.concat())
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_bytes_are_lost(bytes in awkward_bytes(), ensure_ascii: bool) {
            let text = from_bytes(&bytes);
            prop_assert_eq!(to_bytes(&text), &bytes[..]);
            let style = json::Style { ensure_ascii, ..Default::default() };
            let value = text.into();
            prop_assert_eq!(json::parse(&json::dump(&value, style)).unwrap(), value);
        }
    }
}
