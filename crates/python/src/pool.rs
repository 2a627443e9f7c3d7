//! Python processes: one that loads Ansible and finds plugins, and its copies, which run them.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use serde_json::Value as Json;

use super::helper::{Helper, Message};
use kspray_data::error::Attempt;
use kspray_data::{Result, Value};

/// While copies come back faster than this, waiting for one is cheaper than making another.
const PATIENCE: Duration = Duration::from_millis(50);

/// Answers a plugin's question about the variable at a path (`has`, `value`, `keys`), or for all that hold no template (`plain`).
pub type Answers<'a> = &'a dyn Fn(&str, &[Value]) -> Result<Value>;

/// Gives the arguments of runtime.py's `start`.
type Start<'a> = &'a dyn Fn() -> Json;

/// Each helper has its *era*, and serves only requests of the same.
#[derive(Default)]
pub struct Pool {
    first: Mutex<Option<(Helper, usize)>>,
    copies: Mutex<Copies>,
    returned: Condvar,
}

#[derive(Default)]
struct Copies {
    idle: Vec<(Helper, usize)>,
    last_return: Option<Instant>,
}

thread_local! {
    /// The helper, while it waits for this thread's answer, which may need another plugin.
    static LENT: RefCell<Option<Helper>> = const { RefCell::new(None) };
    static IS_ANSWERING: Cell<bool> = const { Cell::new(false) };
}

impl Pool {
    /// A request with `answers` is for one host, and runs beside those of others.
    pub fn request(
        &self,
        era: usize,
        start: Start,
        action: &str,
        arguments: Json,
        answers: Option<Answers>,
    ) -> Result<Value> {
        if IS_ANSWERING.get() {
            let helper = LENT.take().attempt(|| "Python has ended")?;
            let (helper, reply) = converse(helper, action, arguments, answers)?;
            LENT.set(Some(helper));
            return reply;
        }
        if answers.is_none() {
            return self.with_first(era, start, |first| converse(first, action, arguments, None));
        }
        let copy = match self.idle_copy(era) {
            Some(copy) => copy,
            None => self.with_first(era, start, |mut first| {
                let copy = first.fork()?;
                Ok((first, Ok(copy)))
            })?,
        };
        let (copy, reply) = converse(copy, action, arguments, answers)?;
        let mut copies = self.copies.lock();
        copies.idle.push((copy, era));
        copies.last_return = Some(Instant::now());
        self.returned.notify_one();
        reply
    }

    fn with_first<T>(
        &self,
        era: usize,
        start: Start,
        work: impl FnOnce(Helper) -> Result<(Helper, Result<T>)>,
    ) -> Result<T> {
        let mut slot = self.first.lock();
        let first = match slot.take().filter(|(_, own)| *own == era) {
            Some((first, _)) => first,
            None => {
                let (first, reply) = converse(Helper::spawn()?, "runtime.start", start(), None)?;
                reply.map(|_| first).attempt(|| "cannot load Ansible")?
            }
        };
        let (first, result) = work(first)?;
        *slot = Some((first, era));
        result
    }

    fn idle_copy(&self, era: usize) -> Option<Helper> {
        let mut copies = self.copies.lock();
        loop {
            copies.idle.retain(|(_, own)| *own == era);
            if let Some((copy, _)) = copies.idle.pop() {
                return Some(copy);
            }
            let left = PATIENCE.checked_sub(copies.last_return?.elapsed())?;
            self.returned.wait_for(&mut copies, left);
        }
    }
}

/// One request and the questions that it leads to. The helper comes back unless it has ended.
fn converse(
    mut helper: Helper,
    action: &str,
    arguments: Json,
    answers: Option<Answers>,
) -> Result<(Helper, Result<Value>)> {
    let mut message = helper.request(action, arguments)?;
    loop {
        let (question, path) = match message {
            Message::Reply(reply) => return Ok((helper, reply)),
            Message::Question(question, path) => (question, path),
        };
        LENT.set(Some(helper));
        let was_answering = IS_ANSWERING.replace(true);
        let answer = answers
            .attempt(|| "there are no variables here")
            .and_then(|answers| answers(&question, &path));
        IS_ANSWERING.set(was_answering);
        helper = LENT.take().attempt(|| "Python has ended")?;
        message = helper.answer(answer.map(|value| super::wire::encode(&value)))?;
    }
}
