//! `--profile`: where a run's time went, and what it sent.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::floor::CriticalPath;
use super::terminal::harmless;
use super::{Reporter, lines};
use kspray_engine::{Event, Recap, TaskLabel};

const SHOWN: usize = 10;

#[derive(Default)]
pub struct Profile {
    started: HashMap<Arc<str>, Instant>,
    /// The slowest host of the task that ran last.
    current: Option<(Arc<TaskLabel>, Duration)>,
    /// By title and place: the slowest host's time, added up over the task's runs.
    tasks: HashMap<String, Duration>,
    /// Where each host goes at its own pace, the runs are of one host each and overlap.
    is_free: bool,
    hosts: HashMap<String, Duration>,
    critical_path: CriticalPath,
}

impl Reporter for Profile {
    fn handle(&mut self, event: &Event, out: &mut String) {
        self.critical_path.follow(event);
        match event {
            Event::HostStarted { host, .. } => {
                self.started.insert(host.clone(), Instant::now());
            }
            Event::HostFinished(report) if let Some(start) = self.started.remove(&report.host) => {
                let took = start.elapsed();
                *self.hosts.entry(report.host.to_string()).or_default() += took;
                match &mut self.current {
                    Some((task, slowest)) if Arc::ptr_eq(task, &report.task) => {
                        *slowest = took.max(*slowest)
                    }
                    _ => {
                        self.end_task();
                        self.current = Some((report.task.clone(), took));
                    }
                }
            }
            Event::TaskStarted { in_lockstep, .. } => self.is_free = !in_lockstep,
            Event::Recap(recap) => {
                self.end_task();
                self.write(recap, out);
            }
            _ => {}
        }
    }
}

impl Profile {
    fn end_task(&mut self) {
        let Some((task, took)) = self.current.take() else {
            return;
        };
        let place = task.place.map(|place| format!(" ({place})"));
        let name = task.title.clone() + &place.unwrap_or_default();
        let total = self.tasks.entry(name).or_default();
        *total = if self.is_free {
            took.max(*total)
        } else {
            *total + took
        };
    }

    fn write(&self, recap: &Recap, out: &mut String) {
        self.critical_path.write(out);
        let tasks = self.tasks.iter().map(|(task, took)| (task.as_str(), *took));
        slowest(out, "SLOWEST TASKS", tasks);
        let hosts = self.hosts.iter().map(|(host, took)| (host.as_str(), *took));
        slowest(out, "SLOWEST HOSTS", hosts);
        lines::banner(out, "TRAFFIC");
        for (host, traffic) in recap.traffic.iter().sorted_by_key(|(host, _)| host) {
            let _ = writeln!(
                out,
                "{} : connections={} shells={} round_trips={} streams={} bytes_sent={} bytes_received={}",
                harmless(host),
                traffic.connections,
                traffic.shells,
                traffic.round_trips,
                traffic.streams,
                traffic.bytes_sent,
                traffic.bytes_received,
            );
        }
    }
}

fn slowest<'a>(out: &mut String, title: &str, times: impl Iterator<Item = (&'a str, Duration)>) {
    lines::banner(out, title);
    for (name, took) in times.k_largest_by_key(SHOWN, |(_, took)| *took) {
        let _ = writeln!(out, "{:>9.3} s  {}", took.as_secs_f64(), harmless(name));
    }
}
