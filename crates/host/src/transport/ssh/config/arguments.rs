//! ssh's command line.

use super::keywords;
use super::line::Line;
use kspray_data::error::Attempt;
use kspray_data::{Error, Result};

#[derive(Default)]
pub struct Arguments {
    pub(super) lines: Vec<Line>,
    /// `-F`
    pub file: Option<String>,
    /// `-W`
    pub forward: Option<String>,
    /// The destination and the command.
    pub rest: Vec<String>,
}

impl Arguments {
    pub fn parse(words: &[String]) -> Result<Self> {
        let mut arguments = Self::default();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let Some(letters) = word.strip_prefix('-') else {
                arguments.rest.push(word.clone());
                continue;
            };
            for (at, letter) in letters.char_indices() {
                if !"BDEFIJLPRSWbceilmopw".contains(letter) {
                    arguments.switch(letter)?;
                    continue;
                }
                let value = match &letters[at + 1..] {
                    "" => words
                        .next()
                        .attempt(|| format!("the ssh argument `-{letter}` needs a value"))?,
                    joined => joined,
                };
                arguments.valued(letter, value)?;
                break;
            }
        }
        Ok(arguments)
    }

    pub fn set(&mut self, keyword: &str, value: &str) {
        self.lines.push(Line::new(keyword, value));
    }

    fn switch(&mut self, letter: char) -> Result<()> {
        match letter {
            '4' => self.set("AddressFamily", "inet"),
            '6' => self.set("AddressFamily", "inet6"),
            'A' => self.set("ForwardAgent", "yes"),
            'a' => self.set("ForwardAgent", "no"),
            'K' => self.set("GSSAPIDelegateCredentials", "yes"),
            '2' | 'C' | 'M' | 'T' | 'X' | 'Y' | 'g' | 'k' | 'q' | 't' | 'v' | 'x' | 'y' | '-' => {}
            _ => {
                let error = Error::new(format!("the ssh argument `-{letter}` is not supported"));
                return Err(error.hint("`-c openssh` passes arguments to the system's ssh"));
            }
        }
        Ok(())
    }

    fn valued(&mut self, letter: char, value: &str) -> Result<()> {
        let keyword = match letter {
            'B' => "BindInterface",
            'I' => "PKCS11Provider",
            'J' => "ProxyJump",
            'P' => "Tag",
            'R' => "RemoteForward",
            'b' => "BindAddress",
            'c' => "Ciphers",
            'i' => "IdentityFile",
            'l' => "User",
            'm' => "MACs",
            'p' => "Port",
            'w' => "Tunnel",
            'F' => {
                self.file = Some(value.into());
                return Ok(());
            }
            'W' => {
                self.forward = Some(value.into());
                return Ok(());
            }
            'o' => {
                let line = Line::parse(value, None)?;
                line.iter().try_for_each(keywords::check)?;
                self.lines.extend(line);
                return Ok(());
            }
            // Local forwards, the log file, the control socket and the escape character.
            _ => return Ok(()),
        };
        self.set(keyword, value);
        Ok(())
    }
}
