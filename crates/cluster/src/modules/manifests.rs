//! `cluster_manifests`: the spec's add-ons, charts and extra manifests.

use itertools::Itertools;

use super::files;
use crate::kit::Kit;
use crate::resolve::{Addon, Chart, Settings};
use crate::script;
use kspray_contract::declare::SharedModule;
use kspray_contract::prelude::*;
use kspray_data::checksum::sha256;
use kspray_data::{json, warnings};
use kspray_host::{Direction, Entry, Source};
use kspray_template::FileOptions;

const FUNCTIONS: &str = include_str!("manifests.sh");
const FOLDER: &str = "/etc/kubernetes/addons/extra";

options! {
    /// Installs add-ons, charts and manifests in order, when any has changed or lacks one of its objects.
    /// Then it removes what has left the spec.
    pub struct ClusterManifests {
        /// The seconds to wait for one to be ready, or for a definition or a webhook that it needs.
        timeout: u64 = 300,
    }
}

/// All that the host is to do, as calls of manifests.sh.
#[derive(Default)]
struct Work {
    files: Vec<(String, Vec<u8>)>,
    manifests: Vec<String>,
    /// Each as `NAMESPACE/NAME/DIGEST`.
    releases: Vec<String>,
    /// With each one's priority and name.
    steps: Vec<(i32, String, String)>,
}

impl Work {
    fn file(&mut self, name: &str, content: impl Into<Vec<u8>>) -> String {
        let path = format!("{FOLDER}/{name}");
        self.files.push((path.clone(), content.into()));
        path
    }

    fn manifest(&mut self, name: &str, text: String) -> String {
        let path = self.file(&format!("{name}.yaml"), text);
        self.manifests.push(path.clone());
        format!("apply_file {}", quote(&path))
    }

    async fn chart(&mut self, chart: &Chart, kit: &Kit) -> Result<String> {
        let (archive, name) = (kit.supply.chart(chart).await?, &chart.name);
        let digest = sha256(&[&archive, chart.values.concat().as_bytes()].concat());
        let release = format!("{}/{name}/{}", chart.namespace, &digest[..16]);
        let folder = format!("charts/{}/{name}", chart.namespace);
        let archive = self.file(&format!("{folder}/chart.tgz"), archive);
        let each = chart.values.iter().enumerate();
        let values = each
            .map(|(index, text)| self.file(&format!("{folder}/{index}.yaml"), &**text))
            .join(",");
        self.releases.push(release.clone());
        Ok(format!("put_release {release} {archive} {values}"))
    }

    async fn addon(
        &mut self,
        addon: &Addon,
        settings: &Settings,
        kit: &Kit,
        context: &Context,
    ) -> Result<String> {
        let images = json::to_value(&addon.images(&settings.images.parts))?;
        let own = map! { "name" => &addon.name, "settings" => json::to_value(&addon.settings)?, "images" => images };
        let scope = context.scope.with(map! { "addon" => own });
        let mut calls = Vec::new();
        for (index, path) in addon.manifests().enumerate() {
            let text = match path.extension().is_some_and(|ending| ending == "j2") {
                true => scope
                    .render_file(&path, &FileOptions::default())?
                    .to_string(),
                false => scope.templar().keyring().read_source(&path)?.text.clone(),
            };
            if !text.trim().is_empty() {
                calls.push(self.manifest(&format!("addons/{}/{index}", addon.name), text));
            }
        }
        if let Some(chart) = &addon.chart {
            calls.push(self.chart(chart, kit).await?);
        }
        for object in &addon.folder.declared.ready {
            calls.push(format!("await_object {}", quote(object)));
        }
        Ok(calls.join(" && "))
    }

    async fn of(settings: &Settings, kit: &Kit, context: &Context) -> Result<Self> {
        let (mut work, wanted) = (Self::default(), &settings.confidential);
        for addon in &wanted.addons {
            let calls = work.addon(addon, settings, kit, context).await?;
            work.steps.push((addon.priority, addon.name.clone(), calls));
        }
        for chart in &wanted.charts {
            let call = work.chart(chart, kit).await?;
            work.steps.push((chart.priority, chart.name.clone(), call));
        }
        for manifest in &wanted.extra_manifests {
            let mut text = kit.supply.manifest(manifest).await?;
            if manifest.template {
                let rendered = context.scope.resolve(&Text::from(text).trusted().into());
                text = rendered
                    .attempt(|| format!("cannot render the manifest `{}`", manifest.name))?
                    .to_string();
            }
            let call = work.manifest(&manifest.name, text);
            work.steps
                .push((manifest.priority, manifest.name.clone(), call));
        }
        work.steps.sort();
        Ok(work)
    }
}

impl SharedModule for ClusterManifests {
    const ABOUT: About = About::new("kspray.cluster.cluster_manifests", "");
    type State = Kit;

    async fn run(&self, kit: &Kit, context: &Context) -> Result<Outcome> {
        if !kit.document.exists() {
            let warning = Error::new(
                "there is no cluster spec, so add-ons, charts and manifests are left as they are",
            );
            warnings::warn(
                warning.hint("give the spec with --cluster; one without them removes them"),
            );
            return Ok(Outcome::default());
        }
        let work = Work::of(&kit.resolved().await?.cluster.settings, kit, context).await?;
        let step = |(_, name, calls): &(_, String, String)| [quote(name), quote(calls)];
        let steps = work.steps.iter().flat_map(step).join(" ");
        let contents = work.files.iter().map(|(_, bytes)| sha256(bytes)).join(" ");
        let preamble = format!(
            "seconds={} digest={} manifests={} releases={}\n{FUNCTIONS}",
            self.timeout,
            sha256((contents + &steps).as_bytes()),
            quote(&work.manifests.join(",")),
            quote(&work.releases.join(" ")),
        );
        let private = |(path, content): (String, Vec<u8>)| {
            Entry::file(path, Source::Secret(content.into()))
                .attributes(Attributes::with_mode(0o600))
        };
        let mut outcome = match work.files.is_empty() {
            true => Outcome::default(),
            false => files::send(context, work.files.into_iter().map(private).collect()).await?,
        };
        let check = format!("{preamble}is_installed >/dev/null 2>&1 || echo owed");
        let owed = script::ask(context, "cannot see what is installed", &check).await?;
        if owed.is_empty() {
            return Ok(outcome);
        }
        outcome.changed = true;
        if context.check_mode {
            let names = work.steps.iter().map(|(_, name, _)| name).join(", ");
            let text = format!("install [{names}], and remove what has left the spec");
            context.foretell(Direction::Change, text).await?;
            return Ok(outcome);
        }
        let install = format!("{preamble}install_all {steps}");
        let said = script::run(context, "the installation failed", &install).await?;
        outcome.fields.insert("removed", said.lines().collect_vec());
        Ok(outcome)
    }
}
