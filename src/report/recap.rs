//! The `PLAY RECAP`.

use std::fmt::Write;

use console::Style;

use super::terminal::harmless;
use super::{Options, lines};
use kspray_data::{Map, json};
use kspray_engine::{Recap, Status};

/// Each host's counts, by name.
pub fn counts(recap: &Recap) -> Map {
    let hosts = recap.hosts.iter();
    hosts
        .map(|(host, it)| (host.clone(), Map::from_iter(it.columns())))
        .collect()
}

pub fn write(out: &mut String, recap: &Recap, options: &Options) {
    lines::banner(out, "PLAY RECAP");
    for (host, counts) in &recap.hosts {
        let overall = match (counts.failed + counts.unreachable, counts.changed) {
            (1.., _) => Status::Failed,
            (_, 1..) => Status::Changed,
            _ => Status::Ok,
        };
        let host = lines::colour(overall).apply_to(harmless(host));
        let _ = write!(out, "{host:<26} :");
        use Status::{Changed, Failed, Ok, Skipped, Unreachable};
        let colours = [Ok, Changed, Unreachable, Failed, Skipped, Ok, Changed];
        for ((name, count), status) in counts.columns().into_iter().zip(colours) {
            let style = match count {
                0 => Style::new(),
                _ => lines::colour(status),
            };
            let _ = write!(out, " {}", style.apply_to(format!("{name}={count:<4}")));
        }
        out.push('\n');
    }
    out.push('\n');
    if options.custom_stats && !recap.custom.is_empty() {
        lines::banner(out, "CUSTOM STATS:");
        let mut owners: Vec<_> = (recap.custom.iter())
            .map(|(owner, stats)| (owner.to_string(), stats))
            .collect();
        owners.sort_by_key(|(owner, _)| (owner == "_run", owner.clone()));
        for (owner, stats) in owners {
            let owner = if owner == "_run" { "RUN" } else { &owner };
            // Ansible indents by one space, and then drops the line ends.
            let style = json::Style {
                indent: Some(1),
                sort_keys: true,
                ensure_ascii: false,
            };
            let stats = json::dump(&lines::masked(stats), style).replace('\n', "");
            lines::coloured(out, &Style::new(), &format!("\t{owner}: {stats}"));
        }
    }
}
