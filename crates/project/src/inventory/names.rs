//! Names as inventories write them: ports, ranges, and what a group's name may hold.

use std::net::Ipv6Addr;

use kspray_data::{Error, Result};

const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const MOST_HOSTS: usize = 100_000;

/// Splits `web:2222` and `[::1]:2222`. A bare IPv6 address and a range keep their colons.
pub fn split_port(address: &str) -> (&str, Option<i64>) {
    let split = address.rsplit_once(':').and_then(|(host, port)| {
        let port = port.parse().ok().filter(|_| is_number(port))?;
        let enclosed = host
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'));
        match enclosed {
            Some(inner) if !inner.contains(':') || is_ipv6(inner) => Some((inner, port)),
            _ => (!host.is_empty() && !without_ranges(host).contains(':')).then_some((host, port)),
        }
    });
    split.map_or((address, None), |(host, port)| (host, Some(port)))
}

/// An IPv6 address, in which ranges may stand for digits.
pub fn is_ipv6(address: &str) -> bool {
    without_ranges(address).parse::<Ipv6Addr>().is_ok()
}

fn without_ranges(address: &str) -> String {
    let mut parts = address.split('[');
    let head = parts.next().unwrap_or_default().to_owned();
    parts.fold(head, |text, part| {
        text + "0" + part.split_once(']').map_or(part, |(_, tail)| tail)
    })
}

pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Every name that `web[01:10:2]-[a:c]` stands for.
pub fn expand_ranges(pattern: &str) -> Result<Vec<String>> {
    let refuse = |problem: &str| {
        Error::parse(format!("the host range in `{pattern}` {problem}"))
            .hint("write a range as [1:9], [01:20], [a:f] or, with a step, [0:10:2]")
    };
    let mut names = vec![String::new()];
    let mut rest = pattern;
    while let Some((head, tail)) = rest.split_once('[') {
        let (range, tail) = tail
            .split_once(']')
            .ok_or_else(|| refuse("has no closing `]`"))?;
        let items =
            range_items(range, MOST_HOSTS / names.len()).map_err(|problem| refuse(&problem))?;
        names = itertools::iproduct!(&names, &items)
            .map(|(name, item)| format!("{name}{head}{item}"))
            .collect();
        rest = tail;
    }
    Ok(names.into_iter().map(|name| name + rest).collect())
}

fn range_items(range: &str, most: usize) -> Result<Vec<String>, String> {
    let (first, last, step) = match range.split(':').collect::<Vec<_>>()[..] {
        [first, last] => (first, last, "1"),
        [first, last, step] => (first, last, step),
        _ => return Err("must have a start and an end".into()),
    };
    let first = if first.is_empty() { "0" } else { first };
    let step = step.parse().ok().filter(|step| *step > 0);
    let step = step.ok_or("must have a step of 1 or more")?;
    let letter = |bound: &str| LETTERS.find(bound).filter(|_| bound.len() == 1);
    let letters = letter(first).zip(letter(last));
    let numbers = first.parse::<usize>().ok().zip(last.parse().ok());
    let (from, to) = letters
        .or(numbers)
        .ok_or("must run between two numbers or two letters")?;
    let padded = first.len() > 1 && first.starts_with('0');
    if padded && first.len() != last.len() {
        return Err("must have as many digits at its end as at its start".into());
    }
    if from > to {
        return Err("ends before it starts".into());
    }
    if (to - from) / step >= most {
        return Err(format!("gives more than {MOST_HOSTS} hosts"));
    }
    let width = if padded { first.len() } else { 0 };
    let item = |index: usize| match letters {
        Some(_) => LETTERS[index..=index].to_owned(),
        None => format!("{index:0width$}"),
    };
    Ok((from..=to).step_by(step).map(item).collect())
}

/// The name with `_` for each character that a variable's name could not hold.
pub fn valid_group_name(name: &str) -> String {
    let keep = |(index, c): (usize, char)| match c {
        _ if c.is_alphabetic() || (index > 0 && c.is_numeric()) => c,
        _ => '_',
    };
    name.char_indices().map(keep).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn ports_are_split_from_names_and_enclosed_addresses() {
        for (written, expected) in [
            ("web:22", ("web", Some(22))),
            ("db-[a:b]:2222", ("db-[a:b]", Some(2222))),
            ("[a:b]:22", ("[a:b]", Some(22))),
            ("[::1]:22", ("::1", Some(22))),
            ("[10.0.0.1]:22", ("10.0.0.1", Some(22))),
            ("[fd00::[1:3]]:22", ("fd00::[1:3]", Some(22))),
            ("fd00::22", ("fd00::22", None)),
            ("web[1:2]", ("web[1:2]", None)),
            ("web:+2", ("web:+2", None)),
        ] {
            assert_eq!(split_port(written), expected);
        }
    }

    #[test]
    fn ranges_multiply_and_keep_their_padding() {
        assert_eq!(
            expand_ranges("w[08:10:2]-[y:A]").unwrap(),
            ["w08-y", "w08-z", "w08-A", "w10-y", "w10-z", "w10-A"]
        );
        assert_eq!(expand_ranges("w[:1]").unwrap(), ["w0", "w1"]);
    }

    #[test]
    fn bad_ranges_say_why() {
        for (pattern, reason) in [
            ("w[1-3]", "a start and an end"),
            ("w[3:1]", "ends before"),
            ("w[01:100]", "as many digits"),
            ("w[1:a]", "two numbers or two letters"),
            ("w[1:3:0]", "step"),
            ("w[1:3", "closing"),
            ("w[0:999][0:999]", "more than 100000"),
            ("w[0:18446744073709551615]", "more than 100000"),
        ] {
            let error = expand_ranges(pattern).unwrap_err();
            assert!(error.message.contains(reason), "{pattern}: {error}");
        }
    }

    proptest! {
        #![proptest_config(crate::inventory::seeded())]

        #[test]
        fn a_range_gives_each_step(from in 0..200usize, length in 0..50usize, step in 1..7usize) {
            let to = from + length;
            let expected: Vec<_> = (from..=to).filter(|n| (n - from) % step == 0).map(|n| format!("h{n}.x")).collect();
            prop_assert_eq!(expand_ranges(&format!("h[{from}:{to}:{step}].x")).unwrap(), expected);
        }

        #[test]
        fn no_text_causes_a_panic(text in r"[\[\]:a1é0-]{0,12}") {
            let _ = expand_ranges(split_port(&text).0);
        }
    }
}
