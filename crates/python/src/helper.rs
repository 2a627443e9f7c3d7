//! The Python process that runs plugins. kshelper/line.py describes the conversation.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value as Json, json};

use super::{installation, wire};
use kspray_data::error::{Attempt, Kind};
use kspray_data::{Error, Result, Value, bail, waiting, warnings};

/// The first line that the process reads: the sources of `kshelper`, by module.
pub fn package() -> Json {
    macro_rules! sources {
        ($($name:literal)*) => { json!({
            "kshelper": include_str!("kshelper/__init__.py"),
            $(concat!("kshelper.", $name): include_str!(concat!("kshelper/", $name, ".py"))),*
        }) };
    }
    sources!("access" "action" "amendments" "bridge" "callback" "line" "objects" "runtime" "sources" "templating" "values")
}

pub fn command() -> Result<Command> {
    let mut command = Command::new(&installation()?.python);
    command
        .args([
            "-u",
            "-B",
            "-W",
            "ignore",
            "-c",
            include_str!("bootstrap.py"),
        ])
        .env("ANSIBLE_NOCOLOR", "true");
    Ok(command)
}

/// Of what plugins print during one request.
const MOST_SHOWN: usize = 16 << 10;

/// The kinds of error that plugins tell apart.
const KINDS: [(&str, Kind); 2] = [
    ("undefined", Kind::Undefined),
    ("unreachable", Kind::Unreachable),
];

pub struct Helper {
    process: Process,
    line: BufReader<UnixStream>,
    /// What plugins print. It may hold secrets, so it is shown as warnings, which are masked.
    printed: File,
    shown: u64,
}

enum Process {
    Own(Child),
    /// Another helper's child. It ends when its line is closed.
    Copy(Pid),
}

pub enum Message {
    Reply(Result<Value>),
    /// With its arguments, such as the path of a variable.
    Question(String, Vec<Value>),
}

impl Helper {
    pub fn spawn() -> Result<Self> {
        let printed = tempfile::tempfile()?;
        let (mut near, far) = UnixStream::pair()?;
        let process = command()?
            .stdin(OwnedFd::from(far.try_clone()?))
            .stdout(OwnedFd::from(far))
            .stderr(printed.try_clone()?)
            .spawn()
            .attempt(|| "cannot start Python")?;
        near.write_all(format!("{}\n", package()).as_bytes())?;
        Ok(Self {
            process: Process::Own(process),
            line: BufReader::new(near),
            printed,
            shown: 0,
        })
    }

    /// Another helper that has loaded all that this one has, in a small part of the time.
    pub fn fork(&mut self) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let [socket, printed] = ["line", "printed"].map(|name| folder.path().join(name));
        let (listener, file) = (UnixListener::bind(&socket)?, File::create_new(&printed)?);
        let paths = [socket, printed].map(|path| path.to_string_lossy().into_owned());
        let id = self
            .call("line.fork", json!(paths))?
            .to_int()
            .and_then(|id| Pid::from_raw(id.try_into().ok()?));
        Ok(Self {
            process: Process::Copy(id.attempt(|| "Python names no process")?),
            line: BufReader::new(listener.accept()?.0),
            printed: file,
            shown: 0,
        })
    }

    /// A request that leads to no questions.
    pub fn call(&mut self, action: &str, arguments: Json) -> Result<Value> {
        match self.request(action, arguments)? {
            Message::Reply(reply) => reply,
            Message::Question(..) => bail!("Python asks a question out of turn"),
        }
    }

    pub fn request(&mut self, action: &str, arguments: Json) -> Result<Message> {
        self.exchange(json!({ "do": action, "with": arguments }))
    }

    pub fn answer(&mut self, answer: Result<Json>) -> Result<Message> {
        self.exchange(match answer {
            Ok(value) => json!({ "ok": value }),
            Err(error) => {
                let kind = KINDS.iter().find(|(_, kind)| *kind == error.kind);
                json!({ "error": error.message, "kind": kind.map(|(name, _)| name) })
            }
        })
    }

    /// An error means that the process is of no more use.
    fn exchange(&mut self, message: Json) -> Result<Message> {
        let mut line = String::new();
        let socket = self.line.get_mut();
        let heard = socket
            .set_read_timeout(waiting::time_left())
            .and_then(|()| socket.write_all(format!("{message}\n").as_bytes()))
            .and_then(|()| self.line.read_line(&mut line));
        let printed = self.newly_printed();
        let is_late = heard
            .as_ref()
            .is_err_and(|error| error.kind() == ErrorKind::WouldBlock);
        if !heard.is_ok_and(|length| length > 0) {
            let end = match &mut self.process {
                Process::Own(child) if !is_late => format!("Python ended with {}", child.wait()?),
                Process::Copy(_) if !is_late => "Python ended without an answer".into(),
                process => {
                    let id = match process {
                        Process::Own(child) => Pid::from_child(child),
                        Process::Copy(id) => *id,
                    };
                    let _ = kill_process(id, Signal::KILL);
                    "Python took too long".into()
                }
            };
            return Err(printed.lines().fold(Error::new(end), Error::note));
        }
        if !printed.is_empty() {
            warnings::warn(Error::new(format!(
                "a Python plugin says: {}",
                printed.replace("[WARNING]: ", "")
            )));
        }
        let message = kspray_data::json::parse(&line).attempt(|| "cannot read Python's answer")?;
        let field = |name| message.get(name).cloned().unwrap_or_default();
        Ok(match (field("do"), field("error")) {
            (Value::Text(question), _) => Message::Question(
                question.to_string(),
                wire::decode(&field("with")).one_or_many().to_vec(),
            ),
            (_, Value::Null) => Message::Reply(Ok(wire::decode(&field("ok")))),
            (_, error) => {
                let named = KINDS
                    .iter()
                    .find(|(name, _)| field("kind").as_str() == Some(name));
                let kind = named.map_or(Kind::General, |(_, kind)| *kind);
                Message::Reply(Err(Error::new(error).of_kind(kind)))
            }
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
        if let Process::Own(child) = &mut self.process {
            // It then removes its temporary files.
            let _ = self.line.get_ref().shutdown(std::net::Shutdown::Both);
            let _ = child.wait();
        }
    }
}
