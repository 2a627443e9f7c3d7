//! `--junit`: a suite for each play, and a case for each task on each host.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event as Xml};

use super::{Reporter, lines};
use kspray_data::error::Attempt;
use kspray_data::warnings;
use kspray_engine::{Event, Report, Status};

pub struct Case {
    pub class: String,
    pub name: String,
    pub seconds: f64,
    /// `skipped`, `failure`, `error` or `system-out`, with its text.
    pub verdict: Option<(&'static str, String)>,
}

#[derive(Default)]
pub struct Junit {
    /// Without one, the report goes to stdout.
    file: Option<PathBuf>,
    suites: Vec<(String, Vec<Case>)>,
    /// For each busy host, since when, and why items of its loop failed.
    running: HashMap<Arc<str>, (Instant, String)>,
}

impl Junit {
    pub fn new(file: Option<PathBuf>) -> Self {
        Self {
            file,
            ..Self::default()
        }
    }

    fn case(&mut self, report: &Report) -> Case {
        let running = self.running.remove(&report.host);
        let (since, items) = running.unwrap_or((Instant::now(), String::new()));
        let cause = || match report.looped {
            true => items,
            false => lines::cause(report),
        };
        let verdict = match report.status {
            Status::Skipped => Some(("skipped", String::new())),
            Status::Failed if !report.ignored => Some(("failure", cause())),
            Status::Unreachable if !report.ignored => Some(("error", cause())),
            _ => None,
        };
        Case {
            class: super::terminal::harmless(&report.host),
            name: lines::one_line(&report.task.title),
            seconds: since.elapsed().as_secs_f64(),
            verdict,
        }
    }

    fn deliver(&self, out: &mut String) -> io::Result<()> {
        let document = document(&self.suites)?;
        match &self.file {
            Some(file) => return std::fs::write(file, document),
            None => out.push_str(&String::from_utf8_lossy(&document)),
        }
        Ok(())
    }
}

pub fn document(all: &[(String, Vec<Case>)]) -> io::Result<Vec<u8>> {
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    xml.write_event(Xml::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let suites = |xml: &mut Writer<_>| {
        all.iter()
            .try_for_each(|(name, cases)| write_suite(xml, name, cases))
    };
    xml.create_element("testsuites")
        .write_inner_content(suites)?;
    xml.get_mut().push(b'\n');
    Ok(xml.into_inner())
}

fn write_suite(xml: &mut Writer<Vec<u8>>, name: &str, cases: &[Case]) -> io::Result<()> {
    let verdicts = || cases.iter().flat_map(|case| &case.verdict);
    let count = |wanted| verdicts().filter(|(kind, _)| *kind == wanted).count();
    let counts = [
        ("tests", cases.len()),
        ("failures", count("failure")),
        ("errors", count("error")),
        ("skipped", count("skipped")),
    ];
    let counts = counts.map(|(name, count)| (name, count.to_string()));
    let suite = xml
        .create_element("testsuite")
        .with_attribute(("name", name));
    let suite = suite.with_attributes(counts.iter().map(|(name, count)| (*name, count.as_str())));
    suite
        .write_inner_content(|xml| cases.iter().try_for_each(|case| write_case(xml, case)))
        .map(drop)
}

fn write_case(xml: &mut Writer<Vec<u8>>, case: &Case) -> io::Result<()> {
    let time = format!("{:.3}", case.seconds);
    let element = xml.create_element("testcase").with_attributes([
        ("classname", case.class.as_str()),
        ("name", &case.name),
        ("time", &time),
    ]);
    let Some((kind, text)) = &case.verdict else {
        return element.write_empty().map(drop);
    };
    let first_line = text.lines().next().unwrap_or_default();
    let message = first_line.trim_start_matches("error: ");
    let verdict = |xml: &mut Writer<_>| {
        xml.create_element(*kind)
            .with_attributes((*kind != "system-out").then_some(("message", message)))
            .write_text_content(BytesText::new(text))
            .map(drop)
    };
    element.write_inner_content(verdict).map(drop)
}

impl Reporter for Junit {
    fn handle(&mut self, event: &Event, out: &mut String) {
        match event {
            Event::PlayStarted { name, .. } => {
                self.suites.push((lines::one_line(name), Vec::new()))
            }
            Event::HostStarted { host, .. } => drop(
                self.running
                    .insert(host.clone(), (Instant::now(), String::new())),
            ),
            Event::ItemFinished(report)
                if lines::is_fault(report)
                    && let Some((_, items)) = self.running.get_mut(&report.host) =>
            {
                items.push_str(&lines::cause(report))
            }
            Event::HostFinished(report) => {
                let case = self.case(report);
                if let Some((_, cases)) = self.suites.last_mut() {
                    cases.push(case);
                }
            }
            Event::End => self
                .deliver(out)
                .attempt(|| "cannot write the JUnit report")
                .unwrap_or_else(warnings::warn),
            _ => {}
        }
    }

    fn masks_itself(&self) -> bool {
        true
    }
}
