//! The `PLAY RECAP`.

use std::fmt::Write;

use console::Style;

use super::terminal::harmless;
use super::{Options, lines};
use kspray_engine::{Recap, Status};

pub fn write(out: &mut String, recap: &Recap, options: &Options) {
    lines::banner(out, "PLAY RECAP");
    for (host, counts) in &recap.hosts {
        let overall = match (counts.failed + counts.unreachable, counts.changed) {
            (1.., _) => Status::Failed,
            (_, 1..) => Status::Changed,
            _ => Status::Ok,
        };
        let _ = write!(
            out,
            "{:<26} :",
            lines::colour(overall).apply_to(harmless(host))
        );
        use Status::{Changed, Failed, Skipped, Unreachable};
        let colours = [
            Status::Ok,
            Changed,
            Unreachable,
            Failed,
            Skipped,
            Status::Ok,
            Changed,
        ];
        for ((name, count), status) in counts.columns().into_iter().zip(colours) {
            let style = if count == 0 {
                Style::new()
            } else {
                lines::colour(status)
            };
            let _ = write!(out, " {}", style.apply_to(format!("{name}={count:<4}")));
        }
        out.push('\n');
    }
    out.push('\n');
    if options.custom_stats && !recap.custom.is_empty() {
        lines::banner(out, "CUSTOM STATS:");
        for (owner, stats) in &recap.custom {
            let owner = if owner.as_str() == Some("_run") {
                "RUN".to_owned()
            } else {
                owner.to_string()
            };
            let stats = lines::as_json(&stats.as_map().cloned().unwrap_or_default(), false);
            lines::coloured(out, &Style::new(), &format!("\t{owner}: {stats}"));
        }
    }
}
