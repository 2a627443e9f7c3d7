//! Editors of one file take turns. The platform's claim.rs keeps their edits; this keeps their work linear.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use futures::future::BoxFuture;
use parking_lot::Mutex;
use tokio::sync::OwnedMutexGuard;

use crate::{Context, Outcome};
use kspray_data::{Error, Result, Value};
use kspray_host::platform::Race;

/// How long an editor tries against other programs, once its turn has come.
const LONGEST_RACE: Duration = Duration::from_secs(600);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// How long a rival may hold a file before it is taken for dead. Each mistake doubles it.
const PATIENCE: Duration = Duration::from_secs(10);

/// A `validate` command that removes its file looks like an eviction, every time.
const MOST_EVICTIONS: u32 = 5;

#[derive(PartialEq, Eq, Hash)]
enum Key {
    /// The delegate, unless it is the controller, and the file as the task names it.
    Named(Option<Value>, Option<Value>),
    /// As the host names it, after a lost race.
    Contested(String),
}

async fn turn(key: Key) -> OwnedMutexGuard<()> {
    static TURNS: LazyLock<Mutex<HashMap<Key, Arc<tokio::sync::Mutex<()>>>>> =
        LazyLock::new(Mutex::default);
    let turn = TURNS.lock().entry(key).or_default().clone();
    turn.lock_owned().await
}

/// Waits for the turn to edit `path`, where other hosts are likely to be at it too.
pub async fn wait_for_turn(
    path: Option<&Value>,
    context: &Context,
) -> Result<Option<OwnedMutexGuard<()>>> {
    if context.is_planning || context.connect_own.is_none() && !(context.connect)()?.is_local() {
        return Ok(None);
    }
    let machine = if context.session()?.is_local() {
        None
    } else {
        context.settings.get(&["inventory_hostname"])?
    };
    Ok(Some(turn(Key::Named(machine, path.cloned())).await))
}

/// Runs a module again for as long as what it read is outdated before its change is applied.
pub async fn until_applied<'a>(
    run: &(dyn Fn() -> BoxFuture<'a, Result<Outcome>> + Sync),
    context: &Context,
) -> Result<Outcome> {
    let mut contest: Option<Contest> = None;
    let mut has_changed = false;
    loop {
        let error = match run().await {
            Ok(mut outcome) => {
                outcome.changed |= has_changed;
                return Ok(outcome);
            }
            Err(error) => error,
        };
        let Some(race) = Race::of(&error) else {
            return Err(error);
        };
        has_changed |= race.has_changed;
        match &mut contest {
            None => contest = Some(Contest::enter(race.subject, context).await?),
            Some(contest) if contest.is_lost() => return Err(Error::new(&error.message)),
            Some(contest) => contest.give_way(race, context).await?,
        }
    }
}

/// The only one of this process's editors that is racing for a file.
struct Contest {
    _turn: OwnedMutexGuard<()>,
    start: Instant,
    pause: Duration,
    evictions: u32,
    /// The last rival, and when it was first seen.
    rival: Option<(String, Instant)>,
}

impl Contest {
    async fn enter(subject: String, context: &Context) -> Result<Self> {
        // A turn must not be held while look-ahead holds a request back.
        context.session()?;
        Ok(Self {
            _turn: turn(Key::Contested(subject)).await,
            start: Instant::now(),
            pause: Duration::from_millis(5),
            evictions: 0,
            rival: None,
        })
    }

    fn is_lost(&self) -> bool {
        self.start.elapsed() > LONGEST_RACE || self.evictions > MOST_EVICTIONS
    }

    async fn give_way(&mut self, race: Race, context: &Context) -> Result<()> {
        self.evictions += u32::from(race.is_evicted);
        match (&self.rival, race.rival) {
            (Some((known, since)), Some(rival)) if *known == rival => {
                if since.elapsed() > PATIENCE * (1 << self.evictions) {
                    Race::evict(&rival, &context.session()?).await?;
                }
            }
            (_, rival) => self.rival = rival.map(|rival| (rival, Instant::now())),
        }
        self.pause = LONGEST_PAUSE.min(2 * self.pause);
        tokio::time::sleep(self.pause.mul_f32(fastrand::f32())).await;
        Ok(())
    }
}
