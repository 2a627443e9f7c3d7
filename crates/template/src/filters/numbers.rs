//! Filters that make or take numbers.

use std::sync::LazyLock;

use regex::Regex;

use super::Table;
use crate::call::Call;
use crate::item::Item;
use crate::python::{self, Random};
use kspray_data::error::Attempt;
use kspray_data::{Result, bail};

pub const FILTERS: Table = &[
    ("int", int),
    ("float", |input, call| {
        Ok(to_float(input.defined()?).map_or(call.bind(["default"])?[0].or(0.0), Item::Float))
    }),
    ("abs", |input, call| {
        call.just(if input.float()?.is_sign_negative() {
            python::negate(input)?
        } else {
            python::add(input, &0.into())?
        })
    }),
    ("round", round),
    ("pow", |input, call| {
        real(input.float()?.powf(call.only("y")?.float()?))
    }),
    ("root", root),
    ("log", log),
    ("random", random),
    ("filesizeformat", file_size),
    ("human_readable", human_readable),
    ("human_to_bytes", human_to_bytes),
];

/// Python's `float()`.
pub fn to_float(item: &Item) -> Option<f64> {
    item.as_str().map_or(item.as_float(), |text| {
        without_underscores(text)?.parse().ok()
    })
}

fn without_underscores(text: &str) -> Option<String> {
    text.trim()
        .split('_')
        .map(|part| (!part.is_empty()).then_some(part))
        .collect()
}

fn parse_int(text: &str, base: u32) -> Option<i128> {
    let text = without_underscores(text)?.to_lowercase();
    let (sign, digits) = text.split_at(usize::from(text.starts_with(['+', '-'])));
    let mut prefixes = [("0x", 16), ("0o", 8), ("0b", 2)]
        .into_iter()
        .filter(|(_, radix)| base == 0 || base == *radix);
    let (digits, radix) = prefixes
        .find_map(|(prefix, radix)| Some((digits.strip_prefix(prefix)?, radix)))
        .unwrap_or((digits, if base == 0 { 10 } else { base }));
    (2..=36)
        .contains(&radix)
        .then(|| i128::from_str_radix(&format!("{sign}{digits}"), radix).ok())?
}

fn int(input: &Item, call: &Call) -> Result<Item> {
    let [default, base] = call.bind(["default", "base"])?;
    let base = base.size_or(10)? as u32;
    let exact = match input.defined()? {
        Item::Text(text) => parse_int(text, base),
        other => other.as_int(),
    };
    let truncated = |number: f64| (number.abs() < 1e38).then_some(number as i128);
    let number = exact.or_else(|| to_float(input).and_then(truncated));
    Ok(number.map_or(default.or(0), Item::Int))
}

fn round(input: &Item, call: &Call) -> Result<Item> {
    let [precision, method] = call.bind(["precision", "method"])?;
    let (number, precision) = (input.float()?, precision.int_or(0)?.clamp(-300, 300) as i32);
    let scale = 10f64.powi(precision);
    let rounded = match method.str_or("common")? {
        "ceil" => return Ok(((number * scale).ceil() / scale + 0.0).into()),
        "floor" => return Ok(((number * scale).floor() / scale + 0.0).into()),
        "common" if precision < 0 => {
            (number / 10f64.powi(-precision)).round_ties_even() * 10f64.powi(-precision)
        }
        // Printing rounds the exact binary value, as Python does.
        "common" => format!("{number:.*}", precision as usize)
            .parse()
            .unwrap_or(number),
        other => bail!("the method must be common, ceil or floor, not `{other}`"),
    };
    Ok(match input.as_int() {
        None => rounded.into(),
        Some(_) if precision < 0 => Item::Int(rounded as i128),
        Some(whole) => Item::Int(whole),
    })
}

fn real(number: f64) -> Result<Item> {
    number
        .is_finite()
        .then_some(number.into())
        .attempt(|| "the result is not a real number")
}

fn root(input: &Item, call: &Call) -> Result<Item> {
    let base = call.bind(["base"])?[0].or(2).float()?;
    real(if base == 2.0 {
        input.float()?.sqrt()
    } else {
        input.float()?.powf(1.0 / base)
    })
}

fn log(input: &Item, call: &Call) -> Result<Item> {
    let base = call.bind(["base"])?[0].or(std::f64::consts::E).float()?;
    if base <= 0.0 {
        bail!("the base must be above 0");
    }
    real(if base == 10.0 {
        input.float()?.log10()
    } else {
        input.float()?.ln() / base.ln()
    })
}

fn random(input: &Item, call: &Call) -> Result<Item> {
    let [start, step, seed] = call.bind(["start", "step", "seed"])?;
    let mut random = Random::new(seed.given())?;
    let (start, step) = (i128::from(start.int_or(0)?), i128::from(step.int_or(0)?));
    let Some(end) = input.as_int() else {
        if start != 0 || step != 0 {
            bail!("`start` and `step` need a whole number");
        }
        if let Item::Dict(_) = input {
            // Python draws a position, and takes it for a key.
            let positions = Vec::from_iter((0..input.length()?).map(Item::from));
            return super::mappings::member(input, random.choice(&positions)?);
        }
        return random.choice(&input.items()?).cloned();
    };
    let step = if step == 0 { 1 } else { step };
    let count = end
        .saturating_sub(start)
        .saturating_add(step - step.signum())
        / step;
    if count <= 0 {
        bail!("the range from {start} to {end} is empty");
    }
    Ok((start + step * random.below(count as u128)? as i128).into())
}

fn file_size(input: &Item, call: &Call) -> Result<Item> {
    let binary = call.bind(["binary"])?[0].flag()?;
    let size = to_float(input).ok_or_else(|| input.expected("a number"))?;
    let base = if binary { 1024_f64 } else { 1000.0 };
    if size < base {
        return Ok(format!("{} Byte{}", size as i64, if size == 1.0 { "" } else { "s" }).into());
    }
    let power = (1..8)
        .find(|power| size < base.powi(power + 1))
        .unwrap_or(8);
    let letter = if power == 1 && !binary {
        "k"
    } else {
        &UNITS[power as usize..][..1]
    };
    let suffix = if binary { "iB" } else { "B" };
    Ok(format!("{:.1} {letter}{suffix}", size / base.powi(power)).into())
}

const UNITS: &str = "BKMGTPEZY";

fn human_readable(input: &Item, call: &Call) -> Result<Item> {
    let [bits, unit] = call.bind(["isbits", "unit"])?;
    let (size, bits) = (input.float()?, bits.flag()?);
    let power = match unit.optional_str()? {
        Some(unit) => UNITS.find(&unit.to_uppercase()).filter(|_| unit.len() == 1),
        None => (0..UNITS.len())
            .rev()
            .find(|&power| size >= 1024f64.powi(power as i32)),
    };
    let power = power.unwrap_or(0);
    let suffix = match power {
        0 => if bits { "bits" } else { "Bytes" }.into(),
        power => format!("{}{}", &UNITS[power..=power], if bits { 'b' } else { 'B' }),
    };
    Ok(format!("{:.2} {suffix}", size / 1024f64.powi(power as i32)).into())
}

fn human_to_bytes(input: &Item, call: &Call) -> Result<Item> {
    static SIZE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^([0-9]*\.?[0-9]+)\s*([A-Za-z]+)?\s*$").expect("a valid pattern")
    });
    const WORDS: [&str; 9] = [
        "", "kilo", "mega", "giga", "tera", "peta", "exa", "zetta", "yotta",
    ];
    let [default_unit, bits] = call.bind(["default_unit", "isbits"])?;
    let text = input.text()?;
    let parts = SIZE
        .captures(&text)
        .attempt(|| format!("`{text}` is not a size"))?;
    let default_unit = default_unit.str_or("B")?;
    let unit = parts.get(2).map_or(default_unit, |unit| unit.as_str());
    let (letter, word) = if bits.flag()? {
        ("b", "bit")
    } else {
        ("B", "byte")
    };
    let is_unit = |power: &usize| {
        let prefix = &UNITS[*power..=*power];
        unit.eq_ignore_ascii_case(prefix)
            || unit == format!("{prefix}{letter}") && *power > 0
            || unit.to_lowercase() == format!("{}{word}", WORDS[*power])
    };
    let power = (0..UNITS.len())
        .find(is_unit)
        .attempt(|| format!("`{unit}` is not a unit of {word}s, such as M{letter} or M"))?;
    let size = parts[1].parse::<f64>().unwrap_or_default() * 1024f64.powi(power as i32);
    Ok(Item::Int(size.round_ties_even() as i128))
}
