//! `cluster_backup`, `cluster_plan_restore` and `cluster_send_snapshot`.

use std::io::Seek;
use std::sync::Arc;

use tokio::io::{AsyncWriteExt, BufReader, BufWriter, empty};

use super::archive::{self, Backup};
use crate::kit::Kit;
use crate::operation::Operation;
use crate::script::{PRELUDE, printed};
use crate::state::{self, Unfinished};
use crate::{Request, resolve};
use kspray_contract::declare::SharedModule;
use kspray_contract::prelude::*;
use kspray_data::error::Kind;
use kspray_data::{files, warnings};

const VARIABLE: &str = "backup_file";
const BUFFER: usize = 1 << 20;

options! {
    /// Takes a snapshot on this etcd host, and writes it with the state and the spec. Returns the `path`.
    pub struct ClusterBackup {
        /// The file to write on the controller, or a folder for it. By default, the state's `backups`.
        dest: String = "",
    }
}

impl SharedModule for ClusterBackup {
    const ABOUT: About = About::new("kspray.cluster.cluster_backup", "dest: prod.tar.gz");
    type State = Kit;

    async fn run(&self, kit: &Kit, context: &Context) -> Result<Outcome> {
        let state = kit.state.lock().await;
        let (record, vault) = (state.record()?.clone(), state.vault().cloned());
        let mut path = match self.dest.as_str() {
            "" if context.check_mode => state.folder().join("backups"),
            "" => state.backups()?,
            dest => super::controller_path(dest),
        };
        if self.dest.is_empty() || self.dest.ends_with('/') || path.is_dir() {
            let name = &record.applied.cluster.settings.identity.name;
            let now = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ");
            path.push(format!("{name}-{now}.tar.gz"));
        }
        let outcome = Outcome::new(true, map! { "path" => files::shown(&path) });
        if context.check_mode {
            return Ok(outcome);
        }
        let attempt = format!("cannot write the backup {}", files::shown(&path));
        let mut snapshot =
            tempfile::tempfile_in(path.parent().unwrap_or(&path)).attempt(|| &attempt)?;
        let mut output =
            BufWriter::with_capacity(BUFFER, tokio::fs::File::from_std(snapshot.try_clone()?));
        let (session, script) = (context.session()?, format!("{PRELUDE}kspray-etcd snapshot"));
        let ended = session.stream(&script, &mut empty(), &mut output).await?;
        printed("cannot take a snapshot of etcd", ended)?;
        output.flush().await?;

        let place = kit.document.place("apiVersion");
        let spec = place.map(|it| files::read(&it.source.path)).transpose()?;
        let written = tokio::task::spawn_blocking(move || {
            let (spec, vault) = (spec.as_deref(), vault.as_ref());
            archive::write(&path, &record, spec, &mut snapshot, vault)
        });
        written.await.attempt(|| &attempt)?.attempt(|| &attempt)?;
        Ok(outcome)
    }
}

/// Reads the backup that `backup_file` names, if the run restores one. A project that has no spec gets the backup's.
pub fn to_restore(request: &Request, operation: &Operation) -> Result<Option<Backup>> {
    // A run that only lists its tasks needs none.
    let is_drill = operation.runs("restore-drill");
    if !(is_drill || operation.runs("restore"))
        || (request.check_mode && !request.extra_vars.contains(VARIABLE))
    {
        return Ok(None);
    }
    let named = request.extra_vars.get(VARIABLE).filter(|it| it.is_truthy());
    let named = named.ok_or_else(no_backup)?.to_string();
    let backup = archive::read(&super::controller_path(&named), request.templar.keyring())
        .attempt(|| format!("cannot read the backup {named}"))?;
    let path = files::normalize(&request.inventory.folder().join("cluster.yaml"));
    let has_spec =
        request.options.cluster.is_some() || path.exists() || path.with_extension("yml").exists();
    if let Some(spec) = backup.spec.as_ref().filter(|_| !has_spec && !is_drill) {
        if !request.check_mode {
            state::write_private(&path, &String::from_utf8_lossy(spec))
                .attempt(|| format!("cannot write {}", files::shown(&path)))?;
        }
        warnings::warn(Error::new(format!(
            "there was no cluster spec, so the backup's goes to {}",
            files::shown(&path)
        )));
    }
    Ok(Some(backup))
}

fn no_backup() -> Error {
    Error::new("`restore` needs a backup")
        .of_kind(Kind::Usage)
        .hint("name it: -e backup_file=FILE")
}

options! {
    /// Checks the hosts and the spec against the backup, and lets `cluster_resolve` take its keys.
    /// Returns the `plan`.
    pub struct ClusterPlanRestore {}
}

impl SharedModule for ClusterPlanRestore {
    const ABOUT: About = About::new("kspray.cluster.cluster_plan_restore", "");
    type State = (Arc<Kit>, Option<Backup>);

    async fn run(&self, (kit, backup): &Self::State, _: &Context) -> Result<Outcome> {
        let backup = backup.as_ref().ok_or_else(no_backup)?;
        super::require_all_hosts(kit, "restore").await?;
        let mut state = kit.state.lock().await;
        let mut record = backup
            .record
            .clone()
            .map_or_else(|| state.record().cloned(), Ok)?;
        if state.cluster_id().is_some_and(|id| id != record.pki.id) {
            return Err(Error::new(format!("the backup is of another cluster than the one in {}", files::shown(state.folder())))
                .hint("end that one with `kspray run reset`, or restore with an inventory in another folder"));
        }
        let surveys = kit.surveys.lock().await;
        let cluster =
            resolve::on_other_hosts(&kit.document, &kit.hosts, &surveys, &record.applied.cluster)
                .attempt(|| "the spec does not fit the backup")?;
        if cluster.etcd().next().is_none() {
            bail!("the cluster's etcd is not kspray's to restore");
        }
        let unfinished = Unfinished::new("restore", &cluster);
        let (name, hosts) = (&cluster.settings.identity.name, unfinished.hosts.join(", "));
        let kubernetes = cluster.settings.versions.kubernetes;
        let made = backup.made.as_deref().unwrap_or("the snapshot");
        let plan = vec![
            format!("This restores `{name}` (Kubernetes {kubernetes}) as of {made}."),
            format!("Whatever was written since is lost. Hosts: {hosts}"),
        ];
        record.applied.unfinished = Some(unfinished);
        record.applied.cluster = cluster;
        (state.pki, state.applied) = (Some(record.pki), Some(record.applied));
        kit.check(&state, &surveys)?;
        Ok(Outcome::unchanged(map! { "plan" => plan }))
    }
}

options! {
    /// Runs a script with the backup's snapshot as its stdin. All hosts get one `$token`, which is
    /// this run's own, and one `$revision`, which is ahead of any that etcd has given out. `$key_names` are
    /// those of the keys for Secrets that go with the snapshot. The result's `stdout` is what it printed.
    pub struct ClusterSendSnapshot {
        /// The script.
        run: String,
    }
}

impl SharedModule for ClusterSendSnapshot {
    const ABOUT: About = About::new(
        "kspray.cluster.cluster_send_snapshot",
        "run: cat >/root/snapshot.db",
    );
    type State = (Arc<Kit>, Option<Backup>);

    async fn run(&self, (kit, backup): &Self::State, context: &Context) -> Result<Outcome> {
        // Clones of a file share its position, so hosts take turns.
        let backup = backup.as_ref().ok_or_else(no_backup)?;
        let pki = match &backup.record {
            Some(record) => record.pki.encryption_config(),
            None => kit.state.lock().await.record()?.pki.encryption_config(),
        };
        let named = regex::Regex::new(r#"name"?: *["']?([\w.-]+)"#).expect("valid");
        let key_names = named.captures_iter(&pki).map(|found| found[1].to_owned());
        let key_names = itertools::join(key_names, " ");
        let (mut snapshot, mut said) = (backup.snapshot.lock().await, String::new());
        if !context.check_mode {
            snapshot.rewind()?;
            let mut input =
                BufReader::with_capacity(BUFFER, tokio::fs::File::from_std(snapshot.try_clone()?));
            // The clock outruns etcd's writes, and so also whatever followed an earlier restore.
            let revision = kit.operation.started.as_microsecond();
            let token = &kit.operation.id;
            let script = format!(
                "{PRELUDE}token={token} revision={revision} key_names='{key_names}'\n{}",
                self.run
            );
            let ended = context.session()?.feed(&script, &mut input).await?;
            said = printed("cannot restore the snapshot", ended)?;
        }
        Ok(Outcome::new(true, map! { "stdout" => said }))
    }
}
