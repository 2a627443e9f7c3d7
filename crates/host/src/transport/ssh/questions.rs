//! Questions to the person at the terminal, one at a time.

use std::collections::HashMap;
use std::sync::Arc;

use russh::keys::PublicKey;
use tokio::sync::Mutex;

use super::hop::Hop;
use super::trust::described;
use crate::transport::Prompter;
use kspray_data::secrets;

pub struct Questions {
    prompter: Arc<dyn Prompter>,
    turn: Mutex<Answers>,
    /// By `user@host:port`: a password goes only to the server that it was typed for.
    passwords: parking_lot::Mutex<HashMap<String, String>>,
}

#[derive(Default)]
struct Answers {
    /// After an empty answer, a fleet's other hosts do not each ask for a password.
    gave_up: bool,
    trusts_all: bool,
    host_keys: HashMap<String, bool>,
}

impl Questions {
    pub fn new(prompter: Arc<dyn Prompter>) -> Self {
        Self {
            prompter,
            turn: Mutex::default(),
            passwords: Default::default(),
        }
    }

    async fn put(&self, question: &str, secret: bool) -> Option<String> {
        // A server writes part of some questions.
        let question: String = question
            .chars()
            .filter(|c| *c == '\n' || !c.is_control())
            .take(4000)
            .collect();
        let prompter = self.prompter.clone();
        tokio::task::spawn_blocking(move || prompter.ask(&question, secret))
            .await
            .ok()
            .flatten()
    }

    /// `None` without a terminal, or for an empty answer.
    pub async fn ask(&self, question: &str, secret: bool) -> Option<String> {
        let mut answers = self.turn.lock().await;
        if answers.gave_up {
            return None;
        }
        let answer = self.put(question, secret).await.filter(|it| !it.is_empty());
        answers.gave_up = answer.is_none();
        answer.inspect(|answer| {
            if secret {
                secrets::register(answer)
            }
        })
    }

    pub async fn trusts(&self, name: &str, key: &PublicKey) -> bool {
        let question = format!(
            "The host {name} is new. Its key is {}.\nTrust it (yes, no, or all new hosts of this run)? ",
            described(key)
        );
        let mut answers = self.turn.lock().await;
        let earlier = answers.host_keys.get(&question).copied();
        if let Some(answer) = earlier.or(answers.trusts_all.then_some(true)) {
            return answer;
        }
        let typed = self.put(&question, false).await.unwrap_or_default();
        let answer = typed.trim().to_lowercase();
        answers.trusts_all = answer == "all";
        let trusts = matches!(answer.as_str(), "y" | "yes" | "all");
        *answers.host_keys.entry(question).or_insert(trusts)
    }

    pub fn typed_password(&self, hop: &Hop) -> Option<String> {
        self.passwords.lock().get(&hop.to_string()).cloned()
    }

    pub fn keep_password(&self, hop: &Hop, password: String) {
        self.passwords.lock().insert(hop.to_string(), password);
    }
}
