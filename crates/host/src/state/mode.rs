//! File modes: numbers, and the symbolic ones of chmod.

use kspray_data::{Error, Result, Value};

#[derive(Clone, Debug, PartialEq)]
pub enum Mode {
    Bits(u32),
    /// Such as `u=rwX,go-w`.
    Symbolic(String),
    /// The source's own mode. Modules that have a source replace it; elsewhere it changes nothing.
    Preserve,
}

impl Mode {
    /// The bits that a file with the `current` ones should get.
    pub fn resolve(&self, current: u32, is_directory: bool, umask: u32) -> u32 {
        match self {
            Mode::Bits(bits) => *bits,
            Mode::Symbolic(clauses) => {
                symbolic(clauses, current, is_directory, umask).unwrap_or(current)
            }
            Mode::Preserve => current,
        }
    }

    pub fn read(value: &Value) -> Result<Self> {
        let text = value.to_string();
        let bits = match value {
            Value::Int(number) => u32::try_from(*number).ok(),
            _ => u32::from_str_radix(text.trim().trim_start_matches("0o"), 8).ok(),
        };
        match bits {
            Some(bits @ ..=0o7777) => Ok(Mode::Bits(bits)),
            _ if text == "preserve" => Ok(Mode::Preserve),
            _ if symbolic(&text, 0, false, 0).is_some() => Ok(Mode::Symbolic(text)),
            _ => Err(Error::new(format!(
                "a mode must be in octal or symbolic form, unlike `{text}`"
            ))
            .hint("write octal digits in quotes, such as '0644', or letters, such as u=rw,go=r")),
        }
    }
}

fn symbolic(clauses: &str, mut mode: u32, is_directory: bool, umask: u32) -> Option<u32> {
    const OPERATORS: [char; 3] = ['+', '-', '='];
    for clause in clauses.split(',') {
        let (who, actions) = clause.split_at(clause.find(OPERATORS)?);
        let mut affected = if who.is_empty() { 0o7777 } else { 0 };
        for letter in who.chars() {
            affected |= match letter {
                'u' => 0o4700,
                'g' => 0o2070,
                'o' => 0o1007,
                'a' => 0o7777,
                _ => return None,
            };
        }
        let masked = if who.is_empty() { umask } else { 0 };
        let allowed = affected & !masked;
        let operands = actions.split(OPERATORS).skip(1);
        for (operator, letters) in actions.matches(OPERATORS).zip(operands) {
            let mut bits = 0;
            for letter in letters.chars() {
                bits |= match letter {
                    'r' => 0o444,
                    'w' => 0o222,
                    'X' if !is_directory && mode & 0o111 == 0 => 0,
                    'x' | 'X' => 0o111,
                    's' => 0o6000,
                    't' => 0o1000,
                    'u' => (mode >> 6 & 7) * 0o111,
                    'g' => (mode >> 3 & 7) * 0o111,
                    'o' => (mode & 7) * 0o111,
                    _ => return None,
                };
            }
            mode = match operator {
                "+" => mode | bits & allowed,
                "-" => mode & !(bits & allowed),
                _ => mode & !affected | bits & allowed,
            };
        }
    }
    Some(mode)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symbolic_modes_follow_chmod() {
        for (clauses, before, is_directory, after) in [
            ("u=rw,g=r,o=", 0o777, false, 0o640),
            ("a+X", 0o644, false, 0o644),
            ("a+X", 0o744, false, 0o755),
            ("u=rwX,go=rX", 0o600, true, 0o755),
            ("+w", 0o444, false, 0o644),
            ("g=u,o-r+t", 0o604, false, 0o1660),
            ("ug+s", 0o755, false, 0o6755),
        ] {
            let mode = Mode::read(&clauses.into()).unwrap();
            assert_eq!(
                mode.resolve(before, is_directory, 0o022),
                after,
                "{clauses}"
            );
        }
    }

    #[test]
    fn text_is_octal_and_numbers_are_bits() {
        assert_eq!(Mode::read(&"644".into()).unwrap(), Mode::Bits(0o644));
        assert_eq!(Mode::read(&420.into()).unwrap(), Mode::Bits(0o644));
        for bad in ["", "0999", "rw", "u+q", "17777"] {
            assert!(Mode::read(&bad.into()).is_err(), "{bad}");
        }
    }
}
