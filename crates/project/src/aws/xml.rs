//! AWS's XML as values.

use quick_xml::Reader;
use quick_xml::events::Event;

use kspray_data::error::Attempt;
use kspray_data::{Result, Value, bail};

const DEEPEST: usize = 64;

/// The outermost element. One of `item`s or `member`s is a list, one of other elements a mapping, and any other text.
pub fn parse(xml: &str) -> Result<Value> {
    let (attempt, mut reader) = (|| "the answer is not XML", Reader::from_str(xml));
    reader.config_mut().expand_empty_elements = true;
    let mut open: Vec<(String, Vec<(String, Value)>)> = Vec::new();
    loop {
        match (reader.read_event().attempt(attempt)?, open.len()) {
            (Event::Start(_), DEEPEST) => bail!("the answer is nested over {DEEPEST} levels deep"),
            (Event::Start(_), _) => open.push(Default::default()),
            (Event::Text(part), depth @ 1..) => open[depth - 1].0 += &part,
            (Event::CData(part), depth @ 1..) => open[depth - 1].0 += &part,
            (Event::GeneralRef(name), depth @ 1..) => {
                let written = format!("&{};", &*name);
                open[depth - 1].0 += &quick_xml::escape::unescape(&written).attempt(attempt)?;
            }
            (Event::End(tag), _) => {
                let (text, inside) = open.pop().attempt(attempt)?;
                let value = match inside.first().map(|(name, _)| name.as_str()) {
                    None => text.into(),
                    Some("item" | "member") => inside.into_iter().map(|it| it.1).collect(),
                    Some(_) => Value::Map(inside.into_iter().collect()),
                };
                match open.last_mut() {
                    Some(outer) => outer.1.push((tag.local_name().as_ref().into(), value)),
                    None => return Ok(value),
                }
            }
            (Event::Eof, _) => bail!("the answer ends before its XML does"),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use quick_xml::escape::escape;

    use super::parse;

    #[test]
    fn reads_prefixes_attributes_entities_and_lists() {
        let xml = r#"<a> <!-- <b/> --><n:Id k="v">x&amp;y&#43;</n:Id><l><item/><item><![CDATA[<]]></item></l></a>"#;
        assert_eq!(
            parse(xml).unwrap().to_string(),
            "{'Id': 'x&y+', 'l': ['', '<']}"
        );
        for broken in [
            "",
            "text",
            "<a>",
            "<a></b>",
            "<a>&no;</a>",
            &"<a>".repeat(100),
        ] {
            assert!(parse(broken).is_err(), "{broken}");
        }
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn text_stays_as_it_was(text in "[ a<>&'\"{}é\n]*") {
            let read = parse(&format!("<a>{}</a>", escape(&text))).unwrap();
            assert_eq!(read.as_str(), Some(&*text));
        }
    }
}
