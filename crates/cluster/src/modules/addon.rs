//! `cluster_addon`: a manifest of kspray's own, kept on a control-plane host and applied when it changes.

use super::files;
use super::step::ClusterStep;
use crate::kit::Kit;
use crate::script;
use kspray_contract::declare::SharedModule;
use kspray_contract::prelude::*;

const FOLDER: &str = "/etc/kubernetes/addons";

options! {
    /// Applies the template NAME.yaml.j2, or takes its objects away again.
    pub struct ClusterAddon {
        /// Names the template and the host's copy.
        name: String,
        /// If false, what an earlier run applied is deleted.
        enabled: bool = true,
    }
}

impl SharedModule for ClusterAddon {
    const ABOUT: About = About::new("kspray.cluster.cluster_addon", "name: coredns");
    type State = Kit;

    async fn run(&self, kit: &Kit, context: &Context) -> Result<Outcome> {
        if self.enabled {
            let manifest = files::render(context, &format!("{}.yaml.j2", self.name), Map::new())?;
            return apply(kit, context, &self.name, &manifest, false).await;
        }
        // The label finds them from any control-plane host, and spares the user's own of the same names.
        let objects = format!(
            "{KINDS} --namespace kube-system --selector {LABEL}={}",
            quote(&self.name)
        );
        let is_live = context
            .scope
            .variable(crate::variable::NAME)?
            .and_then(|cluster| cluster.get("live")?.to_bool());
        let list = format!("list_objects {objects}");
        let is_there = is_live == Some(true)
            && !script::ask(context, "cannot list the add-on", &list)
                .await?
                .is_empty();
        if is_there && !context.check_mode {
            let file = quote(&path(&self.name));
            let delete = format!("delete_objects {objects} && rm -f {file}");
            script::run(context, "cannot delete the add-on", &delete).await?;
        }
        Ok(Outcome::new(is_there, Map::new()))
    }
}

const LABEL: &str = "kspray/addon";
const KINDS: &str = "daemonsets,deployments,services,configmaps,serviceaccounts,clusterrolebindings,clusterroles,storageclasses,csidrivers";

fn path(name: &str) -> String {
    format!("{FOLDER}/{name}.yaml")
}

/// kubectl is slow to start, so one call answers for all add-ons.
async fn has_all(kit: &Kit, context: &Context) -> Result<bool> {
    let mut known = kit.has_addons.lock().await;
    if known.is_none() {
        let script = format!("list_objects --filename {FOLDER} >/dev/null 2>&1 || echo lacking");
        let said = script::ask(context, "cannot list the add-ons", &script).await?;
        *known = Some(said.is_empty());
    }
    Ok(*known == Some(true))
}

pub async fn apply(
    kit: &Kit,
    context: &Context,
    name: &str,
    manifest: &str,
    is_secret: bool,
) -> Result<Outcome> {
    let entry = files::entry(&path(name), manifest, is_secret);
    let mut outcome = files::send(context, vec![entry]).await?;
    let (file, addon) = (quote(&path(name)), quote(name));
    let check = match !outcome.changed && has_all(kit, context).await? {
        true => String::new(),
        // One that was never applied is owed anyway.
        false => format!("[ -f \"$records\"/steps/{addon} ]\nlist_objects --filename {file}"),
    };
    // A server-side apply refuses unknown fields anyway, and validation would fetch the API's whole schema.
    let run = format!(
        "apply_file {file} --validate=false\nmark_objects label --filename {file} {LABEL}={addon}"
    );
    let step = ClusterStep::simple(name, vec![path(name)], check, run);
    outcome.changed |= step.run(kit, context).await?.changed;
    Ok(outcome)
}
