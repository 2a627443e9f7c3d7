//! Checksums by a host's tools.

use std::collections::HashMap;

use crate::Algorithm;

impl Algorithm {
    pub fn program(self) -> String {
        format!("{}sum", self.name())
    }
}

/// Checksums by name. GNU's tools escape odd names, and busybox's print them as they are.
pub fn parse_sums(printed: &[u8]) -> HashMap<String, String> {
    let mut sums: Vec<(String, String)> = Vec::new();
    for line in kspray_data::python::from_bytes(printed).split_terminator('\n') {
        let unmarked = line.strip_prefix('\\');
        let is_sum = |(sum, _): &(&str, &str)| {
            sum.len() >= 32 && sum.bytes().all(|byte| byte.is_ascii_hexdigit())
        };
        let entry = unmarked.unwrap_or(line).split_once("  ").filter(is_sum);
        match (entry, sums.last_mut()) {
            (Some((sum, name)), _) if unmarked.is_some() => {
                let parts = name
                    .split(r"\\")
                    .map(|part| part.replace(r"\n", "\n").replace(r"\r", "\r"));
                sums.push((itertools::join(parts, r"\"), sum.into()));
            }
            (Some((sum, name)), _) => sums.push((name.into(), sum.into())),
            (None, Some((name, _))) => name.extend(["\n", line]),
            (None, None) => {}
        }
    }
    sums.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_odd_names_from_either_tool() {
        let sum = "0".repeat(40);
        let sums =
            parse_sums(format!("\\{sum}  a\\nb\\\\n\n{sum}  c\nd\n{sum}  e  f\n").as_bytes());
        assert_eq!(
            itertools::sorted(sums.keys()).collect::<Vec<_>>(),
            ["a\nb\\n", "c\nd", "e  f"]
        );
    }
}
