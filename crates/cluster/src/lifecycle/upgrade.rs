//! `cluster_plan_upgrade`: which versions a running cluster may move to.

use itertools::Itertools;

use crate::artifacts::{Artifact, Machine};
use crate::kit::Kit;
use crate::parts::PARTS;
use crate::resolve::{self, Cluster, ETCD_BEFORE_3_6, Settings, Versions};
use crate::spec::Document;
use crate::state::Unfinished;
use crate::version::Version;
use kspray_contract::declare::SharedModule;
use kspray_contract::prelude::*;

const PLAYBOOK: &str = "upgrade";
/// Images whose versions are those of Kubernetes, so that a plan need not name them.
const FOLLOWERS: [&str; 4] = ["apiServer", "controllerManager", "scheduler", "kubeProxy"];

options! {
    /// Chooses the next versions, checks them against the running ones, fetches them, and lets
    /// `cluster_resolve` take them. Returns the `plan`, whether the upgrade `starts` with this run,
    /// the version of `kubernetes` that this step leads to, the `last` one, and whether it `goes_on` afterwards.
    pub struct ClusterPlanUpgrade {}
}

impl SharedModule for ClusterPlanUpgrade {
    const ABOUT: About = About::new("kspray.cluster.cluster_plan_upgrade", "");
    type State = Kit;

    async fn run(&self, kit: &Kit, context: &Context) -> Result<Outcome> {
        let mut state = kit.state.lock().await;
        let mut applied = state.record()?.applied.clone();
        if let Some(other) = &applied.unfinished
            && other.playbook != PLAYBOOK
        {
            return Err(crate::operation::unfinished(&other.playbook));
        }
        let nodes = &applied.cluster.nodes;
        if let Some(host) = kit
            .hosts
            .iter()
            .find(|host| !applied.cluster.has_with_roles(host))
        {
            return Err(Error::new(format!(
                "`{}` is new to the cluster or to one of its groups",
                host.name
            ))
            .hint("add hosts with `kspray run`, before or after the upgrade"));
        }
        // An upgrade that goes on must end where it was bound for.
        let wanted = match applied.unfinished {
            Some(_) => {
                let running = applied.cluster.settings.versions.kubernetes;
                let is_on_the_way =
                    pinned(&kit.document).is_some_and(|goal| goal.series() > running.series());
                let document = kit
                    .document
                    .with_kubernetes(is_on_the_way.then_some(running));
                resolve::settings(&document, &kit.hosts, Some(&applied.cluster))?
            }
            None => advanced(kit, &applied.cluster)?,
        };
        *kit.waypoint.lock().await = Some(wanted.versions.kubernetes);
        let (from, to) = (&applied.cluster.settings.versions, &wanted.versions);
        check_skew(&kit.document, from, to, applied.unfinished.is_some())?;

        let mut plan = moves(&applied.cluster.settings, &wanted);
        let moves_on = !plan.is_empty();
        let starts = moves_on && applied.unfinished.is_none();
        let kubernetes = to.kubernetes.to_string();
        if moves_on {
            applied.unfinished = Some(Unfinished::new(PLAYBOOK, &applied.cluster));
        }
        let Some(Unfinished { hosts, .. }) = &applied.unfinished else {
            return Ok(Outcome::unchanged(
                map! { "starts" => false, "goes_on" => false, "kubernetes" => kubernetes, "plan" => vec!["The cluster has the versions of its spec, and the defaults for the rest."] },
            ));
        };
        // No kubelet may be newer than an API server.
        let first = |host: &&String| nodes.get(*host).is_some_and(|node| node.roles.uses_etcd());
        super::require_hosts(kit, PLAYBOOK, hosts.iter().filter(first).collect()).await?;
        plan.push(format!("To upgrade: {}", hosts.join(", ")));
        let later = later_steps(kit, &applied.cluster, &wanted)?;
        let steps = || std::iter::once(&wanted).chain(&later);
        for (from, to) in steps().tuple_windows() {
            check_skew(&kit.document, &from.versions, &to.versions, false)?;
            plan.push(format!("Then: {}", moves(from, to).join("; ")));
        }
        let last = later.last().unwrap_or(&wanted);
        let last = last.versions.kubernetes.to_string();
        if moves_on && !context.check_mode {
            let each = steps()
                .cartesian_product(nodes.values())
                .flat_map(|(step, node)| Artifact::all_for(step, Machine::of(node)));
            let artifacts = each.unique().collect_vec();
            kit.supply.get_all(&artifacts).await?;
        }
        applied.cluster.settings.versions = wanted.versions;
        applied.cluster.settings.images = wanted.images;
        state.applied = Some(applied);
        Ok(Outcome::unchanged(
            map! { "starts" => starts, "goes_on" => !later.is_empty(), "last" => last, "kubernetes" => kubernetes, "plan" => plan },
        ))
    }
}

fn pinned(document: &Document) -> Option<Version> {
    document.spec.versions.kubernetes.as_ref()?.parse().ok()
}

/// The release of the next minor version, if the spec's Kubernetes lies beyond that.
fn waypoint(document: &Document, running: Version) -> Option<Version> {
    let next = (running.0, running.1 + 1);
    pinned(document).filter(|goal| goal.series() > next)?;
    let through = &document.spec.versions.through;
    let chosen = through.iter().filter_map(|it| it.parse().ok());
    chosen
        .chain(PARTS.programs["kubernetes"].iter().copied())
        .find(|it: &Version| it.series() == next)
}

fn advanced(kit: &Kit, running: &Cluster) -> Result<Settings> {
    let next = waypoint(&kit.document, running.settings.versions.kubernetes);
    let document = kit.document.with_kubernetes(next);
    let mut ahead = running.clone();
    resolve::advance(&mut ahead.settings, &document.spec);
    resolve::settings(&document, &kit.hosts, Some(&ahead))
}

/// Each moves a part forward, so they come to an end.
fn later_steps(kit: &Kit, cluster: &Cluster, first: &Settings) -> Result<Vec<Settings>> {
    let (mut reached, mut steps) = (cluster.clone(), Vec::new());
    reached.settings = first.clone();
    loop {
        let next = advanced(kit, &reached)?;
        if moves(&reached.settings, &next).is_empty() {
            return Ok(steps);
        }
        steps.push(next.clone());
        reached.settings = next;
    }
}

fn moves(from: &Settings, to: &Settings) -> Vec<String> {
    let parts = |settings: &Settings| {
        let mut parts = serde_json::json!(settings.versions);
        for (part, image) in &settings.images.parts {
            if !FOLLOWERS.contains(&part.as_str()) {
                parts[part] = image.as_str().into();
            }
        }
        parts
    };
    let (from, to) = (parts(from), parts(to));
    let each = to.as_object().into_iter().flatten();
    each.filter(|(part, version)| from.get(part).is_some_and(|old| old != *version))
        .map(|(part, version)| format!("{part}: {} -> {version}", from[part]).replace('"', ""))
        .collect()
}

fn check_skew(
    document: &Document,
    from: &Versions,
    to: &Versions,
    is_under_way: bool,
) -> Result<()> {
    let parts = [
        ("kubernetes", from.kubernetes, to.kubernetes),
        ("etcd", from.etcd, to.etcd),
    ];
    Error::all(parts.into_iter().filter_map(|(part, from, to)| {
        let (major, minor) = from.series();
        let hint = if to.series() == from.series() {
            return None;
        } else if to < from {
            "only `restore`, from a backup of that version, goes back".to_owned()
        } else if is_under_way {
            format!("first finish the upgrade to {from}")
        } else if to.series() != (major, minor + 1) {
            let way = if part == "kubernetes" {
                "name a release of it in `versions.through`"
            } else {
                "set that, and upgrade"
            };
            format!("it must go first to {major}.{}: {way}", minor + 1)
        } else if part == "etcd" && from < ETCD_BEFORE_3_6 {
            format!("first upgrade to {ETCD_BEFORE_3_6} or a later 3.5")
        } else {
            return None;
        };
        Some(
            Error::new(format!("{part} cannot go from {from} to {to}"))
                .at(document.place(&format!("versions.{part}")))
                .hint(hint),
        )
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resolve::tests::resolved;

    #[test]
    fn goes_forward_one_minor_version_at_a_time() {
        let versions = |text: &str| {
            resolved(&format!("versions: {{{text}}}"), None)
                .unwrap()
                .settings
                .versions
        };
        for (from, to, is_under_way, hint) in [
            ("kubernetes: 1.32.3", "kubernetes: 1.33.0", false, None),
            ("kubernetes: 1.33.4", "kubernetes: 1.33.2", true, None),
            (
                "kubernetes: 1.32.3",
                "kubernetes: 1.34.0",
                false,
                Some("first to 1.33"),
            ),
            (
                "kubernetes: 1.33.4",
                "kubernetes: 1.32.3",
                false,
                Some("restore"),
            ),
            (
                "kubernetes: 1.33.4",
                "kubernetes: 1.34.0",
                true,
                Some("first finish"),
            ),
            ("etcd: 3.5.16", "etcd: 3.6.4", false, Some("3.5.26")),
            ("etcd: 3.5.30", "etcd: 3.6.4", false, None),
        ] {
            let given = check_skew(
                &Document::default(),
                &versions(from),
                &versions(to),
                is_under_way,
            )
            .err()
            .and_then(|error| error.hint.clone());
            assert_eq!(given.is_some(), hint.is_some(), "{from} to {to}");
            assert!(
                given.unwrap_or_default().contains(hint.unwrap_or_default()),
                "{from} to {to}"
            );
        }
    }
}
