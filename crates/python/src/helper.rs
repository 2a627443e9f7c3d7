//! The Python process that runs plugins. helper.py describes the conversation.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::FileExt;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use serde_json::{Value as Json, json};

use super::{installation, wire};
use kspray_data as data;
use kspray_data::error::{Attempt, Kind};
use kspray_data::{Error, Result, Value, warnings};

/// Python would import from the working folder first, and a project may have its own `json.py`.
const SOURCE: &str = concat!(
    "import sys; sys.path = [folder for folder in sys.path if folder]\n",
    include_str!("helper.py")
);

/// Of what plugins print during one request.
const MOST_SHOWN: usize = 16 << 10;

pub struct Helper {
    process: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
    /// What plugins print. It may hold secrets, so it is shown as warnings, which are masked.
    printed: File,
    shown: u64,
}

pub enum Message {
    Reply(Result<Value>),
    /// About the variable at this path.
    Question(String, Vec<Value>),
}

impl Helper {
    pub fn spawn() -> Result<Self> {
        let python = &installation()?.python;
        let printed = tempfile::tempfile()?;
        let mut process = Command::new(python)
            .args(["-u", "-B", "-W", "ignore", "-c", SOURCE])
            .env("ANSIBLE_NOCOLOR", "true")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(printed.try_clone()?)
            .spawn()
            .attempt(|| format!("cannot start {}", python.display()))?;
        let (requests, replies) = process
            .stdin
            .take()
            .zip(process.stdout.take())
            .expect("both are piped");
        Ok(Self {
            process,
            requests,
            replies: BufReader::new(replies),
            printed,
            shown: 0,
        })
    }

    pub fn request(&mut self, action: &str, arguments: Json) -> Result<Message> {
        self.exchange(json!({ "do": action, "with": arguments }))
    }

    pub fn answer(&mut self, answer: Result<Value>) -> Result<Message> {
        self.exchange(match answer {
            Ok(value) => json!({ "ok": wire::encode(&value) }),
            Err(error) => {
                json!({ "error": error.message, "undefined": error.kind == Kind::Undefined })
            }
        })
    }

    /// An error means that the process is of no more use.
    fn exchange(&mut self, message: Json) -> Result<Message> {
        let mut line = String::new();
        let heard = self
            .requests
            .write_all(format!("{message}\n").as_bytes())
            .and_then(|()| self.replies.read_line(&mut line));
        let printed = self.newly_printed();
        if !heard.is_ok_and(|length| length > 0) {
            let error = Error::new(format!("Python ended with {}", self.process.wait()?));
            return Err(printed.lines().fold(error, Error::note));
        }
        if !printed.is_empty() {
            warnings::warn(Error::new(format!(
                "a Python plugin says: {}",
                printed.replace("[WARNING]: ", "")
            )));
        }
        let message = data::json::parse(&line).attempt(|| "cannot read Python's answer")?;
        let field = |name| message.get(name).cloned().unwrap_or_default();
        Ok(match (field("do"), field("error")) {
            (Value::Text(question), _) => {
                Message::Question(question.to_string(), field("with").one_or_many().to_vec())
            }
            (_, Value::Null) => Message::Reply(Ok(wire::decode(&field("ok")))),
            (_, error) if field("undefined").is_truthy() => {
                Message::Reply(Err(Error::new(error).of_kind(Kind::Undefined)))
            }
            (_, error) => Message::Reply(Err(Error::new(error))),
        })
    }

    fn newly_printed(&mut self) -> String {
        let end = self.printed.metadata().map_or(0, |file| file.len());
        let start = std::mem::replace(&mut self.shown, end);
        let mut bytes = vec![0; (end.saturating_sub(start) as usize).min(MOST_SHOWN)];
        let _ = self.printed.read_exact_at(&mut bytes, start);
        String::from_utf8_lossy(&bytes).trim().to_owned()
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
