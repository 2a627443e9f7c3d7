//! `cluster_marks`: the nodes' labels and taints.
//!
//! Each node lists in an annotation those that kspray gave it. Only those are ever taken away.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::kit::Kit;
use crate::resolve::{Taint, Tuning};
use crate::script;
use kspray_contract::declare::SharedModule;
use kspray_contract::prelude::*;

const COLUMNS: &str = r#"{.metadata.name}{"\t"}{.metadata.labels}{"\t"}{.spec.taints}{"\t"}{.metadata.annotations.kspray/marks}{"\tend"}"#;

options! {
    /// Waits until some nodes have registered, and gives them their labels and taints.
    pub struct ClusterMarks {
        /// By their node names.
        nodes: Vec<String>,
    }
}

impl SharedModule for ClusterMarks {
    const ABOUT: About = About::new(
        "kspray.cluster.cluster_marks",
        "nodes: '{{ cluster.nodesInRun }}'",
    );
    type State = Kit;

    async fn run(&self, kit: &Kit, context: &Context) -> Result<Outcome> {
        let resolved = kit.resolved().await?;
        let nodes = resolved.cluster.nodes.values();
        let wanted = BTreeMap::from_iter(nodes.map(|node| (node.name.as_str(), &node.tuning)));
        let selector = format!("kubernetes.io/hostname in ({})", self.nodes.join(","));
        let (columns, selector) = (quote(COLUMNS), quote(&selector));
        let list = format!("for_each nodes {columns} --selector {selector}");
        let enough = if context.check_mode {
            0
        } else {
            self.nodes.len()
        };
        let ready = format!(
            "rows=$({list})\necho \"$rows\"\n[ \"$(echo \"$rows\" | grep -c 'end$')\" -ge {enough} ]"
        );
        let wait = script::function("ready", &ready) + "logs() { :; }\nawait 300";
        let rows = script::run(context, "a node has not registered", &wait).await?;

        // Nodes that need the same share one call.
        let mut commands = BTreeMap::<_, Vec<&str>>::new();
        for (name, labels, taints, ours, _) in rows
            .lines()
            .filter_map(|row| row.split('\t').collect_tuple())
        {
            let Some(wanted) = wanted.get(name) else {
                continue;
            };
            let labels: BTreeMap<_, _> = serde_json::from_str(labels).unwrap_or_default();
            let taints: Vec<_> = serde_json::from_str(taints).unwrap_or_default();
            for command in changes(wanted, &labels, &taints, ours) {
                commands.entry(command).or_default().push(name);
            }
        }
        if !commands.is_empty() && !context.check_mode {
            let mut calls = String::from("set -e\n");
            for ((step, arguments), nodes) in &commands {
                let arguments = arguments.iter().map(String::as_str);
                let words = nodes.iter().copied().chain(arguments).map(quote).join(" ");
                calls += &format!("mark_objects {} nodes {words}\n", STEPS[*step]);
            }
            script::run(context, "cannot label or taint a node", &calls).await?;
        }
        Ok(Outcome::new(!commands.is_empty(), Map::new()))
    }
}

/// The annotation is last, so that a run which is cut short forgets nothing that it should remove.
const STEPS: [&str; 3] = ["label", "taint", "annotate"];

/// Each is an index of `STEPS`, with its arguments.
fn changes(
    wanted: &Tuning,
    labels: &BTreeMap<String, String>,
    taints: &[Taint],
    ours: &str,
) -> Vec<(usize, Vec<String>)> {
    let mark = |taint: &Taint| format!("{}:{}", taint.key, taint.effect);
    let mut marks = wanted.labels.keys().cloned().collect_vec();
    marks.extend(wanted.taints.iter().map(mark));
    let annotation = marks.join(" ");
    let removed = |mark: String| {
        (ours.split(' ').any(|our| our == mark) && !marks.contains(&mark))
            .then(|| format!("{mark}-"))
    };
    let new_labels = wanted
        .labels
        .iter()
        .filter(|(key, value)| labels.get(*key) != Some(value))
        .map(|(key, value)| format!("{key}={value}"));
    let new_taints = wanted
        .taints
        .iter()
        .filter(|taint| !taints.contains(taint))
        .map(Taint::to_string);
    let all = [
        new_labels
            .chain(labels.keys().cloned().filter_map(removed))
            .collect_vec(),
        new_taints
            .chain(taints.iter().map(mark).filter_map(removed))
            .collect(),
        Vec::from_iter((annotation != ours).then(|| format!("kspray/marks={annotation}"))),
    ];
    all.into_iter()
        .enumerate()
        .filter(|(_, arguments)| !arguments.is_empty())
        .collect()
}
