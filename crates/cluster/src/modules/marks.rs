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
        let wanted: BTreeMap<_, _> = resolved
            .cluster
            .nodes
            .values()
            .map(|node| (node.name.as_str(), &node.tuning))
            .collect();
        let selector = format!("kubernetes.io/hostname in ({})", self.nodes.join(","));
        let list = format!(
            "for_each nodes {} --selector {}",
            quote(COLUMNS),
            quote(&selector)
        );
        let enough = if context.check_mode {
            0
        } else {
            self.nodes.len()
        };
        let ready = script::function(
            "ready",
            &format!(
                "rows=$({list})\necho \"$rows\"\n[ \"$(echo \"$rows\" | grep -c 'end$')\" -ge {enough} ]"
            ),
        );
        let rows = script::run(
            context,
            "a node has not registered",
            &format!("{ready}logs() {{ :; }}\nawait 300"),
        )
        .await?;

        // Nodes that need the same share one call.
        let mut commands = BTreeMap::<_, Vec<&str>>::new();
        for (name, labels, taints, ours, _) in rows
            .lines()
            .filter_map(|row| row.split('\t').collect_tuple())
        {
            let (labels, taints) = (
                serde_json::from_str::<BTreeMap<_, _>>(labels).unwrap_or_default(),
                serde_json::from_str::<Vec<_>>(taints).unwrap_or_default(),
            );
            for command in wanted
                .get(name)
                .into_iter()
                .flat_map(|wanted| changes(wanted, &labels, &taints, ours))
            {
                commands.entry(command).or_default().push(name);
            }
        }
        if !commands.is_empty() && !context.check_mode {
            let line = |((step, arguments), nodes): (&(usize, Vec<String>), &Vec<&str>)| {
                let words = nodes
                    .iter()
                    .copied()
                    .chain(arguments.iter().map(String::as_str));
                format!(
                    "mark_objects {} nodes {}\n",
                    STEPS[*step],
                    words.map(quote).join(" ")
                )
            };
            script::run(
                context,
                "cannot label or taint a node",
                &format!("set -e\n{}", commands.iter().map(line).join("")),
            )
            .await?;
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
    let marks = wanted
        .labels
        .keys()
        .cloned()
        .chain(wanted.taints.iter().map(mark))
        .collect_vec();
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
        Vec::from_iter(
            (marks.join(" ") != ours).then(|| format!("kspray/marks={}", marks.join(" "))),
        ),
    ];
    all.into_iter()
        .enumerate()
        .filter(|(_, arguments)| !arguments.is_empty())
        .collect()
}
