//! Command lines: the user's split into words, and our long ones split into several.

use kspray_data::{Result, bail};

/// As Python's `shlex.split`, in which `#` starts no comment and `"\$"` keeps its backslash.
pub fn split_words(line: &str) -> Result<Vec<String>> {
    let (mut words, mut word, mut open) = (Vec::new(), None::<String>, None);
    let mut letters = line.chars();
    while let Some(letter) = letters.next() {
        if open.is_none() && matches!(letter, ' ' | '\t' | '\r' | '\n') {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match (open, letter) {
            (None, '\'' | '"') => open = Some(letter),
            (Some(quote), _) if quote == letter => open = None,
            (None | Some('"'), '\\') => {
                let Some(escaped) = letters.next() else {
                    bail!("the command ends in a backslash: {line}")
                };
                if open.is_some() && !matches!(escaped, '"' | '\\') {
                    word.push('\\');
                }
                word.push(escaped);
            }
            _ => word.push(letter),
        }
    }
    if open.is_some() {
        bail!("the command has a quote that is not closed: {line}");
    }
    words.extend(word);
    Ok(words)
}

/// As `for_each_chunk`, for a command that ends in the words.
pub fn in_chunks(command: &str, words: impl IntoIterator<Item = String>) -> Vec<String> {
    for_each_chunk(words, |words| format!("{command} {words}"))
}

/// `command` for as many of the shell words at a time as the kernel surely takes.
pub fn for_each_chunk(
    words: impl IntoIterator<Item = String>,
    command: impl Fn(&str) -> String,
) -> Vec<String> {
    const LIMIT: usize = 64 << 10;
    let mut chunks: Vec<String> = Vec::new();
    for word in words {
        match chunks.last_mut() {
            Some(chunk) if chunk.len() < LIMIT => chunk.extend([" ", &word]),
            _ => chunks.push(word),
        }
    }
    chunks.iter().map(|chunk| command(chunk)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::remote::quote;

    #[test]
    fn splits_as_python_does() {
        let words = split_words(r#"a #b "c \$d \" e"'f\' '' g\ h"#).unwrap();
        assert_eq!(words, ["a", "#b", r#"c \$d " ef\"#, "", "g h"]);
        assert!(split_words("a 'b").is_err());
    }

    #[test]
    fn undoes_quoting() {
        let mut random = fastrand::Rng::with_seed(1);
        let letters: Vec<char> = "a '\"\\\n$#é-".chars().collect();
        for _ in 0..500 {
            let mut word = || {
                (0..random.usize(..6))
                    .map(|_| letters[random.usize(..letters.len())])
                    .collect()
            };
            let words: [String; 3] = [word(), word(), word()];
            assert_eq!(
                split_words(&words.each_ref().map(|word| quote(word)).join(" ")).unwrap(),
                words
            );
        }
    }
}
