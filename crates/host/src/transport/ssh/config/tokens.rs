//! `%h` and the other tokens, `${VARIABLE}` and `~`.

use std::path::PathBuf;

use super::Options;
use crate::transport::target::LOCAL_USER;
use kspray_data::checksum::sha1;
use kspray_data::error::Attempt;
use kspray_data::files::expand_home;
use kspray_data::{Result, bail};

impl Options {
    pub fn path(&self, text: &str) -> Result<PathBuf> {
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once("${") {
            let (name, after) = after
                .split_once('}')
                .attempt(|| format!("`{text}` lacks a closing brace"))?;
            expanded += &self.expand(before, Ok)?;
            expanded += &std::env::var(name).attempt(|| format!("`{text}` needs ${name}"))?;
            rest = after;
        }
        Ok(expand_home(expanded + &self.expand(rest, Ok)?))
    }

    /// The word `none` stands for no path.
    pub(crate) fn paths<'a>(
        &self,
        words: impl IntoIterator<Item = &'a str>,
    ) -> Result<Vec<PathBuf>> {
        let named = words.into_iter().filter(|word| *word != "none");
        named.map(|word| self.path(word)).collect()
    }

    /// Names come from inventories, and so from cloud tags. None may become shell syntax.
    pub fn command(&self, text: &str) -> Result<String> {
        self.expand(text, |value| {
            if value.starts_with('-')
                || value.contains(|c: char| c.is_control() || "'\"`$;&|<>(){} ".contains(c))
            {
                let value = value.escape_debug();
                bail!("`{value}` cannot be put in the ssh command `{text}`");
            }
            Ok(value)
        })
    }

    fn expand(&self, text: &str, check: impl Fn(String) -> Result<String>) -> Result<String> {
        let mut expanded = String::new();
        let mut characters = text.chars();
        while let Some(character) = characters.next() {
            match (character, characters.clone().next()) {
                ('%', Some('d')) => {
                    expanded += &expand_home("~").components().as_path().to_string_lossy()
                }
                ('%', token) => {
                    let value = self.token(token.unwrap_or(' '));
                    expanded += &check(value.map_err(|error| error.during(format!("`{text}`")))?)?
                }
                _ => {
                    expanded.push(character);
                    continue;
                }
            }
            characters.next();
        }
        Ok(expanded)
    }

    fn token(&self, token: char) -> Result<String> {
        Ok(match token {
            '%' => "%".into(),
            'C' => sha1(self.expand("%l%h%p%r%j", Ok)?.as_bytes()),
            'h' => self.host(),
            'i' => rustix::process::getuid().as_raw().to_string(),
            'j' => match self.word("proxyjump") {
                None | Some("none") => String::new(),
                Some(jump) => jump.into(),
            },
            'k' => self.word("hostkeyalias").unwrap_or(&self.alias).into(),
            'L' => self.token('l')?.split('.').take(1).collect(),
            'l' => rustix::system::uname().nodename().to_string_lossy().into(),
            'n' => self.alias.clone(),
            'p' => self.port()?.to_string(),
            'r' => self.user().into(),
            'u' => LOCAL_USER.clone(),
            _ => bail!("`%{token}` is not an ssh token"),
        })
    }
}
