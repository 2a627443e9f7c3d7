//! `cluster_survey` and `cluster_resolve`: look at every host, then decide everything at once.

use crate::hosts::Host;
use crate::kit::Kit;
use crate::survey::{self, Survey};
use crate::{guard, script, variable};
use kspray_contract::declare::SharedModule;
use kspray_contract::prelude::*;

options! {
    /// Reads what the cluster must know of a host, and refuses a host of another cluster.
    pub struct ClusterSurvey {}
}

impl SharedModule for ClusterSurvey {
    const ABOUT: About = About::new("kspray.cluster.cluster_survey", "");
    type State = Kit;

    async fn run(&self, kit: &Kit, context: &Context) -> Result<Outcome> {
        let now = || time::OffsetDateTime::now_utc().unix_timestamp();
        let asked = now();
        let script = guard::claim(kit) + &survey::script(kit.spec());
        let printed = script::ask(context, "cannot look at the host", &script).await?;
        let mut survey = Survey::parse(&printed)?;
        survey.clock_skew = survey.clock - survey.clock.min(now()).max(asked);
        guard::catch_up(kit, context, &printed, &survey).await?;
        let is_node = |host: &Host| *host.name == *context.host && host.roles.runs_kubelet();
        if !kit.hosts.iter().any(is_node) {
            survey
                .lacks
                .retain(|tool| !["iptables", "kmod"].contains(&tool.as_str()));
        }
        let fields = map! { "lacks" => survey.lacks.clone(), "lacksModules" => survey.lacks_modules.clone(), "modulesPackage" => survey.modules_package.clone(), "login" => &survey.login, "trusts" => survey.trusts, "hasHealthUser" => survey.has_health_user, "member" => survey.cluster_id.is_some(), "lacksEtcdData" => !survey.has_etcd_data && !survey.founds_etcd };
        kit.admit(&context.host, survey).await?;
        Ok(Outcome::unchanged(fields))
    }
}

options! {
    /// Resolves the spec, issues certificates, fetches what is new, and sets the variable `cluster`.
    pub struct ClusterResolve {}
}

impl SharedModule for ClusterResolve {
    const ABOUT: About = About::new("kspray.cluster.cluster_resolve", "");
    type State = Kit;

    async fn run(&self, kit: &Kit, context: &Context) -> Result<Outcome> {
        kit.has_addons.lock().await.take();
        let (changed, cluster) = kit
            .resolve(context.check_mode)
            .await
            .map_err(|error| error.note("no host was changed"))?;
        Ok(Outcome::new(changed, Map::new()).with_effect(variable::set(cluster)))
    }
}
