//! YAML 1.1 as Ansible reads and writes it.

mod duplicates;
mod emit;
mod emit_scalar;
mod reader;
mod scalar;

use std::path::Path;

pub use duplicates::DuplicateKeys;
pub use emit::{Style, dump};
pub use scalar::time_or_text;

use super::vault::Keyring;
use super::{Source, Value};
use crate::{Error, Result};
use reader::Reader;

/// Reads one of the user's YAML or JSON files, decrypting it if needed. An empty file is null.
/// Text is trusted unless tagged `!unsafe`; all text, keys too, has its place.
pub fn load(path: &Path, keyring: &Keyring) -> Result<Value> {
    parse(keyring.read_source(path)?)
}

/// Parses text that the user wrote, as `load` does.
pub fn parse(source: &'static Source) -> Result<Value> {
    let value = Reader::read(&source.text, Some(source), |reader| {
        reader.secret = source.secret;
        reader.single()
    })?;
    // A list is a playbook or tasks, whose words are all over the output.
    if source.secret && value.as_map().is_some() {
        super::secrets::register_all(&value);
    }
    Ok(value)
}

/// Parses a `-e` argument. Errors do not quote it, but its values are no secrets.
pub fn parse_argument(source: &'static Source) -> Result<Value> {
    Reader::read(&source.text, Some(source), |reader| reader.single())
}

/// Parses data: nothing in it is trusted.
pub fn parse_data(text: &str) -> Result<Value> {
    Reader::read(text, None, |reader| reader.single())
}

/// Parses data that holds any number of documents.
pub fn parse_documents(text: &str) -> Result<Vec<Value>> {
    Reader::read(text, None, |reader| reader.all())
}

/// What the `to_nice_yaml` filter gives, with this indent.
pub fn to_block(value: &Value, indent: usize, sort_keys: bool) -> String {
    let style = Style {
        indent,
        sort_keys,
        flow: Some(false),
        ..Style::default()
    };
    dump(value, &style)
}

fn invalid(message: impl std::fmt::Display) -> Error {
    Error::parse(format!("invalid YAML: {message}"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::python::repr;

    fn read(text: &str) -> Result<Value> {
        parse(Source::keep("test.yml", text.into(), false))
    }

    #[test]
    fn reads_yaml_1_1() {
        for (text, python) in [
            ("", "None"),
            (
                "[yes, No, ON, y, ~, Null, 'yes']",
                "[True, False, True, 'y', None, None, 'yes']",
            ),
            (
                "[0644, 0o644, 089, 0x1F, 0b11, 1_000, -1:30, 80:80]",
                "[420, '0o644', '089', 31, 3, 1000, -90, '80:80']",
            ),
            (
                "[1.10, 1e3, 1.0e+3, .5, -.inf, 1.2.3, 1.]",
                "[1.1, '1e3', 1000.0, 0.5, -inf, '1.2.3', 1.0]",
            ),
            (
                "[!!str 1, !!int '2', !!float 3, !unsafe 4]",
                "['1', 2, 3.0, '4']",
            ),
            (
                "a: &a {x: 1, y: 2}\nb: {z: 0, x: 3, <<: *a}",
                "{'a': {'x': 1, 'y': 2}, 'b': {'x': 3, 'y': 2, 'z': 0}}",
            ),
            (
                "é: '#'#x\nb: [\"a\"#y\n]#z\nc: d#e",
                "{'é': '#', 'b': ['a'], 'c': 'd#e'}",
            ),
            (
                "- 2024-3-9 4:05:00.1234567 -5\n- 2024-03-09t14:05:00.0Z\n- 2024-3-9",
                "['2024-03-09T04:05:00.123456-05:00', '2024-03-09T14:05:00+00:00', '2024-3-9']",
            ),
            ("<<: [{a: 1}, {a: 2, b: 2}]", "{'a': 1, 'b': 2}"),
            (
                "a: |\r\n  x\r\n  y\r\nb: 1\r\n",
                "{'a': 'x\\ny\\n', 'b': 1}",
            ),
            ("\u{feff}a: |\n  x", "{'a': 'x'}"),
            (
                "{\n\t\"a\": 1e3, \"b\":\"\\ud83d\\ude00\"\n}",
                "{'a': 1000.0, 'b': '😀'}",
            ),
        ] {
            assert_eq!(repr(&read(text).unwrap()), python, "{text}");
        }
    }

    #[test]
    fn marks_text() {
        let value = read("a: '{{ x }}'\nb: !unsafe ['{{ x }}']\nc: !vault abc").unwrap();
        let text = value.get("a").unwrap().as_text().unwrap();
        assert!(text.is_template());
        assert_eq!(text.place().unwrap().to_string(), "test.yml:1:4");
        assert!(
            !value.get("b").unwrap().one_or_many()[0]
                .as_text()
                .unwrap()
                .is_template()
        );
        assert!(matches!(value.get("c"), Some(Value::Encrypted(_))));
        assert!(
            !parse_data("'{{ x }}'")
                .unwrap()
                .as_text()
                .unwrap()
                .is_template()
        );
    }

    #[test]
    fn refuses_with_a_cause() {
        let laughs: String = (1..40)
            .map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1))
            .collect();
        for (text, cause) in [
            ("a: {{ x }}".into(), "quote"),
            ("a: {{ x }}/bin".into(), "quote"),
            ("a: 1\n---\nb: 2".into(), "more than one document"),
            ("- 'a'#b\n".repeat(101), "comments must be separated"),
            ("a: !secret x".into(), "!secret"),
            ("a: &a [*a]".into(), "itself"),
            (format!("a0: &a0 x\n{laughs}"), "aliases"),
            ("[".repeat(10_000), "invalid YAML"),
            ("a:\u{a0}1\nb: 2".into(), "no-break space"),
        ] {
            let error = read(&text).unwrap_err();
            assert!(
                format!("{error} {:?}", error.hint).contains(cause),
                "{error:?}"
            );
            assert!(error.place.is_some());
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn reads_what_it_writes(text in "[a-c0-1 \n\t:#'\"\\\\,{é-]{0,120}", flow in any::<Option<bool>>()) {
            let value = Value::from(crate::map! { text.as_str() => vec![text.as_str()] });
            let style = Style { flow, width: 20, ..Style::default() };
            prop_assert_eq!(parse_data(&dump(&value, &style)).unwrap(), value);
        }
    }
}
