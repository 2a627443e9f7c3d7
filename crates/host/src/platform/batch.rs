//! Several pieces of shell text in one request, each with a reply of its own.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::gathered::Gathered;
use crate::remote::{Output, Script, Session, is_variable_name, quote};
use crate::{Input, text};
use kspray_data::error::Attempt;
use kspray_data::{Result, bail};

/// No more of a file than this is read before its task's turn.
const MOST_READ_AHEAD: u64 = 1 << 20;

const STEP: &str = "ks_step;";

pub struct Batch {
    script: String,
    /// Random, so that no file's content can pose as the end of a reply.
    fence: String,
    pub(super) is_probe: bool,
    pub(super) follows_probe: bool,
    pub(super) is_tidy: bool,
}

impl Batch {
    fn empty() -> Self {
        let fence = format!("{:016x}", fastrand::u64(..));
        Self {
            script: format!("ks_cut={fence};"),
            fence,
            is_probe: false,
            follows_probe: false,
            is_tidy: false,
        }
    }

    pub fn new(environment: &[(String, String)]) -> Result<Self> {
        let mut batch = Self::empty();
        let script = &mut batch.script;
        for (name, value) in environment {
            // A shell cannot hold other names, and none of its tools reads them.
            if is_variable_name(name) {
                // Our own tools must still be found.
                let kept = if name == "PATH" { r#":"$PATH""# } else { "" };
                *script += &format!("export {name}={}{kept}\n", quote(value));
            }
        }
        if script.contains('\0') {
            bail!("the task's environment holds a NUL character");
        }
        Ok(batch)
    }

    pub async fn send(&self, session: &Session, input: Option<&Input>) -> Result<Replies> {
        let session = equipped(session);
        Ok(self.split(&match input {
            Some(input) => input.feed(&session, &self.script).await?,
            None => session.send(self.as_script()).await?.0,
        }))
    }

    fn as_script(&self) -> Script<'_> {
        Script {
            text: &self.script,
            follows_probe: self.follows_probe,
            is_tidy: self.is_tidy,
            patience: None,
        }
    }

    /// One round trip for all, in order. If a probe ends the request, the later ones get no reply.
    pub(super) async fn send_all(batches: &[&Batch], session: &Session) -> Result<Vec<Replies>> {
        if let [only] = batches {
            return Ok(vec![only.send(session, None).await?]);
        }
        let all = Self::joining(batches);
        Ok(all.send(session, None).await?.share_out(batches))
    }

    /// As `send_all`, followed by the probes of tasks that may never run. Those get no replies
    /// unless they end within `patience`.
    pub(super) async fn send_ahead(
        own: &[&Batch],
        coming: &[&Batch],
        patience: Duration,
        session: &Session,
    ) -> Result<(Vec<Replies>, Vec<Replies>)> {
        if coming.is_empty() {
            return Ok((Self::send_all(own, session).await?, Vec::new()));
        }
        let (first, then) = (Self::joining(own), Self::joining(coming));
        let (needed, optional) = (&first.script, &then.script);
        let both = Script {
            text: &format!("{needed}ks_fence 0;ks_ahead={MOST_READ_AHEAD};{optional}ks_ahead="),
            follows_probe: false,
            is_tidy: first.is_tidy && then.is_tidy,
            patience: Some(patience),
        };
        let (output, is_whole) = equipped(session).send(both).await?;
        let replies = first.split(&output);
        let mut ahead = match is_whole {
            true => then.split(&replies.rest).share_out(coming),
            false => Vec::new(),
        };
        ahead.iter_mut().for_each(|it| it.is_ahead = true);
        Ok((replies.share_out(own), ahead))
    }

    fn joining(batches: &[&Batch]) -> Self {
        let mut all = Self::empty();
        all.is_tidy = batches.iter().all(|batch| batch.is_tidy);
        let own_fence = all.script.clone();
        if batches.iter().all(|batch| batch.is_probe) {
            all.script += "ks_gathers=yes\n";
        }
        for batch in batches {
            let script = &batch.script;
            // A subshell costs a fork, and most probes leave nothing behind that needs one.
            let lasting = ["cd ", "export ", "exit"];
            if batch.is_probe && !lasting.iter().any(|word| script.contains(word)) {
                all.add(&format!("{script}{own_fence}"));
            } else {
                all.add(&format!("(ks_gathers=\n{script})"));
            }
        }
        all.add("ks_gathered");
        all
    }

    /// The pieces share one shell, so `exit` ends them all.
    pub fn add(&mut self, piece: &str) {
        self.add_ending(piece, "ks_part;");
    }

    /// A piece that ends them all if it fails.
    pub(super) fn add_step(&mut self, piece: &str) {
        self.add_ending(piece, STEP);
    }

    /// The last step gets no reply of its own, and shares that of the next.
    pub(super) fn prolong_step(&mut self) {
        debug_assert!(self.script.ends_with(STEP));
        (self.script).replace_range(self.script.len() - STEP.len().., "ks_ok;");
    }

    /// The host's shell reads a request byte by byte, and a line end takes ten of them.
    fn add_ending(&mut self, piece: &str, ending: &str) {
        let last_line = piece.rsplit('\n').next().unwrap_or_default().trim_end();
        let is_open = !(last_line.is_empty()
            || last_line.contains('#')
            || last_line.ends_with([';', '&'])
            || piece.contains("<<"));
        self.script
            .extend([piece, if is_open { ";" } else { "\n" }, ending]);
    }

    pub fn script(&self) -> &str {
        &self.script
    }

    /// Whether a piece has ended, going by what was printed so far.
    pub fn has_reply(&self, mut printed: &[u8]) -> bool {
        take(&mut printed, self.fence.as_bytes()).is_some()
    }

    pub fn split(&self, output: &Output) -> Replies {
        let fence = self.fence.as_bytes();
        let (mut stdout, mut stderr) = (&output.stdout[..], &output.stderr[..]);
        let mut finished = VecDeque::new();
        while let Some((printed, status)) = take(&mut stdout, fence) {
            let complained = take(&mut stderr, fence).map(|(text, _)| text);
            finished.push_back(Output {
                status,
                stdout: printed,
                stderr: complained.unwrap_or_default(),
            });
        }
        let rest = Output {
            status: output.status,
            stdout: stdout.into(),
            stderr: stderr.into(),
        };
        Replies {
            finished,
            rest,
            gathered: None,
            is_ahead: false,
        }
    }
}

fn equipped(session: &Session) -> Session {
    session
        .using(super::staging::LIBRARY)
        .using(super::look::LIBRARY)
        .using(super::status::LIBRARY)
        .using(super::keep::LIBRARY)
}

/// Removes what comes before the next fence, and the status that follows it.
fn take(bytes: &mut &[u8], fence: &[u8]) -> Option<(Vec<u8>, i32)> {
    let start = memchr::memmem::find(bytes, fence)?;
    let (status, rest) = bytes[start + fence.len()..].split_at_checked(3)?;
    let status = str::from_utf8(status).ok()?.parse().ok()?;
    let taken = (bytes[..start].to_vec(), status);
    *bytes = rest;
    Some(taken)
}

#[derive(Clone)]
pub struct Replies {
    pub finished: VecDeque<Output>,
    /// From the piece that ended the request early, if one did.
    pub rest: Output,
    gathered: Option<Arc<Gathered>>,
    is_ahead: bool,
}

impl Replies {
    /// From the replies to `Batch::joining` these batches.
    fn share_out(self, batches: &[&Batch]) -> Vec<Replies> {
        let gathered = (self.finished.get(batches.len()))
            .map(|output| Arc::new(Gathered::parse(&output.stdout)));
        let outputs = self.finished.iter().chain([&self.rest]);
        let replies = |(batch, output): (&&Batch, _)| Replies {
            gathered: gathered.clone(),
            ..batch.split(output)
        };
        batches.iter().zip(outputs).map(replies).collect()
    }

    /// For a probe that reads a file of this size with `ks_read` or `ks_sum`. What was read ahead
    /// of a large one is incomplete, so it is not kept.
    pub(super) fn require_whole(&self, size: u64) -> Result<()> {
        if self.is_ahead && size >= MOST_READ_AHEAD {
            bail!("the file is too large to be read ahead");
        }
        Ok(())
    }

    /// The next piece's reply, whatever its status.
    pub fn take(&mut self) -> Result<Output> {
        self.finished.pop_front().attempt(|| self.early_end())
    }

    pub(super) fn gathered(&self) -> Result<&Gathered> {
        self.gathered.as_deref().attempt(|| self.early_end())
    }

    fn early_end(&self) -> String {
        let (status, said) = (self.rest.status, text(&self.rest.stderr));
        format!("the host's reply ended early, with status {status}: {said}")
    }

    /// What the next piece printed, if it succeeded.
    pub fn stdout(&mut self, attempt: impl FnOnce() -> String) -> Result<Vec<u8>> {
        let output = self.take()?;
        if output.status != 0 {
            bail!("{}: {}", attempt(), text(&output.stderr));
        }
        Ok(output.stdout)
    }
}
