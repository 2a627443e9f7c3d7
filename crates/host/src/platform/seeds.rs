//! Sends a large file across the link to a bastion once, for all the hosts behind it.
//!
//! One of them, the seed, serves it to all while it arrives, with keys made for that alone.
//! Whatever fails here, the file is sent as any other.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use russh::keys::PrivateKey;
use russh::keys::ssh_key::LineEnding;
use russh::keys::ssh_key::private::Ed25519Keypair;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::sync::{OnceCell, watch};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::{operand, stage_in, with_staging};
use crate::remote::{Session, quote};
use crate::transport::ssh::Behind;
use crate::{Algorithm, Filling, Input, Source, Write, text};

const SMALLEST: u64 = 16 << 20;

/// How long a host waits for others that want the same file.
const GATHERING: Duration = Duration::from_millis(500);
const SERVER_START: Duration = Duration::from_secs(10);
const LONGEST_GREETING: u64 = 64 << 10;

/// Below the kernel's own ports and Kubernetes' node ports.
const PORTS: std::ops::Range<u16> = 20000..30000;

#[derive(Default)]
pub struct Seeds(Mutex<State>);

#[derive(Default)]
struct State {
    /// By bastion and the file's SHA-256.
    rounds: HashMap<(String, String), Weak<Round>>,
    /// The bastions behind which it has failed.
    barren: HashSet<String>,
}

/// The hosts that want one file at one time. The server ends with the last of them.
#[derive(Default)]
struct Round {
    takers: watch::Sender<usize>,
    server: OnceCell<Option<Server>>,
}

struct Server {
    /// The first arguments of `ks_take`.
    access: String,
    _running: JoinSet<()>,
}

impl Seeds {
    pub const FEWEST_TAKERS: usize = 3;

    /// The path of a checked copy of the content, staged beside its destination.
    pub(super) async fn bring(&self, write: &Write, session: &Session) -> Option<String> {
        let Filling::Sent(source @ Source::File(_)) = &write.content else {
            return None;
        };
        let size = source.size().ok().filter(|size| *size >= SMALLEST)?;
        let behind = session.behind()?;
        if !write.before.has_parent() || self.0.lock().barren.contains(&behind.bastion) {
            return None;
        }
        let digest = source.checksum(Algorithm::Sha256).await.ok()?;
        let round = self.join((behind.bastion.clone(), digest.clone())).await?;
        let take = async {
            let serve = || Server::start(source, session, &behind);
            let access = &round.server.get_or_init(serve).await.as_ref()?.access;
            let script = format!(
                "{}; ks_take {access} {size} {digest}",
                stage_in(&operand(write.before.parent()))
            );
            let taken = equipped(session).script(&script).await.ok()?;
            (taken.status == 0).then(|| text(&taken.stdout))
        };
        let path = take.await;
        if path.is_none() {
            self.0.lock().barren.insert(behind.bastion);
        }
        path
    }

    async fn join(&self, key: (String, String)) -> Option<Arc<Round>> {
        let round = {
            let mut state = self.0.lock();
            let known = state.rounds.entry(key).or_default();
            let round = known.upgrade().unwrap_or_default();
            *known = Arc::downgrade(&round);
            round
        };
        round.takers.send_modify(|takers| *takers += 1);
        let mut takers = round.takers.subscribe();
        let is_enough = timeout(GATHERING, takers.wait_for(|it| *it >= Self::FEWEST_TAKERS));
        is_enough.await.is_ok().then_some(round)
    }
}

impl Server {
    /// It runs as the user who logged in, and so gains nobody any rights.
    async fn start(source: &Source, session: &Session, at: &Behind) -> Option<Self> {
        let session = equipped(&session.as_login());
        let ((host_key, known), (own_key, authorized)) = (new_key()?, new_key()?);
        let place = format!("{} {}", quote(&at.address), fastrand::u16(PORTS));
        let script = format!("ks_serve {place} {host_key} {authorized}");
        let (log, mut sink) = tokio::io::duplex(4096);
        let (mut running, server) = (JoinSet::new(), session.clone());
        let serving = running.spawn(async move {
            // An input that never ends has the host stop the server if the connection is cut.
            let (_open, mut input) = tokio::io::duplex(1);
            let _ = server.stream(&script, &mut input, &mut sink).await;
        });
        let mut log = BufReader::new(log);
        let folder = timeout(SERVER_START, served_folder(&mut log))
            .await
            .ok()??;
        running.spawn(async move { drop(tokio::io::copy(&mut log, &mut tokio::io::sink()).await) });
        let input = Input::from(source.clone());
        let script = format!("ks_store {}", quote(&folder));
        running.spawn(async move {
            // The takers would wait for the rest for ever.
            if !(input.feed(&session, &script).await).is_ok_and(|stored| stored.status == 0) {
                serving.abort();
            }
        });
        Some(Self {
            access: format!("{} {place} {own_key} {known}", quote(&at.user)),
            _running: running,
        })
    }
}

/// From what `ks_serve` prints, once its server listens.
async fn served_folder(log: impl AsyncBufRead + Unpin) -> Option<String> {
    let mut lines = log.take(LONGEST_GREETING).lines();
    let folder = lines.next_line().await.ok()?.filter(|it| it != "ended")?;
    loop {
        let line = lines.next_line().await.ok()?.filter(|it| it != "ended")?;
        if line.starts_with("Server listening") {
            return Some(folder);
        }
    }
}

fn equipped(session: &Session) -> Session {
    with_staging(&session.unwatched())
        .using(super::look::LIBRARY)
        .using(include_str!("seeds.sh"))
}

/// Its private and its public half, as shell words.
fn new_key() -> Option<(String, String)> {
    let mut seed = [0; 32];
    aws_lc_rs::rand::fill(&mut seed).ok()?;
    let key = PrivateKey::from(Ed25519Keypair::from_seed(&seed));
    let private = quote(&key.to_openssh(LineEnding::LF).ok()?);
    Some((private, quote(&key.public_key().to_openssh().ok()?)))
}
