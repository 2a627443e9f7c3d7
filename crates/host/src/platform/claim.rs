//! An edit is applied only if what it read still holds. Otherwise its module is asked again.
//!
//! The lock is the staged file itself, under a name that ends in a key for the target. An editor
//! makes it, gives way if it sees another with that key, checks the target's content, and renames.
//! So the lock costs no fork, works across users, and goes in the same step that commits the edit.
//! Removing another's staged file is always safe, because that editor's rename then fails.

use itertools::Itertools;

use super::operand;
use super::steps::Steps;
use crate::remote::{Output, Session};
use crate::{Found, text};
use kspray_data::checksum::sha1;
use kspray_data::error::Kind;
use kspray_data::{Error, Map, Result, map};

/// What `ks_outdated` prints first.
const MARK: &str = "\0kspray-outdated\0";

/// The right to change one thing, as long as it is what it was.
#[derive(Clone)]
pub struct Claim {
    /// A shell word.
    folder: String,
    key: String,
    /// Shell text that succeeds if nothing has changed.
    still_holds: String,
}

/// Why a change was not applied.
pub struct Race {
    /// Equal for all who edit the same file of a machine.
    pub subject: String,
    /// The staged file of an editor that is at work.
    pub rival: Option<String>,
    /// Whether a rival has removed this editor's staged file.
    pub is_evicted: bool,
    /// Whether steps before the edit were applied.
    pub has_changed: bool,
}

impl Claim {
    fn new(folder: &str, name: &str, still_holds: String) -> Self {
        Self {
            folder: folder.into(),
            key: sha1(name.as_bytes())[..8].into(),
            still_holds,
        }
    }

    /// On a file as it was found, with its whole content if it had any.
    pub(super) fn on_file(found: &Found) -> Self {
        let (word, name) = (operand(&found.path), found.path.rsplit('/').next());
        let still_holds = match found.content.as_ref().filter(|_| found.exists()) {
            Some(content) => format!(r#"[ "$(sha1sum <{word})" = '{}  -' ]"#, sha1(content)),
            None => format!("[ ! -f {word} ]"),
        };
        let folder = operand(found.parent());
        Self::new(&folder, name.unwrap_or_default(), still_holds)
    }

    /// On what is no file of ours, such as a crontab. `reader` is shell text that printed `before`.
    pub fn on_output(name: &str, reader: &str, before: &[u8]) -> Self {
        let still_holds = format!(
            r#"[ "$({{ {reader}; }} 2>/dev/null | sha1sum)" = '{}  -' ]"#,
            sha1(before)
        );
        Self::new("/tmp", name, still_holds)
    }

    /// Shell text to follow `stage_in`, which puts the key into `$t`.
    pub(super) fn name_staged(&self) -> String {
        format!("t=$t.{}", self.key)
    }

    /// Shell text for when `$t` exists. It ends the request unless the edit may go on.
    pub(super) fn check(&self) -> String {
        format!("ks_claim; {} || ks_outdated", self.still_holds)
    }
}

impl Steps {
    /// As `shell`, for a change that rests on what the claim says was read.
    pub(super) fn shell_claiming(
        &mut self,
        attempt: impl Into<String>,
        claim: &Claim,
        script: &str,
    ) {
        self.shell(
            attempt,
            format!(
                r#"{}; {}; ks_hold || exit; {}
                {{ {script}
                }} && rm -f "$t" && trap - EXIT"#,
                super::stage_in(&claim.folder),
                claim.name_staged(),
                claim.check()
            ),
        );
    }
}

fn outdated(attempt: &str, fields: Map) -> Error {
    let error = Error::new(format!("{attempt}: others keep changing it"));
    error.of_kind(Kind::Outdated).with_fields(fields)
}

impl Race {
    /// The error of a request that ended in `ks_outdated`.
    pub(super) fn error(attempt: &str, output: &Output, has_changed: bool) -> Option<Error> {
        let printed = text(&output.stdout);
        let (subject, rival, staged) = printed.rsplit_once(MARK)?.1.split('\0').collect_tuple()?;
        let fields = map! {
            "subject" => subject, "rival" => rival, "staged" => staged, "changed" => has_changed,
        };
        Some(outdated(attempt, fields))
    }

    /// The error of a module that has itself seen a file change between two of its reads.
    pub fn before_writing(path: &str) -> Error {
        outdated(&format!("cannot write {path}"), map! { "subject" => path })
    }

    /// Removes the staged file of a rival that is taken for dead.
    pub async fn evict(rival: &str, session: &Session) -> Result<()> {
        let output = session.script(&format!("rm -f {}", operand(rival))).await?;
        (output.or_fail("cannot remove the lock that another run left")).map(drop)
    }

    pub fn of(error: &Error) -> Option<Self> {
        let field = |name| error.fields.get(name).map(ToString::to_string);
        (error.kind == Kind::Outdated).then(|| Self {
            subject: field("subject").unwrap_or_default(),
            rival: field("rival").filter(|rival| !rival.is_empty()),
            is_evicted: field("staged").is_some_and(|staged| staged == "gone"),
            has_changed: error.fields.get("changed").and_then(|it| it.to_bool()) == Some(true),
        })
    }
}
