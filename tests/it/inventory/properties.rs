//! Generated inventories and patterns, against a model made of sets.

use std::collections::BTreeSet;

use kspray_data::vault::Keyring;
use kspray_data::{Map, Value};
use kspray_project::inventory::{Inventory, Options};
use kspray_template::{Dialect, Templar};
use proptest::collection::{btree_set, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn load(text: &str) -> kspray_data::Result<Inventory> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("hosts");
    std::fs::write(&path, text).unwrap();
    let options = Options {
        sources: vec![path.display().to_string()],
        ..Options::default()
    };
    Inventory::load(
        &options,
        &Templar::new(Dialect::default(), Keyring::default(), Map::new()),
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn patterns_are_set_operations(
        groups in vec(btree_set(0..8u8, 0..6), 4),
        terms in vec((prop::sample::select(vec!["", "&", "!"]), 0..4usize), 1..6),
        separator in "[:,]|, ",
    ) {
        let section = |(index, hosts): (usize, &BTreeSet<u8>)| format!("[g{index}]\n{}\n", itertools::join(hosts.iter().map(|host| format!("h{host}")), "\n"));
        let inventory = load(&groups.iter().enumerate().map(section).collect::<String>()).unwrap();
        let with = |wanted| terms.iter().filter(|(sign, _)| *sign == wanted).map(|(_, index)| &groups[*index]).collect::<Vec<_>>();
        let start = if with("").is_empty() { groups.iter().collect() } else { with("") };
        let expected: BTreeSet<_> = start.into_iter().flatten()
            .filter(|host| with("&").iter().all(|group| group.contains(host)) && !with("!").iter().any(|group| group.contains(host)))
            .map(|host| format!("h{host}"))
            .collect();
        let pattern = itertools::join(terms.iter().map(|(sign, index)| format!("{sign}g{index}")), &separator);
        let mut selected: Vec<_> = inventory.select(&pattern).unwrap().iter().map(|host| inventory.name(*host).to_string()).collect();
        selected.sort();
        prop_assert_eq!(selected, Vec::from_iter(expected));
    }

    #[test]
    fn no_pattern_causes_a_panic(pattern in r"[\[\]ga19é:,!&~*?( -]{0,12}") {
        let inventory = load("[g]\na\na1\n").unwrap();
        prop_assert!(inventory.select(&pattern).unwrap_or_default().len() <= 2);
    }

    #[test]
    fn a_quoted_ini_value_is_that_text(text in r#"[a1 é#;='"\\{\[]{0,10}"#) {
        let quote = |text: &str| format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\""));
        let literal = quote(&text);
        let inventory = load(&format!("h own={}\n[all:vars]\nshared={literal}\n", quote(&literal))).unwrap();
        for name in ["own", "shared"] {
            prop_assert_eq!(inventory.variable(inventory.find("h").unwrap(), name), Some(Value::from(text.as_str())));
        }
    }

    #[test]
    fn any_ini_is_read_or_refused_with_a_place(lines in vec(r#"\[[ab](:vars|:children)?\]|[\[\]ab1é:='"\\# ]{0,10}"#, 0..6)) {
        if let Err(error) = load(&format!("[first]\n{}", lines.join("\n"))) {
            prop_assert!(error.place.is_some(), "{}", error);
        }
    }
}
